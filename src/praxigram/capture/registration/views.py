"""Register one view of a surface to another: SIFT to find it, Lucas-Kanade to make it exact.

A camera that has not moved is recognised by edges. Before a plain wall, most corners belong to the
operator's clothes, and a fit to corners follows the operator.
"""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from praxigram.capture.frames import Image
from praxigram.capture.registration.geometry import (
    MIN_INLIERS,
    Homography,
    Points,
    find_corners,
    fit_flow,
    fit_homography,
    inverse,
    jacobian,
    normalise_contrast,
    normalised,
    outline,
    shrink,
    to_grey,
    track_points,
    warp,
    warp_mask,
)

MAX_SIDE = 1280
_MIN_SIDE = 32
_MAX_FEATURES = 3000
# Lowe's ratio: a match counts when the runner-up is clearly worse.
_RATIO = 0.8
# The least share of a view's corners that must be found in the other before they count as alike.
_MIN_FOUND = 0.25
_REFINEMENTS = 3
_FINE_CORNERS = 600

_CELL = 16
# Mean squared slope, in levelled grey levels a pixel, from which a cell has more than noise.
_STRUCTURE = 40.0
# Pixels of shift that would explain as much change as a still cell may show.
_MAX_SHIFT = 0.35
_MIN_CELLS = 4
# An operator who faces the camera can leave as little as a tenth of the edges in place.
_MIN_SHARE = 0.07
# The still cells must reach across this share of the image, which a hand or a caption does not.
_MIN_REACH = 0.5
# Grey levels up to which a border is a lens's rim or a letterbox, whose edge never moves.
_BLACK = 20


class View:
    """A grey image of bounded size, with whatever matching has worked out about it so far.

    Homographies between views are in their own, shrunken pixels.

    Attributes
    ----------
    from_original
        The homography from the pixels of the image given to those of `grey`.
    usable
        0 where `hidden` covers the surface, and 255 elsewhere.
    """

    def __init__(self, grey: Image, *, longest: int, hidden: Image | None = None) -> None:
        self.grey, self.from_original = shrink(grey, longest)
        self.usable: Image = np.full_like(self.grey, 255)
        if hidden is not None:
            small = cv2.resize(hidden, self.grey.shape[::-1], interpolation=cv2.INTER_NEAREST)
            self.usable[small > 0] = 0
        self._octaves = {0: (self.grey, np.eye(3))}

    @property
    def is_tiny(self) -> bool:
        """Whether the image is too small to hold enough features."""
        return bool(min(self.grey.shape) < _MIN_SIDE)

    @cached_property
    def levelled(self) -> Image:
        """The image with its lighting levelled."""
        return normalise_contrast(self.grey)

    @cached_property
    def off_the_rim(self) -> NDArray[np.bool_]:
        """For each cell, whether it is clear of any black that fills two corners or more."""
        _, parts = cv2.connectedComponents((self.grey <= _BLACK).view(np.uint8))
        corners = parts[[0, 0, -1, -1], [0, -1, 0, -1]]
        corners = corners[corners > 0]
        rim = np.isin(parts, corners if len(corners) > 1 else []).view(np.uint8)
        widened = cv2.dilate(rim, np.ones((_CELL + 1,) * 2, np.uint8))
        return np.asarray(_cell_energy(widened.astype(np.float32)) == 0)

    @cached_property
    def features(self) -> tuple[Points, NDArray[np.float32]]:
        """Positions (n, 2) and RootSIFT descriptors (n, 128), which have unit length."""
        # Stretching the contrast lets one threshold serve dim and bright images alike.
        stretched = cv2.normalize(self.grey, np.empty_like(self.grey), 0, 255, cv2.NORM_MINMAX)
        sift = cv2.SIFT.create(_MAX_FEATURES, contrastThreshold=0.025)
        keypoints, found = sift.detectAndCompute(stretched, self.usable)
        if not keypoints:
            return np.empty((0, 2)), np.empty((0, 128), np.float32)
        counts = np.asarray(found, np.float32)
        roots = np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
        return np.array([keypoint.pt for keypoint in keypoints]), roots

    def seen_from(self, homography: Homography, shape: tuple[int, ...]) -> tuple[Image, Image]:
        """Draw this view as another sees it, given the homography from that one to this.

        Returns the image and its usable part.
        """
        local = jacobian(homography, outline(shape).mean(axis=0))
        # Sampling a much finer image directly would alias, so draw from one of about equal scale.
        octave = int(np.log2(max(abs(float(np.linalg.det(local))), 1.0)) / 2 + 0.5)
        if octave not in self._octaves:
            self._octaves[octave] = shrink(self.grey, max(max(self.grey.shape) >> octave, 1))
        image, to_octave = self._octaves[octave]
        return (
            warp(image, inverse(to_octave @ homography), shape),
            warp_mask(self.usable, inverse(homography), shape),
        )


