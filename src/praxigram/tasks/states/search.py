"""The cheapest way of a run through a growing graph: forward, back, or by a new state."""

from typing import NamedTuple

import numpy as np

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.numerics.kernels import kernel, subkernel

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


@kernel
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
