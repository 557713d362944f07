"""What a clustering algorithm is given, and what it gives back."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.distances import conditioned

MAX_MATRIX_ROWS = 10_000

Value = TypeVar("Value")


class Space:
    """A table of points (n, d), and the work on it that algorithms share. One thread uses it."""

    def __init__(self, points: Floats) -> None:
        self.points, _ = conditioned(points)
        # Adding zero turns -0.0 into 0.0, so that equal rows have equal bytes.
        as_bytes = (self.points + 0.0).view(f"V{self.points[0].nbytes}")
        self.distinct_rows = len(set(as_bytes.ravel().tolist()))
        self._done: dict[object, Any] = {}

    def shared(self, work: Callable[["Space"], Value]) -> Value:
        """The value of `work(self)`, computed once. Callers must not change it."""
        if work not in self._done:
            self._done[work] = work(self)
        return cast("Value", self._done[work])


class Algorithm(Protocol):
    """Cluster one table for several numbers of clusters."""

    def __call__(self, space: Space, ks: Sequence[int], rng: np.random.Generator, /) -> list[Ints]:
        """Give labels (n,) for each k, which must not depend on the other ks.

        The ks ascend, from 1 or more to the number of distinct rows at most. A partition may have
        fewer than k clusters, and its labels may be any integers from 0 to n - 1.
        """


def check_matrix_fits(space: Space) -> None:
    """Refuse a table too long for an algorithm that may hold 8 n² bytes."""
    if len(space.points) > MAX_MATRIX_ROWS:
        raise InputError(
            f"The table has {len(space.points):,} rows, but kmeans, pam and agnes compare every "
            f"pair of rows and take at most {MAX_MATRIX_ROWS:,}. Cluster a sample of the rows."
        )
