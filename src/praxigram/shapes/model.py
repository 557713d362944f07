"""The saved shape model, and what can be done with it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from praxigram.errors import InputError
from praxigram.numerics.angles import about
from praxigram.numerics.arrays import Floats
from praxigram.readers.models import read_model
from praxigram.shapes.motion import Dynamics
from praxigram.shapes.procrustes import centroid_sizes, from_tangent, to_tangent
from praxigram.study.options import Checked
from praxigram.study.schema import SIZE
from praxigram.wording import listed, quoted

Number = Annotated[float, Field(ge=-1e120, le=1e120)]
Positive = Annotated[float, Field(gt=0, le=1e250)]


@dataclass(frozen=True)
class Shapes:
    """n shapes, as `points` (n, points, dimensions), and `extras` (n,) by name."""

    points: Floats
    extras: dict[str, Floats]


@dataclass(frozen=True)
class Prediction(Shapes):
    """The most likely shapes, and the standard deviation that each extra still has."""

    deviations: dict[str, float]


class Extra(Checked):
    """An extra parameter. An angle has a `period`, and is taken about its circular `centre`."""

    name: str
    scale: float = Field(ge=0, le=1e250)
    period: Positive | None = None
    centre: Number = 0


class Mode(Checked):
    """A mode's variance, and the `change` in the vector for one standard deviation of it."""

    eigenvalue: float = Field(ge=1e-308, le=1e250)
    change: tuple[Number, ...]


class Alignment(Checked):
    """The unit shape that landmarks are turned onto, and their mean centroid size."""

    reference: tuple[Number, ...]
    size: Positive


