"""Steps that a task calls for several times, and the pattern in which they come."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from praxigram.numerics.arrays import Bools, Floats

Codes = tuple[int, ...]

_FEWEST_RUNS = 3
# A pattern that this share of the runs follow exactly is a method of its own.
_METHOD_SHARE = 0.15
# Runs may differ from their pattern by this many edits a step. Random orders differ by more.
_MOST_EDITS = 0.2
# If this share of the runs leave a pattern at one place, it is a loop of no fixed length.
_LOOSE_SHARE = 0.3
_TRIED = 20
_LONGEST_SKIP = 4
_BEAM = 12


@dataclass(frozen=True)
class Pattern:
    """One order of the repeated steps.

    Attributes
    ----------
    windows
        For each step that is done once, the fewest and most of `steps` that come before it.
    """

    steps: Codes
    windows: dict[int, tuple[int, int]]


class Place(NamedTuple):
    """A guess at where a run is: `done` steps into a pattern, perhaps having just left one out."""

    pattern: int
    done: int
    owed: int = -1


def find_patterns(
    ways: Sequence[Codes], weights: Floats, repeated: Bools, tied: Bools
) -> tuple[Pattern, ...]:
    """The usual orders of the `repeated` steps, or none if the runs do not agree on any.

    `tied` marks the other steps that have a place among them.
    """
    if not repeated.any() or weights.sum() < _FEWEST_RUNS:
        return ()
    marked = repeated.tolist()
    parts = [tuple(step for step in way if marked[step]) for way in ways]
    tally: dict[Codes, float] = {}
    for part, weight in zip(parts, weights.tolist(), strict=True):
        tally[part] = tally.get(part, 0) + weight
    common = sorted(tally, key=lambda part: -tally[part])[:_TRIED]
    least = max(_FEWEST_RUNS, _METHOD_SHARE * weights.sum())
    methods = [part for part in common if part and tally[part] >= least]
    methods = methods or [_consensus(common, tally)]
    edits = _edits(parts, methods)
    groups = [np.flatnonzero(edits.argmin(axis=1) == n).tolist() for n in range(len(methods))]
    if not _is_firm(_without_stutters(parts, methods), weights, methods):
        return ()
    return tuple(
        Pattern(method, _windows(method, [ways[w] for w in group], weights[group], repeated, tied))
        for method, group in zip(methods, groups, strict=True)
    )


def given_patterns(orders: Sequence[Codes], repeated: Bools, tied: Bools) -> tuple[Pattern, ...]:
    """The orders of the `repeated` steps that a manual gives."""
    groups: dict[Codes, list[Codes]] = {}
    for order in orders if repeated.any() else ():
        groups.setdefault(tuple(step for step in order if repeated[step]), []).append(order)
    return tuple(
        Pattern(part, _windows(part, ways, np.ones(len(ways)), repeated, tied))
        for part, ways in groups.items()
    )


def _edits(parts: Sequence[Sequence[int]], methods: Sequence[Codes]) -> Floats:
    return np.array([[Levenshtein.normalized_distance(p, m) for m in methods] for p in parts])


def _without_stutters(parts: list[Codes], methods: list[Codes]) -> list[Codes]:
    """A step done twice in a row is a second try, unless one of the orders has it so."""
    doubled = {a for method in methods for a, b in pairwise(method) if a == b}
    return [tuple(b for a, b in pairwise((-1, *p)) if a != b or a in doubled) for p in parts]


def _is_firm(parts: list[Codes], weights: Floats, methods: list[Codes]) -> bool:
    """Whether the runs keep to these orders: closely, beyond chance, and at every place."""
    most, edits = _MOST_EDITS, _edits(parts, methods)
    if len({step for method in methods for step in method}) > 1:
        rng = np.random.default_rng(0)
        shuffled = [rng.permutation(parts[n % len(parts)]).tolist() for n in range(_TRIED)]
        most = min(most, _edits(shuffled, methods).min(axis=1).mean() / 2)
    departures: dict[tuple[int, int], float] = {}
    for part, weight, nearest in zip(parts, weights, edits.argmin(axis=1), strict=True):
        for at in {edit.src_pos for edit in Levenshtein.editops(methods[nearest], part)}:
            departures[nearest, at] = departures.get((nearest, at), 0) + weight
    loose = max(departures.values(), default=0) >= max(2, _LOOSE_SHARE * weights.sum())
    return not loose and bool(np.average(edits.min(axis=1), weights=weights) <= most)


def _consensus(tried: Sequence[Codes], tally: dict[Codes, float]) -> Codes:
    """The most central sequence, with the edits that most of the others ask for."""
    centre = min(
        tried, key=lambda one: sum(Levenshtein.distance(one, o) * n for o, n in tally.items())
    )
    votes: dict[tuple[int, bool, int], float] = {}
    for other, weight in tally.items():
        edits = {
            (
                edit.src_pos,
                edit.tag != "insert",
                -1 if edit.tag == "delete" else other[edit.dest_pos],
            )
            for edit in Levenshtein.editops(centre, other)
        }
        for change in edits:
            votes[change] = votes.get(change, 0) + weight
    steps, half = list(centre), sum(tally.values()) / 2
    for at, removes, step in sorted((edit for edit in votes if votes[edit] > half), reverse=True):
        steps[at : at + removes] = [step] if step >= 0 else []
    return tuple(steps)


def _windows(
    method: Codes, ways: Sequence[Codes], weights: Floats, repeated: Bools, tied: Bools
) -> dict[int, tuple[int, int]]:
    seen: dict[int, list[tuple[int, float]]] = {}
    for way, weight in zip(ways, weights, strict=True):
        codes = np.array(way)
        part = codes[repeated[codes]].tolist()
        reached = np.zeros(len(part) + 1, np.int64)
        for _, low, high, start, end in Levenshtein.opcodes(method, part).as_list():
            reached[start + 1 : end + 1] = np.minimum(low + 1 + np.arange(end - start), high)
        places = reached[np.cumsum(repeated[codes])]
        for step, first in zip(*np.unique(codes, return_index=True), strict=True):
            if tied[step]:
                seen.setdefault(int(step), []).append((places[first], weight))
    windows = {}
    for code, pairs in seen.items():
        at, runs = np.array(pairs).T
        tails = [_METHOD_SHARE, 1 - _METHOD_SHARE]
        earliest, latest = np.quantile(at, tails, weights=runs, method="inverted_cdf")
        if earliest < latest:  # its place is free, so any that was seen will do
            earliest, latest = at.min(), at.max()
        windows[code] = (int(earliest), int(latest))
    return windows


class Alignment:
    """Where a run is in its pattern: an edit distance, kept for the few likeliest places.

    Every slip costs about 1. A step is a slip only if no place that costs as little as the best
    expects it, so a slip that could be read in two ways is still flagged only once.
    """

    def __init__(self, patterns: Sequence[Pattern]) -> None:
        self._patterns = patterns
        self._costs = {Place(number, 0): 0.0 for number in range(len(patterns))}
        self._last = -1

    @property
    def done(self) -> int:
        """How many steps of the likeliest pattern lie behind."""
        return next(iter(self._costs)).done

    @property
    def pattern(self) -> Pattern:
        """The likeliest pattern."""
        return self._patterns[next(iter(self._costs)).pattern]

    def ahead(self) -> Codes:
        """The next steps of the likeliest pattern."""
        return self.pattern.steps[self.done : self.done + _LONGEST_SKIP + 1]

    def owed(self) -> list[int]:
        """The steps that have a turn to come, in the likely pattern that ends soonest."""
        return list(set(self._soonest()[1]))

    def behind(self) -> Codes:
        """The turns that lie behind in that pattern."""
        return self._soonest()[0]

    def _soonest(self) -> tuple[Codes, Codes]:
        likely = [
            (self._patterns[p.pattern].steps, p.done) for p, c in self._costs.items() if not c
        ]
        steps, done = min(likely, key=lambda place: len(place[0]) - place[1])
        return steps[:done], steps[done:]

    def due(self) -> dict[int, float]:
        """The steps of the pattern that may come next, each with its share."""
        votes = Counter(
            step
            for (number, done, _), cost in self._costs.items()
            if not cost
            for step in self._patterns[number].steps[done : done + 1]
        )
        return {step: count / votes.total() for step, count in votes.items()}

    def advance(self, step: int) -> bool:
        """Take a repeated step, and say whether it fits."""
        moves = []
        for (number, done, owed), cost in self._costs.items():
            extra = 0.0 if step == owed else 1.0 if step == self._last else 1.2
            moves.append((Place(number, done), cost + extra))
            ahead = self._patterns[number].steps[done : done + _LONGEST_SKIP + 1]
            if step in ahead:
                gap = ahead.index(step)
                place = Place(number, done + gap + 1, ahead[0] if gap == 1 else -1)
                moves.append((place, cost + (0.9 + 0.1 * gap if gap else 0)))
        self._last = step
        return self._settle(moves)

    def reach(self, step: int) -> bool:
        """Take a step that is done once, and say whether the pattern has come far enough for it."""
        moves = []
        for place, cost in self._costs.items():
            earliest, _ = self._patterns[place.pattern].windows.get(step, (0, 0))
            if place.done < earliest:
                moves += [(Place(place.pattern, earliest), cost + 1), (place, cost + 1.1)]
            else:
                moves.append((place, cost))
        return self._settle(moves)

    def _settle(self, moves: list[tuple[Place, float]]) -> bool:
        moves.sort(key=lambda move: move[1])
        least = moves[0][1]
        self._costs = {}
        for place, cost in moves[:_BEAM]:
            self._costs.setdefault(place, round(cost - least, 3))
        return least < 0.5
