"""The shapes that the groups of a mixture may take."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from praxigram.numerics.arrays import Floats

# A group's own spread is pulled towards the common one, as if by this many more points.
_PRIOR_POINTS = 2.0
_RIDGE = 0.02


@dataclass(frozen=True)
class Shape:
    """A family of covariances.

    Attributes
    ----------
    words
        What the groups look like, to follow "the groups are".
    tilted
        Whether it needs whole matrices (k, d, d) rather than their diagonals (k, d).
    estimate
        From the groups' scatters, their sizes (k,) and the mean variance, to their covariances.
    parameters
        How many free numbers k groups in d dimensions have.
    """

    words: str
    tilted: bool
    estimate: Callable[[Floats, Floats, float], Floats]
    parameters: Callable[[int, int], int]


def _round(scatters: Floats, sizes: Floats, variance: float) -> Floats:
    return np.full(scatters.shape, variance)


def _axes(scatters: Floats, sizes: Floats, variance: float) -> Floats:
    return (scatters + _PRIOR_POINTS * variance) / (sizes + _PRIOR_POINTS)[:, None]


def _sized(scatters: Floats, sizes: Floats, variance: float) -> Floats:
    return np.full(scatters.shape, _axes(scatters, sizes, variance).mean(axis=1, keepdims=True))


def _parallel(scatters: Floats, sizes: Floats, variance: float) -> Floats:
    pooled = scatters.sum(axis=0) / sizes.sum()
    steadied = (1 - _RIDGE) * pooled + _RIDGE * variance * np.eye(len(pooled))
    return np.repeat(steadied[None], len(sizes), axis=0)


def _free(scatters: Floats, sizes: Floats, variance: float) -> Floats:
    prior = _PRIOR_POINTS * variance * np.eye(scatters.shape[1])
    return (scatters + prior) / (sizes + _PRIOR_POINTS)[:, None, None]


def _long(scatters: Floats, sizes: Floats, variance: float) -> Floats:
    lengths, axes = np.linalg.eigh(_free(scatters, sizes, variance))
    across = lengths[:, :-1].mean(axis=1)[:, None, None]
    along = axes[:, :, -1:] * axes[:, None, :, -1]
    return np.asarray(across * np.eye(axes.shape[1]) + (lengths[:, -1:, None] - across) * along)


SHAPES = {
    "round": Shape("round and of one spread", False, _round, lambda k, d: 1),
    "sized": Shape("round, each with its own spread", False, _sized, lambda k, d: k),
    "axes": Shape("each stretched along some of the measures", False, _axes, lambda k, d: k * d),
    "parallel": Shape("all stretched alike", True, _parallel, lambda k, d: d * (d + 1) // 2),
    "long": Shape("each stretched in one direction", True, _long, lambda k, d: k * (d + 1)),
    "free": Shape("each of its own shape", True, _free, lambda k, d: k * d * (d + 1) // 2),
}
