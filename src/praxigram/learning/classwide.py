"""The curve of the whole class, from the change within each operator."""

import math
from typing import Any

import numpy as np
import polars as pl

from praxigram.learning.design import LATE_SHARE, bend, is_confounded, practice
from praxigram.learning.panel import Panel, Regression
from praxigram.learning.verdicts import CONFOUNDED, FEW_OPERATORS, FEW_TRIALS, levelling
from praxigram.numerics.arrays import Bools, Floats
from praxigram.numerics.learning_curve import fit_learning_curve

_FEWEST_OPERATORS = 3
_SHARE_STAYING = 0.25
_LEAST_FREEDOM = 0.25


def class_curve(panel: Panel, values: Floats, level: float) -> tuple[dict[str, Any], pl.DataFrame]:
    """The class's row of the result, and its curve. A change is clear at a p below `level`."""
    rows = _comparable(panel)
    if not rows.any():
        return {"operators": 0, "runs": 0, "obstacle": FEW_TRIALS}, pl.DataFrame()
    panel, values = panel.only(rows), values[rows]
    trials = panel.trials
    row: dict[str, Any] = {"operators": len(panel.runs), "runs": len(values)}
    row |= {"first_trial": trials[0], "last_trial": trials[-1]}
    if is_confounded(panel):
        return row | {"obstacle": CONFOUNDED}, pl.DataFrame()

    shape = practice(trials) / practice(trials)[-1]
    fit = Regression(panel, shape[None], values)
    change = fit.estimate(1)
    # Two operators of equal weight give one degree of freedom.
    enough = len(panel.runs) >= _FEWEST_OPERATORS and change.df >= 1
    row |= {"p": float(change.p), "levelled": "unclear"} if enough else {"obstacle": FEW_OPERATORS}
    if enough and change.p < level and (halves := bend(panel)) is not None:
        bent = Regression(panel, halves, values)
        late, excess = bent.estimate(0, 1), bent.estimate(-LATE_SHARE, 1 - LATE_SHARE)
        row["levelled"] = levelling(change.value, late, excess).item()
        closer = _exponential(bent)
        refit = Regression(panel, closer[None], values)
        if refit.residuals @ refit.residuals < fit.residuals @ fit.residuals:
            better = refit.estimate(1)
            if better.value * change.value > 0 and better.p < level:
                shape, fit, change = closer, refit, better
        if row["levelled"] == "yes":
            row["levelled_trial"] = trials[np.argmax(shape >= 0.9)]

    first = float(np.mean(panel.total(values - fit.curve - fit.task_levels) / panel.runs))
    gain, margin = float(change.value), float(change.margin(level)) if enough else math.nan
    row |= {"first": first, "last": first + gain, "change": gain}
    row |= {"low": gain - margin, "high": gain + margin}
    runs = np.bincount(panel.place)
    fitted = first + gain * shape
    adjusted = fitted + np.bincount(panel.place, fit.residuals) / runs
    curve = {
        "trial": trials,
        "operators": np.bincount(panel.place[panel.turns]),
        "runs": runs,
        "mean": np.bincount(panel.place, values) / runs,
        # A trial that has a task to itself would lie on the curve, whatever happened in it.
        "adjusted": np.where(panel.trial_freedom() >= _LEAST_FREEDOM, adjusted, np.nan),
        "fitted": fitted,
        "low": fitted - margin * shape,
        "high": fitted + margin * shape,
    }
    return row, pl.DataFrame(curve)


def _comparable(panel: Panel) -> Bools:
    """The runs of those who have two trials, up to the last that a quarter of them reach.

    Otherwise the few who stay on would outweigh the class.
    """
    counts = np.bincount(panel.operator[panel.turns])
    lasts = np.sort(panel.trial[np.cumsum(panel.runs) - 1][counts > 1])
    if not len(lasts):
        return np.zeros(len(panel.trial), bool)
    staying = max(math.ceil(_SHARE_STAYING * len(lasts)), _FEWEST_OPERATORS)
    reached = panel.trial <= lasts[-staying if len(lasts) >= staying else -1]
    counts = np.bincount(panel.operator[panel.turns & reached], minlength=len(counts))
    return np.asarray(reached & (counts > 1)[panel.operator])


def _exponential(bent: Regression) -> Floats:
    """The exponential approach, from 0 to 1, that lies closest to the adjusted runs."""
    fitted = fit_learning_curve(bent.panel.trial, bent.curve + bent.residuals).fitted
    return np.asarray((fitted - fitted[0]) / (fitted[-1] - fitted[0]))
