"""Which analyses a study allows, and how they feed each other."""

from praxigram.analyze.analysis import Analysis
from praxigram.analyze.everything import analyze_study
from praxigram.analyze.profiles import find_profiles

__all__ = ["Analysis", "analyze_study", "find_profiles"]
