"""Which views a report has, which sections stand in each, and in what order."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from praxigram.analyze import Analysis
from praxigram.analyze.operators import OperatorsResult
from praxigram.capture import CaptureResult
from praxigram.compare import ComparisonResult
from praxigram.competency import CompetencyResult, PerformanceResult
from praxigram.gaze import GazeResult
from praxigram.learning import LearningResult
from praxigram.metrics import MetricsResult
from praxigram.profiles import AssignResult, ProfilesResult
from praxigram.registry import Registry
from praxigram.reliability import ReliabilityResult
from praxigram.report.blocks import Block, Chart, Place, Section, Spec, Table, View, within
from praxigram.report.overview import Offer, overview
from praxigram.report.roster import roster_of
from praxigram.report.run_store import RunStore
from praxigram.report.sections import (
    appendix,
    assignments,
    capture,
    checks,
    compare,
    competency,
    findings,
    folder,
    folding,
    gaze,
    generic,
    glances,
    glossary,
    learning,
    metrics,
    operators,
    outcomes,
    outside_label,
    paths,
    performance,
    profiles,
    reliability,
    runs,
    shape,
    shortlist,
    skill,
    standard,
    strays,
    task,
)
from praxigram.report.sections.skill import signals
from praxigram.shapes import GroupResult, ShapeResult
from praxigram.skill import SignalsResult, SkillResult
from praxigram.standards import StandardResult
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
    yield from _strays(result, analysis)


def _placed(result: AssignResult, analysis: Analysis) -> Iterable[Section]:
    return [*assignments.sections(result, analysis), *_strays(result, analysis)]


def _tasks(result: TaskResult, analysis: Analysis) -> Iterable[Section]:
    return [*outcomes.failure_sections(result), *task.sections(result, analysis)]


def _task_glance(result: TaskResult, analysis: Analysis) -> Iterable[Chart]:
    return [*outcomes.glance(result), *glances.tasks(result, analysis)]


def _checks(result: CheckResult, analysis: Analysis) -> Iterable[Section]:
    return [*outcomes.risk_sections(result), *checks.sections(result, analysis)]


def _strays(result: Result, analysis: Analysis) -> Iterable[Section]:
    roster = None if result.basis else roster_of(analysis)
    return strays.sections(roster) if roster else ()


class Page(NamedTuple):
    """How one kind of result is shown. It gets a view, which opens with its findings.

    Attributes
    ----------
    sections
        Turns a result into sections. It may look at the other results.
    question
        The title of a report that has only this result.
    pictures
        The charts to save as PNG files too, by file name.
    glance
        Offers the overview charts and tables in plain words, the best first. If no result offers
        a chart, the overview takes the first one of their sections.
    order
        Where its view stands in the navigation, and its answers in the overview. Lower is earlier.
    label
        Its view's name, if that is not the result's title.
    """

    sections: Callable[[Any, Analysis], Iterable[Section]] = generic.sections
    question: str = "How the operators did"
    pictures: Callable[[Any], dict[str, Spec]] = lambda _: {}
    glance: Callable[[Any, Analysis], Iterable[Chart | Table]] = lambda *_: ()
    order: int = 25
    label: str = ""


PAGES: Registry[Page] = Registry("page")


def register_page(kind: type[Result], page: Page) -> None:
    """Give a class of results pages of its own, in place of its plain charts and tables."""
    PAGES.add(f"{kind.__module__}.{kind.__qualname__}", page, owner=page.sections.__module__)


def _page(result: Result) -> Page:
    return PAGES.get(f"{type(result).__module__}.{type(result).__qualname__}", Page())


_RECORDINGS = "What the recordings show"
_BUILT_IN: dict[type[Result], Page] = {
    CompetencyResult: Page(
        competency.sections, "What each operator is good at", competency.pictures, order=10
    ),
    SkillResult: Page(skill.sections, "Who is skilled, and which steps are hard", order=10),
    ComparisonResult: Page(
        compare.sections, "What made a difference", glance=compare.glance, order=15
    ),
    OperatorsResult: Page(operators.sections, glance=glances.operators, order=20),
    PerformanceResult: Page(
        performance.sections, pictures=performance.pictures, glance=glances.performance, order=45
    ),
    LearningResult: Page(
        learning.sections,
        "How the operators change with practice",
        glance=glances.learning,
        order=30,
    ),
    StandardResult: Page(
        standard.sections, "Who meets the standard", glance=standard.glance, order=15
    ),
    ReliabilityResult: Page(
        reliability.sections,
        "How far the measures can be trusted",
        glance=reliability.glance,
        order=55,
    ),
    TaskResult: Page(_tasks, "How the work is done", glance=_task_glance, order=40, label="Tasks"),
    ProfilesResult: Page(
        _profiles_and_uses, "What kinds of operator there are", glance=glances.profiles, order=50
    ),
    ShapeResult: Page(
        shape.sections,
        "The shape, and what changes it",
        glance=glances.shape,
        order=60,
        label="Shape",
    ),
    GroupResult: Page(shape.group_sections, "How the group moves", order=60, label="Group"),
    MetricsResult: Page(metrics.sections, order=70, label="Measures"),
    AssignResult: Page(_placed, "Where the new runs belong", glance=glances.placed),
    CheckResult: Page(_checks, "What went wrong in the runs", glance=glances.checks),
    GazeResult: Page(gaze.sections, "Where people looked, and how", glance=gaze.glance, order=22),
    SignalsResult: Page(signals.sections, _RECORDINGS),
    CaptureResult: Page(capture.sections, _RECORDINGS),
}
for _kind, _shown in _BUILT_IN.items():
    register_page(_kind, _shown)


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


def report_views(
    analysis: Analysis,
    attempt: Attempts | None = None,
    store: RunStore | None = None,
    saved: Mapping[str, Sequence[str]] | None = None,
) -> list[View]:
    """The overview, a view for each result that has something to say, and those at the back.

    A part that cannot be drawn is named on the overview, and does not cost the others.
    """
    attempt = attempt or Attempts()
    views: list[View] = []
    offers, asides = [], list[Block]()
    of_runs = [runs.section(store)] if store else []
    for result in _by_importance(analysis):
        part = f"pages for “{result.heading}”"
        own = attempt(part, partial(result_sections, result, analysis)) or []
        of_runs += [section for section in own if section.place == Place.RUNS]
        if analysis.is_aside(result) or not own:
            asides += folding.aside(own, result)
            home = "notes"
        else:
            views += (added := list(_views(result, own, analysis)))
            home = added[0].id
        if not analysis.is_aside(result):
            offer = attempt(part, partial(_offer, result, home, own, analysis))
            offers.append(offer or Offer(result, home, (), (), None))
    if of_runs:
        views.append(View("runs", "Runs", sections=of_runs))
    told = analysis.lacking(attempt.skipped)
    notes = [*appendix.sections(told, asides), *glossary.sections(views)]
    return [
        View("overview", "Overview", overview(told, report_title(analysis), offers)),
        *views,
        View("notes", "Notes", sections=notes),
        *([View("files", "Files", sections=[folder.section(saved)])] if saved else []),
    ]


def _by_importance(analysis: Analysis) -> list[Result]:
    """One analysis that was asked for by itself comes first, and a repeat of one comes last."""
    alone = analysis.asked if len(analysis.asked) == 1 else []
    return sorted(
        analysis.results,
        key=lambda one: (one not in alone, bool(analysis.folder(one)), _page(one).order),
    )


def _views(result: Result, own: Sequence[Section], analysis: Analysis) -> Iterator[View]:
    label = result.heading if analysis.folder(result) else _page(result).label or result.title
    name = f"{result.name}-{result.basis_slug}" if analysis.folder(result) else result.name
    kept = sorted((one for one in own if one.place <= Place.METHOD), key=lambda one: one.place)
    last = max(kept[0].place, Place.CROSSED) if kept else Place.CROSSED
    shown, folded = ([one for one in kept if (one.place > last) == side] for side in (False, True))
    yield View(name, label, list(findings.opening(result)), shown, folded)
    yield from (View(one.id, one.title, sections=[one]) for one in own if one.place == Place.SHEET)


def _offer(result: Result, home: str, own: Sequence[Section], analysis: Analysis) -> Offer:
    general = sorted((one for one in own if one.place < Place.SHEET), key=lambda one: one.place)
    blocks = within([block for one in general for block in one.blocks])
    first = next((block for block in blocks if isinstance(block, Chart)), None)
    ids = {section.id for section in own}
    return Offer(result, home, ids, list(_page(result).glance(result, analysis)), first)


def result_sections(result: Result, analysis: Analysis) -> list[Section]:
    """The sections that one result adds to the report."""
    draw = _page(result).sections
    if not analysis.is_secondary(result):
        return list(draw(result, analysis))
    own = list(draw(result, Analysis(analysis.study, (result,))))
    return list(folding.with_own_ids(own, f"{result.name}-{result.basis_slug}"))
