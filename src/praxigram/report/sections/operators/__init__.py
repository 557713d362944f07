"""All operators in one table, and a page for each."""

from collections.abc import Iterator

from praxigram.analyze import Analysis
from praxigram.analyze.operators import OperatorsResult
from praxigram.report.blocks import Picker, Place, Section, Widget
from praxigram.report.sections.operators.dossiers import dossiers_of
from praxigram.report.sections.operators.page import page
from praxigram.report.sections.operators.table import everyone


def sections(result: OperatorsResult, analysis: Analysis) -> Iterator[Section]:
    """The section on all the operators, and that with their own pages."""
    cohort, dossiers = dossiers_of(result, analysis)
    yield Section("operators", "All operators", Place.RESULTS, list(everyone(cohort, dossiers)))
    pages = Picker("operator", "Operator", [(d.name, list(page(cohort, d))) for d in dossiers])
    handout = Widget("handout", {}, "Print or save the operators’ pages.")
    yield Section("each-operator", "Personal pages", Place.SHEET, [handout, pages])
