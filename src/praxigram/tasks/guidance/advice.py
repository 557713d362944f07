"""What to say about a step, to whom, and how long to wait before prompting."""

import math
from typing import Literal

from praxigram.tasks.guidance.view import Advice, Level, Moment
from praxigram.tasks.steps import Step, Timing

_LEAST_PATIENCE = 3.0
_UNTIMED_PATIENCE = 30.0
_PATIENT_DEVIATIONS = 2.5
_PATIENT_FACTORS = (2.0, 6.0)

_DIFFICULTY_HINTS = {
    "know-how": "Beginners find this step hard. It gets easy once you know how.",
    "skill-required": "This step takes care, even with practice.",
}


def patience(*usual: Timing | None) -> float:
    """After how many seconds something that should take the sum of these times is overdue.

    >>> patience(Timing(typical=4, spread=0.1, count=9)), patience(None)
    (8.0, 30.0)
    """
    least, most = _PATIENT_FACTORS
    known = [
        timing.typical * max(least, min(math.exp(_PATIENT_DEVIATIONS * timing.spread), most))
        for timing in usual
        if timing
    ]
    unknown = _UNTIMED_PATIENCE if len(known) < len(usual) else 0
    return max(_LEAST_PATIENCE, sum(known) + unknown)


def advise(
    name: str,
    step: Step,
    moment: Literal["before", "during"],
    *,
    level: Level,
    timing: Moment,
    prompt: bool,
) -> Advice | None:
    """The advice on a step that is next or under way, or None if it would only distract."""
    # An expert has the know-how, so only the other hard steps are still hard for them.
    hard = step.hard and not (level == "expert" and step.difficulty == "know-how")
    needed = level == "novice" or hard
    if prompt or (needed and timing in (moment, "both")):
        return Advice(name, moment, "full", hard, prompt, step.text, step.picture, _hints(step))
    if level == "expert" and not hard:
        return None
    return Advice(name, moment, "brief", hard)


def _hints(step: Step) -> tuple[str, ...]:
    hints = []
    if step.hard:
        hints.append(_DIFFICULTY_HINTS.get(step.difficulty or "", "Take care: this step is hard."))
    if not step.essential:
        hints.append("This step is optional.")
    if step.seconds and (typical := step.seconds.typical) >= 0.5:
        time = f"{typical:.0f} s" if typical < 120 else f"{typical / 60:.0f} min"
        hints.append(f"It usually takes about {time}.")
    return tuple(hints)
