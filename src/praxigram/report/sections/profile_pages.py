"""The sections of a report on profiles, in their order."""

from collections.abc import Iterable
from dataclasses import replace

from praxigram.analyze import Analysis
from praxigram.profiles import AssignResult, ProfilesResult
from praxigram.report.blocks import Place, Section
from praxigram.report.roster import roster_of
from praxigram.report.sections import assignments, outside_label, paths, profiles, shortlist, strays
from praxigram.study import Result


def found(result: ProfilesResult, analysis: Analysis) -> Iterable[Section]:
    """The profiles, what they go with, the shortlist, and the runs that stray."""
    own = [*profiles.sections(result, analysis), *outside_label.sections(result)]
    for section in (*own, *paths.sections(result)):
        # Groups that are no profiles describe the runs, and must not lead the reader's way.
        behind = result.evidence.verdict == "none" and result.profiles.height > 1
        behind &= section.place == Place.RESULTS and section.id != "markers"
        yield replace(section, place=Place.CROSSED) if behind and not result.basis else section
    yield from shortlist.sections(result)
    yield from _strays(result, analysis)


def placed(result: AssignResult, analysis: Analysis) -> Iterable[Section]:
    """Where the new runs belong, and those that stray."""
    return [*assignments.sections(result, analysis), *_strays(result, analysis)]


def _strays(result: Result, analysis: Analysis) -> Iterable[Section]:
    roster = None if result.basis else roster_of(analysis)
    return strays.sections(roster) if roster else ()
