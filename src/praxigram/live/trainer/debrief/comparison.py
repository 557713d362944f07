"""A run's metrics beside the trainee's earlier runs and a summary of the class."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, quantiles
from typing import Any, NamedTuple

from praxigram.live.trainer.debrief.measures import UNREADABLE, Measures
from praxigram.live.trainer.logbook import Entry
from praxigram.study.traits import SEVEN_METRICS
from praxigram.wording import counted

# With five or more, the quartiles leave out the best and the worst trainee.
FEWEST_OTHERS = 5


class _Run(NamedTuple):
    entry: Entry
    values: dict[str, float | None]


class _Group(NamedTuple):
    """Runs to compare with. ``scope`` is "mission", "all", or None if there are too few."""

    runs: list[_Run]
    scope: str | None
    unreadable: int


def compare(entry: Entry, entries: Sequence[Entry], measures: Measures) -> dict[str, Any]:
    """The "metrics" of a debrief, and the "comparison" that says what they are set against."""
    own = [each for each in entries if each.operator == entry.operator and each.trial < entry.trial]
    others = [each for each in entries if each.operator != entry.operator]
    earlier = _choose(own, entry.task, measures, fewest=1)
    peers = _choose(others, entry.task, measures, fewest=FEWEST_OTHERS)
    values = measures.of([entry])[0].values or {}
    return {
        "metrics": [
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
            for trait in SEVEN_METRICS
        ],
        "comparison": {
            "class": {"scope": peers.scope, "words": _class_words(peers) + _unread(peers)},
            "earlier": {"scope": earlier.scope, "words": _own_words(earlier) + _unread(earlier)},
        },
    }


def _choose(entries: list[Entry], task: str, measures: Measures, *, fewest: int) -> _Group:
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
