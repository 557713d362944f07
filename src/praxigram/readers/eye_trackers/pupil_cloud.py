"""Exports of Pupil Cloud and Neon Player, from Pupil Invisible and Neon."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from praxigram.readers.batches import LogFile, read_each
from praxigram.readers.eye_trackers.recording import (
    EYES,
    MILLISECOND,
    Recording,
    View,
    angular_scale,
    annotation_marks,
    fact,
    home,
    names_from,
    person,
    recorded_in,
)
from praxigram.readers.eye_trackers.sheet import Sheet, Units
from praxigram.readers.folder_names import stem
from praxigram.readers.protocol import ReadOptions
from praxigram.study.omission import Omission

NAME = "Pupil Invisible or Neon"
SIDE_FILES = (
    r"info(\.player)?|scene_camera|template|enrichment_info|export_info|world_timestamps"
    r"|3d_eye_states|saccades|fixations(_on_surface_.*)?|(surface|surf|aoi)_positions.*"
    r"|aoi_(fixations|metrics)"
)

_USUAL = (
    "(gaze(_positions)?|fixations)(_on_surface.*)?|imu|blinks|saccades|events|annotations"
    "|3d_eye_states"
)
_MAPPED = ("gaze_position_on_surface", "gaze_position_in_reference_image")
_EVENTS = ("blink", "saccade", "fixation")
_PUPILS = {eye: f"pupil_diameter_{eye}" for eye in EYES}
_SECTION = ("section_start_time", "section_end_time", "start_event_name")
_AREA = ("aoi_name", "aoi_label")
_STREAMS = {"gaze": "gaze_x", "head": "gyro_x", "pupils": _PUPILS["left"], "marks": "name"}
# Neon counts yaw to the left, pitch backwards and roll to the right.
_POSE = {"yaw": -1, "pitch": -1, "roll": 1}
_LATEST_START = 4 * 10**18  # ns
COLUMNS = {
    *("recording_id", "wearer_name", "timestamp", "start_timestamp", "end_timestamp", "name"),
    *("gyro_x", "gyro_y", "gyro_z", "worn", "blink_id", "fixation_id", "azimuth", "elevation"),
    *("label", "duration", *_AREA, *_PUPILS.values(), *_SECTION),
    *(f"{point}_{axis}" for point in ("gaze", *_MAPPED) for axis in "xy"),
}


def kind(_: Path, units: Units, /) -> str | None:
    """What a file with these columns holds, if it is of this format."""
    if "run" in units:
        return None  # A table of the user's own, whatever its units.
    if {"recording_id", "fixation_id"} <= units.keys() and units.keys() & _AREA:
        return "areas"
    if not any(unit.lower() == "ns" for name in units if "time" in name for unit in units[name]):
        return None
    if "timestamp" in units:
        if any(f"{name}_x" in units for name in _MAPPED):
            return "surface"
        if {"index", "label", "duration"} <= units.keys():
            return "marks"  # Neon Player's annotations, before version 6
        if holds := next((holds for holds, name in _STREAMS.items() if name in units), None):
            return holds
    timed = {"start_timestamp", "end_timestamp"} <= units.keys()
    if timed and (event := next((name for name in _EVENTS if f"{name}_id" in units), None)):
        return event
    if "wearer_name" in units or set(_SECTION) <= units.keys():
        return "sections"
    return "side" if "recording_id" in units or "section_id" in units else None


def read(
    files: Mapping[Path, str], options: ReadOptions, omissions: list[Omission]
) -> list[Recording]:
    """Read each recording, found by its id or, where its folder has none, by that folder."""
    infos = {home(path, ".*"): path for path in files if path.name.lower() == "info.json"}
    needed = {path: holds for path, holds in files.items() if holds != "side"}
    found = read_each(_rows, needed, options, omissions)
    ids: dict[Path, set[str]] = {}
    for path, rows in found.items():
        ids.setdefault(home(path, _USUAL), set()).update(rows["id"].drop_nulls().unique())
    streams: dict[str | Path, list[tuple[Path, str, pl.DataFrame]]] = {}
    for path, holds in needed.items():
        place = home(path, _USUAL)
        # Neon Player leaves the id out of its surfaces' files alone.
        whose = next(iter(ids[place])) if len(ids[place]) == 1 else place
        for (name,), own in found.pop(path).partition_by("id", as_dict=True).items():
            streams.setdefault(str(name) if name else whose, []).append((path, holds, own))
    return [_recording(whose, own, infos) for whose, own in streams.items()]


def _rows(file: LogFile[str]) -> pl.DataFrame:
    sheet, holds = Sheet(file), file.about
    ids = sheet.texts("recording_id").forward_fill().backward_fill()
    if holds == "sections":
        about = {"id": ids, "wearer": sheet.texts("wearer_name")}
        if all(name in sheet for name in _SECTION):
            start, end = (sheet.stamps(name, 1) for name in _SECTION[:2])
            about |= {"name": sheet.texts("start_event_name"), "start": start, "end": end}
        return pl.DataFrame(about)
    if holds == "areas":
        area = sheet.texts(next(filter(sheet.__contains__, _AREA), _AREA[0]))
        return pl.DataFrame({"id": ids, "aoi": area, "fixation": _numbered(sheet, "fixation")})
    if holds in _EVENTS:
        until = sheet.stamps("end_timestamp", 1)
        return sheet.rows(sheet.stamps("start_timestamp", 1), id=ids, until=until)
    stamps = sheet.stamps("timestamp", 1)
    if holds == "marks":
        label = sheet.texts("name" if "name" in sheet else "label")
        length = sheet.stamps("duration", MILLISECOND) if "duration" in sheet else stamps * 0
        return sheet.rows(stamps, id=ids, label=label, length=length.fill_null(0))
    if holds == "pupils":
        return sheet.rows(stamps, id=ids, **sheet.any_numbers(**_PUPILS))
    if holds == "head":
        return sheet.rows(stamps, id=ids, **_head(sheet))
    point = next((name for name in _MAPPED if f"{name}_x" in sheet), "gaze")
    unworn = sheet.texts("worn").str.contains(r"(?i)^(0([.,]0*)?|false)$").fill_null(False)
    numbers = {event: _numbered(sheet, event) for event in ("blink", "fixation")}
    return sheet.rows(
        stamps,
        id=ids,
        x=sheet.numbers(f"{point}_x").set(unworn | numbers["blink"].is_not_null(), None),
        y=sheet.numbers(f"{point}_y"),
        **numbers,
        **sheet.any_numbers(azimuth="azimuth", elevation="elevation"),
    )


def _numbered(sheet: Sheet, event: str) -> pl.Series:
    return sheet.texts(f"{event}_id").str.extract(r"^(\d+)")


def _head(sheet: Sheet) -> dict[str, pl.Series]:
    """On both glasses, x points to the right. Invisible's y points down, and Neon's z up."""
    tilt = -sheet.numbers("gyro_x")
    if "quaternion_w" not in sheet and "deg" not in sheet.units.get("yaw", {}):
        return {"head_vx": sheet.numbers("gyro_y"), "head_vy": tilt}
    pose = {f"head_{n}": sign * sheet.numbers(n) for n, sign in _POSE.items() if n in sheet}
    return {"head_vx": -sheet.numbers("gyro_z"), "head_vy": tilt, **pose}


def _unwrapped(rows: pl.DataFrame) -> pl.DataFrame:
    """Let angles run on past 180 degrees, so that they can be interpolated."""
    rows = rows.sort("stamp")
    for name in (name for angle in _POSE if (name := f"head_{angle}") in rows.columns):
        degrees = rows[name].to_numpy(writable=True)
        known = np.abs(degrees) <= 360
        degrees[known], degrees[~known] = np.unwrap(degrees[known], period=360), np.nan
        rows = rows.with_columns(pl.Series(name, degrees, nan_to_null=True))
    return rows


def _recording(
    whose: str | Path, streams: list[tuple[Path, str, pl.DataFrame]], infos: Mapping[Path, Path]
) -> Recording:
    recording = Recording(names_from(whose) if isinstance(whose, Path) else [whose])
    recording.folder = whose if isinstance(whose, Path) else None
    held: dict[str, pl.DataFrame] = {}
    for path, holds, rows in streams:
        recording.files.add(path)
        _add(recording, holds, rows, path)
        held[holds] = pl.concat([held[holds], rows], how="diagonal") if holds in held else rows
    begins = (stamp for stamp, name in recording.marks if name.lower() == "recording.begin")
    recording.start = min(begins, default=None)
    places = (home(path, _USUAL) for path, holds, _ in streams if holds in ("gaze", "surface"))
    for info in {
        infos[at] for place in places for at in (place, recorded_in(place)) if at in infos
    }:
        _add_info(recording, info)
    if (gaze := held.get("gaze", held.get("surface"))) is None:
        return recording
    for event in ("blink", "fixation"):
        if event not in held:
            recording.add_spells(gaze, pl.lit(event), pl.col(event))
    if "areas" in held:
        # Of areas that overlap, the one with the fewest fixations is taken to lie within the rest.
        areas = held["areas"].sort(pl.len().over("aoi"), "aoi").unique("fixation", keep="first")
        recording.areas.append(gaze.join(areas, on="fixation").select("stamp", "aoi"))
    return recording


def _add(recording: Recording, holds: str, rows: pl.DataFrame, path: Path) -> None:
    if holds == "gaze":
        recording.add_gaze(View("scene"), rows)
        if {"azimuth", "elevation"} <= set(rows.columns):
            recording.scale = angular_scale(rows, pl.col("azimuth"), pl.col("elevation"))
    elif holds == "surface":
        # Neon Player names the file after the surface, and Pupil Cloud the folder.
        name = stem(path).partition("on_surface_")[2] or names_from(home(path, _USUAL))[0]
        recording.add_gaze(View("surface", name), rows)
    elif holds == "head":
        recording.head.append(_unwrapped(rows.select("stamp", "^head_.*$")))
    elif holds == "pupils":
        recording.add_pupils(rows)
    elif holds in _EVENTS:
        recording.events.append(rows.select("stamp", "until", kind=pl.lit(holds)))
    elif holds == "sections":
        recording.operator = rows["wearer"][0] or recording.operator
        if "name" in rows.columns:
            recording.sections += rows.select("name", "start", "end").drop_nulls().rows()
    elif holds == "marks":
        recording.marks += annotation_marks(rows)


def _add_info(recording: Recording, info: Path) -> None:
    """An export that was trimmed has lost its first event, but `info.json` keeps the start."""
    recording.files.add(info)
    recording.operator = recording.operator or person(info, "wearer_name")
    start = fact(info, "start_time")
    if recording.start is None and isinstance(start, int) and 0 < start < _LATEST_START:
        recording.start = start
