"""K-means by Hartigan's transfers, started from the average-linkage clusters as in clValid."""

import math
from collections.abc import Sequence

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.distances import cluster_sums, nearest_rows, pairwise_distances
from praxigram.numerics.kernels import kernel, subkernel
from praxigram.profiles.algorithms import agnes
from praxigram.profiles.algorithms.protocol import Space

_ROUNDS = 10
_QUICK_PASSES = 50


def fit(space: Space, ks: Sequence[int], rng: np.random.Generator) -> list[Ints]:
    """Refine the AGNES partition for each k. Uses no randomness."""
    starts = agnes.fit(space, ks, rng)
    return [_refine(space.points, start, k) for start, k in zip(starts, ks, strict=True)]


def _refine(points: Floats, start: Ints, k: int) -> Ints:
    if k == 1:
        return start
    centres, _ = _means(points, start, k)
    labels, runners_up = nearest_rows(pairwise_distances(centres, points), 2).T
    centres, sizes = _means(points, labels, k)
    for _ in range(_ROUNDS):
        if not _full_pass(points, centres, sizes, labels, runners_up):
            break
        _quick_passes(points, centres, sizes, labels, runners_up)
    return np.asarray(labels)


def _means(points: Floats, labels: Ints, k: int) -> tuple[Floats, Floats]:
    # Joining an empty cluster costs nothing wherever its centre is, so it soon fills.
    sizes = np.bincount(labels, minlength=k).astype(np.float64)
    return cluster_sums(points, labels[None], k)[0] / np.maximum(sizes, 1)[:, None], sizes


@kernel
def _full_pass(
    points: Floats, centres: Floats, sizes: Floats, labels: Ints, runners_up: Ints
) -> bool:
    """Offer each point every other cluster, and say whether any moved."""
    moved = False
    for i in range(len(points)):
        own = labels[i]
        if sizes[own] == 1:
            continue
        least = math.inf
        for other in range(len(centres)):
            cost = _square(points, i, centres, other) * sizes[other] / (sizes[other] + 1)
            if other != own and cost < least:
                least = cost
                runners_up[i] = other
        if least < _square(points, i, centres, own) * sizes[own] / (sizes[own] - 1):
            _transfer(points, i, centres, sizes, labels, runners_up)
            moved = True
    return moved


@kernel
def _quick_passes(
    points: Floats, centres: Floats, sizes: Floats, labels: Ints, runners_up: Ints
) -> None:
    """Offer each point only its runner-up, until n visits in a row move nothing."""
    quiet = 0
    for _ in range(_QUICK_PASSES):
        for i in range(len(points)):
            own, other = labels[i], runners_up[i]
            quiet += 1
            if sizes[own] > 1:
                here = there = 0.0
                for axis in range(points.shape[1]):
                    a, b = (
                        points[i, axis] - centres[own, axis],
                        points[i, axis] - centres[other, axis],
                    )
                    here += a * a
                    there += b * b
                if there * sizes[other] / (sizes[other] + 1) < here * sizes[own] / (sizes[own] - 1):
                    _transfer(points, i, centres, sizes, labels, runners_up)
                    quiet = 0
            if quiet == len(points):
                return


@subkernel
def _square(points: Floats, i: int, centres: Floats, cluster: int) -> float:
    total = 0.0
    for axis in range(points.shape[1]):
        gap = points[i, axis] - centres[cluster, axis]
        total += gap * gap
    return total


@subkernel
def _transfer(
    points: Floats, i: int, centres: Floats, sizes: Floats, labels: Ints, runners_up: Ints
) -> None:
    old, new = labels[i], runners_up[i]
    for axis in range(points.shape[1]):
        centres[old, axis] = (centres[old, axis] * sizes[old] - points[i, axis]) / (sizes[old] - 1)
        centres[new, axis] = (centres[new, axis] * sizes[new] + points[i, axis]) / (sizes[new] + 1)
    sizes[old] -= 1
    sizes[new] += 1
    labels[i], runners_up[i] = new, old
