"""SOTA: the self-organising tree algorithm, with clValid's settings."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.distances import pairwise_distances
from praxigram.numerics.kernels import kernel, subkernel
from praxigram.profiles.algorithms.protocol import Space

_WINNER_RATE = 0.01
_SISTER_RATE = 0.001
_TOLERANCE = 1e-4
_EPOCHS = 1000


class _Leaf(NamedTuple):
    rows: Ints
    vector: Floats
    spread: float


def fit(space: Space, ks: Sequence[int], rng: np.random.Generator) -> list[Ints]:
    """Grow one tree, always splitting the widest leaf, and read it at each k. No randomness."""
    points = space.points
    labels = np.zeros(len(points), dtype=np.int64)
    leaves = [_Leaf(np.arange(len(points)), points.mean(axis=0), 0.0)]
    partitions = [labels.copy()]
    for split in range(1, max(ks)):
        widest = leaves.pop(int(np.argmax([leaf.spread for leaf in leaves])))
        leaves += _split(points, widest)
        labels[leaves[-1].rows] = split
        partitions.append(labels.copy())
    return [partitions[k - 1] for k in ks]


def _split(points: Floats, leaf: _Leaf) -> list[_Leaf]:
    """Train two children on a leaf's points. A child that wins none is never split."""
    own = points[leaf.rows]
    vectors = np.stack([leaf.vector, leaf.vector])
    _train(own, vectors)
    distances = pairwise_distances(own, vectors)
    winners = distances.argmin(axis=1)
    children = []
    for child, vector in enumerate(vectors):
        won = winners == child
        spread = float(distances[won, child].mean()) if won.any() else -1.0
        children.append(_Leaf(leaf.rows[won], vector, spread))
    return children


@kernel
def _train(points: Floats, vectors: Floats) -> None:
    previous = math.inf
    for _ in range(_EPOCHS):
        second_wins = 0
        for i in range(len(points)):
            first, second = _distances(points, i, vectors)
            winner = 1 if second < first else 0
            second_wins += winner
            for axis in range(points.shape[1]):
                value = points[i, axis]
                vectors[winner, axis] += _WINNER_RATE * (value - vectors[winner, axis])
                vectors[1 - winner, axis] += _SISTER_RATE * (value - vectors[1 - winner, axis])
        error = 0.0
        for i in range(len(points)):
            first, second = _distances(points, i, vectors)
            error += second if second < first else first
        error /= len(points)
        settled = error == 0.0 or abs(previous - error) / error < _TOLERANCE
        if settled and 0 < second_wins < len(points):
            return
        previous = error


@subkernel
def _distances(points: Floats, i: int, vectors: Floats) -> tuple[float, float]:
    first = second = 0.0
    for axis in range(points.shape[1]):
        a, b = points[i, axis] - vectors[0, axis], points[i, axis] - vectors[1, axis]
        first += a * a
        second += b * b
    return math.sqrt(first), math.sqrt(second)
