"""Which sections a report has, and in what order."""

from collections.abc import Callable, Iterable
from typing import Any

from praxigram.analyze import Analysis
from praxigram.metrics import MetricsResult
from praxigram.profiles import AssignResult, ProfilesResult
from praxigram.report.blocks import Section
from praxigram.report.roster import roster_of
from praxigram.report.sections import (
    appendix,
    assignments,
    findings,
    metrics,
    operators,
    outside_label,
    paths,
    profiles,
    runs,
    shortlist,
    strays,
)
from praxigram.study import Result


def _profiles_and_uses(result: ProfilesResult, analysis: Analysis) -> Iterable[Section]:
    yield from profiles.sections(result, analysis)
    for use in (outside_label, paths, shortlist):
        yield from use.sections(result)


_REGISTRY: dict[type[Result], Callable[[Any, Analysis], Iterable[Section]]] = {
    MetricsResult: metrics.sections,
    AssignResult: assignments.sections,
    ProfilesResult: _profiles_and_uses,
}
"""For each kind of result, what turns one into sections. It may look at the other results."""


def report_sections(analysis: Analysis) -> list[Section]:
    """Each result's own sections, and those that join the results, in the reader's order."""
    sections = [*findings.sections(analysis), *appendix.sections(analysis)]
    for result in analysis.results:
        sections += _REGISTRY[type(result)](result, analysis)
    if roster := roster_of(analysis):
        sections += [*strays.sections(roster), *operators.sections(roster), *runs.sections(roster)]
    return sorted(sections, key=lambda section: section.place)
