"""The model of operators and tasks with one factor, or two crossed ones, as fixed effects.

docs/methods/compare.md has the formulas and the reasons.
"""

import math
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np
import scipy
from scipy.special import ndtri

from praxigram.stats.arrays import Bools, Floats, Ints, codes, group_means, group_sums
from praxigram.stats.contrasts import Contrasts, FTest
from praxigram.stats.design import practice
from praxigram.stats.inference import Estimate
from praxigram.stats.mixed import TINY, Ratios, Terms, fit_mixed
from praxigram.stats.noise import rounding_variance

Variation = Literal["within", "between", "partly"]
Family = Literal["continuous", "count", "share", "pass or fail"]

TASK, TRIAL = "task", "trial"

# The usual limit on a variance inflation factor. Past it, a nuisance is named as a confound.
_MOST_INFLATION = 10
_MOST_OCCASIONS, _KNOTS = 12, 5
# With this ratio the operators' levels are as good as fixed, and yet their mean has an error.
_AS_IF_FIXED = 1e4
_MOST_RUNS_FOR_WEIGHTS = 20_000
# Whole numbers that never come this near to 0, such as milliseconds, behave as continuous ones.
_LEAST_COUNT = 10
# Bulmer's (1979) limit of a fairly symmetrical distribution.
_MOST_SKEWNESS = 0.5
# Weak evidence is enough for a precaution, such as allowing for the trial or for skew.
_LEVEL_OF_CAUTION = 0.1


def family_of(values: Floats) -> Family:
    """What kind of number a measure is.

    >>> [family_of(np.array(x)) for x in ([0.0, 1], [0.2, 1], [0.0, 7], [350.0, 412])]
    ['pass or fail', 'share', 'count', 'continuous']
    """
    whole = (values == values.round()).all()
    if values.min() >= 0 and values.max() <= 1:
        return "pass or fail" if whole else "share"
    return "count" if whole and 0 <= values.min() <= _LEAST_COUNT else "continuous"


def variation_of(operator: Ints, factor: Ints) -> Variation:
    """Whether at least half of the operators, none or only some have runs at several levels."""
    crossing = attendance(operator, factor).sum(axis=1) > 1
    return "within" if crossing.mean() >= 0.5 else "partly" if crossing.any() else "between"


def attendance(operator: Ints, factor: Ints) -> Bools:
    """(operators, levels): who has a run at which level."""
    seen = np.zeros((operator.max() + 1, factor.max() + 1), bool)
    seen[operator, factor] = True
    return seen


