"""Scores grouped by task."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Strata:
    """One operator's scores, task after task.

    Attributes
    ----------
    values
        Shape (runs,), all finite.
    sizes
        Shape (tasks,): how many runs each task has, at least 1.
    """

    values: Floats
    sizes: Ints

    def __post_init__(self) -> None:
        # The compiled loops check no index, so nothing inconsistent may reach them.
        values, sizes = np.array(self.values, np.float64), np.array(self.sizes, np.int64)
        if sizes.ndim != 1 or not sizes.size or sizes.min() < 1:
            raise InputError("The bootstrap needs at least one task, and a run of every task.")
        if values.shape != (sizes.sum(),):
            raise InputError(
                f"The tasks have {sizes.sum()} runs, but the scores have shape {values.shape}. "
                "Give one score per run."
            )
        if not np.isfinite(values).all():
            raise InputError("A score is missing or infinite. Leave its run out of the bootstrap.")
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "sizes", sizes)

    @classmethod
    def of(cls, tasks: Iterable[ArrayLike]) -> Self:
        """Make strata from one array of scores per task.

        >>> Strata.of([[0.2, 0.4], [0.9]]).sizes.tolist()
        [2, 1]
        """
        scores = [np.ravel(np.asarray(task, np.float64)) for task in tasks]
        return cls(np.concatenate([np.empty(0), *scores]), np.array([len(s) for s in scores]))

    @cached_property
    def starts(self) -> Ints:
        """The position of each task's first run."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def tasks(self) -> Ints:
        """The task of each run."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def weights(self) -> Floats:
        """Run weights that give each task the same total. With equal sizes all are exactly 1."""
        return len(self.values) / (len(self.sizes) * self.sizes[self.tasks])
