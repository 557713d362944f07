"""One pass over a recording: where the camera, the hand and the gaze were, and what was touched."""

import tempfile
import zipfile
from array import array
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, fields
from itertools import takewhile
from pathlib import Path

import numpy as np
import polars as pl

from praxigram.capture.frames import Frame, Image
from praxigram.capture.gaze import map_gaze
from praxigram.capture.hand import Hand, HandFinder
from praxigram.capture.pipeline.pictures import Snapshots
from praxigram.capture.pipeline.streams import read_ahead
from praxigram.capture.registration import Locator
from praxigram.capture.sources import Recording
from praxigram.capture.touches import find_touches
from praxigram.numerics.arrays import Floats
from praxigram.numerics.progress import step

MOST_SNAPSHOTS = 600
"""In one report. At under 10 kB each, they keep it small enough to send by mail."""

_LESSON = 3.0
"""Seconds at the start of a recording from which the colour of the hand is first learned."""

_MEASURES = ("time", "tip_x", "tip_y", "height", "head_vx", "head_vy", "depth")
_UNREGISTERED = np.full((3, 3), np.nan)
_NO_GAZE = pl.DataFrame(schema=dict.fromkeys(("time", "gaze_x", "gaze_y"), pl.Float64))


@dataclass(frozen=True)
class Followed:
    """All that is kept of a recording.

    Attributes
    ----------
    frames
        time, homography (from frame to map), hand_x, hand_y (on the map), head_vx, head_vy, all
        NaN where unknown, and whether the frame has `depth` and a `hand`.
    touches
        start, end, x, y, inferred, and a `jpeg` for the first few hundred.
    gaze
        time, gaze_x, gaze_y.
    problems
        problem: what was wrong with the recording, in words.
    """

    frames: pl.DataFrame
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


def frames_with_hands(
    recording: Recording, *, ahead: bool
) -> Generator[tuple[Frame, Hand | None], None, None]:
    """Each frame, and the hand in it. With `ahead`, another thread decodes."""
    finder = HandFinder(recording.camera)
    finder.learn(takewhile(lambda frame: frame.time < _LESSON, recording.frames()))
    for frame in read_ahead(recording.frames()) if ahead else recording.frames():
        yield frame, finder.find(frame)


def follow(recording: Recording, surface_map: Image, *, ahead: bool) -> Followed:
    """Go through a recording once, keeping a few numbers a frame.

    With `ahead`, decoding, finding the hand and registering each have a thread.
    """
    with tempfile.TemporaryFile() as spool:
        snapshots = Snapshots(spool)
        measures, homographies = _measure(recording, surface_map, snapshots, ahead)
        times = measures["time"].to_numpy()
        tips = _on_map(measures.select("tip_x", "tip_y").to_numpy(), homographies)
        heights = measures["height"].to_numpy()
        touches = find_touches(times, tips, heights, map_width=surface_map.shape[1])
        middles = (touches["start"] + touches["end"]) / 2
        jpegs = [snapshots.nearest(time) for time in middles[:MOST_SNAPSHOTS]]
    frames = measures.select(
        "time",
        "head_vx",
        "head_vy",
        homography=pl.Series(homographies),
        hand_x=tips[:, 0],
        hand_y=tips[:, 1],
        depth=pl.col("depth") > 0,
        hand=pl.col("tip_x").is_not_nan(),
    )
    gaze = map_gaze(recording, times, homographies)
    jpeg = pl.Series(jpegs, dtype=pl.Binary).extend_constant(None, touches.height - len(jpegs))
    return Followed(
        frames,
        touches.with_columns(jpeg=jpeg),
        _NO_GAZE if gaze is None else gaze.select(_NO_GAZE.columns),
        pl.Series("problem", recording.problems, pl.String).to_frame(),
    )


def _measure(
    recording: Recording, surface_map: Image, snapshots: Snapshots, ahead: bool
) -> tuple[pl.DataFrame, Floats]:
    locator = Locator(surface_map, recording.camera)
    measures, homographies = array("d"), array("d")
    seen = frames_with_hands(recording, ahead=ahead)
    with closing(read_ahead(seen) if ahead else seen) as stream:
        for frame, hand in stream:
            pose = locator.locate(frame, hand.mask if hand else None)
            finger = (*hand.tip, hand.height) if hand else (np.nan,) * 3
            has_depth = frame.depth is not None
            measures.extend((frame.time, *finger, pose.head_vx, pose.head_vy, has_depth))
            homographies.extend(
                (_UNREGISTERED if pose.homography is None else pose.homography).flat
            )
            if hand:
                snapshots.offer(frame, hand.tip)
            step()
    table = pl.DataFrame(np.reshape(measures, (-1, len(_MEASURES))), _MEASURES, orient="row")
    return table, np.reshape(homographies, (-1, 3, 3))


def _on_map(points: Floats, homographies: Floats) -> Floats:
    mapped = np.einsum("nij,nj->ni", homographies[:, :, :2], points) + homographies[:, :, 2]
    return np.asarray(mapped[:, :2] / mapped[:, 2:])
