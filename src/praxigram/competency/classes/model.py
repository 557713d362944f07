"""Operators' scores on one footing, though they ran different tasks, and few times each.

A run's value is taken to be its operator's level, plus its task's ease, plus noise. Ease is learned
only from operators who ran several tasks, so a task does not look hard because weak operators
chose it. The run is the unit of every variance. A bootstrap of an operator's own handful of runs
would be far too sure of itself, so their spread is pooled with that of their peers (Smyth 2004).
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtr, stdtrit

from praxigram.numerics.arrays import Bools, Floats, Ints

MOST_TASKS = 2000

_FEWEST_BORROWED, _MOST_BORROWED = 4, 20
_NO_SPREAD = 1e-20
_HELD_CELLS = 2**22


@dataclass(frozen=True)
class Estimates:
    """Values with their standard errors and degrees of freedom, which are NaN if unknown."""

    value: Floats
    error: Floats
    freedom: Floats

    @property
    def ends(self) -> tuple[Floats, Floats]:
        """The 95% intervals."""
        reach = stdtrit(self.freedom, 0.975) * self.error
        return self.value - reach, self.value + reach

    @property
    def p(self) -> Floats:
        """The two-sided p of each value against 0."""
        return np.asarray(2 * stdtr(self.freedom, -np.abs(self.value) / self.error))


@dataclass(frozen=True)
class Fit:
    """The fitted model.

    Attributes
    ----------
    level, unadjusted
        (operators,): the mean of an operator's task means, with and without their ease taken off.
    group, task_group
        Operators who are linked by shared tasks, and those tasks, have one number. The group with
        the most operators is 0. Levels compare only within a group.
    ease, ease_covariance
        (tasks,) and (tasks, tasks). The ease of a group's tasks averages 0.
    shares
        (operators, tasks): the weight of each task in an operator's level.
    noise, freedom
        (operators,): the variance that an operator's own runs leave, and its degrees of freedom.
    """

    level: Floats
    unadjusted: Floats
    group: Ints
    task_group: Ints
    ease: Floats
    ease_covariance: Floats
    shares: sparse.csr_array
    noise: Floats
    freedom: Floats
    total_freedom: float

    def levels(self) -> Estimates:
        """Each operator's level."""
        shared = _quadratic(self.shares, self.ease_covariance)
        return self._estimates(self.level, shared, (self.noise, self.freedom))

    def differences(self, first: Ints, second: Ints) -> Estimates:
        """The levels of `first` minus those of `second`, which are in the same groups."""
        shared = _quadratic(self.shares[first] - self.shares[second], self.ease_covariance)
        sides = [(self.noise[side], self.freedom[side]) for side in (first, second)]
        return self._estimates(self.level[first] - self.level[second], shared, *sides)

    def leads(self, peers: Bools) -> Estimates:
        """Each level minus the mean of the `peers` in its group. NaN without another such peer."""
        count = np.bincount(self.group, peers)[self.group]
        weight = peers / np.maximum(count, 1)

        def summed(values: Floats) -> Floats:
            sums = np.bincount(self.group, np.where(peers, values, 0))
            return np.asarray(sums[self.group], np.float64)

        mix = self.shares.T @ weight
        pull = self.ease_covariance @ mix
        shared = (
            _quadratic(self.shares, self.ease_covariance)
            - 2 * (self.shares @ pull)
            + np.bincount(self.task_group, mix * pull)[self.group]
            + summed(weight**2 * self.noise)
            - weight**2 * self.noise
        )
        lead = np.where(count > peers, self.level - summed(weight * self.level), np.nan)
        own = np.where(count > peers, (1 - weight) ** 2 * self.noise, np.nan)
        return self._estimates(lead, shared, (own, self.freedom))

    def _estimates(self, value: Floats, shared: Floats, *own: tuple[Floats, Floats]) -> Estimates:
        """Add up variances, with Satterthwaite's degrees of freedom."""
        most = max(self.total_freedom, 1)
        parts = [(np.maximum(shared, 0), np.full(len(value), most)), *own]
        total = np.sum([variance for variance, _ in parts], axis=0)
        freedom = 1 / np.sum([(variance / total) ** 2 / df for variance, df in parts], axis=0)
        return Estimates(value, np.sqrt(total), np.minimum(freedom, most))


