"""Which analyses a study allows, and how they feed each other."""

from praxigram.analyze.analysis import Analysis
from praxigram.analyze.competency import score_competency
from praxigram.analyze.everything import analyze_study, with_operators
from praxigram.analyze.learning import fit_learning
from praxigram.analyze.measuring import measure_runs
from praxigram.analyze.registry import Outcome, register_analysis
from praxigram.analyze.profiles import assign_profiles, find_profiles

__all__ = [
    "Analysis",
    "Outcome",
    "measure_runs",
    "register_analysis",
    "analyze_study",
    "assign_profiles",
    "find_profiles",
    "fit_learning",
    "score_competency",
    "with_operators",
]
