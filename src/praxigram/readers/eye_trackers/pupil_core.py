"""Exports of Pupil Player, from Pupil Core."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from praxigram.readers.batches import LogFile, read_each
from praxigram.readers.eye_trackers.recording import (
    MILLISECOND,
    SECOND,
    Recording,
    View,
    annotation_marks,
    fact,
    home,
    names_from,
    recorded_in,
    scale_of_rays,
)
from praxigram.readers.eye_trackers.sheet import Sheet, Units
from praxigram.readers.folder_names import stem
from praxigram.readers.protocol import ReadOptions
from praxigram.study.omission import Omission

NAME = "Pupil Core"
SIDE_FILES = (
    r"pupil_positions|pupil_gaze_positions_info|fixations(_on_surface_.*)?|fixation_report"
    r"|blink_detection_report|export_info|world_timestamps|surf_positions_.*|marker_detections"
    r"|surface_(events|visibility|gaze_distribution)|head_pose_tracker_.*|user_info|info\.player"
)
COLUMNS = {
    *("gaze_timestamp", "timestamp", "world_timestamp", "norm_pos_x", "norm_pos_y", "x_norm"),
    *("y_norm", "confidence", "base_data", "start_timestamp", "end_timestamp", "label", "duration"),
    *("pupil_timestamp", "eye_id", "diameter", "diameter_3d"),
    *(f"gaze_point_3d_{axis}" for axis in "xyz"),
}

_USUAL = "gaze_positions(_on_surface.*)?|pupil_positions|blinks|fixations|annotations"
_IS_SURE = pl.col("confidence") >= 0.6  # Pupil Labs' advice, and Pupil Player's default
_LATEST_START = 4 * 10**9  # s

_NEAR = 35_000_000  # ns: just over one frame of the slowest eye cameras, at 30 Hz
_STAMP, _EYE, _X, _Y = map(pl.col, ("stamp", "eye", "x", "y"))


def kind(_: Path, units: Units, /) -> str | None:
    """What a file with these columns holds, if it is of this format."""
    names = set(units)
    if names >= {"gaze_timestamp", "x_norm"}:
        return "surface"
    # Older exports name the stamp otherwise. Base data tells their gaze from pupil positions.
    if names >= {"gaze_timestamp", "norm_pos_x"} or (
        names >= {"norm_pos_x", "base_data"} and names & {"timestamp", "world_timestamp"}
    ):
        return "gaze"
    if names >= {"start_timestamp", "end_timestamp", "filter_response"}:
        return "blink"
    if names >= {"id", "start_timestamp", "duration", "dispersion"} and "on_srf" not in names:
        return "fixation"
    if names >= {"pupil_timestamp", "eye_id", "diameter", "confidence"}:
        return "pupils"
    return "marks" if names >= {"index", "timestamp", "label", "duration"} else None


def read(
    files: Mapping[Path, str], options: ReadOptions, omissions: list[Omission]
) -> list[Recording]:
    """Read each export folder as one recording."""
    recordings: dict[Path, Recording] = {}
    needed = {path: holds for path, holds in files.items() if holds != "side"}
    for path, rows in read_each(_rows, needed, options, omissions).items():
        place = home(path, _USUAL)
        recording = recordings.setdefault(place, Recording(names_from(place), folder=place))
        recording.files.add(path)
        if files[path] == "gaze":
            recording.add_gaze(View("scene"), rows)
            recording.scale = scale_of_rays(rows) if "ray_z" in rows.columns else None
        elif files[path] == "surface":
            recording.add_gaze(View("surface", stem(path).rpartition("on_surface_")[2]), rows)
        elif files[path] == "pupils":
            for number, eye in (("0", "right"), ("1", "left")):
                recording.add_pupils(rows.filter(eye=number).rename({"size": eye}))
        elif files[path] == "marks":
            recording.marks += annotation_marks(rows)
        else:
            recording.events.append(rows.select("stamp", "until", kind=pl.lit(files[path])))
    infos = {home(path, ".*"): path for path in files if path.name.lower() == "info.player.json"}
    for place, recording in recordings.items():
        folder = recorded_in(place)
        start = fact(infos[folder], "start_time_synced_s") if folder in infos else None
        if isinstance(start, int | float) and abs(start) < _LATEST_START:
            # Pupil Capture counts the times of its video's frames from this moment.
            recording.start = recording.video_zero = round(start * SECOND)
            recording.files.add(infos[folder])
    return list(recordings.values())


def _rows(file: LogFile[str]) -> pl.DataFrame:
    if file.about == "pupils":
        return _pupils(Sheet(file, COLUMNS))
    sheet = Sheet(file)
    if file.about == "gaze":
        return _gaze(sheet, "norm_pos_x", "norm_pos_y")
    if file.about == "surface":
        return _gaze(sheet, "x_norm", "y_norm")
    if file.about == "fixation":
        start = sheet.stamps("start_timestamp", SECOND)
        return sheet.rows(start, until=start + sheet.stamps("duration", MILLISECOND))
    if file.about == "blink":
        until = sheet.stamps("end_timestamp", SECOND)
        return sheet.rows(sheet.stamps("start_timestamp", SECOND), until=until)
    return sheet.rows(
        sheet.stamps("timestamp", SECOND),
        label=sheet.texts("label"),
        length=sheet.stamps("duration", SECOND).fill_null(0),
    )


def _pupils(sheet: Sheet) -> pl.DataFrame:
    """Millimetres from the 3-D eye model if it ran, and otherwise pixels of the eye camera."""
    modelled = "diameter_3d" in sheet and sheet.numbers("diameter_3d").count() > 0
    rows = sheet.rows(
        sheet.stamps("pupil_timestamp", SECOND),
        eye=sheet.texts("eye_id").str.head(1),
        size=sheet.numbers("diameter_3d" if modelled else "diameter"),
        confidence=sheet.numbers("confidence"),
    )
    # Each picture has a row from either detector.
    return rows.drop_nulls("size").with_columns(pl.when(_IS_SURE).then("size"))


def _gaze(sheet: Sheet, x: str, y: str) -> pl.DataFrame:
    clock = next((n for n in ("timestamp", "world_timestamp") if n in sheet), "")
    base = sheet.texts("base_data")
    rays = sheet.any_numbers(**{f"ray_{axis}": f"gaze_point_3d_{axis}" for axis in "xyz"})
    rows = sheet.rows(
        sheet.stamps("gaze_timestamp" if "gaze_timestamp" in sheet else clock, SECOND),
        x=sheet.numbers(x),
        y=1 - sheet.numbers(y),  # Pupil Core's origin is at the bottom left.
        confidence=sheet.numbers("confidence"),
        # Base data lists the pupil samples used, each as its stamp, a hyphen and its eye.
        eye=base.str.extract(r"^\S+-([01])$").fill_null("both"),
        **(rays if len(rays) == 3 else {}),
    )
    rows = rows.with_columns(pl.when(_IS_SURE).then(pl.col("x", "y")))
    return fuse_eyes(rows) if base.count() else fuse_unlabelled_eyes(rows)


def fuse_eyes(rows: pl.DataFrame) -> pl.DataFrame:
    """Average each one-eyed sample with the other eye's nearest, by `eye`: "0", "1" or "both".

    Each eye has its own error, so gaze that hops from one eye's estimate to the other's would pass
    for movement. A sample that finds no partner is kept, unless it lies next to one from both eyes.
    """
    rows = rows.with_row_index("order").sort("stamp", maintain_order=True)
    seen = rows.drop_nulls(["x", "y"])
    other = _EYE.replace_strict({"0": "1", "1": "0"}, default=None)
    partners = seen.select("stamp", eye=other, x2=_X, y2=_Y).drop_nulls()
    rows = rows.join_asof(
        partners, on="stamp", by="eye", strategy="nearest", tolerance=_NEAR, check_sortedness=False
    )
    fused = (_EYE == "both") | pl.col("x2").is_not_null()
    anchors = rows.filter(fused & _X.is_not_null()).select("stamp", beside=pl.lit(True))
    rows = rows.join_asof(anchors, on="stamp", strategy="nearest", tolerance=_NEAR)
    return rows.sort("order").with_columns(
        pl.when(fused | pl.col("beside").is_null()).then(
            (pl.col(axis) + pl.coalesce(f"{axis}2", axis)) / 2
        )
        for axis in "xy"
    )


def fuse_unlabelled_eyes(rows: pl.DataFrame) -> pl.DataFrame:
    """Average neighbouring samples, if they plainly alternate between two eyes."""
    ordered = rows.with_row_index("order").sort("stamp", maintain_order=True)
    # One eye's gaze, however noisy, is on the whole no nearer to its last sample but one.
    hops = [(_X.diff(lag).abs() + _Y.diff(lag).abs()).median() for lag in (1, 2)]
    if not ordered.select(hops[0] > 1.5 * hops[1]).item():
        return rows
    means = (pl.when(_STAMP.diff() <= _NEAR).then((axis + axis.shift()) / 2) for axis in (_X, _Y))
    return ordered.with_columns(means).sort("order")
