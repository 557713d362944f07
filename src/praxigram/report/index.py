"""The demo's front page."""

from collections.abc import Sequence
from dataclasses import dataclass

from praxigram.analyze import Analysis
from praxigram.report.blocks import Place
from praxigram.report.contents import report_sections
from praxigram.report.page import render_page
from praxigram.report.stills import Still, stills


@dataclass(frozen=True)
class IndexEntry:
    """One report on the demo's front page.

    Attributes
    ----------
    href
        The report's path from that page.
    findings
        The first finding of each analysis.
    sections
        The id and title of each section that the page leads to.
    cover
        A chart of the report.
    """

    title: str
    summary: str
    href: str
    findings: Sequence[str]
    sections: Sequence[tuple[str, str]] = ()
    cover: Still | None = None


def preview(analysis: Analysis, cover: str) -> tuple[list[tuple[str, str]], Still | None]:
    """A report's main sections, and the first chart of the section whose id is `cover`."""
    sections = report_sections(analysis)
    main = [(one.id, one.title) for one in sections if Place.FINDINGS < one.place <= Place.CROSSED]
    return main, next(iter(stills([one for one in sections if one.id == cover], 1)), None)


def render_index(entries: Sequence[IndexEntry]) -> str:
    """Give the demo's front page, which leads to the report of each simulated study."""
    return render_page("index.html", scripts=[], entries=entries)
