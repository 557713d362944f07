"""Follow up to two hands through a recording with the networks, and carry them where those fail.

Only the networks start a hand. Optical flow, the hand's own colour and its depth then carry it
through the frames that they miss, and a new hand is also followed back through the last second.
"""

import math
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, cycle, islice
from typing import TypeVar

import cv2
import numpy as np

from praxigram.capture.frames import Camera, Frame, Image
from praxigram.capture.hand.anatomy import BONES, FINGER_RADIUS, sample, silhouette
from praxigram.capture.hand.depth import HeightMap, height_map_of
from praxigram.capture.hand.networks import Crop, Networks, Sighting, crop_around
from praxigram.capture.hand.segmentation import (
    Mask,
    Plane,
    Reduced,
    SkinModel,
    entry,
    pixels,
    regions,
    shrunk,
)
from praxigram.capture.registration.geometry import track_points
from praxigram.numerics.arrays import Floats

MOST_HANDS = 2

Item = TypeVar("Item")
Value = TypeVar("Value")

# MediaPipe starts and keeps a hand at 0.5. Here a weaker palm is tried, and in return the landmark
# network must be surer of it, and see it in several frames.
_PALM, _KEEP, _START = 0.3, 0.5, 0.8
_START_UNAIDED = 0.95
"""Without a palm, or in exchanged colours, where it has more ways to be wrong."""
_FEWEST_SIGHTINGS = 3
# Two sets of landmarks are one hand if they lie this close on average, as a share of its crop.
_SAME_HAND = 0.2

# In seconds, set by judgement.
_SEARCH_INTERVAL = 0.06
_LEARNING_INTERVAL = 0.15
_LONGEST_CARRY, _LONGEST_IDLE_CARRY = 2.0, 0.25
_REMEMBERED = 0.5
_LOOK_BACK = 1.0
_LOOK_BACK_BYTES = 100_000_000

# A carried hand needs this share of its bones on the hand's colour, and as many metres from its
# last depth at most.
_LEAST_SUPPORT = 0.2
_DEPTH_JUMP = 0.08
_IDLE = 0.5
"""Reduced pixels a frame, which is about the error of the flow."""

_HAND_CROP = 0.24
"""Metres across the crop of an adult's hand."""
_NETWORK_WIDTH = 640
# The least size of a hand's crop, in pixels and as a share of the frame: that of a view 3.5 m wide.
# One that is several times smaller than the last hand must also have its colour.
_SMALLEST_CROP, _SMALLEST_SHARE, _SIZE_RATIO = 32, 0.07, 3


@dataclass(frozen=True)
class Tracked:
    """A hand in one frame, with its landmarks in pixels of the reduced frame.

    Attributes
    ----------
    seen_at
        The time at which the networks saw it: this frame's, unless it is being carried.
    swapped
        Whether they see it with red and blue exchanged, which makes a blue glove look like skin.
    """

    track: int
    landmarks: Floats
    presence: float
    right: float
    seen_at: float
    swapped: bool


