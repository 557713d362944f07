"""Which analyses a study allows, and how they feed each other."""

from praxigram.analyze.analysis import Analysis
from praxigram.analyze.comparison import compare_conditions
from praxigram.analyze.competency import score_competency
from praxigram.analyze.everything import analyze_study, with_operators
from praxigram.analyze.learning import fit_learning
from praxigram.analyze.measuring import measure_runs
from praxigram.analyze.model import fit_model
from praxigram.analyze.profiles import assign_profiles, find_profiles
from praxigram.analyze.registry import Outcome, register_analysis
from praxigram.analyze.reliability import assess_reliability
from praxigram.analyze.standard import check_standard

__all__ = [
    "Analysis",
    "Outcome",
    "analyze_study",
    "assess_reliability",
    "assign_profiles",
    "check_standard",
    "compare_conditions",
    "find_profiles",
    "fit_learning",
    "fit_model",
    "measure_runs",
    "register_analysis",
    "score_competency",
    "with_operators",
]
