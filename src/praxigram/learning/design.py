"""What the order of tasks and trials lets one tell, and the shapes by which it is told."""

import numpy as np

from praxigram.learning.panel import TINY, Panel
from praxigram.numerics.arrays import Floats
from praxigram.numerics.learning_curve import FEWEST_TRIALS

LATE_SHARE = 0.2
"""A curve has levelled off if the later half of the trials holds less of its change than this."""

_LEAST_LEFT_OF_BEND = 0.15


def practice(trials: Floats) -> Floats:
    """The shape that a change is tested by: fast at first and ever slower, as learning is."""
    return np.asarray(np.log1p(trials - trials[0]))


def halves(trial: Floats, first: Floats, last: Floats) -> Floats:
    """Two shapes that rise from 0 to 1, over the earlier and over the later half of the trials."""
    half = np.maximum((last - first) / 2, TINY)
    early = np.log1p(np.minimum(trial - first, half)) / np.log1p(half)
    return np.array([early, np.maximum(trial - first - half, 0) / half])


def bend(panel: Panel) -> Floats | None:
    """The `halves` of the panel's trials, unless the tasks' order hides how a curve bends."""
    trials = panel.trials
    if len(trials) < FEWEST_TRIALS:
        return None
    shapes = halves(trials, trials[0], trials[-1])
    possible, left = (
        _apart(*(remove(shape[panel.place]) for shape in shapes))
        for remove in (panel.centred, panel.cleared)
    )
    return shapes if left > max(_LEAST_LEFT_OF_BEND * possible, TINY) else None


def is_confounded(panel: Panel) -> bool:
    """Whether the task tells so much of the trial that practice cannot be told from difficulty.

    That is so if few operators repeat a task, and tasks explain over half of the variance of
    practice within operators, after allowing for their number.
    """
    shape = practice(panel.trials)[panel.place]
    within, left = panel.centred(shape), panel.cleared(shape)
    if left @ left < TINY * (within @ within):
        return True
    repeating = panel.total(panel.within_task(shape) ** 2) > TINY
    if 2 * repeating.sum() >= (panel.total(within**2) > TINY).sum():
        return False
    df = len(shape) - len(panel.runs)
    return bool(left @ left / max(df - panel.task_rank, 1) < within @ within / df / 2)


def _apart(early: Floats, late: Floats) -> float:
    """The sum of squares of `late` that `early` does not explain."""
    if early @ early < TINY:
        return 0.0
    return float(late @ late - (early @ late) ** 2 / (early @ early))
