"""The graph of states while it grows."""

from collections.abc import Sequence

import numpy as np

from praxigram.numerics.arrays import Ints
from praxigram.tasks.states.model import MOST_REPEATS, States
from praxigram.tasks.states.search import BEAM, END, NEW, START, Arrays, align_runs

MOST_PER_STEP = 24
"""The most states that one step may have."""


class Graph:
    """States and counts, over steps that are numbered as in `names`.

    Attributes
    ----------
    order
        The nodes of the states, in the task's order. Those of `earlier` are numbered from 2.
    step_of
        The step of each node.
    """

    def __init__(self, names: Sequence[str], earlier: States | None) -> None:
        old = earlier.states if earlier else ()
        codes = {name: code for code, name in enumerate(names)}
        self.step_of = [-1, -1, *(codes[state.step] for state in old)]
        self.order = list(range(2, len(self.step_of)))
        self._counts = np.bincount(np.array(self.step_of[2:], np.int64), minlength=len(names))
        self._repeats = len(old) - int(np.count_nonzero(self._counts))
        size = 2 + len(names) + MOST_REPEATS
        self.arrays = Arrays(
            rank=np.zeros(size, np.int64),
            visits=np.zeros(size),
            moves=np.zeros((size, size)),
            nodes=np.zeros((len(names), MOST_PER_STEP), np.int64),
            room=np.ones(len(names), np.bool_),
        )
        moves, visits = self.arrays.moves, self.arrays.visits
        for node, state in enumerate(old, 2):
            moves[START, node], moves[node, END] = state.starts, state.ends
            moves[node, [to + 2 for to in state.next]] = list(state.next.values())
            visits[node] = state.visits
        visits[START] = moves[START].sum()
        self._index()

    def absorb(self, codes: Ints, bounds: Ints, weights: Ints, prototypes: int) -> Ints:
        """Align runs in turn, the first `prototypes` as such, and give the node of each step."""
        paths = np.zeros_like(codes)
        trail = np.zeros((np.diff(bounds).max() + 1, BEAM, 3), np.int64)
        costs = np.zeros((2, BEAM))
        run = 0
        while True:
            run = align_runs(
                self.arrays, codes, bounds, weights, run, prototypes, paths, trail, costs
            )
            if run == len(weights):
                return paths
            span = slice(bounds[run], bounds[run + 1])
            self._grow(codes[span], paths[span], prototype=run < prototypes)

    def _grow(self, steps: Ints, path: Ints, *, prototype: bool) -> None:
        """Make the states that `path` asks for. If any is refused, have it searched again."""
        made: set[int] = set()
        here = START
        for time, step in enumerate(steps.tolist()):
            if path[time] == NEW:
                if not self._has_room(step) or (step in made and not prototype):
                    continue
                made.add(step)
                path[time] = self._add(step, after=here)
            here = int(path[time])
        if NEW in path:
            path[:] = START
        self._index()

    def _has_room(self, step: int) -> bool:
        count = self._counts[step]
        return bool(count == 0 or (count < MOST_PER_STEP and self._repeats < MOST_REPEATS))

    def _add(self, step: int, *, after: int) -> int:
        node = len(self.step_of)
        self.order.insert(0 if after == START else self.order.index(after) + 1, node)
        self.step_of.append(step)
        self._repeats += bool(self._counts[step])
        self._counts[step] += 1
        return node

    def _index(self) -> None:
        rank, _, _, nodes, room = self.arrays
        order = np.array(self.order, np.int64)
        rank[order], rank[END] = np.arange(1, len(order) + 1), len(order) + 1
        steps = np.array(self.step_of)[order]
        by_step = np.argsort(steps, kind="stable")
        steps, order = steps[by_step], order[by_step]
        places = np.arange(len(steps)) - np.searchsorted(steps, steps)
        # Only a model that was edited by hand has more.
        fits = places < MOST_PER_STEP
        nodes[steps[fits], places[fits]] = order[fits]
        room[:] = self._counts < (MOST_PER_STEP if self._repeats < MOST_REPEATS else 1)
