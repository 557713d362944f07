"""A mixture of groups over a thin, even background of strays."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.kernels import kernel

STRAY = -1
"""The label of a point that belongs to no group."""

# However thick the background, a point inside the 99% region of a group is no stray.
_REGION = 0.99
_FARTHEST = 1e300
_BLOCK = 20_000


@dataclass(frozen=True)
class Mixture:
    """Normal or Student groups, and a constant density that explains what they do not.

    Attributes
    ----------
    weights
        (k,). With the background's share they sum to 1.
    centres
        (k, d).
    covariances
        (k, d, d), or their diagonals (k, d).
    tails
        Student's degrees of freedom, or None for normal groups.
    background
        The logarithm of the background's density times its share.
    """

    weights: Floats
    centres: Floats
    covariances: Floats
    tails: float | None
    background: float

    @property
    def variances(self) -> Floats:
        """The diagonals of the covariances, (k, d)."""
        spreads = self.covariances
        return spreads if spreads.ndim == 2 else np.diagonal(spreads, axis1=1, axis2=2)

    def squares(self, across: Floats) -> Floats:
        """The squared Mahalanobis distances (k, n) of points given as columns, (d, n)."""
        if self.covariances.ndim == 2:
            return weighted_squares(across, self.centres, 1 / self.covariances)
        squares = np.zeros((len(self.centres), across.shape[1]))
        whiten = np.linalg.inv(np.linalg.cholesky(self.covariances))
        _add_tilted(across, self.centres, whiten, np.empty(across.shape[1]), squares)
        return squares

    def log_densities(self, squares: Floats) -> Floats:
        """The logarithm of each group's weight times its density, (k, n)."""
        d, nu = self.centres.shape[1], self.tails
        if self.covariances.ndim == 2:
            volumes = np.log(self.covariances).sum(axis=1)
        else:
            volumes = np.linalg.slogdet(self.covariances).logabsdet
        heights = (np.log(self.weights) - volumes / 2)[:, None]
        if nu is None:
            return np.asarray(heights - d / 2 * math.log(2 * math.pi) - squares / 2)
        heights += math.lgamma((nu + d) / 2) - math.lgamma(nu / 2) - d / 2 * math.log(nu * math.pi)
        return np.asarray(heights - (nu + d) / 2 * np.log(1 + squares / nu))

    def place(self, points: Floats) -> "Placement":
        """Find the group of each of `points` (n, d), a block at a time."""
        blocks = [self._place(points[row : row + _BLOCK]) for row in range(0, len(points), _BLOCK)]
        nearest, labels, chances = (np.concatenate(part) for part in zip(*blocks, strict=True))
        return Placement(labels, nearest, chances)

    def reordered(self, order: Ints) -> "Mixture":
        """The same mixture with its groups in another order."""
        groups = self.weights[order], self.centres[order], self.covariances[order]
        return Mixture(*groups, self.tails, self.background)

    def _place(self, points: Floats) -> tuple[Ints, Ints, Floats]:
        squares = np.fmin(self.squares(points.T.copy()), _FARTHEST)
        logs = self.log_densities(squares)
        nearest, best = logs.argmax(axis=0), logs.max(axis=0)
        stray = (best < self.background) & (squares.min(axis=0) > self._reach())
        top = np.maximum(best, self.background)
        total = np.exp(logs - top).sum(axis=0) + np.exp(self.background - top)
        return nearest, np.where(stray, STRAY, nearest), np.exp(best - top) / total

    def _reach(self) -> float:
        d = self.centres.shape[1]
        if self.tails is None:
            return float(scipy.special.chdtri(d, 1 - _REGION))
        return float(d * scipy.special.fdtri(d, self.tails, _REGION))


@dataclass(frozen=True)
class Placement:
    """Where points fall in a mixture.

    Attributes
    ----------
    labels
        Each point's group, or `STRAY`.
    nearest
        Its likeliest group, even if it is a stray.
    chances
        The probability that it comes from that group.
    """

    labels: Ints
    nearest: Ints
    chances: Floats


def weighted_squares(across: Floats, centres: Floats, weights: Floats) -> Floats:
    """Squared distances (k, n) from centres (k, d) to points (d, n), with weights (k, d)."""
    squares = np.zeros((len(centres), across.shape[1]))
    _add_upright(across, centres, weights, squares)
    return squares


@kernel
def _add_upright(across: Floats, centres: Floats, precisions: Floats, squares: Floats) -> None:
    for group in range(len(centres)):
        for axis in range(len(across)):
            centre, precision = centres[group, axis], precisions[group, axis]
            for i in range(across.shape[1]):
                gap = across[axis, i] - centre
                squares[group, i] += gap * gap * precision


@kernel
def _add_tilted(
    across: Floats, centres: Floats, whiten: Floats, scratch: Floats, squares: Floats
) -> None:
    for group in range(len(centres)):
        for row in range(len(across)):
            for i in range(len(scratch)):
                scratch[i] = 0.0
            for axis in range(row + 1):
                centre, factor = centres[group, axis], whiten[group, row, axis]
                for i in range(len(scratch)):
                    scratch[i] += factor * (across[axis, i] - centre)
            for i in range(len(scratch)):
                squares[group, i] += scratch[i] * scratch[i]
