"""The result of scoring a benchmark."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl
from polars import col

from praxigram.study import Result
from praxigram.study.export import as_latex, as_markdown

STATISTICS = {"iqm": "IQM", "mean": "Mean", "median": "Median", "optimality_gap": "Optimality gap"}


@dataclass(frozen=True)
class Standing:
    """What normalised scores tell. Interval ends are null where the runs allow no interval.

    Attributes
    ----------
    behaviours
        The name of each behaviour, by its code.
    competency
        operator, behaviour, score, low, high, tasks_run and tasks. A behaviour that an operator
        never ran has no score.
    aggregates
        operator, statistic, value, low, high and tasks.
    comparable
        Whether the aggregates, profiles and curves of all operators rest on the same tasks.
    differences
        operator, versus, statistic ("iqm" or "competency"), behaviour, difference, low, high,
        tasks, p (corrected for the number of comparisons) and supported.
    task_scores, run_scores
        The normalised scores, as means per task and per run.
    profiles
        operator, threshold, share (of runs above it), low and high.
    curves
        operator, timestep, iqm, low and high. Empty without timesteps.
    weakest
        operator, behaviour, score, and the tasks that hold it down with their scores, worst first.
    """

    behaviours: Mapping[str, str]
    competency: pl.DataFrame
    aggregates: pl.DataFrame
    comparable: bool
    differences: pl.DataFrame
    task_scores: pl.DataFrame
    run_scores: pl.DataFrame
    profiles: pl.DataFrame
    curves: pl.DataFrame
    weakest: pl.DataFrame

    @property
    def bcs_stats(self) -> pl.DataFrame:
        """A row for each behaviour and a column for each operator, as CREW's bcs.py has it."""
        scores = {
            operator: rows["score"]
            for (operator,), rows in self.competency.partition_by("operator", as_dict=True).items()
        }
        first = "Behaviour"
        while first in scores:
            first += " "
        return pl.DataFrame({first: list(self.behaviours), **dict(sorted(scores.items()))})


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CompetencyResult(Result):
    """Competencies, aggregates and comparisons of the operators of a benchmark.

    Attributes
    ----------
    operators
        Best first, without the baseline operators.
    improvement
        operator, versus, probability, low, high and tasks, for both orders of each pair.
    standing
        All the rest. None without baselines and targets.
    """

    name = "competency"
    title = "Competency"

    operators: tuple[str, ...]
    improvement: pl.DataFrame
    standing: Standing | None

    def tables(self) -> dict[str, pl.DataFrame]:
        if (standing := self.standing) is None:
            return {"improvement": self.improvement}
        tables = {
            "competency": standing.competency,
            "aggregates": standing.aggregates,
            "improvement": self.improvement,
            "bcs_stats": standing.bcs_stats,
            "differences": standing.differences,
            "task_scores": standing.task_scores,
            "run_scores": standing.run_scores,
            "performance_profiles": standing.profiles,
        }
        return tables | ({"sample_efficiency": standing.curves} if standing.curves.height else {})

    def figures(self) -> dict[str, Any]:
        if self.standing is None:
            return {}
        iqm = self.standing.aggregates.filter(statistic="iqm")
        return {
            "iqm": dict(iqm.select("operator", "value").iter_rows()),
            "supported_differences": self.standing.differences["supported"].sum(),
        }

    def documents(self) -> dict[str, str]:
        return {
            f"{name}.{ending}": write(table, caption=caption)
            for name, (table, caption) in self._for_print().items()
            for ending, write in (("tex", as_latex), ("md", as_markdown))
        }

    def _for_print(self) -> dict[str, tuple[pl.DataFrame, str]]:
        intervals = "Brackets hold 95% stratified bootstrap intervals, where the runs allow one."
        printed = {}
        if standing := self.standing:
            cells = _with_cells(standing.competency, "score")
            partial = col("tasks_run") < col("tasks")
            covered = pl.format("{} ({}/{})", "cell", "tasks_run", "tasks")
            cells = cells.with_columns(cell=pl.when(partial).then(covered).otherwise("cell"))
            printed["competency"] = (
                _wide(cells, "behaviour"),
                f"Behavioural competency scores. {intervals}"
                + " Parentheses count the tasks run." * cells.select(partial.any()).item(),
            )
            cells = _with_cells(standing.aggregates, "value")
            printed["aggregates"] = (
                _wide(cells.with_columns(col("statistic").replace(STATISTICS)), "statistic"),
                f"Aggregates of normalised scores. {intervals}",
            )
        if self.improvement.height:
            cells = _with_cells(self.improvement, "probability")
            printed["improvement"] = (
                cells.select(Operator="operator", Versus="versus", Probability="cell"),
                f"Probability of improvement. {intervals}",
            )
        return printed


def _with_cells(table: pl.DataFrame, value: str) -> pl.DataFrame:
    cells = [
        None
        if point is None
        else (f"{point:z.2f}" + ("" if low is None else f" [{low:z.2f}, {high:z.2f}]"))
        for point, low, high in table.select(value, "low", "high").iter_rows()
    ]
    return table.with_columns(cell=pl.Series(cells, dtype=pl.String).str.replace_all("-", "−"))


def _wide(cells: pl.DataFrame, across: str) -> pl.DataFrame:
    # The space keeps this title apart from a behaviour of the same name, and is not printed.
    first = " Operator"
    return cells.rename({"operator": first}).pivot(across, index=first, values="cell")
