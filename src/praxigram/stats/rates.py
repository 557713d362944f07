"""Means of scores from 0 to 1 over tasks, their paired differences, and pass@k.

Every function takes many groups at once. A group is an operator, or a pair of them, and each of
its rows is one task.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, betaincinv, gammaln, ndtri, stdtrit

from praxigram.stats.arrays import Bools, Floats, Ints
from praxigram.stats.inference import LEVEL, Estimate

POWER = 0.8
"""The chance of finding a difference, for which `tasks_needed` is reckoned."""

# Scores that happen to agree do not show that all would. So a sum of squares is padded: a mean's
# by one score at 0 or 1, half of each, and a difference's by one in each direction (Bonett and
# Price, 2012).
_MEAN_PADDING, _DIFFERENCE_PADDING = 0.5, 2.0
_ROUNDING = 1e-12


@dataclass(frozen=True)
class TaskMeans:
    """One row for each group and task.

    Attributes
    ----------
    group
        Numbered from 0, without gaps.
    value
        The mean of the task's runs, or a difference of two such means.
    variance
        The variance of that value over repeats of the task. NaN where one run cannot show it.
    runs
        How many independent runs the value is worth.
    cluster
        For tasks that were sampled together, such as variants of one question, a number that they
        share. It counts up from 0 without gaps, and no two groups share one. None if all are alone.
    """

    group: Ints
    value: Floats
    variance: Floats
    runs: Floats
    cluster: Ints | None = None

    def clusters(self, *, centred: bool) -> "TaskMeans":
        """One row for each cluster. The rows keep the group's mean, and give its clustered error.

        Centred, each is the mean plus the cluster's residuals, scaled as in the jackknife (CR3).
        Otherwise each is the cluster's total, whose sign a test can flip.
        """
        if self.cluster is None:
            return self
        group = self.group[np.unique(self.cluster, return_index=True)[1]]
        size, total = np.bincount(self.cluster), np.bincount(self.cluster, self.value)
        tasks, count = self.tasks[group], np.bincount(group)[group]
        value = total * count / tasks
        if centred:
            mean = self.sums(self.value)[group] / tasks
            pull = (total - size * mean) * (count - 1) / np.maximum(tasks - size, 1)
            value = mean + pull - np.bincount(group, pull)[group] / count
        return TaskMeans(group, value, np.full(len(group), np.nan), np.ones(len(group)))

    def sums(self, values: Floats | Bools) -> Floats:
        """The sum of these values of the rows in each group."""
        return np.bincount(self.group, values).astype(np.float64)

    def signs(self) -> tuple[Floats, Floats]:
        """How many of each group's values are above 0, and how many below."""
        return self.sums(self.value > _ROUNDING), self.sums(self.value < -_ROUNDING)

    @property
    def tasks(self) -> Floats:
        """The number of rows in each group."""
        return np.bincount(self.group).astype(np.float64)

    def mean(self, *, sampled: bool) -> tuple[Estimate, Floats]:
        """Each group's mean, and the number of independent units that it rests on.

        Sampled tasks are the units, which gives the error clustered by task (Miller 2024, arXiv
        2411.00640). Of fixed tasks only the runs vary. A fixed task with a single run takes its
        distance from the mean as its error, which errs high.
        """
        n = self.tasks
        mean = self.sums(self.value) / n
        mean[np.abs(mean) < _ROUNDING] = 0
        with np.errstate(divide="ignore", invalid="ignore"):
            between = (self.value - mean[self.group]) ** 2 * (n / (n - 1))[self.group]
        single = np.isnan(self.variance) | sampled
        variance = self.sums(np.where(single, between, self.variance)) / n**2
        units = n if sampled else n**2 / self.sums(1 / self.runs)
        df = np.maximum(self.sums(single) - 1, 0) + self.sums(np.where(single, 0, self.runs - 1))
        return Estimate.of(mean, np.sqrt(variance), np.where(df > 0, df, np.nan)), units


