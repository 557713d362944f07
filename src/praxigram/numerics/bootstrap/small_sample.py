"""Intervals that keep their level with as few as two runs a task.

Means and interquartile means get Student's t on Satterthwaite's degrees of freedom, the median a
generalised pivotal interval, and shares a score interval on an effective sample size. Scores are
normalised, so a difference of 1 is that between the baseline and the target.
docs/methods/competency.md has the reasons, and benchmarks/calibration the coverage.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import betaincinv, ndtri, poch

from praxigram.numerics.bootstrap import statistics
from praxigram.numerics.bootstrap.resampling import Draws, quantiles
from praxigram.numerics.bootstrap.statistics import Statistic, Strata
from praxigram.stats.arrays import Bools, Floats, without_rounding_error
from praxigram.stats.inference import LEVEL, Estimate

_Z = float(ndtri(1 - LEVEL / 2))
_EDGEWORTH = (_Z**4 + 2 * _Z**2 - 3) / 18
"""The share by which a two-sided t interval must widen, per squared skewness of the estimate."""

_ASSUMED_SKEWNESS = 1.5
"""A few runs seldom show a long tail, so one is assumed. This is the least figure, in tenths, at
which the mean of 2 to 20 log-normal runs with a skewness of 3.3 is covered 92% of the time."""

_PSEUDO_RUNS = 2.0
"""Successes, and as many failures, added to a share's runs (Agresti and Coull, 1998)."""
_MOST_PIVOTS = 2000


@dataclass(frozen=True)
class Moments:
    """Statistics with the moments of their errors, which add over independent tasks and operators.

    Attributes
    ----------
    variance, third
        The variance and third cumulant that the runs show.
    squares
        The sum of each task's squared variance over its degrees of freedom.
    unit_third
        What the third cumulant would be if the runs of every task had a skewness of 1.
    unseen
        The variance allowed for tasks whose runs all agree.
    """

    value: Floats
    variance: Floats
    squares: Floats
    third: Floats
    unit_third: Floats
    unseen: Floats

    def __getitem__(self, which: Any) -> "Moments":
        return Moments(*(part[which] for part in vars(self).values()))

    def __sub__(self, other: "Moments") -> "Moments":
        own, rival = without_rounding_error(np.array(np.broadcast_arrays(self.value, other.value)))
        return Moments(
            own - rival,
            self.variance + other.variance,
            self.squares + other.squares,
            self.third - other.third,
            self.unit_third - other.unit_third,
            self.unseen + other.unseen,
        )

    def estimate(self) -> Estimate:
        """Student's t, with the error widened for skewness (Hall, 1988)."""
        varies = self.variance > 0
        variance = np.where(varies, self.variance, 1)
        seen, unit = (third / variance**1.5 for third in (self.third, self.unit_third))
        widened = self.variance * _widening(seen, unit) ** 2
        df = variance**2 / np.where(varies, self.squares, 1)
        return Estimate.combined(self.value, (widened, df), (self.unseen, np.inf))


def averages(strata: Strata, weights: Floats) -> Moments:
    """Weighted sums of the tasks' means, for each row of `weights` (outputs, tasks)."""
    means, variance, third = _cumulants(strata, strata.values)
    unseen = _unseen(strata, weights, _tied(strata, strata.values))
    return _summed(strata, weights, (weights * means).sum(axis=1), variance, third, unseen)


def task_means(strata: Strata) -> Moments:
    """Each task's mean, shape (tasks,)."""
    means, variance, third = _cumulants(strata, strata.values)
    variance = np.where(strata.sizes > 1, variance, np.nan)
    runs = strata.sizes / _design_effects(strata)[0]
    unseen = _tied(strata, strata.values) * (_unseen_share(runs) / _Z) ** 2
    unit_third = variance**1.5 * _unit_skewness(strata)
    return Moments(means, variance, variance**2 / _df(strata), third, unit_third, unseen)


def iqms(strata: Strata, values: Floats, draws: Draws) -> Moments:
    """The interquartile mean of each column of `values` (runs, outputs).

    The variance is that of the winsorised scores (Yuen, 1974). That is blind to scores just beyond
    the quartiles, so the rescaled bootstrap's symmetric interval sets a floor to it.
    """
    runs, outputs = values.shape
    cut = runs // 4
    value = statistics.observed(statistics.iqms(strata, values), strata)
    order = np.argsort(values, axis=0, kind="stable")
    reached = strata.weights[order].cumsum(axis=0)
    places = [(reached <= cut + 1e-9).sum(axis=0), (reached < runs - cut - 1e-9).sum(axis=0)]
    low, high = np.take_along_axis(np.take_along_axis(values, order, 0), np.array(places), 0)
    _, variance, third = _cumulants(strata, values.clip(low, high).T / (1 - 2 * cut / runs))
    weights = np.full((1, len(strata.sizes)), 1 / len(strata.sizes))
    tied = _tied(strata, values.T) | ~variance.any(axis=1, keepdims=True)
    found = _summed(strata, weights, value, variance, third, _unseen(strata, weights, tied))
    if not strata.repeated():
        return found

    def errors(columns: slice) -> Statistic:
        resampled = statistics.iqms(strata, values[:, columns])
        return lambda counts: np.abs(resampled(counts) - value[columns, None])

    [margin] = quantiles(errors, outputs, [strata], draws, levels=[1 - LEVEL], rescaled=True)
    total = np.maximum(found.variance, (margin / _Z) ** 2 * _design_effects(strata)[1].mean())
    shown = found.variance > 0
    ratio = total / np.where(shown, found.variance, 1)
    squares = np.where(shown, found.squares * ratio**2, total**2 / _df(strata).sum())
    thirds = found.third * ratio**1.5, found.unit_third * ratio**1.5
    return Moments(value, total, squares, *thirds, found.unseen)


