"""Which sections a report has, and in what order."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from praxigram.analyze import Analysis
from praxigram.analyze.operators import OperatorsResult
from praxigram.capture import CaptureResult
from praxigram.competency import CompetencyResult, PerformanceResult
from praxigram.learning import LearningResult
from praxigram.metrics import MetricsResult
from praxigram.profiles import AssignResult, ProfilesResult
from praxigram.report.blocks import Place, Section, Spec
from praxigram.report.roster import roster_of
from praxigram.report.sections import (
    appendix,
    assignments,
    capture,
    checks,
    competency,
    findings,
    folding,
    glossary,
    learning,
    metrics,
    operators,
    outside_label,
    paths,
    performance,
    profiles,
    runs,
    shape,
    shortlist,
    skill,
    strays,
    task,
)
from praxigram.report.sections.skill import signals
from praxigram.shapes import ShapeResult
from praxigram.skill import SignalsResult, SkillResult
from praxigram.study import Result
from praxigram.study.attempts import Attempts
from praxigram.tasks import CheckResult, TaskResult


def _profiles_and_uses(result: ProfilesResult, analysis: Analysis) -> Iterable[Section]:
    own = [*profiles.sections(result, analysis), *outside_label.sections(result)]
    for section in (*own, *paths.sections(result)):
        # Groups that are no profiles describe the runs, and must not lead the reader's way.
        behind = result.evidence.verdict == "none" and section.place == Place.RESULTS
        yield replace(section, place=Place.CROSSED) if behind and not result.basis else section
    yield from shortlist.sections(result)


_REGISTRY: dict[type[Result], Callable[[Any, Analysis], Iterable[Section]]] = {
    MetricsResult: metrics.sections,
    AssignResult: assignments.sections,
    ProfilesResult: _profiles_and_uses,
    PerformanceResult: performance.sections,
    CompetencyResult: competency.sections,
    LearningResult: learning.sections,
    OperatorsResult: operators.sections,
    SkillResult: skill.sections,
    SignalsResult: signals.sections,
    TaskResult: task.sections,
    ShapeResult: shape.sections,
    CheckResult: checks.sections,
    CaptureResult: capture.sections,
}
"""For each kind of result, what turns one into sections. It may look at the other results."""

_PICTURES: dict[type[Result], Callable[[Any], dict[str, Spec]]] = {
    PerformanceResult: performance.pictures,
    CompetencyResult: competency.pictures,
}
"""For the results that are also saved as PNG files, what gives their charts by file name."""


_TITLES: dict[type[Result], str] = {
    CaptureResult: "What the recordings show",
    SignalsResult: "What the recordings show",
    ShapeResult: "How the shape varies",
    TaskResult: "How the task is done",
    CheckResult: "What went wrong in the runs",
    SkillResult: "Who is skilled, and which steps are hard",
    AssignResult: "Where the new runs belong",
    ProfilesResult: "What kinds of operator there are",
    CompetencyResult: "What each operator is good at",
    LearningResult: "How the operators change with practice",
}


def report_title(analysis: Analysis) -> str:
    """The question that the report answers."""
    asked = analysis.asked
    title = _TITLES.get(type(asked[0])) if len(asked) == 1 else None
    return title or "How the operators did"


def picture_charts(analysis: Analysis) -> dict[str, Spec]:
    """The charts to save as pictures, by file name."""
    return {
        analysis.folder(result) + name: chart
        for result in analysis.results
        if type(result) in _PICTURES
        for name, chart in _PICTURES[type(result)](result).items()
    }


def report_sections(analysis: Analysis, attempt: Attempts | None = None) -> list[Section]:
    """Each result's own sections, and those that join the results, in the reader's order.

    A part that cannot be drawn is named among the findings, and does not cost the others.
    """
    attempt = attempt or Attempts()
    drawn = [
        (
            result,
            attempt(f"pages for “{result.heading}”", partial(result_sections, result, analysis))
            or [],
        )
        for result in analysis.reading_order
    ]
    joined = attempt("pages for the runs", partial(_joined_sections, analysis)) or ()
    body = sorted([*(each for _, own in drawn for each in own), *joined], key=lambda one: one.place)
    told = analysis.lacking(attempt.skipped)
    homes = [(result, one.id) for one in body for result, own in drawn if own and own[0] is one]
    opening = findings.opening(told, homes)
    return [opening, *body, *glossary.sections([opening, *body]), *appendix.sections(told)]


def result_sections(result: Result, analysis: Analysis) -> list[Section]:
    """The sections that one result adds to the report."""
    draw = _REGISTRY[type(result)]
    if analysis.is_secondary(result):
        own = list(draw(result, Analysis(analysis.study, (result,))))
        return [folding.crossed(own, result, analysis.folder(result))]
    if analysis.is_aside(result):
        return [folding.aside(list(draw(result, analysis)), result)]
    return list(draw(result, analysis))


def _joined_sections(analysis: Analysis) -> list[Section]:
    if not (roster := roster_of(analysis)):
        return []
    return [*strays.sections(roster), *runs.sections(roster)]
