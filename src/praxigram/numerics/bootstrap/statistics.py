"""Scores grouped by task, and their statistics for many resamples at a time.

A resample is held as the weight that it gives each run, so scores are sorted only once. `counts`
has shape (runs, resamples): the innermost loops go along resamples, and vectorise.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from praxigram.errors import InputError
from praxigram.numerics.kernels import kernel
from praxigram.stats.arrays import Bools, Floats, Ints

AGGREGATES = ("iqm", "mean", "median", "optimality_gap")

Statistic = Callable[..., Floats]
"""From each operator's counts (runs, resamples) to values (outputs, resamples)."""


@dataclass(frozen=True, eq=False)
class Strata:
    """One operator's scores, task after task.

    Attributes
    ----------
    values
        Shape (runs,), all finite.
    sizes
        Shape (tasks,): how many runs each task has, at least 1.
    autocorrelation
        That of successive runs of a task, from 0 to below 1. Seeds have none.
    """

    values: Floats
    sizes: Ints
    autocorrelation: float = 0.0

    def __post_init__(self) -> None:
        # The compiled loops check no index, so nothing inconsistent may reach them.
        values, sizes = np.array(self.values, np.float64), np.array(self.sizes, np.int64)
        if sizes.ndim != 1 or not sizes.size or sizes.min() < 1:
            raise InputError("The bootstrap needs at least one task, and a run of every task.")
        if values.shape != (sizes.sum(),):
            raise InputError(
                f"The tasks have {sizes.sum()} runs, but the scores have shape {values.shape}. "
                "Give one score per run."
            )
        if not np.isfinite(values).all():
            raise InputError("A score is missing or infinite. Leave its run out of the bootstrap.")
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "sizes", sizes)

    @classmethod
    def of(cls, tasks: Iterable[ArrayLike], autocorrelation: float = 0.0) -> Self:
        """Make strata from one array of scores per task.

        >>> Strata.of([[0.2, 0.4], [0.9]]).sizes.tolist()
        [2, 1]
        """
        scores = [np.ravel(np.asarray(task, np.float64)) for task in tasks]
        sizes = np.array([len(own) for own in scores])
        return cls(np.concatenate([np.empty(0), *scores]), sizes, autocorrelation)

    @cached_property
    def starts(self) -> Ints:
        """The position of each task's first run."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def tasks(self) -> Ints:
        """The task of each run."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def weights(self) -> Floats:
        """Run weights that give each task the same total. With equal sizes all are exactly 1."""
        return len(self.values) / (len(self.sizes) * self.sizes[self.tasks])

    @cached_property
    def effective_sizes(self) -> Floats:
        """How many independent runs would give each task's mean its variance, under AR(1)."""
        n, rho = self.sizes, self.autocorrelation
        return n / ((1 + rho) / (1 - rho) - 2 * rho * (1 - rho**n) / (n * (1 - rho) ** 2))

    @cached_property
    def inflation(self) -> Floats:
        """The factor by which s²/n understates the variance of each task's mean."""
        n = self.sizes
        return np.divide(n - 1, self.effective_sizes - 1, out=np.ones(len(n)), where=n > 1)

    @cached_property
    def df(self) -> Floats:
        """The degrees of freedom of each task's variance, or 1 for a single run."""
        squared = self.autocorrelation**2
        return np.maximum((self.sizes - 1) * (1 - squared) / (1 + squared), 1)

    def sums(self, values: Floats) -> Floats:
        """Add up each task's runs: from (..., runs) to (..., tasks)."""
        return np.add.reduceat(values, self.starts, axis=-1)

    def repeated(self, members: Bools | None = None) -> Bools:
        """Whether at least half of the tasks, or of each row of `members`, have several runs.

        With fewer, too little shows how runs vary, and no interval is given.
        """
        inside = np.ones(len(self.sizes), bool) if members is None else members
        again = (inside & (self.sizes > 1)).sum(axis=-1)
        return np.asarray(2 * again >= np.maximum(inside.sum(axis=-1), 1))


