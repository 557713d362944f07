"""A partial order of steps: its graph, its saved form, a user's edits and its table.

In an adjacency matrix, `graph[a, b]` says that step a comes before step b.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Annotated, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator
from scipy.special import betainc

from praxigram.numerics.arrays import Bools
from praxigram.stats.inference import LEVEL, adjust
from praxigram.study.options import Checked
from praxigram.wording import quoted

Pair = tuple[str, str]

MOST_SAMPLED_RUNS = 2_000
MOST_RUNS = 10**9 - 1
"""The most that NumPy's hypergeometric sampler takes. The count stops there."""

_LONGEST_CYCLE_SHOWN = 12

_Numbers = Annotated[str, Field(pattern=r"^[0-9]{1,6}( [0-9]{1,6})*$")]
_Link = Annotated[str, Field(pattern=r"^[0-9]{1,6} [0-9]{1,6}$")]

START, END = "START", "END"

_SCHEMA = pl.Schema(
    {
        "before": pl.String(),
        "after": pl.String(),
        "enforced": pl.Boolean(),
        "kept": pl.Int64(),
        "broken": pl.Int64(),
    }
)


def transitive_closure(graph: Bools) -> Bools:
    """The graph with every edge that its paths imply."""
    while (further := _two_hops(graph) & ~graph).any():
        graph = graph | further
    return graph


def transitive_reduction(closed: Bools) -> Bools:
    """The edges of a transitively closed graph that no path implies."""
    return closed & ~_two_hops(closed)


def strongly_connected(graph: Bools) -> Bools:
    """Whether each of two nodes leads to the other, or they are the same."""
    closed = transitive_closure(graph)
    return closed & closed.T | np.eye(len(graph), dtype=np.bool_)


def without_cycles(graph: Bools) -> Bools:
    """In each strongly connected component, keep the edges from earlier steps to later ones."""
    together = strongly_connected(graph)
    inner = graph & together
    lateness = inner.sum(0) - inner.sum(1)
    kept: Bools = graph & (~together | (lateness[:, None] < lateness))
    return kept


def find_cycle(pairs: Iterable[Pair]) -> list[str]:
    """The steps along one cycle, with the first again at the end. Empty if there is none.

    >>> find_cycle([("a", "b"), ("b", "c"), ("c", "a")])
    ['a', 'b', 'c', 'a']
    """
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for before, after in pairs:
        sorter.add(before)
        sorter.add(after, before)
    try:
        sorter.prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def adjacency_matrix(pairs: Iterable[Pair], place: dict[str, int]) -> Bools:
    """The graph of named pairs, given each name's row."""
    graph = np.zeros((len(place), len(place)), np.bool_)
    for before, after in pairs:
        graph[place[before], place[after]] = True
    return graph


def _two_hops(graph: Bools) -> Bools:
    # NumPy multiplies floats with BLAS and booleans without. These sums are exact.
    numbers = graph.astype(np.float32)
    return numbers @ numbers > 0


class Edge(Checked):
    """One step comes before another. A hand-written edge needs only `before` and `after`.

    Attributes
    ----------
    enforced
        Whether a breach counts as a mistake.
    kept, broken
        Of the sampled runs that have both steps, how many have them this way and the other way.
    """

    before: str
    after: str
    enforced: bool = True
    kept: int = Field(default=0, ge=0, le=10**12)
    broken: int = Field(default=0, ge=0, le=10**12)

    @property
    def pair(self) -> Pair:
        """Its two steps."""
        return self.before, self.after


class Noise(Checked):
    """How far the runs depart from the order.

    Attributes
    ----------
    careless
        The share of runs that are careless.
    slip
        The chance, at each step, that a careless run takes one whose turn has not come.
    """

    careless: float = Field(default=0, ge=0, le=1)
    slip: float = Field(default=0, ge=0, le=1)


class Memory(Checked):
    """What taking in new runs needs. Steps are written as their places in `steps`.

    Attributes
    ----------
    runs
        How many runs the sample stands for.
    sample
        Each distinct order of first occurrences in the sample, and how many runs have it.
    written
        The edges as they were saved, and whether each was enforced: a user's edits differ.
    pinned, deleted
        The edges that a user had added or changed, or deleted, by then.
    """

    runs: int = Field(default=0, ge=0, le=MOST_RUNS)
    steps: tuple[str, ...] = ()
    sample: dict[_Numbers, Annotated[int, Field(ge=1)]] = Field(default_factory=dict)
    written: dict[_Link, bool] = Field(default_factory=dict)
    pinned: tuple[_Link, ...] = ()
    deleted: tuple[_Link, ...] = ()

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if len(set(self.steps)) < len(self.steps):
            raise ValueError("it lists a step twice. Edit the edges only")
        if sum(self.sample.values()) > min(self.runs, MOST_SAMPLED_RUNS):
            raise ValueError("its sample has too many runs. Edit the edges only")
        if self.runs and not self.sample:
            raise ValueError("its sample is missing. Edit the edges only")
        for text in (*self.sample, *self.written, *self.pinned, *self.deleted):
            places = [int(number) for number in text.split()]
            if max(places) >= len(self.steps) or len(set(places)) < len(places):
                raise ValueError(f"{quoted(text)} does not fit its steps. Edit the edges only")
        return self

    def names(self, text: str) -> tuple[str, ...]:
        """The steps that a string of places stands for."""
        return tuple(self.steps[int(number)] for number in text.split())

    def pair(self, link: str) -> Pair:
        """The two steps of an edge."""
        before, after = self.names(link)
        return before, after


