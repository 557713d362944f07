"""Runs as strings with a character for each step, their traits, and where they go astray."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel, Prefix
from rapidfuzz.process import cdist

from praxigram.numerics.arrays import Bools, Ints

# Pairs grow as the square of this, and rarer steps share too few runs to show an order.
_MOST_ORDERED = 40
# Set by judgement, so that a few lucky runs do not excuse a slip.
_NEARLY_ALL = 0.9
_NEVER = np.iinfo(np.int16).max


def as_way(codes: Iterable[int]) -> str:
    """A run's string, from the numbers of its steps."""
    return "".join(map(chr, codes))


class Successes:
    """A task's successful runs, against which others are set.

    A step's first, second and later turns in a run count as different steps.
    """

    def __init__(self, ways: Sequence[str]) -> None:
        self._ways = ways
        self._columns: dict[tuple[str, int], int] = {}
        runs = [[self._columns.setdefault(t, len(self._columns)) for t in _turns(w)] for w in ways]
        self._places = np.full((len(ways), len(self._columns)), _NEVER, np.int16)
        for places, columns in zip(self._places, runs, strict=True):
            places[columns] = np.arange(len(columns))
        self._tallies: dict[int | None, tuple[int, Ints]] = {}

    def departure(self, way: str, *, without: int | None = None) -> tuple[int | None, int | None]:
        """Where a run left the successful ways, from 1, and which success is the fewest edits away.

        Once no success begins as the run does, it leaves at a step that no success has, or that
        comes without one that successes have before it. It leaves one past its end if it lacks a
        step that successes have. Both are None if there is no success other than `without`.

        >>> successes = Successes(["abcd", "bacd", "abdc"])
        >>> [successes.departure(way)[0] for way in ("axcd", "acd", "abc", "badc")]
        [2, 2, 4, None]
        """
        others = [at for at in range(len(self._ways)) if at != without]
        if not others:
            return None, None
        ways = [self._ways[at] for at in others]
        nearest = others[cdist([way], ways, scorer=Indel.distance)[0].argmin()]
        if way == self._ways[nearest]:
            return None, nearest
        shared = cdist([way], ways, scorer=Prefix.similarity).max()
        undone = np.ones(len(self._columns), bool)
        for at, turn in enumerate(_turns(way)):
            column = self._columns.get(turn)
            if column is None or (at >= shared and self._is_early(column, undone, without)):
                return at + 1, nearest
            undone[column] = False
        return len(way) + 1 if self._is_early(None, undone, without) else None, nearest

    def _is_early(self, column: int | None, undone: Bools, without: int | None) -> bool:
        """Whether no success has this step, or it needs an `undone` one. None is the end."""
        if column not in self._tallies:
            self._tallies[column] = _earlier(self._places, column)
        having, earlier = self._tallies[column]
        if without is not None:
            own, own_earlier = _earlier(self._places[without : without + 1], column)
            having, earlier = having - own, earlier - own_earlier
        return not having or bool((earlier[undone] >= _NEARLY_ALL * having).any())


def _turns(way: str) -> Iterator[tuple[str, int]]:
    times: dict[str, int] = {}
    for step in way:
        times[step] = times.get(step, 0) + 1
        yield step, times[step]


def _earlier(places: NDArray[np.int16], column: int | None) -> tuple[int, Ints]:
    """How many runs have a step, and in how many of them each step comes before it."""
    if column is None:
        return len(places), (places < _NEVER).sum(axis=0)
    having = places[places[:, column] < _NEVER]
    return len(having), (having < having[:, [column]]).sum(axis=0)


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
