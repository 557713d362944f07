"""Recordings of Tobii Pro Glasses 3, as they lie on the memory card."""

import re
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from praxigram.readers.batches import LogFile, read_each
from praxigram.readers.eye_trackers.recording import (
    EYES,
    SECOND,
    Recording,
    View,
    home,
    names_from,
    person,
    scale_of_rays,
)
from praxigram.readers.eye_trackers.sheet import Units
from praxigram.readers.eye_trackers.tobii_glasses import head_velocity, json_lines
from praxigram.readers.folder_names import stem
from praxigram.readers.protocol import ReadOptions
from praxigram.readers.tabular import peek
from praxigram.study.omission import Omission

NAME = "Tobii Pro Glasses 3"
COLUMNS: set[str] = set()
SIDE_FILES = "recording|eventdata|imudata|participant|[rh]u(serial|version)"

_USUAL = "(gaze|imu|event)data"
_NUMBERS = pl.List(pl.Float64)
_DATA = pl.Struct(
    dict.fromkeys(("gaze2d", "gaze3d", "gyroscope"), _NUMBERS)
    | {f"eye{eye}": pl.Struct({"pupildiameter": pl.Float64}) for eye in EYES}
    | {"tag": pl.String}
)
_LINE = pl.Struct({"type": pl.String, "timestamp": pl.Float64, "data": _DATA})
# Where the eyes were not found, a line's data is an empty object.
_SIGNS = {
    "gaze": re.compile(r'"gaze2d"\s*:|"type"\s*:\s*"gaze"[^{}]*"data"\s*:\s*\{\s*\}'),
    "imu": re.compile(r'"type"\s*:\s*"imu"[^{}]*"data"\s*:\s*\{[^{}]*"gyroscope"'),
}
_LONGEST = 10**6  # s


def kind(path: Path, units: Units, /) -> str | None:
    """What a file whose first object has these keys holds, if it is of this format."""
    if "timestamp" not in units or "run" in units:
        return None
    head = peek(path)
    return next((holds for holds, sign in _SIGNS.items() if sign.search(head)), None)


def read(
    files: Mapping[Path, str], options: ReadOptions, omissions: list[Omission]
) -> list[Recording]:
    """Read each folder as one recording, whose clock starts with its scene video."""
    needed = [path for path in files if files[path] != "side" or stem(path).lower() == "eventdata"]
    people = {home(p, ".*").parent: p for p in files if p.name.lower() == "participant"}
    recordings: dict[Path, Recording] = {}
    for path, lines in read_each(_lines, dict.fromkeys(needed), options, omissions).items():
        place = home(path, _USUAL)
        recording = recordings.setdefault(place, Recording(names_from(place), start=0))
        recording.files.add(path)
        _add(recording, lines)
    for place in recordings.keys() & people.keys():
        recordings[place].operator = person(people[place], "name")
        recordings[place].files.add(people[place])
    return list(recordings.values())


def _lines(file: LogFile[None]) -> pl.DataFrame:
    seconds = pl.col("timestamp")
    stamp = pl.when(seconds.abs() < _LONGEST).then((seconds * SECOND).round()).cast(pl.Int64)
    return json_lines(file, '"(gaze|gaze2d|gyroscope|event)"', _LINE, stamp).unnest("data")


def _add(recording: Recording, lines: pl.DataFrame) -> None:
    def part(name: str, index: int) -> pl.Expr:
        return pl.col(name).list.get(index, null_on_oob=True)

    is_gaze = (pl.col("type") == "gaze") | pl.col("gaze2d").is_not_null()
    if (gaze := lines.filter(is_gaze)).height:
        gaze = gaze.with_columns(
            x=part("gaze2d", 0),
            y=part("gaze2d", 1),
            **{f"ray_{axis}": part("gaze3d", index) for index, axis in enumerate("xyz")},
            **{eye: pl.col(f"eye{eye}").struct.field("pupildiameter") for eye in EYES},
        )
        recording.add_gaze(View("scene"), gaze)
        recording.add_pupils(gaze)
        recording.scale = scale_of_rays(gaze)
    turns = head_velocity(part("gyroscope", 0), part("gyroscope", 1))
    recording.head.append(lines.drop_nulls("gyroscope").select("stamp", *turns))
    recording.marks += lines.select("stamp", "tag").drop_nulls().rows()
