"""Following one user's hand through a recording."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from praxigram.capture.frames import Camera, Depth, Frame, Image
from praxigram.capture.hand.fingertip import FINGER_RADIUS, find_tip, tip_height
from praxigram.capture.hand.motion import moved
from praxigram.capture.hand.regions import Mask, Plane, entry, grown, pixels, regions, shrunk
from praxigram.capture.hand.relief import Relief
from praxigram.capture.hand.skin import SkinModel, could_be_skin, to_hsv

_WORKING_WIDTH = 320
_LESSON_GAP = 0.15  # seconds
_SMALLEST = 0.001  # share of the image
_USUAL_DISTANCE = 0.5  # metres from the eye to the hand, where there is no depth


@dataclass(frozen=True)
class Hand:
    """A hand in one frame.

    Attributes
    ----------
    mask
        (height, width), true on the hand and, where depth shows it, the arm.
    tip
        The pad of the fingertip: x and y in pixels of the frame.
    height
        Metres between the fingertip and the surface, about 0 in a touch. NaN if unknown.
    """

    mask: Mask
    tip: tuple[float, float]
    height: float


@dataclass(frozen=True)
class _View:
    """A frame at the working size."""

    time: float
    colour: Image
    hsv: Image
    depth: Depth | None
    relief: Relief | None
    limbs: list[Mask]


class HandFinder:
    """Finds the hand in the frames of one recording, which must come in order."""

    def __init__(self, camera: Camera) -> None:
        self._step = max(1, round(camera.width / _WORKING_WIDTH))
        self._focal = camera.fx / self._step
        self._skin = SkinModel()
        self._earlier: deque[tuple[float, Image]] = deque(maxlen=3)
        self._last: Mask | None = None
        self._moving: Mask | None = None
        self._origin: Plane | None = None

    def learn(self, frames: Iterable[Frame]) -> None:
        """Learn the colour of the hand from the start of a recording. `find` goes on learning."""
        for frame in frames:
            if self._lesson_due(frame.time):
                self.find(frame)
        self._earlier.clear()
        self._last = self._moving = None

    def find(self, frame: Frame) -> Hand | None:
        """Give the hand in a frame, or None if there is none."""
        view = self._view(frame)
        lesson = self._lesson_due(view.time)
        if lesson:
            self._watch(view)
        chance = self._skin.chance(view.hsv)
        found = self._by_depth(view, chance) if view.relief else self._by_colour(chance)
        if lesson:
            self._study(view, found)
        self._last = found
        return None if found is None else self._measure(frame, view, found)

    def _lesson_due(self, time: float) -> bool:
        return not self._earlier or abs(time - self._earlier[-1][0]) >= _LESSON_GAP

    def _view(self, frame: Frame) -> _View:
        step = self._step
        height, width = (side // step for side in frame.colour.shape[:2])
        whole = np.s_[: height * step, : width * step]
        small = cv2.resize(frame.colour[whole], (width, height), interpolation=cv2.INTER_AREA)
        colour = np.asarray(small, dtype=np.uint8)
        if frame.depth is not None:
            depth = np.ascontiguousarray(frame.depth[whole][step // 2 :: step, step // 2 :: step])
            if np.mean(depth[::8, ::8] > 0) > 0.1:
                relief = Relief(depth, self._focal)
                return _View(frame.time, colour, to_hsv(colour), depth, relief, relief.limbs())
        return _View(frame.time, colour, to_hsv(colour), None, None, [])

    def _watch(self, view: _View) -> None:
        """Note what differs from two earlier frames; one alone also shows where the hand was."""
        half = np.asarray(cv2.pyrDown(view.colour), dtype=np.uint8)
        self._moving = None
        if len(self._earlier) > 1 and not (view.relief and self._skin.ready):
            both = moved(self._earlier[0][1], half) & moved(self._earlier[-1][1], half)
            self._moving = cv2.resize(both.view(np.uint8), view.colour.shape[1::-1]) > 0
        self._earlier.append((view.time, half))

    def _by_depth(self, view: _View, chance: Plane) -> Mask | None:
        """Take the limb with most skin, and follow its skin down to the surface."""
        skin = chance > 0.5
        limb = max(view.limbs, key=lambda limb: np.count_nonzero(limb & skin), default=None)
        if limb is None or not view.relief or np.mean(limb & skin) < _SMALLEST:
            return None
        fingers = skin & (view.relief.narrow_ridges() | grown(limb, 1) | ~view.relief.known)
        whole = grown(shrunk(fingers | shrunk(limb, 1), 1), 1)
        found = regions(whole, smallest=_SMALLEST)
        return max(found, key=lambda region: np.count_nonzero(region & limb), default=None)

    def _by_colour(self, chance: Plane) -> Mask | None:
        """Take the patch of skin that moves, or else lies where the hand just was."""
        best, most = None, 0.0
        for region in regions(shrunk(grown(chance > 0.5, 1), 1), smallest=_SMALLEST):
            support = sum(
                weight * np.count_nonzero(region & clue)
                for weight, clue in ((1.0, self._moving), (0.3, self._last))
                if clue is not None
            )
            if support > max(most, 0.03 * np.count_nonzero(region)):
                best, most = region, support
        return best

    def _study(self, view: _View, found: Mask | None) -> None:
        if view.relief and found is not None:
            self._skin.add(view.hsv, shrunk(_far_end(found), 1), ~grown(found, 3))
        elif self._moving is None:
            return
        elif view.relief:
            # A tall part of the machine also reaches in from the edge, but it does not move.
            for limb in view.limbs:
                if np.mean(self._moving[limb]) > 0.15:
                    self._skin.add(view.hsv, shrunk(_far_end(limb), 1), ~grown(limb, 3))
        else:
            sample = self._moving & could_be_skin(view.hsv)
            self._skin.add(view.hsv, sample, ~grown(sample if found is None else sample | found, 2))

    def _measure(self, frame: Frame, view: _View, hand: Mask) -> Hand:
        distance = _USUAL_DISTANCE
        if view.depth is not None and len(depths := view.depth[hand & (view.depth > 0)]):
            distance = float(np.quantile(depths, 0.9))
        radius = max(FINGER_RADIUS * self._focal / distance, 1.0)
        pad, heading = find_tip(hand, self._arm_origin(hand), radius)
        height = tip_height(view.relief, hand, pad, heading, radius) if view.relief else np.nan
        x, y = (pad + 0.5) * self._step - 0.5
        size = frame.colour.shape[1::-1]
        mask = cv2.resize(hand.view(np.uint8), size, interpolation=cv2.INTER_NEAREST) > 0
        return Hand(mask, (float(x), float(y)), height)

    def _arm_origin(self, hand: Mask) -> Plane:
        """Give where the arm enters; a sleeve, which colour misses, is followed by its motion."""
        origin = entry(hand)
        if origin is None and self._moving is not None:
            for arm in regions(grown(self._moving | hand, 4), smallest=_SMALLEST):
                if (arm & hand).any():
                    origin = entry(arm)
        if origin is not None:
            self._origin = origin
        if self._origin is None:
            # Seen from the head, one's own arm comes from below.
            return np.array([hand.shape[1] / 2, hand.shape[0]], dtype=np.float32)
        return self._origin


def _far_end(limb: Mask) -> Mask:
    """Keep the third of a limb's length that is farthest from the edge: the hand, not a sleeve."""
    origin = entry(limb)
    if origin is None:
        return limb
    points = pixels(limb)
    reach = np.hypot(*(points - origin).T)
    x, y = points[reach > 2 / 3 * reach.max()].astype(np.intp).T
    end = np.zeros_like(limb)
    end[y, x] = True
    return end
