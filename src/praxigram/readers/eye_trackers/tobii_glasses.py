"""Recordings of Tobii Pro Glasses 2, as they lie on the memory card."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from praxigram.errors import InputError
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
from praxigram.readers.eye_trackers.sheet import Units, text_lines
from praxigram.readers.protocol import ReadOptions
from praxigram.study.omission import Omission

NAME = "Tobii Pro Glasses 2"
COLUMNS: set[str] = set()
SIDE_FILES = "participant|recording|segment|calibration|project|sysinfo"

_NUMBERS = pl.List(pl.Float64)
_LINE = pl.Struct(
    dict.fromkeys(("ts", "s", "vts"), pl.Int64)
    | dict.fromkeys(("gp", "gp3", "gy"), _NUMBERS)
    | {"pd": pl.Float64, "eye": pl.String}
)
_STREAMS = {"gidx", "ac", "gy", "gp", "pts", "vts", "evts", "epts", "dir"}
_LARGEST_STAMP = 10**15  # µs
_MOST_BRACKETS = 64  # in one line, which bounds its nesting


def kind(_: Path, units: Units, /) -> str | None:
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


def json_lines(file: LogFile[None], wanted: str, layout: pl.Struct, stamp: pl.Expr) -> pl.DataFrame:
    """The lines that match `wanted` as rows, each with its `stamp`, `file` and `line`.

    One that was cut short or has no stamp is listed as left out.
    """
    name = file.name
    text = pl.col("text").str.strip_chars()
    opening, closing = (text.str.count_matches(brackets) for brackets in (r"[{\[]", r"[}\]]"))
    is_one_object = text.str.contains(r"^\{.*\}$") & ~text.str.contains("}{", literal=True)
    try:
        lines = text_lines(file)
        lines = lines.filter(text != "", text.str.contains(wanted) | ~text.str.ends_with("}"))
        sound = is_one_object & (opening == closing) & (opening <= _MOST_BRACKETS)
        decoded = pl.when(sound).then(text).str.json_decode(layout)
        rows = lines.select("line", decoded).unnest("text")
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{name} has a line that is not valid JSON. Copy it from the memory card again."
        ) from error
    rows = rows.with_columns(stamp=stamp, file=pl.lit(f"{name}, line", pl.Categorical))
    if damaged := tuple(f"{name}, line {n}" for n in rows["line"].filter(rows["stamp"].is_null())):
        file.omissions.append(
            Omission("row", "it is cut short or has no timestamp", damaged, "unreadable")
        )
    return rows.drop_nulls("stamp")


def head_velocity(about_x: pl.Expr, about_y: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """On Tobii's glasses, x points to the wearer's left and y upwards."""
    return (-about_y).alias("head_vx"), about_x.alias("head_vy")


def _lines(file: LogFile[None]) -> pl.DataFrame:
    """The lines on gaze, the pupils, the gyroscope and the video's clock."""
    stamp = pl.when(pl.col("ts").is_between(0, _LARGEST_STAMP)).then(pl.col("ts") * 1000)
    return json_lines(file, '"(gp3?|pd|gy|vts)"', _LINE, stamp)


def _recording(lines: pl.DataFrame, recording: Recording) -> Recording:
    # Any other status marks a fault, and the sample then holds zeros.
    is_good = pl.when(pl.col("s") == 0)

    def good(stream: str, index: int) -> pl.Expr:
        return is_good.then(pl.col(stream).list.get(index, null_on_oob=True))

    gaze = lines.drop_nulls("gp").with_columns(x=good("gp", 0), y=good("gp", 1))
    recording.add_gaze(View("scene"), gaze)
    rays = {f"ray_{axis}": good("gp3", index) for index, axis in enumerate("xyz")}
    points = lines.drop_nulls("gp3").select("stamp", **rays).unique("stamp")
    recording.scale = scale_of_rays(gaze.join(points, on="stamp"))
    for eye in EYES:
        sizes = lines.filter(eye=eye).drop_nulls("pd")
        recording.add_pupils(sizes.select("stamp", is_good.then("pd").alias(eye)))
    turns = head_velocity(good("gy", 0), good("gy", 1))
    recording.head.append(lines.drop_nulls("gy").select("stamp", *turns))
    # Each segment's video starts anew, and the earliest is the first segment's.
    video = lines.filter(pl.col("vts").is_between(0, _LARGEST_STAMP), s=0).sort("stamp")
    if video.height:
        start = lines.select(pl.min("stamp")).item()
        zero = video["stamp"][0] - 1000 * video["vts"][0]
        recording.start, recording.video_zero = start, zero
        recording.notes.append(
            "time counts from the first sample, and the scene video starts at "
            f"{(zero - start) / SECOND:.3f} s"
        )
    return recording
