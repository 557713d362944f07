"""What is said about one step."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from praxigram.tasks.steps import Step
from praxigram.wording import figure, listed, named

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
        "order", "repeat" or "unknown" for a mistake, "unusual" or "slow" for a remark, or None.
    reason
        A sentence that names the steps, if there is a kind.
    skipped
        The steps that this one was the first to pass over.
    what
        The mistake in a word, as in `Slip`. Empty if it only follows from an earlier one.
    """

    mistake: bool = False
    kind: Literal["order", "repeat", "unknown", "unusual", "slow"] | None = None
    reason: str | None = None
    skipped: tuple[str, ...] = ()
    what: str = ""


FINE = Check()


def _named(step: str) -> str:
    return named(step, most=_LONGEST_NAME)


def unknown(step: str) -> Check:
    """The step is not in the model."""
    return Check(True, "unknown", f"{_named(step)} is not a step of this task.", what="unknown")


def only_in_failures(step: str) -> Check:
    """The step is not in the model, since no run that went well has it."""
    reason = f"{_named(step)} was seen only in runs that failed."
    return Check(True, "unknown", reason, what="unknown")


def unusual(step: str, departure: Check) -> Check:
    """The step breaks a rule, while the run is still within the tolerance."""
    how = {"late": "came late", "repeated": "was done again"}.get(
        departure.what, "came out of turn"
    )
    if departure.skipped:
        how = f"came without {listed(map(_named, departure.skipped), most=3)} before it"
    return Check(
        False, "unusual", f"{_named(step)} {how}. That is unusual, but no mistake in itself."
    )


def unseen(step: str) -> Check:
    """The step is not in a model of free play, where that is no mistake."""
    return Check(reason=f"{_named(step)} is in none of the recorded runs.")


def unlabelled() -> Check:
    """The step has no label."""
    return Check(reason="This step has no label, so it is taken for any step that was due.")


def skipping(step: str, skipped: Sequence[str]) -> Check:
    """The step came before others that it needs."""
    names = tuple(dict.fromkeys(skipped))
    verb = "was skipped. It comes" if len(names) == 1 else "were skipped. They come"
    reason = f"{listed(map(_named, names), most=3)} {verb} before {_named(step)}."
    return Check(True, "order", reason, names, "skipped")


def left_out(step: str, *, turn: bool) -> Check:
    """The run is over without the step, or without one `turn` of it."""
    reason = f"{'A turn of ' * turn}{_named(step)} was skipped."
    return Check(True, "order", reason, what="skipped")


def early(step: str, skipped: Sequence[str]) -> Check:
    """The step came before its place."""
    names = tuple(dict.fromkeys(skipped))
    reason = f"{_named(step)} came early. It belongs after {listed(map(_named, names), most=3)}."
    return Check(True, "order", reason, names, "early")


def late(step: str, other: str) -> Check:
    """The step came after one that needs it."""
    reason = f"{_named(step)} came late. It belongs before {_named(other)}."
    return Check(True, "order", reason, what="late")


def out_of_turn(step: str, due: str) -> Check:
    """The step is one of a regular pattern, in which another was due."""
    reason = f"{_named(step)} came out of turn, where {_named(due)} was next."
    return Check(True, "order", reason, what="out of turn")


def twice_without(step: str, between: str) -> Check:
    """Either the step between two turns was skipped or this one was repeated: it cannot be told."""
    reason = f"{_named(step)} came twice in a row, without {_named(between)} in between."
    return Check(True, "order", reason, (between,), "skipped")


def against_habit(first: str, second: str) -> Check:
    """After a slip, two steps are not in their usual order."""
    reason = f"The run is still astray. Most runs do {_named(first)} before {_named(second)}."
    return Check(True, "order", reason)


def repeated(step: str) -> Check:
    """The step was done once too often."""
    reason = f"{_named(step)} was done again, which few recorded runs do here."
    return Check(True, "repeat", reason, what="repeated")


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
