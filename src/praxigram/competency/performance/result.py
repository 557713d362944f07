"""The result of summarising performance."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from praxigram.competency.outcomes import Outcomes
from praxigram.competency.performance import layouts
from praxigram.study import Result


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
        Sentences on how rows were combined into runs.
    outcomes
        The runs as they were read, so that competency scores need not read them again.
    """

    name = "performance"
    title = "Performance"

    runs: pl.DataFrame
    summary: pl.DataFrame
    rates: pl.DataFrame
    by_agents: pl.DataFrame
    curves: pl.DataFrame
    usage: tuple[str, ...]
    thinned: tuple[str, ...]
    notes: tuple[str, ...]
    outcomes: Outcomes

    @property
    def operators(self) -> list[str]:
        """The operators, in the order of the tables."""
        return self.runs["operator"].unique().sort().to_list()

    def tables(self) -> dict[str, pl.DataFrame]:
        """Those of CREW's tables that the data allows, and two tidy ones in full precision."""
        tables = {"final_score_stats": layouts.final_score_stats(self.summary)}
        if self.rates.height:
            tables["rate_stats"] = layouts.rate_stats(self.rates, self.usage)
        for metric in self.usage:
            table = layouts.versus_agents(self.by_agents, metric, self.operators)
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
