"""What is usual for each task, learnt once and saved with the model."""

from typing import Annotated

import numpy as np
import polars as pl
from polars import col
from pydantic import Field

from praxigram.numerics.arrays import Floats, Ints
from praxigram.profiles.within.measures import TASK, Unit
from praxigram.study import Measure
from praxigram.study.options import Checked

FEWEST_IN_A_TASK = 4
"""With fewer runs, standard scores pile up at two values, and noise would look like two kinds."""

Number = Annotated[float, Field(ge=-1e250, le=1e250)]
Positive = Annotated[float, Field(ge=1e-250, le=1e250)]

_ROUNDS = 100
_SETTLED = 1e-4
_ROUNDING = 1e-9


class Yardstick(Checked):
    """How one measure is compared within tasks: (value - offset) / span.

    Attributes
    ----------
    unit
        For "ratio", the value is the measure's logarithm to base 2, and the span is 1.
    by_tracker
        Whether a key of `tasks` is the task and then, in brackets, the eye tracker.
    tasks
        The offset and the span in each task.
    """

    unit: Unit
    by_tracker: bool = False
    tasks: dict[str, tuple[Number, Positive]] = Field(min_length=1)

    def apply(self, runs: pl.DataFrame, name: str) -> pl.Series:
        """The column `name` relative to each run's task. Null where the task is unknown."""
        key, keys = task_key(runs, by_tracker=self.by_tracker), list(self.tasks)
        offset, span = (
            key.replace_strict(keys, numbers, default=None, return_dtype=pl.Float64)
            for numbers in np.array(list(self.tasks.values())).T
        )
        return runs.select(((_value(name, self.unit) - offset) / span).alias(name)).to_series()


def task_key(runs: pl.DataFrame, *, by_tracker: bool) -> pl.Expr:
    """What the runs that are compared with each other share."""
    task = col(TASK).fill_null("")
    if by_tracker and "tracker" in runs.columns:
        return pl.concat_str(task, pl.format("({})", "tracker"), separator=" ", ignore_nulls=True)
    return task


def fit_yardstick(runs: pl.DataFrame, measure: Measure, owners: Ints) -> Yardstick | None:
    """Learn what is usual in each task that has enough runs. None if no task has.

    A deviation also needs the task's runs to differ. `owners` numbers the operators.
    """
    by_tracker = measure.by_tracker and "tracker" in runs.columns and runs["tracker"].count() > 0
    unit: Unit = "ratio" if measure.ratio else "deviation"
    value = col("value")
    reach = (value.max() - value.min()).over("key")
    differs = reach > _ROUNDING * value.abs().max().over("key")
    table = runs.select(
        key=task_key(runs, by_tracker=by_tracker),
        value=_value(measure.name, unit),
        owner=pl.Series(owners),
    ).with_columns(differs=differs, two=value.n_unique().over("key") == 2)
    table = table.filter(
        pl.len().over("key") >= FEWEST_IN_A_TASK, col("differs") | (unit == "ratio")
    )
    if table.is_empty():
        return None
    table = table.with_columns(col("key", "owner").rank("dense").name.suffix("_number") - 1)
    offsets, spans = _levels(
        table["value"].to_numpy(),
        table["key_number"].to_numpy(),
        table["owner_number"].to_numpy(),
        spread=unit == "deviation",
    )
    tasks = table.group_by("key").agg(
        col("differs", "two").first(), low=value.min(), high=value.max()
    )
    tasks = tasks.sort("key")
    low, high = tasks["low"].to_numpy(), tasks["high"].to_numpy()
    if unit == "deviation":
        # Standard scores of a pass and a failure would reveal the task by its pass rate.
        two = tasks["two"].to_numpy()
        offsets = np.where(two, (low + high) / 2, offsets)
        spans = np.where(two, (high - low) / 2, spans)
    offsets = np.where(tasks["differs"].to_numpy(), offsets, low)
    usual = zip(offsets.tolist(), spans.tolist(), strict=True)
    return Yardstick(
        unit=unit, by_tracker=by_tracker, tasks=dict(zip(tasks["key"], usual, strict=True))
    )


def _value(name: str, unit: Unit) -> pl.Expr:
    return col(name).log(2) if unit == "ratio" else col(name)


def _levels(values: Floats, tasks: Ints, owners: Ints, *, spread: bool) -> tuple[Floats, Floats]:
    """Fit value = offset + span × (the operator's level + noise), by turns.

    Plain means would call a task cheap because only the thrifty operators did it.
    """
    in_task, of_owner = np.bincount(tasks), np.bincount(owners)

    def moments(numbers: Floats) -> tuple[Floats, Floats]:
        means = np.bincount(tasks, numbers) / in_task
        return means, np.bincount(tasks, (numbers - means[tasks]) ** 2) / in_task

    means, variances = moments(values)
    offsets, spans = means, np.sqrt(variances) if spread else np.ones(len(means))
    for _ in range(_ROUNDS):
        relative = (values - offsets[tasks]) / spans[tasks]
        # One imagined average run keeps an operator with few runs from explaining their task.
        levels = (np.bincount(owners, relative) / (of_owner + 1))[owners]
        expected, between = moments(levels - levels.mean())
        if spread:
            noise = np.var(relative - levels)
            total = levels.var() + noise
            expected, spans = (
                expected / np.sqrt(total),
                np.sqrt(variances * total / (between + noise)),
            )
        before, offsets = offsets, means - spans * expected
        if np.abs((offsets - before) / spans).max() < _SETTLED:
            break
    return offsets, spans
