"""How features change over trials and differ between people.

Equations are those of Chen, Nakamura and Kondo, arXiv:2003.03025. Every function takes values of
shape (runs, features), and gives one number for each feature.
"""

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Floats
from praxigram.skill.clues.design import Design
from praxigram.skill.groups import Groups, average, known, ratio

_FREAKS = 0.05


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
    return average(design.by_person(_share(change, owners.mean(means))))


def intra(values: Floats, design: Design) -> Floats:
    """Eq. 4, left: the standard deviation of a series over its mean."""
    series = design.series
    return average(design.by_person(_share(series.deviation(values), series.mean(values))))


def inter(values: Floats, design: Design) -> Floats:
    """Eq. 4, right: the standard deviation of the operators' means over the mean of those."""
    series = design.series
    means, tasks = series.mean(values), Groups(design.setting[series.first])
    return average(ratio(tasks.deviation(means), tasks.mean(means)))


def difference(values: Floats, design: Design) -> Floats:
    """The change from the least to the most skilled runs, as a share of the task's mean.

    The extreme values of each task are pulled in, so that one freak run cannot hide a clue.
    """
    tasks, column = _tasks(design), pl.all()
    task = pl.lit(pl.Series(tasks.codes))
    ends = (column.quantile(share, "nearest").over(task) for share in (_FREAKS, 1 - _FREAKS))
    frame = pl.DataFrame(values, orient="row", nan_to_null=True)
    tamed = frame.select(column.clip(*ends)).to_numpy()
    return _slope(ratio(tamed, tasks.mean(tamed)[tasks.codes]), design)[0]


def gap_and_spread(values: Floats, design: Design) -> tuple[Floats, Floats]:
    """How far apart the levels of skill lie, and how far apart operators of equal skill.

    Both are in standard deviations of the feature's rank among the task's runs, so signed features
    have them too. The spread is the standard deviation of the operators' mean residuals.
    """
    tasks = _tasks(design)
    ranks = tasks.ranks(values)
    gap, residuals = _slope(ratio(ranks, tasks.deviation(ranks)[tasks.codes]), design)
    personal = Groups(design.person).mean(residuals)
    spread = np.sqrt(ratio(np.nansum((personal - average(personal)) ** 2, 0), known(personal) - 1))
    return gap, spread


def _share(change: Floats, mean: Floats) -> Floats:
    """A series of zeros has not changed. Leaving it out would let the few others speak for all."""
    return np.where(change == 0, 0.0, ratio(change, mean))


def _tasks(design: Design) -> Groups:
    return Groups(design.task if design.graded else design.setting)


def _slope(values: Floats, design: Design) -> tuple[Floats, Floats]:
    """The slope on the level's rank, which spans 1 among peers, and the residuals."""
    peers = design.peers
    ranks = peers.ranks(design.level[:, None])
    ranks = ratio(ranks, peers.count(ranks)[peers.codes] - 1)
    levels = np.where(np.isnan(values), np.nan, ranks)
    offsets = peers.centred(levels)
    slope = ratio(np.nansum(offsets * values, axis=0), np.nansum(offsets**2, axis=0))
    return slope, values - slope * levels
