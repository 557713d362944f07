"""Recordings of Tobii Pro Glasses 2, as they lie on the memory card."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile, read_each
from praxigram.readers.eye_trackers.recording import (
    SECOND,
    Recording,
    View,
    home,
    names_from,
    person,
)
from praxigram.readers.eye_trackers.sheet import Units
from praxigram.readers.protocol import ReadOptions
from praxigram.readers.tabular import content
from praxigram.study.omission import Omission

NAME = "Tobii Pro Glasses 2"
COLUMNS: set[str] = set()
SIDE_FILES = "participant|recording|segment|calibration|project|sysinfo"

_NUMBERS = pl.List(pl.Float64)
_LINE = pl.Struct({"ts": pl.Int64, "s": pl.Int64, "vts": pl.Int64, "gp": _NUMBERS, "gy": _NUMBERS})
_STREAMS = {"gidx", "ac", "gy", "gp", "pts", "vts", "evts", "epts", "dir"}
_LARGEST_STAMP = 10**15  # µs


def kind(units: Units) -> str | None:
    """What a file whose first object has these keys holds, if it is of this format."""
    return "gaze" if {"ts", "s"} <= set(units) and _STREAMS & set(units) else None


def read(
    files: Mapping[Path, str], options: ReadOptions, omissions: list[Omission]
) -> list[Recording]:
    """Read each recording. Its segments share one clock."""
    segments: dict[Path, list[Path]] = {}
    for path in (path for path in files if files[path] == "gaze"):
        place = home(path, "livedata")
        place = place.parent.parent if place.parent.name == "segments" else place
        segments.setdefault(place, []).append(path)
    people = {home(path, ".*"): path for path in files if path.name.lower() == "participant.json"}
    ordered = dict.fromkeys(path for paths in segments.values() for path in paths)
    found = read_each(_lines, ordered, options, omissions)
    recordings = []
    for place, paths in segments.items():
        lines = pl.concat([found.pop(path) for path in paths])
        recording = _recording(lines, Recording(names_from(place), files=set(paths)))
        if place in people:
            recording.operator = person(people[place], "pa_info", "Name")
            recording.files.add(people[place])
        recordings.append(recording)
    return recordings


def _lines(file: LogFile[None]) -> pl.DataFrame:
    """The lines on gaze, the gyroscope and the video's clock."""
    name = file.name
    data = content.as_utf8(content.read_bytes(file.path, name), name)
    text = pl.col("text").str.strip_chars()
    try:
        lines = pl.read_lines(data, name="text").with_row_index("line", offset=1)
        lines = lines.filter(text.str.contains('"(gp|gy|vts)"') | ~text.str.ends_with("}"))
        lines = lines.filter(text != "")
        # A flat object is all that these lines hold. Anything else was cut short or damaged.
        sound = text.str.contains(r"^\{[^{}\[\]]*(\[[^{}\[\]]*\][^{}\[\]]*)?\}$")
        rows = lines.select("line", pl.when(sound).then(text).str.json_decode(_LINE)).unnest("text")
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{name} has a line that is not valid JSON. Copy it from the memory card again."
        ) from error
    timed = pl.col("ts").is_between(0, _LARGEST_STAMP).fill_null(False)
    if damaged := tuple(f"{name}, line {line}" for line in rows.filter(~timed)["line"]):
        file.omissions.append(
            Omission("row", "it is cut short or has no timestamp", damaged, "unreadable")
        )
    place = pl.lit(f"{name}, line", pl.Categorical)
    return rows.filter(timed).with_columns(stamp=pl.col("ts") * 1000, file=place)


def _recording(lines: pl.DataFrame, recording: Recording) -> Recording:
    def good(stream: str, index: int) -> pl.Expr:
        # Any other status marks a fault, and the sample then holds zeros.
        return pl.when(pl.col("s") == 0).then(pl.col(stream).list.get(index, null_on_oob=True))

    gaze = lines.drop_nulls("gp").with_columns(x=good("gp", 0), y=good("gp", 1))
    recording.add_gaze(View("scene"), gaze)
    # Tobii's x points to the wearer's left and y upwards.
    head = lines.drop_nulls("gy").select("stamp", head_vx=-good("gy", 1), head_vy=good("gy", 0))
    recording.head.append(head)
    video = (pl.col("ts") - pl.col("vts")).get(pl.col("vts").arg_min()) - pl.col("ts").min()
    if lines["vts"].count():
        recording.start = lines.select(pl.col("stamp").min()).item()
        recording.notes.append(
            "time counts from the first sample, and the scene video starts at "
            f"{lines.select(video).item() * 1000 / SECOND:.3f} s. Add that to times from the video"
        )
    return recording
