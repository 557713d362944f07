"""Eq. 5: correlations with skill and difficulty, their intervals, and a permutation test."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from praxigram.numerics.parallel import parallel_map
from praxigram.skill.clues.variation import Design
from praxigram.skill.groups import (
    FEWEST_PEOPLE,
    Groups,
    average,
    clustered_p,
    correlation_interval,
    known,
)
from praxigram.stats.arrays import Floats, Ints, group_sums, ratio
from praxigram.stats.inference import permutation_p

_ROUNDING = 1e-10

_BATCHES, _BATCH = 8, 250
_TIE = 1e-9

Shuffle = Callable[[np.random.Generator], Floats]


@dataclass(frozen=True)
class Correlations:
    """For each feature, a correlation, its 95% interval and the number of operators behind it."""

    value: Floats
    low: Floats
    high: Floats
    people: Floats


def with_skill(values: Floats, design: Design) -> Correlations:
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
        return _pooled(ranks, levels, design.person, design.task)
    each = ratio(peers.sum(ranks * levels), np.sqrt(peers.sum(ranks**2) * peers.sum(levels**2)))
    personal = design.by_person(np.where(informs, np.nan_to_num(each), np.nan))
    parts = np.nan_to_num(personal), 1.0 * ~np.isnan(personal)
    means = ratio(*(part.sum(axis=0) - np.vstack([0 * part[0], part]) for part in parts))
    return _with_intervals(means, known(personal), known(ranks) - informs.sum(axis=0))


def with_difficulty(values: Floats, ratings: Floats, person: Ints) -> Correlations:
    """Pearson's correlation over all rated units. `values` has shape (units, features)."""
    changes = np.fmax.reduce(values) > np.fmin.reduce(values)
    values = np.where(changes, values - average(values), np.nan)
    return _pooled(values, ratings[:, None] - ratings.mean(), person, np.zeros_like(person))


def _pooled(x: Floats, y: Floats, person: Ints, task: Ints) -> Correlations:
    """Pearson's correlation in each task, averaged with weights of one less than its rows.

    Leaving an operator out only takes away their sums, so its cost does not grow with the rows.
    """
    people, cells = Groups(person), Groups(task, person)
    y = np.where(np.isnan(x), np.nan, y)
    moments = [cells.count(x), *map(cells.sum, (x, y, x * x, y * y, x * y))]
    tasks, owner = Groups(task[cells.first]), people.codes[cells.first]
    totals = [tasks.sum(moment) for moment in moments]
    whole = _weighted_correlation(*totals)
    without = _weighted_correlation(
        *(t[tasks.codes] - m for t, m in zip(totals, moments, strict=True))
    )
    total, weight = (
        part.sum(axis=0) + np.vstack([0 * part[0], group_sums(less - part[tasks.codes], owner)])
        for part, less in zip(whole, without, strict=True)
    )
    return _with_intervals(ratio(total, weight), known(people.mean(x)), weight[0])


def _weighted_correlation(
    n: Floats, sx: Floats, sy: Floats, sxx: Floats, syy: Floats, sxy: Floats
) -> tuple[Floats, Floats]:
    """From the sums of each task: its correlation times its weight, and that weight."""
    vx, vy = _scatter(n, sx, sxx), _scatter(n, sy, syy)
    weight = np.where((vy > 0) & (n > 1), n - 1, 0)
    return weight * np.nan_to_num(ratio(n * sxy - sx * sy, np.sqrt(vx * vy))), weight


def _scatter(n: Floats, total: Floats, squares: Floats) -> Floats:
    """n² times the variance, or 0 where that is only rounding error."""
    scatter = n * squares - total**2
    return np.where(scatter > _ROUNDING * n * squares, scatter, 0.0)


def _with_intervals(estimates: Floats, people: Floats, df: Floats) -> Correlations:
    value = estimates[0].clip(-1, 1)
    low, high = correlation_interval(estimates, people, df)
    return Correlations(value, low, high, np.where(np.isnan(value), 0, people))


