"""From recordings to the native tables: runs, signals, the tracker's events, and steps."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import polars as pl

from praxigram.readers.eye_trackers.recording import SECOND, Recording, View
from praxigram.readers.eye_trackers.samples import gaze_rows, looks, with_head
from praxigram.readers.merge import merge
from praxigram.readers.protocol import Reading
from praxigram.study.omission import Omission
from praxigram.wording import counted, listed, percent, quoted

_SPACES = {"screen": "on the screen", "scene": "in the scene camera's picture"}
_RUNS = dict.fromkeys(("run", "operator", "gaze_space"), pl.String)
_MOMENTS = {"time": "time", "stamp": "start", "until": "end"}
_STEPS = {"step": pl.String, "stamp": pl.Int64, "until": pl.Int64}

_EDGE = "(?:interval)?(?P<edge>start|begin|end|stop)"
_PATTERNS = (
    re.compile(rf"(?P<step>.*[^ ._:-])[ ._:-]{{1,3}}{_EDGE}", re.IGNORECASE),
    re.compile(rf"{_EDGE}[ ._:-]{{1,3}}(?P<step>.+)", re.IGNORECASE),
)
_THE_TRACKERS_OWN = re.compile(r"recording|(eye tracker )?(calibration|validation)", re.IGNORECASE)


@dataclass(frozen=True)
class _Run:
    """A recording's tables, with what its note says."""

    name: str
    tracker: str
    recording: Recording
    reading: Reading
    where: str
    samples: int
    lost: int
    remarks: list[str]


def to_tables(recordings: Sequence[tuple[str, Recording]]) -> Reading:
    """Make a run of each recording, which comes with its tracker's name.

    A recording that has no `start` is given one.
    """
    # Counted over all recordings, so that runs which share surfaces put the same one first.
    surfaces = [looks(recording) for _, recording in recordings]
    totals = sum(surfaces, Counter[View]())
    names = _run_ids([recording for _, recording in recordings])
    runs = []
    for name, (tracker, recording), own in zip(names, recordings, surfaces, strict=True):
        views = sorted(own, key=lambda view: -totals[view])
        views = views or [min(recording.gaze, key=lambda view: view.space == "surface")]
        runs.append(_run(name, tracker, recording, views))
    sittings = groupby(runs, key=lambda run: run.recording.session or run.name)
    notes = tuple(_note(list(sitting)) for _, sitting in sittings)
    return merge([*(run.reading for run in runs), Reading({}, notes=notes)])


def _run_ids(recordings: Sequence[Recording]) -> list[str]:
    uses = Counter(name for recording in recordings for name in set(recording.names))
    return [
        next((name for name in one.names if uses[name] == 1), f"{one.names[0]} ({number})")
        for number, one in enumerate(recordings, start=1)
    ]


def _run(name: str, tracker: str, recording: Recording, views: Sequence[View]) -> _Run:
    omissions: list[Omission] = []
    gaze, remarks = gaze_rows(recording, views, omissions)
    rows = with_head(gaze, recording)
    steps, unpaired = intervals(recording.marks)
    steps = steps or _section_steps(recording.sections)
    if recording.start is None:
        recording.start = min([rows["stamp"][0], *(begin for _, begin, _ in steps)])
        remarks.append("the files give no start, so time counts from the first sample or step")
    tables = {"signals": rows.rename({"x": "gaze_x", "y": "gaze_y", "stamp": "time"})}
    if steps:
        tables["steps"] = pl.DataFrame(steps, _STEPS, orient="row")
    if (events := _events(recording)).height:
        tables["tracker_events"] = events
    tables = {table: _timed(frame, name, recording.start) for table, frame in tables.items()}
    tables["runs"] = _about(name, recording, views[0])
    if unpaired:
        marks = tuple(f"{quoted(mark)} in {name}" for mark in unpaired)
        reason = "a start with no end, or an end with no start"
        omissions.append(Omission("value", reason, marks, "unpaired_event"))
    if "surface" in gaze.columns and (off := gaze["x"].count() - gaze["surface"].count()):
        remarks.append(f"{percent(off / gaze.height)} lie on no surface")
    surfaces = f"on the surface{'s' * (len(views) > 1)} {listed(quoted(v.name) for v in views)}"
    return _Run(
        name,
        tracker,
        recording,
        Reading(tables, tuple(omissions)),
        where=_SPACES.get(views[0].space, surfaces),
        samples=gaze.height,
        lost=gaze["x"].null_count(),
        remarks=[*remarks, *recording.notes],
    )


