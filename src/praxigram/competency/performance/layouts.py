"""The tables of CREW's `data_analysis.py`, laid out as it writes them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl
from polars import col

from praxigram.competency.performance.runs import rate_of


def final_score_stats(summary: pl.DataFrame) -> pl.DataFrame:
    """Tasks by operators: the mean and the sample standard deviation of the final scores."""
    scores = summary.filter(metric="score").select("task", "operator", "mean", "sd")
    cells = {(task, who): _spread(mean, sd) for task, who, mean, sd in scores.iter_rows()}
    return _grid(cells, scores["task"], scores["operator"])


def rate_stats(rates: pl.DataFrame, usage: Sequence[str]) -> pl.DataFrame:
    """Operators by usage metrics: the mean and the population standard deviation of the rates."""
    rows = rates.select("operator", "metric", "mean", "sd").iter_rows()
    cells = {(operator, metric): _spread(mean, sd) for operator, metric, mean, sd in rows}
    named = {(who, name): cells.get((who, rate_of(name))) for who, _ in cells for name in usage}
    return _grid(named, rates["operator"], usage)


def versus_agents(by_agents: pl.DataFrame, metric: str, operators: Iterable[str]) -> pl.DataFrame:
    """Team sizes by operators: the mean rate of one usage metric."""
    rates = by_agents.filter(col("metric") == rate_of(metric))
    rows = rates.select("agents", "operator", "mean").iter_rows()
    cells = {(agents, operator): f"{mean:.2f}" for agents, operator, mean in rows}
    return _grid(cells, rates["agents"], operators)


def _spread(mean: float, sd: float | None) -> str:
    return f"{mean:.2f}±{math.nan if sd is None else sd:.2f}"


def _grid(
    cells: Mapping[tuple[Any, str], str | None],
    rows: Iterable[str | int],
    columns: Iterable[str],
) -> pl.DataFrame:
    order = sorted(set(rows))
    body = [
        pl.Series(column, [cells.get((row, column)) for row in order], pl.String)
        for column in sorted(set(columns))
    ]
    # A frame made from a list of series would give the nameless one a name.
    return pl.DataFrame({"": order} | {column.name: column for column in body})
