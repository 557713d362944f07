"""Saved profiles."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from praxigram.numerics.mixture.density import Mixture
from praxigram.numerics.mixture.space import Transform
from praxigram.numerics.scaling import Scaling
from praxigram.profiles.evidence import Verdict
from praxigram.profiles.within_tasks import Basis, Number, Positive, Yardstick
from praxigram.readers.models import read_model
from praxigram.study.options import Checked


class ModelLogarithm(Checked):
    """A column of `praxigram.numerics.mixture.space.Transform`, in scaled units."""

    start: Number
    curvature: Number
    stretch: Positive


class ModelColumn(Checked):
    """A measure, its scaling, (value - offset) / span, and from version 3 its logarithm."""

    name: str
    offset: Number
    span: Positive
    logarithm: ModelLogarithm | None = None


class ModelProjection(Checked):
    """From version 3: the principal axes to which many measures are reduced."""

    mean: tuple[Number, ...]
    axes: tuple[tuple[Annotated[float, Field(ge=-1.001, le=1.001)], ...], ...] = Field(min_length=1)


class ModelComponent(Checked):
    """A component of the mixture, in its space. The covariance is a matrix or a diagonal."""

    weight: Positive
    location: tuple[Number, ...]
    covariance: tuple[Positive, ...] | tuple[tuple[Number, ...], ...]


class ModelProfile(Checked):
    """A profile.

    Attributes
    ----------
    centre
        The mean of its runs, in the measures' own units.
    weight, location, covariance
        Its component of the mixture.
    merged
        From version 3: its further components.
    """

    profile: int = Field(ge=1, le=1000)
    name: str
    description: str
    size: int = Field(ge=0, lt=2**63)
    centre: tuple[Number | None, ...]
    weight: Positive
    location: tuple[Number, ...]
    covariance: tuple[Positive, ...] | tuple[tuple[Number, ...], ...]
    merged: tuple[ModelComponent, ...] = ()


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
        to the run's task before it is scaled.
    tails, background
        As in `praxigram.numerics.mixture.density.Mixture`.
    """

    format: Literal["praxigram-profiles"] = "praxigram-profiles"
    version: Literal[1, 2, 3] = 3
    verdict: Verdict
    simulated: bool = False
    metrics: dict[str, int | float] | None = None
    columns: tuple[ModelColumn, ...] = Field(min_length=1)
    profiles: tuple[ModelProfile, ...] = Field(min_length=1)
    tails: Annotated[float, Field(ge=1, le=1e6)] | None
    background: Number
    basis: Basis | None = None
    within_tasks: tuple[Yardstick, ...] = ()
    projection: ModelProjection | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        d = len(self.columns)
        for kind, ids in [
            ("column", [column.name for column in self.columns]),
            ("profile", [str(profile.profile) for profile in self.profiles]),
        ]:
            if len(set(ids)) < len(ids):
                raise ValueError(f"a {kind} is listed twice")
        onto = self.projection
        rows = [profile.centre for profile in self.profiles]
        if any(len(row) != d for row in (*rows, *((onto.mean, *onto.axes) if onto else ()))):
            raise ValueError(f"each centre and axis must have {d} numbers, one for each column")
        if len(self.within_tasks) != (d if self.basis else 0):
            raise ValueError("a basis needs an entry of within_tasks for each column")
        d = len(onto.axes) if onto else d
        if any(len(one.location) != d for _, one in self._components):
            raise ValueError(f"each location must have {d} numbers, one for each column or axis")
        spreads = self.mixture.covariances
        if spreads.shape[1:] not in ((d,), (d, d)):
            raise ValueError(f"each covariance must have {d} numbers, or {d} rows of {d}")
        if spreads.ndim == 3:
            np.linalg.cholesky(spreads)  # its LinAlgError is a ValueError
        return self

    def as_json(self) -> str:
        """The text of `profiles.json`."""
        unused: dict[str, Any] = {} if self.basis else {"basis": True, "within_tasks": True}
        if self.version < 3:
            unused |= {"projection": True}
            unused |= {"columns": {"__all__": {"logarithm"}}, "profiles": {"__all__": {"merged"}}}
        return self.model_dump_json(indent=2, exclude=unused) + "\n"

    @property
    def names(self) -> list[str]:
        """The measures, in their order."""
        return [column.name for column in self.columns]

    @property
    def scaling(self) -> Scaling:
        """From the measures' own units to scaled ones."""
        offset, span = np.array([(column.offset, column.span) for column in self.columns]).T
        return Scaling(offset, span)

    @property
    def transform(self) -> Transform:
        """From scaled units to the space of the mixture."""
        plain = ModelLogarithm(start=0, curvature=0, stretch=1)
        logs = [column.logarithm or plain for column in self.columns]
        start, curvature, stretch = np.array([(x.start, x.curvature, x.stretch) for x in logs]).T
        if onto := self.projection:
            return Transform(start, curvature, stretch, np.array(onto.mean), np.array(onto.axes))
        return Transform(start, curvature, stretch)

    @property
    def mixture(self) -> Mixture:
        """The profiles as a density, whose groups are in their order."""
        groups, components = zip(*self._components, strict=True)
        return Mixture(
            np.array([one.weight for one in components]),
            np.array([one.location for one in components]),
            np.array([one.covariance for one in components]),
            self.tails,
            self.background,
            np.array(groups),
        )

    @property
    def _components(self) -> list[tuple[int, ModelProfile | ModelComponent]]:
        merged = [(at, one) for at, own in enumerate(self.profiles) for one in own.merged]
        return [*enumerate(self.profiles), *merged]


def load_profiles(path: str | Path) -> ProfileModel:
    """Open a `profiles.json`."""
    return read_model(Path(path), ProfileModel, made_by="profile", file_name="profiles.json")
