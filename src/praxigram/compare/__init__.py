"""Whether a condition, a cohort or an occasion made a difference to any measure."""

from praxigram.compare.factors import condition_columns
from praxigram.compare.result import ComparisonResult, compare_measures

__all__ = ["ComparisonResult", "compare_measures", "condition_columns"]
