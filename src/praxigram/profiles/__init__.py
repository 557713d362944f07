"""Operator profiles: cluster the runs in many ways, validate each, and describe the best."""

from praxigram.profiles.find import profile_runs
from praxigram.profiles.result import ProfilesResult
from praxigram.profiles.settings import ProfileOptions
from praxigram.profiles.validation import validate

__all__ = ["ProfileOptions", "ProfilesResult", "profile_runs", "validate"]
