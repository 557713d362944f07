"""Carry a user's edits of the edges over to an order that is learned anew."""

from dataclasses import dataclass
from itertools import pairwise

from praxigram.tasks.order.graphs import Pair, as_matrix, closure, find_cycle
from praxigram.tasks.order.saved import Order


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
    reach, wanted = closure(as_matrix(edges, place)), as_matrix(ends, place)
    return [(a, b) for a, b in edges if (reach[:, place[a]] & wanted[:, place[b]]).any()]
