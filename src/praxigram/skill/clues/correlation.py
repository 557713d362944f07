"""Eq. 5: correlations with skill and difficulty, with intervals from resampling operators."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtrit

from praxigram.numerics.arrays import Floats, Ints
from praxigram.skill.clues.design import Design
from praxigram.skill.groups import Groups, average, known, ratio

RESAMPLES = 2000
FEWEST_PEOPLE = 3
_ROUNDING = 1e-10


@dataclass(frozen=True)
class Correlations:
    """For each feature, a correlation, its 95% interval and the number of operators behind it."""

    value: Floats
    low: Floats
    high: Floats
    people: Floats


def with_skill(values: Floats, design: Design, rng: np.random.Generator) -> Correlations:
    """Spearman's correlation with the level of skill among peers, averaged.

    `values` has shape (runs, features). Peers among whom a feature never changes count as 0,
    since leaving them out would let a few operators speak for all.
    """
    peers = design.peers
    ranks = peers.ranks(values)
    levels = peers.ranks(np.where(np.isnan(values), np.nan, design.level[:, None]))
    informs = peers.sum(levels**2) > 0
    informs &= (informs & (peers.sum(ranks**2) > 0)).any(axis=0)
    ranks = np.where(informs[peers.codes], ranks, np.nan)
    if design.graded:
        return _pooled(ranks, levels, design.person, design.task, rng)
    each = ratio(peers.sum(ranks * levels), np.sqrt(peers.sum(ranks**2) * peers.sum(levels**2)))
    personal = design.by_person(np.where(informs, np.nan_to_num(each), np.nan))
    draws = _draws(len(personal), rng)
    means = ratio(draws @ np.nan_to_num(personal), draws @ ~np.isnan(personal))
    return _with_intervals(means, known(personal))


def with_difficulty(
    values: Floats, ratings: Floats, person: Ints, rng: np.random.Generator
) -> Correlations:
    """Pearson's correlation over all rated units. `values` has shape (units, features)."""
    changes = np.fmax.reduce(values) > np.fmin.reduce(values)
    values = np.where(changes, values - average(values), np.nan)
    return _pooled(values, ratings[:, None] - ratings.mean(), person, np.zeros_like(person), rng)


def _draws(people: int, rng: np.random.Generator) -> Floats:
    """How often each operator is drawn in each resample. The first row is the study itself."""
    counts = rng.multinomial(people, np.full(people, 1 / people), RESAMPLES)
    return np.vstack([np.ones(people), counts])


def _pooled(
    x: Floats, y: Floats, person: Ints, task: Ints, rng: np.random.Generator
) -> Correlations:
    """Pearson's correlation in each task, averaged with weights of one less than its rows.

    A resample only reweights each operator's sums, so its cost does not grow with the rows.
    """
    people, cells = Groups(person), Groups(task, person)
    y = np.where(np.isnan(x), np.nan, y)
    moments = np.stack(
        [cells.count(x), cells.sum(x), cells.sum(y)]
        + [cells.sum(a * b) for a, b in ((x, x), (y, y), (x, y))]
    )
    draws, owner = _draws(people.size, rng), people.codes[cells.first]
    total, weight = np.zeros((2, len(draws), x.shape[1]))
    for rows in np.split(np.arange(cells.size), Groups(task[cells.first]).first[1:]):
        n, sx, sy, sxx, syy, sxy = draws[:, owner[rows]] @ moments[:, rows]
        vx, vy = _scatter(n, sx, sxx), _scatter(n, sy, syy)
        share = np.where(vy > 0, n - 1, 0)
        total += share * np.nan_to_num(ratio(n * sxy - sx * sy, np.sqrt(vx * vy)))
        weight += share
    return _with_intervals(ratio(total, weight), known(people.mean(x)))


def _scatter(n: Floats, total: Floats, squares: Floats) -> Floats:
    """n² times the variance, or 0 where that is only rounding error."""
    scatter = n * squares - total**2
    return np.where(scatter > _ROUNDING * n * squares, scatter, 0.0)


def _with_intervals(estimates: Floats, people: Floats) -> Correlations:
    """Expanded percentile intervals: plain ones are too narrow when operators are few."""
    estimates = estimates.clip(-1, 1)
    value, ends = estimates[0], np.full((2, len(people)), np.nan)
    for column in np.flatnonzero((people >= FEWEST_PEOPLE) & ~np.isnan(value)):
        n = people[column]
        tail = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, 0.025))
        ends[:, column] = np.nanquantile(estimates[:, column], [tail, 1 - tail])
    return Correlations(value, ends[0], ends[1], np.where(np.isnan(value), 0, people))
