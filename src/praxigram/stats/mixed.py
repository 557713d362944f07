"""The linear mixed model, fitted by restricted maximum likelihood (REML).

In lme4's notation the fullest model is

    y ~ covariates + factor + (1 + slope | group) + (1 | group:cell)

The criterion is lme4's profiled deviance (Bates, Mächler, Bolker and Walker 2015,
doi:10.18637/jss.v067.i01, equation 41). The rows are summed once. Cells and groups are then
eliminated in closed form, so a step of the optimiser costs in proportion to the cells.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy

from praxigram.stats.arrays import Bools, Floats, Ints, codes, group_sums
from praxigram.stats.inference import Estimate

Matrix: TypeAlias = Any
"""A NumPy array or a SciPy sparse array, whichever is quicker for its share of zeros."""

TINY = 1e-9
"""Below this, a quantity of the order of 1 is rounding error."""

# A step of the optimiser costs the cube of the factor's levels: about 2 ms at this many.
_MOST_LEVELS_IN_SEARCH = 200
_FEWEST_GROUPS = 100
_LARGEST_RATIO, _LEAST_SHARE = 1e8, 1e-6
_DENSE_CELLS_PER_VALUE = 20
_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class Terms:
    """The right-hand side of a model. All are by row, and codes run from 0 without gaps.

    Attributes
    ----------
    group
        Each group has an intercept.
    factor
        Each level has a fixed effect. There may be thousands.
    covariates
        (rows, columns), with a fixed coefficient each.
    slope
        A covariate along which each group has a random slope, or None.
    cell
        A factor nested in the groups, whose levels have random intercepts, or None.
    fixed_groups
        Take the groups' intercepts as fixed, so that all else is estimated within groups. This
        stays unbiased when the groups that got some level of the factor are not a random sample.
    """

    group: Ints
    factor: Ints
    covariates: Floats
    slope: Floats | None = None
    cell: Ints | None = None
    fixed_groups: bool = False

    def only(self, rows: Bools) -> Terms:
        """The terms of some of the rows."""
        return replace(
            self,
            group=codes(self.group[rows]),
            factor=codes(self.factor[rows]),
            covariates=self.covariates[rows],
            slope=None if self.slope is None else self.slope[rows],
            cell=None if self.cell is None else codes(self.cell[rows]),
        )


class Ratios(NamedTuple):
    """The variances of the random terms over the residual's, and the correlation of two."""

    intercept: float = 0.0
    slope: float = 0.0
    cell: float = 0.0
    correlation: float = 0.0


class Scores(NamedTuple):
    """An estimate, with the parts of its cluster-robust error.

    Attributes
    ----------
    scores
        By group. Their squares add up to the estimate's variance.
    influence
        The weight of each row in the estimate.
    shares, leverage, scale
        By group: its part of the variance under the model, for unit noise; how much of that the
        fit takes out of its residuals; and the factor that makes up for this.
    overlap
        By group, the influence summed along each column of the model.
    blind
        Whether one group decides part of the estimate, and leaves no residual to show its error.
    """

    value: float
    scores: Floats
    influence: Floats
    shares: Floats
    leverage: Floats
    scale: Floats
    overlap: Matrix
    blind: bool


