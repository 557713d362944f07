"""Which sections a report has, and in what order."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from praxigram.analyze import Analysis
from praxigram.capture import CaptureResult
from praxigram.competency import CompetencyResult, PerformanceResult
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
from praxigram.shapes import ShapeResult
from praxigram.skill import SkillResult
from praxigram.study import Result
from praxigram.tasks import CheckResult, TaskResult


def _profiles_and_uses(result: ProfilesResult, analysis: Analysis) -> Iterable[Section]:
    yield from profiles.sections(result, analysis)
    for use in (outside_label, paths, shortlist):
        yield from use.sections(result)


_REGISTRY: dict[type[Result], Callable[[Any, Analysis], Iterable[Section]]] = {
    MetricsResult: metrics.sections,
    AssignResult: assignments.sections,
    ProfilesResult: _profiles_and_uses,
    PerformanceResult: performance.sections,
    CompetencyResult: competency.sections,
    SkillResult: skill.sections,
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


def report_title(analysis: Analysis) -> str:
    """The question that the report answers."""
    kinds = {type(result) for result in analysis.results}
    if kinds == {CaptureResult}:
        return "What the recordings show"
    if kinds == {ShapeResult}:
        return "How the shape varies"
    return "How the task is done" if kinds == {TaskResult} else "How the operators did"


def picture_charts(analysis: Analysis) -> dict[str, Spec]:
    """The charts to save as pictures, by file name."""
    charts: dict[str, Spec] = {}
    for result in analysis.results:
        if type(result) in _PICTURES:
            charts |= _PICTURES[type(result)](result)
    return charts


def report_sections(analysis: Analysis) -> list[Section]:
    """Each result's own sections, and those that join the results, in the reader's order."""
    sections = [*findings.sections(analysis), *appendix.sections(analysis)]
    for result in reversed(analysis.results):
        own = _REGISTRY[type(result)](result, analysis)
        aside = findings.is_aside(result, analysis)
        sections += (replace(section, place=Place.ASIDE) for section in own) if aside else own
    if roster := roster_of(analysis):
        sections += [*strays.sections(roster), *operators.sections(roster), *runs.sections(roster)]
    return sorted(sections, key=lambda section: section.place)
