"""Saved profiles."""

from typing import Literal

from praxigram.study.options import Checked


class ModelColumn(Checked):
    """A measure, and its scaling: (value - offset) / span."""

    name: str
    offset: float
    span: float


class ModelProfile(Checked):
    """A profile, with its centre in the measures' own units."""

    profile: int
    name: str
    description: str
    size: int
    centre: tuple[float, ...]


class ProfileModel(Checked):
    """What `profiles.json` holds."""

    format: Literal["praxigram-profiles"] = "praxigram-profiles"
    version: Literal[1] = 1
    columns: tuple[ModelColumn, ...]
    profiles: tuple[ModelProfile, ...]
