"""The results that have something to say of operators, found among whatever there is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from praxigram.analyze import kinds
from praxigram.competency import CompetencyResult, PerformanceResult
from praxigram.competency.scoring.result import Standing
from praxigram.learning import LearningResult
from praxigram.metrics import MetricsResult
from praxigram.standards import StandardResult
from praxigram.study import RUN_KEYS, Measures, Result, Study
from praxigram.suites.loading import FOR_METRICS

if TYPE_CHECKING:
    from praxigram.profiles import AssignResult, ProfilesResult
    from praxigram.skill import SkillResult
    from praxigram.tasks import CheckResult, TaskResult

Placed: TypeAlias = "ProfilesResult | AssignResult"
Kind = TypeVar("Kind", bound=Result)

# Of the other mission measures, an idle pilot keeps the fleet for a while, and the rest are
# products that would not say what to change.
_ADVISED = ("share_found", "effective_responses")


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

    study: Study
    metrics: MetricsResult | None
    placed: tuple[Placed, ...]
    competencies: tuple[CompetencyResult, ...]
    benchmark: CompetencyResult | None
    performance: PerformanceResult | None
    skill: SkillResult | None
    tasks: TaskResult | None
    checks: CheckResult | None
    learning: LearningResult | None
    standard: StandardResult | None

    @classmethod
    def among(cls, study: Study, results: Sequence[Result]) -> Sources:
        """Sort the results by kind."""
        own = [result for result in results if not result.basis]
        return cls(
            study=study,
            metrics=_first(results, MetricsResult),
            placed=tuple(filter(kinds.PLACED.holds, results)),
            competencies=tuple(r for r in results if isinstance(r, CompetencyResult)),
            benchmark=_first([r for r in results if r.basis != "metrics"], CompetencyResult),
            performance=_first(results, PerformanceResult),
            skill=kinds.SKILL.first(results),
            tasks=kinds.TASKS.first(own),
            checks=kinds.CHECKS.first(results),
            learning=_first(results, LearningResult),
            standard=_first(results, StandardResult),
        )

    def own_suite(self) -> Standing | None:
        """The competencies from metrics, if the user's own suite defined them."""
        scored = (r for r in self.competencies if r.basis == "metrics")
        return next((r.standing for r in scored if r.settings["suite"] != FOR_METRICS), None)

    @cached_property
    def measures(self) -> Measures | None:
        """The measures of runs to compare operators on. Scores and steps have their own ways."""
        if self.metrics:
            measures, table = self.metrics.measures, self.metrics.table
            own = set(self.study.runs.columns)
            more = [n for n in _ADVISED if n in table and n not in own and table[n].count()]
            return measures.choose([*measures.names, *more])
        if self.learning and not self.study.has("scores") and not self.skill:
            return self.learning.followed
        if placed := next((result for result in self.placed if not result.basis), None):
            table = placed.assignments.select(RUN_KEYS).hstack(placed.values)
            return Measures.of(self.study, table, placed.measures)
        return None


def _first(results: Sequence[Result], kind: type[Kind]) -> Kind | None:
    return next((result for result in results if isinstance(result, kind)), None)
