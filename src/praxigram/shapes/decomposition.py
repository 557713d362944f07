"""From examples to modes.

All that follows the first pass works on a factor F of the covariance (C = FᵀF), which has no more
rows than columns. So the cost of scaling does not depend on the number of examples.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from praxigram.errors import InputError
from praxigram.numerics.angles import about, circular_mean
from praxigram.numerics.arrays import Floats
from praxigram.numerics.pca import principal_components
from praxigram.shapes.examples import Examples, Quantity

_CHUNK = 8192
_ROUNDING = 1e-10


def angle_centre(quantity: Quantity, *, mirrored: bool) -> float:
    """The circular mean of an angle, in its own unit, or 0 for any other quantity."""
    if quantity.period is None:
        return 0.0
    radians = quantity.values * (2 * np.pi / quantity.period)
    if mirrored and quantity.handed:
        return 0.0 if np.cos(radians).sum() >= 0 else quantity.period / 2
    return float(circular_mean(radians)) * quantity.period / (2 * np.pi)


def unwrapped(values: Floats, centre: float, period: float | None) -> Floats:
    """Angles within half a turn of their centre. Other values are left alone."""
    if period is None:
        return values
    unit = 2 * np.pi / period
    return centre + about(values * unit, centre * unit) / unit


def without_cuts(examples: Examples) -> tuple[Examples, list[float]]:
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


def stand_ins(factor: Floats, width: int) -> tuple[Floats, Floats]:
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
