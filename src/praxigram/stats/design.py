"""Who did which task at which trial: basis functions, and identifiability checks."""

from functools import cached_property

import numpy as np
import scipy

from praxigram.stats.arrays import Bools, Floats, Ints, codes, group_means, group_sums
from praxigram.stats.mixed import TINY, Matrix, MixedFit, Ratios, Terms, fit_mixed, linked_levels

MOST_TASKS = 2000
"""Of those that an operator links to another. The model inverts a matrix of tasks by tasks."""

FEWEST_TRIALS = 4
"""With fewer, a curve's bend cannot be seen, nor one operator's change told from their noise."""

# The curves that are tried: power laws of practice, from a late start to an early plateau, and
# exponential approaches whose time constants are these shares of the trials.
_POWERS = (0.0, 1.0, 0.75, 0.5, 0.25, -0.25, -0.5, -1.0, -2.0, 2.0, 3.0)
_TIME_CONSTANTS = np.geomspace(1 / 32, 1, 11)
_PIECES = (11, 7, 5, 3, 2)
LOGARITHM, LINE = 0, 1
"""The places of two of them in `Design.curves`."""

# The share of the evidence on a bend that allowing for tasks must leave. A class that does A, B, C,
# D and A again keeps none, and one that does four tasks twice over keeps a quarter.
_LEAST_LEFT_OF_BEND = 0.15


def practice(elapsed: Floats, power: float = 0) -> Floats:
    """The power law of practice after so many trials, in Box and Cox's form. Power 0 is the log.

    >>> practice(np.array([1.0, 3]), 1).tolist(), practice(np.array([1.0, 3]), -1).tolist()
    ([1.0, 3.0], [0.5, 0.75])
    """
    return np.asarray(np.log1p(elapsed) if power == 0 else ((1 + elapsed) ** power - 1) / power)


def halves(trial: Floats, first: Floats | float, last: Floats | float) -> Floats:
    """Two columns that rise from 0 to 1, over the earlier and over the later half of the trials."""
    half = np.maximum((last - first) / 2, TINY)
    early = practice(np.minimum(trial - first, half)) / practice(half)
    return np.column_stack([early, np.maximum(trial - first - half, 0) / half])


