"""Profiles from logs, scores, skill features or a table of numbers."""

from praxigram.analyze.profiles.assign import assign_profiles, metrics_for
from praxigram.analyze.profiles.find import choose_basis, find_profiles
from praxigram.analyze.profiles.joining import holds_logs
from praxigram.analyze.profiles.scores import profiles_from_scores, scores_allow_profiles
from praxigram.analyze.profiles.skill import profiles_from_skill, skill_allows_profiles

__all__ = [
    "assign_profiles",
    "choose_basis",
    "find_profiles",
    "holds_logs",
    "metrics_for",
    "profiles_from_scores",
    "profiles_from_skill",
    "scores_allow_profiles",
    "skill_allows_profiles",
]