def p_values(values: Floats, design: Design, *, seed: int, jobs: int | None) -> Floats:
    """Permutation p-values by the maximum statistic, which allow for the number of features.

    Every feature meets the same shuffles, so near-copies cost no more than one feature does.
    `values` has shape (runs, features). Shuffles take an operator's runs as exchangeable, which
    drift and spells defeat. So a feature scores no more than its t test across operators gives.
    """
    peers = design.peers
    scaled = _scaled_ranks(peers, values)
    levels = _scaled_ranks(peers, design.level[:, None])[:, 0]
    direction = levels @ np.nan_to_num(scaled)
    # Where series run across tasks, a task that tends to come late must not pass for practice.
    scaled = scaled if design.repeated or design.graded else Groups(design.task).centred(scaled)
    ranks = np.nan_to_num(scaled)
    shuffle = (_grade_shuffle if design.graded else _trial_shuffle)(levels, design)
    batches = parallel_map(
        lambda stream: shuffle(np.random.default_rng(stream)) @ ranks,
        np.random.SeedSequence(seed).spawn(_BATCHES),
        jobs=jobs,
    )
    sums = np.vstack([levels @ ranks, *batches])
    # Features with gaps or ties vary less under shuffling, so each is put on its own scale.
    scale = np.sqrt((sums**2).mean(axis=0))
    scores = np.nan_to_num(ratio(np.abs(sums), np.where(scale > _TIE, scale, 0)))
    p, people = _across_operators(levels, scaled, design.person)
    # With too few operators to check the shuffles, only runs that have no order are tested.
    alone = scores[0] if np.isnan(design.trial).all() else np.nan
    score = np.where(people < FEWEST_PEOPLE, alone, np.minimum(scores[0], -ndtri(p / 2)))
    p = permutation_p(score * (direction * sums[0] > 0), scores[1:].max(axis=1, keepdims=True))
    return np.where(np.isnan(score), np.nan, p)


def _across_operators(levels: Floats, ranks: Floats, person: Ints) -> tuple[Floats, Floats]:
    """The p value of each feature's slope, with errors clustered by operator, and their number."""
    people = Groups(person)
    sums = people.sum(levels[:, None] * ranks)
    squares = people.sum(levels[:, None] ** 2 * ~np.isnan(ranks))
    total, information = sums.sum(axis=0), squares.sum(axis=0)
    leverage = ratio(squares, information, 0)
    clustered = ratio((sums - leverage * total) ** 2, 1 - leverage, 0).sum(axis=0)
    left = np.maximum(information * np.nansum(ranks**2, axis=0) - total**2, _TIE)
    count = known(people.mean(ranks))
    return clustered_p(
        total, ratio(left, known(ranks)), np.maximum(clustered, _TIE**2), count
    ), count


def _scaled_ranks(peers: Groups, values: Floats) -> Floats:
    ranks = peers.ranks(values)
    return ranks / (peers.count(ranks)[peers.codes] + 1)


def _trial_shuffle(levels: Floats, design: Design) -> Shuffle:
    """Shuffle each operator's trials, alike in all their tasks: a bad day affects every task."""
    series = design.series.codes
    order = np.lexsort((design.trial, series))
    ties = Groups(series[order], design.trial[order])
    repeat = np.arange(len(order)) - ties.first[ties.codes]
    days = Groups(design.person[order], design.trial[order], repeat)
    back = np.argsort(order)

    def shuffle(rng: np.random.Generator) -> Floats:
        keys = series[order] + rng.random((_BATCH, days.size))[:, days.codes]
        return levels[order][np.argsort(keys, axis=1)[:, back]]

    return shuffle


def _grade_shuffle(levels: Floats, design: Design) -> Shuffle:
    """Shuffle operators, then their tasks, then their runs, each with its own part of the grade.

    Shuffling runs freely would count one operator's many runs as many operators.
    """
    people, cells = Groups(design.person), Groups(design.person, design.task)
    of_person, of_cell = (groups.mean(levels[:, None])[:, 0] for groups in (people, cells))
    owner = people.codes[cells.first]

    def shuffle(rng: np.random.Generator) -> Floats:
        return (
            _shuffled(of_person, np.zeros(people.size, np.int64), rng)[:, people.codes]
            + _shuffled(of_cell - of_person[owner], owner, rng)[:, cells.codes]
            + _shuffled(levels - of_cell[cells.codes], cells.codes, rng)
        )

    return shuffle


def _shuffled(values: Floats, group: Ints, rng: np.random.Generator) -> Floats:
    """A batch of copies of the values, each shuffled within groups."""
    back = np.argsort(np.argsort(group, kind="stable"))
    return values[np.argsort(group + rng.random((_BATCH, len(values))), axis=1)[:, back]]
