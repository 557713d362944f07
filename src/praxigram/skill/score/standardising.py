"""Put features on one scale within each task and step, learned from the training runs alone."""

from dataclasses import dataclass

import numpy as np

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.skill.groups import ratio
from praxigram.skill.score.design import Design, centred, group_means, group_sums, times_done

_MOST_SAMPLED = 2000
_UNIT_LIMIT, _RUN_LIMIT = 3.5, 4.0
# A task's spread is blended with that of all tasks, which counts as this many runs.
_BORROWED_RUNS = 10
_NO_SPREAD = 1e-9
_SWEEPS = 4
# Where repeats are rare, a single one would otherwise decide the score.
_LEAST_REPEAT_SPREAD = 0.05


@dataclass(frozen=True)
class Standardised:
    """Features as deviations from what is usual for the step.

    Attributes
    ----------
    units, means
        Each unit's deviations, and their mean in each run.
    scale
        Shape (runs, features): the spread of those means in the run's task.
    runs
        The means in standard deviations from the task's centre. NaN where a run lacks the
        feature, or its task has fewer than two training runs with it.
    """

    units: Floats
    means: Floats
    scale: Floats
    runs: Floats


def standardise(design: Design, train: Bools) -> Standardised:
    """Standardise every run by the centres and spreads of those in `train`."""
    units = _deviations(design, train)
    means = group_means(units, design.run, len(train))
    task, tasks = design.task[train], int(design.task.max()) + 1
    centre = group_means(means[train], task, tasks)
    known = ~np.isnan(means[train])
    squares = group_sums(np.nan_to_num(means[train] - centre[task]) ** 2, task, tasks)
    freedom = np.maximum(group_sums(known.astype(np.float64), task, tasks) - 1, 0)
    pooled = ratio(squares.sum(axis=0), freedom.sum(axis=0))
    scale = np.sqrt((squares + _BORROWED_RUNS * pooled) / (freedom + _BORROWED_RUNS))
    scale[(freedom == 0) | (scale < _NO_SPREAD)] = np.nan
    scale[:, -1] = np.maximum(scale[:, -1], _LEAST_REPEAT_SPREAD)
    runs = (means - centre[design.task]) / scale[design.task]
    runs += _selection_shift(design, runs, train)[design.task]
    return Standardised(units, means, scale[design.task], runs.clip(-_RUN_LIMIT, _RUN_LIMIT))


def _deviations(design: Design, train: Bools) -> Floats:
    """Each unit's distance from its step's centre, in logs where skewed, with outliers capped."""
    rows = np.flatnonzero(train[design.run])
    sample = rows[:: -(-len(rows) // _MOST_SAMPLED)]
    values = design.values.copy()
    low, middle, high = _quantiles(values[sample], (0.1, 0.5, 0.9))
    unsigned = np.array([not feature.signed for feature in design.features], dtype=bool)
    skewed = unsigned & (high - middle > 1.2 * (middle - low)) & (low >= 0)
    # The offset keeps a zero from becoming an outlier, whatever the feature's unit.
    offset = np.where(skewed, np.maximum(middle / 10, high / 100), 0)
    offset[skewed & (low == 0)] = high[skewed & (low == 0)] / 4
    values += offset
    np.maximum(values, offset, out=values, where=skewed)
    np.log(values, out=values, where=skewed)
    values -= _step_centres(design, values[rows], design.step[rows])[design.step]
    _allow_for_trackers(design, values, train)
    low, middle, high = _quantiles(values[sample], (0.1, 0.5, 0.9))
    # The middle 80% of a normal distribution is 2.56 standard deviations wide.
    reach = np.where(high - low > _NO_SPREAD, _UNIT_LIMIT * (high - low) / 2.56, np.inf)
    np.clip(values, middle - reach, middle + reach, out=values)
    # A step that the task calls for twice is a repeat only the third time.
    values[:, -1] = (
        design.values[:, -1] > np.maximum(times_done(design, train, 0.5), 1)[design.step]
    )
    return values


def _allow_for_trackers(design: Design, values: Floats, train: Bools) -> None:
    """Take from the gaze's deviations what each kind of eye tracker adds to them.

    Kinds are compared at equal duration, which no tracker affects. So if the experts wore one
    kind, their steadier gaze is not put down to it.
    """
    gaze = [at for at, feature in enumerate(design.features) if "gaze" in feature.channels]
    fitted = train & (design.tracker >= 0)
    if not gaze or len(np.unique(design.tracker[fitted])) < 2:
        return
    kinds, kind = int(design.tracker.max()) + 1, design.tracker[fitted]
    rows, own = train[design.run], values[:, gaze]
    names = [feature.name for feature in design.features]
    durations = values[:, [names.index("duration")]] if "duration" in names else own[:, :1] * 0
    pace = np.nan_to_num(group_means(durations, design.run, len(train))[fitted])
    # Steps and kinds are fitted in turn, since a task may be done mostly under one kind.
    for _ in range(_SWEEPS):
        means = group_means(own, design.run, len(train))[fitted]
        paces = np.where(np.isnan(means), np.nan, pace)
        within = centred(paces, kind)
        slope = ratio(np.nansum(within * means, axis=0), np.nansum(within**2, axis=0), 0)
        offsets = np.nan_to_num(group_means(means - slope * paces, kind, kinds))
        own -= np.vstack([offsets, np.zeros(len(gaze))])[design.tracker[design.run]]
        own -= np.nan_to_num(_step_centres(design, own[rows], design.step[rows]))[design.step]
    values[:, gaze] = own


def _step_centres(design: Design, values: Floats, step: Ints) -> Floats:
    """The mean of each step, or of its task where the step was measured fewer than twice."""
    steps, tasks = len(design.step_task), int(design.task.max()) + 1
    known = ~np.isnan(values)
    sums = group_sums(np.where(known, values, 0), step, steps)
    counts = group_sums(known.astype(np.float64), step, steps)
    of_task = ratio(
        group_sums(sums, design.step_task, tasks), group_sums(counts, design.step_task, tasks)
    )
    return np.where(counts > 1, ratio(sums, counts), of_task[design.step_task])


def _quantiles(values: Floats, shares: tuple[float, ...]) -> Floats:
    """Quantiles of each column's known values, or 0 if it has none."""
    last = np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0)
    places = np.rint(np.outer(shares, last)).astype(np.int64)
    return np.nan_to_num(np.take_along_axis(np.sort(values, axis=0), places, axis=0))


def _selection_shift(design: Design, runs: Floats, train: Bools) -> Floats:
    """How far the runs that have a feature stand from their whole task, shape (tasks, features).

    If only the experts wore the eye tracker, their average gaze is not the task's. Duration is
    known for all, and a regression on it estimates the difference.
    """
    tasks, names = int(design.task.max()) + 1, [feature.name for feature in design.features]
    if "duration" not in names:
        return np.zeros((tasks, len(names)))
    values, task = runs[train], design.task[train]
    duration = np.where(np.isnan(values), np.nan, values[:, [names.index("duration")]])
    apart = np.nan_to_num(group_means(duration, task, tasks))
    duration -= apart[task]
    slope = ratio(np.nansum(duration * values, axis=0), np.nansum(duration**2, axis=0) + 1)
    return apart * slope
