"""Which analyses a study allows, and how they feed each other."""

from praxigram.analyze.analysis import Analysis
from praxigram.analyze.everything import analyze_study
from praxigram.analyze.profiles import assign_profiles, find_profiles

__all__ = ["Analysis", "analyze_study", "assign_profiles", "find_profiles"]
