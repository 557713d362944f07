"""The learning curve of one series of scores."""

from dataclasses import dataclass

import numpy as np

from praxigram.stats.arrays import Floats, group_means
from praxigram.stats.design import FEWEST_TRIALS, Design
from praxigram.stats.operators import OperatorModel
from praxigram.stats.trends import FEW_TRIALS, IMPROVED, NO_CHANGE, operator_trends, settling_trial


@dataclass(frozen=True)
class LearningCurve:
    """A fitted curve.

    Attributes
    ----------
    status
        As in `operator_learning.csv`.
    trials, fitted
        The distinct trials in order, and the curve at each: the mean score if they are too few.
    plateau, plateau_trial
        The level that the curve has reached, and the first trial by which nine tenths of the way
        to it is gone. None unless the status is "plateau".
    """

    status: str
    trials: Floats
    fitted: Floats
    plateau: float | None = None
    plateau_trial: float | None = None


def fit_learning_curve(trials: Floats, scores: Floats) -> LearningCurve:
    """Judge one operator on one task, as `praxigram.fit_learning` would.

    Parameters
    ----------
    trials, scores
        Shape (n,), in any order. Higher scores are better. A trial may recur, and a pair with a
        NaN is passed over.

    Examples
    --------
    >>> trials = np.arange(1.0, 13.0)
    >>> fit_learning_curve(trials, 5 - 4 / trials**2).status
    'plateau'
    >>> fit_learning_curve(trials, 2 * trials + np.sin(trials**2)).status
    'still improving'
    """
    known = np.isfinite(trials) & np.isfinite(scores)
    trials, scores = trials[known].astype(np.float64), scores[known].astype(np.float64)
    distinct, place = np.unique(trials, return_inverse=True)
    if len(distinct) < FEWEST_TRIALS:
        return LearningCurve(FEW_TRIALS, distinct, group_means(scores, place))
    if not np.ptp(scores):
        return LearningCurve(NO_CHANGE, distinct, group_means(scores, place))
    alone = np.zeros(len(trials), np.int64)
    model = OperatorModel(scores, Design(alone, alone, trials))
    found = operator_trends(model)
    status = str(found.judged(1)[1][0])
    fitted = found.first + found.change.value * model.shape[model.design.new_trial]
    if status != IMPROVED[0]:
        return LearningCurve(status, distinct, fitted)
    return LearningCurve(status, distinct, fitted, fitted[-1], settling_trial(distinct, fitted))
