"""The order of operators, and each one's chance of being among the best (empirical Bayes)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import fdtrc

from praxigram.stats.arrays import Bools, Floats
from praxigram.stats.operators import OperatorModel

_SPREAD_STEPS = 200
# Enough for a chance to within two points, but no more than fit in 80 MB.
_MOST_DRAWS, _FEWEST_DRAWS, _MOST_CELLS = 4000, 200, 10_000_000


@dataclass(frozen=True)
class Ranking:
    """The operators' levels as draws from one class, whose spread has a half-Cauchy prior.

    A level is drawn towards the class's mean, the more the fewer runs it rests on, so that no
    lucky run leads. Operators with the same runs of the same tasks keep the order of their means.

    Attributes
    ----------
    levels, variances
        Each operator's level and the variance of its error, which is NaN if nothing shows it.
    inflation
        How many times as much each operator's own runs vary as is usual, and at least 1.
    df
        The degrees of freedom of those variances.
    peers
        Those who belong to the class. The levels of the rest stay as they are.
    """

    levels: Floats
    variances: Floats
    inflation: Floats
    df: float
    peers: Bools

    @classmethod
    def of(cls, model: OperatorModel, peers: Bools | None = None) -> "Ranking":
        """From a model of a measure in which higher is better."""
        levels, typical = model.levels(), model.typical_variances()
        peers = np.ones(len(typical), bool) if peers is None else peers
        inflation = np.fmax(levels.error**2 / np.where(typical > 0, typical, np.nan), 1)
        return cls(levels.value, typical, inflation, max(model.fit.df, 1), peers)

    def towards(self, direction: int) -> "Ranking":
        """The same for a measure whose better end is the higher (1) or the lower (-1)."""
        return replace(self, levels=direction * self.levels)

    @property
    def has_errors(self) -> bool:
        """Whether the runs show how much of a level is luck."""
        return bool(self.peers.any() and (self.variances[self.peers] > 0).all())

    @property
    def heterogeneity_p(self) -> float:
        """How often equal operators would differ this much (Cochran's Q, as an F ratio)."""
        levels, weights = self.levels[self.peers], 1 / self.variances[self.peers]
        q = weights @ (levels - np.average(levels, weights=weights)) ** 2
        return float(fdtrc(len(levels) - 1, self.df, q / max(len(levels) - 1, 1)))

    def shrunken(self) -> Floats:
        """Each level's posterior mean."""
        if not self.has_errors:
            return self.levels
        density = self._posterior[0]
        return np.asarray(
            sum(share * self._given(at)[0] for at, share in enumerate(density) if share)
        )

    def chances(self, eligible: Bools, places: int, *, seed: int) -> Floats:
        """The chance that each operator is truly among the best of the eligible, or NaN."""
        chances = np.full(len(eligible), np.nan)
        if not self.has_errors or not places:
            return chances
        rng, wins = np.random.default_rng(seed), np.zeros(eligible.sum())
        count = int(np.clip(_MOST_CELLS // len(wins), _FEWEST_DRAWS, _MOST_DRAWS))
        for step, draws in enumerate(rng.multinomial(count, self._posterior[0])):
            if draws:
                centre, variance = (part[eligible] for part in self._given(step))
                variance *= self.inflation[eligible]
                spread = np.sqrt(variance * self.df / rng.chisquare(self.df, (draws, 1)))
                levels = centre + spread * rng.standard_normal(spread.shape)
                best = np.argpartition(levels, -places, axis=1)[:, -places:]
                wins += np.bincount(best.ravel(), minlength=len(wins))
        chances[eligible] = wins / count
        return chances

    @cached_property
    def _posterior(self) -> tuple[Floats, Floats, Floats, Floats]:
        """On a grid: the probability, the class's variance, its mean, and that mean's variance."""
        levels, errors = self.levels[self.peers], self.variances[self.peers]
        quantiles = (np.arange(_SPREAD_STEPS) + 0.5) / _SPREAD_STEPS
        spreads = (levels.var() + errors.mean()) * np.tan(quantiles * np.pi / 2) ** 2
        logs, means, precisions = np.empty((3, _SPREAD_STEPS))
        for step, spread in enumerate(spreads):
            weights = 1 / (spread + errors)
            precisions[step] = weights.sum()
            means[step] = weights @ levels / precisions[step]
            logs[step] = np.log(weights).sum() - weights @ (levels - means[step]) ** 2
        density = np.exp((logs - np.log(precisions) - (logs - np.log(precisions)).max()) / 2)
        return density / density.sum(), spreads, means, 1 / precisions

    def _given(self, step: int) -> tuple[Floats, Floats]:
        """The mean and variance of each level, at one point of the grid."""
        _, spread, mean, error = (part[step] for part in self._posterior)
        weight = np.where(self.peers, spread / (spread + self.variances), 1)
        centre = mean + weight * (self.levels - mean)
        return centre, weight * self.variances + (1 - weight) ** 2 * error
