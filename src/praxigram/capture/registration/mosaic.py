"""Blending registered key frames into one image that shows the surface and not the hand."""

import cv2
import numpy as np

from praxigram.capture.frames import Depth, Image
from praxigram.capture.registration.geometry import Homography, outline, project, translation
from praxigram.capture.registration.images import warp, warp_mask
from praxigram.numerics.arrays import Bools

# What a key frame shows at a pixel; 0 is nothing.
_DOUBTFUL, _CLEAR = 1, 2
# Metres in front of the surface from which a pixel may be the hand.
_RAISED = 0.02
# A median needs three values to outvote one.
_QUORUM = 3
_STRIP_ROWS = 32
_BACKDROP = 128


def clear_of_hand(depth: Depth | None, shape: tuple[int, ...]) -> Image:
    """Grade each pixel of a key frame: doubtful if it stands out from the surface, else clear."""
    grades = np.full(shape[:2], _CLEAR, np.uint8)
    if depth is None:
        return grades
    small = cv2.resize(depth, (160, 120), interpolation=cv2.INTER_NEAREST)
    rows, columns = np.nonzero(np.isfinite(small) & (small > 0))
    if len(rows) < small.size // 4:
        return grades
    # Over a plane, the inverse of depth is linear in the pixel's position.
    design = np.column_stack([columns, rows, np.ones(len(rows))])
    nearness = 1 / small[rows, columns].astype(np.float64)
    on_plane = nearness <= np.quantile(nearness, 0.75)
    for _ in range(6):
        plane = design @ np.linalg.lstsq(design[on_plane], nearness[on_plane])[0]
        misfit = np.abs(nearness - plane)
        on_plane = misfit <= np.quantile(misfit, 0.6)
    raised = np.zeros(small.shape, np.uint8)
    raised[rows, columns] = nearness - plane > _RAISED * nearness * plane
    grown = cv2.dilate(cv2.medianBlur(raised, 3), np.ones((7, 7), np.uint8))
    grades[cv2.resize(grown, shape[1::-1], interpolation=cv2.INTER_NEAREST) > 0] = _DOUBTFUL
    return grades


def blend(colours: list[Image], grades: list[Image], placements: list[Homography]) -> Image:
    """Return the median of key frames, each carried by its placement onto the first."""
    shift, (height, width) = _canvas(colours, placements)
    levelled = [
        _match_exposure(colour, placement, colours[0])
        for colour, placement in zip(colours, placements, strict=True)
    ]
    mosaic = np.empty((height, width, 3), np.uint8)
    seen = np.empty((height, width), np.intp)
    for top in range(0, height, _STRIP_ROWS):
        rows = slice(top, top + _STRIP_ROWS)
        shape = seen[rows].shape
        moves = [translation(0, -top) @ shift @ placement for placement in placements]
        layers = np.stack([warp(c, to, shape) for c, to in zip(levelled, moves, strict=True)])
        graded = np.stack([warp_mask(g, to, shape) for g, to in zip(grades, moves, strict=True)])
        mosaic[rows] = _median(layers, (graded > 0) & (graded == graded.max(axis=0)))
        seen[rows] = np.count_nonzero(graded, axis=0)
    x, y, width, height = cv2.boundingRect((seen >= min(_QUORUM, seen.max())).view(np.uint8))
    return mosaic[y : y + height, x : x + width].copy()


def _canvas(
    colours: list[Image], placements: list[Homography]
) -> tuple[Homography, tuple[int, int]]:
    """Return the shift and shape that hold the frames, up to one frame beyond the first."""
    size = np.array(colours[0].shape[1::-1])
    corners = np.vstack(
        [project(to, outline(c.shape)) for c, to in zip(colours, placements, strict=True)]
    )
    corners = corners.clip(-size, 2 * size - 1).round()
    low, high = corners.min(axis=0), corners.max(axis=0)
    width, height = high - low + 1
    return translation(*-low), (int(height), int(width))


def _match_exposure(colour: Image, placement: Homography, reference: Image) -> Image:
    """Scale a frame's brightness to the reference's, so that no seams show."""
    sparse = np.diag([1 / 8, 1 / 8, 1]) @ placement
    wanted = reference[::8, ::8]
    shared = warp_mask(np.ones(colour.shape[:2], np.uint8), sparse, wanted.shape) > 0
    if not shared.any():
        return colour
    ratios = (wanted[shared] + 1.0) / (warp(colour, sparse, wanted.shape)[shared] + 1.0)
    return np.asarray(cv2.convertScaleAbs(colour, alpha=float(np.median(ratios))), np.uint8)


def _median(layers: Image, counted: Bools) -> Image:
    """Return the median of the counted pixels among (n, height, width, 3) layers."""
    # What is not counted sorts to the end, beyond the middle of what is.
    ordered = np.sort(np.where(counted[..., None], layers, np.uint8(255)), axis=0)
    count = counted.sum(axis=0)
    median: Image = np.take_along_axis(ordered, (count // 2)[None, ..., None], axis=0)[0]
    median[count == 0] = _BACKDROP
    return median
