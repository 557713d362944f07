"""Checks and conventions for tables of points and their cluster labels."""

import numpy as np
from numpy.typing import ArrayLike

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.kernels import kernel


def checked_points(array: ArrayLike) -> Floats:
    """Read `array` as a table of finite numbers, (n, d), or say what is wrong with it."""
    try:
        given = np.asarray(array)
        if given.dtype.kind == "c":
            raise TypeError("complex numbers have no place in it")
        points = given.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"The array is not a table of real numbers ({error}). "
            "Give rows of equal length, and leave out columns of text."
        ) from error
    if points.ndim != 2 or points.size == 0:
        raise InputError(
            f"The array has shape {points.shape}. "
            "Give a 2-D table, with a row for each run and at least one column."
        )
    unusable = ~np.isfinite(points)
    if np.ma.isMaskedArray(array):
        unusable |= np.ma.getmaskarray(array)
    if unusable.any():
        row, column = np.argwhere(unusable)[0]
        raise InputError(
            f"The array has a missing or infinite value at [{row}, {column}]. "
            "Fill in such values, or leave out their rows."
        )
    return points


def renumbered(labels: ArrayLike) -> Ints:
    """Number clusters from 0 in order of first appearance, so equal partitions are equal arrays.

    >>> renumbered([7, 7, 2, 9, 2]).tolist()
    [0, 0, 1, 2, 1]
    """
    _, first, inverse = np.unique(np.asarray(labels), return_index=True, return_inverse=True)
    return first.argsort().argsort()[inverse].astype(np.int64)


def renumbered_rows(labels: ArrayLike) -> Ints:
    """A quick `renumbered` for each row of `labels` (partitions, n), which lie in 0..n - 1.

    >>> renumbered_rows([[2, 2, 0], [1, 0, 1]]).tolist()
    [[0, 0, 1], [0, 1, 0]]
    """
    rows = np.array(labels, dtype=np.int64, order="C")
    _renumber(rows, np.full((len(rows), rows.max() + 1), -1, dtype=np.int64))
    return rows


@kernel
def _renumber(rows: Ints, numbers: Ints) -> None:
    for row in range(len(rows)):
        count = 0
        for i in range(rows.shape[1]):
            if numbers[row, rows[row, i]] < 0:
                numbers[row, rows[row, i]] = count
                count += 1
            rows[row, i] = numbers[row, rows[row, i]]
