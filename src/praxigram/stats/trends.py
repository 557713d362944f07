"""Change over the trials, for the class and for each operator, and whether it has levelled off."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from praxigram.stats.arrays import Bools, Floats, group_means
from praxigram.stats.design import FEWEST_TRIALS, halves
from praxigram.stats.inference import LEVEL, Estimate, adjust
from praxigram.stats.mixed import TINY
from praxigram.stats.operators import FEWEST_OPERATORS, LEVEL_OF_A_TURN, OperatorModel

CONFOUNDED = "trial and task confounded"
FEW_TRIALS = "too few trials"
FEW_OPERATORS = "too few operators"
TURNS, CLASS_TURNS = "changes direction", "the class changes direction"
NO_CHANGE = "no clear change"
IMPROVED = ("plateau", "still improving", "improved, plateau unclear")
DECLINING = "declining"
MOVED = ("rising", "falling")
"""The statuses of a measure that has no better end."""
CHANGED = (*IMPROVED, DECLINING, *MOVED)

LATE_SHARE = 0.2
"""A curve has levelled off if the later half of the trials holds less of its change than this."""

_SETTLED = 0.9
_FEWEST_DF = 2 - TINY  # What four trials of one task leave.
_SHARE_STAYING = 0.25

Words = NDArray[np.str_]


@dataclass(frozen=True)
class Trends:
    """The change of the class, or of each operator, from the first trial to the last.

    Attributes
    ----------
    first
        The curve at the first trial, on a task of average difficulty.
    slope
        The change a trial along a straight line, whatever the curve's shape.
    levelled
        "yes", "no", "turned" or "unclear".
    obstacle
        Why there is no test, or "".
    """

    first: Floats
    change: Estimate
    slope: Estimate
    p: Floats
    levelled: Words
    obstacle: Words

    def judged(self, direction: int, families: float = 1) -> tuple[Floats, Words]:
        """The adjusted p values, and the statuses. `direction` is the better end: 1, -1 or 0."""
        adjusted, rose = adjust(self.p, families=families), self.change.value > 0
        gains = np.select(
            [self.levelled == "yes", self.levelled == "no"], IMPROVED[:2], IMPROVED[2]
        )
        changed = (
            np.where(rose == (direction > 0), gains, DECLINING)
            if direction
            else np.where(rose, *MOVED)
        )
        status = np.where(adjusted < LEVEL, changed, NO_CHANGE)
        return adjusted, np.where(self.obstacle != "", self.obstacle, status)


def class_model(model: OperatorModel) -> OperatorModel | None:
    """The model of those with two trials, up to the last trial that a quarter of them reach.

    Otherwise the few who stay on would outweigh the class. None if nobody has two trials.
    """
    design = model.design
    lasts = np.sort(design.elapsed[design.last][design.trials > 1])
    if not len(lasts):
        return None
    staying = max(math.ceil(_SHARE_STAYING * len(lasts)), FEWEST_OPERATORS)
    reached = design.elapsed <= lasts[-staying if len(lasts) >= staying else -1]
    rows = reached & (design.total(1.0 * (design.new_trial & reached)) > 1)[design.operator]
    return model if rows.all() else OperatorModel(model.values[rows], design.only(rows))


def class_trend(model: OperatorModel) -> Trends:
    """The trend of a `class_model`, as arrays of length 1."""
    design = model.design
    if not design.shows_trend:
        return _untested(np.array([CONFOUNDED]))
    change, span = model.change[None], float(design.elapsed.max())
    levelled = np.array(["unclear"])
    if model.change_p < LEVEL and design.shows_bend:
        pieces = halves(design.elapsed, 0, span)
        bent = model.refit(pieces)
        late, excess = model.trend_of(bent, 0, 1), model.trend_of(bent, -LATE_SHARE, 1 - LATE_SHARE)
        levelled = _levelling(change.value, late, excess)
        if levelled == "yes":
            # The logarithm runs below a slower rise, and so would hide a fall after it.
            freer = model.refit(np.column_stack([pieces, np.minimum(design.elapsed, span / 2)]))
            falls = _gives_back(change.value, model.trend_of(freer, 0, 1))
            levelled = np.where(falls, "unclear", levelled)
    starts = group_means(model.adjusted - model.path[design.occasion], design.operator)
    return Trends(
        first=starts.mean(keepdims=True),
        change=change,
        slope=model.slope()[None],
        p=np.array([model.change_p]),
        levelled=levelled,
        obstacle=np.where(np.isnan(change.error), FEW_OPERATORS, TURNS * model.turns),
    )


def operator_trends(model: OperatorModel) -> Trends:
    """Each operator's own change along the class's curve. No one else's change is lent to them."""
    design = model.design
    if not design.shows_trend:
        return _untested(np.where(design.trials < 2, FEW_TRIALS, CONFOUNDED))
    if model.turns:
        return _untested(np.full(len(design.runs), CLASS_TURNS))
    shape = model.shape
    span = np.where(design.trials > 1, shape[design.last] - shape[design.first], np.nan)
    gain = model.contrast(_slope_weights(model, shape))
    untested = (design.trials < FEWEST_TRIALS) | ~(gain.df >= _FEWEST_DF) | np.isnan(gain.error)
    change = gain.scaled(span).untested(untested)
    levelled = np.full(len(span), "unclear")
    if design.shows_bend:
        ends = (design.elapsed[end][design.operator] for end in (design.first, design.last))
        columns = halves(design.elapsed, *ends).T
        early, late = (_slope_weights(model, *pair) for pair in (columns, columns[::-1]))
        excess = model.contrast(late - LATE_SHARE * (early + late))
        levelled = _levelling(change.value, model.contrast(late), excess)
    slope = model.contrast(_slope_weights(model, design.elapsed))
    start = design.centred(shape)[design.first]
    return Trends(
        first=group_means(model.adjusted, design.operator) + start * gain.value,
        change=change,
        slope=slope.scaled(np.where(design.trials > 1, 1, np.nan)).untested(untested),
        p=change.p,
        levelled=levelled,
        obstacle=np.where(untested, FEW_TRIALS, ""),
    )


