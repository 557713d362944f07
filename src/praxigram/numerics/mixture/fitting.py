"""Fit many mixtures at once by expectation-maximisation, and score them.

The components share one covariance, which is probabilistic PCA (Tipping and Bishop, 1999) of the
rank that BIC prefers: from round, through a few common factors, to free. Each component may scale
it, and may depart from it under an inverse Wishart prior. That runs without a break from mclust's
EII to its VVV, and a small group never has to pay for a whole matrix of its own.
"""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy

from praxigram.numerics.mixture.density import Mixture, log_t_height
from praxigram.numerics.mixture.space import Cloud, box_side
from praxigram.numerics.parallel import thread_map
from praxigram.stats.arrays import Floats, Ints

FEWEST_POINTS = 3
"""The size of the smallest component."""

SHARED = 1e6
"""The `prior` of components that have the shared covariance exactly."""
NORMAL = 1e4
"""The `tails` of normal components."""

_SETTLED = 1e-3  # nats a point
_STRAY_SHARES = (0.005, 0.03, 0.1)  # least, first and greatest
# A component's volume is drawn towards the common one, as if by this many more points.
_VOLUME_PRIOR = 2
_EMPTY = 1e-9
# In multiplications a round. With less, a batch mostly holds the GIL, and threads gain nothing.
_WORK_OF_A_THREAD = 10_000_000


class Family(NamedTuple):
    """The covariances that a mixture may have.

    Attributes
    ----------
    by_column
        Whether the shared covariance has a variance for each column, or one for all.
    rank
        How many factors it has: 0, -1 for as many as BIC prefers, or -2 for all.
    volumes
        Whether each component scales it.
    prior
        How firmly components are held to it, in points for each dimension.
    upright
        Whether components depart from it only along the columns.
    tails
        Student's degrees of freedom.
    """

    by_column: bool
    rank: int
    volumes: bool
    prior: float
    upright: bool
    tails: float


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted mixture, in which each component is a group.

    Attributes
    ----------
    memberships
        (k, n): the probability that each point comes from each component.
    rank
        The number of factors in the shared covariance.
    penalty
        What the parameters cost, in nats.
    bic
        The log likelihood less that, which approximates the log marginal likelihood.
        It is minus infinity if a component has too few points.
    icl
        That, less the uncertainty of the memberships (Biernacki, Celeux and Govaert, 2000). So it
        rewards components that stand apart.
    """

    cloud: Cloud
    family: Family
    mixture: Mixture
    memberships: Floats
    rank: int
    penalty: float
    bic: float
    icl: float

    @property
    def k(self) -> int:
        """The number of components."""
        return len(self.memberships)


def memberships(labels: Ints, k: int) -> Floats:
    """Partitions (..., n) as memberships (..., k, n). A stray belongs to none."""
    return np.asarray(labels[..., None, :] == np.arange(k)[:, None], np.float64)


@cache
def _terms(d: int) -> tuple[Ints, Ints, Ints]:
    """The two columns of each product among a cloud's moments, and (d, d) the place of each."""
    rows, columns = np.triu_indices(d)
    places = np.zeros((d, d), np.int64)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows)) + d + 1
    return rows, columns, places


