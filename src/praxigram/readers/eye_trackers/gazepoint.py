"""The export of Gazepoint Analysis, and logs with the same fields of the Open Gaze API."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile
from praxigram.readers.eye_trackers.recording import (
    EYES,
    SECOND,
    Recording,
    View,
    from_each_file,
    home,
    names_from,
)
from praxigram.readers.eye_trackers.sheet import Sheet, Units
from praxigram.readers.folder_names import stem
from praxigram.readers.protocol import ReadOptions
from praxigram.study.omission import Omission

NAME = "Gazepoint"
SIDE_FILES = "data_summary_export.*"

_FIXATION = ("fpogs", "fpogd", "fpogid", "fpogv")
# Each eye's pupil with its flag of validity: in millimetres, or else in the camera's pixels.
_PUPILS = ((("lpmm", "lpmmv"), ("rpmm", "rpmmv")), (("lpd", "lpv"), ("rpd", "rpv")))
COLUMNS = {
    *("time", "media_id", "media_name", "bpogx", "bpogy", "bpogv", "bkid", "aoi", "user"),
    *_FIXATION,
    *(name for unit in _PUPILS for eye in unit for name in eye),
}
_FEWEST_FIXATIONS = 5  # rows in a row, each of a new fixation, that no stream of samples has


def kind(path: Path, units: Units, /) -> str | None:
    """What a file with these columns holds, if it is of this format."""
    if "run" in units or "time" not in units or not {"bpogx", "fpogx"} & units.keys():
        return None
    # It repeats the last sample of each fixation.
    return "side" if stem(path).lower().endswith("fixations") else "gaze"


def read(
    files: Mapping[Path, str], options: ReadOptions, omissions: list[Omission]
) -> list[Recording]:
    """Read each showing of a media item as one recording."""
    return from_each_file(_recordings, files, options, omissions)


def _recordings(file: LogFile[str]) -> list[Recording]:
    path, sheet = Path(file.about), Sheet(file, COLUMNS)
    users = names_from(home(file.path, "all[ _]gaze"))
    parts = _rows(sheet).partition_by("showing")
    recordings = []
    for number, rows in enumerate(parts, start=1):
        names = [f"{user}-{number}" for user in users] if len(parts) > 1 else users
        recording = Recording(names, users[0], rows["media"][0], session=path, files={path})
        # The API's own clock starts with the tracker.
        recording.start = 0 if "media_id" in sheet else None
        _add(recording, rows)
        recordings.append(recording)
    return recordings


def _rows(sheet: Sheet) -> pl.DataFrame:
    def valid(name: str, flag: str) -> pl.Series:
        values = sheet.numbers(name)
        return values.set((sheet.numbers(flag) != 1).fill_null(True), None)

    columns = {"x": valid("bpogx", "bpogv"), "y": sheet.numbers("bpogy")}
    for unit in _PUPILS:
        if all(name in sheet for eye in unit for name in eye):
            columns |= {eye: valid(*names) for eye, names in zip(EYES, unit, strict=True)}
            break
    if all(name in sheet for name in _FIXATION):
        fixations, start = valid("fpogid", "fpogv"), sheet.stamps("fpogs", SECOND)
        if len(fixations) >= _FEWEST_FIXATIONS and (fixations.diff().fill_null(0)[1:] != 0).all():
            raise InputError(
                f"{sheet.table.name} has one row for each fixation. Give Gazepoint's export of "
                "all samples, whose name ends in all_gaze."
            )
        until = start + sheet.stamps("fpogd", SECOND)
        columns |= {"fixation": fixations, "began": start, "until": until}
    return sheet.rows(
        sheet.stamps("time", SECOND),
        showing=sheet.texts("media_id").forward_fill().backward_fill().rle_id(),
        media=sheet.texts("media_name"),
        aoi=sheet.texts("aoi"),
        user=sheet.texts("user"),
        **sheet.any_numbers(blink="bkid"),
        **columns,
    )


def _add(recording: Recording, rows: pl.DataFrame) -> None:
    recording.add_gaze(View("screen"), rows)
    recording.add_pupils(rows)
    if rows["aoi"].count():
        recording.areas.append(rows.select("stamp", "aoi"))
    if "blink" in rows.columns:
        recording.add_spells(rows, pl.lit("blink"), pl.when(pl.col("blink") > 0).then("blink"))
    if "fixation" in rows.columns:
        # Each row has the fixation's duration so far.
        last = rows.drop_nulls(["fixation", "began"]).unique("fixation", keep="last")
        recording.events.append(last.select("until", stamp="began", kind=pl.lit("fixation")))
    # The user's text stays in every row until it is changed.
    changes = rows.filter(pl.col("user").ne_missing(pl.col("user").shift()))
    recording.marks = changes.select("stamp", "user").drop_nulls().rows()
