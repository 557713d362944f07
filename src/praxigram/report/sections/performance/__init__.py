"""Scores, run lengths and costs: the report's sections, and the same charts as files."""

from praxigram.report.sections.performance.figures import pictures
from praxigram.report.sections.performance.page import sections

__all__ = ["pictures", "sections"]
