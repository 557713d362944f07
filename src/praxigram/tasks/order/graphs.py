"""Directed graphs. In a matrix, `graph[a, b]` says that step a comes before step b."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

import numpy as np
from scipy.sparse.csgraph import connected_components

from praxigram.numerics.arrays import Bools

Pair = tuple[str, str]


def closure(graph: Bools) -> Bools:
    """The graph with every edge that its paths imply."""
    while (further := _two_hops(graph) & ~graph).any():
        graph = graph | further
    return graph


def direct(closed: Bools) -> Bools:
    """The edges of a transitively closed graph that no path implies."""
    return closed & ~_two_hops(closed)


def without_cycles(graph: Bools) -> Bools:
    """Within each knot of cycles, keep the edges that lead from earlier steps to later ones."""
    _, knot = connected_components(graph, connection="strong")
    together = knot[:, None] == knot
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


def as_matrix(pairs: Iterable[Pair], place: dict[str, int]) -> Bools:
    """The graph of named pairs, given each name's row."""
    graph = np.zeros((len(place), len(place)), np.bool_)
    for before, after in pairs:
        graph[place[before], place[after]] = True
    return graph


def _two_hops(graph: Bools) -> Bools:
    # NumPy multiplies floats with BLAS and booleans without. These sums are exact.
    numbers = graph.astype(np.float32)
    return numbers @ numbers > 0
