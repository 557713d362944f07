"""Each operator's true level, from a few noisy runs at tasks of unequal difficulty.

The model is: run = operator's level + task's effect + noise, all normal. Task effects are learnt
only by comparing an operator with themselves, so a strong group never makes its task look easy.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from praxigram.numerics.arrays import Bools, Floats, Ints

MOST_TASKS = 200
CONFIDENCE = 0.95

_MOST_DRAWS, _FEWEST_DRAWS, _MOST_CELLS = 4000, 200, 10_000_000
_NOISE_STEPS, _SPREAD_STEPS = 40, 200
_DOUBTFUL_SHARE = 0.2
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Standing:
    """What the runs say of each operator's level.

    Attributes
    ----------
    estimate, low, high
        (operators,): the posterior mean and its interval. The ends are NaN without `draws`.
    draws
        (operators, draws) from the posterior, or None if the runs do not show their noise.
    doubtful
        (draws,): the fifth of them in which the operators differ least, for their noise.
    task_groups
        How many groups the tasks fall into that no operator links.
    """

    estimate: Floats
    low: Floats
    high: Floats
    draws: Floats | None
    allowed_for_tasks: bool
    task_groups: int
    doubtful: Bools | None = None

    def chances(self, eligible: Bools, places: int, *, doubting: bool = False) -> Floats:
        """The chance that each operator is truly among the best of the eligible, or NaN.

        With `doubting`, the chance if the operators differ as little as the data allows.
        """
        chances = np.full(len(eligible), np.nan)
        if self.draws is not None and places:
            counted = self.draws[:, self.doubtful] if doubting else self.draws
            draws = np.ascontiguousarray(counted[eligible].T)
            best = np.argpartition(draws, -places, axis=1)[:, -places:]
            chances[eligible] = np.bincount(best.ravel(), minlength=draws.shape[1]) / len(draws)
        return chances


@dataclass(frozen=True)
class _Tasks:
    """Least-squares task effects, along the directions in which they are independent."""

    directions: Floats
    effects: Floats
    information: Floats

    @property
    def explained(self) -> float:
        return float(self.effects**2 @ self.information)


def estimate_standing(values: Floats, operators: Ints, tasks: Ints, *, seed: int) -> Standing:
    """Estimate the operators' levels at a task of average difficulty.

    Parameters
    ----------
    values
        (runs,), higher being better.
    operators, tasks
        (runs,), each numbered from 0 without gaps, with at most `MOST_TASKS` tasks.
    """
    runs = np.bincount(operators)
    means = np.bincount(operators, values) / runs
    within = values - means[operators]
    flown = scipy.sparse.csr_array((np.ones(len(values)), (operators, tasks)))
    mix = scipy.sparse.diags_array(1 / runs) @ flown
    overlap = (flown.T @ mix).toarray()
    groups = int(scipy.sparse.csgraph.connected_components(overlap > 0)[0])

    fitted = _fit_tasks(overlap, np.bincount(tasks, within).astype(float))
    if len(values) - len(runs) <= len(fitted.effects):
        # Nothing would be left to measure the noise by, so the tasks count as noise.
        fitted = _Tasks(fitted.directions[:, :0], fitted.effects[:0], fitted.information[:0])
    freedom = len(values) - len(runs) - len(fitted.effects)
    residual = float(within @ within) - fitted.explained
    allowed, scale = bool(len(fitted.effects)), float(values.std())
    usual = np.bincount(tasks) / len(tasks)
    directions = fitted.directions - usual @ fitted.directions

    if not freedom or residual <= _ROUNDING * len(values) * scale**2 or not np.ptp(values):
        unknown = np.full(len(runs), np.nan)
        level = means - mix @ (directions @ fitted.effects)
        return Standing(level, unknown, unknown, None, allowed, groups)

    rng = np.random.default_rng(seed)
    count = int(np.clip(_MOST_CELLS // len(runs), _FEWEST_DRAWS, _MOST_DRAWS))
    expected, effects = _draw_tasks(fitted, residual / freedom, scale, count, rng)
    adjusted = means - mix @ (directions @ expected)
    quantiles = (np.arange(_NOISE_STEPS) + 0.5) / _NOISE_STEPS
    noises = residual / scipy.stats.chi2.ppf(quantiles, freedom)
    noise, spread, centre = _draw_class(adjusted, runs, noises, scale, count, rng)

    sizes, size_of = np.unique(runs, return_inverse=True)
    trust = spread / (spread + noise / sizes[:, None])
    estimate = trust.mean(axis=1)[size_of] * adjusted + ((1 - trust) @ centre / count)[size_of]
    draws = mix @ (directions @ -effects)
    draws += means[:, None] - centre
    draws *= trust[size_of]
    draws += centre
    errors = np.sqrt(trust * noise / sizes[:, None])
    for start in range(0, len(runs), 4096):
        block = errors[size_of[start : start + 4096]]
        draws[start : start + 4096] += block * rng.standard_normal(block.shape)
    # A normal interval needs far fewer draws than the tails of the draws themselves would.
    reach = scipy.stats.norm.ppf((1 + CONFIDENCE) / 2) * draws.std(axis=1)
    doubtful = spread / noise <= np.quantile(spread / noise, _DOUBTFUL_SHARE)
    return Standing(estimate, estimate - reach, estimate + reach, draws, allowed, groups, doubtful)


def _fit_tasks(overlap: Floats, totals: Floats) -> _Tasks:
    """Solve the normal equations that remain when the operators are eliminated."""
    runs = overlap.sum(axis=1)
    information, directions = np.linalg.eigh(np.diag(runs) - overlap)
    known = information > _ROUNDING * runs.max()
    information, directions = information[known], directions[:, known]
    return _Tasks(directions, totals @ directions / information, information)


def _spreads(scale: float) -> Floats:
    """Variances, at evenly spaced quantiles of a half-Cauchy prior on their square root."""
    quantiles = (np.arange(_SPREAD_STEPS) + 0.5) / _SPREAD_STEPS
    return (scale * np.tan(quantiles * np.pi / 2)) ** 2


def _pick(log_weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    weights = np.exp(log_weights - log_weights.max()).ravel()
    return rng.choice(len(weights), count, p=weights / weights.sum())


def _draw_tasks(
    fitted: _Tasks, noise: float, scale: float, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The effects, shrunk so that a rarely flown task adds little noise: their mean, and draws."""
    spreads = _spreads(scale)
    error = (noise / fitted.information)[:, None]
    effects = fitted.effects[:, None]
    fit = -(np.log(spreads + error) + effects**2 / (spreads + error)).sum(axis=0) / 2
    spread = spreads[_pick(fit, count, rng)]
    trust = spread / (spread + error)
    draws = trust * effects + np.sqrt(trust * error) * rng.standard_normal(trust.shape)
    return (trust * effects).mean(axis=1), draws


def _draw_class(
    means: Floats, runs: Ints, noises: Floats, scale: float, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Draw the variance within operators, that between them, and the class's level.

    The posterior is worked out on a grid, with operators of equally many runs taken together.
    """
    sizes, size_of, people = np.unique(runs, return_inverse=True, return_counts=True)
    offset = means.mean()
    sums, squares = (np.bincount(size_of, (means - offset) ** power) for power in (1, 2))
    spreads = _spreads(scale)
    weight = 1 / (spreads[None, :, None] + noises[:, None, None] / sizes)
    precision = weight @ people
    centres = weight @ sums / precision
    misfit = weight @ squares - precision * centres**2
    picked = _pick((np.log(weight) @ people - np.log(precision) - misfit) / 2, count, rng)
    row, column = np.unravel_index(picked, precision.shape)
    centre = offset + rng.normal(centres[row, column], precision[row, column] ** -0.5)
    return noises[row], spreads[column], centre
