"""A bounded sample of the runs, and the evidence that it gives on the order of each pair."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, betaln, expit, logit

from praxigram.errors import InputError
from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.tasks.order.model import (
    MOST_SAMPLED_RUNS,
    Memory,
    transitive_closure,
    transitive_reduction,
    without_cycles,
)
from praxigram.tasks.sequences import MOST_STEP_NAMES, TaskRuns
from praxigram.wording import quoted

_MOST_STEPS = 40_000
_FEWEST_RUNS = 20

# Chance must be ruled out: for the task, in standard deviations, or for a pair, as a p-value
# corrected for the number of pairs.
_TASK_Z = 4.0
_PAIR_P = 0.002
# With fewer runs than this, what they all agree on is drawn even if it could be chance.
_FEW_RUNS = 8
_MIN_SUPPORT = 3

# Beta priors. A free pair leans either way by habit; an ordered pair is broken now and then.
_FREE_PRIOR = 2.0
_BREACH_WEIGHT = 20.0
_USUAL_BREACH = 0.05
_BREACH_RANGE = (0.01, 0.1)
_ORDERED_RANGE = (0.05, 0.95)

# Runs that share less than this of their steps are different jobs under one name. There, a step
# is required only by steps that hardly ever come without it.
_ONE_JOB, _ACCOMPANIES = 2 / 3, 0.95

# The probabilities of being ordered that a pair needs.
_POSSIBLE, _LIKELY, _FIRM = 0.1, 0.5, 0.7


@dataclass(frozen=True)
class Sample:
    """Distinct orders of first occurrences, as places in `steps`, and the runs that have each."""

    steps: tuple[str, ...]
    orders: list[Ints]
    counts: Ints

    def support(self) -> Ints:
        """How many runs have each step."""
        weights = np.repeat(self.counts, [len(order) for order in self.orders])
        return np.bincount(np.concatenate(self.orders), weights, len(self.steps)).astype(np.int64)

    def thinned(self, size: int, random: np.random.Generator) -> "Sample":
        """At most `size` of the runs, drawn evenly."""
        if len(self.orders) <= size:
            return self
        counts = random.multivariate_hypergeometric(self.counts, size)
        left = np.flatnonzero(counts)
        return Sample(self.steps, [self.orders[i] for i in left], counts[left])


def draw_sample(runs: TaskRuns, memory: Memory, random: np.random.Generator) -> Sample:
    """Sample so that a new run and one of those behind `memory` have the same chance."""
    old = [names for text, n in memory.sample.items() for names in [memory.names(text)] * n]
    new = [
        tuple(runs.steps[code] for code in dict.fromkeys(runs[run].tolist()))
        for run in random.permutation(len(runs))[:MOST_SAMPLED_RUNS]
    ]
    length = sum(map(len, old + new)) / len(old + new)
    size = min(max(int(_MOST_STEPS / length), _FEWEST_RUNS), MOST_SAMPLED_RUNS, len(old + new))
    fresh = random.hypergeometric(len(runs), memory.runs, size)
    chosen = new[:fresh] + [old[run] for run in random.permutation(len(old))[: size - fresh]]
    steps = tuple(sorted({step for names in chosen for step in names}))
    if len(steps) > MOST_STEP_NAMES:
        raise InputError(
            f"With its earlier runs, the task {quoted(runs.task)} has over {MOST_STEP_NAMES:,} "
            "different steps. Give each kind of step one name in all runs."
        )
    place = {step: code for code, step in enumerate(steps)}
    tally = sorted(Counter(chosen).items())
    orders = [np.array([place[step] for step in names], np.int64) for names, _ in tally]
    return Sample(steps, orders, np.array([count for _, count in tally], np.int64))


@dataclass(frozen=True)
class Evidence:
    """Square matrices over the sample's steps, about the row's step coming before the column's.

    Attributes
    ----------
    kept
        In how many runs it does.
    possible, likely, firm
        Whether that may be an edge at all, is more likely one than not, and may be enforced.
    """

    kept: Ints
    possible: Bools
    likely: Bools
    firm: Bools


def weigh_pairs(sample: Sample) -> Evidence:
    """Judge each pair by its counts, in the light of how ordered and how noisy the task is."""
    kept, runs = _count_pairs(sample), int(sample.counts.sum())
    agreement, z = _pooled_tau(sample, kept)
    real = (kept > kept.T) & (z >= _TASK_Z or _sign_tests(kept))
    unanimous = (kept > 0) & (kept.T == 0) & (runs < _FEW_RUNS)
    drawable = (real | unanimous) & (kept >= min(_MIN_SUPPORT, (runs + 1) // 2))
    share = float(np.clip(agreement, *_ORDERED_RANGE))
    posterior = _posterior(kept, drawable, share, _USUAL_BREACH)
    posterior = _posterior(kept, drawable, share, _breach_rate(kept, posterior >= _LIKELY))
    firm = real & (kept >= _MIN_SUPPORT) & (posterior >= _FIRM) & _required(sample, kept)
    return Evidence(kept, posterior >= _POSSIBLE, posterior >= _LIKELY, firm)


def _count_pairs(sample: Sample) -> Ints:
    size = len(sample.steps)
    kept = np.zeros((size, size), np.int64)
    later = ~np.tri(size, dtype=np.bool_)
    for order, count in zip(sample.orders, sample.counts, strict=True):
        kept[np.ix_(order, order)] += count * later[: len(order), : len(order)]
    return kept


def _pooled_tau(sample: Sample, kept: Ints) -> tuple[float, float]:
    """Kendall's tau, pooled over all pairs of runs, and its z-score if each run were shuffled."""
    both = kept + kept.T
    compared = (both * (both - 1)).sum() / 4
    if not compared:
        return _ORDERED_RANGE[1], 0.0
    concordance = ((kept - kept.T) ** 2 - both).sum() / 4
    has = np.zeros((len(sample.orders), len(kept)), np.float32)
    for row, order in enumerate(sample.orders):
        has[row, order] = 1
    shared = (has @ has.T).astype(np.int64)
    # Under shuffling, the scores of different pairs of runs are uncorrelated: variances add.
    variances = shared * (shared - 1) * (2 * shared + 5)
    variance = (sample.counts @ variances - variances.diagonal()) @ sample.counts / 36
    return concordance / compared, concordance / np.sqrt(variance)


