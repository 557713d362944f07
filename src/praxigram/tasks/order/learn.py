"""Learn which step must come before which."""

from collections.abc import Iterable

import numpy as np

from praxigram.tasks.order.corrections import Corrections
from praxigram.tasks.order.evidence import weigh_pairs
from praxigram.tasks.order.graphs import Pair, closure, direct
from praxigram.tasks.order.likelihood import Likelihood
from praxigram.tasks.order.sample import Sample, draw_sample
from praxigram.tasks.order.saved import MOST_RUNS, Edge, Memory, Noise, Order
from praxigram.tasks.order.search import best_order
from praxigram.tasks.sequences import TaskRuns


def learn_order(
    runs: TaskRuns, *, earlier: Order | None = None, enforce: bool = True, seed: int = 0
) -> Order:
    """Learn the order of a task's steps, and how noisy its runs are, from first occurrences.

    Parameters
    ----------
    earlier
        An order to which `runs` are added. A user's edits of its edges are kept.
    enforce
        Whether firm edges become rules. If not, they only describe the runs.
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
    enforced = direct(closure(closed & evidence.firm & enforce))
    drawn = np.argwhere(direct(closed) | enforced).tolist()
    learned = {(sample.steps[a], sample.steps[b]): bool(enforced[a, b]) for a, b in drawn}
    corrections = Corrections.of(earlier)
    edges = corrections.applied(learned)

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
