"""Exports of eye trackers by Tobii, Pupil Labs, SR Research (EyeLink) and Gazepoint."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import polars as pl

from praxigram.readers.eye_trackers import (
    eyelink,
    gazepoint,
    pupil_cloud,
    pupil_core,
    tobii_glasses,
    tobii_glasses3,
    tobii_pro_lab,
)
from praxigram.readers.eye_trackers.joining import join_steps
from praxigram.readers.eye_trackers.recording import Recording, recorded_in
from praxigram.readers.eye_trackers.sheet import Units, by_name
from praxigram.readers.eye_trackers.tables import to_tables
from praxigram.readers.folder_names import stem
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.tabular import header_names
from praxigram.study.omission import Omission

__all__ = ["claim", "join_steps", "read", "read_recordings", "uses"]


class _Tracker(Protocol):
    """A module that reads one format. `SIDE_FILES` is a pattern of its other files' names.

    `COLUMNS` has the plain names of the columns that it reads, and none if its files are no tables.
    """

    NAME: str
    COLUMNS: set[str]
    SIDE_FILES: str

    def kind(self, path: Path, units: Units, /) -> str | None: ...

    def read(
        self, files: Mapping[Path, str], options: ReadOptions, omissions: list[Omission]
    ) -> list[Recording]: ...


# Pupil Cloud's files are told from Pupil Core's by their nanoseconds, so it is asked first.
_TRACKERS: tuple[_Tracker, ...] = (
    *(eyelink, tobii_pro_lab, tobii_glasses, tobii_glasses3),
    *(pupil_cloud, pupil_core, gazepoint),
)
_DEEPEST_GAZE = 4  # folders below a side file, as in exports/000/surfaces
_SAME_STRETCH = 0.95  # of an export's length; mapping gaze anew may move its ends a little
_SPARE = ("a side file of an eye tracker's export, which is not needed", "side_file")
_UNREAD = {
    "binary": ("EyeLink's binary EDF; it is read once edf2asc has converted it", "other_format"),
    "earlier": ("another export of the same recording covers the same time", "superseded"),
    "gaze": (
        "part of an eye tracker's export, but with no gaze samples in it or beside it",
        "no_gaze",
    ),
}


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out exports by their columns, and the side files beside them by their names."""
    return [path for own in _sort_files(files).values() for path in own]


def uses(column: str) -> bool:
    """Whether a column of an export is read."""
    return any(by_name([column]).keys() & tracker.COLUMNS for tracker in _TRACKERS)


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Turn exports into `runs`, `signals`, `tracker_events` and, where they are marked, `steps`.

    Time is in seconds from the recording's start, and gaze has its origin at the top left. Head
    velocity is in degrees a second, positive to the right and downwards. `runs.gaze_space` says
    what gaze refers to: "surface", "screen" or "scene".
    """
    return read_recordings(files, options)[0]


def read_recordings(
    files: Sequence[Path], options: ReadOptions
) -> tuple[Reading, list[tuple[str, Recording]]]:
    """The same tables, and for each of their runs the tracker's name and the recording."""
    omissions: list[Omission] = []
    recordings: list[tuple[str, Recording]] = []
    unused: dict[Path, str] = {}
    trackers = _sort_files(files)
    for tracker, own in trackers.items():
        found = tracker.read(own, options, omissions)
        if empty := tuple(recording.names[0] for recording in found if not recording.gaze):
            omissions.append(Omission("run", "a recording with no gaze samples", empty, "no_gaze"))
        kept, repeats = _without_repeats([recording for recording in found if recording.gaze])
        recordings += [(tracker.NAME, recording) for recording in kept]
        unused |= own | {path: "earlier" for recording in repeats for path in recording.files}
    used = {path for _, recording in recordings for path in recording.files}
    unused = {path: holds for path, holds in unused.items() if path not in used}
    folders = {path.parent for path in used}
    for path, holds in unused.items():
        is_spare = (holds == "side" and recordings) or path.parent in folders
        reason, code = _UNREAD.get(holds, _SPARE if is_spare else _UNREAD["gaze"])
        omissions.append(Omission("file", reason, (options.name(path),), code))
    reading = to_tables(recordings)
    return replace(
        reading,
        omissions=(*omissions, *reading.omissions),
        unread=frozenset(unused),
        untabulated=frozenset(p for t, own in trackers.items() if not t.COLUMNS for p in own),
    ), recordings


def _without_repeats(recordings: list[Recording]) -> tuple[list[Recording], list[Recording]]:
    """Set apart each export whose time a longer or later one of the same recording covers."""
    exports: dict[Path, list[tuple[Path, int]]] = {}
    for index, recording in enumerate(recordings):
        if recording.folder:
            exports.setdefault(recorded_in(recording.folder), []).append((recording.folder, index))
    repeats = set()
    for rivals in (rivals for rivals in exports.values() if len(rivals) > 1):
        kept: dict[int, tuple[int, int]] = {}
        for _, index in sorted(rivals, reverse=True):
            span = _span(recordings[index])
            if not any(_covers(other, span) for other in kept.values()):
                kept = {n: other for n, other in kept.items() if not _covers(span, other)}
                kept[index] = span
        repeats |= {index for _, index in rivals} - kept.keys()
    rest = [recording for index, recording in enumerate(recordings) if index not in repeats]
    return rest, [recordings[index] for index in repeats]


def _span(recording: Recording) -> tuple[int, int]:
    gaze = pl.concat(part.select("stamp") for parts in recording.gaze.values() for part in parts)
    first, last = gaze.select(first=pl.min("stamp"), last=pl.max("stamp")).row(0)
    return first, last


def _covers(outer: tuple[int, int], inner: tuple[int, int]) -> bool:
    shared = min(outer[1], inner[1]) - max(outer[0], inner[0])
    return shared >= _SAME_STRETCH * (inner[1] - inner[0])


def _sort_files(files: Sequence[Path]) -> dict[_Tracker, dict[Path, str]]:
    """Each tracker's files, with what each holds."""
    rest = {path: by_name(header_names(path)) for path in files}
    found: dict[_Tracker, dict[Path, str]] = {}
    for tracker in _TRACKERS:
        found[tracker] = {p: holds for p in rest if (holds := tracker.kind(p, rest[p]))}
        rest = {path: units for path, units in rest.items() if path not in found[tracker]}
    for tracker, own in found.items():
        folders = {folder for path in own for folder in path.parents[:_DEEPEST_GAZE]}
        folders |= {path.parent / "meta" for path in own}  # as on the card of Glasses 3
        for path in [path for path in rest if path.parent in folders and "run" not in rest[path]]:
            if re.fullmatch(tracker.SIDE_FILES, stem(path), re.IGNORECASE):
                own[path] = "side"
                del rest[path]
    return found
