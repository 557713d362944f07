"""The skin model of Chen, Nakamura and Kondo: one hand, by depth or by colour and motion alone."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from praxigram.capture.frames import Camera, Frame, Image
from praxigram.capture.hand.anatomy import FINGERS, INDEX, LANDMARKS, Hand
from praxigram.capture.hand.depth import USUAL_DISTANCE, HeightMap, height_map_of, locate_tip
from praxigram.capture.hand.segmentation import (
    Change,
    Mask,
    Plane,
    Reduced,
    SkinModel,
    compare,
    could_be_skin,
    dilate,
    entry,
    erode,
    paint,
    pixels,
    regions,
)

# In seconds: between the frames learned from, and for which a lost hand is looked for in place.
_TRAINING_INTERVAL = 0.15
_LOST_TIMEOUT = 0.3

SMALLEST_HAND = 0.001
"""As a share of the image."""
_DECAY = 0.97


@dataclass(frozen=True)
class _View:
    """A frame at the working size."""

    time: float
    colour: Image
    hsv: Image
    height_map: HeightMap | None
    limbs: list[Mask]


@dataclass(frozen=True)
class _TrainingFrame:
    """A frame that was learned from, the hand in it, and what had changed since the last."""

    view: _View
    hand: Mask | None
    change: Change | None


class SkinFinder:
    """Finds the hand in the frames of one recording, which must come in order."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._skin = SkinModel()
        self._tracker = Tracker()
        self._training: _TrainingFrame | None = None
        self._last: Mask | None = None
        self._last_time = 0.0
        self._seen_clearly = False

    def learn(self, frames: Iterable[Frame]) -> None:
        """Learn the colour of the hand from the start of a recording. `find` goes on learning."""
        for frame in frames:
            if self._training_due(frame.time):
                self.find(frame)
        self._training = self._last = None

    def find(self, frame: Frame) -> Hand | None:
        """Give the hand in a frame, or None if there is none."""
        reduced = Reduced(frame, self._camera)
        height_map = height_map_of(reduced.depth, reduced.lens.fx)
        limbs = height_map.limbs() if height_map else []
        view = _View(frame.time, reduced.colour, reduced.hsv, height_map, limbs)
        due = self._training_due(view.time)
        change = self._learn_from_motion(view) if due else None
        skin = self._skin.probability(view.hsv) > 0.5
        if view.height_map:
            if self._relearn(view, skin):
                skin = self._skin.probability(view.hsv) > 0.5
            limb = self._active_limb(view, skin, change)
            hand = None if limb is None else _with_fingers(limb, skin, view.height_map)
            if due and hand is not None:
                self._skin.add(view.hsv, erode(_far_end(hand), 1), ~dilate(hand, 3))
        else:
            hand = self._by_colour(skin & ~paint(view.hsv), change)
        if due:
            self._training = _TrainingFrame(view, hand, change)
        if hand is not None or view.time - self._last_time > _LOST_TIMEOUT:
            self._last, self._last_time = hand, view.time
        return None if hand is None else self._measure(reduced, view, hand)

    def _training_due(self, time: float) -> bool:
        return self._training is None or abs(time - self._training.view.time) >= _TRAINING_INTERVAL

    def _learn_from_motion(self, view: _View) -> Change | None:
        """Learn from what moved in the last training frame, and give what has changed in `view`."""
        training = self._training
        # With depth, motion is needed only to judge a limb that is not being followed.
        if training is None or (view.height_map and all(map(self._followed, view.limbs))):
            return None
        before = training.view
        left, arrived = compare(before.colour, view.colour)
        if before.height_map:
            # A tall part of the machine also reaches in from the edge, but it does not move.
            for limb in before.limbs:
                if np.mean(left.solid[limb]) > 0.1:
                    self._skin.add(before.hsv, erode(_far_end(limb), 1), ~dilate(limb, 3))
        else:
            sample = left.solid & could_be_skin(before.hsv) & ~paint(before.hsv)
            # What the hand covers or uncovers differs from one neighbouring frame, and the hand
            # from both. Until it has moved twice running, one has to do.
            twice = sample & (training.change.solid if training.change else False)
            if np.mean(twice) > SMALLEST_HAND:
                sample, self._seen_clearly = twice, True
            elif self._seen_clearly:
                return arrived
            hand = sample if training.hand is None else sample | training.hand
            self._skin.add(before.hsv, sample, ~dilate(hand, 2))
        return arrived

    def _followed(self, limb: Mask) -> bool:
        return self._last is not None and bool((limb & self._last).any())

    def _active_limb(self, view: _View, skin: Mask, change: Change | None) -> Mask | None:
        """Of the limbs with skin, take one that moves, or else the one that was being followed."""
        limbs = [limb for limb in view.limbs if np.mean(skin[limb]) > 0.1]
        if self._training:
            moving = [limb for limb in limbs if change and np.mean(change.anything[limb]) > 0.1]
            followed = [limb for limb in limbs if self._followed(limb)]
            limbs = [limb for limb in moving if self._followed(limb)] or moving or followed
        return max(limbs, key=lambda limb: np.count_nonzero(limb & skin), default=None)

    def _relearn(self, view: _View, skin: Mask) -> bool:
        """Start afresh if the hand is where it was but its colour is not: the light has changed."""
        last = self._last
        for limb in view.limbs:
            if last is not None and np.mean(skin[limb]) < 0.2 and _jaccard(limb, last) > 0.5:
                end = erode(_far_end(limb), 1)
                if np.count_nonzero(skin & end) < 0.2 * np.count_nonzero(end):
                    self._skin = SkinModel()
                    self._skin.add(view.hsv, end, ~dilate(limb, 3))
                    return True
        return False

    def _by_colour(self, skin: Mask, change: Change | None) -> Mask | None:
        if self._training is None:
            return self._tracker.first_guess(skin)
        if change:
            self._tracker.observe(skin, change)
        latest = change or self._training.change
        return self._tracker.choose(skin, latest.solid if latest else None, self._last)

    def _measure(self, reduced: Reduced, view: _View, hand: Mask) -> Hand:
        origin = entry(hand) if view.height_map else None
        end = self._tracker.finger_end(hand) if origin is None else _farthest(hand, origin)
        pads, heights = np.full((len(FINGERS), 2), np.nan), np.full(len(FINGERS), np.nan)
        pads[INDEX], heights[INDEX] = locate_tip(hand, end, view.height_map, reduced.lens)
        pads, landmarks = reduced.enlarged(pads), np.full((LANDMARKS, 2), np.nan)
        return Hand(
            0, hand, landmarks, pads[INDEX], pads, heights, self._camera.fx / USUAL_DISTANCE
        )


