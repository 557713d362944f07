"""Intervals that keep their level with as few as two runs a task.

Means and interquartile means get Student's t on Satterthwaite's degrees of freedom, the median a
generalised pivotal interval, and shares a score interval on an effective sample size. Scores are
normalised, so a difference of 1 is that between the baseline and the target.
docs/methods/competency.md has the reasons, and benchmarks/calibration the coverage.
"""

from dataclasses import dataclass, replace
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

_ASSUMED_SKEWNESS = 1.7
"""A few runs seldom show a long tail, so one is assumed. This is the least figure, in tenths, at
which the mean of 2 to 20 log-normal runs with a skewness of 3.3 is covered about 93% of the time.
"""

_PSEUDO_RUNS = 2.0
"""Successes, and as many failures, added to a share's runs (Agresti and Coull, 1998)."""
_MOST_PIVOTS = 2000  # Their 95th percentile then errs by about 2%.
_TINY = 1e-30  # Ratios of the fourth powers of smaller differences would leave the floats.


@dataclass(frozen=True)
class Moments:
    """Statistics with the moments of their errors, which add over independent tasks and operators.

    Attributes
    ----------
    variance, squares
        The variance that the runs show, and the sum of each task's squared variance over its
        degrees of freedom.
    unit_variance, unit_squares
        What those would be if the runs of every task had a variance of 1.
    third, unit_third
        The third cumulant, and what it would be if the runs of every task had a skewness of 1.
    unseen
        The variance allowed for tasks whose runs all agree.
    bias
        How far the value lies above a consistent estimate.
    """

    value: Floats
    variance: Floats
    squares: Floats
    unit_variance: Floats
    unit_squares: Floats
    third: Floats
    unit_third: Floats
    unseen: Floats
    bias: Floats

    def __getitem__(self, which: Any) -> "Moments":
        return Moments(*(part[which] for part in vars(self).values()))

    def __sub__(self, other: "Moments") -> "Moments":
        own, rival = without_rounding_error(np.array(np.broadcast_arrays(self.value, other.value)))
        return Moments(
            own - rival,
            self.variance + other.variance,
            self.squares + other.squares,
            self.unit_variance + other.unit_variance,
            self.unit_squares + other.unit_squares,
            self.third - other.third,
            self.unit_third - other.unit_third,
            self.unseen + other.unseen,
            self.bias - other.bias,
        )

    def estimate(self) -> Estimate:
        """Student's t, with the error widened for skewness (Hall, 1988) and for the bias.

        Two runs that happen to be close would leave the degrees of freedom to the tasks with many,
        so there are at most as many as equal variances would give (Bell and McCaffrey, 2002).
        """
        varies = self.variance > 0
        variance = np.where(varies, self.variance, 1)
        seen, unit = (third / variance**1.5 for third in (self.third, self.unit_third))
        widened = self.variance * _widening(seen, unit) ** 2
        df = variance**2 / np.where(varies, self.squares, 1)
        df = np.minimum(df, self.unit_variance**2 / np.where(varies, self.unit_squares, 1))
        found = Estimate.combined(self.value, (widened, df), (self.unseen, np.inf))
        if not self.bias.any():
            return found
        quantile = Estimate.of(0, 1, found.df).margin()
        return replace(found, error=found.error + np.abs(self.bias) / quantile)


def averages(strata: Strata, weights: Floats) -> Moments:
    """Weighted sums of the tasks' means, for each row of `weights` (outputs, tasks)."""
    means, variance, third = _cumulants(strata, strata.values)
    least, most = (end.reduceat(strata.values, strata.starts) for end in (np.minimum, np.maximum))
    # Runs that pile up at one end of the scale are taken to be as skewed as a gamma distribution.
    piled = ((least == 0) != (most == 1)) & (variance > 0)
    from_end = means - (most == 1)
    third = np.divide(2 * variance**2, from_end, out=third, where=piled & (from_end != 0))
    unseen = _unseen(strata, weights, _tied(strata, strata.values))
    return _summed(strata, weights, (weights * means).sum(axis=1), variance, third, unseen)


def task_means(strata: Strata) -> Moments:
    """Each task's mean, shape (tasks,)."""
    means, variance, third = _cumulants(strata, strata.values)
    variance = np.where(strata.sizes > 1, variance, np.nan)
    unseen = _tied(strata, strata.values) * (_unseen_share(strata.effective_sizes) / _Z) ** 2
    df, unit = strata.df, 1 / strata.sizes
    seconds = variance, variance**2 / df, unit, unit**2 / df
    thirds = third, variance**1.5 * _unit_skewness(strata)
    return Moments(means, *seconds, *thirds, unseen, np.zeros(len(means)))


