"""PAM: partitioning around medoids, by the classic BUILD and SWAP."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.distances import fill_distances
from praxigram.numerics.kernels import kernel, subkernel
from praxigram.profiles.algorithms.protocol import Space, check_matrix_fits

Singles = NDArray[np.float32]

_SINGLE = np.finfo(np.float32)
_BLOCK = 32
# Both are shares of the total distance. Moves closer than the first may differ only by rounding;
# a swap that gains less than the second is no improvement.
_CLOSE = 1e-10
_NO_GAIN = 16 * np.finfo(np.float64).eps


def fit(space: Space, ks: Sequence[int], rng: np.random.Generator) -> list[Ints]:
    """Build medoids once, then improve the first k of them for each k. Uses no randomness.

    Takes 4 n² bytes, and O(n²) time for each medoid built and each swap.
    """
    check_matrix_fits(space)
    search = _Search(space.points)
    built = search.build(max(ks))
    return [search.swap(built[:k]) for k in ks]


class _Search:
    """The search for medoids.

    One pass over the distances, in single precision, prices every move at once, as in FastPAM1.
    The few moves within its rounding error of the best are priced again as classic PAM would,
    in double precision, so the result is the classic one.
    """

    def __init__(self, points: Floats) -> None:
        n = len(points)
        self.points, self.across = points, points.T.copy()
        self.rough = np.empty((n, n), dtype=np.float32)
        self.totals = np.zeros(n)
        block = np.empty((_BLOCK, n))
        for start in range(0, n, _BLOCK):
            rows = slice(start, start + _BLOCK)
            fill_distances(points[rows], self.across, block)
            _keep_rough(block, self.rough[rows], self.totals)

    def build(self, k: int) -> Ints:
        """Start from the most central row, and add the one that gains most, the last on a tie."""
        medoids = [_last_least(self.totals)]
        owners, nearest = (
            np.zeros(len(self.points), dtype=np.int64),
            np.full_like(self.totals, np.inf),
        )
        while len(medoids) < k:
            nearest = np.minimum(nearest, self._distances_from(medoids[-1:])[0])
            totals = self._rough_totals(1, owners, nearest, nearest)
            totals[0, medoids] = np.inf
            joining, _, changes = self._best_moves(totals, owners, nearest, nearest)
            medoids.append(int(joining[_last_least(changes)]))
        return np.array(medoids, dtype=np.int64)

    def swap(self, medoids: Ints) -> Ints:
        """Make the single best swap until none lowers the total distance, and give the labels."""
        medoids = np.sort(medoids)
        owners = np.zeros(len(self.points), dtype=np.int64)
        first, second = np.empty((2, len(self.points)))
        while len(medoids) > 1:
            _two_nearest(self._distances_from(medoids), owners, first, second)
            totals = self._rough_totals(len(medoids), owners, first, second)
            joining, leaving, changes = self._best_moves(totals, owners, first, second)
            best = changes.argmin()
            if changes[best] >= -_NO_GAIN * first.sum():
                break
            medoids[leaving[best]] = joining[best]
            medoids.sort()
        return owners

    def _distances_from(self, rows: Ints | list[int]) -> Floats:
        distances = np.empty((len(rows), len(self.points)))
        fill_distances(self.points[rows], self.across, distances)
        return distances

    def _rough_totals(self, k: int, owners: Ints, first: Floats, second: Floats) -> Floats:
        """The total distance, (k, n), if each medoid gave way to each row."""
        stays, leaves = sums = np.zeros((2, k, len(owners)), dtype=np.float32)
        limits = np.array([first, second], dtype=np.float32)
        _add_capped(self.rough, owners.argsort(), owners, limits, sums)
        return np.asarray(stays.sum(axis=0, dtype=np.float64) - stays + leaves)

    def _best_moves(
        self, totals: Floats, owners: Ints, first: Floats, second: Floats
    ) -> tuple[Ints, Ints, Floats]:
        """The moves that may be best: the row that joins, the medoid that leaves, the change."""
        # No term is negative, and none is rounded more than n / 4 + 4 times.
        n, least = len(owners), totals.min()
        error = (n / 4 + 8) * (float(_SINGLE.eps) * least + float(_SINGLE.tiny))
        moves = np.flatnonzero(least + error + _CLOSE * first.sum() >= totals.T)
        joining, leaving = np.divmod(moves, len(totals))
        changes, row = np.empty(len(moves)), np.empty((1, n))
        _price_exactly(
            self.points, self.across, row, owners, first, second, joining, leaving, changes
        )
        return joining, leaving, changes


def _last_least(values: Floats) -> int:
    return len(values) - 1 - int(values[::-1].argmin())


@kernel
def _keep_rough(distances: Floats, rough: Singles, totals: Floats) -> None:
    for i in range(len(rough)):
        for j in range(len(totals)):
            rough[i, j] = distances[i, j]
            totals[j] += distances[i, j]


@kernel
def _two_nearest(to_medoids: Floats, owners: Ints, first: Floats, second: Floats) -> None:
    for i in range(len(owners)):
        owner, near, far = 0, np.inf, np.inf
        for medoid in range(len(to_medoids)):
            distance = to_medoids[medoid, i]
            farther = near if distance < near else distance
            far = farther if farther < far else far
            owner = medoid if distance < near else owner
            near = distance if distance < near else near
        owners[i], first[i], second[i] = owner, near, far


@kernel
def _add_capped(rough: Singles, order: Ints, owners: Ints, limits: Singles, sums: Singles) -> None:
    """Sum each owner's rows of `rough` twice, capped at each of their two `limits`.

    `order` sorts the rows by owner. Four at a time need a quarter of the writes.
    """
    n, done = len(order), 0
    while done < n:
        a = b = c = d = order[done]
        owner = owners[a]
        near_a, far_a = limits[0, a], limits[1, a]
        near_b = far_b = near_c = far_c = near_d = far_d = np.float32(0)
        if done + 3 < n and owners[order[done + 3]] == owner:
            b, c, d = order[done + 1], order[done + 2], order[done + 3]
            near_b, near_c, near_d = limits[0, b], limits[0, c], limits[0, d]
            far_b, far_c, far_d = limits[1, b], limits[1, c], limits[1, d]
            done += 3
        done += 1
        for j in range(n):
            p, q, r, s = rough[a, j], rough[b, j], rough[c, j], rough[d, j]
            sums[0, owner, j] += (_less(p, near_a) + _less(q, near_b)) + (
                _less(r, near_c) + _less(s, near_d)
            )
            sums[1, owner, j] += (_less(p, far_a) + _less(q, far_b)) + (
                _less(r, far_c) + _less(s, far_d)
            )


@subkernel
def _less(a: np.float32, b: np.float32) -> np.float32:
    return a if a < b else b


@kernel
def _price_exactly(
    points: Floats,
    across: Floats,
    row: Floats,
    owners: Ints,
    first: Floats,
    second: Floats,
    joining: Ints,
    leaving: Ints,
    changes: Floats,
) -> None:
    for move in range(len(changes)):
        joiner = joining[move]
        if move == 0 or joiner != joining[move - 1]:
            fill_distances(points[joiner : joiner + 1], across, row)
        change = 0.0
        for i in range(len(owners)):
            fallback = second[i] if owners[i] == leaving[move] else first[i]
            change += (row[0, i] if row[0, i] < fallback else fallback) - first[i]
        changes[move] = change
