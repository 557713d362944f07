"""Exports of Pupil Cloud and Neon Player, from Pupil Invisible and Neon."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from praxigram.readers.batches import LogFile, read_each
from praxigram.readers.eye_trackers.recording import Recording, View, home, names_from, person
from praxigram.readers.eye_trackers.sheet import Sheet, Units
from praxigram.readers.folder_names import stem
from praxigram.readers.protocol import ReadOptions
from praxigram.study.omission import Omission

NAME = "Pupil Invisible or Neon"
SIDE_FILES = (
    "info|scene_camera|template|enrichment_info|export_info|world_timestamps|3d_eye_states"
    "|saccades|fixations(_on_surface_.*)?|(surface|surf|aoi)_positions.*|aoi_(fixations|metrics)"
)

_USUAL = "gaze(_positions)?(_on_surface.*)?|imu|blinks|events|annotations"
_MAPPED = ("gaze_position_on_surface", "gaze_position_in_reference_image")
COLUMNS = {
    *("recording_id", "wearer_name", "timestamp", "start_timestamp", "end_timestamp", "name"),
    *("gyro_x", "gyro_y", "gyro_z", "worn", "blink_id"),
    *(f"{point}_{axis}" for point in ("gaze", *_MAPPED) for axis in "xy"),
}


def kind(units: Units) -> str | None:
    """What a file with these columns holds, if it is of this format."""
    if not any(unit.lower() == "ns" for name in units if "time" in name for unit in units[name]):
        return None
    if "run" in units:
        return None  # A table of the user's own, whatever its units.
    if "timestamp" in units:
        if any(f"{name}_x" in units for name in _MAPPED):
            return "surface"
        for holds, name in (("gaze", "gaze_x"), ("head", "gyro_x"), ("marks", "name")):
            if name in units:
                return holds
    if "blink_id" in units and "start_timestamp" in units:
        return "blinks"
    if "wearer_name" in units:
        return "wearers"
    return "side" if "recording_id" in units or "section_id" in units else None


def read(
    files: Mapping[Path, str], options: ReadOptions, omissions: list[Omission]
) -> list[Recording]:
    """Read each recording, found by its id or, in files with none, by its folder."""
    recordings: dict[str | Path, Recording] = {}
    infos = {home(path, ".*"): path for path in files if path.name.lower() == "info.json"}
    needed = {path: holds for path, holds in files.items() if holds != "side"}
    found = read_each(_rows, needed, options, omissions)
    for path, holds in needed.items():
        place, rows = home(path, _USUAL), found.pop(path)
        for (name,), own in rows.partition_by("id", as_dict=True).items():
            names = [str(name)] if name else names_from(place)
            recording = recordings.setdefault(names[0] if name else place, Recording(names))
            recording.files.add(path)
            _add(recording, holds, own, path)
            if holds == "gaze" and place in infos and recording.operator is None:
                recording.operator = person(infos[place], "wearer_name")
                recording.files.add(infos[place])
    return list(recordings.values())


def _rows(file: LogFile[str]) -> pl.DataFrame:
    sheet, holds = Sheet(file), file.about
    ids = sheet.texts("recording_id").forward_fill().backward_fill()
    if holds == "wearers":
        return pl.DataFrame({"id": ids, "wearer": sheet.texts("wearer_name")})
    if holds == "blinks":
        until = sheet.stamps("end_timestamp", 1)
        return sheet.rows(sheet.stamps("start_timestamp", 1), id=ids, until=until)
    stamps = sheet.stamps("timestamp", 1)
    if holds == "marks":
        return sheet.rows(stamps, id=ids, name=sheet.texts("name"))
    if holds == "head":
        # On both, x points to the right. Invisible's y points down, and Neon's z points up.
        is_neon = "quaternion_w" in sheet or "deg" in sheet.units.get("yaw", {})
        yaw = -sheet.numbers("gyro_z") if is_neon else sheet.numbers("gyro_y")
        return sheet.rows(stamps, id=ids, head_vx=yaw, head_vy=-sheet.numbers("gyro_x"))
    point = next((name for name in _MAPPED if f"{name}_x" in sheet), "gaze")
    unworn = sheet.texts("worn").str.contains(r"(?i)^(0([.,]0*)?|false)$").fill_null(False)
    blinking = sheet.texts("blink_id").str.contains(r"^\d").fill_null(False)
    x = sheet.numbers(f"{point}_x").set(unworn | blinking, None)
    return sheet.rows(stamps, id=ids, x=x, y=sheet.numbers(f"{point}_y"))


def _add(recording: Recording, holds: str, rows: pl.DataFrame, path: Path) -> None:
    if holds == "gaze":
        recording.add_gaze(View("scene"), rows)
    elif holds == "surface":
        # Neon Player names the file after the surface, and Pupil Cloud the folder.
        name = stem(path).partition("on_surface_")[2] or names_from(home(path, _USUAL))[0]
        recording.add_gaze(View("surface", name), rows)
    elif holds == "head":
        recording.head.append(rows.select("stamp", "head_vx", "head_vy"))
    elif holds == "blinks":
        recording.blinks.append(rows)
    elif holds == "wearers":
        recording.operator = rows["wearer"][0] or recording.operator
    else:
        recording.marks += rows.select("stamp", "name").drop_nulls().rows()
        begins = (stamp for stamp, name in recording.marks if name.lower() == "recording.begin")
        recording.start = min(begins, default=None)
