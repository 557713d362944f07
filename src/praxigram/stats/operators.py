"""The one model of operators and tasks.

A run's value is its operator's level, plus its task's effect, plus a trend over the trials, plus
noise. Operators differ at random in their trends and in which tasks suit them. Tasks and trends
are estimated within operators, so a task does not look hard because the weak chose it, and their
leaving is no learning. docs/methods/model.md has the formulas.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np
import scipy

from praxigram.stats.arrays import Bools, Floats, Ints, group_sums, without_rounding_error
from praxigram.stats.design import LINE, LOGARITHM, Design
from praxigram.stats.inference import LEVEL, Estimate
from praxigram.stats.mixed import MixedFit, fit_mixed
from praxigram.stats.noise import NoiseModel, rounding_variance

FEWEST_OPERATORS = 3
"""With fewer, nothing is claimed of the class's trend."""

# For fewer, the curve is chosen after a test that takes trials as independent, and so is strict.
_LEVEL_FOR_ONE = 1e-5
# The data chooses where a curve turns, so both of its legs must pass a strict test.
LEVEL_OF_A_TURN = 0.001
# Runs that the model fits exactly show nothing of the noise, until there are this many to spare:
# by then, runs that pass four times in five all agree in under one study in ten.
_FEWEST_AGREEING = 10
# The variance ratios only weigh the runs here, and this many fix them to within a few percent.
_MOST_RUNS_FOR_WEIGHTS = 20_000


