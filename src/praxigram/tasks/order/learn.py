"""Learn a partial order by hill-climbing on the likelihood of the runs.

A run takes its next step evenly from those whose prerequisites are done. Now and then it slips,
and takes one of the others. A careful run hardly ever does; a careless run, at a rate to be found.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.numerics.kernels import counted_kernel
from praxigram.tasks.order.evidence import Evidence, Sample, draw_sample, weigh_pairs
from praxigram.tasks.order.model import (
    MOST_RUNS,
    Corrections,
    Edge,
    Memory,
    Noise,
    Order,
    Pair,
    transitive_closure,
    transitive_reduction,
    without_cycles,
)
from praxigram.tasks.sequences import TaskRuns

_CAREFUL_SLIP = 0.0005
# Weak priors, each a mean and the number of observations that it is worth.
_SLIP, _SLIP_WEIGHT = 0.1, 50.0
_CARELESS_IF_SKIPPING, _CARELESS_WEIGHT = 0.7, 8.0
# Past this, "an order that is mostly ignored" would explain runs that have none.
_MOST_SLIP = 0.3
_EM_ITERATIONS, _EM_CHANGE = 100, 1e-9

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
_CELLS_AT_ONCE = 2**18

# The moves: let two neighbours come in either order, and keep all else; delete an edge, and all
# that it implied; let a step feed the successors of the step that it fed; add an edge.
_FREE, _CUT, _POSTPONE, _ADD = range(4)


def learn_order(
    runs: TaskRuns,
    *,
    earlier: Order | None = None,
    enforce: bool = True,
    overrule: Callable[[dict[Pair, bool]], dict[Pair, bool]] = dict,
    seed: int = 0,
) -> Order:
    """Learn the order of a task's steps, and how noisy its runs are, from first occurrences.

    Parameters
    ----------
    earlier
        An order to which `runs` are added. A user's edits of its edges are kept.
    enforce
        Whether firm edges become rules. If not, they only describe the runs.
    overrule
        Changes the learned edges, as a manual does, before the user's edits are applied.
    seed
        Chooses the sample, if there are over 2,000 runs or 40,000 first occurrences.

    Examples
    --------
    >>> order = learn_order(TaskRuns.of(["abcd", "acbd"] * 10))
    >>> [edge.before + edge.after for edge in order.edges if edge.enforced]
    ['ab', 'ac', 'bd', 'cd']
    """
    earlier = earlier or Order()
    random = np.random.default_rng([seed, earlier.memory.runs])
    sample = draw_sample(runs, earlier.memory, random)
    evidence = weigh_pairs(sample)
    closed = best_order(sample, evidence, random)
    # Reduced by themselves, so that a doubtful step between two others does not unlink them.
    enforced = transitive_reduction(transitive_closure(closed & evidence.firm & enforce))
    drawn = np.argwhere(transitive_reduction(closed) | enforced).tolist()
    learned = {(sample.steps[a], sample.steps[b]): bool(enforced[a, b]) for a, b in drawn}
    corrections = Corrections.of(earlier)
    edges = corrections.applied(overrule(learned))

    place = {step: code for code, step in enumerate(sample.steps)}
    depth = dict(zip(sample.steps, closed.sum(0).tolist(), strict=True))

    def kept(a: str, b: str) -> int:
        return int(evidence.kept[place[a], place[b]]) if a in place and b in place else 0

    return Order(
        edges=tuple(
            Edge(before=a, after=b, enforced=edges[a, b], kept=kept(a, b), broken=kept(b, a))
            for a, b in sorted(edges, key=lambda pair: (depth.get(pair[0], 0), pair))
        ),
        noise=Likelihood(sample).fit(closed)[1] if closed.any() else Noise(),
        memory=_memory(earlier.memory.runs + len(runs), sample, edges, corrections),
    )


def _memory(runs: int, sample: Sample, edges: dict[Pair, bool], corrections: Corrections) -> Memory:
    named = sorted({step for pair in (*edges, *corrections.deleted) for step in pair})
    place = {step: code for code, step in enumerate(dict.fromkeys([*sample.steps, *named]))}

    def written(steps: Iterable[str]) -> str:
        return " ".join(str(place[step]) for step in steps)

    orders = (" ".join(map(str, order.tolist())) for order in sample.orders)
    return Memory(
        runs=min(runs, MOST_RUNS),
        steps=tuple(place),
        sample=dict(zip(orders, sample.counts.tolist(), strict=True)),
        written={written(pair): enforced for pair, enforced in edges.items()},
        pinned=tuple(map(written, corrections.pinned)),
        deleted=tuple(map(written, corrections.deleted)),
    )


@dataclass(frozen=True)
class Rates:
    """A careless run's slip rate, and the careless share of complete and of skipping runs."""

    slip: float
    careless: Floats


