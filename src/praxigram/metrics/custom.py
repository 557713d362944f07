"""Metrics that users add."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from praxigram.errors import InputError
from praxigram.metrics.tallies import order_by_run
from praxigram.numerics.progress import stage
from praxigram.study import Study
from praxigram.study.measure import Direction, Measure
from praxigram.wording import quoted


@dataclass(frozen=True)
class Run:
    """One run, as a user's metric sees it.

    Attributes
    ----------
    info
        Its row of the runs table.
    events
        Its rows of the events table, in time order.
    """

    info: Mapping[str, Any]
    events: pl.DataFrame


@dataclass(frozen=True)
class Metric:
    """A metric of your own.

    Parameters
    ----------
    name
        Its column in the results.
    compute
        Gives a run's value, or None if the run has none.
    better
        "higher", "lower", or "neither" for a style.
    meaning, high, low
        Words for the report: what it measures, and what to call runs at either end.

    Examples
    --------
    >>> first_input = Metric(
    ...     "first_input",
    ...     lambda run: run.events.filter(pl.col("kind") != "alert")["time"].min(),
    ...     better="lower",
    ...     high="starts late",
    ...     low="starts at once",
    ... )
    """

    name: str
    compute: Callable[[Run], float | None]
    better: Direction = "neither"
    meaning: str = ""
    high: str = ""
    low: str = ""

    @property
    def measure(self) -> Measure:
        """Its meaning, for results and the report."""
        return Measure(self.name, self.meaning, self.high, self.low, self.better)


def custom_values(study: Study, rows: Sequence[int], metrics: Sequence[Metric]) -> list[pl.Series]:
    """One column for each metric, over the given rows of `study.runs`."""
    if not metrics:
        return []
    events, runs = study.events, study.runs
    time = events["time"].to_numpy(writable=True)
    order, starts = order_by_run(study.run_rows("events"), time, runs.height)
    events = events[order]
    values = []
    with stage("Computing your metrics", len(rows)) as advance:
        for row in rows:
            run = Run(runs.row(row, named=True), events[int(starts[row]) : int(starts[row + 1])])
            values.append([_value(metric, run) for metric in metrics])
            advance()
    return [
        pl.Series(metric.name, [row[index] for row in values], pl.Float64)
        for index, metric in enumerate(metrics)
    ]


def _value(metric: Metric, run: Run) -> float | None:
    try:
        value = metric.compute(run)
        return float(value) if value is not None and math.isfinite(value) else None
    except Exception as error:
        error.add_note(f"in the metric {quoted(metric.name)}, on run {quoted(run.info['run'])}")
        raise


def require_new_names(metrics: Sequence[Metric], taken: Sequence[str]) -> None:
    """Refuse a metric that would replace another column of the results."""
    names = list(taken)
    for metric in metrics:
        if metric.name in names:
            raise InputError(f"The name {quoted(metric.name)} is taken. Give your metric another.")
        names.append(metric.name)
