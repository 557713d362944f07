"""A mixture over a thin, even background of strays, and where points fall in it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import scipy

from praxigram.stats.arrays import Bools, Floats, Ints

STRAY = -1
"""The label of a point that belongs to no group."""

# However thick the background, a point inside the 99% region of a component is no stray.
_REGION = 0.99
_FARTHEST = 1e300
_CELLS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Placement:
    """Where points fall in a mixture.

    Attributes
    ----------
    labels
        Each point's group, or `STRAY`.
    nearest, component
        Its likeliest group, even if it is a stray, and the likeliest component of that group.
    chances
        The probability that it comes from that group.
    """

    labels: Ints
    nearest: Ints
    component: Ints
    chances: Floats


@dataclass(frozen=True)
class Mixture:
    """Normal or Student components, and a constant density that explains what they do not.

    A point may lack some coordinates, as NaN. It is placed by the marginal density of the rest.

    Attributes
    ----------
    weights
        (k,). With the background's share they sum to 1.
    centres
        (k, d).
    covariances
        (k, d, d), or their diagonals (k, d).
    tails
        Student's degrees of freedom, or None for normal components.
    background
        The logarithm of the background's density times its share.
    groups
        (k,): the group of each component, numbered from 0 without gaps.
    """

    weights: Floats
    centres: Floats
    covariances: Floats
    tails: float | None
    background: float
    groups: Ints

    @property
    def variances(self) -> Floats:
        """The diagonals of the covariances, (k, d)."""
        spreads = self.covariances
        return spreads if spreads.ndim == 2 else np.diagonal(spreads, axis1=1, axis2=2)

    def regrouped(self, groups: Ints) -> "Mixture":
        """The same components in other groups."""
        return replace(self, groups=groups)

    def place(self, points: Floats) -> Placement:
        """Find the group of each of `points` (n, d), a block at a time."""
        step = max(_CELLS_AT_ONCE // self.centres.size, 1)
        with np.errstate(over="ignore", invalid="ignore"):
            blocks = [self._place(points[row : row + step]) for row in range(0, len(points), step)]
        return Placement(*(np.concatenate(part) for part in zip(*blocks, strict=True)))

    def impute(self, points: Floats) -> tuple[Floats, Floats]:
        """Fill the gaps by each point's likeliest component, whose covariance must be a matrix.

        Returns the points, and the variance of each cell given all the others: 0 if it was known.
        """
        gaps, filled, variances = np.isnan(points), points.copy(), np.zeros(points.shape)
        component = self.place(points).component
        for own, precision in enumerate(np.linalg.inv(self.covariances)):
            rows = component == own
            residuals = np.where(gaps[rows], 0, points[rows] - self.centres[own])
            expected = (
                self.centres[own] + _conditioned(residuals[None], gaps[rows], precision[None])[0][0]
            )
            filled[rows] = np.where(gaps[rows], expected, points[rows])
            variances[rows] = gaps[rows] / np.diag(precision)
        return filled, variances

    def _place(self, points: Floats) -> tuple[Ints, Ints, Ints, Floats]:
        gaps, d = np.isnan(points), points.shape[1]
        known = d - gaps.sum(axis=1)
        squares, log_volumes = self._distances(points, gaps)
        logs = np.log(self.weights)[:, None] - log_volumes / 2 + self._log_kernel(squares, known)
        # The background fills a cube, so each missing coordinate takes one side out of its volume.
        log_share = math.log(max(1 - self.weights.sum(), 1e-6))
        background = self.background + (1 - known / d) * (log_share - self.background)
        best = logs.max(axis=0)
        top = np.maximum(best, background)
        members = self.groups == np.arange(self.groups.max() + 1)[:, None]
        shares = members @ np.exp(logs - best)
        nearest = shares.argmax(axis=0)
        shares *= np.exp(best - top)
        chances = shares.max(axis=0) / (shares.sum(axis=0) + np.exp(background - top))
        stray = best < background
        stray[stray] = squares[:, stray].min(axis=0) > self._reach(known[stray])
        component = np.where(members[nearest].T, logs, -np.inf).argmax(axis=0)
        return np.where(stray, STRAY, nearest), nearest, component, chances

    def _distances(self, points: Floats, gaps: Bools) -> tuple[Floats, Floats]:
        """Squared Mahalanobis distances and log determinants (k, n), over known coordinates."""
        residuals = np.where(gaps, 0, points - self.centres[:, None])
        if self.covariances.ndim == 2:
            squares = (residuals**2 / self.covariances[:, None]).sum(axis=2)
            return np.fmin(squares, _FARTHEST), np.log(self.covariances) @ ~gaps.T
        whiten = np.linalg.inv(np.linalg.cholesky(self.covariances)).transpose(0, 2, 1)
        log_volumes = -2 * np.log(np.diagonal(whiten, axis1=1, axis2=2)).sum(axis=1, keepdims=True)
        if gaps.any():
            residuals, lost = _conditioned(residuals, gaps, whiten @ whiten.transpose(0, 2, 1))
            log_volumes = log_volumes + lost
        return np.fmin(np.square(residuals @ whiten).sum(axis=2), _FARTHEST), log_volumes

    def _log_kernel(self, squares: Floats, d: Ints) -> Floats:
        if self.tails is None:
            return np.asarray(-d / 2 * math.log(2 * math.pi) - squares / 2)
        height = log_t_height(np.asarray(self.tails), d)
        return np.asarray(height - (self.tails + d) / 2 * np.log1p(squares / self.tails))

    def _reach(self, d: Ints) -> Floats:
        if self.tails is None:
            return np.asarray(scipy.special.chdtri(d, 1 - _REGION))
        return np.asarray(d * scipy.special.fdtri(d, self.tails, _REGION))


def log_t_height(df: Floats, d: Ints | int) -> Floats:
    """The logarithm of the standard t density at its centre, in d dimensions."""
    gammaln = scipy.special.gammaln
    return np.asarray(gammaln((df + d) / 2) - gammaln(df / 2) - d / 2 * np.log(df * np.pi))


def _conditioned(residuals: Floats, gaps: Bools, precisions: Floats) -> tuple[Floats, Floats]:
    """Put its conditional mean in each gap of the residuals (k, n, d), which holds 0.

    Also gives the log determinant (k, n) of the precision of each point's gaps.
    """
    filled, log_dets = residuals.copy(), np.zeros(residuals.shape[:2])
    for rows, columns in _by_number_of_gaps(gaps, len(precisions)):
        block = precisions[:, columns[:, :, None], columns[:, None, :]]
        pulls = np.take_along_axis(residuals[:, rows] @ precisions, columns[None], axis=2)
        filled[:, rows[:, None], columns] = -np.linalg.solve(block, pulls[..., None])[..., 0]
        log_dets[:, rows] = np.linalg.slogdet(block).logabsdet
    return filled, log_dets


def _by_number_of_gaps(gaps: Bools, k: int) -> Iterator[tuple[Ints, Ints]]:
    """Rows (m,) that have equally many gaps, with the columns (m, gaps) of those."""
    counts = gaps.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        rows = np.flatnonzero(counts == count)
        for some in np.array_split(rows, 1 + len(rows) * k * count**2 // _CELLS_AT_ONCE):
            yield some, np.nonzero(gaps[some])[1].reshape(len(some), count)
