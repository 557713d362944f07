"""Least squares in which every operator and every task has a level of its own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import stdtr, stdtrit

from praxigram.numerics.arrays import Bools, Floats, Ints

LEVEL = 0.05
TINY = 1e-9
"""Below this, a quantity of the order of 1 is rounding error."""

_ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class Estimate:
    """Values with their standard errors and degrees of freedom."""

    value: Floats
    error: Floats
    df: Floats

    @property
    def p(self) -> Floats:
        """The two-sided p value of a true value of 0."""
        return np.asarray(2 * stdtr(self.df, -np.abs(self.value) / self.error))

    def margin(self, level: float = LEVEL) -> Floats:
        """Half the width of the interval that misses the truth with this chance."""
        return np.asarray(stdtrit(self.df, 1 - level / 2) * self.error)


class Panel:
    """Who did which task at which trial, sorted by operator and then by trial.

    Operators are taken out by centring and tasks through a matrix of tasks by tasks, so time and
    memory grow in proportion to the runs.

    Attributes
    ----------
    operator, task, place
        Each run's operator, task and trial, numbered from 0 without gaps.
    operators, trials
        What the numbers in `operator` and `place` stand for.
    """

    def __init__(self, operator: Ints, task: Ints, trial: Floats) -> None:
        self.operators, self.operator = _renumbered(operator)
        self.task = _renumbered(task)[1]
        self.trials, self.place = np.unique(trial, return_inverse=True)
        self.trial = trial
        self.runs = np.bincount(self.operator)
        visits = _crossed(self.operator, self.task)
        self._shares = sparse.diags_array(1 / self.runs) @ visits
        information = np.diag(np.bincount(self.task)) - (visits.T @ self._shares).toarray()
        sizes, axes = np.linalg.eigh(information)
        real = sizes > TINY * len(trial) ** 0.5
        self._root = axes[:, real] / np.sqrt(sizes[real])
        self.task_rank = int(real.sum())

    def only(self, rows: Bools) -> "Panel":
        """The panel of some of the runs."""
        if rows.all():
            return self
        return Panel(self.operator[rows], self.task[rows], self.trial[rows])

    def total(self, values: Floats) -> Floats:
        """Each operator's sum."""
        return np.bincount(self.operator, values).astype(np.float64, copy=False)

    def centred(self, values: Floats) -> Floats:
        """Values less their operator's mean."""
        return np.asarray(values - (self.total(values) / self.runs)[self.operator])

    def task_levels(self, values: Floats) -> Floats:
        """What each task adds to the values of one operator, about the mean of all runs."""
        levels = self._root @ (self._root.T @ np.bincount(self.task, self.centred(values)))
        return np.asarray(levels - levels[self.task].mean())

    def cleared(self, values: Floats) -> Floats:
        """What neither operators nor tasks explain."""
        return self.centred(values - self.task_levels(values)[self.task])

    def by_task(self, weights: Floats) -> sparse.csr_array:
        """The sums of the weights, of shape (operators, tasks)."""
        return _crossed(self.operator, self.task, weights)

    def task_variance(self, contrasts: sparse.csr_array) -> Floats:
        """The variance of each row's contrast of the tasks' levels, for noise of variance 1."""
        starts = range(0, contrasts.shape[0], _ROWS_AT_ONCE)
        parts = (contrasts[start : start + _ROWS_AT_ONCE] @ self._root for start in starts)
        return np.concatenate([(part**2).sum(axis=1) for part in parts])

    @cached_property
    def turns(self) -> Bools:
        """Which runs are the first of their operator's at their trial."""
        return np.asarray(np.diff(self.operator * len(self.trials) + self.place, prepend=-1) != 0)

    @cached_property
    def pairing(self) -> Ints:
        """Each run's pair of operator and task, as a number."""
        pairs = self.operator * (self.task.max() + 1) + self.task
        return np.unique(pairs, return_inverse=True)[1]

    def within_task(self, values: Floats) -> Floats:
        """Values less the mean of the same operator on the same task."""
        means = np.bincount(self.pairing, values) / np.bincount(self.pairing)
        return np.asarray(values - means[self.pairing])

    def trial_freedom(self) -> Floats:
        """For each trial, the share of the evidence on its own level that the tasks leave."""
        attended = _crossed(self.place, self.operator)
        within = np.bincount(self.place) - attended.power(2) @ (1 / self.runs)
        taken = self.task_variance(_crossed(self.place, self.task) - attended @ self._shares)
        return np.asarray((within - taken) / np.maximum(within, TINY))


class Regression:
    """Values fitted by operators' levels, tasks' levels and some shapes over the trials.

    Attributes
    ----------
    slopes
        The coefficient of each shape.
    curve, task_levels, residuals
        For each run: the shapes' part, the task's part, and what nothing explains.
    """

    def __init__(self, panel: Panel, shapes: Floats, values: Floats) -> None:
        """`shapes` has a row for each shape and a column for each of the panel's trials."""
        self.panel = panel
        self._shapes = shapes[:, panel.place]
        self._cleared = np.array([panel.cleared(shape) for shape in self._shapes])
        self._inverse = np.linalg.inv(self._cleared @ self._cleared.T)
        self.slopes = self._inverse @ (self._cleared @ values)
        self.curve = self.slopes @ self._shapes
        self.task_levels = panel.task_levels(values - self.curve)[panel.task]
        self.residuals = panel.centred(values - self.curve - self.task_levels)

    def estimate(self, *contrast: float) -> Estimate:
        """A weighted sum of the slopes, with each operator counting as one observation.

        An operator's residuals are scaled up by what the fit took from them, and operators who
        weigh unequally count as fewer.
        """
        panel = self.panel
        weights = (self._inverse @ contrast) @ self._cleared
        weight = panel.total(weights**2)
        overlap = np.array([panel.total(weights * shape) for shape in self._cleared])
        taken = panel.task_variance(panel.by_task(weights))
        left = weight - taken - (overlap * (self._inverse @ overlap)).sum(axis=0)
        scale = weight / np.maximum(left, TINY * weight.sum())
        variance = scale @ panel.total(weights * self.residuals) ** 2
        df = weight.sum() ** 2 / (weight @ weight) - 1
        value = self.slopes @ contrast
        return Estimate(value, np.sqrt(variance) + TINY, np.maximum(df, TINY))

    def borrowed_variance(self, weights: Floats) -> Floats:
        """What errors in the tasks' levels add to each operator's contrast, for unit noise."""
        contrasts = self.panel.by_task(weights)
        through = np.array([contrasts @ self.panel.task_levels(shape) for shape in self._shapes])
        by_slopes = (through * (self._inverse @ through)).sum(axis=0)
        return np.asarray(self.panel.task_variance(contrasts) + by_slopes)


def _renumbered(codes: Ints) -> tuple[Ints, Ints]:
    present = np.bincount(codes) > 0
    return np.flatnonzero(present), (np.cumsum(present) - 1)[codes]


def _crossed(rows: Ints, columns: Ints, weights: Floats | None = None) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows)) if weights is None else weights, (rows, columns)))
