"""Who has met a standard, how long that took, and how long the rest still need."""

from praxigram.standards.result import StandardResult, judge_standard

__all__ = ["StandardResult", "judge_standard"]
