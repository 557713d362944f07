"""Euclidean distances, and the structures that are read from them."""

import math

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.kernels import kernel

_NARROW = 2.0**-10


def conditioned(points: Floats) -> tuple[Floats, int]:
    """Copy `points` (n, d) into -1..1, where their squares neither overflow nor all vanish.

    Returns the copy and an exponent: its distances times 2 ** exponent are those of `points`,
    exactly. A column that is narrow for its size, such as a constant or a date, is first moved to
    zero, which is exact too, so that its means keep their digits.

    >>> conditioned(np.array([[1e300, 2.0], [1e300, 6.0]]))
    (array([[0.  , 0.25],
           [0.  , 0.75]]), 3)
    """
    low, high = points.min(axis=0), points.max(axis=0)
    narrow = high / 2 - low / 2 <= np.abs(low) * _NARROW
    moved = points - np.where(narrow, low, 0.0)
    exponent = math.frexp(np.abs(moved).max())[1]
    return np.ascontiguousarray(np.ldexp(moved, -exponent)), exponent


def pairwise_distances(rows: Floats, columns: Floats) -> Floats:
    """The distance from each of `rows` (n, d) to each of `columns` (m, d), with shape (n, m)."""
    distances = np.empty((len(rows), len(columns)))
    fill_distances(np.ascontiguousarray(rows), columns.T.copy(), distances)
    return distances


def spanning_tree(points: Floats) -> tuple[Ints, Floats]:
    """The minimum spanning tree of `points` (n, d), by Prim's method in O(n d) memory.

    Returns each point's parent and its distance to it. Point 0, the root, is its own parent.
    """
    parents = np.zeros(len(points), dtype=np.int64)
    squares = np.full(len(points), np.inf)
    waiting = np.arange(len(points), dtype=np.int64)
    _grow_tree(points.T.copy(), waiting, parents, squares, np.empty(len(points)))
    squares[0] = 0.0
    return parents, np.sqrt(squares)


def nearest_rows(distances: Floats, count: int) -> Ints:
    """For each column of `distances` (n, m), its `count` <= n nearest rows, ties in row order."""
    rows = np.zeros((count, distances.shape[1]), dtype=np.int64)
    _keep_nearest(distances, rows, np.full(rows.shape, np.inf))
    return rows.T


def cluster_sums(values: Floats, labels: Ints, k: int) -> Floats:
    """Sum `values` (n, m) per cluster under each row of `labels` (l, n), with shape (l, k, m)."""
    sums = np.zeros((len(labels), k, values.shape[1]))
    _add_by_cluster(np.ascontiguousarray(values), np.ascontiguousarray(labels), sums)
    return sums


@kernel
def fill_distances(rows: Floats, across: Floats, distances: Floats) -> None:
    """Do the work of `pairwise_distances` in place, given its columns transposed, (d, m)."""
    # With the axes outermost, each inner loop is long and plain, and compiles to SIMD.
    for i in range(len(rows)):
        row = distances[i]
        for j in range(len(row)):
            row[j] = 0.0
        for axis in range(len(across)):
            value, column = rows[i, axis], across[axis]
            for j in range(len(row)):
                gap = value - column[j]
                row[j] += gap * gap
        for j in range(len(row)):
            row[j] = math.sqrt(row[j])


@kernel
def _grow_tree(across: Floats, waiting: Ints, parents: Ints, squares: Floats, row: Floats) -> None:
    place = 0
    for left in range(len(waiting) - 1, 0, -1):
        # The last waiting point takes the place of the one that joins, so that none is skipped.
        joined = waiting[place]
        waiting[place] = waiting[left]
        for j in range(left):
            row[j] = 0.0
        for axis in range(len(across)):
            value = across[axis, place]
            across[axis, place] = across[axis, left]
            for j in range(left):
                gap = value - across[axis, j]
                row[j] += gap * gap
        least = math.inf
        for j in range(left):
            point = waiting[j]
            if row[j] < squares[point]:
                squares[point] = row[j]
                parents[point] = joined
            if squares[point] < least:
                least = squares[point]
                place = j


@kernel
def _keep_nearest(distances: Floats, rows: Ints, kept: Floats) -> None:
    last = len(rows) - 1
    for i in range(len(distances)):
        for j in range(distances.shape[1]):
            if distances[i, j] < kept[last, j]:
                place = last
                while place > 0 and distances[i, j] < kept[place - 1, j]:
                    kept[place, j] = kept[place - 1, j]
                    rows[place, j] = rows[place - 1, j]
                    place -= 1
                kept[place, j] = distances[i, j]
                rows[place, j] = i


@kernel
def _add_by_cluster(values: Floats, labels: Ints, sums: Floats) -> None:
    for i in range(len(values)):
        for row in range(len(labels)):
            group = labels[row, i]
            for j in range(values.shape[1]):
                sums[row, group, j] += values[i, j]
