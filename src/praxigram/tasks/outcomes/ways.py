"""Runs as strings with a character for each step, which compare quickly, and their traits."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, Prefix
from rapidfuzz.process import cdist

from praxigram.numerics.arrays import Bools, Ints

# Pairs grow as the square of this, and rarer steps share too few runs to show an order.
_MOST_ORDERED = 40


def as_way(codes: Iterable[int]) -> str:
    """A run's string, from the numbers of its steps."""
    return "".join(map(chr, codes))


def departure(way: str, successes: Sequence[str]) -> tuple[int | None, int]:
    """Where a run left the successful ways, and which of them is the fewest edits away.

    The place counts from 1, and is that of the first step that no success had after the same steps.
    It is one past the last if the run stopped where none did, and None if it went a successful way.

    >>> [departure(way, ["abc", "bac"]) for way in ("bxc", "ab", "abc")]
    [(2, 0), (3, 0), (None, 0)]
    """
    nearest = int(cdist([way], successes, scorer=Indel.distance)[0].argmin())
    if way == successes[nearest]:
        return None, nearest
    return 1 + int(cdist([way], successes, scorer=Prefix.similarity).max()), nearest


class Bags(NamedTuple):
    """What some runs hold.

    Attributes
    ----------
    codes
        (steps,): the steps that any of them has.
    counts, firsts
        (runs, steps): how often a run has a step, and where it first does, or else -1.
    """

    codes: Ints
    counts: Ints
    firsts: Ints

    @classmethod
    def of(cls, ways: Sequence[str]) -> "Bags":
        """From their strings.

        >>> bags = Bags.of(["bab", ""])
        >>> bags.counts.tolist(), bags.firsts.tolist()
        ([[1, 2], [0, 0]], [[1, 0], [-1, -1]])
        """
        sizes = np.fromiter(map(len, ways), np.int64, len(ways))
        every = np.frombuffer("".join(ways).encode("utf-32-le", "surrogatepass"), "<u4")
        codes, column = np.unique(every, return_inverse=True)
        run = np.repeat(np.arange(len(ways)), sizes)
        cells, first, count = np.unique(
            run * len(codes) + column, return_index=True, return_counts=True
        )
        counts = np.zeros((len(ways), len(codes)), np.int64)
        firsts = counts - 1
        counts.flat[cells] = count
        firsts.flat[cells] = first - (np.cumsum(sizes) - sizes)[run[first]]
        return cls(codes.astype(np.int64), counts, firsts)

    def orders(self, among: slice = slice(None)) -> tuple[Ints, Ints, Bools]:
        """The pairs of common steps that the runs `among` have in both orders.

        Returns
        -------
        The columns of the earlier and the later step, (pairs,), and whether each run first has the
        one before it first has the other, (runs, pairs).
        """
        support = (self.counts[among] > 0).sum(axis=0)
        common = np.argsort(-support, kind="stable")[: min(_MOST_ORDERED, (support > 1).sum())]
        firsts = self.firsts[:, common]
        before = (firsts[:, :, None] < firsts[:, None, :]) & (firsts >= 0)[:, :, None]
        seen = before[among].any(axis=0)
        earlier, later = np.nonzero(seen & seen.T)
        return common[earlier], common[later], before[:, earlier, later]