class Order(Checked):
    """Which step must come before which.

    Attributes
    ----------
    edges
        No learned edge is implied by others, except that an enforced edge stays if every path
        that implies it has an unenforced one. Users may add, delete and un-enforce edges.
    """

    edges: tuple[Edge, ...] = ()
    noise: Noise = Noise()
    memory: Memory = Memory()

    @model_validator(mode="after")
    def _can_be_followed(self) -> Self:
        seen: set[Pair] = set()
        for edge in self.edges:
            if edge.pair in seen:
                raise ValueError(
                    f"the edge from {quoted(edge.before)} to {quoted(edge.after)} is listed "
                    "twice. Delete one"
                )
            seen.add(edge.pair)
        if cycle := [quoted(step) for step in find_cycle(edge.pair for edge in self.edges)]:
            if len(cycle) > _LONGEST_CYCLE_SHOWN:
                cycle[_LONGEST_CYCLE_SHOWN // 2 : -_LONGEST_CYCLE_SHOWN // 2] = ["…"]
            raise ValueError(f"the edges form a cycle, {' before '.join(cycle)}. Delete one")
        return self

    def named(self) -> set[str]:
        """The steps that the edges name."""
        return {step for edge in self.edges for step in edge.pair}


@dataclass(frozen=True)
class Corrections:
    """A user's edits. In the dictionaries, each edge has whether it is enforced.

    Attributes
    ----------
    pinned
        The edges that the user added or changed.
    accepted
        All the edges in the user's file.
    """

    pinned: dict[Pair, bool]
    deleted: list[Pair]
    accepted: dict[Pair, bool]

    @classmethod
    def of(cls, order: Order) -> "Corrections":
        """The edits made to `order` since it was learned, and those that it remembers."""
        memory = order.memory
        now = {edge.pair: edge.enforced for edge in order.edges}
        written = {memory.pair(link): enforced for link, enforced in memory.written.items()}
        old = {memory.pair(link) for link in memory.pinned}
        pinned = {pair: on for pair, on in now.items() if pair in old or written.get(pair) != on}
        deleted = {*map(memory.pair, memory.deleted), *written} - set(now)
        return cls(pinned, sorted(deleted), now)

    def applied(self, learned: dict[Pair, bool]) -> dict[Pair, bool]:
        """The learned edges, changed wherever they disagree with the user."""
        if not self.pinned and not self.deleted:
            return learned
        deleted = set(self.deleted)
        edges = {pair: on for pair, on in learned.items() if pair not in deleted} | self.pinned
        while cycle := find_cycle(edges):
            unpinned = [pair for pair in pairwise(cycle) if pair not in self.pinned]
            del edges[min(unpinned, key=lambda pair: (pair in self.accepted, edges[pair]))]
        # New edges must not bring back, by a detour, what the user deleted or un-enforced.
        for pair in _last_hops(list(edges), self.deleted):
            if pair not in self.accepted:
                del edges[pair]
        relaxed = [pair for pair, on in self.pinned.items() if not on]
        for pair in _last_hops([pair for pair, on in edges.items() if on], relaxed):
            edges[pair] = self.accepted.get(pair, False)
        return edges


def _last_hops(edges: list[Pair], ends: list[Pair]) -> list[Pair]:
    """The last edge of every longer path that leads from the first to the second of `ends`."""
    names = sorted({step for pair in edges + ends for step in pair})
    place = {step: row for row, step in enumerate(names)}
    reach, wanted = (
        transitive_closure(adjacency_matrix(edges, place)),
        adjacency_matrix(ends, place),
    )
    return [(a, b) for a, b in edges if (reach[:, place[a]] & wanted[:, place[b]]).any()]


def edge_table(order: Order, steps: Iterable[str]) -> pl.DataFrame:
    """The transitively reduced edges: before, after, enforced, kept, broken and supported.

    START leads to each of `steps` that has no prerequisite, and END follows each that is none.
    Those rows constrain nothing, so they are not enforced and have no counts.
    """
    place = {step: row for row, step in enumerate(dict.fromkeys([*steps, *sorted(order.named())]))}
    graph = transitive_reduction(
        transitive_closure(adjacency_matrix((edge.pair for edge in order.edges), place))
    )
    has_earlier, has_later = graph.sum(0) > 0, graph.sum(1) > 0
    rows = [
        *(
            (START, _shown(step), False, None, None)
            for step, row in place.items()
            if not has_earlier[row]
        ),
        *(
            (*map(_shown, edge.pair), edge.enforced, edge.kept, edge.broken)
            for edge in order.edges
            if graph[place[edge.before], place[edge.after]]
        ),
        *(
            (_shown(step), END, False, None, None)
            for step, row in place.items()
            if not has_later[row]
        ),
    ]
    table = pl.DataFrame(rows, _SCHEMA, orient="row")
    # The runs chose these edges, so the sign tests allow for all that they could have chosen.
    kept, broken = (table[name].cast(pl.Float64).to_numpy() for name in ("kept", "broken"))
    p = adjust(betainc(kept, broken + 1, 0.5), control="fwer", tests=len(place) * (len(place) - 1))
    return table.with_columns(supported=pl.Series(p, nan_to_null=True) < LEVEL)


def _shown(step: str) -> str:
    """Keep a step that is itself called START or END apart from the two ends."""
    return f"{step} (step)" if step in (START, END) else step
