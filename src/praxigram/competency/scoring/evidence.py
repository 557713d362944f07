"""Whether a difference is more than the luck of a few seeds.

Percentile intervals are too narrow with two or three runs a task, and among many comparisons some
exclude 0 by chance. So the verdicts come from Welch's test, which allows for few runs, and Holm's
correction, which allows for many comparisons.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col
from scipy.special import stdtr

from praxigram.numerics.arrays import Floats

LEVEL = 0.05

_NO_SPREAD = 1e-24


@dataclass(frozen=True)
class Noise:
    """What each task adds to the variance of a statistic, and its number of runs, both (tasks,)."""

    variances: Floats
    runs: Floats


def noise_of_average(tasks: Sequence[Floats]) -> Noise:
    """For the mean of the tasks' means."""
    runs = np.array([len(task) for task in tasks], float)
    return Noise(_variances(np.concatenate(tasks), runs) / runs / len(tasks) ** 2, runs)


def noise_of_iqm(tasks: Sequence[Floats]) -> Noise:
    """For the interquartile mean, tasks weighing alike, from winsorised scores (Yuen, 1974)."""
    scores = np.concatenate(tasks)
    weights = np.concatenate([np.full(len(task), 1 / len(task)) for task in tasks])
    cut = len(scores) // 4 / len(scores)
    inside = [cut + 1e-9, 1 - cut - 1e-9]
    low, high = np.quantile(scores, inside, weights=weights, method="inverted_cdf")
    winsorised = noise_of_average([task.clip(low, high) for task in tasks])
    return Noise(winsorised.variances / (1 - 2 * cut) ** 2, winsorised.runs)


def p_value(difference: float, first: Noise, second: Noise) -> float:
    """The two-sided p of Welch's test, or NaN where too few runs show the noise."""
    variances = np.concatenate([first.variances, second.variances])
    total = float(variances.sum())
    if math.isnan(total):
        return math.nan
    if total < _NO_SPREAD:
        return _by_shuffling(first, second) if difference**2 > _NO_SPREAD else 1.0
    spare = np.maximum(np.concatenate([first.runs, second.runs]) - 1, 1)
    freedom = 1 / np.sum((variances / total) ** 2 / spare)
    return float(2 * stdtr(freedom, -abs(difference) / math.sqrt(total)))


def holm(p_values: Floats, *, family: int) -> Floats:
    """Holm's adjusted p-values, among `family` comparisons. NaN stays NaN.

    >>> holm(np.array([0.04, 0.01, np.nan, 0.03]), family=3).round(2).tolist()
    [0.06, 0.03, nan, 0.06]
    """
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * (family - np.arange(len(order))))
    return np.minimum(adjusted, 1)


def with_verdicts(differences: pl.DataFrame, family: int) -> pl.DataFrame:
    """Correct the p of each difference, and say whether the data supports it."""
    corrected = pl.Series(holm(differences["p"].to_numpy(), family=family), nan_to_null=True)
    clear_of_zero = (col("low") > 0) | (col("high") < 0)
    return differences.with_columns(
        p=corrected,
        supported=((corrected < LEVEL) & clear_of_zero).fill_null(False),
        p_uncorrected="p",
    )


def _variances(scores: Floats, runs: Floats) -> Floats:
    """Each task's variance. One with a single run borrows the others', if they are the majority."""
    task = np.repeat(np.arange(len(runs)), runs.astype(int))
    deviations = scores - (np.bincount(task, scores) / runs)[task]
    variances = np.bincount(task, deviations**2) / np.maximum(runs - 1, 1)
    repeated = runs > 1
    borrowed = variances[repeated].mean() if repeated.mean() > 0.5 else math.nan
    return np.where(repeated, variances, borrowed)


def _by_shuffling(first: Noise, second: Noise) -> float:
    """A few runs that happen to agree prove no more than a shuffle of one task's runs could."""
    fewest = int(first.runs.min()), int(second.runs.min())
    return min(2 / math.comb(sum(fewest), fewest[0]), 1.0)
