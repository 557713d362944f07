"""The statistics, each prepared once and then computed for many resamples at a time."""

from collections.abc import Callable

import numpy as np

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.numerics.bootstrap import loops
from praxigram.numerics.bootstrap.strata import Strata

AGGREGATES = ("iqm", "mean", "median", "optimality_gap")

Statistic = Callable[..., Floats]
"""From each operator's counts (runs, resamples) to values (outputs, resamples)."""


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


def iqms(strata: Strata, values: Floats) -> Statistic:
    """The weighted interquartile mean of each column of `values` (runs, outputs)."""
    runs, cut = len(values), float(len(values) // 4)
    columns = values.T.copy()
    orders = np.argsort(columns, kind="stable")
    centres = np.take_along_axis(columns, orders[:, [runs // 2]], axis=1)
    columns -= centres

    def statistic(counts: Floats) -> Floats:
        sums = np.zeros((len(columns), 2, counts.shape[1]))
        for order, column, into in zip(orders, columns, sums, strict=True):
            loops.add_middle(counts, order, column, strata.weights, cut, into)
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
    levels, ranks = np.unique(np.concatenate([first.values, second.values]), return_inverse=True)
    keys = np.concatenate([first.tasks, second.tasks]) * len(levels) + ranks
    own, rivals = np.split(keys, [len(first.values)])
    order = np.argsort(rivals, kind="stable")
    ends = [np.searchsorted(rivals[order], own, side) for side in ("left", "right")]
    places = np.column_stack([first.tasks, second.starts[first.tasks], *ends])
    pairs = (first.sizes * second.sizes)[:, None]

    def statistic(counts: Floats, rival_counts: Floats) -> Floats:
        totals = np.zeros((len(order) + 1, counts.shape[1]))
        wins = np.zeros((len(pairs), counts.shape[1]))
        loops.accumulate(rival_counts, order, totals)
        loops.add_wins(counts, totals, places, wins)
        return _mean(wins / pairs)

    return statistic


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


def _mean(table: Floats) -> Floats:
    """The mean row, summed in the same order however many columns there are."""
    rows = len(table)
    return _sums(table, np.arange(rows), np.zeros(rows, np.int64), np.ones(rows), 1) / rows


def _sums(table: Floats, sources: Ints, targets: Ints, weights: Floats, rows: int) -> Floats:
    sums = np.zeros((rows, table.shape[1]))
    loops.add_rows(table, sources, targets, weights, sums)
    return sums