class ShapeModel(Checked):
    """What `shape.json` holds. Its vectors list each point's coordinates, and then the extras.

    Attributes
    ----------
    labels
        The points' names, in the order that every method takes and gives them.
    alignment
        None for the outlines of a group, which keep their size and lie as `Frames.outline` does.
    dynamics
        How the group answers its driver, if that was learned.
    """

    format: Literal["praxigram-shape"] = "praxigram-shape"
    version: Literal[1, 2] = 2
    simulated: bool = False
    labels: tuple[str, ...] = Field(min_length=3)
    dimensions: Literal[2, 3]
    alignment: Alignment | None
    extras: tuple[Extra, ...]
    mean: tuple[Number, ...]
    modes: tuple[Mode, ...] = Field(min_length=1)
    dynamics: Dynamics | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        length = self.width + len(self.extras)
        if len(set(self.names)) < len(self.names):
            raise ValueError("an extra is listed twice")
        if {len(self.mean), *(len(mode.change) for mode in self.modes)} != {length}:
            raise ValueError(f"the mean and each mode must have {length} numbers")
        if self.alignment and (
            len(self.alignment.reference) != self.width
            or abs(np.linalg.norm(self.alignment.reference) - 1) > 1e-6
        ):
            raise ValueError(f"the reference must have {self.width} numbers, and unit size")
        if not self._spreads().all():
            raise ValueError("the shape and each extra must change in some mode")
        with np.errstate(over="ignore"):
            lengths = np.linalg.norm(self.changes * self._weights(), axis=1)
        stated = np.sqrt(self.eigenvalues)
        if not np.allclose(lengths, stated, rtol=1e-3, atol=1e-11 * stated.max()):
            raise ValueError(
                "the modes' eigenvalues do not agree with their changes and the scales"
            )
        return self

    @property
    def width(self) -> int:
        """How many of a vector's numbers are coordinates."""
        return len(self.labels) * self.dimensions

    @property
    def names(self) -> list[str]:
        """The names of the extras."""
        return [extra.name for extra in self.extras]

    @property
    def eigenvalues(self) -> Floats:
        """The variance of each mode's scores."""
        return np.array([mode.eigenvalue for mode in self.modes])

    @property
    def fractions(self) -> Floats:
        """Each mode's share of the variance."""
        return np.asarray(self.eigenvalues / self.eigenvalues.sum())

    @property
    def changes(self) -> Floats:
        """(modes, vector): each mode's `change`. `changes.T @ changes` is the covariance."""
        return np.array([mode.change for mode in self.modes])

    @property
    def axes(self) -> Floats:
        """(modes, vector): what turns a vector, less the mean, into scores."""
        weights = self._weights()
        return np.asarray(self.changes * weights / np.sqrt(self.eigenvalues)[:, None] * weights)

    def project(self, points: ArrayLike, extras: Mapping[str, ArrayLike] | None = None) -> Floats:
        """The scores (n, modes) of one shape or of n, given with all their extras.

        Landmarks may have any position, size and rotation. `centroid_size` is measured on them
        unless it is given.
        """
        given = dict(extras or {})
        if self.alignment and SIZE in self.names:
            given.setdefault(SIZE, centroid_sizes(self._checked(points)))
        if missing := [name for name in self.names if name not in given]:
            raise InputError(f"Give {listed(map(quoted, missing))} too, or use predict.")
        _, values = self._known(points, given)
        return (values - self.mean) @ self.axes.T

    def reconstruct(self, scores: ArrayLike) -> Shapes:
        """The shapes with these scores (n, m) on the first m modes, in the data's own units.

        Landmarks come centred and aligned, at their `centroid_size` if that is an extra and else
        at the mean size. Angles come near their circular mean, not wrapped into one turn.
        """
        values = np.atleast_2d(_numbers(scores, "scores"))
        used = values.shape[1]
        if values.ndim > 2 or used > len(self.modes):
            raise InputError(f"Give rows of at most {len(self.modes)} scores.")
        steps = values / np.sqrt(self.eigenvalues[:used])
        return self._shapes(self.mean + steps @ self.changes[:used])

    def sample(self, count: int, *, seed: int = 0) -> Shapes:
        """Draw new shapes from the normal distribution with the data's mean and covariance."""
        if count < 1:
            raise InputError("Ask for at least one shape.")
        steps = np.random.default_rng(seed).standard_normal((count, len(self.modes)))
        return self._shapes(self.mean + steps @ self.changes)

    def predict(
        self, extras: Mapping[str, ArrayLike] | None = None, *, points: ArrayLike | None = None
    ) -> Prediction:
        """Predict what is not given from what is, by Gaussian conditioning on all the modes.

        This is least-squares regression, and does not depend on the scales. From `points` it
        overfits unless the model had many more examples than coordinates.
        """
        columns, values = self._known(points, extras or {})
        changes, spreads = self.changes, self._spreads()[columns]
        known = changes[:, columns] / spreads
        inverse = np.linalg.pinv(known, rcond=1e-8)
        steps = (values - np.array(self.mean)[columns]) / spreads @ inverse
        shapes = self._shapes(self.mean + steps @ changes)
        left = changes[:, self.width :] - known @ (inverse @ changes[:, self.width :])
        deviations = dict(zip(self.names, np.linalg.norm(left, axis=0).tolist(), strict=True))
        return Prediction(shapes.points, shapes.extras, deviations)

    def _weights(self) -> Floats:
        return np.concatenate([np.ones(self.width), [extra.scale for extra in self.extras]])

    def _spreads(self) -> Floats:
        """For each number of a vector, the standard deviation of its extra or of the shape."""
        spreads = np.linalg.norm(self.changes, axis=0)
        spreads[: self.width] = np.linalg.norm(spreads[: self.width])
        return np.asarray(spreads)

    def _checked(self, points: ArrayLike) -> Floats:
        values, layout = _numbers(points, "points"), (len(self.labels), self.dimensions)
        if values.shape[-2:] != layout or not values.size:
            raise InputError(f"Each shape must be an array of {layout}, not {values.shape[-2:]}.")
        values = values.reshape(-1, *layout)
        if self.alignment and not centroid_sizes(values).all():
            raise InputError("A shape has all its landmarks in one place. Leave it out.")
        return values

    def _known(
        self, points: ArrayLike | None, extras: Mapping[str, ArrayLike]
    ) -> tuple[list[int], Floats]:
        """Which numbers of a vector are given, and their values (n, given)."""
        if unknown := [name for name in extras if name not in self.names]:
            has = listed(map(quoted, self.names)) or "none"
            raise InputError(f"The model has no extra {quoted(unknown[0])}. It has {has}.")
        columns: list[int] = []
        blocks = []
        if points is not None:
            shapes = self._checked(points)
            if self.alignment:
                shapes = to_tangent(shapes, np.reshape(self.alignment.reference, shapes.shape[1:]))
            columns += range(self.width)
            blocks.append(shapes.reshape(len(shapes), -1))
        for column, extra in enumerate(self.extras, self.width):
            if extra.name in extras:
                values = _numbers(extras[extra.name], extra.name).reshape(-1, 1)
                columns.append(column)
                blocks.append(unwrapped(values, extra.centre, extra.period))
        count = max(map(len, blocks), default=0)
        if not count or any(len(block) not in (1, count) for block in blocks):
            raise InputError("Give points or extras: one value of each, or equally many.")
        return columns, np.hstack([np.broadcast_to(b, (count, b.shape[1])) for b in blocks])

    def _shapes(self, vectors: Floats) -> Shapes:
        points = vectors[:, : self.width].reshape(-1, len(self.labels), self.dimensions)
        extras = dict(zip(self.names, vectors[:, self.width :].T, strict=True))
        if self.alignment:
            size = np.maximum(extras.get(SIZE, self.alignment.size), 0)
            reference = np.reshape(self.alignment.reference, points.shape[1:])
            points = from_tangent(points, reference) * np.reshape(size, (-1, 1, 1))
        return Shapes(points, extras)


def load_shape(path: str | Path) -> ShapeModel:
    """Open a `shape.json`."""
    return read_model(Path(path), ShapeModel, made_by="shape", file_name="shape.json")


def _numbers(values: ArrayLike, name: str) -> Floats:
    try:
        return np.asarray_chkfinite(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{quoted(name)} must be an array of numbers, without gaps.") from None


def unwrapped(values: Floats, centre: float, period: float | None) -> Floats:
    """Angles within half a turn of their centre. Other values are left alone."""
    if period is None:
        return values
    unit = 2 * np.pi / period
    return centre + about(values * unit, centre * unit) / unit