class Moment(Reduced):
    """A frame and the hands found in it so far."""

    def __init__(self, frame: Frame, camera: Camera, colours: SkinModel) -> None:
        super().__init__(frame, camera)
        self.hands: list[Tracked] = []
        self._colours = colours
        # The networks get more detail than the rest, but a crop of a large frame would alias.
        factor = max(1, max(frame.colour.shape) // _NETWORK_WIDTH)
        self._detailed = shrunk(frame.colour, factor)
        self.zoom = self.step / factor

    @cached_property
    def skin(self) -> Plane:
        """How likely each pixel is to have the colour of the hands, be they bare or gloved."""
        return self._colours.probability(self.hsv)

    @cached_property
    def height_map(self) -> HeightMap | None:
        """What the depth shows, if there is any."""
        return height_map_of(self.depth, self.lens.fx)

    def detailed(self, swapped: bool) -> Image:
        """The image for the networks, which is `zoom` times as large as `colour`."""
        if swapped:
            return np.asarray(cv2.cvtColor(self._detailed, cv2.COLOR_BGR2RGB), np.uint8)
        return self._detailed

    def covered(self) -> Mask:
        """Mark the hands and their forearms."""
        covered = np.zeros(self.colour.shape[:2], np.bool_)
        for hand in self.hands:
            covered |= silhouette(hand.landmarks, covered.shape, radius=2 * FINGER_RADIUS, arm=True)
        return covered

    def saw(self, hand: Tracked) -> bool:
        """Whether the networks saw a hand in this very frame."""
        return hand.seen_at == self.frame.time


class HandTracker:
    """Follows the hands of one recording.

    The networks take two thirds of capture's time. With a `pool`, a frame's two hands, and the
    windows of a search, go through them at once. The result is the same.
    """

    def __init__(self, networks: Networks, camera: Camera, pool: Executor | None = None) -> None:
        self._networks, self._camera, self._pool = networks, camera, pool
        self._colours = SkinModel()
        self._recent: deque[Moment] = deque()
        self._numbers, self._turns = count(), count()
        self._latest: dict[int, Tracked] = {}
        self._known: Tracked | None = None
        self._sightings: Counter[int] = Counter()
        self._searches: Iterator[tuple[Crop, bool]] | None = None
        self._searched = self._learned = -math.inf

    def follow(self, frames: Iterable[Frame]) -> Generator[Moment, None, None]:
        """Yield each frame with its hands, about a second after reading it."""
        for frame in frames:
            self._advance(Moment(frame, self._camera, self._colours))
            while len(self._recent) > _FEWEST_SIGHTINGS and (
                frame.time - self._recent[0].frame.time > _LOOK_BACK
                or len(self._recent) * frame.colour.nbytes > _LOOK_BACK_BYTES
            ):
                yield self._release()
        while self._recent:
            yield self._release()

    def _release(self) -> Moment:
        moment = self._recent.popleft()
        moment.hands = [h for h in moment.hands if self._sightings[h.track] >= _FEWEST_SIGHTINGS]
        if moment.hands:
            _ = moment.skin  # Now, since another thread must not read a model that is learning.
        return moment

    def _each(self, function: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
        """Apply a function that changes nothing in the tracker."""
        return list((self._pool.map if self._pool and len(items) > 1 else map)(function, items))

    def _advance(self, now: Moment) -> None:
        last = self._recent[-1] if self._recent else now
        steps = self._each(lambda before: (before, self._step(before, last, now)), last.hands)
        for before, hand in sorted(steps, key=lambda step: not (step[1] and now.saw(step[1]))):
            self._latest[before.track] = before
            if hand is not None and self._admit(hand, now):
                self._latest[hand.track] = hand
        time, new = now.frame.time, []
        carried = {hand.track for hand in now.hands}
        self._latest = {
            track: hand
            for track, hand in self._latest.items()
            if track in carried or time - hand.seen_at < _REMEMBERED
        }
        lost = [hand for hand in self._latest.values() if not now.saw(hand)]
        due = time - self._searched >= _SEARCH_INTERVAL or any(map(last.saw, lost))
        if due and sum(map(now.saw, now.hands)) < MOST_HANDS:
            self._searched, new = time, self._search(now, lost)
        self._learn(now, forced=False)
        for hand in new:
            self._follow_back(hand, now)
        self._recent.append(now)

    def _admit(self, hand: Tracked, moment: Moment) -> bool:
        """Add a hand, in place of any worse view of the same one, if there is room."""

        def merit(each: Tracked) -> tuple[bool, int]:
            return moment.saw(each), self._sightings[each.track]

        def competes(other: Tracked) -> bool:
            worse, better = sorted((hand, other), key=merit)
            if other.track == hand.track or _apart(other.landmarks, hand.landmarks) < _SAME_HAND:
                return True
            is_proven = moment.saw(worse) and self._sightings[worse.track] >= _FEWEST_SIGHTINGS
            return not is_proven and _leans_on(worse, better, moment)

        rivals = list(filter(competes, moment.hands))
        if not rivals and len(moment.hands) == MOST_HANDS:
            rivals = [min(moment.hands, key=merit)]
            if moment.saw(rivals[0]):
                return False
        if any(merit(rival) >= merit(hand) for rival in rivals):
            return False
        moment.hands = [h for h in moment.hands if all(h is not rival for rival in rivals)] + [hand]
        self._sightings[hand.track] += moment.saw(hand)
        return True

    def _look(self, moment: Moment, crop: Crop, swapped: bool) -> Sighting:
        found = self._networks.landmarks(moment.detailed(swapped), crop.scaled(moment.zoom))
        landmarks = found.landmarks / moment.zoom
        return Sighting(
            landmarks, found.presence * self._is_plausible(landmarks, moment), found.right
        )

    def _is_plausible(self, landmarks: Floats, moment: Moment) -> bool:
        """The network is as sure of a tiny hand in an ear or a knob as of a real one."""
        side = crop_around(landmarks).side
        if side < max(_SMALLEST_CROP / moment.zoom, _SMALLEST_SHARE * max(moment.colour.shape)):
            return False
        if self._known is None or _SIZE_RATIO * side > crop_around(self._known.landmarks).side:
            return True
        return _support(landmarks, moment, math.nan) >= _LEAST_SUPPORT

    def _step(self, hand: Tracked, source: Moment, target: Moment) -> Tracked | None:
        """The same hand in the next frame, or in the one before."""
        moved = _flow(hand.landmarks, source, target)
        expected = hand.landmarks if moved is None else moved
        crop = crop_around(expected)
        found: Sighting | None = self._look(target, crop, hand.swapped)
        if found and found.presence < _KEEP:
            # A hand that has moved further than was thought is still in a wider crop.
            found = self._refined(target, replace(crop, side=1.5 * crop.side), hand.swapped, _START)
        if found:
            return _tracked(hand.track, found, target, hand.swapped)
        unseen = abs(target.frame.time - hand.seen_at)
        if moved is None or unseen > _LONGEST_CARRY:
            return None
        # What lies as still as its surroundings may be a plate or a table of the hand's colour.
        if unseen > _LONGEST_IDLE_CARRY and _is_idle(hand.landmarks, moved, source, target):
            return None
        if _support(moved, target, _distance(hand.landmarks, source)) < _LEAST_SUPPORT:
            return None
        return replace(hand, landmarks=moved)

    def _search(self, now: Moment, lost: list[Tracked]) -> list[Tracked]:
        """Look for palms where a hand has just been lost, in the next window, and at the edge."""
        self._searches = self._searches or cycle(_windows(now.colour.shape))
        windows = list(islice(self._searches, MOST_HANDS - sum(map(now.saw, now.hands))))
        for hand in lost:
            if now.frame.time - hand.seen_at < _REMEMBERED:
                last = crop_around(hand.landmarks)
                windows.insert(0, (replace(last, side=2.5 * last.side), hand.swapped))
        palms = self._each(lambda window: self._palms(now, *window), windows)
        tries = [
            (crop, swapped, _START_UNAIDED if swapped else _START)
            for (_, swapped), crops in zip(windows, palms, strict=True)
            for crop in crops
        ]
        if self._known and (cut := _cut_by_edge(now, crop_around(self._known.landmarks).side)):
            tries.append((cut[next(self._turns) % len(cut)], self._known.swapped, _START_UNAIDED))
        if not now.hands and now.height_map:
            tries += [(crop, False, _START) for crop in _raised_limbs(now, now.height_map)]
        new = []
        for crop, swapped, least in tries:
            if (found := self._confirm(now, crop, swapped, least)) is None:
                continue
            near = [h for h in lost if _apart(h.landmarks, found.landmarks) < 2.5 * _SAME_HAND]
            old = min(near, key=lambda h: _apart(h.landmarks, found.landmarks), default=None)
            hand = _tracked(old.track if old else next(self._numbers), found, now, swapped)
            if self._admit(hand, now):
                self._learn(now, forced=True)
                new.append(hand)
                lost = [h for h in lost if h is not old]
        return new

    def _palms(self, now: Moment, window: Crop, swapped: bool) -> list[Crop]:
        found = self._networks.palms(now.detailed(swapped), window.scaled(now.zoom), _PALM)
        return [crop.scaled(1 / now.zoom) for _, crop in found[: MOST_HANDS + 1]]

    def _confirm(self, now: Moment, crop: Crop, swapped: bool, least: float) -> Sighting | None:
        known = [crop_around(hand.landmarks) for hand in now.hands if now.saw(hand)]
        if any(math.dist(crop.centre, each.centre) < _SAME_HAND * each.side for each in known):
            return None
        return self._refined(now, crop, swapped, least)

    def _refined(self, now: Moment, crop: Crop, swapped: bool, least: float) -> Sighting | None:
        """A true hand holds up when the crop is fitted to it, and most mistakes do not."""
        found = self._look(now, crop, swapped)
        if found.presence < _KEEP:
            return None
        found = self._look(now, crop_around(found.landmarks), swapped)
        return found if found.presence >= least else None

    def _follow_back(self, hand: Tracked, source: Moment) -> None:
        for target in reversed(self._recent):
            if any(h.track == hand.track and target.saw(h) for h in target.hands):
                return
            earlier = self._step(hand, source, target)
            if earlier is None or not self._admit(earlier, target):
                return
            hand, source = earlier, target

    def _learn(self, now: Moment, *, forced: bool) -> None:
        """Learn the colour of the hands from along their bones, and of all else from the rest."""
        sure = [hand for hand in now.hands if now.saw(hand) and hand.presence >= _START]
        if sure and (forced or now.frame.time - self._learned >= _LEARNING_INTERVAL):
            self._learned, shape = now.frame.time, now.colour.shape
            self._known = max(sure, key=lambda hand: crop_around(hand.landmarks).side)
            bones = [
                silhouette(h.landmarks, shape, radius=FINGER_RADIUS / 3, arm=False) for h in sure
            ]
            self._colours.add(now.hsv, np.any(bones, axis=0), ~now.covered())


def _tracked(track: int, found: Sighting, moment: Moment, swapped: bool) -> Tracked:
    return Tracked(track, found.landmarks, found.presence, found.right, moment.frame.time, swapped)


def _windows(shape: tuple[int, ...]) -> list[tuple[Crop, bool]]:
    """The frame whole, with a margin for near hands, and in tiles for far ones, at varied turns."""
    size = np.array(shape[1::-1], np.float64)
    middle, long = size / 2, float(size.max())
    side = 0.6 * long
    reach = np.maximum(size - side, 0) / 2
    offsets = np.unique(reach * np.array([(-1, 1), (1, -1), (1, 1), (-1, -1)]).round(), axis=0)
    wholes = [
        (Crop(middle, long), False),
        (Crop(middle, 1.4 * long), False),
        (Crop(middle, 1.1 * long), True),
        (Crop(middle, 1.2 * long, np.pi), False),
    ]
    tiles = cycle(Crop(middle + offset, side) for offset in offsets)
    return [each for whole in wholes for each in (whole, (next(tiles), False))]


def _cut_by_edge(moment: Moment, side: float) -> list[Crop]:
    """Crops for fingers that reach in from the edge, which show the palm detector no palm.

    Colour only suggests where to look. `side` is that of the last hand's crop.
    """
    patches = regions((moment.skin > 0.5) & ~moment.covered(), smallest=0.004)
    return [_at_end(*reach, side) for patch in patches if (reach := _reach(patch))]


def _raised_limbs(moment: Moment, height_map: HeightMap) -> list[Crop]:
    """Crops for the ends of what reaches in above the surface, as an arm does."""
    reaches = filter(None, map(_reach, height_map.limbs()[:MOST_HANDS]))
    corner = np.array(moment.colour.shape[1::-1]) - 1
    return [
        _at_end(
            end, heading, _HAND_CROP * moment.lens.fx / height_map.distance(end.clip(0, corner))
        )
        for end, heading in reaches
    ]


def _reach(patch: Mask) -> tuple[Floats, Floats] | None:
    """The far end of a patch that comes in from the edge, and its direction."""
    if (origin := entry(patch)) is None:
        return None
    points = pixels(patch).astype(np.float64)
    heading = points.mean(axis=0) - origin
    heading /= max(math.hypot(*heading), 1e-6)
    return origin + heading * ((points - origin) @ heading).max(), heading


def _at_end(end: Floats, heading: Floats, side: float) -> Crop:
    return Crop(end - 0.3 * side * heading, side, math.atan2(heading[0], -heading[1]))


def _apart(one: Floats, other: Floats) -> float:
    side = max(crop_around(one).side, crop_around(other).side)
    return float(np.linalg.norm(one - other, axis=1).mean() / side)


def _leans_on(doubtful: Tracked, seen: Tracked, moment: Moment) -> bool:
    """Whether the skin under a hand's landmarks is mostly that of another hand."""
    points = _bone_points(doubtful.landmarks)
    points = points[sample(moment.skin, points) > 0.5]
    other = silhouette(seen.landmarks, moment.colour.shape, radius=2 * FINGER_RADIUS, arm=True)
    return bool(2 * sample(other, points).sum() > len(points))


def _bone_points(landmarks: Floats) -> Floats:
    return np.vstack([landmarks, landmarks[BONES].mean(axis=1)])


def _flow(landmarks: Floats, source: Moment, target: Moment) -> Floats | None:
    """Move landmarks by the median optical flow of those that lie on the hand's colour."""
    points = _bone_points(landmarks)
    points = points[sample(source.skin, points) > 0.5]
    starts, ends = track_points(source.grey, target.grey, points, np.eye(3), levels=3)
    return landmarks + np.median(ends - starts, axis=0) if len(starts) >= 3 else None


def _is_idle(landmarks: Floats, moved: Floats, source: Moment, target: Moment) -> bool:
    """Whether a hand has moved no differently from a ring of points around it."""
    crop, turns = crop_around(landmarks), np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ring = crop.centre + crop.side / 2 * np.column_stack([np.cos(turns), np.sin(turns)])
    ring = ring[sample(source.skin, ring, outside=1) < 0.5]
    starts, ends = track_points(source.grey, target.grey, ring, np.eye(3), levels=3)
    around = np.median(ends - starts, axis=0) if len(starts) else np.zeros(2)
    return math.dist(moved[0] - landmarks[0], around) < _IDLE


def _distance(landmarks: Floats, moment: Moment) -> float:
    """Metres from the camera to a hand, or NaN."""
    if moment.depth is None:
        return math.nan
    points = _bone_points(landmarks)
    depths = sample(moment.depth, points) * (sample(moment.skin, points) > 0.5)
    return float(np.median(depths[depths > 0])) if depths.any() else math.nan


def _support(landmarks: Floats, moment: Moment, distance: float) -> float:
    """The share of a hand's bones that lie on its colour, and not at another depth."""
    points = _bone_points(landmarks)
    agrees = sample(moment.skin, points) > 0.5
    if moment.depth is not None:
        depths = sample(moment.depth, points)
        agrees &= ~((depths > 0) & (np.abs(depths - distance) > _DEPTH_JUMP))
    return float(agrees.mean())
