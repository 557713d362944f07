"""Who did what in which order, and so which runs can be compared."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.skill.groups import Groups, numbered

CONFOUNDED_SHARE = 0.25
"""Trial and task are confounded when the task explains this much of the order of the trials."""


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
    """Columns as an array of shape (rows, columns), with NaN for all that is not finite."""
    values = table.select(pl.col(columns).cast(pl.Float64)).to_numpy(order="c")
    return np.where(np.isfinite(values), values, np.nan)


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
