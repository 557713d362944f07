"""The journals that `praxigram guide` keeps for its sessions. `docs/logs.md` has the format."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import polars as pl
from pydantic import AwareDatetime

from praxigram.errors import InputError
from praxigram.readers.journals import Id, Name, Numbered, Opening, read_lines
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.tabular import peek
from praxigram.study.omission import Omission

FORMAT = "praxigram guidance"
VERSION = 1

Kind = Literal["started", "ended", "done", "finish", "restart", "undo", "describe", "close"]

# A later line gives away a journal whose first is damaged, which must not pass for a table.
_MARK = re.compile(rf'"format"\s*:\s*"{FORMAT}"|\{{"line":\d+,"at":"[^"]+","clock":')
_RUNS = {
    **dict.fromkeys(("run", "operator", "task", "started", "outcome", "log_format"), pl.String),
    "trial": pl.Int64,
    "duration": pl.Float64,
}
_STEPS = {"run": pl.String, "step": pl.String, "start": pl.Float64, "end": pl.Float64}


class Header(Opening):
    """The first line: whose session it is."""

    session: Id
    operator: Name
    task: Name


class Line(Numbered):
    """Something that happened in a session.

    Attributes
    ----------
    at, clock
        When it arrived, and the seconds that the session's clock then showed.
    start, end
        Those of the step, on that clock, as far as this line tells them.
    timed
        Whether the sender gave the time, and so set the clock.
    begins, finished
        Whether it added a step to the run, and whether the run was over after it.
    """

    at: AwareDatetime
    clock: float
    event: Kind
    step: str = ""
    start: float | None = None
    end: float | None = None
    timed: bool = False
    begins: bool = False
    finished: bool = False
    level: Literal["novice", "intermediate", "expert", "adaptive"] | None = None
    searches: bool | None = None
    checks: bool | None = None


@dataclass(frozen=True)
class Record:
    """A whole journal. `torn` says that its last line was cut short."""

    path: Path
    header: Header
    lines: list[Line]
    torn: bool


def last_action(lines: Sequence[Line]) -> int | None:
    """Where the line is that an undo would take back. The first began the session, and stays."""
    places = range(len(lines) - 1, 0, -1)
    return next(
        (at for at in places if lines[at].begins or lines[at].event in ("finish", "restart")), None
    )


def standing(lines: Iterable[Line]) -> list[Line]:
    """The lines that no undo has taken back. The end of a step goes with its start."""
    kept: list[Line] = []
    for line in lines:
        if line.event != "undo":
            kept.append(line)
        elif (at := last_action(kept)) is not None:
            step = kept[at].step
            kept[at:] = [later for later in kept[at + 1 :] if not step or later.step != step]
    return kept


def read_journal(path: Path) -> Record:
    """Read and check one journal. Only its last line may be damaged, by being cut short."""
    header, lines, torn = read_lines(
        path, Header, Line, name=FORMAT, version=VERSION, follows=_follows
    )
    return Record(path, header, lines, torn=torn is not None)


def _follows(before: Line | None, line: Line) -> bool:
    return before is not None or line.event == "restart"


def gather(
    files: Iterable[Path], name: Callable[[Path], str]
) -> tuple[list[Record], tuple[Omission, ...]]:
    """One record of each session. A journal that cannot be used costs only itself."""
    records, omissions = [], []
    for path in sorted(files):
        try:
            records.append(read_journal(path))
        except InputError as error:
            omissions.append(Omission("file", str(error).rstrip("."), (name(path),), "unreadable"))
    longest: dict[str, Record] = {}
    for record in sorted(records, key=lambda each: -len(each.lines)):
        kept = longest.setdefault(record.header.session, record)
        if kept is not record:
            same = kept.lines[: len(record.lines)] == record.lines
            reason = f"a copy of the session in {name(kept.path)}"
            reason += "" if same else ", which went on differently"
            omissions.append(Omission("file", reason, (name(record.path),), "duplicate"))
        elif record.torn:
            place = f"{name(record.path)}, line {len(record.lines) + 2}"
            reason = "the last line of a journal was cut short"
            omissions.append(Omission("row", reason, (place,), "truncated"))
    return list(longest.values()), tuple(omissions)


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out the journals, sound or damaged."""
    return [
        path
        for path in files
        if ".jsonl" in map(str.lower, path.suffixes) and _MARK.search(peek(path))
    ]


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Make runs and steps of the journals. Each operator's trials are counted by their start."""
    records, omissions = gather(files, options.name)
    found = sorted(
        (run for record in records for run in _runs(record)),
        key=lambda run: (run[0]["started"], run[0]["run"]),
    )
    runs: list[dict[str, Any]] = []
    steps, trials = [], Counter[str]()
    for row, own_steps in found:
        trials[row["operator"]] += 1
        runs.append(row | {"trial": trials[row["operator"]], "started": row["started"].isoformat()})
        steps += own_steps
    sessions = {row["run"].rpartition("-")[0] for row in runs}
    used = {record.path for record in records if record.header.session in sessions}
    if empty := tuple(options.name(each.path) for each in records if each.path not in used):
        omissions += (Omission("file", "no step was done in the session", empty, "no_rows"),)
    tables = {"runs": pl.DataFrame(runs, _RUNS), "steps": pl.DataFrame(steps, _STEPS)}
    return Reading(tables if runs else {}, omissions, unread=frozenset(files) - used)


def _runs(record: Record) -> Iterator[tuple[dict[str, Any], list[dict[str, Any]]]]:
    """The row of each run that has a step, and the rows of its steps."""
    runs: list[list[Line]] = []
    for line in standing(record.lines):
        if line.event == "restart":
            runs.append([line])
        elif line.step or line.event == "finish":
            runs[-1].append(line)
    header = record.header
    begun = (lines for lines in runs if any(line.begins for line in lines))
    for number, (opening, *lines) in enumerate(begun, 1):
        run = f"{header.session}-{number}"
        # A sensor's clock says nothing of when the run was opened, so the first step does.
        first = next(line for line in lines if line.begins)
        own = first.clock if first.start is None else first.start
        steps = _steps(run, lines, origin=own if first.timed else opening.clock)
        last = max(step[edge] or 0.0 for step in steps for edge in ("start", "end"))
        row = {
            "run": run,
            "operator": header.operator,
            "task": header.task,
            "started": opening.at,
            "outcome": "finished" if lines[-1].finished else "unfinished",
            "duration": last if lines[-1].finished else None,
            "log_format": "guidance",
        }
        yield row, steps


def _steps(run: str, lines: Sequence[Line], *, origin: float) -> list[dict[str, Any]]:
    steps: list[dict[str, Any]] = []
    under_way: dict[str, dict[str, Any]] = {}
    for line in lines:
        start, end = (None if t is None else round(t - origin, 6) for t in (line.start, line.end))
        if line.begins:
            steps.append({"run": run, "step": line.step, "start": start, "end": end})
            if line.event == "started":
                under_way[line.step] = steps[-1]
        elif line.step in under_way:
            under_way.pop(line.step)["end"] = end
    return steps