def rates(rows: TaskMeans, *, sampled: bool) -> dict[str, Floats]:
    """Each group's value, standard_error, low and high, for scores from 0 to 1.

    The interval is Korn and Graubard's (1998): Clopper and Pearson's, at the number of coin tosses
    that would give the same standard error. It stays within 0 to 1, and never has zero width.

    >>> none = TaskMeans(np.zeros(100, int), np.zeros(100), np.full(100, np.nan), np.ones(100))
    >>> rates(none, sampled=True)["high"].round(3).tolist()
    [0.037]
    """
    found, units = (rows.clusters(centred=True) if sampled else rows).mean(sampled=sampled)
    rate, padding = found.value.clip(0, 1), _MEAN_PADDING / units
    tosses = (rate * (1 - rate) + padding) / (found.error**2 + padding / units)
    tosses *= (ndtri(LEVEL / 2) / stdtrit(found.df, LEVEL / 2)) ** 2
    won, lost = tosses * rate, tosses * (1 - rate)
    edge = np.where(np.isnan(tosses), np.nan, 1)
    return {
        "value": rate,
        "low": np.where(won > 0, betaincinv(won, lost + 1, LEVEL / 2), 0 * edge),
        "high": np.where(lost > 0, betaincinv(won + 1, lost, 1 - LEVEL / 2), edge),
        "standard_error": found.error,
    }


def paired(rows: TaskMeans, *, sampled: bool, level: float = LEVEL) -> dict[str, Floats]:
    """Each group's difference, low, high, p, standard_error, wins, losses and tasks_needed.

    Over tasks the test is the paired t test, whose p is never less than flipping signs allows.
    Where all the differences have one size, as with one trial a task, it is McNemar's exact test.
    Sampled tasks that share a cluster count as one in the test.
    """
    tasks, rows = rows, rows.clusters(centred=False) if sampled else rows
    found, units = rows.mean(sampled=sampled)
    wins, losses = rows.signs()
    sizes, largest = np.abs(rows.value), np.zeros(len(units))
    np.maximum.at(largest, rows.group, sizes)
    by_task = sampled | (rows.sums(np.isfinite(rows.variance)) == 0)
    step = np.where(by_task & (wins + losses > 0), largest, 1)
    error = np.sqrt(found.error**2 + _DIFFERENCE_PADDING * (step / units) ** 2)
    padded = Estimate.of(found.value, error, found.df)

    one_size = rows.sums(sizes > largest[rows.group] - _ROUNDING) >= wins + losses
    exact = 2 * bdtr(np.minimum(wins, losses), (wins + losses).astype(np.int64), 0.5)
    over_tasks = np.where(one_size, exact, np.maximum(found.p, 2.0 ** (1 - wins - losses)))
    p = np.where(np.isnan(found.df), np.nan, np.where(by_task, over_tasks, padded.p))

    spread = rows.mean(sampled=True)[0].error ** 2 * tasks.tasks
    with np.errstate(divide="ignore", invalid="ignore"):
        needed = np.ceil((ndtri(1 - LEVEL / 2) + ndtri(POWER)) ** 2 * spread / found.value**2)
    fewest = np.ceil(1 - np.log2(LEVEL))  # No fewer tasks can pass a sign test.
    return {
        **{name: ends.clip(-1, 1) for name, ends in padded.columns("difference", level).items()},
        "p": np.minimum(p, 1),
        "standard_error": found.error,
        **dict(zip(("wins", "losses"), tasks.signs(), strict=True)),
        "tasks_needed": np.where(np.isfinite(needed), np.maximum(needed, fewest), np.nan),
    }


def all_of(successes: Floats, runs: Floats, k: int) -> Floats:
    """The chance that k of a task's runs, drawn without replacement, all succeed.

    This is pass^k (Yao et al. 2024, arXiv 2406.12045). One less the same of the failures is
    pass@k (Chen et al. 2021, arXiv 2107.03374).

    >>> all_of(np.array([1.0, 3, 4]), np.array([4.0, 4, 4]), 2).tolist()
    [0.0, 0.5, 1.0]
    """
    enough = np.maximum(successes, k)
    log = gammaln(enough + 1) - gammaln(enough - k + 1) - gammaln(runs + 1) + gammaln(runs - k + 1)
    return np.where(successes >= k, np.exp(log).round(12), 0)
