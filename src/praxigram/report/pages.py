"""How each kind of result is shown in the report."""

from collections.abc import Callable, Iterable
from pkgutil import resolve_name
from typing import Any, NamedTuple

from praxigram.analyze import Analysis
from praxigram.registry import Registry
from praxigram.report.blocks import Chart, Section, Spec, Table
from praxigram.report.sections import generic
from praxigram.study import Result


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


def page_of(result: Result) -> Page:
    """The page that was registered for a result's class, or else its built-in or a plain one."""
    module, name = type(result).__module__, type(result).__qualname__
    built_in = _BUILT_IN.get(name) if module.startswith("praxigram.") else None
    return PAGES.get(f"{module}.{name}", built_in or Page())


def _late(name: str) -> Callable[..., Any]:
    """A function of `sections`, whose module is imported only for a report that calls it."""
    return lambda *given: resolve_name(f"praxigram.report.sections.{name}")(*given)


_RECORDINGS = "What the recordings show"
_BUILT_IN: dict[str, Page] = {
    "CompetencyResult": Page(
        _late("competency:sections"),
        "What each operator is good at",
        _late("competency:pictures"),
        order=10,
    ),
    "SkillResult": Page(
        _late("skill:sections"), "Who is skilled, and which steps are hard", order=10
    ),
    "ComparisonResult": Page(
        _late("compare:sections"),
        "What made a difference",
        glance=_late("compare:glance"),
        order=15,
    ),
    "OperatorsResult": Page(
        _late("operators:sections"), glance=_late("glances:operators"), order=20
    ),
    "PerformanceResult": Page(
        _late("performance:sections"),
        pictures=_late("performance:pictures"),
        glance=_late("glances:performance"),
        order=45,
    ),
    "LearningResult": Page(
        _late("learning:sections"),
        "How the operators change with practice",
        glance=_late("glances:learning"),
        order=30,
    ),
    "StandardResult": Page(
        _late("standard:sections"),
        "Who meets the standard",
        glance=_late("standard:glance"),
        order=15,
    ),
    "ReliabilityResult": Page(
        _late("reliability:sections"),
        "How far the measures can be trusted",
        glance=_late("reliability:glance"),
        order=55,
    ),
    "TaskResult": Page(
        _late("task_pages:learned"),
        "How the work is done",
        glance=_late("task_pages:glance"),
        order=40,
        label="Tasks",
    ),
    "ProfilesResult": Page(
        _late("profile_pages:found"),
        "What kinds of operator there are",
        glance=_late("glances:profiles"),
        order=50,
    ),
    "ShapeResult": Page(
        _late("shape:sections"),
        "The shape, and what changes it",
        glance=_late("glances:shape"),
        order=60,
        label="Shape",
    ),
    "GroupResult": Page(
        _late("shape:group_sections"), "How the group moves", order=60, label="Group"
    ),
    "MetricsResult": Page(_late("metrics:sections"), order=70, label="Measures"),
    "AssignResult": Page(
        _late("profile_pages:placed"), "Where the new runs belong", glance=_late("glances:placed")
    ),
    "CheckResult": Page(
        _late("task_pages:checked"), "What went wrong in the runs", glance=_late("glances:checks")
    ),
    "GazeResult": Page(
        _late("gaze:sections"),
        "Where people looked, and how",
        glance=_late("gaze:glance"),
        order=22,
    ),
    "SignalsResult": Page(_late("skill.signals:sections"), _RECORDINGS),
    "CaptureResult": Page(_late("capture:sections"), _RECORDINGS),
}
