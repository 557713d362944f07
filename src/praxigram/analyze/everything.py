"""Run every analysis that a study allows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import polars as pl

from praxigram.analyze import profiles
from praxigram.analyze.analysis import Analysis
from praxigram.analyze.competency import allows_competency, competency_results
from praxigram.analyze.learning import fit_learning, has_repeats
from praxigram.analyze.operators import OperatorsResult, join_operators
from praxigram.analyze.suggestions import suggest
from praxigram.competency import PerformanceResult, summarize_performance
from praxigram.errors import InputError
from praxigram.metrics import compute_metrics
from praxigram.shapes import fit_shape
from praxigram.skill import SkillResult, assess_skill, summarize_signals
from praxigram.study import Result, Study
from praxigram.study.attempts import Attempts
from praxigram.suites import Suite
from praxigram.tasks import events_allow_tasks, learn_task

Outcome = TypeVar("Outcome", bound=Result)

_OPERATOR_PAGES = "pages for the operators"
_DRIVERS = {"driver", "dog", "sheepdog", "robot", "predator", "pursuer"}


def analyze_study(
    study: Study,
    *,
    suite: Suite | str | Path | None = None,
    references: pl.DataFrame | str | Path | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Analysis:
    """Run every analysis that the data allows, each with its defaults, and join the results.

    Analyses also run on what others supply: profiles of agents' runs and of skill features,
    competencies from metrics, and task models from labelled events. One that cannot run is listed
    in `Analysis.skipped`, and does not cost the others.

    Parameters
    ----------
    suite, references
        What the operators are scored on, as for `score_competency`.
    seed
        The same seed gives the same results.
    jobs
        The number of workers, by default one per core. It never changes the results.

    Raises
    ------
    InputError
        If no analysis can run.
    """
    plan = _Plan(study, seed, jobs)
    if study.has("tracks") or study.has("landmarks"):
        plan.run("shape models", fit_shape, driver=_driver(study))
    logged = profiles.holds_logs(study)
    metrics = plan.keep("metrics", partial(compute_metrics, study)) if logged else None
    performance = None
    if study.has("scores"):
        summary = partial(summarize_performance, study, suite=suite)
        performance = plan.keep("performance results", summary)
    drawn = {"metrics": metrics, "performance": performance, "suite": suite}
    if has_repeats(study.runs):
        plan.run("learning curves", fit_learning, **drawn)
    if allows_competency(study, metrics, suite):
        plan.run_several("competency scores", competency_results, references=references, **drawn)
    skill = _procedures(plan)
    if metrics and metrics.table.height:
        plan.run("profiles", profiles.find_profiles, metrics=metrics)
    elif not logged and not any(study.has(table) for table in study.tables if table != "runs"):
        plan.run("profiles", profiles.find_profiles)
    _crossings(plan, performance, skill, suite)
    if not plan.results:
        raise InputError(" ".join(dict.fromkeys(each.reason for each in plan.attempt.skipped)))
    analysis = Analysis(study, tuple(plan.results), tuple(plan.attempt.skipped))
    analysis = with_operators(analysis, suite=suite)
    return replace(analysis, suggestions=suggest(analysis))


def with_operators(analysis: Analysis, *, suite: Suite | str | Path | None = None) -> Analysis:
    """Add what the results say of each operator, unless that was tried or none is named."""
    study = analysis.study
    about_runs = study.runs["operator"].count() and any(
        result.name not in ("shape", "signals") for result in analysis.results
    )
    failed = any(_OPERATOR_PAGES in each.items for each in analysis.skipped)
    if analysis.first(OperatorsResult) or failed or not about_runs:
        return analysis
    attempt = Attempts()
    join = partial(join_operators, study, analysis.results, suite=suite)
    joined = attempt(_OPERATOR_PAGES, join)
    more = (replace(joined, source=study),) if joined else ()
    return replace(analysis, results=(*analysis.results, *more)).lacking(attempt.skipped)


class _Plan:
    """The analyses of one study so far."""

    def __init__(self, study: Study, seed: int, jobs: int | None) -> None:
        self.study = study
        self.attempt = Attempts()
        self.results: list[Result] = []
        self._common = {"seed": seed, "jobs": jobs}

    def keep(self, name: str, work: Callable[[], Outcome]) -> Outcome | None:
        if (result := self.attempt(name, work)) is not None:
            self.results.append(replace(result, source=self.study))
        return result

    def run(self, name: str, analysis: Callable[..., Outcome], **options: object) -> Outcome | None:
        return self.keep(name, partial(analysis, self.study, **options, **self._common))

    def run_several(
        self, name: str, analysis: Callable[..., Sequence[Result]], **options: object
    ) -> None:
        results = self.attempt(name, partial(analysis, self.study, **options, **self._common))
        self.results += (replace(result, source=self.study) for result in results or ())


def _procedures(plan: _Plan) -> SkillResult | None:
    if not plan.study.has("steps"):
        if plan.study.has("signals"):
            plan.keep("summaries of the recordings", partial(summarize_signals, plan.study))
        return None
    skill = plan.run("skill results", assess_skill)
    plan.run("task models", learn_task, skill=skill or False)
    return skill


def _crossings(
    plan: _Plan,
    performance: PerformanceResult | None,
    skill: SkillResult | None,
    suite: Suite | str | Path | None,
) -> None:
    if performance and profiles.scores_allow_profiles(performance, plan.study):
        plan.run(
            "profiles from scores",
            profiles.profiles_from_scores,
            performance=performance,
            suite=suite,
        )
    if skill and profiles.skill_allows_profiles(skill):
        plan.run("profiles from skill features", profiles.profiles_from_skill, skill=skill)
    if events_allow_tasks(plan.study):
        plan.run("task models from labelled events", learn_task)


def _driver(study: Study) -> str | None:
    """The one role whose name says that it drives the others, if the tracks have such."""
    if not study.has("tracks") or "role" not in study.table("tracks").columns:
        return None
    roles = set(study.table("tracks")["role"].drop_nulls().unique().str.to_lowercase())
    drivers = roles & _DRIVERS
    return drivers.pop() if len(drivers) == 1 < len(roles) else None
