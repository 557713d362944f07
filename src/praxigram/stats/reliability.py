"""Intraclass correlations of operators' runs, and the agreement of raters.

docs/reliability.md has the method.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import ArrayLike
from scipy.special import chdtrc, fdtrc, fdtri

from praxigram.stats.arrays import Floats, Ints, group_means
from praxigram.stats.design import MOST_TASKS, Design, practice
from praxigram.stats.inference import LEVEL, jackknife
from praxigram.stats.mixed import TINY, Matrix, MixedFit, Ratios, fit_mixed
from praxigram.stats.operators import FEWEST_OPERATORS

ENOUGH = 0.8
"""The reliability that is asked of a mean by which people are told apart."""

# The usual model is kept unless the runs reject it beyond much doubt, so that the figure is mostly
# the one that other programs give. The interval allows for the interaction in either case.
_LEVEL_FOR_A_TERM = 0.01
# A sample's kurtosis is mostly too low, and lowest just when its variance is too low. This multiple
# was set on the skewed noise of the calibration benchmark.
_UNSEEN_TAILS = 3
_FEWEST_DF = 2
_NEARLY_ONE = 1 - 1e-6


def spearman_brown(icc: ArrayLike, runs: ArrayLike) -> Floats:
    """The reliability of the mean of so many runs.

    >>> float(spearman_brown(0.5, 4))
    0.8
    """
    icc, runs = np.asarray(icc, np.float64), np.asarray(runs, np.float64)
    return np.asarray(runs * icc / (1 + (runs - 1) * icc))


def runs_needed(icc: ArrayLike) -> Floats:
    """The fewest runs whose mean has a reliability of `ENOUGH`, or NaN if no number would do.

    >>> runs_needed([0.9, 0.5, 0.04, 0]).tolist()
    [1.0, 4.0, 96.0, nan]
    """
    icc = np.where(np.asarray(icc) > 1 - _NEARLY_ONE, icc, np.nan)
    return np.asarray(np.ceil(ENOUGH / (1 - ENOUGH) * (1 - icc) / icc - TINY).clip(1))


@dataclass(frozen=True)
class Coefficient:
    """A correlation with its 95% interval, which is NaN where the design supports none."""

    value: float
    low: float = np.nan
    high: float = np.nan


class Intraclass:
    """The share of a run's variance that lies between operators, after tasks and practice.

    In lme4's notation the model is y ~ task + trial + (1 | operator). It gains a bend in the trend,
    and the term (1 | operator:task), where the runs clearly show them.

    Attributes
    ----------
    estimable
        Whether enough operators share tasks and repeat their runs. If not, use nothing else.
    steady
        Whether an operator's runs never differ, but for their tasks and trials.

    Examples
    --------
    >>> design = Design(np.repeat([0, 1, 2], 2), np.zeros(6, int))
    >>> round(Intraclass(np.array([1.0, 2, 5, 6, 9, 10]), design).icc, 3)
    0.969
    """

    def __init__(self, values: Floats, design: Design) -> None:
        self.design, self._y = design, values[design.order]
        self._between_df = len(design.runs) - 1 - int(design.component.max())
        self.steady = False
        self.estimable = self._between_df >= FEWEST_OPERATORS - 1
        self.estimable &= len(design.tasks) <= MOST_TASKS
        if not self.estimable:
            return
        elapsed = design.elapsed
        self._trend = [elapsed] * bool(design.trials.max() > 1)
        self._within = self._within_operators(self._trend)
        if self._trend and design.occasion.max() > 1:
            curve = [elapsed, practice(elapsed), practice(elapsed, -1)]
            bent = self._within_operators(curve)
            if _f_test(self._within, bent) < _LEVEL_FOR_A_TERM:
                self._trend, self._within = curve, bent
        self.estimable = self._within.df >= _FEWEST_DF
        self.steady = self.estimable and self._within.exact

    @cached_property
    def fit(self) -> MixedFit:
        """The model that the estimate comes from."""
        plain, full = self._fits[0], self._fits[-1]
        # A variance is tested at the edge of its range, which halves the p value.
        clear = chdtrc(1, max(plain.deviance - full.deviance, 0)) / 2 < _LEVEL_FOR_A_TERM
        return full if clear else plain

    @property
    def icc(self) -> float:
        """The correlation of two runs of one operator, at different tasks if there are several."""
        ratios = self.fit.ratios
        return ratios.intercept / (ratios.intercept + ratios.cell + 1)

    @property
    def effective_runs(self) -> Floats:
        """What each operator's runs are worth, where repeats of one task share its interaction."""
        cell = self.fit.ratios.cell
        return np.asarray((cell + 1) / self._error_of_means(cell))

    def deviations(self) -> dict[str, float]:
        """The standard deviation of each random term, or NaN for one that is not in the model."""
        fit = self.fit
        cell = np.nan if fit.terms.cell is None else fit.ratios.cell
        ratios = {"operator": fit.ratios.intercept, "interaction": cell, "residual": 1}
        return {name: (ratio * fit.variance) ** 0.5 for name, ratio in ratios.items()}

    def consistency(self) -> Coefficient:
        """The `icc`, with an interval that spans those with and without the interaction."""
        ends = [self.icc]
        for fit in self._fits:
            if fit is self.fit or fit.ratios.cell > 0:
                df = self.design.interaction_df if fit.ratios.cell > 0 else self._within.df
                ends += self._limits(fit, 1 + fit.ratios.cell, df)
        return Coefficient(self.icc, min(ends), max(ends))

    def agreement(self) -> Coefficient:
        """The same with the tasks' differences counted as error, for raters in the tasks' place.

        This is McGraw and Wong's (1996) ICC(A,1), with their degrees of freedom.
        """
        fit, design = self._fits[0], self.design
        raters, ratings = len(design.tasks), len(self._y)
        covariance = fit.factor_covariance
        by_chance = (np.trace(covariance) - covariance.sum() / raters) / (raters - 1)
        of_raters = max(fit.factor_effects.var(ddof=1) / fit.variance - by_chance, 0)
        value = fit.ratios.intercept / (fit.ratios.intercept + of_raters + 1)
        if self.steady:
            return Coefficient(value)
        odds, each = value / (1 - value) * ratings / len(design.runs), 1 / by_chance
        parts = np.array([odds * (of_raters + 1 / each), 1 + odds * (1 - 1 / each)])
        df = parts.sum() ** 2 / (parts**2 / [raters - 1, self._within.df]).sum()
        ends = [value, *self._limits(fit, 1 + of_raters, max(df, 1))]
        return Coefficient(value, min(ends), max(ends))

    @cached_property
    def _fits(self) -> list[MixedFit]:
        """Without the interaction, and with it if the design can show one."""
        terms = self.design.terms(*self._trend, within=False)
        both = [replace(terms, cell=None), *([] if terms.cell is None else [terms])]
        return [fit_mixed(self._y, one) for one in both]

    def _within_operators(self, trend: list[Floats], cell: float = 0) -> MixedFit:
        return fit_mixed(self._y, self.design.terms(*trend), ratios=Ratios(cell=cell))

    def _limits(self, fit: MixedFit, error: float, error_df: float) -> list[float]:
        """Invert Wald's F test of the ratio of variances, which is exact for normal data.

        `error` is the variance that is not the operators', over the residual's.
        """
        cell = fit.ratios.cell
        within = self._within_operators(self._trend, cell) if cell else self._within
        df = fit.df - within.df
        kept = 1 / self._inflation(fit, df)
        error_df = min(kept * error_df, 2 / (2 / error_df + self._of_tails))

        def f_ratio(icc: float) -> float:
            squares = fit.squares_at(Ratios(error * icc / (1 - icc), cell=cell))
            return (squares / within.variance - within.df) / df

        def limit(tail: float) -> float:
            critical = fdtri(kept * df, error_df, tail)
            if f_ratio(0) <= critical:
                return 0.0
            if f_ratio(_NEARLY_ONE) >= critical:
                return 1.0
            return float(
                scipy.optimize.brentq(lambda r: f_ratio(r) - critical, 0, _NEARLY_ONE, xtol=1e-6)
            )

        return [limit(1 - LEVEL / 2), limit(LEVEL / 2)]

    @cached_property
    def _of_tails(self) -> float:
        """What heavy tails add to the variance of the log of the residual variance."""
        design = self.design
        squares, runs = design.centred(self._within.residuals) ** 2, design.runs[design.operator]
        share = 1 - 1 / runs
        variance = max(squares.sum() / share.sum(), TINY * self._within.variance)
        excess = squares @ squares / variance**2 - 3 * share @ share
        kurtosis = excess / (share**4 + share / runs**3).sum()
        return float(_UNSEEN_TAILS * max(kurtosis, 0) / (runs > 1).sum())

    def _error_of_means(self, cell: float) -> Floats:
        """The variance of each operator's mean about their level, over the residual's."""
        design = self.design
        repeats = np.bincount(design.cell_operator, design.cell_runs**2)
        return np.asarray((cell * repeats / design.runs + 1) / design.runs)

    def _inflation(self, fit: MixedFit, between_df: int) -> float:
        """How many times as much log F varies over operators as normal data would let it."""
        design, ratios = self.design, fit.ratios
        means = group_means(fit.residuals, design.operator)
        between = means**2 / (ratios.intercept + self._error_of_means(ratios.cell))
        within, df = design.total(design.centred(fit.residuals) ** 2), design.runs - 1
        influence = between / max(between.sum(), TINY * fit.variance) - 1 / len(between)
        influence -= within / within.sum() - df / df.sum()
        robust = influence @ influence * len(between) / between_df
        return max(float(robust) / (2 / between_df + 2 / self._within.df), 1)


