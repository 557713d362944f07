"""Following a moving camera over the map, frame by frame."""

import math
from dataclasses import dataclass

import numpy as np

from praxigram.capture.frames import Camera, Frame, Image
from praxigram.capture.registration.geometry import Homography, inverse, project, scaling
from praxigram.capture.registration.images import even_light, to_grey
from praxigram.capture.registration.motion import MotionTracker
from praxigram.capture.registration.stillness import is_still
from praxigram.capture.registration.views import MAX_SIDE, View, in_original_pixels, match, refine
from praxigram.numerics.arrays import Bools

_TRACKING_SIDE = 320
_SEARCH_SIDE = 640
_ANCHOR_CORNERS = 150
# All in seconds.
_ANCHOR_EVERY = 0.2
_MAX_UNANCHORED = 1.0
_MAX_GAP = 0.5
_FIRST_WAIT, _LONGEST_WAIT = 0.05, 1.0


@dataclass(frozen=True)
class Pose:
    """Where a frame lies on the map, and how the head was turning.

    Attributes
    ----------
    homography
        3 x 3, from pixels of the frame to pixels of the map. None if the frame is not registered.
    head_vx, head_vy
        Degrees a second since the frame before, positive to the right and down. NaN if unknown.
    """

    homography: Homography | None
    head_vx: float
    head_vy: float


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
    """

    def __init__(self, surface_map: Image | None, camera: Camera) -> None:
        self._camera = camera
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
        step = self._motion.advance(view)
        velocity = self._head_velocity(step, view, elapsed)
        if self._surface is None or view.is_tiny:
            return Pose(None, *velocity)
        self._carry(view, self._surface, step)
        if self._to_map is None and self._time >= self._next_search:
            self._search(view, self._surface, View(grey, longest=_SEARCH_SIDE, hidden=hidden))
        if self._to_map is None:
            return Pose(None, *velocity)
        return Pose(in_original_pixels(self._to_map, view, self._surface), *velocity)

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
            self._next_search = self._time + self._wait
            self._wait = min(2 * self._wait, _LONGEST_WAIT)

    def _head_velocity(
        self, step: Homography | None, view: View, elapsed: float
    ) -> tuple[float, float]:
        """Apply eq. 2 of Chen, Nakamura and Kondo to the image motion on the optical axis."""
        if step is None or elapsed <= 0:
            return math.nan, math.nan
        camera = self._camera
        axis = np.array([[camera.cx, camera.cy]])
        back = inverse(step @ view.from_original) @ view.from_original
        # Where the point now looked at lay in the frame before: to the right after a right turn.
        shift = (project(back, axis) - axis)[0]
        vx, vy = np.degrees(np.arctan(shift / (camera.fx, camera.fy))) / elapsed
        return float(vx), float(vy)


def _same_view(view: View, surface: View) -> Homography | None:
    """Return the plain change of scale, if the map was taken by this camera from this very spot."""
    down, across = np.divide(surface.grey.shape, view.grey.shape)
    resize = scaling(across, down)
    drawn, _ = surface.seen_from(resize, view.grey.shape)
    return resize if is_still(even_light(drawn), view.even) else None
