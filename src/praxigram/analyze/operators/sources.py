"""The results that have something to say of operators, found among whatever there is."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import polars as pl

from praxigram.competency import CompetencyResult, PerformanceResult
from praxigram.competency.scoring.result import Standing
from praxigram.errors import InputError
from praxigram.learning import LearningResult
from praxigram.metrics import MetricsResult
from praxigram.profiles import AssignResult, ProfilesResult
from praxigram.skill import SkillResult
from praxigram.study import Result
from praxigram.study.measure import Measure
from praxigram.study.trials import count_trials
from praxigram.suites.loading import FOR_METRICS
from praxigram.tasks import CheckResult, TaskResult

Kind = TypeVar("Kind", bound=Result)
Placed = ProfilesResult | AssignResult


@dataclass(frozen=True)
class Sources:
    """The first result of each kind, or None.

    Attributes
    ----------
    placed
        Every result that puts runs in profiles, whether or not these are distinct.
    competencies, benchmark
        All competency scores, and the first that rest on the scores of tasks, not on metrics.
    tasks
        Only a model of steps. The order of labelled events is no procedure to be held to.
    """

    metrics: MetricsResult | None
    placed: tuple[Placed, ...]
    competencies: tuple[CompetencyResult, ...]
    benchmark: CompetencyResult | None
    performance: PerformanceResult | None
    skill: SkillResult | None
    tasks: TaskResult | None
    checks: CheckResult | None
    learning: LearningResult | None

    @classmethod
    def among(cls, results: Sequence[Result]) -> "Sources":
        """Sort the results by kind."""
        own = [result for result in results if not result.basis]
        return cls(
            metrics=_first(results, MetricsResult),
            placed=tuple(result for result in results if isinstance(result, Placed)),
            competencies=tuple(r for r in results if isinstance(r, CompetencyResult)),
            benchmark=_first([r for r in results if r.basis != "metrics"], CompetencyResult),
            performance=_first(results, PerformanceResult),
            skill=_first(results, SkillResult),
            tasks=_first(own, TaskResult),
            checks=_first(results, CheckResult),
            learning=_first(results, LearningResult),
        )

    def own_suite(self) -> Standing | None:
        """The competencies from metrics, if the user's own suite defined them."""
        scored = (r for r in self.competencies if r.basis == "metrics")
        return next((r.standing for r in scored if r.settings["suite"] != FOR_METRICS), None)

    def measures(self) -> list[tuple[Measure, pl.DataFrame]]:
        """Each measure of a run, with a table of operator, task, trial (a number) and value."""
        if self.metrics:
            runs, values, traits = (
                self.metrics.table,
                self.metrics.table,
                self.metrics.measures.described,
            )
        elif placed := next((result for result in self.placed if not result.basis), None):
            runs, values, traits = placed.assignments, placed.values, placed.measures
        else:
            return []
        keys = with_trials(runs).select("operator", "task", "trial")
        return [(t, keys.with_columns(value=values[t.name].cast(pl.Float64))) for t in traits]


def with_trials(runs: pl.DataFrame) -> pl.DataFrame:
    """The runs with a `trial` that is a number, or null. Dates and labels give their order."""
    if "trial" in runs.columns and runs["trial"].dtype.is_numeric():
        return runs.cast({"trial": pl.Float64})
    trials = pl.repeat(None, runs.height, dtype=pl.Float64, eager=True)
    if "trial" in runs.columns:
        rows = (runs["operator"].is_not_null() & runs["trial"].is_not_null()).arg_true()
        if len(rows):
            placed = runs[rows].select("operator", "trial", false_start=False)
            # Learning curves report trials that have no order.
            with suppress(InputError):
                trials = trials.scatter(rows, count_trials(placed))
    return runs.with_columns(trial=trials)


def _first(results: Sequence[Result], kind: type[Kind]) -> Kind | None:
    return next((result for result in results if isinstance(result, kind)), None)