class Batch:
    """Mixtures of k components in the making: one from each start (k, n), in its own family.

    A round takes O(n k d² + k d³) time for each, and O(n k) memory. Every array that a batch
    holds has a row for each fit, so a large batch can be run in parts, on threads.

    Parameters
    ----------
    copies
        (fits, n): how often each fit counts each point, as a bootstrap does.
    """

    def __init__(
        self, cloud: Cloud, starts: Floats, families: Sequence[Family], copies: Floats | None = None
    ) -> None:
        self.cloud, self.d = cloud, cloud.points.shape[1]
        self.families = np.array(families, np.float64)
        self.weights = cloud.weights * (np.ones((len(starts), 1)) if copies is None else copies)
        self.memberships = self.t_weights = starts * self.weights[:, None]
        self.volumes = np.ones(starts.shape[:2])
        self.stray_share = np.full(len(starts), _STRAY_SHARES[1])
        self.most_share = np.full(len(starts), _STRAY_SHARES[2])
        self.likelihood: Floats = np.full(len(starts), -np.inf)
        self.precisions: Floats | None = None

    def run(self, rounds: int) -> "Batch":
        """Take this many rounds, or fewer if all the fits settle, and score the fits."""
        fits, work = len(self.families), self.memberships.size * (self.cloud.moments.shape[1] + 40)
        parts = min(
            fits, 4 if work > 8 * _WORK_OF_A_THREAD else 2 if work > _WORK_OF_A_THREAD else 1
        )
        if parts == 1:
            return self._run(rounds)
        shares = np.array_split(np.arange(fits), parts)
        done = thread_map(lambda some: copy(self).keep(some)._run(rounds), shares)
        for name, value in vars(done[0]).items():
            if isinstance(value, np.ndarray):
                setattr(self, name, np.concatenate([getattr(part, name) for part in done]))
        return self

    def _run(self, rounds: int) -> "Batch":
        for _ in range(rounds):
            before = self.likelihood
            self._maximise()
            self._expect()
            self.gain = self.likelihood - before
            self.settled = np.abs(self.gain) < _SETTLED * self.cloud.weights.sum()
            if self.settled.all():
                break
        self._score()
        return self

    def keep(self, which: Ints) -> "Batch":
        """Go on with only these fits. They must be run again before they are read."""
        for name in (
            *("families", "weights", "memberships", "t_weights"),
            *("volumes", "stray_share", "most_share", "precisions", "likelihood"),
        ):
            if (value := getattr(self, name)) is not None:
                setattr(self, name, value[which])
        return self

    def best(self) -> Fit:
        """The fit with the highest ICL."""
        at = int(self.icl.argmax())
        by_column, rank, volumes, prior, upright, tails = self.families[at].tolist()
        return Fit(
            self.cloud,
            Family(bool(by_column), int(rank), bool(volumes), prior, bool(upright), tails),
            self.mixture(at),
            self.memberships[at] / self.cloud.weights,
            int(self.ranks[at]),
            float(self.penalty[at]),
            float(self.bic[at]),
            float(self.icl[at]),
        )

    def mixture(self, at: int) -> Mixture:
        """One of the fits, in the units of the cloud's points."""
        cloud, share, tails = self.cloud, self._share_used[at], self.families[at, -1]
        return Mixture(
            self.sizes[at] / self.sizes[at].sum() * (1 - share),
            cloud.origin + cloud.side * self.centres[at],
            cloud.side**2 * (self.covariances[at] + self.covariances[at].transpose(0, 2, 1)) / 2,
            None if tails >= NORMAL else float(tails),
            math.log(share) - self.d * math.log(cloud.side),
            np.arange(self.sizes.shape[1]),
        )

    def _maximise(self) -> None:
        d, (fits, k, n) = self.d, self.memberships.shape
        _, _, volumes, prior, upright, _ = self.families.T
        sums = (self.t_weights.reshape(-1, n) @ self.cloud.moments).reshape(fits, k, -1)
        self.sizes = self.memberships.sum(axis=2) + _EMPTY
        self.centres = sums[..., 1 : d + 1] / (sums[..., :1] + _EMPTY)
        self.scatters = (
            sums[..., _terms(d)[2]] - sums[..., 1 : d + 1, None] * self.centres[..., None, :]
        )
        self.prior_df = np.where(upright, prior, prior * d + 1)[:, None]
        for _ in range(1 if self.precisions is not None else 2):
            shared, inverse = self._shared_covariance()
            spreads = (inverse[:, None] * self.scatters).sum(axis=(2, 3)).clip(_EMPTY) / d
            usual = spreads.sum(axis=1, keepdims=True) / self.sizes.sum(axis=1, keepdims=True)
            logs = np.log((spreads + _VOLUME_PRIOR * usual) / (self.sizes + _VOLUME_PRIOR))
            self.volumes = np.exp((logs - logs.mean(axis=1, keepdims=True)) * volumes[:, None])
        self.targets = self.volumes[..., None, None] * shared[:, None]
        if self.precisions is not None:
            # The likeliest scale of an inverse Wishart is the harmonic mean of what it drew.
            excess = (self.precisions * self.targets).sum(axis=(2, 3)) / d
            excess = np.where(volumes[:, None], excess, excess.mean(axis=1, keepdims=True))
            self.targets /= np.where(prior[:, None] < SHARED, excess, 1)[..., None, None]
        own = self.scatters * np.where(upright[:, None, None, None], np.eye(d), 1)
        df = self.prior_df[..., None, None]
        covariances = (own + df * self.targets) / (self.sizes[..., None, None] + df)
        self.covariances = covariances + _EMPTY**1.5 * np.eye(d)
        self.precisions = np.linalg.inv(self.covariances)
        self.log_dets = np.linalg.slogdet(self.covariances).logabsdet

    def _shared_covariance(self) -> tuple[Floats, Floats]:
        """The covariance (fits, d, d) to which the components are drawn, and its inverse."""
        d, (by_column, rank) = self.d, self.families.T[:2]
        # A component that is free to differ says little about it, however many points it has.
        trust = self.prior_df / (self.sizes + self.prior_df)
        self.shared_size = size = (trust * self.sizes).sum(axis=1)
        pooled = np.einsum("fk,fkij->fij", trust / self.volumes / size[:, None], self.scatters)
        variances = np.einsum("fii->fi", pooled).clip(_EMPTY**1.5)
        sd = np.sqrt(np.where(by_column[:, None], variances, variances.mean(axis=1, keepdims=True)))
        scale = sd[:, :, None] * sd[:, None]
        lengths, axes = np.linalg.eigh(pooled / scale)
        lengths = lengths.clip(0) + 1e-6
        # With each number of the shortest axes in turn made equal, the rest are factors.
        equal = np.arange(1, d + 1)
        factors, rest = d - equal, np.cumsum(lengths, axis=1) / equal
        terms = d * factors - factors * (factors - 1) / 2
        misfit = equal * np.log(rest) - np.cumsum(np.log(lengths), axis=1)
        penalty = np.where(rank == -2, 0, np.log(size.clip(FEWEST_POINTS)))[:, None] * terms
        most = np.where(rank == 0, 0, (size / 2 - self.sizes.shape[1]).clip(0))[:, None]
        chosen = np.where(factors <= most, size[:, None] * misfit + penalty, np.inf).argmin(axis=1)
        self.ranks = factors[chosen]
        self.shared_terms = np.minimum(terms[chosen] + np.where(by_column, d, 1), d * (d + 1) / 2)
        floor = np.take_along_axis(rest, chosen[:, None], axis=1)
        lengths = np.where(equal <= chosen[:, None] + 1, floor, lengths)[:, None]
        back = axes.transpose(0, 2, 1)
        return (axes * lengths) @ back * scale, (axes / lengths) @ back / scale

    def _expect(self) -> None:
        assert self.precisions is not None
        d, shape, tails = self.d, self.memberships.shape, self.families[:, -1, None, None]
        pulls = (self.precisions @ self.centres[..., None])[..., 0]
        rows, columns, _ = _terms(d)
        twice = 2.0 - (rows == columns)
        coefficients = np.concatenate(
            [
                (pulls * self.centres).sum(axis=2, keepdims=True) + tails,
                -2 * pulls,
                self.precisions[..., rows, columns] * twice,
            ],
            axis=2,
        )
        # 1 + the squared Mahalanobis distance over the degrees of freedom.
        stretch = (coefficients / tails).reshape(shape[0] * shape[1], -1) @ self.cloud.moments.T
        stretch = np.maximum(stretch, 1, out=stretch).reshape(shape)
        self._share_used = share = self.stray_share
        shares = self.sizes / self.sizes.sum(axis=1, keepdims=True) * (1 - share[:, None])
        logs = np.log(stretch)
        logs *= -(tails + d) / 2
        logs += (np.log(shares) - self.log_dets / 2 + log_t_height(tails[..., 0], d))[..., None]
        background = np.log(share)[:, None]
        top = np.maximum(logs.max(axis=1), background)
        logs -= top[:, None]
        # Numbers too small for full precision would slow all later arithmetic.
        odds, strays = np.exp(np.maximum(logs, -50, out=logs), out=logs), np.exp(background - top)
        totals = odds.sum(axis=1) + strays
        odds *= (self.weights / totals)[:, None]
        self.memberships = odds
        self.t_weights = np.divide(odds, stretch, out=stretch)
        self.t_weights *= (tails + d) / tails
        strays = (self.weights * strays / totals).sum(axis=1) / self.weights.sum(axis=1)
        # The background costs no parameters, and would take a whole diffuse group if it could. So
        # it is thinned for as long as it holds more than its greatest share.
        excess = np.maximum(strays / _STRAY_SHARES[2], 1)
        self.most_share = np.where(
            excess > 1, np.maximum(share / excess**4, 1e-100), self.most_share
        )
        self.stray_share = np.minimum(strays.clip(_STRAY_SHARES[0]), self.most_share)
        self.uncertainty = (self.weights * np.log(totals)).sum(axis=1)
        self.likelihood = (self.weights * top).sum(axis=1) + self.uncertainty

    def _score(self) -> None:
        cloud, d, k = self.cloud, self.d, self.sizes.shape[1]
        total, (_, _, volumes, prior, upright, _) = cloud.weights.sum(), self.families.T
        penalty = (k * d + (k - 1) * (1 + volumes)) * math.log(total) / 2
        penalty += self.shared_terms * np.log(self.shared_size.clip(FEWEST_POINTS)) / 2
        penalty += np.where(prior < SHARED, self._departures(upright).sum(axis=1), 0)
        self.penalty = penalty
        points = (self.memberships / cloud.weights).sum(axis=2)
        bic = self.likelihood - penalty + cloud.offset - total * d * math.log(cloud.side)
        self.bic = np.where((points.min(axis=1) > FEWEST_POINTS - 0.5) | (k == 1), bic, -np.inf)
        self.icl = self.bic - self.uncertainty

    def _departures(self, upright: Floats) -> Floats:
        """How far each component's likelihood exceeds its mean over the inverse Wishart prior."""
        assert self.precisions is not None
        d, sizes, df, gammaln = self.d, self.sizes, self.prior_df, scipy.special.gammaln
        steps = np.where(upright[:, None, None], 0, np.arange(d) / 2)
        gammas = gammaln((df + sizes)[..., None] / 2 - steps) - gammaln(df[..., None] / 2 - steps)
        marginal = (
            gammas.sum(axis=2)
            + sizes * d / 2 * math.log(2)
            + df / 2 * (np.linalg.slogdet(self.targets).logabsdet + d * np.log(df))
            - (df + sizes) / 2 * (self.log_dets + d * np.log(df + sizes))
        )
        fitted = -(sizes * self.log_dets + (self.precisions * self.scatters).sum(axis=(2, 3))) / 2
        return np.asarray(fitted - marginal)


def nearest_centre(points: Floats, labels: Ints) -> Mixture:
    """The mixture that puts a point with the nearest mean of `labels`, unless all are far."""
    d, k, share = points.shape[1], int(labels.max()) + 1, _STRAY_SHARES[0]
    members = memberships(labels, k)
    centres = members @ points / members.sum(axis=1, keepdims=True)
    side = box_side(points)
    variance = np.square(points - centres[labels]).mean() + (1e-3 * side) ** 2
    background = math.log(share) - d * math.log(side)
    weights = np.full(k, (1 - share) / k)
    return Mixture(weights, centres, np.full((k, d), variance), None, background, np.arange(k))