def aggregates(strata: Strata) -> Statistic:
    """The four `AGGREGATES`."""
    iqm, means = iqms(strata, strata.values[:, None]), _task_means(strata, strata.values)
    shortfalls = _task_means(strata, np.maximum(1 - strata.values, 0))
    tasks = len(strata.sizes)

    def statistic(counts: Floats) -> Floats:
        by_task = means(counts)
        # Sorting short rows is several times as fast as np.median's partitioning.
        ranked = by_task.T.copy()
        ranked.sort()
        median = (ranked[:, (tasks - 1) // 2] + ranked[:, tasks // 2]) / 2
        return np.vstack([iqm(counts), _mean(by_task), median, _mean(shortfalls(counts))])

    return statistic


def iqms(strata: Strata, values: Floats, *, exact: bool = False) -> Statistic:
    """The weighted interquartile mean of each column of `values` (runs, outputs).

    It trims whole runs, as rliable does, or `exact` quarters.
    """
    runs = len(values)
    cut = runs / 4 if exact else float(runs // 4)
    columns = values.T.copy()
    orders = np.argsort(columns, kind="stable")
    centres = np.take_along_axis(columns, orders[:, [runs // 2]], axis=1)
    columns -= centres

    def statistic(counts: Floats) -> Floats:
        sums = np.zeros((len(columns), 2, counts.shape[1]))
        for order, column, into in zip(orders, columns, sums, strict=True):
            _add_middle(counts, order, column, strata.weights, cut, into)
        return centres + sums[:, 0] / (runs - 2 * cut)

    return statistic


def averages(strata: Strata, members: Bools) -> Statistic:
    """For each row of `members`, the mean of those tasks' means."""
    means = _task_means(strata, strata.values)
    rows, tasks = np.array(np.nonzero(members))
    sizes = np.where(members.any(axis=1), members.sum(axis=1), np.nan)[:, None]
    ones = np.ones(len(tasks))
    return lambda counts: _sums(means(counts), tasks, rows, ones, len(members)) / sizes


def shares_above(strata: Strata, thresholds: Floats) -> Statistic:
    """The weighted share of scores strictly above each threshold."""
    levels, rows = np.unique(-thresholds, return_inverse=True)
    bands = np.searchsorted(levels, -strata.values, side="right")
    runs = np.arange(len(bands))

    def statistic(counts: Floats) -> Floats:
        above = _sums(counts, runs, bands, strata.weights, len(levels) + 1).cumsum(axis=0)
        shares: Floats = above[rows] / above[-1]
        return shares

    return statistic


def improvement(first: Strata, second: Strata) -> Statistic:
    """The mean over tasks of the share of pairs of runs that `first` wins."""
    order, ends = _among(first, second)
    places = np.column_stack([first.tasks, second.starts[first.tasks], *ends])
    pairs = (first.sizes * second.sizes)[:, None]

    def statistic(counts: Floats, rival_counts: Floats) -> Floats:
        totals = np.zeros((len(order) + 1, counts.shape[1]))
        wins = np.zeros((len(pairs), counts.shape[1]))
        _accumulate(rival_counts, order, totals)
        _add_wins(counts, totals, places, wins)
        return _mean(wins / pairs)

    return statistic


def placements(first: Strata, second: Strata) -> Floats:
    """The share of its task's runs of `second` that each run of `first` beats. Ties count half."""
    lower, equal = _among(first, second)[1]
    return ((lower + equal) / 2 - second.starts[first.tasks]) / second.sizes[first.tasks]


def observed(statistic: Statistic, *operators: Strata) -> Floats:
    """A statistic of the runs as they are, shape (outputs,)."""
    return statistic(*(np.ones((len(operator.values), 1)) for operator in operators))[:, 0]


def difference(first: Statistic, second: Statistic) -> Statistic:
    """One operator's statistic minus another's."""
    return lambda counts, rival_counts: first(counts) - second(rival_counts)


def _task_means(strata: Strata, values: Floats) -> Statistic:
    # Measured from each task's first run, equal scores give exactly that score, so that rounding
    # cannot pass for a difference between operators.
    origins = values[strata.starts]
    weights = (values - origins[strata.tasks]) / strata.sizes[strata.tasks]
    runs = np.arange(len(values))
    return lambda counts: (
        origins[:, None] + _sums(counts, runs, strata.tasks, weights, len(origins))
    )


def _among(first: Strata, second: Strata) -> tuple[Ints, list[Ints]]:
    """The rival's runs by task and score, and where those below and level with each run end."""
    levels, ranks = np.unique(np.concatenate([first.values, second.values]), return_inverse=True)
    keys = np.concatenate([first.tasks, second.tasks]) * len(levels) + ranks
    own, rivals = np.split(keys, [len(first.values)])
    order = np.argsort(rivals, kind="stable")
    return order, [np.searchsorted(rivals[order], own, side) for side in ("left", "right")]


def _mean(table: Floats) -> Floats:
    """The mean row, summed in the same order however many columns there are."""
    rows = len(table)
    return _sums(table, np.arange(rows), np.zeros(rows, np.int64), np.ones(rows), 1) / rows


def _sums(table: Floats, sources: Ints, targets: Ints, weights: Floats, rows: int) -> Floats:
    sums = np.zeros((rows, table.shape[1]))
    _add_rows(table, sources, targets, weights, sums)
    return sums


@kernel
def _add_rows(table: Floats, sources: Ints, targets: Ints, weights: Floats, sums: Floats) -> None:
    """Add each source row of `table`, times its weight, to its target row of `sums`."""
    for entry in range(len(sources)):
        source, target, weight = sources[entry], targets[entry], weights[entry]
        for column in range(table.shape[1]):
            sums[target, column] += weight * table[source, column]


@kernel
def _add_middle(
    counts: Floats, order: Ints, values: Floats, weights: Floats, cut: float, sums: Floats
) -> None:
    """Sum the weighted values, leaving out a weight of `cut` at each end of `order`.

    `sums` has shape (2, resamples) and starts at zero. Row 0 gets the sum, row 1 the whole weight.
    """
    top = len(order) - cut
    middle, seen = sums[0], sums[1]
    for run in order:
        value, weight = values[run], weights[run]
        for column in range(counts.shape[1]):
            before = seen[column]
            after = before + weight * counts[run, column]
            kept = (after if after < top else top) - (before if before > cut else cut)
            middle[column] += value * (kept if kept > 0.0 else 0.0)
            seen[column] = after


@kernel
def _accumulate(counts: Floats, order: Ints, totals: Floats) -> None:
    """Fill row i + 1 of `totals` with the sum of the first i + 1 rows in `order`."""
    for place in range(len(order)):
        run = order[place]
        for column in range(counts.shape[1]):
            totals[place + 1, column] = totals[place, column] + counts[run, column]


@kernel
def _add_wins(counts: Floats, totals: Floats, places: Ints, wins: Floats) -> None:
    """Count, per task, the pairs in which a drawn run beats a drawn rival. A tie counts half.

    Each run has a row of `places`: its task, then the rows of the rivals' `totals` at which that
    task starts, at which the lower scores end, and at which the equal scores end.
    """
    for run in range(len(places)):
        task, start, lower, equal = places[run, 0], places[run, 1], places[run, 2], places[run, 3]
        for column in range(counts.shape[1]):
            beaten = 0.5 * (totals[lower, column] + totals[equal, column]) - start
            wins[task, column] += counts[run, column] * beaten
