"""The touches of a followed recording, which is read once more for the few frames that show them.

Those frames give each touch its snapshot, and show whether it left a change on the surface.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import product

import cv2
import numpy as np
import polars as pl

from praxigram.capture.frames import Image
from praxigram.capture.hand.anatomy import FINGERS
from praxigram.capture.hand.segmentation import change_from
from praxigram.capture.pipeline.files import jpeg
from praxigram.capture.registration.geometry import inverse, outline, project
from praxigram.capture.sources import Recording
from praxigram.capture.touches import STAYS, FingerPath, confidence, find_stays, one_at_a_time
from praxigram.numerics.arrays import Bools, Floats

MOST_SNAPSHOTS = 600
"""In one report. At under 10 kB each, they keep it small enough to send by mail."""

_SNAPSHOT = (176, 132)
_SNAPSHOT_SHARE = 0.4
"""Of the frame's width."""
_BEYOND_THE_FRAME = (128, 128, 128)

# In metres: the side of the patch around a touch, whose middle half is compared, and how far from
# its centre every part of a hand must be.
_PATCH, _CLEAR = 0.08, 0.05
_PATCH_PIXELS = 40
_MOST_UNREST = 0.4
"""Of the change. In the real clips, objects at rest gave up to 0.23, and a held kettle over 0.8."""
_ARM_ANGLE = np.radians(45)
# In seconds: how far from a touch a clear view is sought, and the least and most between two.
_SOUGHT, _STEADY = 4.0, (0.25, 1.5)


def on_map(points: Floats, homographies: Floats) -> Floats:
    """Carry each of (n, 2) points through its own homography."""
    mapped = np.einsum("nij,nj->ni", homographies[:, :, :2], points) + homographies[:, :, 2]
    return np.asarray(mapped[:, :2] / mapped[:, 2:])


def find_touches(recording: Recording, frames: pl.DataFrame, hands: pl.DataFrame) -> pl.DataFrame:
    """Every touch, sure or doubtful, with the columns of `Followed.touches`."""
    times, homographies = frames["time"].to_numpy(), frames["homography"].to_numpy()
    scale = _map_scale(hands, homographies)
    stays = _stays(hands, times, homographies, scale)
    size = recording.camera.height, recording.camera.width
    spots = _Spots(hands, times, homographies, scale, size)
    views: defaultdict[int, list[int]] = defaultdict(list)
    for row, stay in enumerate(stays.iter_rows(named=True)):
        for index in spots.clear_views(stay) if stay["inferred"] else ():
            views[index].append(row)
    shown: defaultdict[int, list[int]] = defaultdict(list)
    likely = stays.with_columns(change=0.0).select(confidence()).to_series()
    middles = np.searchsorted(times, (stays["start"] + stays["end"]) / 2)
    for row in likely.arg_sort(descending=True)[: len(FINGERS) * MOST_SNAPSHOTS]:
        shown[int(middles[row])].append(row)

    places = stays.select("x", "y").to_numpy()
    changes, jpegs = np.full(stays.height, np.nan), dict[int, bytes]()
    patches: defaultdict[int, list[Image]] = defaultdict(list)
    wanted = views.keys() | shown.keys()
    # A copy, which neither decodes the depth nor notes the recording's problems again.
    again = replace(recording, depth_folder=None, problems=[]).frames() if wanted else iter(())
    for index, frame in zip(range(max(wanted, default=-1) + 1), again, strict=False):
        for row in views.get(index, ()):
            patches[row].append(spots.patch(frame.colour, index, places[row]))
            if len(patches[row]) == 4:
                changes[row] = lasting_change(*patches.pop(row))
        for row in shown.get(index, ()):
            jpegs[row] = snapshot(frame.colour, spots.in_frame(index, places[row]))
    pictures = pl.Series([jpegs.get(row) for row in range(stays.height)], dtype=pl.Binary)
    stays = stays.with_columns(change=pl.Series(changes).fill_nan(None), jpeg=pictures)
    return one_at_a_time(stays.with_columns(confidence=confidence()))


def _map_scale(hands: pl.DataFrame, homographies: Floats) -> float:
    """Pixels of the map to a metre, from the usual size of the hands on it."""
    tips, to_map = hands["tip"].to_numpy(), homographies[hands["frame"].to_numpy()]
    zoom = np.linalg.norm(on_map(tips + 1, to_map) - on_map(tips, to_map), axis=1) / np.sqrt(2)
    scales = zoom * hands["scale"].to_numpy()
    return float(np.nanmedian(scales)) if np.isfinite(scales).any() else 1.0


def _stays(hands: pl.DataFrame, times: Floats, homographies: Floats, scale: float) -> pl.DataFrame:
    found = [pl.DataFrame(schema={**STAYS, "hand": pl.String, "finger": pl.String})]
    for (side,), hand in hands.group_by("hand", maintain_order=True):
        frames, seen, pads, heights, slips = (
            hand[name].to_numpy() for name in ("frame", "seen", "pads", "heights", "slips")
        )
        for number, finger in enumerate(FINGERS):
            place = on_map(pads[:, number], homographies[frames])
            path = FingerPath(times[frames], place, heights[:, number], slips[:, number], seen)
            stays = find_stays(path, scale=scale, measured=np.isfinite(heights).any(axis=1))
            found.append(stays.with_columns(hand=pl.lit(side), finger=pl.lit(finger)))
    return pl.concat(found)


