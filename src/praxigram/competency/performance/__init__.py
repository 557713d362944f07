"""How each operator's runs went: scores, run lengths and what they cost."""

from praxigram.competency.performance.result import PerformanceResult
from praxigram.competency.performance.summarize import summarize_performance

__all__ = ["PerformanceResult", "summarize_performance"]
