"""How features change over trials and differ between people.

Equations are those of Chen, Nakamura and Kondo, arXiv:2003.03025. Every function takes values of
shape (runs, features), and gives one number for each feature.
"""

import numpy as np

from praxigram.numerics.arrays import Floats
from praxigram.skill.clues.design import Design
from praxigram.skill.clues.groups import Groups, average, known, ratio


def trend(values: Floats, design: Design) -> Floats:
    """Eq. 3, whose sum of differences comes to the last trial less the first, over the mean."""
    dated = ~np.isnan(design.trial)
    design = design.only(dated)
    series = design.series
    trials = Groups(series.codes, design.trial)
    means, owners = trials.mean(values[dated]), Groups(series.codes[trials.first])
    if not trials.size:
        return average(means)
    places = np.where(np.isnan(means), np.nan, np.arange(trials.size)[:, None])
    first, last = (
        np.take_along_axis(means, np.nan_to_num(end.reduceat(places, owners.first)).astype(int), 0)
        for end in (np.fmin, np.fmax)
    )
    change = np.where(owners.count(means) > 1, last - first, np.nan)
    return average(design.by_person(ratio(change, owners.mean(means))))


def intra(values: Floats, design: Design) -> Floats:
    """Eq. 4, left: the standard deviation of a series over its mean."""
    series = design.series
    return average(design.by_person(ratio(series.deviation(values), series.mean(values))))


def inter(values: Floats, design: Design) -> Floats:
    """Eq. 4, right: the standard deviation of the operators' means over the mean of those."""
    series = design.series
    means, tasks = series.mean(values), Groups(design.setting[series.first])
    return average(ratio(tasks.deviation(means), tasks.mean(means)))


def gap_and_spread(values: Floats, design: Design) -> tuple[Floats, Floats]:
    """How far apart the levels of skill lie, and how far apart operators of equal skill.

    Both are in standard deviations of the feature's rank among the task's runs, so signed features
    have them too and one freak run cannot hide a clue. The gap is the slope on the level's rank,
    which runs from 0 to 1 among peers. The spread is that of the operators' mean residuals.
    """
    tasks, peers = Groups(design.task if design.graded else design.setting), design.peers
    scores = tasks.ranks(values)
    scores = ratio(scores, tasks.deviation(scores)[tasks.codes])
    ranks = peers.ranks(design.level[:, None])
    ranks = ratio(ranks, peers.count(ranks)[peers.codes] - 1)
    levels = np.where(np.isnan(scores), np.nan, ranks)
    offsets = peers.centred(levels)
    gap = ratio(np.nansum(offsets * scores, axis=0), np.nansum(offsets**2, axis=0))
    personal = Groups(design.person).mean(scores - gap * levels)
    spread = np.sqrt(ratio(np.nansum((personal - average(personal)) ** 2, 0), known(personal) - 1))
    return gap, spread
