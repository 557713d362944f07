"""The statistics of a benchmark with their 95% intervals, by either method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from praxigram.errors import InputError
from praxigram.numerics.bootstrap import small_sample, statistics
from praxigram.numerics.bootstrap.resampling import Draws, check_draws, quantiles
from praxigram.numerics.bootstrap.statistics import AGGREGATES, Statistic, Strata
from praxigram.stats.arrays import Bools, Floats, without_rounding_error
from praxigram.stats.inference import LEVEL, Estimate

DRAWS = Draws(interval="small-sample", resamples=10_000, seed=0, jobs=None)
"""The default options."""


@dataclass(frozen=True, eq=False)
class Interval:
    """Statistics with their 95% intervals, as three arrays of one shape.

    `low` and `high` are NaN unless each operator repeated at least half of the tasks that enter.
    """

    value: Floats
    low: Floats
    high: Floats


def aggregates(strata: Strata, draws: Draws = DRAWS) -> Interval:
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

    def limits(value: Floats) -> Floats:
        alike = equal_weights(_all_tasks(strata, 1))
        shortfalls = replace(strata, values=np.maximum(1 - strata.values, 0))
        iqm = small_sample.iqms(strata, strata.values[:, None], draws)
        mean, gap = (small_sample.averages(scores, alike) for scores in (strata, shortfalls))
        margins = [moments.estimate().margin()[0] for moments in (iqm, mean, gap)]
        margins.insert(AGGREGATES.index("median"), small_sample.median_margin(strata, draws))
        least = [-np.inf, -np.inf, -np.inf, 0]
        return np.array([np.maximum(value - margins, least), value + margins])

    members = _all_tasks(strata, len(AGGREGATES))
    return _interval(lambda _: statistics.aggregates(strata), limits, [strata], members, draws)


def task_averages(strata: Strata, members: Bools, draws: Draws = DRAWS) -> Interval:
    """The mean of the task means in each row of `members` (m, tasks), shape (m,).

    A row without tasks gives NaN.
    """
    _check_members(members, strata)
    return _interval(
        lambda rows: statistics.averages(strata, members[rows]),
        lambda value: _around(
            value, small_sample.averages(strata, equal_weights(members)).estimate()
        ),
        [strata],
        members,
        draws,
    )


def performance_profile(strata: Strata, thresholds: Floats, draws: Draws = DRAWS) -> Interval:
    """The share of a task's scores strictly above each threshold, averaged over tasks.

    The intervals hold for each threshold alone, not for the curve as a whole.
    """
    given = np.asarray(thresholds, np.float64)
    if given.ndim != 1 or np.isnan(given).any():
        raise InputError("The thresholds must be one row of numbers, with none missing.")
    levels, scores = np.split(without_rounding_error(np.append(given, strata.values)), [len(given)])
    strata = replace(strata, values=scores)
    return _interval(
        lambda rows: statistics.shares_above(strata, levels[rows]),
        lambda value: small_sample.share_limits(strata, levels, value),
        [strata],
        _all_tasks(strata, len(levels)),
        draws,
    )


def probability_of_improvement(
    first: Strata, second: Strata, draws: Draws = DRAWS, *, level: float = LEVEL
) -> Interval:
    """The chance that a run of `first` beats one of `second` on a random task, shape (1,).

    Ties count half, as in the Mann-Whitney statistic. `level` is that of a small-sample interval.

    Examples
    --------
    >>> probability_of_improvement(Strata.of([[1, 3]]), Strata.of([[1, 2]])).value.tolist()
    [0.625]
    """
    _check_same_tasks(first, second)
    return _interval(
        lambda _: statistics.improvement(first, second),
        lambda value: small_sample.improvement_limits(first, second, value, level),
        [first, second],
        _all_tasks(first, 1),
        draws,
    )


def curve_iqm(strata: Strata, values: Floats, draws: Draws = DRAWS) -> Interval:
    """The IQM at each checkpoint of `values` (runs, checkpoints), with whole runs resampled."""
    if values.ndim != 2 or len(values) != len(strata.values) or not np.isfinite(values).all():
        raise InputError("The curves need a finite score for every run at every checkpoint.")
    return _interval(
        lambda columns: statistics.iqms(strata, values[:, columns]),
        lambda value: _around(value, small_sample.iqms(strata, values, draws).estimate()),
        [strata],
        _all_tasks(strata, values.shape[1]),
        draws,
    )


def percentile_differences(
    first: Strata, second: Strata, members: Bools | None, draws: Draws = DRAWS
) -> Floats:
    """The percentile interval of `first` minus `second`, resampled independently, (2, outputs).

    It is that of the `task_averages` of `members`, or of the IQM if there are none. The
    small-sample interval of a difference comes from subtracting `Moments`.
    """
    _check_same_tasks(first, second)

    def side(strata: Strata, rows: slice) -> Statistic:
        if members is None:
            return statistics.iqms(strata, strata.values[:, None])
        return statistics.averages(strata, members[rows])

    inside = _all_tasks(first, 1) if members is None else members
    _check_members(inside, first)
    return _percentiles(
        lambda rows: statistics.difference(side(first, rows), side(second, rows)),
        [first, second],
        inside,
        draws,
    )


def equal_weights(members: Bools) -> Floats:
    """Weights that average the tasks of each row."""
    return np.asarray(members / np.maximum(members.sum(axis=1, keepdims=True), 1))


def _interval(
    prepare: Callable[[slice], Statistic],
    limits: Callable[[Floats], Floats],
    operators: Sequence[Strata],
    members: Bools,
    draws: Draws,
) -> Interval:
    """`members` (outputs, tasks) says which tasks enter each output of the statistic.

    `limits` gives the small-sample interval around its values.
    """
    check_draws(draws)
    value = statistics.observed(prepare(slice(None)), *operators)
    if draws["interval"] == "percentile":
        return Interval(value, *_percentiles(prepare, operators, members, draws))
    repeated = _repeated(operators, members)
    ends = limits(value) if repeated.any() else np.empty((2, len(value)))
    return Interval(value, *np.where(repeated, ends, np.nan))


def _percentiles(
    prepare: Callable[[slice], Statistic], operators: Sequence[Strata], members: Bools, draws: Draws
) -> Floats:
    """A bootstrap takes a single run as certain, so an interval left without width is NaN."""
    if not (repeated := _repeated(operators, members)).any():
        return np.full((2, len(members)), np.nan)
    ends = quantiles(prepare, len(members), operators, draws)
    single = np.any([(members & (operator.sizes == 1)).any(axis=1) for operator in operators], 0)
    no_width = np.isclose(ends[0], ends[1], rtol=1e-12, atol=0)
    return np.where(repeated & ~(single & no_width), ends, np.nan)


def _around(value: Floats, estimate: Estimate) -> Floats:
    return value + np.outer([-1, 1], estimate.margin())


def _repeated(operators: Sequence[Strata], members: Bools) -> Bools:
    return np.asarray(np.all([operator.repeated(members) for operator in operators], axis=0))


def _all_tasks(strata: Strata, outputs: int) -> Bools:
    return np.broadcast_to(True, (outputs, len(strata.sizes)))


def _check_members(members: Bools, strata: Strata) -> None:
    if members.shape[1:] != strata.sizes.shape:
        raise InputError(
            f"The members have shape {members.shape}. Give a matrix with one column per task, "
            f"{len(strata.sizes)} in all."
        )


def _check_same_tasks(first: Strata, second: Strata) -> None:
    if len(first.sizes) != len(second.sizes):
        raise InputError(
            f"One operator has {len(first.sizes)} tasks and the other {len(second.sizes)}. "
            "Compare them on the tasks that both ran."
        )
