"""How a score rises with practice, and whether it has levelled off."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import fdtrc

from praxigram.numerics.arrays import Floats

Status = Literal[
    "plateau",
    "still improving",
    "improved, plateau unclear",
    "no clear change",
    "declining",
    "too few trials",
]

FEWEST_TRIALS = 4
_LEVEL = 0.05
# Nine tenths of the gain is made after this many time constants.
_SETTLED = math.log(10)


@dataclass(frozen=True)
class LearningCurve:
    """A fitted curve.

    Attributes
    ----------
    trials, fitted
        The distinct trials in order, and the curve at each: the mean score if they are too few.
    plateau, plateau_trial
        The level that the curve approaches, and the first trial by which nine tenths of the way
        to it is gone. None unless the status is "plateau".
    """

    status: Status
    trials: Floats
    fitted: Floats
    plateau: float | None = None
    plateau_trial: float | None = None


def fit_learning_curve(trials: Floats, scores: Floats) -> LearningCurve:
    """Fit ``plateau - gain * exp(-(trial - first) / tau)`` by least squares.

    A change is claimed if the curve beats a constant, and a plateau if it also beats a straight
    line and settles by the last trial. Both are F tests at the 5% level.

    Parameters
    ----------
    trials, scores
        Shape (n,), in any order. Higher scores are better. A trial may recur, and a pair with a
        NaN is passed over.

    Examples
    --------
    >>> trials = np.arange(1.0, 9.0)
    >>> curve = fit_learning_curve(trials, 5 - 4 * 0.5 ** (trials - 1))
    >>> curve.status, round(curve.plateau, 1), curve.plateau_trial
    ('plateau', 5.0, 5.0)
    >>> fit_learning_curve(trials, 2 * trials).status
    'still improving'
    """
    known = np.isfinite(trials) & np.isfinite(scores)
    scores = scores[known]
    distinct, place = np.unique(trials[known], return_inverse=True)
    if len(distinct) < FEWEST_TRIALS:
        means = np.bincount(place, scores) / np.bincount(place)
        return LearningCurve("too few trials", distinct, means)
    time = (distinct - distinct[0]) / (distinct[-1] - distinct[0])
    # The slowest of these is a straight line in all but name.
    taus = np.append(np.geomspace(max(time[1], 1e-6) / 4, 10, 160), 1e4)
    shapes = -np.expm1(-time / taus[:, None])
    counts = np.bincount(place)
    centres = shapes @ counts / len(scores)
    centred, deviations = shapes - centres[:, None], scores - scores.mean()
    products = centred @ np.bincount(place, deviations)
    gains = products / (centred**2 @ counts)
    total = float(deviations @ deviations)
    errors = total - gains * products
    best = int(errors.argmin())
    start = scores.mean() - gains[best] * centres[best]
    fitted = start + gains[best] * shapes[best]
    settled = time >= _SETTLED * taus[best]
    status: Status
    if np.ptp(scores) == 0 or not _beats(errors[best], total, len(scores)):
        status = "no clear change"
    elif gains[best] < 0:
        status = "declining"
    elif not settled.any():
        status = "still improving"
    elif not _beats(errors[best], errors[-1], len(scores)):
        status = "improved, plateau unclear"
    else:
        plateau, reached = float(start + gains[best]), float(distinct[settled.argmax()])
        return LearningCurve("plateau", distinct, fitted, plateau, reached)
    return LearningCurve(status, distinct, fitted)


def _beats(error: float, simpler: float, count: int) -> bool:
    """Whether the curve's squared error is clearly below that of a simpler model.

    One degree of freedom serves for the constant too: the shapes are so alike that the choice of
    tau adds little, though it does lift false alarms somewhat above the stated level.
    """
    if error <= 0:
        return simpler > 0
    return bool(fdtrc(1, count - 3, max(simpler - error, 0) * (count - 3) / error) < _LEVEL)