def _required(sample: Sample, kept: Ints) -> Bools:
    """Whether the row's step belongs to the runs that have the column's."""
    seen, runs = sample.support(), int(sample.counts.sum())
    one_job = (seen * (seen - 1)).sum() >= _ONE_JOB * (runs - 1) * seen.sum()
    required: Bools = one_job | (kept + kept.T >= _ACCOMPANIES * seen)
    return required


def _sign_tests(kept: Ints) -> Bools:
    """A sign test of each pair, with Bonferroni's correction."""
    leading = kept > kept.T
    found = np.zeros_like(leading)
    chance = bdtr(kept.T[leading], (kept + kept.T)[leading], 0.5)
    found[leading] = chance * np.count_nonzero(kept + kept.T) < _PAIR_P
    return found


def _posterior(kept: Ints, where: Bools, share: float, breach: float) -> Floats:
    """The probability that a pair is ordered, if `share` of all pairs are. 0 outside `where`."""
    width = int(kept.max()) + 1
    tallies, which = np.unique(kept[where] * width + kept.T[where], return_inverse=True)
    ahead, behind = np.divmod(tallies, width)
    keeps, breaks = _BREACH_WEIGHT * (1 - breach), _BREACH_WEIGHT * breach
    ordered = betaln(ahead + keeps, behind + breaks) - betaln(keeps, breaks) - np.log(2)
    free = betaln(ahead + _FREE_PRIOR, behind + _FREE_PRIOR) - betaln(_FREE_PRIOR, _FREE_PRIOR)
    posterior = np.zeros(kept.shape)
    posterior[where] = expit(logit(share) + ordered - free)[which]
    return posterior


def _breach_rate(kept: Ints, likely: Bools) -> float:
    """How often neighbours in the order are swapped. Distant steps hardly ever are."""
    edges = transitive_reduction(transitive_closure(without_cycles(likely)))
    broken, both = kept.T[edges].sum(), (kept + kept.T)[edges].sum()
    rate = (broken + _BREACH_WEIGHT * _USUAL_BREACH) / (both + _BREACH_WEIGHT)
    return float(np.clip(rate, *_BREACH_RANGE))
