"""Simulated benchmarks whose tasks differ far more than their agents."""

import numpy as np
import polars as pl

# Score in standard deviations of its noise, then the logarithms of tokens and of length.
KINDS = np.array([[5.0, 0.6, 0.0], [5.0, -0.6, -0.5], [0.0, 0.0, 0.5]])


def agent_runs(
    seed, *, tasks=10, agents=6, seeds=3, effect=1.0, uneven=False, score="normal", by_run=False
):
    """A scores table, and the kind of each row. With an `effect` of 0 there are no kinds.

    With `uneven`, each task lacks one kind of agent. With `by_run`, kinds ignore the agents.
    """
    rng = np.random.default_rng(seed)
    task, agent, run = np.indices((tasks, agents, seeds)).reshape(3, -1)
    if uneven:
        task, agent, run = (part[task % 3 != agent % 3] for part in (task, agent, run))
    kind = rng.integers(3, size=len(task)) if by_run else agent % 3
    merit, tokens, length = (effect * KINDS[kind] + rng.normal(0, [1, 0.1, 0.1], (len(task), 3))).T
    level, unit, price, limit = rng.normal(0, [500, 2, 2, 0.7], (tasks, 4))[task].T
    merit = {"normal": merit, "skewed": np.exp(merit / 2), "rounded": merit.round()}[score]
    table = {
        "operator": [f"agent-{number}" for number in agent],
        "task": [f"task-{number}" for number in task],
        "run": run.astype(str),
        "score": level + np.exp(unit) * merit,
        "tokens": np.round(1e6 * np.exp(price + tokens)),
        "steps": np.round(300 * np.exp(limit + length)),
    }
    return pl.DataFrame(table), kind