def register(frame: Image, surface_map: Image) -> Homography | None:
    """Find where a frame lies on the map of a surface.

    RootSIFT matches and MAGSAC give a first homography. The map is then drawn as the frame sees
    it, and corners followed between the two both confirm the homography and refine it.

    Parameters
    ----------
    frame, surface_map
        8-bit images of any size, grey (height, width) or colour (height, width, 3).

    Returns
    -------
    numpy.ndarray or None
        The 3 x 3 homography from pixels (x, y) of the frame to pixels of the map, or None if the
        images do not clearly show the same surface. The same images give the same answer.

    Raises
    ------
    InputError
        If an array is not an 8-bit image.

    Examples
    --------
    >>> blobs = np.random.default_rng(0).integers(0, 256, (40, 50), dtype=np.uint8)
    >>> surface = cv2.resize(blobs, (300, 240), interpolation=cv2.INTER_CUBIC)
    >>> register(surface[30:200, 50:250], surface)[:2, 2].round()
    array([50., 30.])
    """
    view = View(to_grey(frame), longest=MAX_SIDE)
    surface = View(to_grey(surface_map, name="map"), longest=MAX_SIDE)
    found = match(view, surface)
    for _ in range(_REFINEMENTS):
        if found is not None:
            found = _refine_either_way(view, surface, found)
    return None if found is None else in_original_pixels(found, view, surface)


def in_original_pixels(homography: Homography, view: View, surface: View) -> Homography:
    """Turn a homography between two views into one between the images they were made from."""
    return normalised(inverse(surface.from_original) @ homography @ view.from_original)


def match(view: View, surface: View) -> Homography | None:
    """Find a rough homography from `view` to `surface` by their features, with no first guess."""
    if view.is_tiny or surface.is_tiny:
        return None
    (points, descriptors), (places, known) = view.features, surface.features
    if min(len(points), len(places)) < MIN_INLIERS:
        return None
    similarity = descriptors @ known.T
    rows, nearest = np.arange(len(points)), similarity.argmax(axis=1)
    best = similarity[rows, nearest]
    # Without this, many features of an unrelated image agree on one feature of the map.
    mutual = best >= similarity.max(axis=0)[nearest]
    similarity[rows, nearest] = 0
    # Between unit vectors, the squared distance is twice (1 - similarity).
    kept = mutual & (1 - best < _RATIO**2 * (1 - similarity.max(axis=1)))
    # SIFT repeats a position for each of its orientations; such a pair is evidence only once.
    pairs = np.unique(np.hstack([points[kept], places[nearest[kept]]]), axis=0)
    side = min(*view.grey.shape, *surface.grey.shape)
    return fit_homography(pairs[:, :2], pairs[:, 2:], tolerance=3.0, side=side)


def refine(view: View, surface: View, guess: Homography, *, corners: int) -> Homography | None:
    """Correct a homography that is within some pixels of the truth; None if it is not."""
    drawn, covered = surface.seen_from(guess, view.grey.shape)
    drawn = normalise_contrast(drawn)
    points = find_corners(drawn, covered & view.usable, count=corners)
    on_map, in_view = track_points(drawn, view.levelled, points, np.eye(3), levels=2)
    if len(on_map) < _MIN_FOUND * len(points):
        return None
    correction = fit_flow(in_view, on_map, view.grey.shape)
    return None if correction is None else guess @ correction


def _refine_either_way(view: View, surface: View, guess: Homography) -> Homography | None:
    """Refine in the finer view's pixels, unless that would enlarge the other into a blur."""
    centre = outline(view.grey.shape).mean(axis=0)
    zoom = np.sqrt(abs(np.linalg.det(jacobian(guess, centre))))
    if 0.5 < zoom <= 1 or zoom >= 2:
        return refine(view, surface, guess, corners=_FINE_CORNERS)
    back = refine(surface, view, inverse(guess), corners=_FINE_CORNERS)
    return None if back is None else inverse(back)


def is_still(before: Image, view: View) -> bool:
    """Tell whether edges of both directions, all over a levelled image, are still in a view."""
    after = view.levelled
    if before.shape != after.shape or min(before.shape) < 2 * _CELL:
        return False
    change = _cell_energy(np.asarray(cv2.absdiff(before, after), np.float32))
    across, down = (
        _cell_energy(np.asarray(cv2.Sobel(before, cv2.CV_32F, x, 1 - x, scale=1 / 8), np.float32))
        for x in (1, 0)
    )
    still = np.zeros(change.shape, bool)
    # An edge says nothing of motion along itself, so each direction needs its own witnesses.
    for slope in (across, down):
        witnesses = (slope > _STRUCTURE) & view.off_the_rim
        unmoved = witnesses & (change < _MAX_SHIFT**2 * slope)
        if unmoved.sum() < max(_MIN_CELLS, _MIN_SHARE * witnesses.sum()):
            return False
        still |= unmoved
    cells = np.argwhere(still) + 0.5
    size = np.array(still.shape, np.float64)
    return bool((np.ptp(cells, axis=0) >= _MIN_REACH * size).all())


def _cell_energy(values: NDArray[np.float32]) -> NDArray[np.float32]:
    rows, columns = values.shape[0] // _CELL, values.shape[1] // _CELL
    squares = np.square(values[: rows * _CELL, : columns * _CELL])
    means = cv2.resize(squares, (columns, rows), interpolation=cv2.INTER_AREA)
    return np.asarray(means, np.float32)
