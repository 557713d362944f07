"""Build the states from the prototypes, and align every other run into them.

A beam search finds each run's cheapest path through the growing graph: forward, back, or by a new
state.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.numerics.kernels import counted_kernel, subkernel
from praxigram.tasks.sequences import MOST_STEP_NAMES, TaskRuns
from praxigram.tasks.states.model import MOST_REPEATS, MOST_SUCCESSORS, State, States
from praxigram.tasks.steps import joined_timings, timings_by_code
from praxigram.wording import quoted

START, END = 0, 1
NEW = -1
"""In a path, a step that needs a state of its own."""
BEAM = 32
"""How many places are kept in mind at each step."""

# The paper's order of preference. A new state beats a jump ahead and back again.
_FORWARD, _BACK, _NEW = 1.0, 1.5, 2.0
_SEEN = 0.8
_FAR, _HALF_FAR = 0.2, 5
# A prototype goes back only where the model has no room for another state.
_PROTOTYPE_BACK = 1e3

MOST_PER_STEP = 24
"""The most states that one step may have."""

# Big-endian, so that bytes sort as the steps do on every machine.
_KEY = np.dtype(">u2")
_METHOD_SHARE = 0.03


class Arrays(NamedTuple):
    """A graph whose nodes are START, END and then the states in the order of their making.

    Attributes
    ----------
    rank, visits
        (nodes,): the place in the task's order, and how often runs came there.
    moves
        (nodes, nodes): how often each move was made.
    nodes
        (steps, most states of a step): each step's nodes in the task's order, padded with START.
    room
        (steps,): whether the step may have another state.
    """

    rank: Ints
    visits: Floats
    moves: Floats
    nodes: Ints
    room: Bools


# A call may stop at any run, so this counts all that are left, and a few places for each step.
@counted_kernel(lambda _, codes, bounds, __, first, *___: 4 * int(len(codes) - bounds[first]))
def align_runs(
    graph: Arrays,
    codes: Ints,
    bounds: Ints,
    weights: Ints,
    first: int,
    prototypes: int,
    paths: Ints,
    trail: Ints,
    costs: Floats,
) -> int:
    """Align and count runs from `first` on, and stop at one that needs a new state.

    Returns that run's number, or else the number of runs. Nodes go to `paths`, beside `codes`.
    A whole run is passed over if its path is there already. `trail` is room for (longest run + 1,
    BEAM, 3) numbers, and `costs` for (2, BEAM).
    """
    for run in range(first, len(weights)):
        path = paths[bounds[run] : bounds[run + 1]]
        steps = codes[bounds[run] : bounds[run + 1]]
        if path[0] == START and _search(graph, steps, run < prototypes, path, trail, costs):
            return run
        here = START
        for time in range(len(path) + 1):
            there = path[time] if time < len(path) else END
            graph.visits[here] += weights[run]
            graph.moves[here, there] += weights[run]
            here = there
    return len(weights)


@subkernel
def _search(
    graph: Arrays, steps: Ints, prototype: bool, path: Ints, trail: Ints, costs: Floats
) -> bool:
    """Fill `path` by dynamic programming, and say whether it has a new state.

    A slot of `trail` holds the last old node reached, the slot before it, and the node or NEW.
    """
    trail[0, 0, 0], costs[0, 0], width = START, 0.0, 1
    for time in range(len(steps)):
        before, after = costs[time % 2], costs[1 - time % 2]
        width = _extend(
            graph, steps[time], prototype, trail[time], before[:width], trail[time + 1], after
        )
    last = costs[len(steps) % 2, :width]
    slot, _ = _cheapest(graph, trail[len(steps)], last, END, prototype)
    grows = False
    for time in range(len(steps), 0, -1):
        path[time - 1], slot = trail[time, slot, 2], trail[time, slot, 1]
        grows = grows or path[time - 1] == NEW
    return grows


@subkernel
def _extend(
    graph: Arrays, step: int, prototype: bool, slots: Ints, costs: Floats, out: Ints, totals: Floats
) -> int:
    """Fill `out` and `totals` with the places after one more step, and give their number."""
    width = 0
    for node in graph.nodes[step]:
        if node == START:
            break
        slot, totals[width] = _cheapest(graph, slots, costs, node, prototype)
        out[width, 0], out[width, 1], out[width, 2] = node, slot, node
        width += 1
    if not graph.room[step]:
        return width
    earliest = graph.rank[graph.nodes[step, 0] if width else END]
    for slot in range(len(costs)):
        here, total = slots[slot, 0], costs[slot] + _NEW
        if not prototype and earliest <= graph.rank[here]:
            continue
        rival = _rival(out, totals, width, here)
        if rival == width or total < totals[rival]:
            out[rival, 0], out[rival, 1], out[rival, 2], totals[rival] = here, slot, NEW, total
            width = max(width, rival + 1)
    return width


@subkernel
def _rival(slots: Ints, totals: Floats, width: int, node: int) -> int:
    """The slot that is at `node` already, or else a free one, or else the dearest."""
    dearest = 0
    for slot in range(width):
        if slots[slot, 0] == node:
            return slot
        if totals[slot] > totals[dearest]:
            dearest = slot
    return width if width < BEAM else dearest


@subkernel
def _cheapest(
    graph: Arrays, slots: Ints, costs: Floats, node: int, prototype: bool
) -> tuple[int, float]:
    """The slot from which `node` is reached most cheaply, and the cost of all the way."""
    best, least = 0, np.inf
    for slot in range(len(costs)):
        here = slots[slot, 0]
        gap = graph.rank[node] - graph.rank[here]
        cost = _FORWARD if gap > 0 else _BACK
        if graph.moves[here, node]:
            cost *= _SEEN * (1 - graph.moves[here, node] / graph.visits[here])
        else:
            cost += _FAR * abs(gap) / (abs(gap) + _HALF_FAR)
        if prototype and gap <= 0:
            cost += _PROTOTYPE_BACK
        if costs[slot] + cost < least:
            best, least = slot, costs[slot] + cost
    return best, least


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


def learn_states(
    runs: TaskRuns,
    prototypes: Sequence[int],
    *,
    main: Sequence[str] = (),
    earlier: States | None = None,
) -> States:
    """Learn a task's hidden Markov model (Chen, Nakamura and Kondo, arXiv:2003.03025, 6.5).

    Parameters
    ----------
    prototypes
        Positions in `runs`, the best first. Each step of a prototype lies in a state of its own.
    main
        The steps of the main path, which is laid down first. Otherwise the first prototype is.
    earlier
        A model to add the runs to. It has its prototypes, so these are aligned like any run.

    Examples
    --------
    >>> states = learn_states(TaskRuns.of(["636737636", "6366737636"]), [0])
    >>> "".join(state.step for state in states.states), states.states[2].next
    ('636737636', {2: 1, 3: 2})
    """
    old = earlier.states if earlier else ()
    names = list(dict.fromkeys([*runs.steps, *(state.step for state in old), *main]))
    if len(names) > MOST_STEP_NAMES:
        raise InputError(
            f"With the earlier model, the task {quoted(runs.task)} has {len(names):,} different "
            f"steps, and at most {MOST_STEP_NAMES:,} can be modelled. Learn it afresh."
        )
    graph = Graph(names, earlier)
    code = {name: number for number, name in enumerate(names)}
    path = np.array([code[step] for step in main]) if main else runs[prototypes[0]]
    nodes, path = _aligned(graph, runs, prototypes, path, earlier.runs if earlier else 0)
    return _described(graph, names, runs, nodes, path, old)


def _aligned(
    graph: Graph, runs: TaskRuns, prototypes: Sequence[int], main: Ints, done: int
) -> tuple[Ints, Ints]:
    """The node of each step of the runs, after `done` others, and of each step of the main path.

    Identical runs align once.
    """
    text, edges = runs.codes.astype(_KEY).tobytes(), (runs.bounds * _KEY.itemsize).tolist()
    keys = [text[begin:end] for begin, end in pairwise(edges)]
    copies = Counter(keys)
    best = [keys[run] for run in prototypes]
    first, methods = main.astype(_KEY).tobytes(), _methods(copies, best, done + len(runs))
    leading, usual = dict.fromkeys([first, *(() if done else best), *methods]), len(first)
    # Common runs and those of a usual length go first, so that odd ones find the paths laid.
    others = sorted(copies.keys() - leading, key=lambda k: (-copies[k], abs(len(k) - usual), k))
    queue = [*leading, *others]
    bounds = np.cumsum([0, *map(len, queue)]) // _KEY.itemsize
    codes = np.frombuffer(b"".join(queue), _KEY).astype(np.int64)
    paths = graph.absorb(codes, bounds, np.array([copies[key] for key in queue]), len(leading))
    begins = dict(zip(queue, bounds[:-1].tolist(), strict=True))
    shifts = np.array([begins[key] for key in keys]) - runs.bounds[:-1]
    places: Ints = np.arange(len(runs.codes)) + np.repeat(shifts, np.diff(runs.bounds))
    return paths[places], paths[: len(main)]


def _methods(copies: Counter[bytes], prototypes: Sequence[bytes], total: int) -> list[bytes]:
    """The common runs that only reorder a prototype's steps: other methods, not steps redone."""
    bags = [Counter(np.frombuffer(key, _KEY).tolist()) for key in prototypes]
    common = (key for key, count in copies.items() if count >= max(2, _METHOD_SHARE * total))
    return [
        key
        for key in sorted(common, key=lambda key: (-copies[key], key))
        if any(Counter(np.frombuffer(key, _KEY).tolist()) <= bag for bag in bags)
    ]


