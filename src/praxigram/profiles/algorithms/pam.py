"""PAM: partitioning around medoids, by the classic BUILD and SWAP."""

from collections.abc import Sequence

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.kernels import kernel
from praxigram.profiles.algorithms.protocol import Space, distance_matrix

# Both are shares of the total distance. Swaps closer than the first may differ only by rounding;
# a swap that gains less than the second is no improvement.
_CLOSE = 1e-10
_NO_GAIN = 16 * np.finfo(np.float64).eps


def fit(space: Space, ks: Sequence[int], rng: np.random.Generator) -> list[Ints]:
    """Build medoids once, then improve the first k of them for each k. Uses no randomness.

    Takes O(n²) memory, and O(n²) time for each medoid built and each swap.
    """
    distances = space.shared(distance_matrix)
    built = _build(distances, max(ks))
    return [distances[_swap(distances, built[:k])].argmin(axis=0) for k in ks]


def _build(distances: Floats, k: int) -> Ints:
    totals = distances.sum(axis=0)
    medoids = [_last_largest(-totals)]
    nearest = distances[medoids[0]].copy()
    while len(medoids) < k:
        gains = np.zeros(len(distances))
        _add_gains(distances, nearest, gains)
        gains[medoids] = -1.0
        medoids.append(_last_largest(gains))
        nearest = np.minimum(nearest, distances[medoids[-1]])
    return np.array(medoids, dtype=np.int64)


def _last_largest(values: Floats) -> int:
    return len(values) - 1 - int(values[::-1].argmax())


def _swap(distances: Floats, medoids: Ints) -> Ints:
    """Make the single best swap until none lowers the total distance.

    One pass over the matrix prices all k (n - k) swaps, as in FastPAM1. It sums in another order
    than classic PAM, so the swaps that rounding might decide are priced again the classic way.
    """
    medoids = np.sort(medoids)
    while len(medoids) > 1:
        to_medoids = distances[medoids]
        owners = to_medoids.argmin(axis=0)
        first, second = np.sort(to_medoids, axis=0)[:2]
        added, removed = np.zeros(len(distances)), np.zeros(to_medoids.shape)
        _price_swaps(distances, owners, first, second, added, removed)
        totals = (added + removed).T
        joining, leaving = np.nonzero(totals <= totals.min() * (1 + _CLOSE))
        changes = np.zeros(len(joining))
        _price_exactly(distances, owners, first, second, joining.copy(), leaving.copy(), changes)
        best = changes.argmin()
        if changes[best] >= -_NO_GAIN * first.sum():
            break
        medoids[leaving[best]] = joining[best]
        medoids.sort()
    return medoids


@kernel
def _add_gains(distances: Floats, nearest: Floats, gains: Floats) -> None:
    for i in range(len(distances)):
        current = nearest[i]
        for j in range(len(distances)):
            gain = current - distances[i, j]
            gains[j] += gain if gain > 0.0 else 0.0


@kernel
def _price_swaps(
    distances: Floats, owners: Ints, first: Floats, second: Floats, added: Floats, removed: Floats
) -> None:
    """Sum the total distance once j is `added`, and its rise when each medoid is then `removed`."""
    for i in range(len(distances)):
        owner, near, far = owners[i], first[i], second[i]
        for j in range(len(distances)):
            distance = distances[i, j]
            kept = distance if distance < near else near
            added[j] += kept
            removed[owner, j] += (distance if distance < far else far) - kept


@kernel
def _price_exactly(
    distances: Floats,
    owners: Ints,
    first: Floats,
    second: Floats,
    joining: Ints,
    leaving: Ints,
    changes: Floats,
) -> None:
    for swap in range(len(changes)):
        change = 0.0
        for i in range(len(distances)):
            distance = distances[joining[swap], i]
            fallback = second[i] if owners[i] == leaving[swap] else first[i]
            change += (distance if distance < fallback else fallback) - first[i]
        changes[swap] = change
