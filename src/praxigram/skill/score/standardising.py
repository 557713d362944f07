"""Put features on one scale within each task and step, learned from the training runs alone."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.skill.groups import centred, known_counts, known_means, numbered, ratio
from praxigram.skill.measured import FEWEST_WEARERS, Feature, Measured
from praxigram.stats.arrays import Bools, Floats, Ints, group_sums

REPEATS = Feature("repeat_share", "repeat_share", "Share of extra repeats", ("steps",))

_MOST_SAMPLED = 2000
_UNIT_LIMIT, _RUN_LIMIT = 3.5, 4.0
# A task's spread is blended with that of all tasks, which counts as this many runs.
_PRIOR_DF = 10
_NO_SPREAD = 1e-9
_SWEEPS = 4
# Where repeats are rare, a single one would otherwise decide the score.
_LEAST_REPEAT_SPREAD = 0.05


@dataclass(frozen=True)
class Design:
    """The arrays that the score is fitted to. Groups are numbered from 0, and a gap is NaN.

    Attributes
    ----------
    values
        Shape (units, features). The last column, for `REPEATS`, counts the times that the run has
        done the step so far. Totals of a run are not used, since they reward stopping early.
    run, step
        Of each unit. A step belongs to one task.
    task, person
        Of each run. Runs without an operator count as one person's.
    step_task
        The task of each step.
    tracker
        The kind of eye tracker of each run. It is -1 if unknown, or worn by too few people.
    """

    features: tuple[Feature, ...]
    values: Floats
    run: Ints
    step: Ints
    task: Ints
    person: Ints
    step_task: Ints
    tracker: Ints


def design_of(measured: Measured) -> Design:
    """Gather the arrays of a study that has at least one unit."""
    units, runs = measured.units, measured.runs
    features = [feature for feature in measured.features if feature.name in units.columns]
    run = units["run_row"].to_numpy().astype(np.int64)
    columns = [units[feature.name].cast(pl.Float64) for feature in features]
    so_far = units.select(pl.int_range(1, pl.len() + 1).over("run_row", "step")).to_series()
    columns.append(so_far.cast(pl.Float64).alias(REPEATS.name))
    values = pl.DataFrame(columns).to_numpy(order="c", writable=True)
    values[np.isinf(values)] = np.nan
    task, name = numbered(runs["task"]), numbered(units["step"])
    names = name.max() + 1
    pairs, step = np.unique(task[run] * names + name, return_inverse=True)
    person = numbered(runs["operator"])
    return Design(
        (*features, REPEATS), values, run, step, task, person, pairs // names, _trackers(runs)
    )


def _trackers(runs: pl.DataFrame) -> Ints:
    """Number the kinds of eye tracker that enough people wore to tell the kind from the person."""
    wearer = pl.coalesce("operator", pl.int_range(pl.len()).cast(pl.String))
    tracker = runs.get_column(
        "tracker", default=pl.Series("tracker", [None] * len(runs), pl.String)
    )
    worn = runs.select(wearer=wearer).with_columns(tracker)
    kind = pl.when(pl.col("wearer").n_unique().over("tracker") >= FEWEST_WEARERS).then("tracker")
    return worn.select(kind.rank("dense").cast(pl.Int64).fill_null(0) - 1).to_series().to_numpy()


def times_done(design: Design, train: Bools, share: float) -> Floats:
    """For each step, how many times at least this share of its task's training runs do it."""
    kept, runs = train[design.run], len(train)
    pairs, times = np.unique(design.step[kept] * runs + design.run[kept], return_counts=True)
    order = np.lexsort((-times, pairs // runs))
    step, times = (pairs // runs)[order], times[order]
    place = np.arange(len(step)) - np.searchsorted(step, step) + 1
    found = place == np.ceil(share * np.bincount(design.task[train])[design.step_task[step]])
    return np.bincount(step[found], times[found], len(design.step_task)).astype(np.float64)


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
    means = known_means(units, design.run, len(train))
    task, tasks = design.task[train], int(design.task.max()) + 1
    centre = known_means(means[train], task, tasks)
    squares = group_sums(np.nan_to_num(means[train] - centre[task]) ** 2, task, tasks)
    df = np.maximum(known_counts(means[train], task, tasks) - 1, 0)
    pooled = ratio(squares.sum(axis=0), df.sum(axis=0))
    scale = np.sqrt((squares + _PRIOR_DF * pooled) / (df + _PRIOR_DF))
    scale[(df == 0) | (scale < _NO_SPREAD)] = np.nan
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
    limit = np.where(high - low > _NO_SPREAD, _UNIT_LIMIT * (high - low) / 2.56, np.inf)
    np.clip(values, middle - limit, middle + limit, out=values)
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
    pace = np.nan_to_num(known_means(durations, design.run, len(train))[fitted])
    # Steps and kinds are fitted in turn, since a task may be done mostly under one kind.
    for _ in range(_SWEEPS):
        means = known_means(own, design.run, len(train))[fitted]
        paces = np.where(np.isnan(means), np.nan, pace)
        within = centred(paces, kind)
        slope = ratio(np.nansum(within * means, axis=0), np.nansum(within**2, axis=0), 0)
        offsets = np.nan_to_num(known_means(means - slope * paces, kind, kinds))
        own -= np.vstack([offsets, np.zeros(len(gaze))])[design.tracker[design.run]]
        own -= np.nan_to_num(_step_centres(design, own[rows], design.step[rows]))[design.step]
    values[:, gaze] = own


def _step_centres(design: Design, values: Floats, step: Ints) -> Floats:
    """The mean of each step, or of its task where the step was measured fewer than twice."""
    steps, tasks = len(design.step_task), int(design.task.max()) + 1
    sums = group_sums(np.where(np.isnan(values), 0, values), step, steps)
    counts = known_counts(values, step, steps)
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
    apart = np.nan_to_num(known_means(duration, task, tasks))
    duration -= apart[task]
    slope = ratio(np.nansum(duration * values, axis=0), np.nansum(duration**2, axis=0) + 1)
    return apart * slope
