"""One row for each run: where it ended, how long it took and what it used."""

import polars as pl
from polars import col

from praxigram.competency.outcomes import Outcomes
from praxigram.study import RUN_KEYS
from praxigram.study.columns import plain_name
from praxigram.suites import Suite

CALLS = "cumulative_api_calls"
INPUT_TOKENS = "cumulative_input_tokens"
OUTPUT_TOKENS = "cumulative_output_tokens"
USAGE = (CALLS, INPUT_TOKENS, OUTPUT_TOKENS)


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


def _length() -> pl.Expr:
    """A run's last timestep, and one more where it logs every step and counts them from 0."""
    timestep = col("timestep").cast(pl.Float64)
    from_zero = (timestep.min() == 0) & (timestep.diff().min().fill_null(1) == 1)
    return timestep.max() + from_zero.cast(pl.Float64)