class OperatorModel:
    """The model, fitted to one measure. Arrays by operator follow `design.operators`.

    Parameters
    ----------
    values
        Finite numbers, in the order in which the design was given its runs.
    pool
        By operator: those who borrow their variance from each other. By default, all.

    Attributes
    ----------
    curve
        The class's curve among `design.curves`, or None for a broken line.
    path, change
        By occasion, how far the class has come since the first trial; and that at the last.
    rise
        By occasion, the shape along which each operator has a slope, from 0 to 1.
    turns
        Whether the class comes over half of the way back, so that no one change describes it.

    Examples
    --------
    The second operator did only the easier task, and is no better for it.

    >>> design = Design(np.array([0, 0, 1]), np.array([0, 1, 1]))
    >>> OperatorModel(np.array([0.4, 0.8, 0.8]), design).levels().value.round(2).tolist()
    [0.6, 0.6]
    """

    def __init__(self, values: Floats, design: Design, *, pool: Ints | None = None) -> None:
        self.design = design
        self.values = without_rounding_error(values[design.order])
        # All that follows is in standard units, so that one tolerance suits every measure.
        self.centre, self.unit = float(self.values.mean()), float(self.values.std()) or 1.0
        self.y = (self.values - self.centre) / self.unit
        self.least_variance = rounding_variance(self.y)
        self.pool = np.zeros(len(design.runs), np.int64) if pool is None else pool
        self.curve: int | None = LOGARITHM
        self.fit, self.rise = self.fit_with(LOGARITHM), design.curves[LOGARITHM]
        self.change = self._tested = Estimate.of(np.nan, np.nan, np.nan)
        self.path, self.turns = np.zeros(len(self.rise)), False
        if design.shows_trend:
            self.change = self._tested = self.trend_of(self.fit, 1)
            self.path = self.change.value * self.rise
            self._refine_curve()

    @property
    def shape(self) -> Floats:
        """The `rise` at each run."""
        return np.asarray(self.rise[self.design.occasion])

    def fit_with(self, curve: int) -> MixedFit:
        """The mixed model, with one of the design's `curves`."""
        design = self.design
        shapes = [design.centred(design.curves[curve][design.occasion])] * design.shows_trend
        terms = design.terms(*shapes, slope=next(iter(shapes), None))
        return fit_mixed(
            self.y, terms, most_rows=_MOST_RUNS_FOR_WEIGHTS, least_variance=self.least_variance
        )

    def refit(self, covariates: Floats) -> MixedFit:
        """The model with other covariates in place of the curve, and the same variance ratios."""
        terms = replace(self.fit.terms, covariates=covariates)
        return fit_mixed(self.y, terms, ratios=self.fit.ratios, least_variance=self.least_variance)

    def trend_of(self, fit: MixedFit, *weights: float) -> Estimate:
        """A sum of a fit's trends for the class, in which each operator is one observation."""
        found = fit.robust_estimate(*weights)
        few = (self.design.trials > 1).sum() < FEWEST_OPERATORS or not found.df >= 1
        return found.scaled(self.unit).untested(few)

    @property
    def change_p(self) -> float:
        """The p value of the class's change, by the curve that was chosen before the data."""
        return float(self._tested.p) if self.design.shows_trend else np.nan

    @cached_property
    def task_effects(self) -> Floats:
        """By task: how far its runs lie above those of its component's average task."""
        return self.fit.factor_effects[self.design.factor] * self.unit

    @cached_property
    def adjusted(self) -> Floats:
        """Each run's value without its task's effect."""
        return self.values - self.task_effects[self.design.task]

    def tasks(self) -> Estimate:
        """The `task_effects`, with the model's errors."""
        variances = np.diag(self.fit.factor_covariance)[self.design.factor].clip(0)
        df = min(self._df, self.design.interaction_df or self._df)
        return Estimate.of(self.task_effects, np.sqrt(variances * self._residual_variance), df)

    def slope(self) -> Estimate:
        """The class's change a trial along a straight line, with its cluster-robust error."""
        if not self.design.shows_trend:
            return Estimate.of(np.nan, np.nan, np.nan)
        line = self.fit if self.curve == LINE else self.fit_with(LINE)
        return self.trend_of(line, 1).scaled(1 / self.design.elapsed.max())

    def components(self) -> dict[str, float]:
        """The standard deviation of each random term, with the operators' levels random too.

        In lme4's notation the model is y ~ trial + task + (trial | operator) + (1 | operator:task),
        without the terms that the design cannot tell from noise. The first trial is 0.
        """
        design = self.design
        line = [design.elapsed] * design.shows_trend
        terms = design.terms(*line, slope=next(iter(line), None), within=False)
        if len(design.runs) < 2 or self.fit.df < 1:
            return {}
        fit = fit_mixed(self.values, terms)
        ratios = {"operator": fit.ratios.intercept, "residual": 1.0}
        ratios |= {} if terms.slope is None else {"slope": fit.ratios.slope}
        ratios |= {} if terms.cell is None else {"interaction": fit.ratios.cell}
        return {name: (ratio * fit.variance) ** 0.5 for name, ratio in ratios.items()}

    def levels(self) -> Estimate:
        """Each operator's mean of their tasks' means, as if all were of average difficulty."""
        return self._estimate(self._levels, self._shares, self._own)

    def differences(self, first: Ints, second: Ints) -> Estimate:
        """The levels of `first` less those of `second`, which are in the same components."""
        variance, df = self._own
        return self._estimate(
            self._levels[first] - self._levels[second],
            self._shares[first] - self._shares[second],
            *((variance[side], df[side]) for side in (first, second)),
        )

    def leads(self, peers: Bools | None = None) -> Estimate:
        """Each level less the mean of the `peers` in its component. NaN without another peer."""
        component = self.design.component
        peers = np.ones(len(component), bool) if peers is None else peers
        count = group_sums(peers.astype(np.float64), component)[component]
        weight = peers / np.maximum(count, 1)

        def summed(values: Floats) -> Floats:
            return group_sums(np.where(peers, values, 0), component)[component]

        variance, df = self._own
        of_others = summed(weight**2 * variance) - weight**2 * variance
        lead = np.where(count > peers, self._levels - summed(weight * self._levels), np.nan)
        mean_shares = self._shares.T @ weight
        pull = self.fit.factor_covariance @ mean_shares
        level_component = np.zeros(len(pull), np.int64)
        level_component[self.design.factor] = self.design.task_component
        of_mean = group_sums(mean_shares * pull, level_component, component.max() + 1)[component]
        of_tasks = self.fit.factor_variance(self._shares) - 2 * (self._shares @ pull) + of_mean
        shared = np.maximum(of_tasks * self._residual_variance + of_others, 0)
        own = ((1 - weight) ** 2 * variance, df)
        return self._combined(lead, own, (shared, self._df)).untested(np.isnan(lead))

    def typical_variances(self) -> Floats:
        """The variance of each level, for an operator of usual steadiness."""
        noise = self.noise.pooled_variance(self._weights) * self.unit**2
        of_tasks = self.fit.factor_variance(self._shares).clip(0) * self._residual_variance
        return np.where(self._shows_noise, noise + of_tasks, np.nan)

    def contrast(self, weights: Floats) -> Estimate:
        """Each operator's weighted sum of their runs, whose weights add up to 0: a slope."""
        return self._estimate(
            self.design.total(weights * self.adjusted),
            self._by_level(weights),
            self._own_variance(weights, of_slope=True),
        )

    def past_interaction(self, values: Floats) -> Floats:
        """Values less their operator's mean, and less the part that tasks suiting them explains."""
        design, ratio = self.design, self.fit.ratios.cell
        kept = 1 / (1 + ratio * design.cell_runs)[design.cell]
        past_cells = values - ratio * kept * group_sums(values, design.cell)[design.cell]
        return past_cells - kept * (design.total(past_cells) / design.total(kept))[design.operator]

    @cached_property
    def noise(self) -> NoiseModel:
        """How the runs scatter about the model."""
        return NoiseModel(
            self.design,
            self.fit.residuals,
            shape=self.shape if self.design.shows_trend else None,
            interaction=self.fit.ratios.cell,
            tied=self.fit.at_floor,
            pool=self.pool,
            least_variance=self.fit.variance if self.fit.at_floor else self.least_variance,
        )

    def _refine_curve(self) -> None:
        """Take the curve that fits best, if a change is clear. Otherwise it would fit the noise.

        The change depends on the curve, so its error grows by the spread among those that fit
        (Buckland, Burnham and Augustin 1997).
        """
        design, of_a_class = self.design, np.isfinite(self.change.error)
        changes, weights = design.compare_curves(self.y)
        free = weights[len(design.curves) :].sum() > 0.5
        if of_a_class and free and self._free_the_curve():
            return
        changed = not of_a_class or self.change.p < LEVEL
        best = int(weights[: len(design.curves)].argmax())
        if changed and design.shows_bend and best != self.curve:
            fit = self.fit_with(best)
            change = self.trend_of(fit, 1)
            alone = Estimate.of(
                fit.coefficients[0], np.sqrt(fit.variance * fit.covariance[0, 0]), fit.df
            )
            clear = change.p < LEVEL if of_a_class else alone.p < _LEVEL_FOR_ONE
            if clear and change.value * self.change.value > 0:
                self.curve, self.fit, self.change, self.rise = (
                    best,
                    fit,
                    change,
                    design.curves[best],
                )
                self.path = change.value * self.rise
        of_curves = self.unit * np.sqrt(weights @ (changes - changes[self.curve or LOGARITHM]) ** 2)
        self.change = replace(self.change, error=np.hypot(self.change.error, of_curves))

    def _free_the_curve(self) -> bool:
        """Take a broken line for the curve, if it clearly goes somewhere or clearly turns back."""
        ramps = self.design.ramps
        fit = self.refit(ramps.T[self.design.occasion])
        path = self.unit * fit.coefficients[: len(ramps)] @ ramps
        change = self.trend_of(fit, *np.ones(len(ramps)))
        turns = bool(abs(change.value) < np.ptp(path) / 2)
        if turns:
            out = ramps[:, np.abs(path - path[-1] / 2).argmax()]
            if not all(self.trend_of(fit, *leg).p < LEVEL_OF_A_TURN for leg in (out, 1 - out)):
                return False
        elif not (
            self.change.p < LEVEL and change.p < LEVEL and change.value * self.change.value > 0
        ):
            return False
        self.curve, self.fit, self.change, self.path, self.turns = None, fit, change, path, turns
        self.rise = self.rise if turns else path / path[-1]
        return True

    @cached_property
    def _weights(self) -> Floats:
        design = self.design
        tasks_run = np.bincount(design.cell_operator)
        return np.asarray(1 / (tasks_run[design.operator] * design.cell_runs[design.cell]))

    @cached_property
    def _levels(self) -> Floats:
        deviations = self.design.total(self._weights * (self.adjusted - self.centre))
        return self.centre + (deviations / self.unit).round(12) * self.unit

    @cached_property
    def _shares(self) -> scipy.sparse.csr_array:
        return self._by_level(self._weights)

    @cached_property
    def _own(self) -> tuple[Floats, Floats]:
        return self._own_variance(self._weights)

    @property
    def _shows_noise(self) -> bool:
        return bool(not self.fit.exact or self.fit.df >= _FEWEST_AGREEING)

    @property
    def _df(self) -> int:
        """Repeats that agree exactly add no degrees of freedom."""
        tied = self.fit.at_floor and self.fit.ratios.cell > 1
        return max(self.design.interaction_df if tied else self.fit.df, 1)

    @property
    def _residual_variance(self) -> float:
        return self.fit.variance * self.unit**2

    def _by_level(self, weights: Floats) -> scipy.sparse.csr_array:
        return scipy.sparse.csr_array((weights, (self.design.operator, self.fit.terms.factor)))

    def _own_variance(self, weights: Floats, *, of_slope: bool = False) -> tuple[Floats, Floats]:
        variance, df = self.noise.variance(weights, of_slope=of_slope)
        return np.where((variance > 0) & self._shows_noise, variance * self.unit**2, np.nan), df

    def _estimate(
        self, value: Floats, shares: scipy.sparse.csr_array, *own: tuple[Floats, Floats]
    ) -> Estimate:
        of_tasks = self.fit.factor_variance(shares).clip(0) * self._residual_variance
        return self._combined(value, *own, (of_tasks, self._df))

    def _combined(self, value: Floats, *parts: tuple[Floats, Floats | int]) -> Estimate:
        """The parts share their residuals, and so have no more degrees of freedom than those."""
        found = Estimate.combined(value, *parts)
        return Estimate.of(value, found.error, np.minimum(found.df, self._df))