class Factorial:
    """Who ran under which levels, and which nuisances can be told apart from those.

    All arguments are by run, and codes run from 0 without gaps. Every cell must have a run.

    Attributes
    ----------
    cell, shape
        Each run's combination of levels, and how many levels each factor has.
    allowed, confounded
        The nuisances that the model allows for, and those that it cannot tell from the factors.
    sloped
        The factors whose levels have their own slopes over the trials.
    untimed
        The same design without the trial, if the levels came in a fair order within operators.
    """

    def __init__(
        self,
        operator: Ints,
        factors: Sequence[Ints],
        *,
        task: Ints | None = None,
        trial: Floats | None = None,
        others: Mapping[str, Ints] | None = None,
    ) -> None:
        self.operator, self.factors = operator, factors
        self.shape = tuple(int(factor.max()) + 1 for factor in factors)
        self.cell = np.asarray(np.ravel_multi_index(tuple(factors), self.shape))
        self.variation = [variation_of(operator, factor) for factor in factors]
        self.unit = codes(operator * np.prod(self.shape) + self.cell)
        self.strata = np.zeros(operator.max() + 1, np.int64)
        for factor, levels, variation in zip(factors, self.shape, self.variation, strict=True):
            if variation == "between":
                self.strata[operator] = self.strata[operator] * levels + factor
        self.allowed: list[str] = []
        self.confounded: list[str] = []
        self.sloped: list[int] = []
        self.untimed: Factorial | None = None
        self._blocks: dict[str | int, Floats] = {}
        self.terms = self._terms(self._blocks, np.zeros(len(operator), np.int64))

        if task is not None and (shared := _shared(task)).any():
            self._allow(TASK, {}, shared)
        for name, other in (others or {}).items():
            self._allow(name, {name: _dummies(other)}, self.terms.factor)
        if trial is not None:
            self._allow_trial(trial)

    def cell_means(self) -> Floats:
        """(*shape, coefficients): the weights that give each cell's mean, at average nuisances."""
        cells, tasks = int(np.prod(self.shape)), np.bincount(self.terms.factor)
        own = np.eye(cells)[:, 1:]
        before = np.zeros((cells, self.terms.covariates.shape[1] - cells + 1))
        weights = np.hstack([before, own, np.tile(tasks / tasks.sum(), (cells, 1))])
        return weights.reshape(*self.shape, -1)

    def level_means(self, factor: int) -> Floats:
        """(levels, coefficients): each level's mean, with equal weight on the other factor's."""
        means = np.moveaxis(self.cell_means(), factor, 0)
        return np.asarray(means.reshape(len(means), -1, means.shape[-1]).mean(axis=1))

    def level_slopes(self, factor: int) -> Floats:
        """(levels, coefficients): how far each level's slope a trial lies from the mean slope."""
        return np.asarray(scipy.linalg.helmert(self.shape[factor]).T @ self._picking(factor))

    def occasions(self) -> Floats:
        """(occasions, coefficients): the class's level at each, less that at the first."""
        later = self._picking(TRIAL)
        return np.vstack([np.zeros(later.shape[1]), later])

    def _picking(self, block: str | int) -> Floats:
        widths = [columns.shape[1] for columns in self._blocks.values()]
        at = list(self._blocks).index(block)
        return np.eye(widths[at], self.cell_means().shape[-1], sum(widths[:at]))

    def _allow_trial(self, trial: Floats) -> None:
        repeats = group_sums((trial - group_means(trial, self.operator)[self.operator]) ** 2,
                             self.operator) > TINY  # fmt: skip
        untimed = copy(self)
        untimed.allowed = list(self.allowed)
        if not repeats.any() or not self._allow(TRIAL, {TRIAL: _hats(trial)}, self.terms.factor):
            return
        if set(self.variation) != {"between"}:
            order = FactorialFit(practice(trial - trial.min()), untimed)
            means = (untimed.level_means(at) for at in range(len(self.shape)))
            tests = [order.test(one, [how]) for one, how in zip(means, self.variation, strict=True)]
            self.untimed = None if any(test.p < _LEVEL_OF_CAUTION for test in tests) else untimed
            return
        centred = trial - trial.mean()
        for at, factor in enumerate(self.factors):
            counts = attendance(self.operator, factor)[repeats].sum(axis=0)
            if counts.min() > 1:
                columns = scipy.linalg.helmert(self.shape[at]).T[factor] * centred[:, None]
                self.sloped += [at] * self._adopt({at: columns}, self.terms.factor)
        if self.sloped and np.bincount(self.operator).max() > 2:
            self.terms = replace(self.terms, slope=centred)

    def _allow(self, name: str, blocks: dict[str | int, Floats], task: Ints) -> bool:
        adopted = self._adopt(blocks, task)
        (self.allowed if adopted else self.confounded).append(name)
        return adopted

    def _adopt(self, blocks: dict[str | int, Floats], task: Ints) -> bool:
        """Take on more terms, unless they leave too little evidence on the cells."""
        terms = self._terms(self._blocks | blocks, task)
        (plain, untested), (variances, blind) = self._plain, self._evidence(terms)
        if adopted := bool(((variances <= _MOST_INFLATION * plain) & (blind <= untested)).all()):
            self._blocks, self.terms = self._blocks | blocks, terms
        return adopted

    @cached_property
    def _plain(self) -> tuple[Floats, Bools]:
        return self._evidence(self.terms)

    def _evidence(self, terms: Terms) -> tuple[Floats, Bools]:
        """Of each cell less the first: its variance, and whether one operator decides it."""
        fit = fit_mixed(np.zeros(len(self.cell)), terms, ratios=Ratios(intercept=1))
        columns = np.arange(len(fit.aliased))[1 - np.prod(self.shape) :]
        if fit.aliased[columns].any():
            return np.full(len(columns), np.inf), np.ones(len(columns), bool)
        blind = [fit.scores(*np.eye(1, at + 1, at)[0]).blind for at in columns]
        return fit.covariance[columns, columns], np.array(blind)

    def _terms(self, blocks: dict[str | int, Floats], task: Ints) -> Terms:
        """The cells come last, so that it is they that show as aliased."""
        centred = [columns - columns.mean(axis=0) for columns in blocks.values()]
        nested = len(self.strata) <= self.unit.max() < len(self.unit) - 1
        covariates = np.hstack([*centred, _dummies(self.cell)])
        return Terms(self.operator, task, covariates, cell=self.unit if nested else None)