def _f_test(plain: MixedFit, full: MixedFit) -> float:
    """The p value of the fixed terms that one least-squares fit adds to another."""
    added = plain.df - full.df
    if added < 1 or full.df < _FEWEST_DF:
        return 1.0
    explained = max(plain.variance * plain.df / full.variance - full.df, 0)
    return float(fdtrc(added, full.df, explained / added))


def nominal_alpha(unit: Ints, category: Ints) -> Coefficient:
    """Krippendorff's alpha for categories, with a jackknife interval over the units.

    Each unit must have two ratings or more, and the codes run from 0 without gaps.

    >>> found = nominal_alpha(np.repeat([0, 1, 2, 3], 2), np.array([0, 0, 1, 1, 0, 1, 1, 1]))
    >>> round(found.value, 3)
    0.533
    """
    counts: Matrix = scipy.sparse.csr_array((np.ones(len(unit)), (unit, category)))
    sizes, totals = counts.sum(axis=1), counts.sum(axis=0)
    alike = (counts * counts).sum(axis=1)
    clashes = (sizes**2 - alike) / (sizes - 1)

    def alpha(observed: Floats, ratings: Floats, squares: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(1 - observed * (ratings - 1) / (ratings**2 - squares))

    value = float(alpha(clashes.sum(), sizes.sum(), totals @ totals))
    squares = totals @ totals - 2 * (counts @ totals) + alike
    left_out = alpha(clashes.sum() - clashes, sizes.sum() - sizes, squares)
    if len(sizes) < FEWEST_OPERATORS or not np.isfinite(left_out).all():
        return Coefficient(value)
    # The jackknife sees no error in units that all agree, so each end also allows for the share
    # of them that could have come out otherwise unseen (the rule of three).
    unseen = -np.log(LEVEL) / len(sizes) / (1 - totals @ totals / sizes.sum() ** 2) / 2
    margin = float(np.hypot(jackknife(value, left_out).margin(), unseen))
    return Coefficient(value, max(value - margin, -1), min(value + margin, 1))