def median_margin(strata: Strata, draws: Draws) -> float:
    """Half the width of the interval for the median of the tasks' means.

    Each mean is drawn from its own confidence distribution (Weerahandi, 1993): Student's, or
    Clopper and Pearson's where its runs all agree. Noise biases a median of means, and drawing
    repeats that bias, so the interval is symmetric about the estimate.
    """
    means = task_means(strata)
    again = strata.sizes > 1
    variance = np.where(again, means.variance, means.variance[again].mean())
    error = np.sqrt(variance) * _widening(0, _unit_skewness(strata))
    count = min(draws["resamples"], _MOST_PIVOTS)
    df = np.where(again, _df(strata), 1)
    student, uniform = _pivots(tuple(df), count, draws["seed"])
    drawn = means.value + error * student
    # A mean's median lies skewness / (6 √n) standard errors from the truth. No number of tasks
    # averages that away, and most skewed runs understate their error, so twice that is allowed.
    shift = np.tile(error * _ASSUMED_SKEWNESS / (3 * np.sqrt(strata.sizes)), (count, 1))
    tied = variance == 0
    shift[:, tied] = 1 - uniform[:, tied] ** (_design_effects(strata)[0] / strata.sizes)[tied]
    value = np.median(means.value)
    errors = np.maximum(value - _medians(drawn - shift), _medians(drawn + shift) - value)
    return float(np.quantile(errors, 1 - LEVEL))


def share_limits(strata: Strata, thresholds: Floats, shares: Floats) -> Floats:
    """The interval of the share of runs above each threshold, shape (2, thresholds).

    It is Clopper and Pearson's, on the effective sample size (Korn and Graubard, 1998).
    """
    above = (strata.values > thresholds[:, None]).astype(np.float64)
    variance = _share_variance(strata, above, _PSEUDO_RUNS)
    size = _effective_size(shares, variance, strata.sizes / _design_effects(strata)[0])
    hits, misses = shares * size, (1 - shares) * size
    low = np.where(hits > 0, betaincinv(hits, misses + 1, LEVEL / 2), 0)
    return np.array([low, np.where(misses > 0, betaincinv(hits + 1, misses, 1 - LEVEL / 2), 1)])


def improvement_limits(first: Strata, second: Strata, probability: Floats, level: float) -> Floats:
    """The interval of the probability of improvement, shape (2, 1).

    It is Agresti and Coull's, on the effective sample size. The variance is that of each run's
    placement among the rival's (DeLong et al., 1988).
    """
    sides = (first, second), (second, first)
    variance = sum(
        _share_variance(own, statistics.placements(own, rival)[None], _PSEUDO_RUNS / 2)
        for own, rival in sides
    )
    runs = np.minimum(*(own.sizes / _design_effects(own)[0] for own, _ in sides))
    z = ndtri(1 - level / 2)
    size = _effective_size(probability, np.asarray(variance), runs) + z**2
    middle = probability + (0.5 - probability) * z**2 / size
    margin = z * np.sqrt(middle * (1 - middle) / size)
    return np.array([middle - margin, middle + margin]).clip(0, 1)


def _widening(seen: Floats | float, unit: Floats) -> Floats:
    """The factor for an estimate's skewness as `seen`, or as `unit` times that assumed of runs."""
    return np.asarray(1 + _EDGEWORTH * np.maximum(seen**2, (_ASSUMED_SKEWNESS * unit) ** 2))


def _unit_skewness(strata: Strata) -> Floats:
    """A task mean's third cumulant over its cubed standard error, if runs have a skewness of 1.

    It allows for the bias of the cube of an estimated error.
    """
    half = np.maximum(strata.sizes - 1, 1) / 2
    return np.asarray(half**1.5 / poch(half, 1.5) / np.sqrt(strata.sizes))


