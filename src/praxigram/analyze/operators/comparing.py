"""Each operator against the others who did the same tasks."""

import polars as pl
from polars import col

FEWEST_RUNS = 2
"""One run shows nothing of how much an operator varies, so it is never tested."""

_BORROWED = 8
_FEWEST_FREEDOMS = 3
_FEWEST_TO_CATCH_UP = 4
_ITEM, _TASK = ("name", "operator"), ("name", "task")


def later_half() -> pl.Expr:
    """Whether a run is among the later half of its operator's four or more numbered trials."""
    place = col("trial").rank("dense").over("operator")
    last = col("trial").drop_nulls().n_unique().over("operator")
    return ((last >= _FEWEST_TO_CATCH_UP) & (2 * place > last)).fill_null(False)


def compare(
    observed: pl.DataFrame, *, counts: bool = False, tasks_alike: bool = False
) -> pl.DataFrame:
    """Set each operator's runs against the mean of the other operators' means on the same task.

    Parameters
    ----------
    observed
        name (of what was measured), operator, task, value and late: one row for a run. Runs of a
        task that nobody else did have nothing to be compared with.
    counts
        The values are counts, which vary at least as much as their mean, whatever a few runs show.
    tasks_alike
        Each task weighs the same, as in a competency score. Otherwise each run does.

    Returns
    -------
    name, operator, runs, own and others (means over this operator's runs), late_gap (own less
    others, in the later halves of their trials), spread (the standard deviation of all runs of a
    task), and the `error` of own less others, with its degrees of `freedom`. The error is null
    where too few runs show it.

    Examples
    --------
    >>> runs = {"operator": [*"aabc"], "task": [*"xyxy"], "value": [1.0, 10, 3, 20]}
    >>> found = compare(pl.DataFrame(runs | {"name": "score", "late": False}))
    >>> found.sort("operator").select("operator", "own", "others").rows()
    [('a', 5.5, 11.5), ('b', 3.0, 1.0), ('c', 20.0, 10.0)]
    """
    n, gap = col("n"), col("own") - col("others")
    share = col("weight") / col("weight").sum()
    found = (
        _cells(observed)
        .with_columns(weight=pl.lit(1.0) if tasks_alike else n)
        .group_by(_ITEM, maintain_order=True)
        .agg(
            _weighted(col("own")),
            _weighted(col("others")),
            col("spread").first(),
            col("late_gap").sort().mean(),
            runs=n.sum(),
            tasks=pl.len().cast(pl.Float64),
            within=col("squares").sum(),
            between=(n * (gap - _weighted(gap)) ** 2).sum(),
            noise=(share**2 / n).sum(),
            doubt=(share**2 * col("doubt")).sum(),
        )
    )
    return _with_error(found, counts).select(
        *_ITEM,
        col("runs").cast(pl.Int64),
        "own",
        "others",
        "late_gap",
        "spread",
        "error",
        "freedom",
    )


def _weighted(value: pl.Expr) -> pl.Expr:
    return (value * col("weight")).sum() / col("weight").sum()


def _of_others(value: pl.Expr) -> pl.Expr:
    """The mean of a value over the other operators of a task who have one."""
    peers = value.count().over(_TASK).cast(pl.Float64) - 1
    return pl.when(peers > 0).then((value.sum().over(_TASK) - value) / peers)


def _cells(observed: pl.DataFrame) -> pl.DataFrame:
    """Each operator on each shared task. The variance of `others` is `doubt` times a run's."""
    value, n, own = col("value"), col("n"), col("own")
    # Polars sums a plain column of a group in no fixed order, and a sorted one always alike.
    late, ordered = col("late").sort(), value.sort()
    peers = pl.len().over(_TASK) - 1
    return (
        observed.filter(value.is_finite(), col("operator").is_not_null())
        .with_columns(late=pl.when("late").then(value))
        .group_by(*_TASK, "operator", maintain_order=True)
        .agg(late.mean(), n=pl.len().cast(pl.Float64), own=ordered.mean(), sd=ordered.std(0))
        .filter(peers > 0)
        .with_columns(
            squares=n * col("sd") ** 2,
            others=_of_others(own),
            late_gap=col("late") - _of_others(col("late")),
            doubt=_of_others(1 / n) / peers,
            centre=(n * own).sum().over(_TASK) / n.sum().over(_TASK),
        )
        .with_columns(
            spread=(
                (col("squares") + n * (own - col("centre")) ** 2).sum()
                / (n.sum() - col("task").n_unique())
            )
            .sqrt()
            .over("name")
        )
    )


def _with_error(found: pl.DataFrame, counts: bool) -> pl.DataFrame:
    runs, tasks = col("runs"), col("tasks")
    # Where tasks are mostly repeated, the repeats show the noise. Otherwise only the tasks can.
    repeated = (runs - tasks).sum().over("name") >= (tasks - 1).sum().over("name")
    found = found.with_columns(
        squares=pl.when(repeated).then("within").otherwise(col("within") + col("between")),
        freedom=pl.when(repeated).then(runs - tasks).otherwise(runs - 1),
    )
    own, everyone = col("freedom"), col("freedom").sum().over("name")
    # One more run at the full spread keeps a few runs that happen to agree from proving anything.
    pooled = (col("squares").sum().over("name") + col("spread") ** 2) / (everyone + 1)
    variance = pl.max_horizontal(
        col("squares") / own.clip(1), pooled, col("own") if counts else pl.lit(0.0)
    )
    testable = (runs >= FEWEST_RUNS) & (everyone >= _FEWEST_FREEDOMS) & (col("spread") > 0)
    return found.with_columns(
        error=pl.when(testable).then((variance * col("noise") + pooled * col("doubt")).sqrt()),
        freedom=own + (everyone - own).clip(0, _BORROWED),
    )
