"""Put columns in different units on one scale. NaN is a gap, and stays one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from praxigram.numerics.arrays import Floats

_TAIL = 0.025


@dataclass(frozen=True)
class Scaling:
    """A shift and a divisor for each column."""

    offset: Floats
    span: Floats

    def apply(self, values: Floats) -> Floats:
        """Scale an (n, columns) array."""
        return (values - self.offset) / self.span


def unscaled(values: Floats) -> Scaling:
    """Leave every column as it is."""
    return Scaling(np.zeros(values.shape[1]), np.ones(values.shape[1]))


def min_max(values: Floats) -> Scaling:
    """Map each column's least value to 0 and its greatest to 1."""
    low = np.nanmin(values, axis=0)
    return Scaling(low, _or_one(np.nanmax(values, axis=0) - low))


def z_score(values: Floats) -> Scaling:
    """Give each column a mean of 0 and a sample standard deviation of 1."""
    return Scaling(np.nanmean(values, axis=0), _or_one(np.nanstd(values, axis=0, ddof=1)))


def central_range(values: Floats) -> Scaling:
    """Map the middle 95% of each column to 0..1.

    Scaling by range keeps the gap between groups wide, which z-scores shrink. Ignoring the
    tails stops one wild value from flattening the rest of its column.

    >>> column = np.append(np.arange(40.0), 1e6)[:, None]
    >>> central_range(column).span
    array([38.])
    """
    low, high = _middle(values)
    return Scaling(low, np.where(high > low, high - low, min_max(values).span))


def clip_tails(values: Floats) -> Floats:
    """Pull each value in to the middle 95% of its column."""
    return np.clip(values, *_middle(values))


def _middle(values: Floats) -> tuple[Floats, Floats]:
    return (
        np.nanquantile(values, _TAIL, axis=0, method="higher"),
        np.nanquantile(values, 1 - _TAIL, axis=0, method="lower"),
    )


def _or_one(span: Floats) -> Floats:
    return np.where(span > 0, span, 1.0)


SCALINGS: dict[str, Callable[[Floats], Scaling]] = {
    "none": unscaled,
    "minmax": min_max,
    "zscore": z_score,
}
