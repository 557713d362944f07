"""What is said about one step."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from praxigram.tasks.steps import Step
from praxigram.wording import figure, listed, quoted

_FEWEST_TIMES = 5
_SLOW_SPREADS = 3.0
_SLOW_FACTOR = 2.0
# Steps are often whole instructions, which may differ only at their ends.
_LONGEST_NAME = 1_000


@dataclass(frozen=True)
class Check:
    """The verdict on one step.

    Attributes
    ----------
    kind
        "order", "repeat" or "unknown" for a mistake, "slow" for a remark, otherwise None.
    reason
        A sentence that names the steps, if there is a kind.
    skipped
        The steps that this one was the first to pass over.
    late
        Whether it came after a step that needs it.
    """

    mistake: bool = False
    kind: Literal["order", "repeat", "unknown", "slow"] | None = None
    reason: str | None = None
    skipped: tuple[str, ...] = ()
    late: bool = False


FINE = Check()


def _named(step: str) -> str:
    return quoted(step, most=_LONGEST_NAME)


def unknown(step: str) -> Check:
    """The step is not in the model."""
    return Check(True, "unknown", f"{_named(step)} is not a step of this task.")


def skipping(step: str, skipped: Sequence[str]) -> Check:
    """The step came before others that it needs."""
    names = tuple(dict.fromkeys(skipped))
    verb = "was skipped: it comes" if len(names) == 1 else "were skipped: they come"
    reason = f"{listed(map(_named, names), most=3)} {verb} before {_named(step)}."
    return Check(True, "order", reason, names)


def early(step: str, skipped: Sequence[str]) -> Check:
    """A step that is not essential came before its place."""
    names = tuple(dict.fromkeys(skipped))
    first = listed(map(_named, names), most=3)
    reason = f"{_named(step)} is not an essential step, and came early: it belongs after {first}."
    return Check(True, "order", reason, names)


def late(step: str, other: str) -> Check:
    """The step came after one that needs it."""
    reason = f"{_named(step)} came late: it belongs before {_named(other)}."
    return Check(True, "order", reason, late=True)


def out_of_turn(step: str, due: str) -> Check:
    """The step is one of a regular pattern, in which another was due."""
    return Check(True, "order", f"{_named(step)} came out of turn: {_named(due)} was next.")


def twice_without(step: str, between: str) -> Check:
    """Either the step between two turns was skipped or this one was repeated: it cannot be told."""
    reason = f"{_named(step)} came twice in a row, without {_named(between)} in between."
    return Check(True, "order", reason, (between,))


def against_habit(first: str, second: str) -> Check:
    """Two steps are not in their usual order."""
    reason = f"The order is still unusual: most runs do {_named(first)} before {_named(second)}."
    return Check(True, "order", reason)


def repeated(step: str) -> Check:
    """The step was done once too often."""
    return Check(True, "repeat", f"{_named(step)} was done again, which few recorded runs do here.")


def pace(name: str, step: Step, seconds: float | None) -> Check:
    """Remark on a step that took twice its median time, and three spreads more than it."""
    usual = step.seconds
    if seconds is None or usual is None or usual.count < _FEWEST_TIMES or not usual.typical:
        return FINE
    # A spread that was measured on few runs is unsure, so the limit is wider.
    spreads = _SLOW_SPREADS * (1 + _FEWEST_TIMES / usual.count)
    if not usual.excess(seconds) > max(math.log(_SLOW_FACTOR), spreads * usual.spread):
        return FINE
    took, typical = figure(seconds), figure(usual.typical)
    return Check(False, "slow", f"{_named(name)} took {took} s, where {typical} s is usual.")
