"""The data export of Tobii Pro Lab, from a screen tracker or from glasses."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile, read_each
from praxigram.readers.eye_trackers.recording import Recording, View, home, names_from
from praxigram.readers.eye_trackers.sheet import Sheet, Units
from praxigram.readers.protocol import ReadOptions
from praxigram.study.omission import Omission
from praxigram.wording import quoted

NAME = "Tobii Pro Lab"
SIDE_FILES = ""

_MILLISECOND, _MICROSECOND = 10**6, 10**3
# Trackers sample at 25 to 1,200 Hz: a step is at most 40 in ms, and at least 833 in µs.
_LONGEST_STEP_IN_MS = 200
_PREFERRED_UNITS = ("dacspx", "", "px", "mcspx")
_OTHER_SENSORS = ("event", "gyro_x", "accelerometer_x", "magnetometer_x", "mouse_position_x")
_OF_GLASSES = ("gyro_x", "gaze_point_3d_x", "gaze_3d_position_combined_x", "mapped_gaze_data_x")
COLUMNS = {
    *("recording_timestamp", "eyetracker_timestamp", "recording_name", "participant_name"),
    *("sensor", "validity_left", "validity_right", "eye_movement_type", "gyro_y"),
    *("gaze_point_x", "gaze_point_y", "mapped_gaze_data_y", *_OF_GLASSES, *_OTHER_SENSORS),
}
_NO_CODE = r"(?i)^(na|nan)$"  # what R and pandas write in an empty cell
_VALID = r"(?i)^(valid|[01])\b"
_INVALID = rf"(?i)^(invalid|[2-4])\b|{_NO_CODE}"
_STAMP = pl.col("stamp")


def kind(units: Units) -> str | None:
    """What a file with these columns holds, if it is of this format."""
    own = ("gaze_point_x", "mapped_gaze_data_x", "validity_left", "eye_movement_type")
    return "gaze" if "recording_timestamp" in units and any(n in units for n in own) else None


def read(
    files: Mapping[Path, str], options: ReadOptions, omissions: list[Omission]
) -> list[Recording]:
    """Read every recording of every export."""
    found = read_each(_recordings, {path: str(path) for path in files}, options, omissions)
    return [recording for recordings in found.values() for recording in recordings]


def _recordings(file: LogFile[str]) -> list[Recording]:
    path, sheet = Path(file.about), Sheet(file, COLUMNS)
    views = _views(sheet)
    positions = {
        f"{axis}{index}": sheet.table.numbers(header)
        for index, headers in enumerate(views.values())
        for axis, header in zip("xy", headers, strict=True)
    }
    is_eye = _is_eye(sheet, positions["x0"])
    gyroscope = {}
    if "gyro_x" in sheet:
        gyroscope = {"pitch": sheet.numbers("gyro_x"), "yaw": sheet.numbers("gyro_y")}
    rows = sheet.rows(
        _stamps(sheet, is_eye),
        eye=is_eye,
        valid=_is_valid(sheet),
        name=sheet.texts("recording_name").forward_fill().backward_fill(),
        operator=sheet.texts("participant_name").forward_fill().backward_fill(),
        event=sheet.texts("event"),
        **positions,
        **gyroscope,
    )
    places, recordings = names_from(home(file.path, "")), []
    for (name, operator), own in rows.partition_by("name", "operator", as_dict=True).items():
        label = "/".join(str(part) for part in (operator, name) if part)
        names = [str(name), label] if name else [places[0]]
        names += [f"{place}/{label}".rstrip("/") for place in places]
        recording = Recording(names, str(operator) if operator else None, start=0, files={path})
        for index, view in enumerate(views):
            usable = {axis: pl.when("valid").then(f"{axis}{index}") for axis in "xy"}
            recording.add_gaze(view, own.filter("eye").with_columns(**usable))
        if gyroscope:
            # Tobii's x points to the wearer's left and y upwards.
            recording.head.append(own.select("stamp", head_vx=-pl.col("yaw"), head_vy="pitch"))
        recording.marks = own.select("stamp", "event").drop_nulls().rows()
        recordings.append(recording)
    return recordings


def _views(sheet: Sheet) -> dict[View, tuple[str, str]]:
    """The headers of x and y in the tracker's own view, and on each snapshot."""
    views = {}
    if points := _pairs(sheet, "gaze_point"):
        plain = {unit.lower().replace(" ", ""): pair for unit, pair in points.items()}
        unit = next((unit for unit in _PREFERRED_UNITS if unit in plain), next(iter(plain)))
        worn = unit != "dacspx" and (unit == "mcspx" or any(name in sheet for name in _OF_GLASSES))
        views[View("scene" if worn else "screen")] = plain[unit]
    for snapshot, pair in _pairs(sheet, "mapped_gaze_data").items():
        views[View("surface", snapshot.split("]")[0])] = pair
    if not views:
        raise InputError(
            f"{sheet.table.name} is a Tobii Pro Lab export without 'Gaze point X' and "
            "'Gaze point Y'. Export it again with those columns."
        )
    return views


