"""Operator profiles: cluster the runs in many ways, validate each, and describe the best."""

from praxigram.profiles.assign import AssignResult, assign_runs
from praxigram.profiles.find import profile_measures
from praxigram.profiles.model import ProfileModel, load_profiles
from praxigram.profiles.result import ProfilesResult
from praxigram.profiles.settings import ProfileOptions
from praxigram.profiles.validation import validate

__all__ = [
    "AssignResult",
    "ProfileModel",
    "ProfileOptions",
    "ProfilesResult",
    "assign_runs",
    "load_profiles",
    "profile_measures",
    "validate",
]
