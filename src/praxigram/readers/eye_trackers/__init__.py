"""Exports of eye trackers: Tobii Pro Lab and Glasses 2, and Pupil Core, Invisible and Neon."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from praxigram.readers.eye_trackers import pupil_cloud, pupil_core, tobii_glasses, tobii_pro_lab
from praxigram.readers.eye_trackers.joining import join_steps
from praxigram.readers.eye_trackers.recording import Recording
from praxigram.readers.eye_trackers.sheet import Units, by_name
from praxigram.readers.eye_trackers.tables import to_tables
from praxigram.readers.folder_names import stem
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.tabular import header_names
from praxigram.study.omission import Omission

__all__ = ["claim", "join_steps", "read", "uses"]


class _Tracker(Protocol):
    """A module that reads one format. `SIDE_FILES` is a pattern of its other files' names.

    `COLUMNS` has the plain names of the columns that it reads.
    """

    NAME: str
    COLUMNS: set[str]
    SIDE_FILES: str

    def kind(self, units: Units) -> str | None: ...

    def read(
        self, files: Mapping[Path, str], options: ReadOptions, omissions: list[Omission]
    ) -> list[Recording]: ...


_TRACKERS: tuple[_Tracker, ...] = (tobii_pro_lab, tobii_glasses, pupil_core, pupil_cloud)
_DEEPEST_GAZE = 4  # folders below a side file, as in exports/000/surfaces


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out exports by their columns, and the side files beside them by their names."""
    return [path for own in _sort_files(files).values() for path in own]


def uses(column: str) -> bool:
    """Whether a column of an export is read."""
    return any(by_name([column]).keys() & tracker.COLUMNS for tracker in _TRACKERS)


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Turn exports into `runs`, `signals` and, where starts and ends are marked, `steps`.

    Time is in seconds from the recording's start, and gaze has its origin at the top left. Head
    velocity is in degrees a second, positive to the right and downwards. `runs.gaze_space` says
    what gaze refers to: "surface", "screen" or "scene".
    """
    omissions: list[Omission] = []
    recordings: list[tuple[str, Recording]] = []
    unused: dict[Path, str] = {}
    for tracker, own in _sort_files(files).items():
        found = tracker.read(own, options, omissions)
        recordings += [(tracker.NAME, recording) for recording in found if recording.gaze]
        unused |= own
        if empty := tuple(recording.names[0] for recording in found if not recording.gaze):
            omissions.append(Omission("run", "a recording with no gaze samples", empty, "no_gaze"))
    for path in {path for _, recording in recordings for path in recording.files}:
        del unused[path]
    for path, holds in unused.items():
        reason = "part of an eye tracker's export, but with no gaze samples in it or beside it"
        code = "no_gaze"
        if holds == "side" and recordings:
            code = "side_file"
            reason = "a side file of an eye tracker's export, which is not needed"
        omissions.append(Omission("file", reason, (options.name(path),), code))
    reading = to_tables(recordings)
    omissions += reading.omissions
    return Reading(reading.tables, tuple(omissions), reading.notes, frozenset(unused))


def _sort_files(files: Sequence[Path]) -> dict[_Tracker, dict[Path, str]]:
    """Each tracker's files, with what each holds."""
    rest = {path: by_name(header_names(path)) for path in files}
    found: dict[_Tracker, dict[Path, str]] = {}
    for tracker in _TRACKERS:
        found[tracker] = {p: holds for p, units in rest.items() if (holds := tracker.kind(units))}
        rest = {path: units for path, units in rest.items() if path not in found[tracker]}
    for tracker, own in found.items():
        folders = {folder for path in own for folder in path.parents[:_DEEPEST_GAZE]}
        for path in [path for path in rest if path.parent in folders and "run" not in rest[path]]:
            if re.fullmatch(tracker.SIDE_FILES, stem(path), re.IGNORECASE):
                own[path] = "side"
                del rest[path]
    return found