def _pairs(sheet: Sheet, name: str) -> dict[str, tuple[str, str]]:
    across, down = (sheet.units.get(f"{name}_{axis}", {}) for axis in "xy")
    return {unit: (across[unit], down[unit]) for unit in across if unit in down}


def _is_eye(sheet: Sheet, x: pl.Series) -> pl.Series:
    """Which rows are samples of the eye tracker, rather than events or other sensors' samples."""
    if "sensor" in sheet:
        return sheet.texts("sensor").str.contains("(?i)^eye").fill_null(False)
    others = pl.DataFrame({name: sheet.texts(name) for name in _OTHER_SENSORS})
    no_other = others.select(pl.all_horizontal(pl.all().is_null())).to_series()
    return x.is_not_null() | sheet.texts("validity_left").is_not_null() | no_other


def _is_valid(sheet: Sheet) -> pl.Series:
    left, right = (_validity(sheet, f"validity_{eye}") for eye in ("left", "right"))
    seen = left.fill_null(False) | right.fill_null(False)
    lost = sheet.texts("eye_movement_type").str.contains("(?i)not ?found").fill_null(False)
    return (seen | (left.is_null() & right.is_null())) & ~lost


def _validity(sheet: Sheet, name: str) -> pl.Series:
    """Whether an eye was seen. Older exports grade it, from 0 for certain to 4 for not found."""
    codes = sheet.texts(name)
    valid, invalid = codes.str.contains(_VALID), codes.str.contains(_INVALID)
    if len(rows := (~valid & ~invalid).arg_true()):
        raise InputError(
            f"{sheet.table.place(rows[0])}: {quoted(codes[rows[0]])} in column "
            f"{quoted(sheet.header(name))} is not Valid, Invalid or 0 to 4. Export the file again."
        )
    return valid.set(codes.str.contains(_NO_CODE).fill_null(False), None)


def _stamps(sheet: Sheet, is_eye: pl.Series) -> pl.Series:
    if not _in_milliseconds(sheet, is_eye):
        return sheet.stamps("recording_timestamp", _MICROSECOND)
    stamps = sheet.stamps("recording_timestamp", _MILLISECOND)
    if "eyetracker_timestamp" not in sheet:
        return stamps
    # Above 1,000 Hz samples share a millisecond, and the tracker's own clock parts them.
    own = pl.col("own")
    within = (own - own.min().over(_STAMP.rle_id())).clip(0, _MILLISECOND - 1).fill_null(0)
    clocks = {"stamp": stamps, "own": sheet.stamps("eyetracker_timestamp", _MICROSECOND)}
    return pl.DataFrame(clocks).select(_STAMP + within).to_series()


def _in_milliseconds(sheet: Sheet, is_eye: pl.Series) -> bool:
    if unit := next(iter(sheet.units.get("recording_timestamp", [""]))):
        return unit.lower() == "ms" or unit.lower().startswith("milli")
    steps = sheet.numbers("recording_timestamp").filter(is_eye).unique().sort().diff()
    usual = steps.median()
    return not isinstance(usual, float) or usual < _LONGEST_STEP_IN_MS
