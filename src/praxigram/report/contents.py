"""Which sections a report has, and in what order."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from praxigram.analyze import Analysis
from praxigram.analyze.operators import OperatorsResult
from praxigram.capture import CaptureResult
from praxigram.competency import CompetencyResult, PerformanceResult
from praxigram.learning import LearningResult
from praxigram.metrics import MetricsResult
from praxigram.profiles import AssignResult, ProfilesResult
from praxigram.registry import Registry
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
    generic,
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
        behind = result.evidence.verdict == "none" and result.profiles.height > 1
        behind &= section.place == Place.RESULTS and section.id != "markers"
        yield replace(section, place=Place.CROSSED) if behind and not result.basis else section
    yield from shortlist.sections(result)


class Page(NamedTuple):
    """How one kind of result is shown.

    Attributes
    ----------
    sections
        Turns a result into sections. It may look at the other results.
    question
        The title of a report that has only this result.
    pictures
        The charts to save as PNG files too, by file name.
    """

    sections: Callable[[Any, Analysis], Iterable[Section]] = generic.sections
    question: str = "How the operators did"
    pictures: Callable[[Any], dict[str, Spec]] = lambda _: {}


PAGES: Registry[Page] = Registry("page")


def register_page(kind: type[Result], page: Page) -> None:
    """Give a class of results pages of its own, in place of its plain charts and tables."""
    PAGES.add(f"{kind.__module__}.{kind.__qualname__}", page, owner=page.sections.__module__)


def _page(result: Result) -> Page:
    return PAGES.get(f"{type(result).__module__}.{type(result).__qualname__}", Page())


register_page(MetricsResult, Page(metrics.sections))
register_page(AssignResult, Page(assignments.sections, "Where the new runs belong"))
register_page(ProfilesResult, Page(_profiles_and_uses, "What kinds of operator there are"))
register_page(PerformanceResult, Page(performance.sections, pictures=performance.pictures))
register_page(
    CompetencyResult,
    Page(competency.sections, "What each operator is good at", competency.pictures),
)
register_page(LearningResult, Page(learning.sections, "How the operators change with practice"))
register_page(OperatorsResult, Page(operators.sections))
register_page(SkillResult, Page(skill.sections, "Who is skilled, and which steps are hard"))
register_page(SignalsResult, Page(signals.sections, "What the recordings show"))
register_page(TaskResult, Page(task.sections, "How the task is done"))
register_page(ShapeResult, Page(shape.sections, "How the shape varies"))
register_page(CheckResult, Page(checks.sections, "What went wrong in the runs"))
register_page(CaptureResult, Page(capture.sections, "What the recordings show"))


def report_title(analysis: Analysis) -> str:
    """The question that the report answers."""
    asked = analysis.asked
    return (_page(asked[0]) if len(asked) == 1 else Page()).question


def picture_charts(analysis: Analysis) -> dict[str, Spec]:
    """The charts to save as pictures, by file name."""
    return {
        analysis.folder(result) + name: chart
        for result in analysis.results
        for name, chart in _page(result).pictures(result).items()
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
    draw = _page(result).sections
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
