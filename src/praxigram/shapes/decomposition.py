"""Principal components of shapes and their weighted extras: from examples to a model.

All that follows the first pass works on a factor F of the covariance (C = FᵀF), which has no more
rows than columns. So the cost of scaling does not depend on the number of examples.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from praxigram.errors import InputError
from praxigram.numerics.angles import circular_mean
from praxigram.numerics.arrays import Floats
from praxigram.numerics.entropy import entropy_grid, weighting
from praxigram.numerics.pca import principal_components
from praxigram.shapes.examples import Covariate, Examples
from praxigram.shapes.model import Alignment, Extra, Mode, ShapeModel, unwrapped
from praxigram.study import Omission

_ORDINALS = ("main", "second", "third")

_CHUNK = 8192
_ROUNDING = 1e-10


def with_varying_extras(examples: Examples) -> tuple[Examples, list[float]]:
    """Unwrap the angles, and leave out the extras that are constant."""
    unwrapped, _ = unwrap_angles(examples)
    if constant := tuple(one.name for one in unwrapped.extras if not one.varies):
        examples = replace(
            examples,
            extras=tuple(one for one in examples.extras if one.name not in constant),
            omissions=(
                *examples.omissions,
                Omission("column", "it never changes", constant, "constant"),
            ),
        )
    return unwrap_angles(examples)


def build_model(
    examples: Examples, centres: list[float], scale: str, *, simulated: bool
) -> ShapeModel:
    """Weigh the extras against the shape, and find the modes of the two together."""
    width = examples.points[0].size
    mean, factor = mean_and_factor(examples, centres)
    scales = (
        weighting(scale, *pseudo_observations(factor, width)) if examples.extras else np.empty(0)
    )
    eigenvalues, changes = modes_of(factor, np.r_[np.ones(width), scales])
    alignment = None
    if examples.reference is not None:
        alignment = Alignment(reference=tuple(examples.reference.ravel()), size=examples.size)
    return ShapeModel(
        simulated=simulated,
        labels=examples.labels,
        dimensions=2 if examples.points.shape[2] == 2 else 3,
        alignment=alignment,
        extras=tuple(
            Extra(name=one.name, scale=weight, period=one.period, centre=centre)
            for one, weight, centre in zip(examples.extras, scales, centres, strict=True)
        ),
        mean=tuple(mean),
        modes=tuple(
            Mode(eigenvalue=value, change=change.tolist())
            for value, change in zip(eigenvalues, changes, strict=True)
        ),
    )


def score_examples(examples: Examples, mean: Floats, axes: Floats) -> Floats:
    """(n, axes), with each column in one piece."""
    return np.hstack([axes @ (rows - mean).T for rows in vectors(examples)]).T


def changes_of_shape(examples: Examples, model: ShapeModel) -> list[Covariate]:
    """The leading modes of the shape alone: no extra had a say in them, so a test is fair."""
    variances, changes = modes_of(model.changes[:, : model.width], np.ones(model.width))
    points = examples.points.reshape(-1, model.width)
    # Their direction is arbitrary, so each is made to rise with the first extra.
    slopes = changes @ model.changes[:, : model.width].T @ model.changes[:, model.width]
    changes *= np.where(slopes < 0, -1, 1)[:, None]
    return [
        Covariate(f"the {ordinal} change of shape", points @ change, "shape")
        for ordinal, variance, change in zip(_ORDINALS, variances, changes, strict=False)
        if variance > 1e-12 * variances[0]
    ]


def angle_centre(quantity: Covariate, *, mirrored: bool) -> float:
    """The circular mean of an angle, in its own unit, or 0 for any other quantity."""
    if quantity.period is None:
        return 0.0
    radians = quantity.values * (2 * np.pi / quantity.period)
    if mirrored and quantity.handed:
        return 0.0 if np.cos(radians).sum() >= 0 else quantity.period / 2
    return float(circular_mean(radians)) * quantity.period / (2 * np.pi)


def unwrap_angles(examples: Examples) -> tuple[Examples, list[float]]:
    """The examples with each angle about its circular mean, and each extra's centre."""
    mirrored = examples.mirror is not None
    centres = [angle_centre(extra, mirrored=mirrored) for extra in examples.extras]
    extras = tuple(
        replace(extra, values=unwrapped(extra.values, centre, extra.period))
        for extra, centre in zip(examples.extras, centres, strict=True)
    )
    return replace(examples, extras=extras), centres


