"""Whether a measure tells operators apart, and whether raters agree."""

from praxigram.reliability.result import ReliabilityResult, estimate_reliability

__all__ = ["ReliabilityResult", "estimate_reliability"]
