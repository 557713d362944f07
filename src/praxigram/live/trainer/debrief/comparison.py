"""A run's result and seven metrics, against the class and the trainee's own earlier runs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import fmean, quantiles
from typing import Any, NamedTuple

from praxigram.errors import InputError
from praxigram.live.trainer.logbook import Entry, Logbook
from praxigram.metrics import compute_metrics
from praxigram.study.measure import KNOWN, SEVEN_METRICS, Measure
from praxigram.wording import counted

_RUNS_AT_ONCE = 100

# With five or more, the quartiles leave out the best and the worst trainee.
FEWEST_OTHERS = 5

_OUTCOMES = tuple(KNOWN[name] for name in ("share_found", "share_kept", "effective_responses"))
_NAMES = tuple(measure.name for measure in (*_OUTCOMES, *SEVEN_METRICS))
_FLOWN_OUT = ("complete", "time limit", "fleet lost")
_CHANGES = {
    "better": "This run was better than",
    "worse": "This run was worse than",
    "same": "This run had the same result as",
    "mixed": "This run was better in one way and worse in another than",
}


@dataclass(frozen=True)
class Measured:
    """A run's outcomes and metrics by name, and the reason if the metrics exclude it.

    A run that ended early, as by losing its fleet, is excluded and still has its outcomes.
    """

    values: dict[str, float | None] | None = None
    excluded: str | None = None


_FLYING = Measured(excluded="still being flown")
UNREADABLE = Measured(excluded="unreadable")


class MetricsCache:
    """Remembers what `compute_metrics` gives for each run that has stopped. Not thread-safe."""

    def __init__(self, logbook: Logbook) -> None:
        self._logbook = logbook
        # By entry, which changes if a paused run is flown on.
        self._known: dict[Entry, Measured] = {}

    def of(self, entries: Sequence[Entry]) -> list[Measured]:
        """Measure these runs, reading only the journals not met before."""
        new = [entry for entry in entries if entry.outcome != "flying" and entry not in self._known]
        for start in range(0, len(new), _RUNS_AT_ONCE):
            self._measure(new[start : start + _RUNS_AT_ONCE])
        return [
            _FLYING if entry.outcome == "flying" else self._known.get(entry, UNREADABLE)
            for entry in entries
        ]

    def _measure(self, runs: list[Entry]) -> None:
        entries = {entry.run: entry for entry in runs}
        try:
            result = compute_metrics(self._logbook.study(list(entries)))
        except (InputError, OSError):
            # One journal that was moved or damaged must not cost the whole class its debriefs.
            if half := len(runs) // 2:
                self._measure(runs[:half])
                self._measure(runs[half:])
            return
        for row in result.table.iter_rows(named=True):
            self._known[entries[row["run"]]] = Measured({name: row.get(name) for name in _NAMES})
        early = {
            row["run"]: dict.fromkeys(_NAMES) | {one.name: row.get(one.name) for one in _OUTCOMES}
            for row in result.ended_early.iter_rows(named=True)
        }
        for run, reason in result.excluded.select("run", "reason").iter_rows():
            self._known[entries[run]] = Measured(early.get(run), reason)


class _Run(NamedTuple):
    entry: Entry
    values: dict[str, float | None]


class _Group(NamedTuple):
    """Runs to compare with. ``scope`` is "mission", "all", or None if there are too few."""

    runs: list[_Run]
    scope: str | None
    unreadable: int


def compare(entry: Entry, entries: Sequence[Entry], measures: MetricsCache) -> dict[str, Any]:
    """A debrief's "progress", "outcomes" and "metrics", and the "comparison" that explains them."""
    own = [each for each in entries if each.operator == entry.operator and each.trial < entry.trial]
    others = [each for each in entries if each.operator != entry.operator]
    earlier = _choose(own, entry.task, measures, fewest=1)
    peers = _choose(others, entry.task, measures, fewest=FEWEST_OTHERS)
    values = measures.of([entry])[0].values or {}

    def rows(traits: Sequence[Measure]) -> list[dict[str, Any]]:
        return [
            {
                "name": trait.name,
                "title": trait.title,
                "meaning": trait.meaning,
                "better": trait.better,
                "low": trait.low,
                "high": trait.high,
                "value": values.get(trait.name),
                "class": _summary(peers.runs, trait.name),
                "earlier": [
                    {"trial": run.entry.trial, "value": run.values[trait.name]}
                    for run in earlier.runs
                    if run.values[trait.name] is not None
                ],
            }
            for trait in traits
        ]

    return {
        "progress": _progress(entry, own),
        "outcomes": rows(_OUTCOMES),
        "metrics": rows(SEVEN_METRICS),
        "comparison": {
            "class": {"scope": peers.scope, "words": _class_words(peers) + _unread(peers)},
            "earlier": {"scope": earlier.scope, "words": _own_words(earlier) + _unread(earlier)},
        },
    }