class Likelihood:
    """Scores transitively closed graphs against one sample."""

    def __init__(self, sample: Sample) -> None:
        self._codes = np.concatenate(sample.orders)
        self._bounds = np.cumsum([0, *map(len, sample.orders)])
        self._counts = sample.counts
        self._logs = np.log(np.arange(len(sample.steps) + 1).clip(1))
        usual = 2 * sample.support() >= sample.counts.sum()
        skipping = np.add.reduceat(usual[self._codes], self._bounds[:-1]) < usual.sum()
        self._skipping = skipping.astype(np.int64)
        # Where many runs skip steps, the complete ones are less to be trusted too.
        if_complete = np.clip(0.8 * np.average(skipping, weights=sample.counts), 0.02, 0.5)
        self.prior = Rates(_SLIP, np.array([if_complete, _CARELESS_IF_SKIPPING]))

    def scores(self, graphs: Bools, rates: Rates) -> Floats:
        """For each graph, the log-likelihood of the runs plus the log-prior of the rates."""
        choices, held, slips = self.tally(graphs)
        runs = np.logaddexp(*self._by_kind(held, slips, rates)) - choices
        prior = _SLIP_WEIGHT * _log_beta(rates.slip, _SLIP)
        prior += _CARELESS_WEIGHT * _log_beta(rates.careless, self.prior.careless)
        return np.asarray((runs * self._counts).sum(axis=1) + prior)

    def fit(self, closed: Bools) -> tuple[Rates, Noise]:
        """The rates that suit a graph best, by expectation-maximisation, and their summary."""
        _, held, slips = self.tally(closed[None])[:, 0]
        rates, runs = self.prior, np.bincount(self._skipping, self._counts, 2)
        for _ in range(_EM_ITERATIONS):
            careful, careless = self._by_kind(held, slips, rates)
            weights = self._counts * expit(careless - careful)
            slipped, chances = (weights * slips).sum(), (weights * (held + slips)).sum()
            slip = (slipped + _SLIP_WEIGHT * _SLIP) / (chances + _SLIP_WEIGHT)
            found = np.bincount(self._skipping, weights, 2) + _CARELESS_WEIGHT * self.prior.careless
            last, rates = (
                rates,
                Rates(min(float(slip), _MOST_SLIP), found / (runs + _CARELESS_WEIGHT)),
            )
            if (
                abs(rates.slip - last.slip) + np.abs(rates.careless - last.careless).sum()
                < _EM_CHANGE
            ):
                break
        share = float(weights.sum() / runs.sum())
        return rates, Noise(careless=round(share, 3), slip=round(rates.slip, 3))

    def tally(self, graphs: Bools) -> Floats:
        """(3, graphs, orders): the summed log of the choices; chances to slip let pass; slips."""
        tallies = np.zeros((len(graphs), 3, len(self._counts)))
        work = np.zeros((3, graphs.shape[1]), np.int64)
        for needs, out in zip(graphs.mT.copy(), tallies, strict=True):
            _tally(self._codes, self._bounds, needs, self._logs, work, out)
        return tallies.swapaxes(0, 1)

    def _by_kind(self, held: Floats, slips: Floats, rates: Rates) -> tuple[Floats, Floats]:
        careful = held * np.log1p(-_CAREFUL_SLIP) + slips * np.log(_CAREFUL_SLIP)
        careless = held * np.log1p(-rates.slip) + slips * np.log(rates.slip)
        share = rates.careless[self._skipping]
        return careful + np.log1p(-share), careless + np.log(share)


def _log_beta(rate: Floats | float, mean: Floats | float) -> float:
    return float(np.sum(mean * np.log(rate) + (1 - mean) * np.log1p(-rate)))


