"""Fit the score to some runs, and give it for all."""

from dataclasses import dataclass

import numpy as np

from praxigram.skill.groups import ratio
from praxigram.skill.score.standardising import Design, Standardised, standardise, times_done
from praxigram.skill.score.weights import (
    Standard,
    choose,
    contrast,
    correlations,
    learn_loadings,
    prior_loadings,
    regress,
    weigh,
)
from praxigram.stats.arrays import Bools, Floats, Ints

UNDONE_SCORE = -2.0
"""What the share of a task that a run leaves undone counts as."""

# Weights fitted to noise would make the score rise with the trial, or set the operators apart by
# their grades. These levels keep those false claims within the calibration benchmark's limit.
_LEVEL_TO_LEARN = {"trial": 0.01, "grade": 0.1}


@dataclass(frozen=True)
class Fit:
    """The score of every run and unit, in standard deviations of the training runs, or NaN.

    Attributes
    ----------
    columns, weights
        The features in use, and the change in score for one standard deviation of each.
    learned
        Whether the standard had a part in the weights.
    parts
        Shape (runs, columns): what each feature adds to the score. NaN where it was not measured.
    undone
        The share of its task's usual length that each run falls short by.
    penalty
        What that has taken from its score.
    """

    columns: Ints
    weights: Floats
    learned: bool
    skill: Floats
    error: Floats
    units: Floats
    parts: Floats
    undone: Floats
    penalty: Floats


def fit_score(
    design: Design, standard: Standard | None, train: Bools, *, tested: bool = True
) -> Fit:
    """Learn scaling and weights from the runs in `train`, and score every run.

    If `tested`, the standard has a part in the weights only where some feature clearly follows it.
    """
    scaled = standardise(design, train)
    columns, loadings, learned = _loadings(design, scaled.runs, standard, train, tested)
    runs, undone = scaled.runs[:, columns], _undone(design, train)
    if not len(columns):
        blank = np.full(len(train), np.nan)
        return Fit(columns, loadings, False, blank, blank, blank[design.run], runs, undone, blank)
    correlation = correlations(runs[train])
    weights = weigh(loadings, correlation)
    skill, unknown = _expected(runs, weights, correlation)
    spread = float(np.sqrt(np.nanmean(skill[train] ** 2))) or 1
    weights, skill, unknown = weights / spread, skill / spread, unknown / spread**2
    departures = _unit_departures(design, scaled, columns, weights)
    counts = np.bincount(design.run)
    noise = (departures**2).sum() / max((counts[~np.isnan(skill)] - 1).sum(), 1)
    penalty = undone * np.maximum(skill - UNDONE_SCORE, 0)
    return Fit(
        columns,
        weights,
        learned,
        skill=skill - penalty,
        error=np.sqrt(unknown + noise / counts),
        units=skill[design.run] + departures,
        parts=runs * weights,
        undone=undone,
        penalty=penalty,
    )


def _loadings(
    design: Design, runs: Floats, standard: Standard | None, train: Bools, tested: bool
) -> tuple[Ints, Floats, bool]:
    """The features to use with their loadings: the prior ones if none follows the standard."""
    usable = ~np.isnan(runs[train]).all(axis=0)
    prior = prior_loadings(design.features) * usable
    if standard is not None:
        target = contrast(standard, design, train)
        slopes = regress(runs, target, design.person, within=standard.within_people)
        loadings = usable * learn_loadings(slopes, prior)
        # Runs of one person, or of nobody named, are not ranked, so their grades always teach.
        alone = standard.name == "grade" and not design.person.any()
        trusted = not tested or alone or slopes.p <= _LEVEL_TO_LEARN[standard.name]
        if trusted and len(columns := choose(loadings, design.features)):
            return columns, loadings[columns], True
    columns = choose(prior, design.features)
    return columns, prior[columns], False


def _expected(runs: Floats, weights: Floats, correlation: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of the weighted sum, given the features that each run has."""
    mean, variance = np.full(len(runs), np.nan), np.full(len(runs), np.nan)
    shared = correlation @ weights
    alike: dict[bytes, list[int]] = {}
    for row, pattern in enumerate(~np.isnan(runs)):
        alike.setdefault(pattern.tobytes(), []).append(row)
    for key, rows in alike.items():
        has = np.frombuffer(key, dtype=bool)
        if has.any():
            stand_in = np.linalg.solve(correlation[has][:, has], shared[has])
            mean[rows] = runs[rows][:, has] @ stand_in
            variance[rows] = max(weights @ shared - stand_in @ shared[has], 0)
    return mean, variance


def _unit_departures(
    design: Design, scaled: Standardised, columns: Ints, weights: Floats
) -> Floats:
    """Each unit's score less its run's. A feature that a unit lacks is taken as its run's mean."""
    apart = scaled.units[:, columns] - scaled.means[:, columns][design.run]
    return np.nan_to_num(apart / scaled.scale[:, columns][design.run]) @ weights


def _undone(design: Design, train: Bools) -> Floats:
    """How far each run falls short of the units that two thirds of its task's runs have in common.

    Only their number is compared, so that another way of doing the task costs nothing.
    """
    length = np.bincount(design.step_task, times_done(design, train, 2 / 3))[design.task]
    return ratio(np.maximum(length - np.bincount(design.run), 0), length.astype(np.float64), 0)
