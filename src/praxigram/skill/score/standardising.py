"""Put the runs' features on one scale within each task, clear of what the recording adds."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.skill.groups import centred, columns_of, known_counts, known_means, numbered
from praxigram.skill.measured import FEWEST_WEARERS, TOTAL_DURATION, Feature, Measured, run_means
from praxigram.stats.arrays import Bools, Floats, Ints, group_sums, ratio

CUT_SHORT = 0.3
"""The share of its task's usual length that a run must lack to count as unfinished.

It is our judgement. A smaller shortfall may as well be an expert's economy.
"""

# Beyond so many standard deviations a value is drawn in, so that it keeps its rank but little pull.
_RUN_LIMIT = 3.0
# A task's spread is blended with that of all tasks, which counts as this many runs.
_PRIOR_DF = 10
# Runs whose lengths differ by under half a percent are sessions of a fixed length.
_LEAST_SPREAD = 0.005
# Added to a multiple of the usual value before its logarithm is taken, so that 0 is no outlier.
_OFFSET = 0.05
# A ridge, so that shares of lost gaze that differ by a few points explain nothing.
_RIDGE = 0.01


@dataclass(frozen=True)
class Design:
    """The arrays that the score is fitted to. Groups are numbered from 0, and a gap is NaN.

    Attributes
    ----------
    features
        Those that the score may use. The first is the total duration.
    runs
        Shape (runs, features), in standard deviations from the centre of the run's task. NaN
        where a run lacks the feature, or its task has fewer than two runs with it.
    units
        Shape (units, features): how far each unit is from its run, on the same scale, or 0.
    run
        Of each unit.
    task, person
        Of each run. Runs without an operator count as one person's.
    undone, unfinished
        The share of its task's usual length that each run falls short by, and whether that counts.
    """

    features: tuple[Feature, ...]
    runs: Floats
    units: Floats
    run: Ints
    task: Ints
    person: Ints
    undone: Floats
    unfinished: Bools


def design_of(measured: Measured, train: Bools | None = None) -> Design:
    """Standardise every run, by the centres and spreads of those in `train`, or of all."""
    units, runs = measured.units, measured.runs
    train = np.ones(runs.height, dtype=bool) if train is None else train
    run, task = units["run_row"].to_numpy().astype(np.int64), numbered(runs["task"])
    name = numbered(units["step"])
    step = np.unique(task[run] * len(name) + name, return_inverse=True)[1]
    undone = _undone(run, step, task, train)
    unfinished = _unfinished(undone, columns_of(runs, ["grade"])[:, 0], task)

    usable = [one for one in measured.features if _is_candidate(one)]
    of_runs = [TOTAL_DURATION, *(one for one in usable if one.name not in units)]
    of_units = [one for one in usable if one.name in units]
    by_unit = _relative(units, of_units, step, train[run])
    means = run_means(units, of_units, by_unit, runs.height)
    relative = np.hstack([_relative(runs, of_runs, task, train), means])
    relative[:, 0] /= 1 - undone * unfinished

    features = (*of_runs, *of_units)
    unsigned = np.array([not one.signed for one in features])
    values = np.log(relative + _OFFSET, out=relative.copy(), where=unsigned)
    values = _without_recording(values, features, _recording(runs), task, train)
    scale = _spreads(values[train], task[train], task.max() + 1, unsigned)[task]
    scaled = values / scale
    beyond = scaled - scaled.clip(-_RUN_LIMIT, _RUN_LIMIT)
    scaled += np.arctan(beyond) - beyond

    apart = np.zeros((len(run), len(features)))
    level = np.where(unsigned[len(of_runs) :], means + _OFFSET, 1)
    apart[:, len(of_runs) :] = by_unit / level[run]
    # A unit's part in the total duration is its own time.
    names = [one.name for one in features]
    apart[:, 0] = apart[:, names.index("duration")] if "duration" in names else 0
    apart = np.nan_to_num(centred(apart, run) / scale[run])
    person = numbered(runs["operator"])
    return Design(features, scaled, apart, run, task, person, undone, unfinished)


def _is_candidate(feature: Feature) -> bool:
    """Single axes and the two halves of "before" are near-copies, which only add chances to err."""
    whole = feature.axis is None or feature.signed
    return whole and feature.period not in ("gazing", "approach") and feature != TOTAL_DURATION


def _relative(table: pl.DataFrame, features: list[Feature], group: Ints, train: Bools) -> Floats:
    """Each value as a multiple of its group's mean or, if it has a sign, less that mean.

    Logarithms come only after the mean over a run's units. Gaps make a unit's value noisier, and
    the mean of noisy logarithms is too low.
    """
    values = columns_of(table, [one.name for one in features])
    usual = known_means(values[train], group[train], group.max(initial=-1) + 1)[group]
    signed = np.array([one.signed for one in features], dtype=bool)
    return np.where(signed, values - usual, ratio(values.clip(0), usual))


def _recording(runs: pl.DataFrame) -> Floats:
    """The share of gaze lost, and a column for each kind of eye tracker that enough people wore."""
    lost = np.nan_to_num(columns_of(runs, ["gaze_lost"]))
    if "tracker" not in runs:
        return lost
    wearer = pl.coalesce("operator", pl.int_range(pl.len()).cast(pl.String))
    worn = runs.select("tracker", wearer=wearer).drop_nulls().group_by("tracker").n_unique()
    kinds = worn.filter(pl.col("wearer") >= FEWEST_WEARERS)["tracker"].sort()
    return np.column_stack([lost, *(runs["tracker"].eq_missing(kind).to_numpy() for kind in kinds)])


def _without_recording(
    values: Floats, features: tuple[Feature, ...], recording: Floats, task: Ints, train: Bools
) -> Floats:
    """Centre each feature in its task, and take the effects of tracker and loss from the gaze.

    Runs are compared at equal duration, which no recording affects. So if only the experts wore
    the eye tracker, or one kind of it, they keep the lead that their speed predicts.
    """
    tasks = int(task.max()) + 1
    values = values - known_means(values[train], task[train], tasks)[task]
    duration = np.nan_to_num(values[:, :1])
    for at, feature in enumerate(features[1:], 1):
        fitted = train & ~np.isnan(values[:, at])
        x = np.hstack([duration, recording]) if "gaze" in feature.channels else duration
        within = centred(x[fitted], task[fitted])
        squares = within.T @ within + _RIDGE * np.eye(x.shape[1])
        slopes = np.linalg.solve(squares, within.T @ values[fitted, at])
        means = np.nan_to_num(known_means(x[fitted], task[fitted], tasks))[task]
        values[:, at] += slopes[0] * means[:, 0] - (x - means)[:, 1:] @ slopes[1:]
    return values


def _spreads(values: Floats, task: Ints, tasks: int, logged: Bools) -> Floats:
    """Each task's standard deviations, shape (tasks, features). NaN where its runs do not vary."""
    squares = group_sums(np.nan_to_num(centred(values, task)) ** 2, task, tasks)
    df = np.maximum(known_counts(values, task, tasks) - 1, 0)
    varies = np.sqrt(ratio(squares, df, 0)) > np.where(logged, _LEAST_SPREAD, 1e-9)
    pooled = ratio(squares.sum(axis=0), df.sum(axis=0))
    scale = np.sqrt((squares + _PRIOR_DF * pooled) / (df + _PRIOR_DF))
    return np.where(varies, scale, np.nan)


def _undone(run: Ints, step: Ints, task: Ints, train: Bools) -> Floats:
    """How far each run falls short of the units that two thirds of its task's runs have in common.

    Only their number is compared, so that another way of doing the task costs nothing.
    """
    units = pl.DataFrame({"run": run, "step": step, "task": task[run]}).filter(train[run])
    shared = (
        units.with_columns(time=pl.int_range(pl.len()).over("run", "step"))
        .group_by("task", "step", "time")
        .len()
    )
    runs = np.bincount(task[train], minlength=task.max() + 1)
    of_task = shared["task"].to_numpy()
    common = of_task[3 * shared["len"].to_numpy() >= 2 * runs[of_task]]
    length = np.bincount(common, minlength=len(runs))[task].astype(np.float64)
    return ratio(np.maximum(length - np.bincount(run, minlength=len(task)), 0), length, 0)


def _unfinished(undone: Floats, grade: Floats, task: Ints) -> Bools:
    """The runs cut short, unless their grades show that the short way is the good one."""
    short = undone >= CUT_SHORT
    return short & bool(np.nansum(centred(grade, task)[short]) <= 1e-9)
