"""One pass over a recording: where the camera, hands and gaze were, and what was touched."""

import zipfile
from array import array
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, fields
from itertools import takewhile
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl

from praxigram.capture.frames import Camera, Frame, Image
from praxigram.capture.gaze import map_gaze
from praxigram.capture.hand.anatomy import Hand
from praxigram.capture.hand.fingertips import measure_hands, slips
from praxigram.capture.hand.networks import Networks
from praxigram.capture.hand.paths import HandLog
from praxigram.capture.hand.skin import SkinFinder
from praxigram.capture.hand.tracking import MOST_HANDS, HandTracker
from praxigram.capture.hand.weights import Weights
from praxigram.capture.pipeline.touching import find_touches
from praxigram.capture.registration import Locator
from praxigram.capture.registration.geometry import outline, project, to_grey
from praxigram.capture.sources import Recording
from praxigram.numerics.arrays import Bools, Floats
from praxigram.numerics.progress import step

_TRAINING_SECONDS = 3.0
"""Seconds at the start of a recording from which the skin model first learns."""

# A camera is fixed if it stands still in this share of the frames in which that can be told, and
# two of its poses are one if the frame's corners are this share of its width apart. By judgement.
_FIXED, _SAME_POSE = 0.8, 0.005

_NO_SPEED = 1e-6

_MEASURES = ("time", "head_vx", "head_vy", "depth")
_UNREGISTERED = np.full((3, 3), np.nan)
_NO_GAZE = pl.DataFrame(schema=dict.fromkeys(("time", "gaze_x", "gaze_y"), pl.Float64))

Item = TypeVar("Item")

_AHEAD = 3


@dataclass(frozen=True)
class Followed:
    """All that is kept of a recording.

    Attributes
    ----------
    frames
        time, homography (from frame to map), head_vx, head_vy, all NaN where unknown, whether the
        frame has `depth`, and whether the camera is `fixed`.
    hands
        One row for each hand in each frame: see `HandLog.table`.
    touches
        hand, finger, the columns of `find_stays`, change, confidence, and a `jpeg` for the surest.
    gaze
        time, gaze_x, gaze_y.
    problems
        problem: what was wrong with the recording, in words.
    """

    frames: pl.DataFrame
    hands: pl.DataFrame
    touches: pl.DataFrame
    gaze: pl.DataFrame
    problems: pl.DataFrame

    def write(self, path: Path) -> None:
        """Save the tables as Parquet files in one archive."""
        with zipfile.ZipFile(path, "w") as archive:
            for field in fields(self):
                with archive.open(f"{field.name}.parquet", "w") as file:
                    getattr(self, field.name).write_parquet(file)

    @classmethod
    def read(cls, path: Path) -> "Followed | None":
        """What `write` saved, or None if the file is missing or damaged."""
        try:
            with zipfile.ZipFile(path) as archive:
                parts = [archive.read(f"{field.name}.parquet") for field in fields(cls)]
        except (FileNotFoundError, KeyError, zipfile.BadZipFile):
            return None
        return cls(*map(pl.read_parquet, parts))


Run = tuple[Recording, Followed]


def frames_with_hands(
    recording: Recording, weights: Weights | None, *, ahead: bool
) -> Generator[tuple[Frame, list[Hand]], None, None]:
    """Each frame and the hands in it, by the networks or, without weights, by the skin model.

    With `ahead`, decoding, tracking and the networks for each hand have threads of their own.
    """

    def threaded(items: Generator[Item, None, None]) -> closing[Generator[Item, None, None]]:
        return closing(read_ahead(items) if ahead else items)

    with threaded(frame for frame in recording.frames()) as frames:
        if weights:
            networks, pool = (
                Networks(weights, MOST_HANDS if ahead else 1),
                ThreadPoolExecutor(MOST_HANDS),
            )
            tracker = HandTracker(networks, recording.camera, pool if ahead else None)
            with pool, threaded(tracker.follow(frames)) as moments:
                yield from ((each.frame, measure_hands(each)) for each in moments)
            return
        finder = SkinFinder(recording.camera)
        finder.learn(takewhile(lambda frame: frame.time < _TRAINING_SECONDS, recording.frames()))
        with threaded((frame, finder.find(frame)) for frame in frames) as found:
            yield from ((frame, [hand] if hand else []) for frame, hand in found)


