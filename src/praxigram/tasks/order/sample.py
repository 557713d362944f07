"""A bounded, even sample of all the runs seen so far."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from praxigram.errors import InputError
from praxigram.numerics.arrays import Ints
from praxigram.tasks.order.saved import MOST_SAMPLED_RUNS, Memory
from praxigram.tasks.sequences import MOST_STEP_NAMES, TaskRuns
from praxigram.wording import quoted

_MOST_STEPS = 40_000
_FEWEST_RUNS = 20


@dataclass(frozen=True)
class Sample:
    """Distinct orders of first occurrences, as places in `steps`, and the runs that have each."""

    steps: tuple[str, ...]
    orders: list[Ints]
    counts: Ints

    def sightings(self) -> Ints:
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
