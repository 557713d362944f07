"""Array types, and sums over the levels of a factor."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

_SIGNIFICANT_DIGITS = 12
# Past about this many, one sparse product is quicker than a pass over each column.
_MOST_COLUMNS_IN_TURN = 8


def codes(labels: NDArray[np.generic]) -> Ints:
    """Number the distinct labels from 0, in their sorted order.

    >>> codes(np.array([30, 10, 30])).tolist()
    [1, 0, 1]
    """
    return np.unique(labels, return_inverse=True)[1].astype(np.int64, copy=False)


def group_sums(values: Floats, group: Ints, groups: int = 0) -> Floats:
    """Add up the rows of each group, in row order. Values are (rows,) or (rows, columns).

    >>> group_sums(np.array([[1.0, 2], [3, 4], [5, 6]]), np.array([1, 0, 1])).tolist()
    [[3.0, 4.0], [6.0, 8.0]]
    """
    if values.ndim == 1:
        return np.bincount(group, values, groups).astype(np.float64, copy=False)
    shape = (max(groups, group.max(initial=-1) + 1), values.shape[1])
    if values.shape[1] > _MOST_COLUMNS_IN_TURN:
        from scipy.sparse import csc_array

        members = np.ones(len(group)), group, np.arange(len(group) + 1)
        return np.asarray(csc_array(members, shape=(shape[0], len(group))) @ values)
    sums = np.empty(shape)
    for column, own in enumerate(values.T):
        sums[:, column] = np.bincount(group, own, len(sums))
    return sums


def group_means(values: Floats, group: Ints) -> Floats:
    """The mean of each group's rows, or 0 for a group that has none."""
    return (group_sums(values, group).T / np.maximum(np.bincount(group), 1)).T


def without_rounding_error(values: Floats) -> Floats:
    """Make equal the values that differ only in the last digits of floating point.

    Ranks, correlations and tests would otherwise take that noise for a difference.

    >>> len(set(without_rounding_error(np.array([0.8333333333333334, 0.8333333333333333]))))
    1
    >>> without_rounding_error(np.array([1e-15, 2e-15, np.nan])).tolist()
    [1e-15, 2e-15, nan]
    """
    order = np.argsort(values, axis=None, kind="stable")
    ordered = values.ravel()[order]
    with np.errstate(invalid="ignore", over="ignore"):
        same = np.diff(ordered) < np.abs(ordered[:-1]) * 10.0**-_SIGNIFICANT_DIGITS
    first = np.maximum.accumulate(np.where(np.append(False, same), 0, np.arange(len(ordered))))
    cleaned = np.empty_like(ordered)
    cleaned[order] = ordered[first[: len(ordered)]]
    return cleaned.reshape(values.shape)


def mid_ranks(values: Floats) -> Floats:
    """Ranks from 0, of which ties share the mean. NaN stays NaN.

    >>> mid_ranks(np.array([5.0, np.nan, 1.0, 5.0])).tolist()
    [1.5, nan, 0.0, 1.5]
    """
    order = np.argsort(values)  # Looking values up in sorted order is several times as quick.
    ordered, ranks = values[order], np.empty(len(values))
    ranks[order] = (
        np.searchsorted(ordered, ordered) + np.searchsorted(ordered, ordered, "right") - 1
    )
    return np.where(np.isnan(values), np.nan, ranks / 2)


def ratio(above: Floats, below: Floats, otherwise: float = np.nan) -> Floats:
    """Divide where the divisor is positive."""
    out = np.full(np.broadcast_shapes(above.shape, below.shape), otherwise, dtype=np.float64)
    return np.asarray(np.divide(above, below, out=out, where=below > 0))


def lengths(vectors: Floats) -> Floats:
    """The Euclidean length of each vector (..., dimensions), sooner than `np.linalg.norm` gives it.

    >>> lengths(np.array([[3.0, 4], [0, 2]])).tolist()
    [5.0, 2.0]
    """
    return np.asarray(np.sqrt(sum(vectors[..., at] ** 2 for at in range(vectors.shape[-1]))))


def sorted_quantiles(rows: Floats, levels: Sequence[float]) -> Floats:
    """What `np.quantile` gives for each row, (levels, rows), but sooner. It sorts them in place.

    >>> sorted_quantiles(np.array([[3.0, 1, 2], [0, 10, 20]]), [0.25, 0.5]).tolist()
    [[1.5, 5.0], [2.0, 10.0]]
    """
    rows.sort()
    places = np.multiply(levels, rows.shape[1] - 1)
    below, above = rows[:, np.floor(places).astype(int)], rows[:, np.ceil(places).astype(int)]
    return np.asarray((below + (above - below) * (places % 1)).T)