def settling_trial(trials: Floats, fitted: Floats) -> float:
    """The first trial by which a curve has made nine tenths of its change."""
    done = np.abs(fitted - fitted[0]) >= _SETTLED * np.abs(fitted[-1] - fitted[0])
    return float(trials[done.argmax()])


def _untested(obstacle: Words) -> Trends:
    unknown = np.full(len(obstacle), np.nan)
    nothing = Estimate.of(unknown, unknown, unknown)
    return Trends(unknown, nothing, nothing, unknown, np.full(len(obstacle), "unclear"), obstacle)


def _levelling(change: Floats, late: Estimate, excess: Estimate) -> Words:
    """By one-sided tests of the later half's change, and of that less its `LATE_SHARE` of all."""
    sign = np.sign(change)
    ended, going = excess.scaled(sign).p_below < LEVEL, late.scaled(-sign).p_below < LEVEL
    # A curve that clearly gives back more than that share has not levelled off, but turned.
    gives_back = _gives_back(change, late)
    turned = gives_back & (late.p < LEVEL_OF_A_TURN)
    return np.select([turned, ended & ~gives_back, going], ["turned", "yes", "no"], "unclear")


def _gives_back(change: Floats, late: Estimate) -> Bools:
    return np.asarray(-np.sign(change) * late.value > LATE_SHARE * np.abs(change))


def _slope_weights(model: OperatorModel, column: Floats, beside: Floats | None = None) -> Floats:
    """The weights that give each operator's generalised least-squares slope along a column."""
    design, weights = model.design, model.past_interaction(column)
    if beside is not None:
        shared = design.total(column * _slope_weights(model, beside))
        weights -= shared[design.operator] * model.past_interaction(beside)
    information = design.total(weights * column)
    return np.asarray(weights / np.where(information > TINY, information, np.inf)[design.operator])
