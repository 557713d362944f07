"""Stitch key frames into a mosaic that shows the surface and not the hand."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from praxigram.capture.frames import Depth, Frame, Image
from praxigram.capture.registration.geometry import (
    Homography,
    inverse,
    outline,
    project,
    shrink,
    to_grey,
    translation,
    warp,
    warp_mask,
)
from praxigram.capture.registration.views import View, in_original_pixels, is_still, match, refine
from praxigram.errors import InputError
from praxigram.numerics.arrays import Bools

_MAX_KEYS = 24
_KEY_SIDE = 960
_MATCH_SIDE = 426
_CORNERS = 200
_DEPTH_STRIDE = 4

# What a key frame shows at a pixel; 0 is nothing.
_DOUBTFUL, _CLEAR = 1, 2
# Metres in front of the surface from which a pixel may be the hand.
_RAISED = 0.02
# A median needs three values to outvote one.
_QUORUM = 3
_STRIP_ROWS = 32
_BACKDROP = 128


@dataclass(frozen=True)
class _KeyFrame:
    sharpness: float
    colour: Image
    depth: Depth | None


def stitch_map(frames: Iterable[Frame], *, fixed: bool = False) -> Image:
    """Build a map of the surface that a recording shows, without the hand that moves over it.

    Up to 24 sharp frames, evenly spread over the recording, are registered to the most central
    of them, and each pixel of the map is their median. Frames of anything else are left out.

    Parameters
    ----------
    frames
        Read once, in order. Only the key frames are held in memory.
    fixed
        Whether the camera is known not to move, so that the frames need no registering.

    Returns
    -------
    numpy.ndarray
        (height, width, 3) in blue, green and red. It is at the scale of the frames, or of frames
        shrunk to 960 pixels, and at most three frames wide and three high.

    Raises
    ------
    InputError
        If there are no frames.
    """
    keys = _pick_key_frames(frames)
    if not keys:
        raise InputError(
            "There are no frames to stitch a map from. Check that the recording plays, or give a "
            "photograph of the surface as the map."
        )
    colours = [key.colour for key in keys]
    clear = [clear_of_hand(key.depth, key.colour.shape) for key in keys]
    views = [View(to_grey(colour), longest=_MATCH_SIDE) for colour in colours]
    unmoved: dict[int, Homography] = dict.fromkeys(range(len(keys)), np.eye(3))
    placed = unmoved if fixed else _centred(views, _largest_group(views))
    return blend([colours[i] for i in placed], [clear[i] for i in placed], list(placed.values()))


def _pick_key_frames(frames: Iterable[Frame]) -> list[_KeyFrame]:
    """Keep the sharpest frame of each stretch, doubling the stretches when there are too many."""
    keys: list[_KeyFrame] = []
    stretch = 1
    for count, frame in enumerate(frames):
        if count // stretch == _MAX_KEYS:
            pairs = zip(keys[::2], keys[1::2], strict=True)
            keys = [max(pair, key=lambda key: key.sharpness) for pair in pairs]
            stretch *= 2
        sharpness = _sharpness(frame.colour)
        if count // stretch == len(keys):
            keys.append(_key(frame, sharpness))
        elif sharpness > keys[-1].sharpness:
            keys[-1] = _key(frame, sharpness)
    return keys


def _key(frame: Frame, sharpness: float) -> _KeyFrame:
    """Keep no more of a frame than the map needs, however large the video is."""
    depth = None if frame.depth is None else frame.depth[::_DEPTH_STRIDE, ::_DEPTH_STRIDE].copy()
    return _KeyFrame(sharpness, shrink(frame.colour, _KEY_SIDE)[0], depth)


def _sharpness(colour: Image) -> float:
    """Return the energy of fine detail, at half size so that sensor noise counts for little."""
    grey = to_grey(colour)
    small, _ = shrink(grey, max(max(grey.shape) // 2, 1))
    return float(cv2.norm(cv2.Laplacian(small, cv2.CV_16S)))


def _largest_group(views: list[View]) -> dict[int, Homography]:
    """Place the largest set of views that overlap, in the pixels of one of them."""
    left = sorted(range(len(views)), key=lambda i: abs(i - len(views) // 2))
    groups = []
    while left:
        group = {left[0]: np.eye(3)}
        queue = [left.pop(0)]
        while queue:
            known = queue.pop(0)
            for other in tuple(left):
                found = _align(views[other], views[known])
                if found is not None:
                    group[other] = group[known] @ found
                    left.remove(other)
                    queue.append(other)
        groups.append(group)
    # Among lone views, as when the recording starts in the dark, take the one with most to see.
    return max(groups, key=lambda group: (len(group), views[min(group)].grey.std()))


def _align(view: View, other: View, guess: Homography | None = None) -> Homography | None:
    if is_still(other.levelled, view):
        return np.eye(3)
    if guess is None:
        guess = match(view, other)
    return None if guess is None else refine(view, other, guess, corners=_CORNERS)


def _centred(views: list[View], group: dict[int, Homography]) -> dict[int, Homography]:
    """Place the key frames on the most central one, which comes first: it distorts them least."""
    centres = np.array(
        [project(to, outline(views[i].grey.shape).mean(axis=0)[None])[0] for i, to in group.items()]
    )
    offsets = np.linalg.norm(centres - np.median(centres, axis=0), axis=1)
    middle = list(group)[int(offsets.argmin())]
    placed = {middle: np.eye(3)}
    for index in sorted(group.keys() - {middle}):
        chained = inverse(group[middle]) @ group[index]
        direct = _align(views[index], views[middle], chained)
        best = chained if direct is None else direct
        placed[index] = in_original_pixels(best, views[index], views[middle])
    return placed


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