def _described(
    graph: Graph,
    names: Sequence[str],
    runs: TaskRuns,
    nodes: Ints,
    main: Ints,
    old: Sequence[State],
) -> States:
    moves, size = graph.arrays.moves, len(graph.step_of)
    run = runs.run_of_step
    comers = np.bincount(pl.Series(run * size + nodes).unique().to_numpy() % size, minlength=size)
    timings, before = timings_by_code(nodes, runs.seconds), dict(enumerate(old, 2))
    # A run that was searched again may have passed by a state that was made for it.
    order = np.array([node for node in graph.order if graph.arrays.visits[node] or node in main])
    states = []
    for node in order.tolist():
        was = before.get(node)
        states.append(
            State(
                step=names[graph.step_of[node]],
                runs=int(comers[node]) + (was.runs if was else 0),
                visits=int(graph.arrays.visits[node]),
                starts=int(moves[START, node]),
                ends=int(moves[node, END]),
                next=_commonest(moves[node, order]),
                seconds=joined_timings(was.seconds if was else None, timings.get(node)),
            )
        )
    number = {node: place for place, node in enumerate(order.tolist())}
    return States(states=tuple(states), main=tuple(number[node] for node in main.tolist()))


def _commonest(counts: Floats) -> dict[int, int]:
    seen = np.flatnonzero(counts)
    kept = seen[np.argsort(-counts[seen], kind="stable")[:MOST_SUCCESSORS]]
    return {state: int(counts[state]) for state in sorted(kept.tolist())}
