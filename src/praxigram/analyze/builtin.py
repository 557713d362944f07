"""Praxigram's own analyses, registered as a plug-in's would be, in the order of their results."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from praxigram.analyze import profiles
from praxigram.analyze.comparison import compare_if_allowed
from praxigram.analyze.competency import allows_competency, competency_results
from praxigram.analyze.learning import allows_learning, fit_learning
from praxigram.analyze.measuring import has_hands, likely_driver, measure_runs
from praxigram.analyze.registry import Outcome, register_analysis
from praxigram.analyze.reliability import allows_reliability, assess_reliability
from praxigram.analyze.scored_runs import score_measures
from praxigram.analyze.standard import check_standard
from praxigram.analyze.summary import summary_of_runs
from praxigram.competency import PerformanceResult, summarize_performance
from praxigram.gaze import analyze_gaze, has_gaze
from praxigram.metrics import MetricsResult, compute_metrics
from praxigram.study import Result, Study
from praxigram.suites import Suite

if TYPE_CHECKING:
    from praxigram.skill import SkillResult

_MOST_RUNS_TO_SUMMARISE = 20


@register_analysis("shape", label="shape models")
def _shape(study: Study, seed: int, jobs: int | None) -> Result | None:
    if not study.has("tracks") and not study.has("landmarks"):
        return None
    from praxigram.shapes import fit_or_measure

    return fit_or_measure(study, driver=likely_driver(study), seed=seed, jobs=jobs)


register_analysis("metrics", label="metrics", when=profiles.holds_logs)(compute_metrics)
register_analysis("performance", label="performance results", needs=["scores"])(
    summarize_performance
)
register_analysis("gaze", label="results on gaze", when=has_gaze)(analyze_gaze)
register_analysis("reliability", label="reliabilities", when=allows_reliability)(assess_reliability)
register_analysis("learning", label="learning curves", when=allows_learning)(fit_learning)


@register_analysis("competency", label="competency scores", when=allows_competency)
def _competency(
    study: Study,
    suite: Suite | str | Path | None,
    references: Any,
    seed: int,
    jobs: int | None,
    metrics: MetricsResult | None = None,
    performance: PerformanceResult | None = None,
) -> tuple[Result, ...]:
    known: dict[str, Any] = {"metrics": metrics, "performance": performance}
    return competency_results(
        study, **known, suite=suite, references=references, seed=seed, jobs=jobs
    )


def _allows_skill(study: Study) -> bool:
    """Without steps, a recording's length may mean nothing, so something must point to a task."""
    if study.has("steps") or "steps" in study.tables or not study.has("signals"):
        return study.has("steps")
    timed = study.runs.height > 1 and any(study.meets([f"runs.{n}"]) for n in ("grade", "duration"))
    return (timed or has_hands(study)) and not (study.has("events") or study.has("scores"))


@register_analysis("skill", label="skill results", when=_allows_skill)
def _skill(study: Study, seed: int, jobs: int | None) -> Result:
    from praxigram.skill import assess_skill

    return assess_skill(study, seed=seed, jobs=jobs)


@register_analysis("tasks", label="task models", needs=["steps"])
def _tasks(study: Study, seed: int, jobs: int | None, skill: SkillResult | None = None) -> Result:
    from praxigram.tasks import learn_task

    return learn_task(study, skill=skill or False, seed=seed, jobs=jobs)


@register_analysis("signals", label="summaries of the recordings", needs=["signals"])
def _signals(study: Study, skill: SkillResult | None = None) -> Result | None:
    if skill and skill.recordings:  # Its findings are among those of skill.
        return replace(skill.recordings, facts=(), omissions=())
    from praxigram.skill import summarize_signals

    return None if study.has("steps") else summarize_signals(study)


@register_analysis("profiles", label="profiles")
def _profiles(
    study: Study,
    suite: Suite | str | Path | None,
    columns: Sequence[str] | None,
    label: str | None,
    seed: int,
    jobs: int | None,
    metrics: MetricsResult | None = None,
) -> Result | None:
    only_runs = not any(study.has(table) for table in study.tables if table != "runs")
    in_runs = (only_runs or study.own_measures) and not profiles.holds_logs(study)
    if metrics.table.height if metrics else in_runs:
        return profiles.find_profiles(
            study, metrics=metrics, suite=suite, columns=columns, label=label, seed=seed, jobs=jobs
        )
    return None


@register_analysis("profiles_from_scores", label="profiles from scores")
def _profiles_from_scores(
    study: Study,
    performance: PerformanceResult,
    suite: Suite | str | Path | None,
    columns: Sequence[str] | None,
    label: str | None,
    seed: int,
    jobs: int | None,
) -> Result | None:
    measures = score_measures(study, performance, suite)
    return profiles.profiles_if_allowed(
        measures, columns=columns, label=label, seed=seed, jobs=jobs
    )


@register_analysis("profiles_from_skill", label="profiles from skill features")
def _profiles_from_skill(
    skill: SkillResult,
    columns: Sequence[str] | None,
    label: str | None,
    seed: int,
    jobs: int | None,
) -> Result | None:
    return profiles.profiles_if_allowed(
        skill.measures, columns=columns, label=label, seed=seed, jobs=jobs
    )


register_analysis("standard", label="results of the standard", when=lambda study: study.standard)(
    check_standard
)


@register_analysis("tasks_from_events", label="task models from labelled events")
def _tasks_from_events(study: Study, seed: int, jobs: int | None) -> Result | None:
    if not study.has("events"):
        return None
    from praxigram.tasks import events_allow_tasks, learn_task

    return learn_task(study, seed=seed, jobs=jobs) if events_allow_tasks(study) else None


@register_analysis("summary", label="summaries of the runs")
def _summary(
    study: Study, profiles: Result | None = None, learning: Result | None = None
) -> Outcome | None:
    small = set(study.tables) == {"runs"} and study.runs.height <= _MOST_RUNS_TO_SUMMARISE
    return summary_of_runs(measure_runs(study)) if small and not (profiles or learning) else None


register_analysis("compare", label="comparisons")(compare_if_allowed)