def follow(
    recording: Recording, surface_map: Image, weights: Weights | None, *, fixed: bool, ahead: bool
) -> Followed:
    """Go through a recording, keeping only numbers of each frame."""
    locator, log = Locator(surface_map, recording.camera, fixed=fixed), HandLog()
    measures, matrices = array("d"), array("d")
    before, earlier = np.empty(0, np.uint8), dict[int, Hand]()
    with closing(frames_with_hands(recording, weights, ahead=ahead)) as stream:
        for index, (frame, hands) in enumerate(stream):
            pose = locator.locate(frame, np.any([h.mask for h in hands], axis=0) if hands else None)
            grey = to_grey(frame.colour)
            for hand in hands:
                last, moved = earlier.get(hand.track), np.full(hand.pads.shape, np.nan)
                if last and pose.motion is not None:
                    moved = slips(before, grey, pose.motion, last, hand)
                log.add(index, hand, moved)
            before, earlier = grey, {hand.track: hand for hand in hands}
            measures.extend((frame.time, pose.head_vx, pose.head_vy, frame.depth is not None))
            matrices.extend((_UNREGISTERED if pose.homography is None else pose.homography).flat)
            step()
    frames = pl.DataFrame(np.reshape(measures, (-1, len(_MEASURES))), _MEASURES, orient="row")
    times, homographies = frames["time"].to_numpy(), np.reshape(matrices, (-1, 3, 3))
    speeds = np.hypot(frames["head_vx"].to_numpy(), frames["head_vy"].to_numpy())
    if fixed := fixed or bool((speeds < _NO_SPEED).sum() > _FIXED * np.isfinite(speeds).sum()):
        # A tripod has no head, and a velocity of 0 would pass for a very calm operator.
        frames = frames.with_columns(head_vx=np.nan, head_vy=np.nan)
        homographies = held_through_gaps(homographies, speeds < _NO_SPEED, recording.camera)
    frames = frames.with_columns(
        pl.col("depth") > 0, homography=pl.Series(homographies), fixed=fixed
    )
    table = log.table(times, sided=weights is not None)
    gaze = map_gaze(recording, times, homographies)
    return Followed(
        frames,
        table,
        find_touches(recording, frames, table),
        _NO_GAZE if gaze is None else gaze.select(_NO_GAZE.columns),
        pl.Series("problem", recording.problems, pl.String).to_frame(),
    )


def held_through_gaps(homographies: Floats, still: Bools, camera: Camera) -> Floats:
    """Hold the pose wherever a fixed camera comes out as it went in: its view was just blocked."""
    held, corners = homographies.copy(), outline((camera.height, camera.width))
    known = np.flatnonzero(np.isfinite(held[:, 0, 0]) & still)
    for gap in np.flatnonzero(np.diff(known) > 1):
        last, following = known[gap : gap + 2]
        moved = project(np.linalg.solve(held[last], held[following]), corners) - corners
        if np.abs(moved).max() < _SAME_POSE * camera.width:
            held[last:following] = held[last]
    return held


def read_ahead(items: Iterable[Item]) -> Generator[Item, None, None]:
    """Yield the items, none of which may be None, while a thread makes the next few.

    >>> list(read_ahead(range(5)))
    [0, 1, 2, 3, 4]
    """
    source = iter(items)
    pool = ThreadPoolExecutor(1)

    def following() -> Item | None:
        return next(source, None)

    try:
        waiting = deque(pool.submit(following) for _ in range(_AHEAD))
        while (item := waiting.popleft().result()) is not None:
            waiting.append(pool.submit(following))
            yield item
    finally:
        pool.shutdown(cancel_futures=True)
        if isinstance(source, Generator):
            source.close()
