"""The score: total duration, moved towards learned weights as far as held-out people bear out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from praxigram.skill.groups import FEWEST_PEOPLE, centred
from praxigram.skill.score.agreement import agreement_of, difference, left_out_correlations
from praxigram.skill.score.standardising import Design
from praxigram.skill.score.weights import Standard, correlations, criterion, learn_weights
from praxigram.stats.arrays import Bools, Floats, Ints, ratio

UNDONE_SCORE = -2.0
"""What the share of a task that an unfinished run leaves undone counts as."""

_MOST_ALONE, _FOLDS = 10, 5
# The shares of the score that the learned weights may take from total duration.
_BLENDS = np.array([0.25, 0.5, 0.75, 1])
# The one-sided confidence with which a blend must beat duration. Both were settled on the
# simulated studies of benchmarks/skill_score.py, with seeds below 100.
_CONFIDENCE = {"grade": 0.95, "trial": 0.9}
# Where practice is a small part of what sets runs apart, the trial says little of who is skilled.
# So each person's duration must follow it at least this closely, and so must everyone's score.
_LEAST_WITH_TRIAL = 0.65


@dataclass(frozen=True)
class Fit:
    """The score of every run and unit, in standard deviations of the training runs, or NaN.

    Attributes
    ----------
    columns, weights
        The features in use, and the change in score for one standard deviation of each.
    blend
        The share of the score that is learned from the standard. The rest is total duration.
    parts
        Shape (runs, columns): what each feature adds to the score. NaN where it was not measured.
    left_out
        Each run's score from a fit without its person. NaN with fewer than three people.
    penalty
        What being unfinished has taken from a run's score.
    """

    columns: Ints
    weights: Floats
    blend: float
    skill: Floats
    error: Floats
    units: Floats
    parts: Floats
    left_out: Floats
    penalty: Floats


def fit_score(design: Design, standard: Standard | None, train: Bools, *, seed: int = 0) -> Fit:
    """Learn the weights from the runs in `train`, and score every run.

    Choosing the blend is part of the fit, so that choice is in turn tried on people held out of it.
    If it then does no better than duration, the score is duration.
    """
    duration = _fit(design, None, train, seed)
    if standard is None or not (fit := _fit(design, standard, train, seed)).blend:
        return duration
    left_out = np.full(len(train), np.nan)
    for held in _folds(design.person, train, seed):
        left_out[held] = _fit(design, standard, train & ~held, seed).skill[held]
    quickness = np.where(np.isnan(left_out), np.nan, np.nan_to_num(duration.skill))
    untimed = np.full(len(train), np.nan)
    ours, rival = (agreement_of(one, untimed, standard, design) for one in (left_out, quickness))
    if ours and rival and ours.score.value <= rival.score.value:
        return duration
    return replace(fit, left_out=left_out)


def _fit(design: Design, standard: Standard | None, train: Bools, seed: int) -> Fit:
    blend = _supported_blend(design, standard, train, seed) if standard else 0.0
    every = np.zeros(len(design.features))
    every[0] = (blend - 1) * (~np.isnan(design.runs[train, 0])).any()
    if standard and blend:
        every += blend * learn_weights(design, standard, train)
    columns = np.flatnonzero(every)
    skill, unknown = _weighted(design, every, train)
    spread = float(np.sqrt(np.nanmean(skill[train] ** 2))) if len(columns) else 1.0
    weights, skill, unknown = every[columns] / spread, skill / spread, unknown / spread**2
    departures = design.units[:, columns] @ weights
    counts = np.bincount(design.run, minlength=len(skill)).astype(np.float64)
    noise = (departures**2).sum() / max((counts[~np.isnan(skill)] - 1).sum(), 1) or np.nan
    penalty = design.undone * design.unfinished * np.maximum(skill - UNDONE_SCORE, 0)
    return Fit(
        columns,
        weights,
        blend,
        skill=skill - penalty,
        error=np.sqrt(unknown + ratio(np.array(noise), counts)),
        units=skill[design.run] + departures,
        parts=design.runs[:, columns] * weights,
        # Duration learns nothing from anyone, and `fit_score` replaces this where more is learned.
        left_out=skill - penalty + (0 if design.person.max() + 1 >= FEWEST_PEOPLE else np.nan),
        penalty=penalty,
    )


def _folds(person: Ints, among: Bools, seed: int) -> Iterator[Bools]:
    """The runs to hold out in turn: one person's, or a fifth of the people's if they are many."""
    people = np.random.default_rng(seed).permutation(np.unique(person[among]))
    if len(people) >= FEWEST_PEOPLE:
        folds = len(people) if len(people) <= _MOST_ALONE else _FOLDS
        yield from (among & np.isin(person, people[fold::folds]) for fold in range(folds))


def _supported_blend(design: Design, standard: Standard, train: Bools, seed: int) -> float:
    """The blend whose lead over duration on held-out people is surest, or 0 if none is sure."""
    known = train & ~np.isnan(standard.values)
    # Graded runs of one person, or of nobody named, can only be held out one by one.
    alone = standard.name == "grade" and not design.person.any()
    person = np.arange(len(train)) if alone else design.person
    learned, duration = np.full(len(train), np.nan), -np.nan_to_num(design.runs[:, 0])
    target = criterion(standard, design.task, known)
    if standard.name == "trial":
        own = centred(np.column_stack([target, duration])[known], person[known])
        if left_out_correlations(own, person[known])[0][0, 0, 1] < _LEAST_WITH_TRIAL:
            return 0.0
    for held in _folds(person, known, seed):
        rest = known & ~held
        found, _ = _weighted(design, learn_weights(design, standard, rest), rest)
        learned[held] = np.where(np.isnan(found), duration, found)[held]
    if np.isnan(learned).all():
        return 0.0
    blends = np.outer(duration, 1 - _BLENDS) + np.outer(learned, _BLENDS)
    columns = np.column_stack([target, duration, blends])
    matrices, _ = left_out_correlations(columns[known], person[known])
    if len(matrices) <= FEWEST_PEOPLE:
        return 0.0
    df = max(int(known.sum()) - len(np.unique(design.task[known])), 1)
    margin, bounds = stdtrit(len(matrices) - 2, _CONFIDENCE[standard.name]), []
    for at in range(2, columns.shape[1]):
        gain = difference(matrices[:, 0, at], matrices[:, 0, 1], matrices[0, 1, at], df)
        # Beating a duration that misleads is no proof that the blend follows the standard.
        alone_gain = difference(matrices[:, 0, at], 0 * matrices[:, 0, 1], 0, df)
        floor = _LEAST_WITH_TRIAL if standard.name == "trial" else margin * alone_gain.error
        bounds.append(float(gain.value - margin * gain.error) * (alone_gain.value > floor))
    return float(_BLENDS[np.argmax(bounds)]) if max(bounds) > 1e-6 else 0.0


def _weighted(design: Design, weights: Floats, train: Bools) -> tuple[Floats, Floats]:
    columns = np.flatnonzero(weights)
    if not len(columns):
        return np.full(len(train), np.nan), np.full(len(train), np.nan)
    # Duration stands in for what a run lacks, even where it has no weight of its own.
    columns = np.union1d(columns, [0])
    runs = design.runs[:, columns]
    return _expected(runs, weights[columns], correlations(runs[train]))


def _expected(runs: Floats, weights: Floats, correlation: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of the weighted sum, given the features that each run has."""
    mean, variance = np.full(len(runs), np.nan), np.full(len(runs), np.nan)
    shared, known = correlation @ weights, ~np.isnan(runs)
    packed = np.ascontiguousarray(np.packbits(known, axis=1))
    patterns = packed.view(f"V{packed.shape[1]}").ravel()
    _, firsts, pattern = np.unique(patterns, return_index=True, return_inverse=True)
    for number, has in enumerate(known[firsts]):
        if has.any():
            rows = pattern == number
            stand_in = np.linalg.solve(correlation[has][:, has], shared[has])
            mean[rows] = runs[rows][:, has] @ stand_in
            variance[rows] = max(weights @ shared - stand_in @ shared[has], 0)
    return mean, variance
