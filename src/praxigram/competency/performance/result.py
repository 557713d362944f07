"""The result of summarising performance, and its tables as CREW's `data_analysis.py` has them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
from polars import col

from praxigram.competency.outcomes import Outcomes
from praxigram.competency.performance.runs import rate_of
from praxigram.study import Finding, Result


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PerformanceResult(Result):
    """Scores, run lengths and usage, for each operator and task.

    Attributes
    ----------
    runs
        run, operator, task, score and the usage totals; where the data has timesteps, run_length
        and each total per timestep (rate_...); then agents, if the task has a fixed team.
    summary
        task, operator, metric (a column of `runs`), runs, mean, sd (of a sample), min, max.
    leads
        task, operator, shared, p (corrected) and clear: who has the best mean score on each task
        that several operators ran, whether with others, and whether by more than chance.
    costs
        task, cost ("tokens" or "calls"), operator, runs, and the mean, min and max of that cost
        (cost_mean, ...) and of the score (score_mean, ...), over the runs that have both.
    rates
        operator, metric, runs, mean, sd (of a population), min, max: over the runs of all tasks.
    by_agents
        agents, operator, metric, runs, mean, sd (of a sample), min, max: the rates by team size.
    curves
        task, operator, metric, timestep, mean, min, max. Empty if the data has no timesteps.
    usage
        Which of cumulative_api_calls, cumulative_input_tokens and cumulative_output_tokens the
        data has.
    thinned
        The tasks whose curves hold only some of their timesteps.
    notes
        How rows were combined into runs.
    outcomes
        The runs as they were read, so that competency scores need not read them again.
    """

    name = "performance"
    title = "Performance"

    runs: pl.DataFrame
    summary: pl.DataFrame
    leads: pl.DataFrame
    costs: pl.DataFrame
    rates: pl.DataFrame
    by_agents: pl.DataFrame
    curves: pl.DataFrame
    usage: tuple[str, ...]
    thinned: tuple[str, ...]
    notes: tuple[Finding, ...]
    outcomes: Outcomes

    @property
    def operators(self) -> list[str]:
        """The operators, in the order of the tables."""
        return self.runs["operator"].unique().sort().to_list()

    def tables(self) -> dict[str, pl.DataFrame]:
        """Those of CREW's tables that the data allows, and two tidy ones in full precision."""
        tables = {"final_score_stats": _final_score_stats(self.summary)}
        if self.rates.height:
            tables["rate_stats"] = _rate_stats(self.rates, self.usage)
        for metric in self.usage:
            table = _versus_agents(self.by_agents, metric, self.operators)
            if table.height:
                tables[f"{metric}_vs_agents"] = table
        return tables | {"performance_runs": self.runs, "performance_summary": self.summary}

    def figures(self) -> dict[str, Any]:
        """How many runs, operators and tasks were summarised."""
        return {
            "runs": self.runs.height,
            "operators": self.runs["operator"].n_unique(),
            "tasks": self.runs["task"].n_unique(),
        }


def _final_score_stats(summary: pl.DataFrame) -> pl.DataFrame:
    """Tasks by operators: the mean and the sample standard deviation of the final scores."""
    scores = summary.filter(metric="score").select("task", "operator", "mean", "sd")
    cells = {(task, who): _spread(mean, sd) for task, who, mean, sd in scores.iter_rows()}
    return _grid(cells, scores["task"], scores["operator"])


def _rate_stats(rates: pl.DataFrame, usage: Sequence[str]) -> pl.DataFrame:
    """Operators by usage metrics: the mean and the population standard deviation of the rates."""
    rows = rates.select("operator", "metric", "mean", "sd").iter_rows()
    cells = {(operator, metric): _spread(mean, sd) for operator, metric, mean, sd in rows}
    named = {(who, name): cells.get((who, rate_of(name))) for who, _ in cells for name in usage}
    return _grid(named, rates["operator"], usage)


def _versus_agents(by_agents: pl.DataFrame, metric: str, operators: Iterable[str]) -> pl.DataFrame:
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