class _Spots:
    """Where places on the map are in the frames, and when no hand covers them."""

    def __init__(
        self,
        hands: pl.DataFrame,
        times: Floats,
        homographies: Floats,
        scale: float,
        size: tuple[int, int],
    ) -> None:
        self._times, self._scale, self._size = times, scale, size
        self._to_frame = np.full_like(homographies, np.nan)
        self._registered = np.flatnonzero(np.isfinite(homographies[:, 0, 0]))
        self._to_frame[self._registered] = np.linalg.inv(homographies[self._registered])
        self._frames, self._landmarks, self._tips, self._scales = (
            hands[name].to_numpy() for name in ("frame", "landmarks", "tip", "scale")
        )

    def in_frame(self, index: int, place: Floats) -> Floats:
        """Where a place is in a frame or, if that is not registered, in the next that is."""
        known = self._registered[np.searchsorted(self._registered, index)]
        return np.asarray(project(self._to_frame[known], place[None])[0])

    def clear_views(self, stay: dict[str, float]) -> list[int]:
        """Two frames before a stay and two after it that show its place bare, or none."""
        edges = stay["start"] - _SOUGHT, stay["start"], stay["end"], stay["end"] + _SOUGHT
        first, start, end, last = np.searchsorted(self._times, edges)
        seen = self._to_frame[first:last] @ (stay["x"], stay["y"], 1)
        points = seen[:, :2] / seen[:, 2:]
        clear = np.asarray(((points >= 0) & (points < self._size[::-1])).all(axis=1))
        rows = slice(*np.searchsorted(self._frames, (first, last)))
        frames, landmarks = self._frames[rows] - first, self._landmarks[rows]
        clear[
            frames[_may_cover(landmarks, self._tips[rows], self._scales[rows], points[frames])]
        ] = False
        bare, views = first + np.flatnonzero(clear), []
        for side in bare[bare < start][::-1], bare[bare > end]:
            apart = np.abs(self._times[side] - self._times[side[:1]])
            second = side[(apart >= _STEADY[0]) & (apart <= _STEADY[1])]
            views += [int(side[0]), int(second[-1])] if len(second) else []
        return views if len(views) == 4 else []

    def patch(self, colour: Image, index: int, place: Floats) -> Image:
        """The surroundings of a place, as the map would show them."""
        side = 3 * _PATCH_PIXELS
        pixel = _PATCH * self._scale / side
        left, top = place - pixel * outline((side, side)).mean(axis=0)
        to_frame = self._to_frame[index] @ np.array([[pixel, 0, left], [0, pixel, top], [0, 0, 1]])
        large = cv2.warpPerspective(
            colour, inverse(to_frame), (side, side), borderMode=cv2.BORDER_REPLICATE
        )
        small = cv2.resize(large, (_PATCH_PIXELS,) * 2, interpolation=cv2.INTER_AREA)
        return np.asarray(small, np.uint8)


def _may_cover(landmarks: Floats, tips: Floats, scales: Floats, points: Floats) -> Bools:
    """Whether each hand, or its arm, may be over a point."""
    wrist = landmarks[:, 0]
    on_hand = np.linalg.norm(landmarks - points[:, None], axis=2).min(axis=1) < _CLEAR * scales
    # The arm is not followed, and bends, so it may be anywhere in a wedge behind the wrist.
    back, offset = wrist - landmarks[:, 9], points - wrist
    lengths = np.linalg.norm(back, axis=1) * np.linalg.norm(offset, axis=1)
    on_arm = (back * offset).sum(axis=1) > np.cos(_ARM_ANGLE) * lengths
    # Of a hand without landmarks, only the tip is known.
    near_tip = np.linalg.norm(tips - points, axis=1) < 4 * _CLEAR * scales
    return np.asarray(np.where(np.isnan(wrist[:, 0]), near_tip, on_hand | on_arm))


def lasting_change(*patches: Image) -> float:
    """The share of a spot that differs between two views before a touch and two after it.

    Shadows do not count. It is 0 unless each pair is nearly the same picture, as a surface gives
    and a sleeve or a kettle in the air does not.
    """
    side = len(patches[0])
    middle = np.s_[side // 4 : -side // 4, side // 4 : -side // 4]

    def share(one: Image, other: Image) -> float:
        solid = change_from(one, other, np.eye(3), (side, side)).solid
        solid |= change_from(other, one, np.eye(3), (side, side)).solid
        return float(solid[middle].mean())

    def difference(one: Image, other: Image) -> float:
        """In the pattern of the light, whatever its level."""
        return float((one[middle] - other[middle].astype(np.float32)).std(axis=(0, 1)).mean())

    before, after = patches[:2], patches[2:]
    across = list(product(before, after))
    unrest = max(difference(*before), difference(*after))
    if unrest > _MOST_UNREST * min(difference(*pair) for pair in across):
        return 0.0
    return min(share(*pair) for pair in across)


def snapshot(colour: Image, centre: Floats) -> bytes:
    """A small JPEG of the surroundings of a point."""
    width = max(4, round(colour.shape[1] * _SNAPSHOT_SHARE))
    size = width, width * _SNAPSHOT[1] // _SNAPSHOT[0]
    shift = np.column_stack([np.eye(2), (np.array(size) - 1) / 2 - centre])
    crop = cv2.warpAffine(colour, shift, size, borderValue=_BEYOND_THE_FRAME)
    return jpeg(np.asarray(crop, np.uint8), _SNAPSHOT, quality=65)
