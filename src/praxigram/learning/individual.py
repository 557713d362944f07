"""Each operator's own change."""

import numpy as np
import polars as pl

from praxigram.learning.design import LATE_SHARE, bend, halves, is_confounded, practice
from praxigram.learning.noise import Noise
from praxigram.learning.panel import TINY, Panel, Regression
from praxigram.learning.verdicts import CONFOUNDED, FEW_TRIALS, levelling
from praxigram.numerics.arrays import Floats
from praxigram.numerics.learning_curve import FEWEST_TRIALS

_LEAST_OWN_SHARE = 0.25


def operator_changes(panel: Panel, values: Floats) -> pl.DataFrame:
    """A row for each of the panel's operators, with an uncorrected p value if it can be tested."""
    trials = np.bincount(panel.operator[panel.turns])
    table = pl.DataFrame({"operator": panel.operators, "runs": panel.runs, "trials": trials})
    if trials.max() < 2 or is_confounded(panel):
        obstacle = np.where(trials < 2, FEW_TRIALS, CONFOUNDED)
        return table.with_columns(obstacle=obstacle)

    shapes = bend(panel)
    fit = Regression(panel, practice(panel.trials)[None] if shapes is None else shapes, values)
    adjusted = values - fit.task_levels
    shape = practice(panel.trials)[panel.place]
    ends = np.cumsum(panel.runs) - 1
    starts = ends - panel.runs + 1
    span = shape[ends] - shape[starts]
    noise = Noise(fit, shape)
    change = noise.estimate(_slope_weights(panel, shape) * span[panel.operator], adjusted)
    lead = panel.centred(shape)[starts] / np.maximum(span, TINY)
    first = panel.total(adjusted) / panel.runs + lead * change.value

    levelled = np.full(len(trials), "unclear")
    if shapes is not None:
        limits = (panel.trial[end][panel.operator] for end in (starts, ends))
        early, late = map(panel.centred, halves(panel.trial, *limits))
        early, late = _weights(panel, early, beside=late), _weights(panel, late, beside=early)
        excess = noise.estimate(late - LATE_SHARE * (early + late), adjusted)
        levelled = levelling(change.value, noise.estimate(late, adjusted), excess)

    tested = (trials >= FEWEST_TRIALS) & (change.df >= 1)
    margin = np.where(tested, change.margin(), np.nan)
    gain = np.where(trials > 1, change.value, np.nan)
    # A line through a few noisy runs can leave the measure's range, as no run did.
    low, gain, high = np.clip([gain - margin, gain, gain + margin], -np.ptp(values), np.ptp(values))
    first = np.clip(first, values.min() - np.minimum(gain, 0), values.max() - np.maximum(gain, 0))
    return table.with_columns(
        first=first,
        last=first + gain,
        change=gain,
        low=low,
        high=high,
        p=np.where(tested, change.p, np.nan),
        levelled=levelled,
        obstacle=pl.when(pl.Series(~tested)).then(pl.lit(FEW_TRIALS)),
    )


def _slope_weights(panel: Panel, shape: Floats) -> Floats:
    """The weights that give each operator's slope along a shape.

    Whoever repeats tasks enough is compared only with themselves on the same task, so that a
    task which suits them does not pass for learning.
    """
    across, within = panel.centred(shape), panel.within_task(shape)
    whole, own = panel.total(across**2), panel.total(within**2)
    repeated = panel.total((np.abs(within) > TINY).astype(np.float64)) > panel.runs / 2
    chosen = np.where(
        ((own >= _LEAST_OWN_SHARE * whole) | repeated)[panel.operator], within, across
    )
    return _per_square(panel, chosen)


def _weights(panel: Panel, shape: Floats, *, beside: Floats) -> Floats:
    """The weights that give each operator's slope along one centred shape, beside another."""
    shared = panel.total(shape * _per_square(panel, beside))
    return _per_square(panel, shape - shared[panel.operator] * beside)


def _per_square(panel: Panel, shape: Floats) -> Floats:
    return np.asarray(shape / np.maximum(panel.total(shape**2), TINY)[panel.operator])
