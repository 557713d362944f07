"""The data export of Tobii Pro Lab, from a screen tracker or from glasses."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile
from praxigram.readers.eye_trackers.recording import (
    EYES,
    MILLISECOND,
    Recording,
    View,
    angular_scale,
    from_each_file,
    home,
    names_from,
    scale_of_rays,
)
from praxigram.readers.eye_trackers.sheet import Sheet, Units, by_name
from praxigram.readers.eye_trackers.tobii_glasses import head_velocity
from praxigram.readers.protocol import ReadOptions
from praxigram.readers.tabular import header_names
from praxigram.study.omission import Omission
from praxigram.wording import quoted

NAME = "Tobii Pro Lab"
SIDE_FILES = ""

_MICROSECOND = 1000
# Trackers sample at 25 to 1,200 Hz: a step is at most 40 in ms, and at least 833 in µs.
_LONGEST_STEP_IN_MS = 200
_PREFERRED_UNITS = ("dacspx", "", "px", "mcspx")
_OTHER_SENSORS = ("event", "gyro_x", "accelerometer_x", "magnetometer_x", "mouse_position_x")
_MAPPED = ("mapped_gaze_data", "mapped_gaze_point")  # as older and newer versions call it
_IN_SPACE = ("gaze_point_3d", "gaze_3d_position_combined")
_OF_GLASSES = ("gyro_x", *(f"{point}_x" for point in (*_IN_SPACE, *_MAPPED)))
_PUPILS = {eye: f"pupil_diameter_{eye}" for eye in EYES}
_POINTS = ("gaze_point", *_MAPPED, *_IN_SPACE, "gaze_point_left", "eye_position_left")
COLUMNS = {
    *("recording_timestamp", "eyetracker_timestamp", "recording_name", "participant_name"),
    *("sensor", "validity_left", "validity_right", "eye_movement_type", "eye_movement_type_index"),
    *("gyro_y", "aoi_hit", *_PUPILS.values(), *_OTHER_SENSORS),
    *(f"{point}_{axis}" for point in _POINTS for axis in "xyz"),
}
_MOVEMENT = pl.col("movement").str.to_lowercase().str.extract("^(fixation|saccade|blink)$")
_NO_CODE = r"(?i)^(na|nan)$"  # what R and pandas write in an empty cell
_VALID = r"(?i)^(valid|[01])\b"
_INVALID = rf"(?i)^(invalid|[2-4])\b|{_NO_CODE}"
_STAMP = pl.col("stamp")


def kind(_: Path, units: Units, /) -> str | None:
    """What a file with these columns holds, if it is of this format."""
    own = ("gaze_point_x", *(f"{name}_x" for name in _MAPPED), "validity_left", "eye_movement_type")
    return "gaze" if "recording_timestamp" in units and any(n in units for n in own) else None


def read(
    files: Mapping[Path, str], options: ReadOptions, omissions: list[Omission]
) -> list[Recording]:
    """Read every recording of every export."""
    return from_each_file(_recordings, files, options, omissions)


def _recordings(file: LogFile[str]) -> list[Recording]:
    path, sheet = Path(file.about), Sheet(file, COLUMNS, without=_namesakes(file))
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
        movement=sheet.texts("eye_movement_type"),
        number=sheet.texts("eye_movement_type_index").fill_null(""),
        **_areas(sheet),
        **sheet.any_numbers(**_PUPILS),
        **_geometry(sheet),
        **positions,
        **gyroscope,
    )
    places, recordings = names_from(home(file.path, "")), []
    for (name, operator), own in rows.partition_by("name", "operator", as_dict=True).items():
        label = "/".join(str(part) for part in (operator, name) if part)
        names = [str(name), label] if name else [places[0]]
        names += [f"{place}/{label}".rstrip("/") for place in places]
        recording = Recording(names, str(operator) if operator else None, start=0, files={path})
        _add_samples(recording, own.filter("eye"), list(views))
        if gyroscope:
            turns = head_velocity(pl.col("pitch"), pl.col("yaw"))
            recording.head.append(own.select("stamp", *turns))
        recording.marks = own.select("stamp", "event").drop_nulls().rows()
        recordings.append(recording)
    return recordings


def _add_samples(recording: Recording, samples: pl.DataFrame, views: list[View]) -> None:
    for index, view in enumerate(views):
        gaze = samples.with_columns(**{a: pl.when("valid").then(f"{a}{index}") for a in "xy"})
        recording.add_gaze(view, gaze)
        if view.space == "scene" and "ray_z" in gaze.columns:
            recording.scale = scale_of_rays(gaze)
    if "eye_z" in samples.columns:
        # From the eye's usual place, so that the head's sway does not blur the scale.
        across, down = (
            ((pl.col(f"mm_{a}") - pl.median(f"eye_{a}")) / pl.median("eye_z")).arctan().degrees()
            for a in "xy"
        )
        pixels = samples.filter("valid").rename({"px_x": "x", "px_y": "y"})
        recording.scale = angular_scale(pixels, across, down)
    recording.add_pupils(samples)
    recording.add_spells(samples, _MOVEMENT, pl.col("number"))
    if "aoi" in samples.columns:
        recording.areas.append(samples.select("stamp", "aoi"))


def _namesakes(file: LogFile[str]) -> tuple[str, ...]:
    """Pro Lab lets areas share a name, and then nothing tells their columns apart."""
    uses = Counter(header_names(file.path))
    shared = tuple(name for name in uses if uses[name] > 1 and "aoi_hit" in by_name([name]))
    if shared:
        reason = "several areas have this name; give each its own, and export again"
        file.omissions.append(Omission("column", reason, shared, "unused_column"))
    return shared


def _areas(sheet: Sheet) -> dict[str, pl.Series]:
    """The area that each row hits. Of several, the least hit is taken to lie within the rest."""
    hits = [
        # The header is "AOI hit [stimulus - area]".
        (header.partition("[")[2].removesuffix("]").rpartition(" - ")[2], hit)
        for header in sheet.units.get("aoi_hit", {}).values()
        if (hit := sheet.table.numbers(header) == 1).any()
    ]
    hits.sort(key=lambda area: area[1].sum())
    names = [pl.when(hit).then(pl.lit(name or "AOI")) for name, hit in hits]
    return {"aoi": pl.select(pl.coalesce(names)).to_series()} if names else {}


def _geometry(sheet: Sheet) -> dict[str, pl.Series]:
    """The columns that give gaze as an angle: a ray on glasses, and one eye before a screen."""
    for point in _IN_SPACE:
        if all(f"{point}_{axis}" in sheet for axis in "xyz"):
            return {f"ray_{axis}": sheet.numbers(f"{point}_{axis}") for axis in "xyz"}
    needed = {f"eye_{axis}": (f"eye_position_left_{axis}", "dacsmm") for axis in "xyz"}
    for unit in ("mm", "px"):
        needed |= {f"{unit}_{axis}": (f"gaze_point_left_{axis}", f"dacs{unit}") for axis in "xy"}
    headers = {
        key: header
        for key, (name, wanted) in needed.items()
        for unit, header in sheet.units.get(name, {}).items()
        if _plain(unit) == wanted
    }
    whole = len(headers) == len(needed)
    return {key: sheet.table.numbers(header) for key, header in headers.items() if whole}


def _plain(unit: str) -> str:
    return unit.lower().replace(" ", "")


def _views(sheet: Sheet) -> dict[View, tuple[str, str]]:
    """The headers of x and y in the tracker's own view, and on each snapshot."""
    views = {}
    if points := _pairs(sheet, "gaze_point"):
        plain = {_plain(unit): pair for unit, pair in points.items()}
        unit = next((unit for unit in _PREFERRED_UNITS if unit in plain), next(iter(plain)))
        worn = unit != "dacspx" and (unit == "mcspx" or any(name in sheet for name in _OF_GLASSES))
        views[View("scene" if worn else "screen")] = plain[unit]
    for name in _MAPPED:
        for snapshot, pair in _pairs(sheet, name).items():
            view = View("surface", snapshot.split("]")[0])
            if view not in views or snapshot.endswith("px"):
                views[view] = pair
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
    stamps = sheet.stamps("recording_timestamp", MILLISECOND)
    if "eyetracker_timestamp" not in sheet:
        return stamps
    # Above 1,000 Hz samples share a millisecond, and the tracker's own clock parts them.
    own = pl.col("own")
    within = (own - own.min().over(_STAMP.rle_id())).clip(0, MILLISECOND - 1).fill_null(0)
    clocks = {"stamp": stamps, "own": sheet.stamps("eyetracker_timestamp", _MICROSECOND)}
    return pl.DataFrame(clocks).select(_STAMP + within).to_series()


def _in_milliseconds(sheet: Sheet, is_eye: pl.Series) -> bool:
    if unit := next(iter(sheet.units.get("recording_timestamp", [""]))):
        return unit.lower() == "ms" or unit.lower().startswith("milli")
    steps = sheet.numbers("recording_timestamp").filter(is_eye).unique().sort().diff()
    usual = steps.median()
    return not isinstance(usual, float) or usual < _LONGEST_STEP_IN_MS
