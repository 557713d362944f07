"""The estimates that the bootstrap offers."""

from typing import Literal

import numpy as np

from praxigram.errors import InputError
from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.numerics.bootstrap import statistics
from praxigram.numerics.bootstrap.resampling import RESAMPLES, Estimate, estimate
from praxigram.numerics.bootstrap.statistics import AGGREGATES, Statistic
from praxigram.numerics.bootstrap.strata import Strata


def aggregates(
    strata: Strata,
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
    jobs: int | None = None,
) -> Estimate:
    """The IQM, mean, median and optimality gap of normalised scores, shape (4,).

    The mean and median are those of the tasks' means. The optimality gap is the mean shortfall
    from a score of 1. The interquartile mean (IQM) pools n runs, weighted so that tasks count
    equally, and trims the weight of n // 4 average runs from each end. With equal run counts that
    is `scipy.stats.trim_mean(scores, 0.25)`.

    Examples
    --------
    >>> aggregates(Strata.of([[0.0, 0.5], [1.0, 2.5]])).value.tolist()
    [0.75, 1.0, 1.0, 0.375]
    """
    members = _all_tasks(strata, len(AGGREGATES))
    return estimate(
        lambda _: statistics.aggregates(strata),
        [strata],
        members,
        resamples=resamples,
        seed=seed,
        jobs=jobs,
    )


def task_averages(
    strata: Strata,
    members: Bools,
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
    jobs: int | None = None,
) -> Estimate:
    """The mean of the task means in each row of `members` (m, tasks), shape (m,).

    A row without tasks gives NaN.
    """
    members = _checked_members(members, strata)
    return estimate(
        lambda rows: statistics.averages(strata, members[rows]),
        [strata],
        members,
        resamples=resamples,
        seed=seed,
        jobs=jobs,
    )


def differences(
    first: Strata,
    second: Strata,
    statistic: Literal["aggregates"] | Bools,
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
    jobs: int | None = None,
) -> Estimate:
    """`first` minus `second`, on the same tasks, resampled independently.

    `statistic` is "aggregates", for shape (4,), or the `members` of `task_averages`, for (m,).
    """
    _check_same_tasks(first, second)
    named = isinstance(statistic, str) and statistic == "aggregates"
    members = _all_tasks(first, len(AGGREGATES)) if named else _checked_members(statistic, first)

    def side(strata: Strata, rows: slice) -> Statistic:
        return (
            statistics.aggregates(strata) if named else statistics.averages(strata, members[rows])
        )

    return estimate(
        lambda rows: statistics.difference(side(first, rows), side(second, rows)),
        [first, second],
        members,
        resamples=resamples,
        seed=seed,
        jobs=jobs,
    )


def performance_profile(
    strata: Strata,
    thresholds: Floats,
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
    jobs: int | None = None,
) -> Estimate:
    """The share of a task's scores strictly above each threshold, averaged over tasks.

    The intervals hold for each threshold alone, not for the curve as a whole.
    """
    levels = np.asarray(thresholds, np.float64)
    if levels.ndim != 1 or np.isnan(levels).any():
        raise InputError("The thresholds must be one row of numbers, with none missing.")
    members = _all_tasks(strata, len(levels))
    return estimate(
        lambda rows: statistics.shares_above(strata, levels[rows]),
        [strata],
        members,
        resamples=resamples,
        seed=seed,
        jobs=jobs,
    )


def probability_of_improvement(
    first: Strata,
    second: Strata,
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
    jobs: int | None = None,
) -> Estimate:
    """The chance that a run of `first` beats one of `second` on a random task, shape ().

    Ties count half, as in the Mann-Whitney statistic.

    Examples
    --------
    >>> float(probability_of_improvement(Strata.of([[1, 3]]), Strata.of([[1, 2]])).value)
    0.625
    """
    _check_same_tasks(first, second)
    members = _all_tasks(first, 1)
    found = estimate(
        lambda _: statistics.improvement(first, second),
        [first, second],
        members,
        resamples=resamples,
        seed=seed,
        jobs=jobs,
    )
    return Estimate(found.value.reshape(()), found.low.reshape(()), found.high.reshape(()))


def curve_iqm(
    values: Floats,
    sizes: Ints,
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
    jobs: int | None = None,
) -> Estimate:
    """The IQM at each checkpoint, with whole runs resampled, shape (checkpoints,).

    `values` (runs, checkpoints) is finite and grouped by task, with `sizes` runs in each.
    """
    curves = np.asarray(values, np.float64)
    if curves.ndim != 2 or not np.isfinite(curves).all():
        raise InputError("The curves need a finite score for every run at every checkpoint.")
    strata = Strata(np.zeros(len(curves)), sizes)
    members = _all_tasks(strata, curves.shape[1])
    return estimate(
        lambda columns: statistics.iqms(strata, curves[:, columns]),
        [strata],
        members,
        resamples=resamples,
        seed=seed,
        jobs=jobs,
    )


def _all_tasks(strata: Strata, outputs: int) -> Bools:
    return np.broadcast_to(True, (outputs, len(strata.sizes)))


def _checked_members(members: Bools | str, strata: Strata) -> Bools:
    matrix = np.asarray(members, np.bool_)
    if matrix.shape[1:] != strata.sizes.shape:
        raise InputError(
            f"The members have shape {matrix.shape}. Give a matrix with one column per task, "
            f"{len(strata.sizes)} in all."
        )
    return matrix


def _check_same_tasks(first: Strata, second: Strata) -> None:
    if len(first.sizes) != len(second.sizes):
        raise InputError(
            f"One operator has {len(first.sizes)} tasks and the other {len(second.sizes)}. "
            "Compare them on the tasks that both ran."
        )
