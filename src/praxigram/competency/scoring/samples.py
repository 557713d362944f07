"""Scores as the bootstrap takes them, and its estimates as rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

import numpy as np
import polars as pl
from polars import col

from praxigram.numerics.arrays import Bools, Floats
from praxigram.numerics.bootstrap import Estimate, Strata

Samples: TypeAlias = dict[str, dict[str, Floats]]
"""For each operator and each task that it ran, the scores of its runs."""

Behaviours: TypeAlias = Mapping[str, Sequence[str]]
"""For each behaviour's code, its tasks."""


class Draws(TypedDict):
    """The options of the bootstrap."""

    resamples: int
    seed: int
    jobs: int | None


def samples_of(runs: pl.DataFrame, column: str) -> Samples:
    """Group a column of scores. They are sorted, so the order of the input changes no interval."""
    cells = runs.group_by("operator", "task").agg(col(column).sort()).sort("operator", "task")
    samples: Samples = {}
    for operator, task, scores in cells.iter_rows():
        samples.setdefault(operator, {})[task] = np.array(scores)
    return samples


def shared_tasks(*operators: Mapping[str, Floats]) -> list[str]:
    """The tasks that all of these ran."""
    return sorted(set.intersection(*map(set, operators)))


def strata_of(scores: Mapping[str, Floats], tasks: Iterable[str]) -> Strata:
    """One operator's scores on these tasks."""
    return Strata.of(scores[task] for task in tasks)


def members_of(behaviours: Behaviours, tasks: Sequence[str]) -> Bools:
    """Which of the tasks each behaviour has, (behaviours, tasks)."""
    return np.array([[task in own for task in tasks] for own in map(set, behaviours.values())])


def repeated(*operators: Strata, members: Bools | None = None) -> Bools:
    """Whether each operator repeated at least half of the tasks, or of each row of `members`.

    A bootstrap takes a single run as certain, so with fewer its interval would be far too narrow.
    """
    inside = np.ones((1, len(operators[0].sizes)), bool) if members is None else members
    again = [(inside & (operator.sizes > 1)).sum(axis=1) for operator in operators]
    return np.asarray(2 * np.min(again, axis=0) >= inside.sum(axis=1))


def triples(estimate: Estimate, sound: Bools) -> Iterator[tuple[float, float, float]]:
    """The value, low and high of each output. An interval that is not `sound` is NaN."""
    ends = (np.where(sound, end, np.nan) for end in (estimate.low, estimate.high))
    return zip(*(np.ravel(part).tolist() for part in (estimate.value, *ends)), strict=True)


def frame(rows: Sequence[Sequence[Any]], **columns: type) -> pl.DataFrame:
    """A table with these columns, even without rows. NaN becomes null."""
    return pl.DataFrame(rows, columns, orient="row").fill_nan(None)
