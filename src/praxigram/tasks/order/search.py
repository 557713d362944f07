"""Search for the order that explains the runs best."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from praxigram.numerics.arrays import Bools
from praxigram.tasks.order.evidence import Evidence
from praxigram.tasks.order.graphs import closure, direct, without_cycles
from praxigram.tasks.order.likelihood import Likelihood, Rates
from praxigram.tasks.order.sample import Sample

# Work tends to converge: each step feeds one later step. This is the log-prior lost for each
# successor more or fewer.
_FORK_COST = 2.0

_MOST_CLIMBING_STEPS = 120
# In comparisons of two steps: for scoring one graph, and for one climb. They are counted, not
# timed, so that the result is the same on any machine.
_SCORE_WORK = 400_000
_CLIMB_WORK = 400_000_000
_OVERHEAD_WORK = 60_000
_LEAST_GAIN = 1e-6

_Move = Callable[[Bools], Bools]


def best_order(sample: Sample, evidence: Evidence, random: np.random.Generator) -> Bools:
    """The transitively closed graph of the order.

    Hill-climbing starts from the likely pairs and from the pairs that no run breaks. With many
    steps, the likely pairs are the answer.
    """
    likely = _supported(evidence.likely, evidence.possible)
    if len(likely) > _MOST_CLIMBING_STEPS or not evidence.possible.any():
        return likely
    work = float(np.mean([len(order) ** 2 for order in sample.orders]))
    sample = sample.thinned(int(_SCORE_WORK / work), random)
    tries = int(_CLIMB_WORK / (work * len(sample.orders) + _OVERHEAD_WORK + len(likely) ** 3 / 4))
    unbroken = _supported(evidence.possible & (evidence.kept.T == 0), evidence.possible)
    starts = [likely] if np.array_equal(likely, unbroken) else [likely, unbroken]
    likelihood = Likelihood(sample)
    peaks = [_climb(start, likelihood, evidence.possible, tries) for start in starts]
    return max(peaks, key=lambda peak: peak[0])[1]


def _supported(pairs: Bools, possible: Bools) -> Bools:
    closed = closure(without_cycles(pairs))
    return closure(direct(closed) & possible)


def _climb(
    closed: Bools, likelihood: Likelihood, possible: Bools, tries: int
) -> tuple[float, Bools]:
    """Improve the graph and the noise in turn, until neither moves or `tries` graphs are scored."""

    def score(graph: Bools, rates: Rates) -> float:
        edges = direct(graph)
        if graph.diagonal().any() or (edges & ~possible).any():
            return -np.inf
        return likelihood.score(graph, rates) - _FORK_COST * int(np.abs(edges.sum(1) - 1).sum())

    rates, fitted = likelihood.prior, False
    best = score(closed, rates)
    while tries > 0:
        moves = list(_moves(closed, possible))[:tries]
        tries -= len(moves) + 1
        gains = np.array([score(move(closed), rates) for move in moves]) - best
        helpful = np.argsort(-gains.round(6), kind="stable")[: np.sum(gains > _LEAST_GAIN)]
        # The best move goes first. The others are kept if they still help after it.
        for index in helpful:
            changed = moves[index](closed)
            if (value := score(changed, rates)) > best + _LEAST_GAIN:
                closed, best = changed, value
        if len(helpful):
            fitted = False
        elif fitted:
            break
        else:
            rates, fitted = likelihood.fit(closed)[0], True
            best = score(closed, rates)
    return best, closed


def _moves(closed: Bools, possible: Bools) -> Iterator[_Move]:
    for before, after in np.argwhere(direct(closed)).tolist():
        for move in (_free, _cut, _postpone):
            yield partial(move, before, after)
    for before, after in np.argwhere(possible & ~closed & ~closed.T).tolist():
        yield partial(_add, before, after)


def _free(before: int, after: int, closed: Bools) -> Bools:
    """Let two neighbours come in either order, and keep all else."""
    graph = closed.copy()
    graph[before, after] = False
    return closure(graph)


def _cut(before: int, after: int, closed: Bools) -> Bools:
    """Delete an edge, and all that it implied."""
    graph = direct(closed)
    graph[before, after] = False
    return closure(graph)


def _postpone(before: int, after: int, closed: Bools) -> Bools:
    """Let a step feed the successors of the step that it fed."""
    graph = direct(closed)
    graph[before] |= graph[after]
    graph[before, after] = False
    return closure(graph)


def _add(before: int, after: int, closed: Bools) -> Bools:
    graph = closed.copy()
    graph[before, after] = True
    return closure(graph)