def _cumulants(strata: Strata, values: Floats) -> tuple[Floats, Floats, Floats]:
    """Each task's mean, with its variance and third cumulant: (..., runs) to (..., tasks)."""
    # Measured from each task's first run, equal scores have a variance of exactly 0.
    n, origins = strata.sizes, values[..., strata.starts]
    shifted = values - origins[..., strata.tasks]
    means = strata.sums(shifted) / n
    deviations = shifted - means[..., strata.tasks]
    squares, effect = deviations**2, _design_effects(strata)[1]
    variance = strata.sums(squares) / np.maximum(n * (n - 1), 1)
    third = strata.sums(squares * deviations) / n**3
    return origins + means, variance * effect, third * effect**1.5


def _summed(
    strata: Strata, weights: Floats, value: Floats, variance: Floats, third: Floats, unseen: Floats
) -> Moments:
    """Add up the tasks. One with a single run takes the others' mean variance between runs."""
    n, again = strata.sizes, (weights != 0) & (strata.sizes > 1)
    lonely = (weights**2 * (n == 1)).sum(axis=1, keepdims=True)
    lent = lonely * again * n / np.maximum(again.sum(axis=1, keepdims=True), 1)
    parts = (weights**2 + lent) * variance
    return Moments(
        value,
        np.where(strata.repeated(weights != 0), parts.sum(axis=1), np.nan),
        (parts**2 / _df(strata)).sum(axis=1),
        (weights**3 * third).sum(axis=1),
        (np.sign(weights) * parts**1.5 * _unit_skewness(strata)).sum(axis=1),
        unseen,
    )


def _tied(strata: Strata, values: Floats) -> Bools:
    """Whether each task has several runs, all with one score: (..., runs) to (..., tasks)."""
    differ = values != values[..., strata.starts[strata.tasks]]
    return np.asarray(~np.logical_or.reduceat(differ, strata.starts, axis=-1) & (strata.sizes > 1))


def _unseen(strata: Strata, weights: Floats, tied: Bools) -> Floats:
    """Runs that agree may hide a rare outcome. Allow for it, in the tied tasks' share."""
    parts = weights**2 * _design_effects(strata)[0] / strata.sizes
    with np.errstate(invalid="ignore", divide="ignore"):
        total = np.abs(weights).sum(axis=1)
        runs = total**2 / parts.sum(axis=1)
        share = (parts * tied).sum(axis=1) / (parts * (strata.sizes > 1)).sum(axis=1)
        return np.asarray(share * (total * _unseen_share(runs) / _Z) ** 2)


def _unseen_share(runs: Floats) -> Floats:
    """Clopper and Pearson's upper limit for the chance of an outcome that no run had."""
    return np.asarray(1 - (LEVEL / 2) ** (1 / runs))


def _design_effects(strata: Strata) -> tuple[Floats, Floats]:
    """Under AR(1), the variance of each task's mean over σ²/n, and over the mean of s²/n."""
    n, rho = strata.sizes, strata.autocorrelation
    effect = (1 + rho) / (1 - rho) - 2 * rho * (1 - rho**n) / (n * (1 - rho) ** 2)
    return effect, effect * np.divide(n - 1, n - effect, out=np.ones(len(n)), where=n > 1)


def _df(strata: Strata) -> Floats:
    """The degrees of freedom of each task's variance."""
    squared = strata.autocorrelation**2
    return np.maximum((strata.sizes - 1) * (1 - squared) / (1 + squared), 1)


@lru_cache(maxsize=1)  # Most operators of a benchmark have the same numbers of runs.
def _pivots(df: tuple[float, ...], count: int, seed: int) -> tuple[Floats, Floats]:
    rng = np.random.default_rng(seed)
    return rng.standard_t(df, (count, len(df))), rng.random((count, len(df)))


def _medians(rows: Floats) -> Floats:
    rows.sort()
    return (rows[:, (rows.shape[1] - 1) // 2] + rows[:, rows.shape[1] // 2]) / 2


def _share_variance(strata: Strata, values: Floats, pseudo_runs: float) -> Floats:
    """The variance of the mean over tasks of `values` (outputs, runs), which lie from 0 to 1.

    The tasks share the pseudo-runs at 0 and at 1 (Price and Bonett, 2004).
    """
    n, added = strata.sizes, pseudo_runs / len(strata.sizes)
    squares = strata.sums(values**2) + added - (strata.sums(values) + added) ** 2 / (n + 2 * added)
    variance = np.where(n > 1, squares / (n - 1 + 2 * added), 1 / 4)
    return np.asarray((variance * _design_effects(strata)[1] / n).sum(axis=1) / len(n) ** 2)


def _effective_size(share: Floats, variance: Floats, runs: Floats) -> Floats:
    """The number of coin tosses with this variance. Stratifying never makes the runs worth less."""
    fewest = len(runs) ** 2 / (1 / runs).sum()
    centre = (share * fewest + _PSEUDO_RUNS) / (fewest + 2 * _PSEUDO_RUNS)
    return np.asarray(np.maximum(centre * (1 - centre) / variance, fewest))
