"""The result of scoring a benchmark."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.study import Result
from praxigram.study.export import as_latex, as_markdown

STATISTICS = {"iqm": "IQM", "mean": "Mean", "median": "Median", "optimality_gap": "Optimality gap"}
TITLES = STATISTICS | {"success_rate": "Success rate"}
_INTERVALS = {
    "small-sample": "small-sample interval",
    "percentile": "stratified percentile bootstrap interval",
}


@dataclass(frozen=True)
class Standing:
    """What normalised scores tell. Interval ends are null where the runs allow no interval.

    Attributes
    ----------
    behaviours
        The name of each behaviour, by its code.
    meanings
        What each behaviour rests on, in a sentence or two.
    competency
        operator, behaviour, score, low, high, tasks_run and tasks. A behaviour that an operator
        never ran has no score.
    aggregates
        operator, statistic, value, low, high and tasks.
    comparable
        Whether the aggregates, profiles and curves of all operators rest on the same tasks.
    differences
        operator, versus, statistic ("iqm" or "competency"), behaviour, difference, low, high,
        tasks, p (corrected for the number of comparisons), supported and p_uncorrected, which
        goes with the interval.
    task_scores, run_scores
        The normalised scores, as means per task and per run.
    profiles
        operator, threshold, share (of runs above it), low and high.
    curves
        operator, timestep, iqm, low and high. Empty without timesteps.
    weakest
        operator, behaviour, score, the tasks that hold it down with their scores (worst first),
        and level_with, the other behaviours that could as well be the weakest.
    """

    behaviours: Mapping[str, str]
    meanings: Mapping[str, str]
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
    def statistic(self) -> str:
        """The aggregate that leads, and ranks the operators."""
        return str(self.aggregates["statistic"][0])

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        tables = {
            "competency": self.competency,
            "aggregates": self.aggregates,
            "differences": self.differences,
            "task_scores": self.task_scores,
            "run_scores": self.run_scores,
        }
        if self.profiles.height:
            tables |= {"bcs_stats": self.bcs_stats, "performance_profiles": self.profiles}
        return tables | ({"sample_efficiency": self.curves} if self.curves.height else {})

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


@dataclass(frozen=True)
class RateStanding(Standing):
    """What scores from 0 to 1 tell. The leading statistic is "success_rate" or "mean".

    `aggregates` also has standard_error. `differences` has that, and wins and losses (the tasks
    on which each side did better) and tasks_needed (to find such a difference, 4 times in 5).

    Attributes
    ----------
    sampled
        Whether the intervals take the tasks as a sample of others like them.
    clusters
        How many clusters those tasks were sampled in, or 0 if they were sampled one by one.
    leads
        operator, behaviour, runs, score, lead (over the mean of the others) and p_corrected.
    members
        behaviour and task.
    """

    sampled: bool
    clusters: int
    leads: pl.DataFrame
    members: pl.DataFrame


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CompetencyResult(Result):
    """Competencies, aggregates and comparisons of the operators of a benchmark.

    Attributes
    ----------
    operators
        Best first, without the baseline operators.
    improvement
        operator, versus, probability, low, high and tasks, for both orders of each pair. Only a
        benchmark has it.
    standing
        All the rest. None without baselines and targets.
    kinds
        "person" or "agent", for the operators of whom the study says so.
    errors, costs, task_difficulty
        A benchmark's tables of those names. The first two are empty if the data has none.
    tabled
        The operators of the scores table, in the order of `PerformanceResult.operators`.
    """

    name = "competency"
    title = "Competency"

    operators: tuple[str, ...]
    standing: Standing | None
    improvement: pl.DataFrame = field(default_factory=pl.DataFrame)
    kinds: Mapping[str, str] = field(default_factory=dict)
    tabled: tuple[str, ...] = ()
    errors: pl.DataFrame = field(default_factory=pl.DataFrame)
    costs: pl.DataFrame = field(default_factory=pl.DataFrame)
    task_difficulty: pl.DataFrame = field(default_factory=pl.DataFrame)

    @property
    def competency(self) -> pl.DataFrame:
        """Each operator's score in each behaviour, with the behaviour's name."""
        standing = self._scaled()
        name = col("behaviour").replace(dict(standing.behaviours))
        return self._marked(standing.competency.with_columns(behaviour_name=name))

    @property
    def aggregates(self) -> pl.DataFrame:
        """Each operator's scores over all tasks."""
        return self._marked(self._scaled().aggregates)

    @property
    def differences(self) -> pl.DataFrame:
        """The differences between pairs of operators, and which of them the data supports."""
        return self._scaled().differences

    @property
    def interval_name(self) -> str:
        """What a caption calls an interval of this result."""
        if isinstance(self.standing, RateStanding):
            return "task-clustered interval" if self.standing.sampled else "fixed-task interval"
        return _INTERVALS.get(self.settings.get("interval", ""), "interval")

    def tables(self) -> dict[str, pl.DataFrame]:
        if self.standing is None:
            return {"improvement": self._marked(self.improvement)}
        tables = {"competency": self.competency, "aggregates": self.aggregates}
        tables |= {"improvement": self.improvement} if self.improvement.width else {}
        more = {"errors": self.errors, "costs": self.costs, "task_difficulty": self.task_difficulty}
        more = {name: table for name, table in more.items() if table.height}
        return tables | self.standing.tables() | tables | more

    def figures(self) -> dict[str, Any]:
        if self.standing is None:
            return {}
        statistic = self.standing.statistic
        values = self.standing.aggregates.filter(statistic=statistic)
        return {
            statistic: dict(values.select("operator", "value").iter_rows()),
            "supported_differences": self.standing.differences["supported"].sum(),
        }

    def _scaled(self) -> Standing:
        if self.standing is None:
            raise InputError(
                "These scores have no scale, so there is only `improvement`. Give references= "
                "or suite= for the rest."
            )
        return self.standing

    def _marked(self, table: pl.DataFrame) -> pl.DataFrame:
        if not self.kinds:
            return table
        return table.with_columns(
            kind=col("operator").replace_strict(dict(self.kinds), default=None)
        )

    def documents(self) -> dict[str, str]:
        return {
            f"{name}.{ending}": write(table, caption=caption)
            for name, (table, caption) in self._for_print().items()
            for ending, write in (("tex", as_latex), ("md", as_markdown))
        }

    def _for_print(self) -> dict[str, tuple[pl.DataFrame, str]]:
        intervals = f"Brackets hold 95% {self.interval_name}s, where the runs allow one."
        printed = {}
        if standing := self.standing:
            cells = _with_cells(standing.competency, "score")
            partial = col("tasks_run") < col("tasks")
            covered = pl.format("{} ({}/{})", "cell", "tasks_run", "tasks")
            cells = cells.with_columns(cell=pl.when(partial).then(covered).otherwise("cell"))
            key = "; ".join(f"{c}: {name}" for c, name in standing.behaviours.items() if c != name)
            printed["competency"] = (
                _wide(cells, "behaviour"),
                f"Behavioural competency scores{f' ({key})' * bool(key)}. {intervals}"
                + " Parentheses count the tasks run." * cells.select(partial.any()).item(),
            )
            cells = _with_cells(standing.aggregates, "value")
            printed["aggregates"] = (
                _wide(cells.with_columns(col("statistic").replace(TITLES)), "statistic"),
                "Aggregates of normalised scores. "
                + "IQM is the interquartile mean. " * ("iqm" in cells["statistic"])
                + intervals,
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
