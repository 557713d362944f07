"""How each operator's runs scatter about the model, and so how sure their own level and slope are.

An operator's noise has a variance of its own, which is moderated towards the class's. It carries
over from one run to the next, as a first-order autoregression, and holds the part by which a task
suits the operator. A few runs cannot tell those two, and a slope, from each other. So their joint
posterior is worked out on a grid, and every variance is taken from its upper part.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import digamma, polygamma

from praxigram.stats.arrays import Floats, Ints, codes, group_sums
from praxigram.stats.design import Design
from praxigram.stats.mixed import TINY

# The prior gives each point of these grids one weight. The ratios are to the residual variance,
# and for slopes to the variance of their error.
_RHOS = np.linspace(0, 0.8, 9)
_INTERACTION_RATIOS = np.array([0, 0.1, 0.25, 0.5, 1, 2, 4, 10])
_SLOPE_RATIOS = np.array([0, 0.25, 0.5, 1, 2, 4, 8, 20, 60, 300])
# These two were set on the designs of the calibration benchmark in which no claim is true.
_QUANTILE = 0.8
_MOST_PRIOR_DF = 20.0
# A task or a trial has a variance of its own only as far as it outweighs this many average runs.
_PRIOR_RUNS = 10
# With this many runs the posterior of rho is already narrower than a step of its grid.
_MOST_RUNS_ON_GRID = 2000
_NEGLIGIBLE_CORRELATION = 1e-3


def rounding_variance(values: Floats) -> float:
    """The variance that rounding to the values' own resolution adds (Sheppard's correction).

    No variance is taken to be smaller, since a few coarse values can agree by luck.

    >>> round(rounding_variance(np.array([0.0, 1, 1, 0])), 4)
    0.0833
    """
    gaps = np.diff(np.unique(values))
    return float(gaps.min() ** 2 / 12) if len(gaps) else 0.0


def moderate_variances(squares: Floats, df: Floats, pool: Ints) -> tuple[Floats, Floats, Floats]:
    """Draw each unit's variance towards its pool's, as far as the units are alike (Smyth 2004).

    Parameters
    ----------
    squares, df, pool
        (units,): the residual sum of squares, its degrees of freedom, and the unit's pool.

    Returns
    -------
    The moderated variance, its degrees of freedom, and the pool's variance. They are NaN in a pool
    that has under one degree of freedom.
    """
    pool_df = group_sums(df, pool)[pool]
    pooled = group_sums(squares, pool)[pool] / np.where(pool_df > 1 - TINY, pool_df, np.nan)
    telling = (df > 0.5) & (pooled > 0)
    prior_df = _prior_df(squares[telling] / pooled[telling], df[telling])
    borrowed = np.minimum(prior_df, pool_df - df)
    total = np.where(np.isnan(pooled), np.nan, df + borrowed)
    return (squares + borrowed * pooled) / total, total, pooled


def _prior_df(squares: Floats, df: Floats) -> float:
    """From how much more the variances differ than chance would make them.

    The spread of their logarithms is Smyth's estimate, and their second moment also sees outliers
    and skew. A few short series cannot show that units are alike, so each gets a standard error.
    """
    choices = np.geomspace(_MOST_PRIOR_DF, 1, 50)
    varied = squares > TINY
    if varied.sum() < 2:
        return float(choices[-1]) if len(df) > 1 else _MOST_PRIOR_DF
    half = df[varied] / 2
    distinct, place = np.unique(half, return_inverse=True)
    logs = np.log(squares[varied] / 2) - digamma(distinct)[place]
    by_chance = polygamma(1, distinct)[place].mean()
    excess = max(logs.var(ddof=1) - by_chance, 0) + by_chance * np.sqrt(2 / (len(logs) - 1))
    by_logs = np.interp(excess, polygamma(1, choices / 2), choices)
    kurtosis = (squares**2 / (df + 2)).sum() * df.sum() / squares.sum() ** 2 - 1
    return float(min(by_logs, 4 + 2 / max(kurtosis, TINY)))


class _Series(NamedTuple):
    """Operators' runs in order, with the columns 1, x and y over each run's relative scatter."""

    owner: Ints
    cell: Ints
    columns: Floats


class _Posterior(NamedTuple):
    """The noise's parameters.

    Attributes
    ----------
    rhos, interactions
        The two axes of the grid that the variance of a weighted sum depends on.
    density, squares
        (rhos, interactions, slopes): the probability, and the residual sum of squares.
    rho, interaction, slope
        The posterior means of the first two parameters, and the median of the third.
    about_curve, about_line
        The sum of squares at those, and with each operator's slope free, on the same scale.
    """

    rhos: Floats
    interactions: Floats
    density: Floats
    squares: Floats
    rho: float
    interaction: float
    slope: float
    about_curve: float
    about_line: float


class NoiseModel:
    """The noise of a design's runs.

    Parameters
    ----------
    residuals
        What the tasks and the class's trend leave of each run.
    shape
        The covariate along which each operator has a slope of their own, if any.
    interaction
        The restricted maximum likelihood estimate of the interaction's ratio.
    tied
        Whether the repeats agree too closely to say more of that ratio.
    pool
        (operators,): those who borrow their variance from each other.
    """

    def __init__(
        self,
        design: Design,
        residuals: Floats,
        *,
        shape: Floats | None,
        interaction: float,
        tied: bool,
        pool: Ints,
        least_variance: float,
    ) -> None:
        self._design, self._pool, self._least = design, pool, least_variance
        self._sloped, self._interaction, self._tied = shape is not None, interaction, tied
        owner, y = design.operator, design.centred(residuals)
        x = np.zeros(len(y)) if shape is None else design.centred(shape)
        along = x / np.sqrt(np.maximum(design.total(x**2), TINY))[owner]
        about_line = y - along * design.total(along * y)[owner]
        room = np.maximum(1 - 1 / design.runs[owner] - along**2, 0)
        self._scale = _relative_sd(design, about_line**2, room)
        self._series = _Series(owner, design.cell, np.array([np.ones(len(y)), x, y]) / self._scale)

        # The tasks' effects and the class's slope were fitted to the same runs.
        df, line_df = design.runs - 1.0, design.total(room).round()
        self._df = df * max(1 - (design.task_df + self._sloped) / max(df.sum(), TINY), 0)
        self._line_df = line_df * max(1 - design.task_df / max(line_df.sum(), TINY), 0)

    @property
    def rho(self) -> float:
        """The correlation of an operator's successive runs: its posterior mean."""
        return self._posterior.rho if self._posterior else 0.0

    def variance(self, weights: Floats, *, of_slope: bool = False) -> tuple[Floats, Floats]:
        """The variance of each operator's weighted sum of their runs, and its degrees of freedom.

        That of a slope rests on the residuals about the operator's own line. That of a level is
        never below the pool's, since with skewed noise the low runs are also the steady ones.
        """
        own, df, pooled = self._of_slopes if of_slope else self._of_levels
        own = own if of_slope else np.maximum(own, pooled)
        return np.maximum(own, self._least) * self._spread(weights, of_slope), df

    def pooled_variance(self, weights: Floats) -> Floats:
        """The variance of a level, for an operator who is as steady as their pool."""
        pooled = np.maximum(self._of_levels[2], self._least)
        return np.asarray(pooled * self._spread(weights, of_slope=False))

    @cached_property
    def _squares(self) -> tuple[Floats, Floats]:
        found = self._posterior
        at = (found.rho, found.interaction, found.slope) if found else (0, 0, 0)
        return _residual_squares(self._series, *at)

    @cached_property
    def _of_levels(self) -> tuple[Floats, Floats, Floats]:
        return moderate_variances(self._squares[0] * (self._df > 0), self._df, self._pool)

    @cached_property
    def _of_slopes(self) -> tuple[Floats, Floats, Floats]:
        return moderate_variances(self._squares[1] * (self._line_df > 0), self._line_df, self._pool)

    def _spread(self, weights: Floats, of_slope: bool) -> Floats:
        """The variance of the weighted sums for a residual variance of 1, erring high."""
        design, posterior = self._design, self._posterior
        owner, scaled = design.operator, weights * self._scale
        lagged = [design.total(scaled**2)]
        if posterior is None:
            return lagged[0]
        for lag in range(1, design.runs.max()):
            if posterior.rhos[-1] ** lag < _NEGLIGIBLE_CORRELATION:
                break
            products = scaled[lag:] * scaled[:-lag] * (owner[lag:] == owner[:-lag])
            lagged.append(2 * group_sums(products, owner[lag:], len(design.runs)))
        lags = np.arange(len(lagged))
        by_cell = group_sums(group_sums(weights, design.cell) ** 2, design.cell_operator)
        own = (posterior.rho**lags @ np.array(lagged) + posterior.interaction * by_cell).clip(0)
        relative = 1 / np.where(own > TINY, own, np.inf)
        reference = posterior.about_line if of_slope else posterior.about_curve
        if not relative.any() or reference < TINY:
            return np.asarray(own)
        # How the typical operator's variance varies on the grid, over that at the posterior mean.
        of_noise = posterior.rhos[:, None] ** lags @ (np.array(lagged) @ relative)
        typical = of_noise[:, None] + posterior.interactions * (by_cell @ relative)
        on_grid = posterior.squares * typical[..., None] / np.count_nonzero(relative) / reference
        return np.asarray(own * _quantile(on_grid.ravel(), posterior.density.ravel(), _QUANTILE))

    @cached_property
    def _posterior(self) -> _Posterior | None:
        """None where the runs have neither an order nor an interaction to be unsure of."""
        design, (owner, cell, columns) = self._design, self._series
        rhos = _RHOS if design.trials.max() > 1 else np.zeros(1)
        interactions = np.zeros(1)
        if design.interaction_df and self._tied:
            interactions = np.array([self._interaction])
        elif design.interaction_df:
            beyond = self._interaction * np.array([0.5, 1, 2])
            interactions = np.append(_INTERACTION_RATIOS, beyond[beyond > _INTERACTION_RATIOS[-1]])
        pooled = moderate_variances(design.total(columns[2] ** 2), self._df, self._pool)[2]
        used = (design.runs > 1) & (pooled > TINY**2)
        if not used.any() or not (rhos.any() or interactions.any()):
            return None
        every = -(-int(design.runs[used].sum()) // _MOST_RUNS_ON_GRID)
        rows = np.flatnonzero((used & (np.cumsum(used) % every == 1 % every))[owner])
        rows = rows[:_MOST_RUNS_ON_GRID]
        columns = np.vstack([columns[:2, rows], columns[2, rows] / np.sqrt(pooled[owner[rows]])])
        sample = _Series(codes(owner[rows]), codes(cell[rows]), columns)
        return _posterior_of(sample, rhos, interactions)


def _posterior_of(series: _Series, rhos: Floats, interactions: Floats) -> _Posterior:
    """By restricted likelihood, with a slope for the class and random slopes about it."""
    (xx, xy, yy), log_det = _whitened(series, rhos, interactions)
    runs, sloped = np.bincount(series.owner), xx[0, 0] > TINY
    df, line_df = int((runs - 1).sum() - sloped.any()), int((runs - 1 - sloped).sum())
    slopes = _SLOPE_RATIOS / xx[0, 0].mean() if sloped.any() and line_df else np.zeros(1)
    kept = 1 / (1 + slopes[:, None] * xx[:, :, None])
    information, pull, explained = (np.einsum("risj,rij->ris", kept, s) for s in (xx, xy, xy**2))
    information = information.clip(TINY)
    squares = (yy.sum(axis=-1)[..., None] - slopes * explained - pull**2 / information).clip(TINY)
    log_det = log_det[..., None] - np.log(kept).sum(axis=-1) + np.log(information)
    logs = -(log_det + df * np.log(squares)) / 2
    density = np.exp(logs - logs.max())
    density[..., 0] *= len(slopes)  # Half the prior, so that doubtful slopes count as noise.
    density /= density.sum()
    at = (
        float(density.sum(axis=(1, 2)) @ rhos),
        float(density.sum(axis=(0, 2)) @ interactions),
        _quantile(slopes, density.sum(axis=(0, 1)), 0.5),
    )
    about_curve, about_line = (float(own.sum()) for own in _residual_squares(series, *at))
    return _Posterior(
        rhos, interactions, density, squares, *at, about_curve, about_line * df / max(line_df, 1)
    )


def _residual_squares(
    series: _Series, rho: float, interaction: float, slope: float
) -> tuple[Floats, Floats]:
    """Each operator's sum of squares: with a random slope of this ratio, and with a free one."""
    xx, xy, yy = _whitened(series, np.array([rho]), np.array([interaction]))[0][:, 0, 0]
    shrunken, free = slope / (1 + slope * xx), 1 / np.maximum(xx, TINY)
    return (yy - shrunken * xy**2).clip(0), (yy - free * xy**2).clip(0)


def _quantile(values: Floats, weights: Floats, share: float) -> float:
    order = np.argsort(values, kind="stable")
    below = np.cumsum(weights[order]) - weights[order] / 2
    return float(np.interp(share * weights.sum(), below, values[order]))


def _relative_sd(design: Design, squares: Floats, room: Floats) -> Floats:
    """How much more each run scatters than the average, for its task and its trial."""
    variance = np.ones(len(squares))
    for group in (design.task, design.occasion):
        if (overall := (squares / variance).sum() / max(room.sum(), TINY)) > TINY**2:
            seen = group_sums(squares / variance, group) / overall + _PRIOR_RUNS
            variance *= (seen / (group_sums(room, group) + _PRIOR_RUNS))[group]
    return np.sqrt(variance)


def _whitened(series: _Series, rhos: Floats, ratios: Floats) -> tuple[Floats, Floats]:
    """Each operator's products xx, xy and yy about their mean, by generalised least squares.

    Returns
    -------
    The products, (3, rhos, ratios, operators), for each autocorrelation and each ratio of the
    interaction. The log determinant in the restricted likelihood, (rhos, ratios).
    """
    owner, cell, columns = series
    follows = np.diff(owner, prepend=-1) == 0
    inner = follows * 1.0 + np.append(follows[1:], False) - 1
    # The inverse of the autoregression's correlation matrix is tridiagonal.
    rho = rhos[:, None]
    diagonal, beside = (1 + inner * rho**2) / (1 - rho**2), -rho * follows / (1 - rho**2)
    each = columns[:, None]
    solved = diagonal * each + beside * np.roll(each, 1, -1) + np.roll(beside * each, -1, -1)
    starts = np.flatnonzero(~follows)
    left, right = np.triu_indices(3)
    products = np.add.reduceat(each[left] * solved[right], starts, axis=-1)[:, :, None]
    log_det = follows.sum() * np.log1p(-(rho**2)) + np.zeros(len(ratios))
    if ratios.any():
        cells, loading = int(cell.max()) + 1, columns[0]
        places = cell + cells * np.arange(len(rhos))[:, None]
        sums = np.array([np.bincount(places.ravel(), (loading * one).ravel()) for one in solved])
        neighbours = (beside * loading * np.roll(loading, 1)).ravel()
        pairs = places.ravel(), np.roll(places, 1, axis=1).ravel()
        half = scipy.sparse.csc_array((neighbours, pairs), shape=(sums.shape[1],) * 2)
        own = np.bincount(places.ravel(), (diagonal * loading**2).ravel())
        # All points of the grid are blocks of one sparse system.
        blocks = scipy.sparse.kron(
            scipy.sparse.diags_array(ratios), half + half.T + scipy.sparse.diags_array(own)
        )
        system = (blocks + scipy.sparse.eye_array(blocks.shape[0])).tocsc()
        factors = scipy.sparse.linalg.splu(system, "MMD_AT_PLUS_A", 0, relax=1, panel_size=1)
        effects = factors.solve(np.tile(sums, len(ratios)).T).T.reshape(3, len(ratios), -1, cells)
        taken = ratios[:, None, None] * sums.reshape(3, 1, -1, cells)[left] * effects[right]
        first_cells = np.minimum.reduceat(cell, starts)
        products = products - np.add.reduceat(taken, first_cells, axis=-1).swapaxes(1, 2)
        pivots = np.abs(factors.U.diagonal())[factors.perm_c]
        log_det += np.log(pivots).reshape(len(ratios), len(rhos), cells).sum(axis=-1).T
    n, x, y, xx, xy, yy = products
    about_the_mean = np.array([(xx - x**2 / n).clip(0), xy - x * y / n, yy - y**2 / n])
    return about_the_mean, log_det + np.log(n).sum(axis=-1)
