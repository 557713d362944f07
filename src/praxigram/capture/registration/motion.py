"""The global motion of the image from one frame to the next."""

import cv2
import numpy as np

from praxigram.capture.registration.flow import find_corners, fit_flow, follow
from praxigram.capture.registration.geometry import Homography, Points, project, spread, translation
from praxigram.capture.registration.stillness import is_still
from praxigram.capture.registration.views import View
from praxigram.numerics.arrays import Bools

_CORNERS = 100
# Corners are picked again after this many frames, or once this share of them is left.
_MAX_AGE = 10
_MIN_LEFT = 0.7
# The least share of the corners that must be followed before the frames count as alike.
_MIN_FOUND = 0.25
# Pixels by which a corner may depart from the global motion and still be part of the scene.
_STRAY = 1.5
# Corners spread over less than this share of the image cannot tell perspective from noise.
_NARROW = 0.12
# Views after which a camera that has moved is given a new resting place to be compared with.
_RESETTLE = 15


class MotionTracker:
    """Follows corners of the scene, off the hand, through consecutive views.

    Attributes
    ----------
    is_fixed
        Whether the last two views both show the camera exactly where it came to rest.
    """

    def __init__(self) -> None:
        self._last: View | None = None
        self._points: Points = np.empty((0, 2))
        self._picked = self._age = 0
        self._rest: View | None = None
        self._away = 0
        self.is_fixed = False

    def advance(self, view: View) -> Homography | None:
        """Return the homography from the view before to this one, or None if it is unknown."""
        last, self._last = self._last, view
        self._check_rest(view)
        if self.is_fixed:
            self._points = np.empty((0, 2))
            return np.eye(3)
        step = None
        if last is not None and last.grey.shape == view.grey.shape and not view.is_tiny:
            self._replenish(last)
            step = self._step(last, view, np.eye(3))
            if step is None:
                step = self._step(last, view, _dominant_shift(last, view))
        if step is None:
            self._points = np.empty((0, 2))
        return step

    def _check_rest(self, view: View) -> None:
        """Compare with one resting view, not the last, so that a slow turn adds up and shows."""
        if self._rest is None:
            self._rest = view
            return
        still = is_still(self._rest.even, view.even)
        self.is_fixed = still and self._away == 0
        self._away = 0 if still else self._away + 1
        if self._away > _RESETTLE:
            self._rest, self._away = view, 1

    def _replenish(self, view: View) -> None:
        self._age += 1
        if self._age >= _MAX_AGE or len(self._points) <= _MIN_LEFT * self._picked:
            self._points = find_corners(view.even, view.usable, count=_CORNERS)
            self._picked, self._age = len(self._points), 0

    def _step(self, last: View, view: View, guess: Homography) -> Homography | None:
        starts, ends = follow(last.even, view.even, self._points, guess, levels=3)
        kept = _is_usable(view, ends)
        starts, ends = starts[kept], ends[kept]
        if len(starts) < _MIN_FOUND * len(self._points):
            return None
        step = fit_flow(starts, ends, view.grey.shape)
        if step is None:
            return None
        agree = np.linalg.norm(project(step, starts) - ends, axis=1) < _STRAY
        starts, self._points = starts[agree], ends[agree]
        if spread(starts) < _NARROW * min(view.grey.shape):
            return _affine(starts, self._points)
        return step


def _affine(starts: Points, ends: Points) -> Homography:
    rows = np.linalg.lstsq(np.column_stack([starts, np.ones(len(starts))]), ends)[0].T
    return np.vstack([rows, [0.0, 0.0, 1.0]])


def _is_usable(view: View, points: Points) -> Bools:
    """Tell which points lie inside the view and off the hand."""
    pixels = points.round().astype(np.intp)
    inside = np.asarray(((pixels >= 0) & (pixels < view.grey.shape[::-1])).all(axis=1))
    inside[inside] = view.usable[pixels[inside, 1], pixels[inside, 0]] > 0
    return inside


def _dominant_shift(last: View, view: View) -> Homography:
    """Guess a turn too fast for Lucas-Kanade's reach, by phase correlation."""
    before, after = (each.even.astype(np.float32) - 128 for each in (last, view))
    taper = cv2.createHanningWindow(before.shape[::-1], cv2.CV_32F)
    shift, _ = cv2.phaseCorrelate(before, after, taper)
    return translation(*shift)
