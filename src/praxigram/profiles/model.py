"""Saved profiles."""

from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from praxigram.numerics.mixture.density import Mixture
from praxigram.numerics.scaling import Scaling
from praxigram.profiles.evidence import Verdict
from praxigram.profiles.within_tasks import Basis, Number, Positive, Yardstick
from praxigram.readers.models import read_model
from praxigram.study.options import Checked


class ModelColumn(Checked):
    """A measure, and its scaling: (value - offset) / span."""

    name: str
    offset: Number
    span: Positive


class ModelProfile(Checked):
    """A profile.

    Attributes
    ----------
    centre
        The mean of its runs, in the measures' own units.
    weight, location, covariance
        Its component of the mixture, in scaled units. The covariance is a matrix or a diagonal.
    """

    profile: int = Field(ge=1, le=1000)
    name: str
    description: str
    size: int = Field(ge=0, lt=2**63)
    centre: tuple[Number, ...]
    weight: Positive
    location: tuple[Number, ...]
    covariance: tuple[Positive, ...] | tuple[tuple[Number, ...], ...]


class ProfileModel(Checked):
    """What `profiles.json` holds: all that is needed to place new runs.

    Attributes
    ----------
    verdict
        How far the profiles could be trusted when they were found.
    metrics
        The constants of the metrics, if the profiles came from logs.
    basis, within_tasks
        From version 2: what the measures came from, and for each column, how it is made relative
        to the run's task before it is scaled. A model without them is saved as version 1.
    tails, background
        As in `praxigram.numerics.mixture.density.Mixture`.
    """

    format: Literal["praxigram-profiles"] = "praxigram-profiles"
    version: Literal[1, 2] = 2
    verdict: Verdict
    simulated: bool = False
    metrics: dict[str, int | float] | None = None
    columns: tuple[ModelColumn, ...] = Field(min_length=1)
    profiles: tuple[ModelProfile, ...] = Field(min_length=1)
    tails: Annotated[float, Field(ge=1, le=1e6)] | None
    background: Number
    basis: Basis | None = None
    within_tasks: tuple[Yardstick, ...] = ()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        d = len(self.columns)
        for kind, ids in [
            ("column", [column.name for column in self.columns]),
            ("profile", [str(profile.profile) for profile in self.profiles]),
        ]:
            if len(set(ids)) < len(ids):
                raise ValueError(f"a {kind} is listed twice")
        if any(len(profile.centre) != d or len(profile.location) != d for profile in self.profiles):
            raise ValueError(f"each centre and location must have {d} numbers, one for each column")
        if len(self.within_tasks) != (d if self.basis else 0):
            raise ValueError("a basis needs an entry of within_tasks for each column")
        spreads = self.mixture.covariances
        if spreads.shape[1:] not in ((d,), (d, d)):
            raise ValueError(f"each covariance must have {d} numbers, or {d} rows of {d}")
        if spreads.ndim == 3:
            np.linalg.cholesky(spreads)  # its LinAlgError is a ValueError
        return self

    def as_json(self) -> str:
        """The text of `profiles.json`."""
        unused = None if self.basis else {"basis", "within_tasks"}
        return self.model_dump_json(indent=2, exclude=unused) + "\n"

    @property
    def names(self) -> list[str]:
        """The measures, in their order."""
        return [column.name for column in self.columns]

    @property
    def scaling(self) -> Scaling:
        """From the measures' own units to those of the mixture."""
        offset, span = np.array([(column.offset, column.span) for column in self.columns]).T
        return Scaling(offset, span)

    @property
    def mixture(self) -> Mixture:
        """The profiles as a density, in their order."""
        return Mixture(
            np.array([profile.weight for profile in self.profiles]),
            np.array([profile.location for profile in self.profiles]),
            np.array([profile.covariance for profile in self.profiles]),
            self.tails,
            self.background,
        )


def load_profiles(path: str | Path) -> ProfileModel:
    """Open a `profiles.json`."""
    return read_model(Path(path), ProfileModel, made_by="profile", file_name="profiles.json")