def result_words(entry: Entry) -> str:
    """What a run found and lost."""
    found = f"{entry.targets_detected} of {counted(entry.targets, 'target')} found"
    lost = f"{entry.vehicles_lost} of {counted(entry.vehicles, 'UAV')}"
    return f"{found} and {lost if entry.vehicles_lost else 'no UAV'} lost"


def _progress(entry: Entry, earlier: list[Entry]) -> dict[str, Any]:
    """The run against the last one that was flown to its end, of this mission if there is one.

    A run that stops early keeps its fleet by stopping, so it is never set against another.
    """
    if entry.outcome not in _FLOWN_OUT:
        words = "This run was not flown to its end, so it is neither better nor worse than another."
        return {"change": None, "trial": None, "words": words}
    real = [each for each in earlier if each.outcome in _FLOWN_OUT]
    if not real:
        words = "This is the first run that you have flown to its end."
        return {"change": None, "trial": None, "words": words}
    last = max(real, key=lambda each: (each.task == entry.task, each.trial))
    gains = [now - then for now, then in zip(_shares(entry), _shares(last), strict=True)]
    up, down = max(gains) > 0, min(gains) < 0
    change = "mixed" if up and down else "better" if up else "worse" if down else "same"
    which = "of this mission" if last.task == entry.task else "of another mission"
    words = f"{_CHANGES[change]} your last full run {which} (run {last.trial})"
    words += f", which had {result_words(last)}."
    if last.task != entry.task:
        words += " Missions differ in difficulty."
    return {"change": change, "trial": last.trial, "words": words}


def _shares(entry: Entry) -> tuple[Fraction, Fraction]:
    lost = Fraction(entry.vehicles_lost, entry.vehicles)
    return Fraction(entry.targets_detected, entry.targets), 1 - lost


def _choose(entries: list[Entry], task: str, measures: MetricsCache, *, fewest: int) -> _Group:
    """The measured runs of this mission if enough operators flew it, or else of all missions."""
    unreadable = 0
    for scope, chosen in (("mission", [e for e in entries if e.task == task]), ("all", entries)):
        measured = measures.of(chosen)
        unreadable = sum(each is UNREADABLE for each in measured)
        runs = [_Run(e, m.values) for e, m in zip(chosen, measured, strict=True) if m.values]
        if _operators(runs) >= fewest:
            return _Group(runs, scope, unreadable)
    return _Group([], None, unreadable)


def _operators(runs: list[_Run]) -> int:
    return len({run.entry.operator for run in runs})


def _summary(runs: list[_Run], metric: str) -> dict[str, float] | None:
    """Quartiles of the trainees' means, so that one who flies often counts once."""
    by_operator = defaultdict(list)
    for run in runs:
        if (value := run.values[metric]) is not None:
            by_operator[run.entry.operator].append(value)
    if len(by_operator) < FEWEST_OTHERS:
        return None
    cuts = quantiles(map(fmean, by_operator.values()), method="inclusive")
    return {name: round(cut, 2) for name, cut in zip(("q1", "median", "q3"), cuts, strict=True)}


def _class_words(group: _Group) -> str:
    if group.scope is None:
        return (
            f"The class is shown once {FEWEST_OTHERS} other trainees have a measured run. "
            "With fewer, it would give away one person's results."
        )
    who = f"The class is {_operators(group.runs)} other trainees, each by their mean"
    if group.scope == "mission":
        return f"{who} on this mission."
    return (
        f"{who} over all missions, as too few have flown this one. Missions differ in difficulty."
    )


def _own_words(group: _Group) -> str:
    runs = counted(len(group.runs), "earlier run")
    if group.scope is None:
        return "You have no earlier measured run."
    if group.scope == "mission":
        return f"You are compared with your {runs} of this mission."
    return f"You are compared with your {runs} of other missions, as you have none of this one."


def _unread(group: _Group) -> str:
    if not group.unreadable:
        return ""
    return f" {counted(group.unreadable, 'run')} could not be read; tell your instructor."
