"""AGNES: agglomerative clustering with average linkage."""

import math
from collections.abc import Sequence

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.kernels import kernel
from praxigram.numerics.partitions import renumbered
from praxigram.profiles.algorithms.protocol import Space, distance_matrix


def fit(space: Space, ks: Sequence[int], rng: np.random.Generator) -> list[Ints]:
    """Cut one dendrogram at each k. Takes O(n²) time and memory, and no randomness."""
    merges = space.shared(_dendrogram)
    return [_cut(merges, k) for k in ks]


def _dendrogram(space: Space) -> Ints:
    """The merges (n - 1, 2), lowest first: the cluster that ends, and the one that takes it in."""
    n = len(space.points)
    distances = space.shared(distance_matrix).copy()
    np.fill_diagonal(distances, np.inf)
    merges = np.empty((n - 1, 2), dtype=np.int64)
    heights = np.empty(n - 1)
    chain, seen = np.zeros((2, n), dtype=np.int64)
    _link(distances, merges, heights, np.empty((n - 1, 2)), np.ones(n), chain, seen)
    return merges[np.argsort(heights, kind="stable")]


def _cut(merges: Ints, k: int) -> Ints:
    # A cluster ends once, in one with a higher number, so the merges form trees of pointers.
    roots = np.arange(len(merges) + 1)
    ended, grown = merges[: len(roots) - k].T
    roots[ended] = grown
    while not np.array_equal(above := roots[roots], roots):
        roots = above
    return renumbered(roots)


@kernel
def _link(
    distances: Floats,
    merges: Ints,
    heights: Floats,
    weights: Floats,
    sizes: Floats,
    chain: Ints,
    seen: Ints,
) -> None:
    """Follow a chain of nearest neighbours, and merge each pair that is mutually nearest.

    Writing a merge down a column of the matrix would miss the cache on every row. So a row
    catches up on the merges that it has not `seen` only when it is next read.
    """
    n = len(distances)
    length = 0
    for step in range(n - 1):
        if length == 0:
            chain[0] = 0
            while sizes[chain[0]] == 0:
                chain[0] += 1
            length = 1
        while True:
            tip = chain[length - 1]
            _catch_up(distances[tip], merges, weights, seen[tip], step)
            seen[tip] = step
            # The previous link wins a tie, so the chain cannot run in a circle.
            nearest = chain[length - 2] if length > 1 else tip
            least = distances[tip, nearest]
            for j in range(n):
                if distances[tip, j] < least:
                    least = distances[tip, j]
                    nearest = j
            if length > 1 and nearest == chain[length - 2]:
                break
            chain[length] = nearest
            length += 1
        length -= 2
        _catch_up(distances[nearest], merges, weights, seen[nearest], step)
        ended, grown = (tip, nearest) if tip < nearest else (nearest, tip)
        a, b = sizes[ended], sizes[grown]
        for j in range(n):
            distances[grown, j] = (a * distances[ended, j] + b * distances[grown, j]) / (a + b)
        merges[step, 0], merges[step, 1] = ended, grown
        weights[step, 0], weights[step, 1] = a, b
        heights[step] = least
        sizes[ended], sizes[grown] = 0.0, a + b
        seen[grown] = step + 1


@kernel
def _catch_up(row: Floats, merges: Ints, weights: Floats, start: int, stop: int) -> None:
    for step in range(start, stop):
        ended, grown = merges[step, 0], merges[step, 1]
        a, b = weights[step, 0], weights[step, 1]
        row[grown] = (a * row[ended] + b * row[grown]) / (a + b)
        row[ended] = math.inf