# Most comparisons of two steps end at once, so four count as one element.
@counted_kernel(lambda codes, bounds, *_: int(np.square(np.diff(bounds)).sum()) // 4 + len(codes))
def _tally(codes: Ints, bounds: Ints, needs: Bools, logs: Floats, work: Ints, out: Floats) -> None:
    """Replay each run. Only its own steps count, so a skipped step blocks nothing.

    `clear[j]` is the turn from which the run's j-th step blocks no other, and `opened[i]` the
    number of steps that become available at turn i. A step taken too early never does.
    """
    clear, opened, slipped = work[0], work[1], work[2]
    for run in range(len(bounds) - 1):
        first, length = bounds[run], bounds[run + 1] - bounds[run]
        for turn in range(length):
            clear[turn], opened[turn] = turn + 1, 0
        for turn in range(length):
            step, ready, overtaken, last = codes[first + turn], 0, 0, 0
            for other in range(length):
                if needs[step, codes[first + other]]:
                    if clear[other] > ready:
                        ready = clear[other]
                    if other > turn:
                        overtaken, last = overtaken + 1, other
            slipped[turn] = ready > turn
            if ready <= turn:
                opened[ready] += 1
            elif overtaken == 1:
                # One step put off is one slip, however many later steps needed it.
                clear[last] = turn + 1
        available = 0
        for turn in range(length):
            available += opened[turn]
            blocked = length - turn - available
            if slipped[turn]:
                out[0, run] += logs[blocked]
                out[2, run] += 1
            else:
                out[0, run] += logs[available]
                out[1, run] += blocked > 0
                available -= 1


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
    peaks = [_hill_climb(start, likelihood, evidence.possible, tries) for start in starts]
    return max(peaks, key=lambda peak: peak[0])[1]


def _supported(pairs: Bools, possible: Bools) -> Bools:
    closed = transitive_closure(without_cycles(pairs))
    return transitive_closure(transitive_reduction(closed) & possible)


def _hill_climb(
    closed: Bools, likelihood: Likelihood, possible: Bools, tries: int
) -> tuple[float, Bools]:
    """Improve the graph and the noise in turn, until neither moves or `tries` graphs are scored."""

    def scores(graphs: Bools) -> Floats:
        edges = transitive_reduction(graphs)
        valid = ~(graphs.diagonal(0, 1, 2).any(1) | (edges & ~possible).any((1, 2)))
        found = np.full(len(graphs), -np.inf)
        forks = np.abs(edges[valid].sum(2) - 1).sum(1)
        found[valid] = likelihood.scores(graphs[valid], rates) - _FORK_COST * forks
        return found

    rates, fitted = likelihood.prior, False
    (best,) = scores(closed[None])
    while tries > 0:
        moves = _moves(closed, possible)[:tries]
        tries -= len(moves) + 1
        blocks = np.array_split(moves, 1 + len(moves) * closed.size // _CELLS_AT_ONCE)
        gains = np.concatenate([scores(_moved(closed, some)) for some in blocks]) - best
        helpful = np.argsort(-gains.round(6), kind="stable")[: np.sum(gains > _LEAST_GAIN)]
        # The best move goes first. The others are kept if they still help after it.
        for index in helpful:
            changed = _moved(closed, moves[index, None])
            if (value := scores(changed)[0]) > best + _LEAST_GAIN:
                closed, best = changed[0], value
        if len(helpful):
            fitted = False
        elif fitted:
            break
        else:
            rates, fitted = likelihood.fit(closed)[0], True
            (best,) = scores(closed[None])
    return best, closed


def _moves(closed: Bools, possible: Bools) -> Ints:
    """A row for each move: its kind, and the steps before and after."""
    edges = np.argwhere(transitive_reduction(closed))
    unordered = np.argwhere(possible & ~closed & ~closed.T)
    kinds = np.r_[np.tile([_FREE, _CUT, _POSTPONE], len(edges)), np.full(len(unordered), _ADD)]
    return np.column_stack([kinds, np.r_[edges.repeat(3, axis=0), unordered]])


def _moved(closed: Bools, moves: Ints) -> Bools:
    """The closed graph that each move leads to."""
    (kind, before, after), each = moves.T, np.arange(len(moves))
    reduced = (kind == _CUT) | (kind == _POSTPONE)
    graphs = np.where(reduced[:, None, None], transitive_reduction(closed), closed)
    graphs[each, before] |= graphs[each, after] & (kind == _POSTPONE)[:, None]
    graphs[each, before, after] = kind == _ADD
    return transitive_closure(graphs)
