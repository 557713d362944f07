"""Scores as the intervals take them, and their estimates as rows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from polars import col

from praxigram.numerics.bootstrap import Draws, Interval, Strata
from praxigram.stats.arrays import Bools, Floats

__all__ = ["ENDS", "Behaviours", "Draws", "Samples", "bounds_of", "frame", "members_of", "triples"]

Behaviours: TypeAlias = Mapping[str, Sequence[str]]
"""For each behaviour's code, its tasks."""

ENDS: dict[str, type] = {"low": float, "high": float}


class Samples:
    """One column of scores, by operator and task.

    They are sorted, so the order of the input changes no interval.

    Attributes
    ----------
    tasks
        For each operator, the scores of each task that it ran.
    bounds
        The range of any mean of the scores.
    """

    def __init__(self, runs: pl.DataFrame, column: str, autocorrelation: float = 0.0) -> None:
        cells = runs.group_by("operator", "task").agg(col(column).sort()).sort("operator", "task")
        self.tasks: dict[str, dict[str, Floats]] = {}
        for operator, task, scores in cells.iter_rows():
            self.tasks.setdefault(operator, {})[task] = np.array(scores)
        self.bounds = bounds_of(runs[column])
        self.autocorrelation = autocorrelation
        self._strata: dict[tuple[str, tuple[str, ...]], Strata] = {}

    def shared_tasks(self, *operators: str) -> tuple[str, ...]:
        """The tasks that all of these ran."""
        return tuple(sorted(set.intersection(*(set(self.tasks[name]) for name in operators))))

    def strata(self, operator: str, tasks: tuple[str, ...] = ()) -> Strata:
        """An operator's scores on these tasks, or on all that it ran."""
        own = self.tasks[operator]
        key = operator, tasks or tuple(own)
        if key not in self._strata:
            self._strata[key] = Strata.of((own[task] for task in key[1]), self.autocorrelation)
        return self._strata[key]


def bounds_of(scores: pl.Series) -> tuple[float, float]:
    """The ends of the scale: the baseline and the target, if runs reach them and none passes."""
    return 0 if scores.min() == 0 else -np.inf, 1 if scores.max() == 1 else np.inf


def members_of(behaviours: Behaviours, tasks: Sequence[str]) -> Bools:
    """Which of the tasks each behaviour has, (behaviours, tasks)."""
    return np.array([[task in own for task in tasks] for own in map(set, behaviours.values())])


def triples(interval: Interval) -> Iterator[tuple[float, float, float]]:
    """The value, low and high of each output."""
    return zip(interval.value.tolist(), interval.low.tolist(), interval.high.tolist(), strict=True)


def frame(rows: Sequence[Sequence[Any]], **columns: type) -> pl.DataFrame:
    """A table with these columns, even without rows. NaN becomes null."""
    return pl.DataFrame(rows, columns, orient="row").fill_nan(None)
