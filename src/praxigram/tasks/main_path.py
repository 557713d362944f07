"""The main path of a task, and the choices and loops that lead off it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter

import numpy as np
import polars as pl
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from praxigram.numerics.arrays import Bools, Floats
from praxigram.tasks.following.tables import compiled
from praxigram.tasks.mistakes import slips_of
from praxigram.tasks.model import TaskModel
from praxigram.tasks.order.model import strongly_connected
from praxigram.tasks.sequences import TaskRuns

# The limits were set by judgement. Under this share of the cases, a thing is taken for a slip.
_RARE = 0.05
# A step is in a loop if this share of the runs that have it go round more often than the usual.
_LOOPING = 0.15
# The sides of a choice together cover this share of the runs.
_COVERED = 0.7
_MOST_STEPS = 200
_BRANCHES = pl.Schema({"kind": pl.String(), "steps": pl.List(pl.String), "runs": pl.Int64()})


def main_path(model: TaskModel) -> list[str]:
    """The medoid of the recorded ways, by edit distance, among those without a mistake.

    Ways that begin as most runs do come first. With a manual, it is the right order that is
    nearest to the runs; and if no run keeps a manual's rules, the medoid put into their order.
    """
    tables, manual = compiled(model), model.manual
    ways = tables.orders or tables.ways
    if not ways:
        return list(tables.names[:1])
    distances = cdist(ways, tables.ways, scorer=Levenshtein.distance, dtype=np.int32)
    spread = distances @ tables.weights
    starts: Counter[str] = Counter()
    for state in model.states.states:
        starts[state.step] += state.starts
    named = [[tables.names[step] for step in way] for way in ways]
    taken = distances.min(axis=1, initial=1) == 0
    ranked = sorted(range(len(ways)), key=lambda n: (not taken[n], -starts[named[n][0]], spread[n]))
    if not tables.orders:
        for way in ranked:
            if not slips_of(model, named[way], tolerant=False):
                return named[way]
    best = named[ranked[0]]
    return _in_order(model, best) if manual and manual.rules else best


def _in_order(model: TaskModel, way: Sequence[str]) -> list[str]:
    """The steps of `way`, each after all that it needs."""
    tables = compiled(model)
    codes = np.array([tables.number[step] for step in way])
    wanted = tables.needed | tables.requires[:, codes].any(axis=1)
    wanted[codes] = True
    steps = dict.fromkeys([*codes.tolist(), *np.flatnonzero(wanted).tolist()])
    earlier = {step: np.flatnonzero(tables.precedes[:, step] & wanted).tolist() for step in steps}
    return [tables.names[step] for step in TopologicalSorter(earlier).static_order()]


def branch_table(runs: TaskRuns) -> pl.DataFrame:
    """The choices and loops, from the footprint of the directly-follows graph.

    Returns
    -------
    polars.DataFrame
        kind, steps (a list, the commonest first), runs and share (of all runs). A "choice" is
        between steps that stand in each other's place, and its runs have one of them. A "loop"
        has steps that are done a varying number of times, and its runs go round again.

    Examples
    --------
    >>> runs = TaskRuns.of(["abdz", "acdz", "abdrcdz", "acdrbdrbdz", "abdz"])
    >>> [(kind, "".join(steps), n) for kind, steps, n, _ in branch_table(runs).rows()]
    [('choice', 'bc', 5), ('loop', 'dbcr', 2)]
    """
    rows = [
        (kind, [runs.steps[step] for step in steps], count)
        for kind, steps, count in (_branches(runs) if len(runs.steps) <= _MOST_STEPS else ())
    ]
    return pl.DataFrame(rows, _BRANCHES, orient="row").with_columns(
        share=pl.col("runs") / len(runs)
    )


def _branches(runs: TaskRuns) -> Iterator[tuple[str, list[int], int]]:
    size = len(runs.steps)
    counts = np.zeros((len(runs), size), np.int32)
    np.add.at(counts, (runs.run_of_step, runs.codes), 1)
    # The last row and column stand for the start and the end of a run.
    path = np.insert(runs.codes, runs.bounds, size)
    moves = np.zeros((size + 1, size + 1))
    np.add.at(moves, (path[:-1], path[1:]), 1)
    has, visits = counts > 0, counts.sum(axis=0)
    usual = np.array([np.bincount(times[times > 0]).argmax() for times in counts.T])
    again = counts > usual
    varying = again.sum(axis=0) >= np.maximum(_LOOPING * has.sum(axis=0), 2)
    returning = _returning(runs, varying)
    # Steps of a loop may share a run, in different rounds.
    rounds = np.asarray(~(again[:, varying].any(axis=1) | has[:, returning].any(axis=1)))
    commonest = np.argsort(-visits, kind="stable").tolist()
    choices = list(_choices(has, rounds, moves, commonest))
    for sides in choices:
        yield "choice", sides, int(has[:, sides].any(axis=1).sum())
    looping = varying | returning
    for sides in choices:
        looping[sides] |= looping[sides].any() or _between(moves, sides, looping)
    loop_of = strongly_connected((moves[:-1, :-1] > 0) & np.outer(looping, looping)).argmax(axis=1)
    for loop in dict.fromkeys(loop_of[varying].tolist()):
        steps = [step for step in commonest if loop_of[step] == loop]
        count = int(again[:, varying & (loop_of == loop)].any(axis=1).sum())
        if count >= _LOOPING * len(runs):
            yield "loop", steps, count


def _between(moves: Floats, steps: list[int], looping: Bools) -> bool:
    """Whether these steps are mostly left for a loop, and are reached from it too."""
    onward = moves[steps, :-1][:, looping].sum() > moves[steps].sum() / 2
    return bool(onward and moves[:-1][looping][:, steps].any())


def _returning(runs: TaskRuns, varying: Bools) -> Bools:
    """The steps that send a run back: they all but always lie between two turns of a loop."""
    inside = np.zeros(len(runs.codes) + 1, np.int64)
    at = np.flatnonzero(varying[runs.codes])
    keys = runs.run_of_step[at] * len(varying) + runs.codes[at]
    order = np.argsort(keys, kind="stable")
    same = keys[order][1:] == keys[order][:-1]
    np.add.at(inside, at[order][:-1][same] + 1, 1)
    np.add.at(inside, at[order][1:][same], -1)
    within = np.bincount(runs.codes, inside.cumsum()[:-1] > 0, len(varying))
    visits = np.bincount(runs.codes, minlength=len(varying))
    return np.asarray((within >= (1 - _RARE) * visits) & (visits > 1) & ~varying)


def _choices(has: Bools, rounds: Bools, moves: Floats, commonest: list[int]) -> Iterator[list[int]]:
    """Groups of steps that share neighbours, but neither a move nor a run of one round."""
    into, out_of = (
        (m >= _RARE * m.sum(axis=1, keepdims=True)).astype(np.float32) for m in (moves.T, moves)
    )
    alike = ((into @ into.T > 0) & (out_of @ out_of.T > 0))[:-1, :-1]
    fewer = np.minimum.outer(*[moves.sum(axis=1)[:-1]] * 2)
    apart = alike & ((moves + moves.T)[:-1, :-1] <= _RARE * fewer) & (fewer > 1)
    apart &= _exclusive(has) | _exclusive(has[rounds])
    free = list(commonest)
    while free:
        sides = [free.pop(0)]
        for step in free:
            if apart[step, sides].all():
                sides.append(step)
        if len(sides) > 1 and has[:, sides].any(axis=1).mean() >= _COVERED:
            free = [step for step in free if step not in sides]
            yield sides


def _exclusive(has: Bools) -> Bools:
    together = has.T.astype(np.float32) @ has.astype(np.float32)
    fewer = np.minimum.outer(together.diagonal(), together.diagonal())
    return np.asarray((together <= _RARE * fewer) & (fewer > 0))
