"""The demo's front page."""

from collections.abc import Sequence
from dataclasses import dataclass

from praxigram.analyze import Analysis
from praxigram.report.blocks import Place, Section
from praxigram.report.contents import report_views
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
        The id and label of each view that the page leads to.
    cover
        A chart of the report.
    """

    title: str
    summary: str
    href: str
    findings: Sequence[str]
    sections: Sequence[tuple[str, str]] = ()
    cover: Still | None = None


def preview(analysis: Analysis) -> tuple[list[tuple[str, str]], Still | None]:
    """The views of a report's results, and the chart of its overview."""
    first, *rest, _notes = report_views(analysis)
    cover = stills([Section(first.id, first.label, Place.RESULTS, first.blocks)], 1)
    return [(view.id, view.label) for view in rest], next(iter(cover), None)


def render_index(entries: Sequence[IndexEntry]) -> str:
    """Give the demo's front page, which leads to the report of each simulated study."""
    return render_page("index.html", scripts=[], entries=entries)
