"""Recorded runs, in the form in which a sensor would have reported them."""

import math
from typing import NamedTuple

from praxigram.tasks.sequences import TaskRuns

# The recordings do not say how long the operator looked before their first step.
_LEAD_IN = 1.5


class Performed(NamedTuple):
    """A step, with seconds from the start of the run where they are known."""

    step: str
    start: float | None
    end: float | None


def performed_steps(runs: TaskRuns, index: int) -> list[Performed]:
    """One run's steps, with the recorded durations and pauses. Overlapping steps come in turn."""
    span = slice(runs.bounds[index], runs.bounds[index + 1])
    rows = zip(runs[index], runs.seconds[span].tolist(), runs.waits[span].tolist(), strict=True)
    performed, clock = [], 0.0
    for code, seconds, wait in rows:
        if math.isnan(seconds):
            performed.append(Performed(runs.steps[code], None, None))
            continue
        start = clock + (_LEAD_IN if math.isnan(wait) else wait)
        clock = start + seconds
        performed.append(Performed(runs.steps[code], start, clock))
    return performed
