"""A measured study as the arrays that the score is fitted to."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.skill.groups import numbered, ratio
from praxigram.skill.measured import FEWEST_WEARERS, Feature, Measured

REPEATS = Feature("repeat_share", "repeat_share", "Share of extra repeats", ("steps",))


@dataclass(frozen=True)
class Design:
    """Features and groups. Groups are numbered from 0, and a gap is NaN.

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


def group_sums(values: Floats, group: Ints, size: int) -> Floats:
    """Add up the rows of each of `size` groups."""
    rows = np.arange(len(group))
    members = csr_array((np.ones(len(group)), (group, rows)), shape=(size, len(group)))
    return np.asarray(members @ values)


def group_means(values: Floats, group: Ints, size: int) -> Floats:
    """Average the known values of each of `size` groups, giving NaN where there are none."""
    known = ~np.isnan(values)
    sums = group_sums(np.where(known, values, 0), group, size)
    return ratio(sums, group_sums(known.astype(np.float64), group, size))


def centred(values: Floats, group: Ints) -> Floats:
    """Take its group's mean from each row."""
    return values - group_means(values, group, int(group.max()) + 1)[group]
