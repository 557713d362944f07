"""How far an operator's trials stray from their curve, and how long a good or bad spell lasts."""

import numpy as np
from scipy.special import digamma, polygamma

from praxigram.learning.panel import TINY, Estimate, Regression
from praxigram.numerics.arrays import Floats, Ints

_CARRY_OVERS = np.linspace(0, 0.8, 17)
_MOST_BORROWED_DF = 40.0
_RUNS_OF_DOUBT = 10
_LONGEST_SPELL = 40


class Noise:
    """The noise of each operator's series of trial means.

    It may differ between tasks, trials and operators, and carry over from one trial to the next.

    Attributes
    ----------
    carry_over
        The correlation of neighbouring trials, which all operators share.
    variance, df
        Each operator's variance, drawn towards the class's, and its degrees of freedom.
    """

    def __init__(self, fit: Regression, shape: Floats) -> None:
        """`shape` is each run's practice, along which every operator has a slope of their own."""
        panel = self._panel = fit.panel
        self._fit = fit
        self._turn = np.cumsum(panel.turns) - 1
        self._owner = panel.operator[panel.turns]
        along = panel.centred(shape)
        along /= np.sqrt(np.maximum(panel.total(along**2), TINY))[panel.operator]
        strays = fit.residuals - along * panel.total(along * fit.residuals)[panel.operator]
        room = np.maximum(1 - 1 / panel.runs[panel.operator] - along**2, 0)
        scale = _relative_variance(panel.task, strays**2, room)
        scale *= _relative_variance(panel.place, strays**2 / scale, room)
        self._scale = np.sqrt(scale)

        runs = np.bincount(self._turn)
        means = np.bincount(self._turn, strays / self._scale) / runs
        df = np.maximum(np.bincount(self._owner) - 2.0, 0)
        self.carry_over, squares = _autoregression(self._owner, shape[panel.turns], means, df)
        # The tasks' levels were fitted to the same runs.
        df *= max(1 - panel.task_rank / max(room.sum(), 1), 0)
        self.variance, self.df = _moderated(squares, df)

    def estimate(self, weights: Floats, values: Floats) -> Estimate:
        """Each operator's weighted sum of values. An operator's weights add up to 0."""
        turns = np.bincount(self._turn, weights * self._scale)
        spread = np.bincount(self._owner, turns**2).astype(np.float64)
        for lag in range(1, min(_LONGEST_SPELL, self._panel.runs.max())):
            if (correlation := self.carry_over**lag) < 1e-3:
                break
            products = turns[lag:] * turns[:-lag] * (self._owner[lag:] == self._owner[:-lag])
            spread += 2 * correlation * np.bincount(self._owner[lag:], products, len(spread))
        spread = np.maximum(spread, 0) + self._fit.borrowed_variance(weights)
        error = np.sqrt(self.variance * spread) + TINY
        return Estimate(self._panel.total(weights * values), error, self.df)


def _relative_variance(group: Ints, squares: Floats, room: Floats) -> Floats:
    """The variance of each run's group over that of all runs, drawn towards 1 in a small group."""
    overall = max(squares.sum() / max(room.sum(), TINY), TINY**2)
    seen = np.bincount(group, squares) / overall + _RUNS_OF_DOUBT
    return np.asarray((seen / (np.bincount(group, room) + _RUNS_OF_DOUBT))[group])


def _autoregression(owner: Ints, shape: Floats, values: Floats, df: Floats) -> tuple[float, Floats]:
    """The correlation of neighbours about each owner's line, and each owner's sum of squares.

    The correlation is the mean of a grid, weighted by restricted likelihood. Its best value
    alone would too often be 0 in a short study.
    """
    follows = np.diff(owner, prepend=-1) == 0
    inner = follows * 1.0 + np.append(follows[1:], False) - 1

    def sums(a: Floats, b: Floats) -> Floats:
        """The coefficients of 1, rho and rho squared in the whitened product of two series."""
        neighbours = follows * (a * np.roll(b, 1) + np.roll(a, 1) * b)
        return np.array([np.bincount(owner, part) for part in (a * b, -neighbours, inner * a * b)])

    one = np.ones(len(owner))
    pairs = (one, one), (one, shape), (shape, shape), (one, values), (shape, values)
    moments = np.array([sums(a, b) for a, b in (*pairs, (values, values))])

    def lines(rho: float) -> tuple[Floats, Floats]:
        n, x, xx, y, xy, yy = np.einsum("p,mpo->mo", [1, rho, rho**2], moments)
        spread = np.maximum(xx - x**2 / n, TINY**2)
        return np.maximum(yy - y**2 / n - (xy - x * y / n) ** 2 / spread, 0), n * spread

    telling = (df > 1) & (lines(0)[0] > TINY**2)
    logs = []
    for rho in _CARRY_OVERS:
        squares, volume = (part[telling] for part in lines(rho))
        logs.append((np.log((1 - rho**2) / volume) - df[telling] * np.log(squares)).sum() / 2)
    carry_over = float(np.average(_CARRY_OVERS, weights=np.exp(logs - np.max(logs))))
    return carry_over, lines(carry_over)[0] * (df > 0) / (1 - carry_over**2)


def _moderated(squares: Floats, df: Floats) -> tuple[Floats, Floats]:
    """Variances drawn towards the class's as far as operators are alike, and their freedom."""
    telling = (df >= 1) & (squares > TINY**2)
    borrowed = pooled = 0.0
    if telling.sum() > 1:
        half = df[telling] / 2
        logs = np.log(squares[telling] / 2) - digamma(half)
        by_chance = polygamma(1, half).mean()
        # A few short series cannot show that operators are alike, so add a standard error.
        unlike = max(logs.var(ddof=1) - by_chance, 0) + by_chance * np.sqrt(2 / (len(logs) - 1))
        choices = np.geomspace(_MOST_BORROWED_DF, 0.5, 50)
        borrowed = float(np.interp(unlike, polygamma(1, choices / 2), choices))
        borrowed = min(borrowed, df.sum() - df.max())
        pooled = squares.sum() / df.sum()
    freedom = np.maximum(df + borrowed, TINY)
    return (squares + borrowed * pooled) / freedom, freedom
