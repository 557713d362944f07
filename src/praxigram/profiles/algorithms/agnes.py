"""AGNES: agglomerative clustering with average linkage, by the nearest-neighbour chain.

SciPy's `linkage` gives the same clusters, but slows the whole of `praxigram profile` on thousands
of rows. On SkillCraft's 3,395, it took 16.9 s and 504 MB, against 14.5 s and 400 MB.
"""

import math
from collections.abc import Sequence

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.distances import fill_distances
from praxigram.numerics.kernels import kernel, subkernel
from praxigram.numerics.partitions import renumbered_rows
from praxigram.profiles.algorithms.protocol import Space, check_matrix_fits

_BLOCK = 128  # distances compared at once; from 32 to 256, the time is the same


def fit(space: Space, ks: Sequence[int], rng: np.random.Generator) -> list[Ints]:
    """Cut one dendrogram at each k. Takes O(n²) time and memory, and no randomness."""
    merges = space.shared(_dendrogram)
    n = len(space.points)
    # A cluster ends once, in one with a higher number, so the merges form trees of pointers.
    roots = np.tile(np.arange(n), (len(ks), 1))
    for cut, k in zip(roots, ks, strict=True):
        cut[merges[: n - k, 0]] = merges[: n - k, 1]
    _follow_pointers(roots)
    return list(renumbered_rows(roots))


def _dendrogram(space: Space) -> Ints:
    """The merges (n - 1, 2), lowest first: the cluster that ends, and the one that takes it in."""
    check_matrix_fits(space)
    n, across = len(space.points), space.points.T.copy()
    pool = np.empty((n, n))
    merges = np.empty((n - 1, 2), dtype=np.int64)
    heights, weights = np.empty(n - 1), np.empty((n - 1, 2))
    chain, seen, slots = np.full((3, n), -1, dtype=np.int64)
    free = np.arange(n, dtype=np.int64)
    _link(
        space.points, across, pool, merges, heights, weights, np.ones(n), chain, seen, slots, free
    )
    return merges[np.argsort(heights, kind="stable")]


@kernel
def _follow_pointers(roots: Ints) -> None:
    for cut in range(len(roots)):
        for i in range(roots.shape[1] - 1, -1, -1):
            roots[cut, i] = roots[cut, roots[cut, i]]


@kernel
def _link(
    points: Floats,
    across: Floats,
    pool: Floats,
    merges: Ints,
    heights: Floats,
    weights: Floats,
    sizes: Floats,
    chain: Ints,
    seen: Ints,
    slots: Ints,
    free: Ints,
) -> None:
    """Follow a chain of nearest neighbours, and merge each pair that is mutually nearest.

    A point's row of distances is computed when the chain first reaches it, into a `free` slot of
    the `pool`, and the slot is given back when its cluster ends: most of the pool is never touched.
    Writing a merge down a column would miss the cache on every row. So a row catches up on the
    merges that it has not `seen` only when it is next read.
    """
    length = used = start = 0
    for step in range(len(merges)):
        if length == 0:
            while sizes[start] == 0:
                start += 1
            chain[0] = start
            length = 1
        while True:
            tip = chain[length - 1]
            if slots[tip] < 0:
                slot = slots[tip] = free[used]
                used += 1
                fill_distances(points[tip : tip + 1], across, pool[slot : slot + 1])
                pool[slot, tip] = math.inf
                seen[tip] = 0
            row = pool[slots[tip]]
            _catch_up(row, merges, weights, seen[tip], step)
            seen[tip] = step
            # The previous link wins a tie, so the chain cannot run in a circle.
            nearest = _nearest(row, chain[length - 2] if length > 1 else tip)
            if length > 1 and nearest == chain[length - 2]:
                break
            chain[length] = nearest
            length += 1
        length -= 2
        heights[step] = row[nearest]
        _catch_up(pool[slots[nearest]], merges, weights, seen[nearest], step)
        ended, grown = (tip, nearest) if tip < nearest else (nearest, tip)
        a, b = sizes[ended], sizes[grown]
        lost, kept = pool[slots[ended]], pool[slots[grown]]
        for j in range(len(kept)):
            kept[j] = (a * lost[j] + b * kept[j]) / (a + b)
        used -= 1
        free[used] = slots[ended]
        merges[step, 0], merges[step, 1] = ended, grown
        weights[step, 0], weights[step, 1] = a, b
        sizes[ended], sizes[grown] = 0.0, a + b
        seen[grown] = step + 1


@subkernel
def _nearest(row: Floats, nearest: int) -> int:
    """The first place of the least distance in `row`, unless `nearest` is as near."""
    least = row[nearest]
    for start in range(0, len(row), _BLOCK):
        # Counting compiles to SIMD, which a search does not, and few blocks hold a nearer point.
        block, nearer = row[start : start + _BLOCK], 0
        for j in range(len(block)):
            nearer += block[j] < least
        if nearer:
            for j in range(len(block)):
                if block[j] < least:
                    least, nearest = block[j], start + j
    return nearest


@subkernel
def _catch_up(row: Floats, merges: Ints, weights: Floats, start: int, stop: int) -> None:
    for step in range(start, stop):
        ended, grown = merges[step, 0], merges[step, 1]
        a, b = weights[step, 0], weights[step, 1]
        row[grown] = (a * row[ended] + b * row[grown]) / (a + b)
        row[ended] = math.inf