def vectors(examples: Examples) -> Iterator[Floats]:
    """The examples, some at a time, as rows of coordinates and then extras."""
    for start in range(0, len(examples.points), _CHUNK):
        part = slice(start, start + _CHUNK)
        points = examples.points[part]
        extras = (extra.values[part] for extra in examples.extras)
        yield np.column_stack([points.reshape(len(points), -1), *extras])


def mean_and_factor(examples: Examples, centres: list[float]) -> tuple[Floats, Floats]:
    """The mean vector, and a factor of the covariance (divisor n - 1) with independent rows."""
    count = len(examples.points) * (2 if examples.mirror else 1)
    mean = np.sum([rows.sum(axis=0) for rows in _training(examples, centres)], axis=0) / count
    factor = np.empty((0, len(mean)))
    for rows in _training(examples, centres):
        factor = np.asarray(np.linalg.qr(np.vstack([factor, rows - mean]), mode="r"))
    factor /= np.sqrt(count - 1)
    width = examples.points[0].size
    spread = np.linalg.norm(factor[:, :width])
    if spread <= 1e-7 * np.linalg.norm(mean[:width]):
        raise InputError("Every example has the same shape, so there is no variation to model.")
    # The rank is judged free of units, or a large extra would pass the shape off as rounding.
    units = np.r_[np.full(width, spread), np.linalg.norm(factor[:, width:], axis=0)]
    left, lengths, _ = np.linalg.svd(factor / units, full_matrices=False)
    return mean, left[:, lengths > _ROUNDING][:, : count - 1].T @ factor


def _training(examples: Examples, centres: list[float]) -> Iterator[Floats]:
    layout, width = examples.points.shape[1:], examples.points[0].size
    handed = np.array([extra.handed for extra in examples.extras], bool)
    for rows in vectors(examples):
        yield rows
        if examples.mirror:
            points = examples.mirror(rows[:, :width].reshape(-1, *layout))
            extras = np.where(handed, 2 * np.array(centres) - rows[:, width:], rows[:, width:])
            yield np.hstack([points.reshape(len(rows), -1), extras])


def pseudo_observations(factor: Floats, width: int) -> tuple[Floats, Floats]:
    """A few rows of shape and extras whose spectrum, at any scales, is that of all the examples.

    The first `width` columns of the factor are the shape's. They come back turned onto their
    principal axes, of which there may be far fewer.
    """
    rows = np.vstack([factor, -factor]) * np.sqrt(len(factor) - 0.5)
    shape = rows[:, :width]
    return principal_components(shape).project(shape)[:, : len(factor)], rows[:, width:]


def modes_of(factor: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues once each column is weighted, and the modes in the columns' own units.

    A mode is the change that one standard deviation of its score makes. No weight is divided by,
    so an extra that gets none is still modelled.
    """
    left, lengths, axes = np.linalg.svd(factor * weights, full_matrices=False)
    # Mirrored data has entries of equal size, and rounding must not choose among them.
    sizes = np.abs(axes)
    leading = (sizes > (1 - 1e-6) * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
    signs = np.sign(axes[np.arange(len(axes)), leading])
    return np.maximum(lengths**2, np.finfo(float).tiny), (left * signs).T @ factor


class Spectrum(NamedTuple):
    """The modes' shares of the variance, and their entropy in nats."""

    fractions: Floats
    entropy: float


def spectra(model: ShapeModel) -> dict[str, Spectrum]:
    """Those of the "shape" alone, with the extras "unscaled", and with them "scaled"."""
    factors = {"shape": model.changes[:, : model.width], "unscaled": model.changes}
    variances = {name: np.linalg.svd(f, compute_uv=False) ** 2 for name, f in factors.items()}
    shares = {name: v / v.sum() for name, v in variances.items()} | {"scaled": model.fractions}
    return {name: Spectrum(one, float(entr(one).sum())) for name, one in shares.items()}


def entropy_profiles(
    model: ShapeModel, extras: Sequence[int | Sequence[int]], factors: Floats
) -> list[Floats]:
    """For each extra or pair of extras, the entropy as its scales are multiplied by `factors`."""
    rows = pseudo_observations(model.changes, model.width)
    scales = [extra.scale for extra in model.extras]
    return [entropy_grid(*rows, scales, varied, factors) for varied in extras]