def fit_mixed(
    y: Floats,
    terms: Terms,
    *,
    ratios: Ratios | None = None,
    most_rows: int | None = None,
    least_variance: float = 0,
) -> MixedFit:
    """Fit the model. With `ratios`, take those as known, which is generalised least squares.

    Past 200 levels of the factor, the ratios are estimated from the 200 most frequent. Past
    `most_rows`, they are estimated from evenly spaced groups, but from at least 100. The
    residual variance is kept from falling below `least_variance`.

    Examples
    --------
    >>> y = np.array([1.0, 2, 5, 6, 9, 10])
    >>> terms = Terms(np.repeat([0, 1, 2], 2), np.zeros(6, int), np.empty((6, 0)))
    >>> fit = fit_mixed(y, terms)
    >>> round(fit.variance, 3), round(fit.variance * fit.ratios.intercept, 2)
    (0.5, 15.75)
    """
    products = _CrossProducts(y, terms, least_variance)
    if ratios is None:
        frequent = np.argsort(-np.bincount(terms.factor), kind="stable")[:_MOST_LEVELS_IN_SEARCH]
        rows = np.isin(terms.factor, frequent)
        every = min(rows.sum() // (most_rows or len(y)), products.groups // _FEWEST_GROUPS)
        rows &= terms.group % max(every, 1) == 0
        ratios = _optimum(
            products if rows.all() else _CrossProducts(y[rows], terms.only(rows), least_variance)
        )
    return MixedFit(products, ratios)


def linked_levels(group: Ints, factor: Ints) -> Ints:
    """Number the sets of the factor's levels that a chain of shared groups links."""
    first = np.empty(group.max() + 1, np.int64)
    first[group], levels = factor, int(factor.max()) + 1
    links = _summed(np.ones(len(group)), first[group], factor, (levels, levels))
    return scipy.sparse.csgraph.connected_components(links, directed=False)[1].astype(np.int64)


class MixedFit:
    """A fitted model. Its coefficients are those of the covariates, and then the factor's.

    With fixed groups, the effects of each linked set of the factor's levels add up to 0.

    Attributes
    ----------
    ratios, variance
        The variances of the random terms are these ratios times the residual variance.
    at_floor, exact
        Whether the residual variance is the least allowed, as when all repeats agree; and whether
        the fixed effects alone leave no residual.
    df
        The rows less the fixed effects.
    aliased
        The covariates that the factor and earlier covariates determine. They are left out.
    residuals
        The values less the covariates' and the factor's part.
    """

    def __init__(self, products: _CrossProducts, ratios: Ratios) -> None:
        self._products, self.ratios = products, ratios
        self.terms, self.df, self.aliased = products.terms, products.df, products.aliased
        information, self._whitening, _ = products.eliminated(ratios)
        self._information = information[:-1, :-1]
        solved = self.covariance @ information[:-1, -1]
        squares = max(information[-1, -1] - solved @ information[:-1, -1], 0)
        free = float(squares) / self.df if self.df > 0 else np.nan
        self.at_floor, self.exact = free < products.floor, products.exact
        self.variance = float(np.maximum(free, products.floor)) * products.unit**2
        self.coefficients = solved * products.unit
        if not self.terms.fixed_groups:
            self.coefficients[len(self.aliased) :] += products.centre
        self.residuals = products.y - self._predict(self.coefficients)

    @cached_property
    def covariance(self) -> Floats:
        """The covariance of the coefficients, over the residual variance."""
        null = self._products.null_projection
        return np.asarray(scipy.linalg.inv(self._information + null, assume_a="pos") - null)

    @property
    def factor_effects(self) -> Floats:
        """The effect of each level of the factor."""
        return self.coefficients[len(self.aliased) :]

    @property
    def factor_covariance(self) -> Floats:
        """The covariance of those effects, over the residual variance."""
        return self.covariance[len(self.aliased) :, len(self.aliased) :]

    @property
    def deviance(self) -> float:
        """Minus twice the restricted log likelihood, to compare fits with the same fixed terms."""
        return self._products.deviance(self.ratios)

    def squares_at(self, ratios: Ratios) -> float:
        """The weighted residual sum of squares that these ratios would leave."""
        return self._products.squares(ratios) * self._products.unit**2

    def factor_variance(self, contrasts: Matrix) -> Floats:
        """The variance of each row's weighted sum of the factor's effects, for unit noise."""
        return _quadratic(contrasts, self.factor_covariance)

    def residualize(self, values: Floats) -> Floats:
        """What the model would leave of other values, with the random effects taken out too."""
        explained = self._predict(self.covariance @ self._totals(self._precision_times(values)))
        return self._precision_times(values - explained)

    def estimate(self, *weights: float) -> Estimate:
        """A weighted sum of the covariates' coefficients, with the model's standard error.

        This is lme4's error. The degrees of freedom are those of `robust_estimate`.
        """
        contrast, robust = self._contrast(weights), self.robust_estimate(*weights)
        error = np.sqrt(self.variance * (contrast @ self.covariance @ contrast))
        return Estimate.of(robust.value, error, robust.df).untested(np.isnan(robust.error))

    def robust_estimate(self, *weights: float) -> Estimate:
        """The same sum with a cluster-robust error, in which each group is one observation.

        It holds whatever the noise within groups. Each group's share is scaled to be unbiased if
        the model is right, and the degrees of freedom are Bell and McCaffrey's (2002). The error
        is at least what the least residual variance would give, were the rows independent.
        """
        if self.aliased[np.flatnonzero(weights)].any():
            return Estimate.of(np.nan, np.nan, np.nan)
        found = self.scores(*weights)
        least = self.least_variance * found.influence @ found.influence
        error = np.sqrt(max(found.scores @ found.scores, least))
        return Estimate.of(found.value, error, self.robust_df(found)).untested(found.blind)

    def robust_df(self, found: Scores, groups: Bools | bool = True) -> float:
        """Bell and McCaffrey's degrees of freedom, for these groups' part of a robust variance."""
        shares, scale = found.shares * groups, found.scale * groups
        crossed = self.covariance @ _gram(found.overlap, scale)
        spread = scale**2 @ (shares * (shares - 2 * found.leverage)) + (crossed * crossed.T).sum()
        return float(shares.sum() ** 2 / spread) if spread > 0 else np.nan

    def scores(self, *weights: float) -> Scores:
        """What each group adds to the error of a weighted sum of the coefficients."""
        contrast, group = self._contrast(weights), self.terms.group
        direction = self._predict(self.covariance @ contrast)
        influence = self._precision_times(direction)
        shares = group_sums(influence * direction, group)
        overlap = self._products.by(group, influence)[:, :-1]
        leverage = _quadratic(overlap, self.covariance)
        blind = (shares > TINY * shares.sum()) & (shares - leverage < TINY**0.5 * shares)
        scale = np.maximum(shares, 0) / np.maximum(shares - leverage, TINY * shares.sum())
        scores = np.sqrt(scale) * group_sums(influence * self.residuals, group)
        value = float(contrast @ self.coefficients)
        return Scores(value, scores, influence, shares, leverage, scale, overlap, bool(blind.any()))

    @property
    def least_variance(self) -> float:
        """The floor under the residual variance."""
        return self._products.floor * self._products.unit**2

    def _contrast(self, weights: tuple[float, ...]) -> Floats:
        return np.pad(np.array(weights, float), (0, len(self.coefficients) - len(weights)))

    def _predict(self, coefficients: Floats) -> Floats:
        slopes, effects = np.split(coefficients, [len(self.aliased)])
        return np.asarray(self._products.covariates @ slopes + effects[self.terms.factor])

    def _totals(self, values: Floats) -> Floats:
        by_level = group_sums(values, self.terms.factor)
        return np.concatenate([values @ self._products.covariates, by_level])

    def _precision_times(self, values: Floats) -> Floats:
        """The inverse covariance of the rows, over the residual's, times some values."""
        products, group = self._products, self.terms.group
        cell, sizes = products.cell, products.sizes
        shrinkage = self.ratios.cell / (1 + self.ratios.cell * sizes)

        def past_cells(column: Floats) -> Floats:
            return column - (shrinkage * group_sums(column, cell))[cell]

        own = past_cells(values)
        sums = np.array([group_sums(own, group), group_sums(own * products.slope, group)])
        white = np.einsum("ijg,jg->ig", self._whitening, sums)
        intercept, slope = np.einsum("ijg,ig->jg", self._whitening, white)
        return own - past_cells(intercept[group] + slope[group] * products.slope)


class _CrossProducts:
    """The sums of squares and products of the columns [covariates, factor, y], by cell."""

    def __init__(self, y: Floats, terms: Terms, least_variance: float) -> None:
        self.y, self.terms, self._least = y, terms, least_variance
        self.centre, self.unit = float(y.mean()), float(y.std()) or 1.0
        self.levels, self.groups = int(terms.factor.max()) + 1, int(terms.group.max()) + 1
        self.slope = np.zeros(len(y)) if terms.slope is None else terms.slope
        self.cell = terms.group if terms.cell is None else terms.cell
        self.sizes = np.bincount(self.cell).astype(np.float64)
        self._owner = np.empty(len(self.sizes), np.int64)
        self._owner[self.cell] = terms.group
        self.covariates = terms.covariates
        self._sum_rows()

        count = terms.covariates.shape[1]
        self.null_projection = np.zeros((count + self.levels,) * 2)
        sets = 0
        if terms.fixed_groups:
            linked = linked_levels(terms.group, terms.factor)
            sizes = np.bincount(linked)
            self.null_projection[count:, count:] = (linked[:, None] == linked) / sizes[linked]
            sets = len(sizes) - self.groups
        self.aliased = self._aliased()
        if self.aliased.any():
            self.covariates = terms.covariates * ~self.aliased
            self._sum_rows()
            self.null_projection[:count, :count] = np.diag(self.aliased)
        self.df = len(y) - int((~self.aliased).sum()) - self.levels + sets

    def by(self, rows: Ints, weights: Floats) -> Matrix:
        """The weighted sums of the columns over each set of rows."""
        dense = group_sums(self._numbers * weights[:, None], rows)
        shape = (len(dense), self.levels)
        if shape[0] * shape[1] <= _DENSE_CELLS_PER_VALUE * len(rows):
            places = rows * self.levels + self.terms.factor
            counts = np.bincount(places, weights, shape[0] * shape[1]).reshape(shape)
            return np.hstack([dense[:, :-1], counts, dense[:, -1:]])
        first, last = scipy.sparse.csr_array(dense[:, :-1]), scipy.sparse.csr_array(dense[:, -1:])
        return scipy.sparse.hstack(
            [first, _summed(weights, rows, self.terms.factor, shape), last]
        ).tocsr()

    def eliminated(self, ratios: Ratios) -> tuple[Floats, Floats, float]:
        """Take out the cells, and then the groups.

        Returns
        -------
        The columns' products in the metric of the inverse covariance. For each group, the matrix
        (2, 2, groups) that whitens its sums along the intercept and the slope. The log determinant
        of the covariance.
        """
        between, along, moments, log_det = self._past_cells(ratios.cell)
        fixed = self.terms.fixed_groups
        # The Cholesky factor of the covariance of a group's intercept and slope.
        l00, slope_sd = 1.0 if fixed else ratios.intercept**0.5, ratios.slope**0.5
        l10, l11 = ratios.correlation * slope_sd, (1 - ratios.correlation**2) ** 0.5 * slope_sd
        n, x, xx = moments
        r00 = np.sqrt(l00**2 * n + 2 * l00 * l10 * x + l10**2 * xx + (not fixed))
        r10 = l11 * (l00 * x + l10 * xx) / r00
        r11 = np.sqrt(np.maximum(l11**2 * xx - r10**2, 0) + 1)
        first = np.array([l00 / r00, l10 / r00])
        whitening = np.array([first, (np.array([[0], [l11]]) - r10 * first) / r11])
        information = between.copy()
        for on_intercept, on_slope in whitening[: 1 + (self.terms.slope is not None)]:
            information -= _gram(along[0] * on_intercept[:, None] + along[1] * on_slope[:, None])
        return information, whitening, log_det + 2 * float(np.log(r00 * r11).sum())

    def deviance(self, ratios: Ratios) -> float:
        """Minus twice the restricted log likelihood, up to a constant."""
        information, _, log_det = self.eliminated(ratios)
        information[:-1, :-1] += self.null_projection
        information[-1, -1] += 1  # A perfect fit would have no Cholesky factor.
        try:
            pivots = np.diag(np.linalg.cholesky(information)) ** 2
        except np.linalg.LinAlgError:
            return np.inf
        squares = max(pivots[-1] - 1, 0)
        variance = max(squares / self.df, self.floor)
        fit = self.df * np.log(variance) + squares / variance
        return float(log_det + np.log(pivots[:-1]).sum() + fit)

    @cached_property
    def floor(self) -> float:
        """The least residual variance. At 0, the ratios to it would have no optimum."""
        return max(self._least / self.unit**2, _LEAST_SHARE * self._least_squares, TINY**1.5)

    @property
    def exact(self) -> bool:
        """Whether the fixed effects alone fit every row."""
        return self._least_squares < TINY

    def squares(self, ratios: Ratios) -> float:
        """The residual sum of squares of generalised least squares."""
        whole = self.eliminated(ratios)[0]
        solved = scipy.linalg.cho_solve(
            scipy.linalg.cho_factor(whole[:-1, :-1] + self.null_projection), whole[:-1, -1]
        )
        return max(float(whole[-1, -1] - solved @ whole[:-1, -1]), 0)

    @cached_property
    def _least_squares(self) -> float:
        return self.squares(Ratios()) / max(self.df, 1)

    def _sum_rows(self) -> None:
        self._numbers = np.column_stack([self.covariates, (self.y - self.centre) / self.unit])
        ones, group = np.ones(len(self.y)), self.terms.group
        self._cell_sums = self.by(self.cell, ones)
        self._cell_slopes = group_sums(self.slope, self.cell) / self.sizes
        by_level = _dense(self.by(self.terms.factor, ones))
        count = self.covariates.shape[1]
        numeric = np.r_[:count, -1]
        total = np.zeros((by_level.shape[1],) * 2)
        total[count:-1], total[:, count:-1] = by_level, by_level.T
        total[np.ix_(numeric, numeric)] = self._numbers.T @ self._numbers
        self._within = total - _gram(self._cell_sums, 1 / self.sizes)
        centred = self.slope - self._cell_slopes[self.cell]
        self._within_along = self.by(group, centred)
        self._within_squares = group_sums(centred**2, group)
        self._owners = _summed(
            np.ones(len(self.sizes)),
            self._owner,
            np.arange(len(self.sizes)),
            (self.groups, len(self.sizes)),
        )
        self._last: tuple[float, Any] = (np.nan, None)

    def _past_cells(self, ratio: float) -> tuple[Floats, tuple[Matrix, Matrix], Floats, float]:
        """The columns' products, and each group's sums, with the cells' intercepts taken out."""
        if ratio != self._last[0]:
            weights = 1 / (1 + ratio * self.sizes)
            weighted, slopes = self._cell_sums * weights[:, None], self._cell_slopes
            along = (
                self._owners @ weighted,
                self._owners @ (weighted * slopes[:, None]) + self._within_along,
            )
            moments = np.array(
                [group_sums(self.sizes * weights * slopes**k, self._owner) for k in range(3)]
            )
            moments[2] += self._within_squares
            between = self._within + _gram(self._cell_sums, weights / self.sizes)
            self._last = (ratio, (between, along, moments, -float(np.log(weights).sum())))
        return self._last[1]  # type: ignore[no-any-return]

    def _aliased(self) -> Bools:
        count = self.covariates.shape[1]
        aliased = np.zeros(count, bool)
        if count:
            whole = self.eliminated(Ratios())[0][:-1, :-1] + self.null_projection
            solved = scipy.linalg.cho_solve(
                scipy.linalg.cho_factor(whole[count:, count:]), whole[count:, :count]
            )
            left = whole[:count, :count] - whole[:count, count:] @ solved
            for at, squares in enumerate((self.covariates**2).sum(axis=0)):
                aliased[at] = left[at, at] <= TINY * squares
                if not aliased[at]:
                    left = left - np.outer(left[at], left[at]) / left[at, at]
        return aliased


def _optimum(products: _CrossProducts) -> Ratios:
    """Search over log(1 + ratio), since over a square root the search would stick at 0."""
    terms = products.terms
    sloped, random = terms.slope is not None, not terms.fixed_groups
    free = np.array([random, sloped, terms.cell is not None, random and sloped])
    if not free.any() or products.df < 1:
        return Ratios()
    units = np.array([1, float(np.mean(products.slope**2)) or 1, 1])

    def ratios_at(point: Floats) -> Ratios:
        full = np.zeros(4)
        full[free] = point
        full[:3] = np.expm1(full[:3]) / units
        return Ratios._make(full.tolist())

    most = np.log(_LARGEST_RATIO)
    bounds = np.array([(0, most), (0, most), (0, most), (-1, 1)])[free]
    start: Floats = np.array([0.7, 0.2, 0.2, 0])[free]
    origin = products.deviance(ratios_at(start))

    def objective(point: Floats) -> float:
        return (products.deviance(ratios_at(point)) - origin) / products.groups

    with np.errstate(invalid="ignore"):
        found = scipy.optimize.minimize(
            objective,
            start,
            method="L-BFGS-B",
            bounds=scipy.optimize.Bounds(*bounds.T),
            options={"eps": 1e-6, "ftol": 1e-10, "gtol": 1e-5},
        )
    return ratios_at(found.x)


def _summed(
    values: Floats, rows: Ints, columns: Ints, shape: tuple[int, int]
) -> scipy.sparse.csr_array:
    return scipy.sparse.csr_array((values, (rows, columns)), shape=shape)


def _dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix if isinstance(matrix, np.ndarray) else matrix.toarray())


def _gram(rows: Matrix, weights: Floats | None = None) -> Floats:
    return _dense(rows.T @ (rows if weights is None else rows * weights[:, None]))


def _quadratic(rows: Matrix, matrix: Floats) -> Floats:
    """The diagonal of rows @ matrix @ rows.T, in bounded memory."""
    step = _CELLS_AT_ONCE // len(matrix)
    blocks = (rows[start : start + step] for start in range(0, rows.shape[0], step))
    return np.concatenate([np.empty(0), *((one * (one @ matrix)).sum(axis=1) for one in blocks)])