class Design:
    """The runs of a study, sorted by operator and then by trial.

    Attributes
    ----------
    order
        The place of each run among those given.
    operators, tasks
        The labels given, in sorted order.
    operator, task, cell
        Each run's operator, task and pair of the two, numbered from 0 without gaps.
    trial
        Each run's trial, or None if the runs have no order.
    component, task_component
        Operators whom a chain of shared tasks links, and those tasks, have one number. The
        component with most operators is 0. Operators can be compared only within a component.
    factor
        Each task's level in the model. The tasks that are alone in their component share one,
        since nothing can be told of their difficulty.
    """

    def __init__(self, operator: Ints, task: Ints, trial: Floats | None = None) -> None:
        keys = (task, operator) if trial is None else (task, trial, operator)
        self.order = np.lexsort(keys)
        self.operators, self.operator = np.unique(operator[self.order], return_inverse=True)
        self.tasks, self.task = np.unique(task[self.order], return_inverse=True)
        self.trial = None if trial is None else trial[self.order]
        self.runs = np.bincount(self.operator)
        self.last = np.cumsum(self.runs) - 1
        self.first = self.last - self.runs + 1
        pairs, self.cell = np.unique(
            self.operator * len(self.tasks) + self.task, return_inverse=True
        )
        self.cell_operator, self.cell_task = np.divmod(pairs, len(self.tasks))
        self.cell_runs = np.bincount(self.cell)

        linked = linked_levels(self.operator, self.task)
        sizes = np.bincount(linked[self.task[self.first]])
        self.task_component = np.argsort(np.argsort(-sizes, kind="stable"))[linked]
        self.component = self.task_component[self.task[self.first]]
        alone = np.bincount(linked)[linked] == 1
        self.factor = codes(np.where(alone, -1, np.arange(len(self.tasks))))
        self.task_df = len(self.tasks) - len(sizes)

    def only(self, rows: Bools) -> "Design":
        """The design of some of the runs, which keep their order."""
        trial = None if self.trial is None else self.trial[rows]
        return Design(self.operators[self.operator[rows]], self.tasks[self.task[rows]], trial)

    def total(self, values: Floats) -> Floats:
        """Each operator's sum."""
        return group_sums(values, self.operator)

    def centred(self, values: Floats) -> Floats:
        """Values less their operator's mean."""
        return values - group_means(values, self.operator)[self.operator]

    @cached_property
    def interaction_df(self) -> int:
        """The degrees of freedom for how tasks suit operators, or 0 if that is just noise."""
        repeats = len(self.cell) - len(self.cell_runs)
        return max(len(self.cell_runs) - len(self.runs) - self.task_df, 0) if repeats > 1 else 0

    @cached_property
    def new_trial(self) -> Bools:
        """Which runs are the first of their operator's at their trial."""
        new = np.zeros(len(self.operator), bool)
        if self.trial is not None:
            new[1:] = np.diff(self.trial) != 0
        new[self.first] = True
        return new

    @cached_property
    def trials(self) -> Ints:
        """How many distinct trials each operator has."""
        return np.bincount(self.operator[self.new_trial])

    @cached_property
    def elapsed(self) -> Floats:
        """Each run's trial, less the first trial of the study."""
        return np.zeros(len(self.task)) if self.trial is None else self.trial - self.trial.min()

    @cached_property
    def occasion(self) -> Ints:
        """Each run's trial, numbered from 0 without gaps."""
        return codes(self.elapsed)

    @cached_property
    def curves(self) -> Floats:
        """(curves, occasions): the shapes that practice may take, each rising from 0 to 1."""
        elapsed = np.unique(self.elapsed)
        approaches = -np.expm1(-elapsed / max(elapsed[-1], TINY) / _TIME_CONSTANTS[:, None])
        curves = np.vstack([*(practice(elapsed, power) for power in _POWERS), approaches])
        return np.asarray(curves / np.maximum(curves[:, -1:], TINY))

    def terms(self, *covariates: Floats, slope: Floats | None = None, within: bool = True) -> Terms:
        """The model of operators and tasks, with these covariates and this random slope.

        A random term that the design cannot tell from the noise is left out. With `within`, the
        operators' levels are fixed effects.
        """
        sloped = slope is not None and (self.trials > 1).sum() > 1 and self.runs.max() > 2
        return Terms(
            group=self.operator,
            factor=self.factor[self.task] if within else self.task,
            covariates=np.column_stack([np.empty((len(self.task), 0)), *covariates]),
            slope=slope if sloped else None,
            cell=self.cell if self.interaction_df else None,
            fixed_groups=within,
        )

    def shared_tasks(self, first: Ints, second: Ints) -> Ints:
        """How many tasks each of the `first` operators has in common with each of the `second`."""
        ran = scipy.sparse.csr_array(
            (np.ones_like(self.cell_task), (self.cell_operator, self.cell_task))
        )
        return np.asarray((ran[first] * ran[second]).sum(axis=1), np.int64)

    def residualize(self, values: Floats) -> Floats:
        """What neither operators nor tasks explain, by least squares."""
        return self._two_way.residualize(values) if self.task_df else self.centred(values)

    @cached_property
    def confounded(self) -> bool:
        """Whether the task tells so much of the trial that practice cannot be told from difficulty.

        That is so if few operators repeat a task, and tasks explain over half of the variance of
        practice within operators, after allowing for their number.
        """
        shape = practice(self.elapsed)
        within, left = self.centred(shape), self.residualize(shape)
        if left @ left <= TINY * (within @ within):
            return True
        on_one_task = shape - group_means(shape, self.cell)[self.cell]
        if 2 * (self.total(on_one_task**2) > TINY).sum() >= (self.trials > 1).sum():
            return False
        df = len(shape) - len(self.runs)
        return bool(left @ left / max(df - self.task_df, 1) < within @ within / df / 2)

    @cached_property
    def shows_trend(self) -> bool:
        """Whether change over the trials can be estimated."""
        return bool(self.trials.max() > 1) and not self.confounded

    @cached_property
    def shows_bend(self) -> bool:
        """Whether there are enough trials, in a fit order of tasks, to see a curve level off."""
        if self.occasion.max() + 1 < FEWEST_TRIALS:
            return False
        early, late = halves(self.elapsed, 0, self.elapsed.max()).T
        possible, left = (
            _unexplained(remove(late), by=remove(early))
            for remove in (self.centred, self.residualize)
        )
        return left > max(_LEAST_LEFT_OF_BEND * possible, TINY)

    @cached_property
    def ramps(self) -> Floats:
        """(pieces, occasions): a basis for a broken line of any shape.

        Each piece rises from 0 to 1. There are as many pieces as the order of the tasks lets be
        told apart, which may be none.
        """
        elapsed, (possible, left) = np.unique(self.elapsed), self._information
        for pieces in _PIECES if self.shows_bend else ():
            knots = np.unique(np.quantile(elapsed, np.linspace(0, 1, pieces + 1), method="nearest"))
            ramps = ((elapsed - knots[:-1, None]) / np.diff(knots)[:, None]).clip(0, 1)
            kept = np.linalg.pinv(ramps @ possible @ ramps.T) @ (ramps @ left @ ramps.T)
            if np.linalg.eigvals(kept).real.min() > _LEAST_LEFT_OF_BEND:
                return np.asarray(ramps)
        return np.empty((0, len(elapsed)))

    def compare_curves(self, values: Floats) -> tuple[Floats, Floats]:
        """The change along each of the `curves` and then along the `ramps`, and its Akaike weight.

        They are fitted by least squares. Each run counts half in the weights, since an operator's
        runs may be correlated.
        """
        left, information = self.residualize(values), self._information[1]
        sums = group_sums(left, self.occasion)
        pulls = self.curves @ sums
        changes = pulls / np.maximum(((self.curves @ information) * self.curves).sum(axis=1), TINY)
        explained, prior = changes * pulls, np.full(len(changes), 1 / len(changes))
        if len(ramps := self.ramps):
            steps = np.linalg.solve(ramps @ information @ ramps.T, ramps @ sums)
            changes, explained = (
                np.append(changes, steps.sum()),
                np.append(explained, steps @ ramps @ sums),
            )
            prior = np.append(prior, np.exp(1 - len(ramps)) / len(prior))
        squares = np.maximum(left @ left - explained, TINY)
        weights = prior * (squares.min() / squares) ** (self._two_way.df / 4)
        return changes, weights / weights.sum()

    def trial_freedom(self) -> Floats:
        """For each occasion, the share of the evidence on its level that the tasks leave."""
        possible, left = map(np.diag, self._information)
        return np.asarray(left / np.maximum(possible, TINY))

    @cached_property
    def _information(self) -> tuple[Floats, Floats]:
        """On the occasions' levels, after allowing for operators, and then for tasks too."""
        level, ones = self.factor[self.task], np.ones(len(self.task))
        attended = scipy.sparse.csr_array((ones, (self.occasion, self.operator)))
        shares: Matrix = attended * (1 / self.runs)
        within = np.diag(np.bincount(self.occasion)) - (shares @ attended.T).toarray()
        done: Matrix = scipy.sparse.csr_array((ones, (self.occasion, level)))
        with_tasks = (
            done - shares @ scipy.sparse.csr_array((ones, (self.operator, level)))
        ).toarray()
        return within, within - with_tasks @ self._two_way.factor_covariance @ with_tasks.T

    @cached_property
    def _two_way(self) -> MixedFit:
        return fit_mixed(np.zeros(len(self.task)), self.terms(), ratios=Ratios())


def _unexplained(column: Floats, *, by: Floats) -> float:
    return float(column @ column - (by @ column) ** 2 / (by @ by)) if by @ by > TINY else 0.0