def iqms(strata: Strata, values: Floats, draws: Draws) -> Moments:
    """The interquartile mean of each column of `values` (runs, outputs).

    The variance is that of the winsorised scores (Yuen, 1974). That is blind to scores just beyond
    the quartiles, so the rescaled bootstrap's symmetric interval sets a floor to it. Trimming
    whole runs leaves in more than half, which is a bias where tasks lie far apart.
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
    margin[margin < _TINY] = 0
    total = np.maximum(found.variance, (margin / _Z) ** 2 * strata.inflation.mean())
    shown = found.variance > 0
    ratio = total / np.where(shown, found.variance, 1)
    squares = np.where(shown, found.squares * ratio**2, total**2 / strata.df.sum())
    third, unit_third = found.third * ratio**1.5, found.unit_third * ratio**1.5
    bias = value - statistics.observed(statistics.iqms(strata, values, exact=True), strata)
    return replace(
        found, variance=total, squares=squares, third=third, unit_third=unit_third, bias=bias
    )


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
    df = np.where(again, strata.df, 1)
    student, uniform = _pivots(tuple(df), count, draws["seed"])
    drawn = means.value + error * student
    # A mean's median lies skewness / (6 √n) standard errors from the truth. No number of tasks
    # averages that away, and most skewed runs understate their error, so twice that is allowed.
    shift = np.tile(error * _ASSUMED_SKEWNESS / (3 * np.sqrt(strata.sizes)), (count, 1))
    tied = variance == 0
    shift[:, tied] = 1 - uniform[:, tied] ** (1 / strata.effective_sizes[tied])
    value = np.median(means.value)
    errors = np.maximum(value - _medians(drawn - shift), _medians(drawn + shift) - value)
    return float(np.quantile(errors, 1 - LEVEL))


def share_limits(strata: Strata, thresholds: Floats, shares: Floats) -> Floats:
    """The interval of the share of runs above each threshold, shape (2, thresholds).

    It is Clopper and Pearson's, on the effective sample size (Korn and Graubard, 1998).
    """
    above = (strata.values > thresholds[:, None]).astype(np.float64)
    variance = _share_variance(strata, above, _PSEUDO_RUNS)
    size = _effective_size(shares, variance, strata.sizes / strata.inflation)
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
    runs = np.minimum(*(own.sizes / own.inflation for own, _ in sides))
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
    n, shifted = strata.sizes, _from_first_run(strata, values)
    means = strata.sums(shifted) / n
    deviations = shifted - means[..., strata.tasks]
    squares, effect = deviations**2, strata.inflation
    variance = strata.sums(squares) / np.maximum(n * (n - 1), 1)
    third = strata.sums(squares * deviations) / n**3
    return values[..., strata.starts] + means, variance * effect, third * effect**1.5


def _from_first_run(strata: Strata, values: Floats) -> Floats:
    """Each run less its task's first, which gives equal scores a variance of exactly 0."""
    shifted = values - values[..., strata.starts[strata.tasks]]
    return np.where(np.abs(shifted) < _TINY, 0, shifted)


def _summed(
    strata: Strata, weights: Floats, value: Floats, variance: Floats, third: Floats, unseen: Floats
) -> Moments:
    """Add up the tasks. One with a single run takes the others' mean variance between runs."""
    n, again = strata.sizes, (weights != 0) & (strata.sizes > 1)
    lonely = (weights**2 * (n == 1)).sum(axis=1, keepdims=True)
    lent = lonely * again * n / np.maximum(again.sum(axis=1, keepdims=True), 1)
    parts, units = (weights**2 + lent) * variance, (weights**2 + lent) * again / n
    return Moments(
        value,
        np.where(strata.repeated(weights != 0), parts.sum(axis=1), np.nan),
        (parts**2 / strata.df).sum(axis=1),
        units.sum(axis=1),
        (units**2 / strata.df).sum(axis=1),
        (weights**3 * third).sum(axis=1),
        (np.sign(weights) * parts**1.5 * _unit_skewness(strata)).sum(axis=1),
        unseen,
        np.zeros(len(value)),
    )


def _tied(strata: Strata, values: Floats) -> Bools:
    """Whether each task has several runs, all with one score: (..., runs) to (..., tasks)."""
    differ = _from_first_run(strata, values) != 0
    return np.asarray(~np.logical_or.reduceat(differ, strata.starts, axis=-1) & (strata.sizes > 1))


def _unseen(strata: Strata, weights: Floats, tied: Bools) -> Floats:
    """Runs that agree may hide a rare outcome. Allow for it, in the tied tasks' share."""
    parts = weights**2 / strata.effective_sizes
    with np.errstate(invalid="ignore", divide="ignore"):
        total = np.abs(weights).sum(axis=1)
        runs = total**2 / parts.sum(axis=1)
        share = (parts * tied).sum(axis=1) / (parts * (strata.sizes > 1)).sum(axis=1)
        return np.asarray(share * (total * _unseen_share(runs) / _Z) ** 2)


def _unseen_share(runs: Floats) -> Floats:
    """Clopper and Pearson's upper limit for the chance of an outcome that no run had."""
    return np.asarray(1 - (LEVEL / 2) ** (1 / runs))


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
    return np.asarray((variance * strata.inflation / n).sum(axis=1) / len(n) ** 2)


def _effective_size(share: Floats, variance: Floats, runs: Floats) -> Floats:
    """The number of coin tosses with this variance. Stratifying never makes the runs worth less."""
    fewest = len(runs) ** 2 / (1 / runs).sum()
    centre = (share * fewest + _PSEUDO_RUNS) / (fewest + 2 * _PSEUDO_RUNS)
    return np.asarray(np.maximum(centre * (1 - centre) / variance, fewest))