def fit_levels(values: Floats, operator: Ints, task: Ints, peers: Bools) -> Fit:
    """Fit by least squares to the mean of each operator on each task.

    Parameters
    ----------
    values, operator, task
        (runs,). Operators and tasks are numbered from 0, without gaps.
    peers
        (operators,). Peers borrow their spread from each other, and so do the rest: a steady agent
        says nothing of how people vary.

    Examples
    --------
    The second operator ran only the easier task, and is no better for it.

    >>> runs = np.array([0.4, 0.8, 0.8]), np.array([0, 0, 1]), np.array([0, 1, 1])
    >>> fit_levels(*runs, np.array([True, True])).level.round(2).tolist()
    [0.6, 0.6]
    """
    tasks = int(task.max()) + 1
    cells, cell, size = np.unique(operator * tasks + task, return_inverse=True, return_counts=True)
    who, what = np.divmod(cells, tasks)
    means = np.bincount(cell, values) / size
    tasks_run = np.bincount(who)
    shares = sparse.csr_array((1 / tasks_run[who], (who, what)))
    links = (shares.sign().T @ shares).tocsr()
    group, task_group = _groups(links, who, what)
    centring = (task_group[:, None] == task_group) / np.bincount(task_group)[task_group]
    inverse = np.linalg.inv(np.diag(np.bincount(what)) - links.toarray() + centring) - centring

    unadjusted = np.bincount(who, means) / tasks_run
    ease = inverse @ np.bincount(what, means - unadjusted[who])
    level = unadjusted - shares @ ease

    leverage = tasks_run * (shares @ np.diag(inverse) - _quadratic(shares, inverse))
    between = np.bincount(who, (means - level[who] - ease[what]) ** 2)
    between_df = np.round(tasks_run - 1 - leverage, 9).clip(0)
    within = np.bincount(operator, (values - means[cell]) ** 2)
    within_df = np.bincount(operator) - tasks_run
    dilution = np.bincount(who, 1 / size) / tasks_run
    squares, df = within + between / dilution, within_df + between_df
    variance, freedom = np.empty_like(level), np.empty_like(level)
    for pool in (peers, ~peers):
        variance[pool], freedom[pool] = _moderated(squares[pool], df[pool])

    # Operators have tasks that suit them, which no number of runs of other tasks can show.
    knack = 0.0
    if within_df.any() and between_df.any():
        by_chance = within.sum() / within_df.sum() * (between_df @ dilution)
        knack = max((between.sum() - by_chance) / between_df.sum(), 0)
    unseen = 1 / tasks_run - 1 / np.bincount(task_group)[group]
    of_a_mean = variance * dilution
    known = of_a_mean[~np.isnan(of_a_mean)]
    return Fit(
        level=level,
        unadjusted=unadjusted,
        group=group,
        task_group=task_group,
        ease=ease,
        ease_covariance=inverse * (knack + (known.mean() if known.size else 0)),
        shares=shares,
        noise=of_a_mean / tasks_run + knack * unseen,
        freedom=freedom,
        total_freedom=float(df.sum()),
    )


def _groups(links: sparse.csr_array, who: Ints, what: Ints) -> tuple[Ints, Ints]:
    """The group of each operator and of each task, the largest first."""
    _, of_task = connected_components(links, directed=False)
    of_operator = of_task[what[np.unique(who, return_index=True)[1]]]
    places = np.argsort(np.argsort(-np.bincount(of_operator), kind="stable"))
    return places[of_operator], places[of_task]


def _moderated(squares: Floats, df: Floats) -> tuple[Floats, Floats]:
    """Each operator's variance between runs, drawn towards the others', and its freedom.

    The more alike the operators' own variances are, the more is borrowed.
    """
    if df.sum() < 0.5 or squares.sum() < _NO_SPREAD:
        return np.full(len(df), np.nan), np.full(len(df), np.nan)
    fourth_moment = (squares**2 / (df + 2)).sum() / df.sum()
    unlike = fourth_moment / (squares.sum() / df.sum()) ** 2 - 1
    wanted = min(_FEWEST_BORROWED + 2 / max(unlike, 1e-9), _MOST_BORROWED)
    others = df.sum() - df
    borrowed = np.minimum(wanted, others)
    theirs = (squares.sum() - squares) / np.maximum(others, 1e-9)
    return (squares + borrowed * theirs) / (df + borrowed), df + borrowed


def _quadratic(rows: sparse.csr_array, matrix: Floats) -> Floats:
    """The diagonal of rows @ matrix @ rows.T, in bounded memory."""
    step = _HELD_CELLS // len(matrix)
    blocks = (rows[start : start + step] for start in range(0, rows.shape[0], step))
    return np.concatenate([np.empty(0), *((one * (one @ matrix)).sum(axis=1) for one in blocks)])
