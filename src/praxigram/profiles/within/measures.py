"""Measures that mean something only beside the other runs of a task."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Floats
from praxigram.study import Omission
from praxigram.study.measure import Measure

Basis = Literal["scores", "skill features", "recordings"]
Unit = Literal["ratio", "deviation"]

TASK = "__task__"
"""The column that says which runs share a task, however its name was spelt."""


@dataclass(frozen=True)
class MeasuredRuns:
    """What another analysis measured of each run.

    Attributes
    ----------
    runs
        run, operator, task, `TASK`, the measures as floats, and any other columns of the runs.
    usual
        The measures to cluster by default. Of each inner group, whose members say much the same,
        the first that serves is taken.
    most_gaps
        The share of runs that may lack a measure before it is left out in their place.
    omissions
        The runs that are not among `runs`.
    """

    basis: Basis
    runs: pl.DataFrame
    measures: dict[str, Measure]
    usual: Sequence[Sequence[str]]
    most_gaps: float
    simulated: bool = False
    omissions: tuple[Omission, ...] = ()


def is_relative(trait: Measure) -> bool:
    """Whether it is measured against the run's task."""
    return trait.relative


def is_ratio(trait: Measure) -> bool:
    """Whether it is clustered as the logarithm of a ratio."""
    return trait.relative and trait.ratio


def as_clustered(values: Floats, traits: Sequence[Measure]) -> Floats:
    """The inverse of `as_shown`."""
    return np.log2(values, out=values.copy(), where=np.array([is_ratio(t) for t in traits]))


def as_shown(values: Floats, traits: Sequence[Measure]) -> Floats:
    """Values (n, traits) as the user sees them: ratios in place of their logarithms."""
    return np.exp2(values, out=values.copy(), where=np.array([is_ratio(t) for t in traits]))
