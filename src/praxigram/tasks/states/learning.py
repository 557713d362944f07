"""Build the states from the prototypes, and align every other run into them."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats, Ints
from praxigram.tasks.sequences import MOST_STEP_NAMES, TaskRuns
from praxigram.tasks.states.graph import Graph
from praxigram.tasks.states.model import MOST_SUCCESSORS, State, States
from praxigram.tasks.states.search import END, START
from praxigram.tasks.steps import joined_timings, timings_by_code
from praxigram.wording import quoted

# Big-endian, so that bytes sort as the steps do on every machine.
_KEY = np.dtype(">u2")
_METHOD_SHARE = 0.03


def learn_states(
    runs: TaskRuns, prototypes: Sequence[int], *, earlier: States | None = None
) -> States:
    """Learn a task's hidden Markov model (Chen, Nakamura and Kondo, arXiv:2003.03025, 6.5).

    Parameters
    ----------
    prototypes
        Positions in `runs`, the best first. Each step of a prototype lies in a state of its own.
    earlier
        A model to add the runs to. It has its prototypes, so these are aligned like any run.

    Examples
    --------
    >>> states = learn_states(TaskRuns.of(["636737636", "6366737636"]), [0])
    >>> "".join(state.step for state in states.states), states.states[2].next
    ('636737636', {2: 1, 3: 2})
    """
    old = earlier.states if earlier else ()
    names = list(dict.fromkeys([*runs.steps, *(state.step for state in old)]))
    if len(names) > MOST_STEP_NAMES:
        raise InputError(
            f"With the earlier model, the task {quoted(runs.task)} has {len(names):,} different "
            f"steps, and at most {MOST_STEP_NAMES:,} can be modelled. Learn it afresh."
        )
    graph = Graph(names, earlier)
    nodes = _aligned(graph, runs, prototypes, earlier.runs if earlier else 0)
    return _described(graph, names, runs, nodes, old)


def _aligned(graph: Graph, runs: TaskRuns, prototypes: Sequence[int], done: int) -> Ints:
    """The node of every step of every run, after `done` others. Identical runs align once."""
    text, edges = runs.codes.astype(_KEY).tobytes(), (runs.bounds * _KEY.itemsize).tolist()
    keys = [text[begin:end] for begin, end in pairwise(edges)]
    copies = Counter(keys)
    best = [keys[run] for run in prototypes]
    leading = dict.fromkeys([*(() if done else best), *_methods(copies, best, done + len(runs))])
    usual = len(next(iter(leading))) if leading else int(np.median(np.diff(edges)))
    # Common runs and those of a usual length go first, so that odd ones find the paths laid.
    others = sorted(copies.keys() - leading, key=lambda k: (-copies[k], abs(len(k) - usual), k))
    queue = [*leading, *others]
    bounds = np.cumsum([0, *map(len, queue)]) // _KEY.itemsize
    codes = np.frombuffer(b"".join(queue), _KEY).astype(np.int64)
    paths = graph.absorb(codes, bounds, np.array([copies[key] for key in queue]), len(leading))
    begins = dict(zip(queue, bounds[:-1].tolist(), strict=True))
    shifts = np.array([begins[key] for key in keys]) - runs.bounds[:-1]
    places: Ints = np.arange(len(runs.codes)) + np.repeat(shifts, np.diff(runs.bounds))
    return paths[places]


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
    graph: Graph, names: Sequence[str], runs: TaskRuns, nodes: Ints, old: Sequence[State]
) -> States:
    moves, size = graph.arrays.moves, len(graph.step_of)
    run = runs.run_of_step
    comers = np.bincount(pl.Series(run * size + nodes).unique().to_numpy() % size, minlength=size)
    timings, before = timings_by_code(nodes, runs.seconds), dict(enumerate(old, 2))
    # A run that was searched again may have passed by a state that was made for it.
    order = np.array([node for node in graph.order if graph.arrays.visits[node]])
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
    return States(states=tuple(states))


def _commonest(counts: Floats) -> dict[int, int]:
    seen = np.flatnonzero(counts)
    kept = seen[np.argsort(-counts[seen], kind="stable")[:MOST_SUCCESSORS]]
    return {state: int(counts[state]) for state in sorted(kept.tolist())}
