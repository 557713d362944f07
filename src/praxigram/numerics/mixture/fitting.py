"""Fit a mixture by expectation and maximisation, from a partition."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.kernels import kernel
from praxigram.numerics.mixture.density import STRAY, Mixture, weighted_squares
from praxigram.numerics.mixture.shapes import SHAPES

ROUNDS = 40

_SETTLED = 1e-3  # nats a point
_STRAY_SHARES = (0.005, 0.03, 0.1)  # least, first and greatest
_TAIL = 0.025
_BOX_MARGIN = 1.4
_TRIES = 4
_FAR = 3
_EMPTY = 1e-9


class Cloud:
    """Points (n, d), and the facts about them that every fit needs."""

    def __init__(self, points: Floats) -> None:
        self.points = points
        self.across = points.T.copy()

    @cached_property
    def grain(self) -> Floats:
        """The variance that rounding gives each column, as for ratings from 1 to 5.

        No group is taken to be thinner, or every level of such a column would pass for one.
        """
        steps = np.diff(np.sort(self.across, axis=1), axis=1)
        typical = [np.median(row[row > 0]) if row.any() else 0.0 for row in steps]
        return np.square(typical) / 12 + (1e-6 * self.side) ** 2

    @cached_property
    def side(self) -> float:
        """The side of a cube as wide as the bulk of the points, over which strays are spread."""
        low, high = np.quantile(self.across, [_TAIL, 1 - _TAIL], axis=1)
        spans = high - low if (high > low).any() else np.ptp(self.across, axis=1)
        return _BOX_MARGIN * math.sqrt(np.mean(spans**2)) or 1.0

    def background(self, share: float) -> float:
        """The logarithm of the density of strays that make up this share of the points."""
        return math.log(share) - len(self.across) * math.log(self.side)


@dataclass(frozen=True)
class Fit:
    """A fitted mixture.

    Attributes
    ----------
    labels
        Each point's group, or `STRAY`.
    score
        The integrated completed likelihood (Biernacki, Celeux and Govaert 2000), in nats. It
        rewards groups that fit and stand apart, and charges for each parameter.
    """

    mixture: Mixture
    shape: str
    labels: Ints
    score: float

    @cached_property
    def sizes(self) -> Ints:
        """The number of points in each group."""
        return np.bincount(self.labels[self.labels != STRAY], minlength=len(self.mixture.weights))


def fit_mixture(
    cloud: Cloud, start: Ints, *, shape: str, tails: float | None, rounds: int = ROUNDS
) -> Fit:
    """Refine the groups of `start`, whose strays take no part in the first round.

    A round takes O(n k d) time, or O(n k d²) for a tilted shape.
    """
    n, d = cloud.points.shape
    shares = pulls = _memberships(start)
    least, stray_share, greatest = _STRAY_SHARES
    likelihood = -math.inf
    for _ in range(rounds):
        mixture = _maximised(cloud, shares, pulls, shape, tails, stray_share)
        squares = mixture.squares(cloud.across)
        logs = mixture.log_densities(squares)
        # What a group would gain by hugging rounded values more closely than their rounding.
        logs -= (cloud.grain / mixture.variances).sum(axis=1)[:, None] / 2
        best = np.maximum(logs.max(axis=0), mixture.background)
        shares, strays = np.exp(logs - best), np.exp(mixture.background - best)
        totals = shares.sum(axis=0) + strays
        shares /= totals
        pulls = shares if tails is None else shares * ((tails + d) / (tails + squares))
        stray_share = min(max(float((strays / totals).mean()), least), greatest)
        previous, likelihood = likelihood, float((best + np.log(totals)).mean())
        if abs(likelihood - previous) < _SETTLED:
            break
    k = len(shares)
    parameters = k * (d + 1) + SHAPES[shape].parameters(k, d) + (tails is not None)
    score = float(best.sum()) - parameters / 2 * math.log(n)
    return Fit(mixture, shape, mixture.place(cloud.points).labels, score)


def nearest_centre(cloud: Cloud, labels: Ints) -> Mixture:
    """The mixture that puts a point with the nearest mean of `labels`, unless all are far."""
    shares = _memberships(labels)
    fitted = _maximised(cloud, shares, shares, "round", None, _STRAY_SHARES[0])
    weights = np.full(len(shares), fitted.weights.mean())
    even = np.full(fitted.covariances.shape, fitted.covariances.mean())
    return Mixture(weights, fitted.centres, even, None, fitted.background)


def spread_start(cloud: Cloud, k: int, rng: np.random.Generator) -> Ints:
    """A random partition around k points that lie well apart, by greedy k-means++.

    Distances are capped, so that the farthest tenth of the points, where any strays are, does
    not draw the seeds to itself. Points far beyond that cap start as strays.
    """
    n, d = cloud.points.shape
    nearest, labels = np.full(n, np.inf), np.zeros(n, np.int64)
    odds = np.ones(n)
    for group in range(k):
        tried = np.searchsorted(np.cumsum(odds), rng.random(_TRIES) * odds.sum()).clip(max=n - 1)
        squares = weighted_squares(cloud.across, cloud.points[tried], np.ones((_TRIES, d)))
        ceiling = odds.max() if group else np.inf
        chosen = squares[np.minimum(np.minimum(squares, nearest), ceiling).sum(axis=1).argmin()]
        labels[chosen < nearest] = group
        nearest = np.minimum(nearest, chosen)
        odds = np.minimum(nearest, np.partition(nearest, n * 9 // 10)[n * 9 // 10] or np.inf)
    return np.where(nearest > _FAR**2 * odds.max(), STRAY, labels)


def _memberships(labels: Ints) -> Floats:
    return np.asarray(labels == np.unique(labels[labels != STRAY])[:, None], np.float64)


def _maximised(
    cloud: Cloud, shares: Floats, pulls: Floats, shape: str, tails: float | None, strays: float
) -> Mixture:
    """The mixture that best explains these memberships; `pulls` discount the far points."""
    family, d = SHAPES[shape], len(cloud.across)
    sizes = shares.sum(axis=1) + _EMPTY
    centres = np.zeros((len(shares), d))
    scatters = np.zeros((len(shares), d if family.tilted else 1, d))
    _add_means(cloud.points, pulls, centres)
    _add_scatters(cloud.points, pulls, centres, scatters, np.empty(d))
    if family.tilted:
        variance = float(np.trace(scatters, axis1=1, axis2=2).sum() / sizes.sum() / d)
        covariances = family.estimate(scatters, sizes, variance) + np.diag(cloud.grain)
    else:
        variance = float(scatters.sum() / sizes.sum() / d)
        covariances = family.estimate(scatters[:, 0], sizes, variance) + cloud.grain
    weights = sizes / sizes.sum() * (1 - strays)
    return Mixture(weights, centres, covariances, tails, cloud.background(strays))


@kernel
def _add_means(points: Floats, pulls: Floats, centres: Floats) -> None:
    for group in range(len(pulls)):
        total = 0.0
        for i in range(len(points)):
            pull = pulls[group, i]
            if pull > _EMPTY:
                total += pull
                for axis in range(points.shape[1]):
                    centres[group, axis] += pull * points[i, axis]
        for axis in range(points.shape[1]):
            centres[group, axis] /= total or 1.0


@kernel
def _add_scatters(
    points: Floats, pulls: Floats, centres: Floats, scatters: Floats, gaps: Floats
) -> None:
    """Weighted scatter matrices (k, d, d), or their diagonals (k, 1, d)."""
    n, d = points.shape
    for group in range(len(pulls)):
        for i in range(n):
            pull = pulls[group, i]
            if pull <= _EMPTY:
                continue
            for axis in range(d):
                gaps[axis] = points[i, axis] - centres[group, axis]
            if scatters.shape[1] == 1:
                for axis in range(d):
                    scatters[group, 0, axis] += pull * gaps[axis] * gaps[axis]
                continue
            for row in range(d):
                lever = pull * gaps[row]
                for axis in range(d):
                    scatters[group, row, axis] += lever * gaps[axis]
