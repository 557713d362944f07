"""All operators in one table, and a page for each."""

from collections.abc import Iterator

from praxigram.analyze import Analysis
from praxigram.analyze.operators import OperatorsResult
from praxigram.report.blocks import Block, Heading, Paragraph, Picker, Place, Section, Widget
from praxigram.report.sections.operators.dossiers import dossiers_of
from praxigram.report.sections.operators.overview import PICKER, overview
from praxigram.report.sections.operators.page import page

_HANDING_OUT = "Each page names only its own operator, so it can be printed and handed out."


def sections(result: OperatorsResult, analysis: Analysis) -> Iterator[Section]:
    """The section on the operators."""
    cohort, dossiers = dossiers_of(result, analysis)
    blocks: tuple[Block, ...] = (
        *overview(cohort, dossiers),
        Heading("One page for each operator"),
        Paragraph(_HANDING_OUT),
        Widget("handout", {"picker": PICKER}, "Print the operators’ pages."),
        Picker(PICKER, "Operator", [(one.name, list(page(cohort, one))) for one in dossiers]),
    )
    # An instructor looks for people first. One analysis, or a benchmark, opens with its own answer.
    later = len(analysis.asked) == 1 or result.operators["benchmarked"].all()
    place = Place.OPERATORS if later else Place.LEAD
    yield Section("operators", "The operators", place, blocks)
