"""The runs in a study folder."""

import secrets
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from praxigram._version import __version__
from praxigram.analyze.class_standard import is_result
from praxigram.errors import InputError
from praxigram.live.trainer.journal import Journal
from praxigram.live.trainer.playback import Playback
from praxigram.readers import flights, read
from praxigram.readers.flights.gathering import UNFINISHED, gather
from praxigram.readers.flights.lines import FORMAT, VERSION, Header, Line
from praxigram.readers.flights.tables import totals
from praxigram.readers.walk import find_sources
from praxigram.simulation.uav.engine import Engine, replay
from praxigram.simulation.uav.mission import Mission
from praxigram.simulation.uav.snapshot import snapshot
from praxigram.study import Study
from praxigram.wording import quoted

FLYING = "flying"


@dataclass(frozen=True)
class Entry:
    """A run as far as it is recorded. `outcome` is the engine's, "unfinished" or "flying"."""

    run: str
    operator: str
    task: str
    trial: int
    started: str
    outcome: str
    duration: float
    targets: int
    targets_detected: int
    vehicles: int
    vehicles_lost: int

    @property
    def is_result(self) -> bool:
        """Whether the run has ended, and was no false start."""
        return is_result(self.outcome, self.duration)


class Logbook:
    """The journals in a study folder: those there when it is opened, and those that it starts.

    Attributes
    ----------
    omissions
        The journals and lines that could not be used when it was opened, and why.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = Path(folder)
        self._flights = self.folder / "flights"
        try:
            self._flights.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{self._flights} cannot be made: {error.strerror}. Choose another folder."
            ) from error
        names = {source.path: source.name for source in find_sources([self.folder])[0]}
        # By name too, so that a journal damaged past recognition is reported.
        expected = [path for path in self._flights.glob("run-*.jsonl") if path in names]
        found = gather(sorted({*flights.claim(list(names)), *expected}), names.__getitem__)
        self.omissions = found.omissions
        self._entries = {each.row["run"]: entry_of(each.row) for each in found.flights}
        self._paths: dict[str, Path] = {each.row["run"]: each.path for each in found.flights}
        self._renamed = {each.row["run"] for each in found.flights} - {
            each.header.run for each in found.flights
        }
        # Adding to an older format would spoil it, and adding to a copy would fork the run.
        self._appendable = {
            each.row["run"]
            for each in found.flights
            if each.header.version == VERSION
            and each.path == self._flights / f"{each.row['run']}.jsonl"
        } - self._renamed
        self._starting = threading.Lock()

    def start(self, operator: str, mission: Mission, *, simulated: bool = False) -> Journal:
        """Begin the operator's next trial. Mark it `simulated` unless a person flies it."""
        if not operator.strip():
            raise InputError("A run needs an operator. Give a name.")
        engine = Engine(mission)
        with self._starting:
            trial = 1 + max((entry.trial for entry in self.entries(operator)), default=0)
            while True:
                # The random part lets the journals of several folders be copied into one.
                header = Header(
                    format=FORMAT,
                    version=VERSION,
                    praxigram=__version__,
                    run=f"run-{len(self._entries) + 1:04}-{secrets.token_hex(3)}",
                    operator=operator,
                    task=mission.name,
                    trial=trial,
                    started=datetime.now(UTC),
                    simulated=simulated,
                    mission=mission.model_dump(mode="json"),
                    state=snapshot(engine),
                )
                path = self._flights / f"{header.run}.jsonl"
                try:
                    journal = Journal(path, header, engine, partial(self._update, header))
                except FileExistsError:
                    continue
                self._paths[header.run] = path
                self._appendable.add(header.run)
                self._update(header, None, True)
                return journal

    def resumable(self) -> dict[str, Entry]:
        """Each operator's latest run, if it has not ended. Starting another gives it up."""
        latest = {entry.operator: entry for entry in self.entries()}
        return {
            operator: entry
            for operator, entry in latest.items()
            if entry.outcome in (FLYING, UNFINISHED) and entry.run in self._appendable
        }

    def resume(self, operator: str, run: str) -> Journal:
        """Fly the operator's paused run again up to where it stopped, and go on recording it."""
        entry = self.resumable().get(operator)
        if entry is None or (entry.run, entry.outcome) != (run, UNFINISHED):
            raise InputError("That flight is no longer paused. See your list of runs.")
        path = self._paths[run]
        try:
            playback = Playback(path)
        except InputError:  # Its words may hold the path.
            playback = None
        if playback is None or playback.disagreement:
            self._appendable.discard(run)
            raise InputError(
                "That flight cannot be resumed, as its record or the simulator has changed. "
                "Start another."
            )
        engine = replay(playback.mission, playback.history, until=playback.ticks)
        contents = playback.contents
        return Journal(path, contents, engine, partial(self._update, contents.header))

    def entries(self, operator: str | None = None) -> list[Entry]:
        """The runs of one operator or of all, oldest first."""
        entries = list(self._entries.values())  # In one step, as another thread may add a run.
        return [entry for entry in entries if operator in (None, entry.operator)]

    def entry(self, run: str) -> Entry | None:
        """The run with this id, if there is one."""
        return self._entries.get(run)

    def path(self, run: str) -> Path:
        """The journal of a run."""
        if run not in self._paths:
            raise InputError(f"There is no run {quoted(run)} in this study.")
        return self._paths[run]

    def study(self, runs: Sequence[str] | None = None) -> Study:
        """Read the journals of some runs or of all, as `praxigram.read` does. This is slow."""
        if not self._entries:
            raise InputError("No run has been flown yet. Fly a mission first.")
        if runs is None:
            return read(self.folder, format="trainer")
        if self._renamed.isdisjoint(runs):
            return read([self.path(run) for run in runs], format="trainer")
        # A run has its new id only beside the run that kept the old one.
        whole, wanted = self.study(), pl.col("run").is_in(list(runs))
        tables: dict[str, Any] = {name: rows.filter(wanted) for name, rows in whole.tables.items()}
        return Study(**tables, notes=whole.notes, files=map(self.path, runs))

    def _update(self, header: Header, line: Line | None, goes_on: bool) -> None:
        outcome = line.label if line and line.kind == "end" else FLYING if goes_on else UNFINISHED
        state, time = (line.state, line.time) if line else (header.state, 0.0)
        said = {"started": header.started.isoformat(), "outcome": outcome}
        self._entries[header.run] = entry_of(
            vars(header) | said | totals(header.state, state, time)
        )


def entry_of(row: Mapping[str, Any]) -> Entry:
    """The entry of a row of `runs`."""
    return Entry(**{field.name: row[field.name] for field in fields(Entry)})
