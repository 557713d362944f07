"""From a set of journals to distinct runs, whatever was copied in or damaged."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path
from typing import Any

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile, read_each
from praxigram.readers.flights.lines import Contents, Fix, Header, read_journal
from praxigram.readers.flights.tables import EventRow, totals
from praxigram.readers.protocol import ReadOptions
from praxigram.study.omission import Omission
from praxigram.wording import listed, quoted

UNFINISHED = "unfinished"
_BATCH = 16


@dataclass(frozen=True)
class Flight:
    """One journal without its snapshots. `row` is its row of `runs`."""

    path: Path
    header: Header
    row: dict[str, Any]
    events: list[EventRow]
    fixes: list[Fix]
    length: int
    torn: int | None


@dataclass(frozen=True)
class Gathering:
    """The distinct flights, oldest first, with what was left out and what was changed."""

    flights: list[Flight]
    omissions: tuple[Omission, ...]
    notes: tuple[str, ...]


def gather(
    files: Iterable[Path], name: Callable[[Path], str], *, jobs: int | None = 1
) -> Gathering:
    """Read journals. One that cannot be used costs only itself. `name` words a file."""
    copies, omissions = defaultdict(list), []
    paths = {path: str(path) for path in files}
    for path, flight in read_each(_read, paths, ReadOptions(jobs=jobs), [], batch=_BATCH).items():
        if isinstance(flight, str):
            omissions.append(Omission("file", flight, (name(path),), "unreadable"))
        else:
            copies[flight.header.started, flight.header.run].append(flight)
    flights = []
    for key in sorted(copies):
        flight, *others = sorted(copies[key], key=lambda each: (-each.length, _precedence(each)))
        flights.append(flight)
        if others:
            reason = f"a copy of the run in {name(flight.path)}"
            omissions.append(
                Omission("file", reason, tuple(name(each.path) for each in others), "duplicate")
            )
        if flight.torn:
            place = f"{name(flight.path)}, line {flight.torn}"
            reason = "the last line of a journal was cut short or is not JSON"
            omissions.append(Omission("row", reason, (place,), "truncated"))
    notes = (*_part_namesakes(flights, name), *_number_trials(flights), *_edited_missions(flights))
    return Gathering(flights, tuple(omissions), notes)


def _read(file: LogFile[str]) -> Flight | str:
    """The flight, or why the journal cannot be used."""
    try:
        return _flight(Path(file.about), read_journal(file.path))
    except InputError as error:
        return str(error).rstrip(".")


def _flight(path: Path, contents: Contents) -> Flight:
    header, lines, torn = contents
    last, duration = (lines[-1].state, lines[-1].time) if lines else (header.state, 0.0)
    drawn = [line.fuel for line in lines if line.kind == "refuel"]
    losses = [line for line in lines if line.kind == "loss"]
    row = {
        "run": header.run,
        "operator": header.operator,
        "task": header.task,
        "trial": header.trial,
        "started": header.started.astimezone(UTC).isoformat(),
        "outcome": lines[-1].label if lines and lines[-1].kind == "end" else UNFINISHED,
        **totals(header.state, last, duration),
        "mission_time": last.mission_time,
        "refuels": len(drawn),
        "fuel_drawn": sum(drawn, 0.0),
        "vehicles_destroyed": sum(line.label == "destroyed" for line in losses),
        "fuel_lost": sum((line.fuel for line in losses), 0.0),
        "pauses": sum(line.kind == "pause" for line in lines),
        "simulated": header.simulated,
        "log_format": "trainer",
    }
    events: list[EventRow] = [
        (line.time, line.kind, line.speed, line.mode, line.label) for line in lines if line.is_event
    ]
    fixes = [fix for line in lines for fix in line.fixes]
    return Flight(path, header, row, events, fixes, len(lines), torn)


def _precedence(flight: Flight) -> tuple[bool, int, Path]:
    """A journal that still has the name and place that the trainer gave it comes first."""
    return flight.path.stem != flight.header.run, len(flight.path.parts), flight.path


def _part_namesakes(flights: list[Flight], name: Callable[[Path], str]) -> list[str]:
    """Give each of several runs with one id an id of its own."""
    taken, seen, notes = {flight.header.run for flight in flights}, Counter[str](), []
    for flight in sorted(flights, key=_precedence):
        run = flight.header.run
        seen[run] += 1
        if seen[run] == 1:
            continue
        while (renamed := f"{run}-{seen[run]}") in taken:
            seen[run] += 1
        taken.add(renamed)
        flight.row["run"] = renamed
        notes.append(f"{name(flight.path)} shares its run id with another run, so is {renamed}.")
    return notes


def _number_trials(flights: list[Flight]) -> list[str]:
    """Count afresh the trials of whoever flew in two folders, or on two servers."""
    trials = Counter((flight.header.operator, flight.header.trial) for flight in flights)
    counts = {operator: 0 for (operator, _), times in trials.items() if times > 1}
    for flight in flights:
        if (operator := flight.header.operator) in counts:
            counts[operator] += 1
            flight.row["trial"] = counts[operator]
    whose = listed(map(quoted, counts))
    return [f"The trials of {whose} were numbered by start time, as some repeated."] * bool(counts)


def _edited_missions(flights: list[Flight]) -> list[str]:
    first: dict[str, dict[str, Any]] = {}
    edited = set()
    for flight in flights:
        mission = flight.header.mission | {"briefing": ""}
        if first.setdefault(flight.header.task, mission) != mission:
            edited.add(flight.header.task)
    return [
        f"Different missions were flown under the name {quoted(task)}, and count as one task."
        for task in sorted(edited)
    ]
