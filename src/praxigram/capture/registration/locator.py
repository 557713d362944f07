"""Track a moving camera over the map, from the global motion between its frames."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from praxigram.capture.frames import Camera, Frame, Image
from praxigram.capture.registration.geometry import (
    Homography,
    Points,
    find_corners,
    fit_flow,
    inverse,
    normalise_contrast,
    project,
    scaling,
    spread,
    to_grey,
    track_points,
    translation,
)
from praxigram.capture.registration.views import (
    MAX_SIDE,
    View,
    in_original_pixels,
    is_still,
    match,
    refine,
)
from praxigram.numerics.arrays import Bools

_TRACKING_SIDE = 320
_SEARCH_SIDE = 640
_ANCHOR_CORNERS = 150
# All in seconds.
_ANCHOR_EVERY = 0.2
_MAX_UNANCHORED = 1.0
_MAX_GAP = 0.5
_FIRST_WAIT, _LONGEST_WAIT = 0.05, 1.0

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
# Grey levels by which most pixels of one bare scene may differ between two pictures of it.
_SAME_SHADE = 12


@dataclass(frozen=True)
class Pose:
    """Where a frame lies on the map, and how the head was turning.

    Attributes
    ----------
    homography
        3 x 3, from pixels of the frame to pixels of the map. None if the frame is not registered.
    head_vx, head_vy
        Degrees a second since the frame before, positive to the right and down. NaN if unknown.
    motion
        3 x 3, from pixels of the frame before to pixels of this one. None if unknown.
    """

    homography: Homography | None
    head_vx: float
    head_vy: float
    motion: Homography | None = None


class Locator:
    """Registers the frames of one recording, given in order, and measures head motion.

    SIFT finds the map at the start and whenever it is lost. In between, image motion carries the
    homography along, and five times a second it is corrected against the map itself.

    Parameters
    ----------
    surface_map
        An 8-bit image of the surface at any scale, or None to measure head motion only.
    camera
        Its focal lengths turn pixels into angles.
    fixed
        Whether the camera is known not to move. The map is then found once, and needs no detail.
    """

    def __init__(self, surface_map: Image | None, camera: Camera, *, fixed: bool = False) -> None:
        self._camera, self._fixed = camera, fixed
        self._surface = (
            None
            if surface_map is None
            else View(to_grey(surface_map, name="map"), longest=MAX_SIDE)
        )
        self._motion = MotionTracker()
        self._to_map: Homography | None = None
        # Whether the map has confirmed the homography since the camera last moved.
        self._is_settled = False
        self._time = self._anchored = self._next_anchor = self._next_search = -math.inf
        self._wait = _FIRST_WAIT

    def locate(self, frame: Frame, hand_mask: Image | Bools | None = None) -> Pose:
        """Return the pose of the next frame, ignoring the pixels where `hand_mask` is not 0."""
        grey = to_grey(frame.colour)
        hidden = None if hand_mask is None else (hand_mask != 0).view(np.uint8)
        # Shrinking by a whole factor is several times as fast as by any other.
        longest = max(grey.shape) // max(max(grey.shape) // _TRACKING_SIDE, 1)
        view = View(grey, longest=longest, hidden=hidden)
        elapsed, self._time = frame.time - self._time, frame.time
        if not 0 <= elapsed <= _MAX_GAP:
            self._motion = MotionTracker()
        if elapsed < 0:
            self._next_search = -math.inf
        step = np.eye(3) if self._fixed else self._motion.advance(view)
        motion = None if step is None else inverse(view.from_original) @ step @ view.from_original
        movement = *self._head_velocity(motion, elapsed), motion
        if self._surface is None or view.is_tiny:
            return Pose(None, *movement)
        if not self._fixed:
            self._carry(view, self._surface, step)
        if self._to_map is None and self._time >= self._next_search:
            self._search(view, self._surface, View(grey, longest=_SEARCH_SIDE, hidden=hidden))
        if self._to_map is None:
            return Pose(None, *movement)
        return Pose(in_original_pixels(self._to_map, view, self._surface), *movement)

    def _carry(self, view: View, surface: View, step: Homography | None) -> None:
        """Move the homography on by one frame, and check it against the map when that is due."""
        if self._to_map is None or step is None:
            self._to_map = None
            return
        if self._motion.is_fixed and self._is_settled:
            self._anchored = self._time
            return
        self._to_map, self._is_settled = self._to_map @ inverse(step), False
        if self._motion.is_fixed and self._adopt(_same_view(view, surface)):
            return
        if self._time >= self._next_anchor:
            self._anchor(view, surface, self._to_map)
        if self._time - self._anchored > _MAX_UNANCHORED:
            self._to_map = None

    def _anchor(self, view: View, surface: View, guess: Homography) -> bool:
        """Adopt `guess`, corrected, if the map confirms it."""
        self._next_anchor = self._time + _ANCHOR_EVERY
        return self._adopt(refine(view, surface, guess, corners=_ANCHOR_CORNERS))

    def _adopt(self, found: Homography | None) -> bool:
        if found is not None:
            self._to_map, self._anchored, self._wait = found, self._time, _FIRST_WAIT
            self._is_settled = self._motion.is_fixed
        return found is not None

    def _search(self, view: View, surface: View, detailed: View) -> None:
        """Look for the map afresh, and wait twice as long after each failure."""
        if self._adopt(_same_view(view, surface)):
            return
        found = match(detailed, surface)
        to_detailed = detailed.from_original @ inverse(view.from_original)
        if found is None or not self._anchor(view, surface, found @ to_detailed):
            if self._fixed:
                self._adopt(_same_view(view, surface, bare=True))
            self._next_search = self._time + self._wait
            self._wait = min(2 * self._wait, _LONGEST_WAIT)

    def _head_velocity(self, motion: Homography | None, elapsed: float) -> tuple[float, float]:
        """Apply eq. 2 of Chen, Nakamura and Kondo to the image motion on the optical axis."""
        if motion is None or elapsed <= 0:
            return math.nan, math.nan
        camera = self._camera
        axis = np.array([[camera.cx, camera.cy]])
        # Where the point now looked at lay in the frame before: to the right after a right turn.
        shift = (project(inverse(motion), axis) - axis)[0]
        vx, vy = np.degrees(np.arctan(shift / (camera.fx, camera.fy))) / elapsed
        return float(vx), float(vy)


def _same_view(view: View, surface: View, *, bare: bool = False) -> Homography | None:
    """Return the plain change of scale, if the map was taken by this camera from this very spot.

    For a `bare` scene, which has too few edges to tell, the same shape and shades have to do.
    """
    down, across = np.divide(surface.grey.shape, view.grey.shape)
    resize = scaling(across, down)
    drawn, _ = surface.seen_from(resize, view.grey.shape)
    if bare:
        alike = np.median(cv2.absdiff(drawn, view.grey).astype(np.float32)) < _SAME_SHADE
        return resize if alike and math.isclose(across, down, rel_tol=0.02) else None
    return resize if is_still(normalise_contrast(drawn), view) else None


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
        still = is_still(self._rest.levelled, view)
        self.is_fixed = still and self._away == 0
        self._away = 0 if still else self._away + 1
        if self._away > _RESETTLE:
            self._rest, self._away = view, 1

    def _replenish(self, view: View) -> None:
        self._age += 1
        if self._age >= _MAX_AGE or len(self._points) <= _MIN_LEFT * self._picked:
            self._points = find_corners(view.levelled, view.usable, count=_CORNERS)
            self._picked, self._age = len(self._points), 0

    def _step(self, last: View, view: View, guess: Homography) -> Homography | None:
        starts, ends = track_points(last.levelled, view.levelled, self._points, guess, levels=3)
        kept = _is_usable(view, ends)
        starts, ends = starts[kept], ends[kept]
        if len(starts) < _MIN_FOUND * len(self._points):
            return None
        step = fit_flow(starts, ends, view.grey.shape)
        if step is None:
            return None
        inliers = np.linalg.norm(project(step, starts) - ends, axis=1) < _STRAY
        starts, self._points = starts[inliers], ends[inliers]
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
    before, after = (each.levelled.astype(np.float32) - 128 for each in (last, view))
    taper = cv2.createHanningWindow(before.shape[::-1], cv2.CV_32F)
    shift, _ = cv2.phaseCorrelate(before, after, taper)
    return translation(*shift)