class FactorialFit:
    """One measure's fit to a `Factorial`.

    Attributes
    ----------
    adjusted
        Each run's value without the effects of the nuisances.
    """

    def __init__(self, values: Floats, design: Factorial) -> None:
        self.design, self.family = design, family_of(values)
        least, alone = rounding_variance(values), len(values) == len(design.strata)
        self.fit = fit_mixed(
            values,
            design.terms,
            ratios=Ratios() if alone else None,
            most_rows=_MOST_RUNS_FOR_WEIGHTS,
            least_variance=least,
        )
        if set(design.variation) == {"within"}:
            # Then it does not matter who chose, or stayed for, which level.
            fixed = self.fit.ratios._replace(intercept=_AS_IF_FIXED * (1 + self.fit.ratios.cell))
            self.fit = fit_mixed(values, design.terms, ratios=fixed, least_variance=least)
        means = design.cell_means() @ self.fit.coefficients
        self.adjusted = self.fit.residuals + means.ravel()[design.cell]
        self._residuals = group_means(self.fit.residuals, design.unit)

    @classmethod
    def of(cls, values: Floats, design: Factorial) -> "FactorialFit":
        """The fit, without the trial if the order was fair and the trial shows no effect.

        Allowing for it then gains nothing, and costs a small study much of its power.
        """
        found = cls(values, design)
        if design.untimed and not found.test(design.occasions(), ["within"]).p < _LEVEL_OF_CAUTION:
            return cls(values, design.untimed)
        return found

    @cached_property
    def spread(self) -> float:
        """The standard deviation of operators' means within a cell, over Hedges' correction."""
        df = len(self._residuals) - int(np.prod(self.design.shape))
        if df < 2 or not (squares := self._residuals @ self._residuals):
            return np.nan
        return float(np.sqrt(squares / df) / (1 - 3 / (4 * df - 1)))

    def contrast(self, weights: Floats, *, between: bool) -> Estimate:
        """One weighted sum of the coefficients, which lies `between` operators or within them."""
        return self._contrasts(weights[None], between).estimate()

    def test(self, means: Floats, variation: Sequence[Variation]) -> FTest:
        """Whether means, (levels, coefficients), differ; or, with two axes of levels, interact."""
        basis = np.kron(
            scipy.linalg.helmert(means.shape[0]),
            scipy.linalg.helmert(means.shape[1]) if means.ndim > 2 else 1,
        )
        weights, axes = basis @ means.reshape(basis.shape[1], -1), means.shape[:-1]
        within = math.prod(n - 1 for n, how in zip(axes, variation, strict=True) if how == "within")
        weights[np.abs(weights) < TINY] = 0
        return self._contrasts(weights, within == 1 and set(variation) != {"within"}).test(within)

    def mean(self, weights: Floats, operators: int, runs: int) -> tuple[float, float, float]:
        """A mean with its 95% interval. For shares and counts, that is Wilson's score interval."""
        found = self.contrast(weights, between=set(self.design.variation) == {"between"})
        if self.family == "continuous" or not np.isfinite(found.error):
            return float(found.value), float(found.low), float(found.high)
        bounded = self.family != "count"
        mean = float(np.clip(found.value, 0, 1 if bounded else np.inf))
        variance = mean * (1 - bounded * mean)
        dispersion = found.error**2 / variance if variance > TINY else 1 / operators
        dispersion = max(dispersion, (self.family != "share") / runs)
        reach = float(dispersion * (found.margin() / found.error) ** 2)
        ends = np.roots([1 + bounded * reach, -2 * mean - reach, mean**2]).real
        return mean, float(ends.min()), float(ends.max())

    def _contrasts(self, weights: Floats, between: bool) -> Contrasts:
        guarded = between and (self.family != "continuous" or self._skewed)
        return Contrasts(self.fit, weights, self.design.strata, guarded=guarded)

    @cached_property
    def _skewed(self) -> bool:
        """Each cell is scaled to its own spread, so that a noisy one does not pass for skew."""
        cell = np.empty(len(self._residuals), np.int64)
        cell[self.design.unit] = self.design.cell
        left = self._residuals - group_means(self._residuals, cell)[cell]
        spread = np.sqrt(group_means(left**2, cell))[cell]
        left /= np.where(spread > 0, spread, 1)
        by_chance = ndtri(1 - _LEVEL_OF_CAUTION / 2) * np.sqrt(6 / (len(left) + 6))
        return bool(abs((left**3).mean()) > max(_MOST_SKEWNESS, by_chance))


def _shared(task: Ints) -> Ints:
    """The tasks, with those of a single run as one, since they are only noise."""
    return codes(np.where(np.bincount(task)[task] > 1, task, -1))


def _dummies(factor: Ints) -> Floats:
    return np.eye(factor.max() + 1)[factor, 1:]


def _hats(trial: Floats) -> Floats:
    """A free level for each trial but the first, or a broken line if there are many."""
    knots = np.unique(trial)
    if len(knots) > _MOST_OCCASIONS:
        # Practice tells most in the first trials, so the knots are closest there.
        knots = np.unique(np.quantile(trial, np.linspace(0, 1, _KNOTS) ** 2))
    return np.column_stack([np.interp(trial, knots, top) for top in np.eye(len(knots))[1:]])
