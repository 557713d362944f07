"""The seven metrics of recorded runs, each read and computed once."""

from collections.abc import Sequence
from dataclasses import dataclass

from praxigram.errors import InputError
from praxigram.live.trainer.logbook import Entry, Logbook
from praxigram.metrics import compute_metrics
from praxigram.study.traits import SEVEN_METRICS

_RUNS_AT_ONCE = 100


@dataclass(frozen=True)
class Measured:
    """A run's metrics by name, or else the reason why it has none."""

    values: dict[str, float | None] | None = None
    excluded: str | None = None


_FLYING = Measured(excluded="still being flown")
UNREADABLE = Measured(excluded="unreadable")


class Measures:
    """Remembers what `compute_metrics` gives for each run that has stopped. Not thread-safe."""

    def __init__(self, logbook: Logbook) -> None:
        self._logbook = logbook
        self._known: dict[str, Measured] = {}

    def of(self, entries: Sequence[Entry]) -> list[Measured]:
        """Measure these runs, reading only the journals not met before."""
        stopped = [entry.run for entry in entries if entry.outcome != "flying"]
        new = [run for run in stopped if run not in self._known]
        for start in range(0, len(new), _RUNS_AT_ONCE):
            self._measure(new[start : start + _RUNS_AT_ONCE])
        return [
            _FLYING if entry.outcome == "flying" else self._known.get(entry.run, UNREADABLE)
            for entry in entries
        ]

    def _measure(self, runs: list[str]) -> None:
        try:
            result = compute_metrics(self._logbook.study(runs))
        except (InputError, OSError):
            # One journal that was moved or damaged must not cost the whole class its debriefs.
            if half := len(runs) // 2:
                self._measure(runs[:half])
                self._measure(runs[half:])
            return
        for row in result.table.iter_rows(named=True):
            self._known[row["run"]] = Measured({t.name: row[t.name] for t in SEVEN_METRICS})
        for run, reason in result.excluded.select("run", "reason").iter_rows():
            self._known[run] = Measured(excluded=reason)
