"""Which runs can be compared, and how features vary among them.

Equations are those of Chen, Nakamura and Kondo, arXiv:2003.03025. The statistics take values of
shape (runs, features), and give one number for each feature.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.skill.groups import Groups, average, columns_of, known, numbered
from praxigram.stats.arrays import Bools, Floats, Ints, ratio, without_rounding_error

CONFOUNDED_SHARE = 0.25
"""Trial and task are confounded when the task explains this much of the order of the trials."""

_WINSORISED = 0.05


@dataclass(frozen=True)
class Design:
    """Each run's place in the study.

    Attributes
    ----------
    person
        The operator, as a number. Runs without one count as one person's.
    setting
        The task, as a number, if operators repeat tasks. If not, it is the same for all runs.
    level
        The grade or trial that stands for skill. NaN where there is none.
    repeated
        Whether operators repeat tasks.
    graded
        Whether `level` is a grade.
    """

    person: Ints
    task: Ints
    setting: Ints
    trial: Floats
    level: Floats
    repeated: bool
    graded: bool

    @property
    def series(self) -> Groups:
        """The runs that follow one another as an operator practises."""
        return Groups(self.person, self.setting)

    @property
    def peers(self) -> Groups:
        """The runs whose levels of skill can be compared."""
        return Groups(self.task) if self.graded else self.series

    def only(self, rows: Bools) -> "Design":
        """The same design, for some of the runs."""
        columns = self.task[rows], self.setting[rows], self.trial[rows], self.level[rows]
        return Design(self.person[rows], *columns, self.repeated, self.graded)

    def by_person(self, per_series: Floats) -> Floats:
        """Average a value of each series over each operator's tasks."""
        return Groups(self.person[self.series.first]).mean(per_series)


def read_design(runs: pl.DataFrame, standard: str | None) -> Design:
    """Lay out the runs. Operators repeat tasks if that keeps half of the comparable runs."""
    person, task = (numbered(runs[name]) for name in ("operator", "task"))
    trial = numbers(runs, ["trial"])[:, 0]
    level = numbers(runs, [standard])[:, 0] if standard else np.full(len(trial), np.nan)
    order = trial if varies(Groups(person), trial).any() else np.arange(len(trial), dtype=float)
    within, across = varies(Groups(person, task), order), varies(Groups(person), order)
    repeated = bool(2 * within.sum() >= across.sum())
    setting = task if repeated else np.zeros_like(task)
    return Design(person, task, setting, trial, level, repeated, standard == "grade")


def numbers(table: pl.DataFrame, columns: list[str]) -> Floats:
    """Columns as an array (rows, columns): NaN where not finite, and without rounding error."""
    return np.column_stack([*map(without_rounding_error, columns_of(table, columns).T)])


def varies(groups: Groups, values: Floats) -> Bools:
    """Which rows have a value, in a group where another row has a different one."""
    ranks = groups.ranks(values[:, None])
    return np.asarray((groups.sum(ranks**2)[groups.codes, 0] > 0) & ~np.isnan(values))


def is_confounded(design: Design) -> bool:
    """Whether series run across tasks, and the task largely tells how late a trial came.

    The measure is the adjusted R² of a trial's rank in its series, given the task.
    """
    if design.repeated:
        return False
    design = design.only(varies(design.series, design.trial))
    if not len(design.trial):
        return False
    order, tasks = design.series.ranks(design.trial[:, None]), Groups(design.task)
    if tasks.size == len(order):
        return True
    unexplained = (tasks.centred(order) ** 2).sum() / (len(order) - tasks.size)
    return bool(1 - unexplained / order.var(ddof=1) >= CONFOUNDED_SHARE)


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
    ends = (
        column.quantile(share, "nearest").over(task) for share in (_WINSORISED, 1 - _WINSORISED)
    )
    frame = pl.DataFrame(values, orient="row", nan_to_null=True)
    winsorised = frame.select(column.clip(*ends)).to_numpy()
    return _slope(ratio(winsorised, tasks.mean(winsorised)[tasks.codes]), design)[0]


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