def _farthest(hand: Mask, origin: Plane) -> Plane:
    points = pixels(hand)
    return np.asarray(points[np.argmax(np.hypot(*(points - origin).T))])


def _unless_elbow(hand: Mask, end: Plane) -> Plane:
    """Keep an end of a patch, unless it is blunt and a finger sticks out elsewhere."""
    depth = cv2.distanceTransform(hand.view(np.uint8), cv2.DIST_L2, 3)
    bulk = depth > 0.45 * depth.max()  # A finger is about a third as wide as the forearm.
    # In half-widths of the limb. A round end lies 0.45 beyond the bulk, and a finger much further.
    reach = cv2.distanceTransform((~bulk).view(np.uint8), cv2.DIST_L2, 3) * hand / depth.max()
    _, farthest, _, finger = cv2.minMaxLoc(reach)
    is_blunt = reach[int(end[1]), int(end[0])] < 1
    return np.array(finger, np.float32) if is_blunt and farthest > 1.25 else end


def _with_fingers(limb: Mask, skin: Mask, height_map: HeightMap) -> Mask | None:
    """Follow the skin of a limb down to the surface."""
    fingers = skin & height_map.could_be_fingers()
    found = regions(dilate(erode(fingers | erode(limb, 1), 1), 1), smallest=SMALLEST_HAND)
    return max(found, key=lambda region: np.count_nonzero(region & limb), default=None)


def _jaccard(one: Mask, other: Mask) -> float:
    return float(np.count_nonzero(one & other) / np.count_nonzero(one | other))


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


class Tracker:
    """Follows the patch of skin that moves, and learns which way its arm lies."""

    def __init__(self) -> None:
        # Fading sums over the moments at which a patch moved.
        self._sightings = self._at_edge = self._area = 0.0
        self._sleeve = np.zeros(2)

    def observe(self, skin: Mask, change: Change) -> None:
        """Learn from the patch that moves: its size, and where it meets a sleeve or the edge."""
        hand = _most_covered(_patches(skin), change.solid)
        if hand is None:
            return
        self._sightings = _DECAY * self._sightings + 1
        self._at_edge = _DECAY * self._at_edge + (entry(hand) is not None)
        self._area = _DECAY * self._area + float(hand.sum())
        # What moves well away from the hand is its arm, or the arm's shadow.
        sleeve = pixels(change.anything & ~dilate(hand, len(hand) // 8))
        self._sleeve = _DECAY * self._sleeve + (sleeve - pixels(hand).mean(axis=0)).sum(axis=0)

    def choose(self, skin: Mask, moving: Mask | None, last: Mask | None) -> Mask | None:
        """Take the patch that moves, or else the one that lies where the hand just was."""
        patches = self._candidates(skin)
        hand = None if moving is None else _most_covered(patches, moving)
        if hand is None and last is not None:
            return _most_covered(patches, dilate(last, 3))
        return hand

    def first_guess(self, skin: Mask) -> Mask | None:
        """Take the largest patch if it has the hand's size, for a start at which nothing moves."""
        patches = self._candidates(skin)
        if patches and patches[0].sum() * self._sightings > 0.5 * self._area:
            return patches[0]
        return None

    def finger_end(self, hand: Mask) -> Plane:
        """Give the point farthest from where a bare arm enters, or from the sleeve."""
        origin = entry(hand)
        if origin is not None and self._at_edge >= 0.5 * self._sightings:
            return _farthest(hand, origin)
        # Seen from the head, one's own arm comes from below.
        way = self._sleeve if self._sleeve.any() else np.array([0, 1])
        shoulder = pixels(hand).mean(axis=0) + len(hand) * way / np.hypot(*way)
        return _unless_elbow(hand, _farthest(hand, shoulder))

    def _candidates(self, skin: Mask) -> list[Mask]:
        bare_arm = self._at_edge > max(0.8 * self._sightings, 2)
        return [patch for patch in _patches(skin) if not bare_arm or entry(patch) is not None]


def _patches(skin: Mask) -> list[Mask]:
    return list(regions(erode(dilate(skin, 1), 1), smallest=SMALLEST_HAND))


def _most_covered(patches: list[Mask], clue: Mask) -> Mask | None:
    best = max(patches, key=lambda patch: np.count_nonzero(patch & clue), default=None)
    return best if best is not None and np.mean(clue[best]) > 0.03 else None
