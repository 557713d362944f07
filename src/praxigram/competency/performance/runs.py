"""Where each run ended, how long it took and what it used, and the mean curves of runs."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl
from polars import col

from praxigram.competency.outcomes import Outcomes
from praxigram.stats.arrays import Floats
from praxigram.study import RUN_KEYS
from praxigram.study.columns import plain_name
from praxigram.suites import Suite

CALLS = "cumulative_api_calls"
INPUT_TOKENS = "cumulative_input_tokens"
OUTPUT_TOKENS = "cumulative_output_tokens"
USAGE = (CALLS, INPUT_TOKENS, OUTPUT_TOKENS)
COSTS = {"tokens": (INPUT_TOKENS, OUTPUT_TOKENS), "calls": (CALLS,)}

MOST_POINTS = 500


def rate_of(metric: str) -> str:
    """The name of a usage metric's amount per timestep."""
    return f"rate_{metric}"


def usage_columns(outcomes: Outcomes) -> dict[str, str]:
    """For each usage metric that the data has, its column there.

    A name without "cumulative" counts only where a run has one row, and so must be a total.
    """
    columns = {plain_name(name): name for name in reversed(outcomes.measures)}
    found = {}
    for metric in USAGE:
        total = metric.removeprefix("cumulative_") if outcomes.curves is None else metric
        column = columns.get(metric) or columns.get(total)
        if column and outcomes.finals[column].count():
            found[metric] = column
    return found


def run_table(outcomes: Outcomes, usage: dict[str, str], suite: Suite | None) -> pl.DataFrame:
    """The `runs` of a `PerformanceResult`."""
    runs = outcomes.finals.select(*RUN_KEYS, "score", **usage)
    if outcomes.curves is not None:
        lengths = outcomes.curves.group_by(RUN_KEYS).agg(run_length=_length())
        runs = runs.join(lengths, on=RUN_KEYS, how="left", nulls_equal=True, maintain_order="left")
        length = pl.when(col("run_length") > 0).then("run_length")
        runs = runs.with_columns((col(name) / length).alias(rate_of(name)) for name in usage)
    teams = {
        name: task.agents
        for name in runs["task"].unique()
        if suite and (task := suite.task(name)) and task.agents and not task.agents_vary
    }
    return runs.with_columns(
        agents=col("task").replace_strict(teams, default=None, return_dtype=pl.Int64)
    )


def mean_curves(steps: pl.DataFrame, metrics: Sequence[str]) -> tuple[pl.DataFrame, list[str]]:
    """Summarise each operator's runs at the timesteps of each task.

    A run keeps its latest value until it logs another, and its last until the task's longest run
    ends. Before its first value it does not count.

    Parameters
    ----------
    steps
        run, operator, task, timestep and the metrics. Each run's rows are together, in time order.

    Returns
    -------
    The table (task, operator, metric, timestep, mean, min, max), and the tasks that were thinned
    to `MOST_POINTS` timesteps.
    """
    names, blocks, thinned = [], [], []
    for (task,), rows in sorted(steps.partition_by("task", as_dict=True).items()):
        times = rows["timestep"].cast(pl.Float64).to_numpy()
        grid = np.unique(times)
        if len(grid) < 2:
            continue
        if len(grid) > MOST_POINTS:
            grid = grid[np.linspace(0, len(grid) - 1, MOST_POINTS).round().astype(int)]
            thinned.append(task)
        spans = _spans(rows)
        for metric in metrics:
            values = rows[metric].to_numpy()
            for operator, runs in spans.items():
                held = np.array([_held(times[run], values[run], grid) for run in runs])
                names.append((task, operator, metric))
                blocks.append(_across_runs(held, grid))
    keys = pl.DataFrame(
        names, dict.fromkeys(("task", "operator", "metric"), pl.String), orient="row"
    )
    owners = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
    figures = np.concatenate([np.empty((0, 4)), *blocks])
    columns = pl.DataFrame(figures, ["timestep", "mean", "min", "max"], orient="row")
    return keys[owners].hstack(columns), thinned


def _length() -> pl.Expr:
    """A run's last timestep, and one more where it logs every step and counts them from 0."""
    timestep = col("timestep").cast(pl.Float64)
    from_zero = (timestep.min() == 0) & (timestep.diff().min().fill_null(1) == 1)
    return timestep.max() + from_zero.cast(pl.Float64)


def _spans(rows: pl.DataFrame) -> dict[str, list[slice]]:
    """The rows of each run of each operator."""
    number = rows.select(pl.struct("operator", "run").rle_id()).to_series().to_numpy()
    starts = [0, *(np.flatnonzero(np.diff(number)) + 1).tolist()]
    spans: dict[str, list[slice]] = {}
    ends = pairwise([*starts, rows.height])
    for operator, (start, end) in zip(rows["operator"].gather(starts), ends, strict=True):
        spans.setdefault(operator, []).append(slice(start, end))
    return spans


def _held(times: Floats, values: Floats, grid: Floats) -> Floats:
    known = ~np.isnan(values)
    latest = np.searchsorted(times[known], grid, side="right")
    return np.concatenate([[np.nan], values[known]])[latest]


def _across_runs(held: Floats, grid: Floats) -> Floats:
    counts = (~np.isnan(held)).sum(axis=0)
    begun = counts > 0
    held = held[:, begun]
    mean = np.nansum(held / counts[begun], axis=0)
    low, high = np.fmin.reduce(held, axis=0), np.fmax.reduce(held, axis=0)
    return np.column_stack([grid[begun], mean.clip(low, high), low, high])