def _events(recording: Recording) -> pl.DataFrame:
    """The tracker's events, each once although several files or sections may hold it."""
    if not recording.events:
        return pl.DataFrame()
    events = pl.concat(recording.events, how="diagonal")
    eye = ["eye"] * ("eye" in events.columns)
    distinct = events.lazy().select("kind", "stamp", "until", *eye).unique()
    return distinct.sort("stamp", "until", "kind", *eye).collect()


def _timed(frame: pl.DataFrame, run: str, start: int) -> pl.DataFrame:
    """Name a table's run, and turn its stamps into seconds."""
    columns = [pl.Series("run", [run]).new_from_index(0, frame.height)]
    for cells in frame:
        if cells.name not in _MOMENTS:
            columns.append(cells)
            continue
        # Polars would multiply by a reciprocal, and 15 ms would then differ from a typed 0.015.
        since = (cells - start).to_numpy() if cells.has_nulls() else cells.to_numpy() - start
        seconds = since / SECOND
        columns.append(pl.Series(_MOMENTS[cells.name], seconds, nan_to_null=True))
    return pl.DataFrame(columns)


def _about(run: str, recording: Recording, view: View) -> pl.DataFrame:
    facts: dict[str, Any] = {"task": recording.task, "trial": recording.trial}
    if recording.scale and view.space != "surface":
        across, down = recording.scale
        facts |= {"degrees_per_pixel": math.sqrt(across * down), "gaze_aspect": across / down}
    row = {"run": run, "operator": recording.operator, "gaze_space": view.space}
    row |= {name: value for name, value in facts.items() if value is not None}
    return pl.DataFrame({name: [value] for name, value in row.items()}, schema_overrides=_RUNS)


def _note(runs: Sequence[_Run]) -> str:
    """One sentence on a recording, or on all the parts of one sitting."""
    first, samples = runs[0], sum(run.samples for run in runs)
    who = f"Recording {quoted(first.name)}"
    if len(runs) > 1:
        who = f"{len(runs):,} recordings, {quoted(first.name)} to {quoted(runs[-1].name)}"
    share = percent(sum(run.lost for run in runs) / samples)
    lost = f"{share} of {counted(samples, 'gaze sample')} are unusable, and are left empty"
    remarks = dict.fromkeys(remark for run in runs for remark in run.remarks)
    return f"{who} ({first.tracker}): {'; '.join([f'gaze is {first.where}', lost, *remarks])}."


def _edge(name: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(name) for pattern in _PATTERNS)), None)


def _section_steps(sections: Iterable[tuple[str, int, int]]) -> list[tuple[str, int, int]]:
    """Sections as steps, each named after the mark that starts it."""
    named = {
        (match["step"] if (match := _edge(name)) else name, start, end)
        for name, start, end in sections
    }
    steps = (step for step in named if not _THE_TRACKERS_OWN.fullmatch(step[0]))
    return sorted(steps, key=lambda step: (step[1], step))


def intervals(marks: Iterable[tuple[int, str]]) -> tuple[list[tuple[str, int, int]], list[str]]:
    """Pair the marks into steps, each with its start and end. Gives the unpaired marks too.

    >>> intervals([(1, "cut.start"), (4, "Cut end"), (5, "start sew"), (6, "cough")])
    ([('cut', 1, 4)], ['start sew'])
    """
    edges = []
    for stamp, name in set(marks):
        match = _edge(name)
        if match and not _THE_TRACKERS_OWN.fullmatch(match["step"]):
            edges.append((stamp, match["edge"].lower() in ("start", "begin"), match["step"], name))
    steps, unpaired = [], []
    begun: dict[str, tuple[str, int, str]] = {}
    # At one stamp, ends sort before starts, so a step may follow itself without a pause.
    for stamp, starts, step, name in sorted(edges):
        earlier = begun.pop(step.casefold(), None)
        if starts:
            begun[step.casefold()] = (step, stamp, name)
            unpaired += [earlier[2]] if earlier else []
        elif earlier:
            steps.append((earlier[0], earlier[1], stamp))
        else:
            unpaired.append(name)
    return sorted(steps, key=lambda step: step[1]), unpaired + [name for *_, name in begun.values()]
