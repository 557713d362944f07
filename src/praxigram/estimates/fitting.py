"""Fit the model to a column of runs."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.stats.arrays import Bools, Ints, codes
from praxigram.stats.design import MOST_TASKS, Design
from praxigram.stats.operators import OperatorModel
from praxigram.stats.ranks import Ranking
from praxigram.study import Measures
from praxigram.study.schema import SAME_TASK


@dataclass(frozen=True, eq=False)
class Fitted:
    """The model of one measure, with the names that its numbers stand for.

    Attributes
    ----------
    operators, tasks
        In the order of the model's arrays. Runs without a task count as one more task, null.
    peers
        By operator: whether they belong to the class. The rest, such as agents among people, are
        set against its mean and are no part of it.
    rows
        The row that each of the model's runs came from.
    """

    model: OperatorModel
    operators: pl.Series
    tasks: pl.Series
    peers: Bools
    rows: Ints

    @cached_property
    def ranking(self) -> Ranking:
        """The levels, drawn towards the class's mean."""
        return Ranking.of(self.model, self.peers)


class _Layout:
    """Some rows of a table of runs as a `Design`. Measures without gaps can share one."""

    def __init__(self, runs: pl.DataFrame, usable: pl.Series) -> None:
        # A fixed order of summation, so that the order of the input's rows changes nothing.
        placed = runs.with_row_index("row").filter(usable)
        placed = placed.sort("run", maintain_order=True) if "run" in runs.columns else placed
        self.given = placed["row"].cast(pl.Int64).to_numpy()
        operator, task = (
            placed[key].rank("dense").fill_null(0).cast(pl.Int64).to_numpy()
            for key in ("operator", "task")
        )
        trial = None
        if "trial" in placed.columns and placed["trial"].count():
            # A run without a trial stands among the operator's others, and so shows no trend.
            known = col("trial").cast(pl.Float64)
            usual = known.quantile(0.5, "lower").over("operator").fill_null(known.min())
            trial = placed.select(known.fill_null(usual)).to_series().to_numpy()
        self.design = Design(operator, task, trial)
        if (tasks := int(self.design.factor.max())) > MOST_TASKS:
            raise InputError(
                f"The runs have {tasks + 1:,} different tasks, and at most {MOST_TASKS:,} can be "
                "allowed for. Check that the task column does not hold the names of runs, or give "
                "tasks of like difficulty one name."
            )
        self._pools = np.zeros(len(self.design.runs), np.int64)
        if "pool" in placed.columns:
            pools = placed["pool"].rank("dense").cast(pl.Int64).to_numpy()
            self._pools = pools[self.design.order][self.design.first]
        self.operators, self.tasks = (placed[key].unique().sort() for key in ("operator", "task"))

    def fit(self, values: pl.Series, outsiders: Collection[str]) -> Fitted:
        peers = ~self.operators.cast(pl.String).is_in(list(outsiders)).to_numpy()
        numbers = values.cast(pl.Float64).to_numpy()[self.given]
        model = OperatorModel(numbers, self.design, pool=codes(2 * self._pools + ~peers))
        return Fitted(model, self.operators, self.tasks, peers, self.given[self.design.order])


def fit_runs(
    runs: pl.DataFrame, values: pl.Series, *, outsiders: Collection[str] = ()
) -> Fitted | None:
    """Fit the model to the runs that have an operator and a value. None if there is none.

    Parameters
    ----------
    runs
        operator and task; trial, as a count of practice, if the runs have an order; run, to settle
        the order within a trial; and pool, if only operators of one pool are alike in their noise.
    values
        Row for row with `runs`.
    """
    usable = (values.is_finite() & runs["operator"].is_not_null()).fill_null(False)
    return _Layout(runs, usable).fit(values, outsiders) if usable.any() else None


def fit_measure(
    measures: Measures, name: str, *, outsiders: Collection[str] = (), dated: bool = False
) -> Fitted | None:
    """The model of one of the measures, which is fitted once however many analyses ask.

    With `dated`, only the runs that have a trial count.
    """
    runs, values = practised(measures), measures.runs[name]
    usable = values.is_not_null() & runs["operator"].is_not_null()
    usable &= runs["trial"].is_not_null() | (not dated)
    if not usable.any():
        return None
    layout = _layout(measures, usable)
    key = (layout, name, frozenset(outsiders))
    return measures.remembered(key, lambda: layout.fit(values, outsiders))


def layout_of(measures: Measures, usable: pl.Series) -> tuple[Design, Ints]:
    """The design of some of the runs, and the rows in the order in which it was given them."""
    layout = _layout(measures, usable)
    return layout.design, layout.given


def _layout(measures: Measures, usable: pl.Series) -> _Layout:
    rows = np.packbits(usable.to_numpy()).tobytes()
    return measures.remembered(rows, lambda: _Layout(practised(measures), usable))


def practised(measures: Measures) -> pl.DataFrame:
    """run, operator, task and trial: a count of practice, or null if the trials have no order."""

    def keys() -> pl.DataFrame:
        task = SAME_TASK if SAME_TASK in measures.runs.columns else "task"
        runs = measures.runs.select("run", "operator", task=task, trial=pl.lit(None, pl.Float64))
        with suppress(InputError):  # Learning curves report such trials.
            return runs.with_columns(trial=measures.practice)
        return runs

    return measures.remembered("practised", keys)
