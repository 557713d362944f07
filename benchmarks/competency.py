"""How often a class's intervals hold a planted truth, and how long a large class takes."""

import time
from collections.abc import Callable

import numpy as np
import polars as pl

import praxigram
from praxigram.competency.classes.model import fit_levels
from praxigram.numerics import bootstrap
from praxigram.numerics.arrays import Ints
from praxigram.study.measure import SEVEN_METRICS

CLASSES, TASKS = 200, 4
PERCENTILE = bootstrap.Draws(interval="percentile", resamples=500, seed=0, jobs=1)

Design = Callable[[np.random.Generator], tuple[Ints, Ints]]


def in_order(rng: np.random.Generator) -> tuple[Ints, Ints]:
    """24 operators run the four tasks, then the first again."""
    return np.repeat(np.arange(24), 5), np.tile([0, 1, 2, 3, 0], 24)


def at_will(rng: np.random.Generator) -> tuple[Ints, Ints]:
    """40 operators have three runs on average, a third of them just one, of tasks at random."""
    operator = np.repeat(np.arange(40), rng.geometric(1 / 3, 40))
    return operator, rng.integers(TASKS, size=len(operator))


def coverage(design: Design, unevenness: float = 0, knack: float = 0) -> dict[str, str]:
    """The share of intervals that hold the operator's true mean over all tasks."""
    rng = np.random.default_rng(0)
    held: dict[str, list[bool]] = {"scores": [], "of one run": [], "pairs": [], "bootstrap": []}
    for _ in range(CLASSES):
        operator, task = design(rng)
        count = operator.max() + 1
        means = rng.normal(0.5, 0.1, (count, 1)) + rng.normal(0, 0.1, TASKS)
        means += rng.normal(0, knack, means.shape)
        spread = 0.1 * rng.lognormal(0, unevenness, count)
        values, truth = rng.normal(means[operator, task], spread[operator]), means.mean(axis=1)
        fit = fit_levels(values, operator, task, np.ones(count, bool))
        low, high = fit.levels().ends
        inside = (low <= truth) & (truth <= high)
        held["scores"] += inside.tolist()
        held["of one run"] += inside[np.bincount(operator) == 1].tolist()
        low, high = fit.differences(np.arange(1, count), np.arange(count - 1)).ends
        held["pairs"] += ((low <= np.diff(truth)) & (np.diff(truth) <= high)).tolist()
        for who in range(count):
            own = [
                values[(operator == who) & (task == t)] for t in np.unique(task[operator == who])
            ]
            every = np.ones((1, len(own)), bool)
            found = bootstrap.task_averages(bootstrap.Strata.of(own), every, PERCENTILE)
            if not np.isnan(found.low[0]):
                held["bootstrap"].append(bool(found.low[0] <= truth[who] <= found.high[0]))
    return {name: f"{np.mean(hits):.1%}" for name, hits in held.items() if hits}


def seconds(operators: int, runs: int) -> float:
    """The processor time to score a table of random metrics by the default suite."""
    rng = np.random.default_rng(0)
    keys = {"run": np.arange(runs), "operator": rng.integers(operators, size=runs)}
    metrics = {trait.name: rng.random(runs) for trait in SEVEN_METRICS}
    study = praxigram.Study(
        runs=pl.DataFrame(keys | metrics | {"task": rng.integers(20, size=runs)})
    )
    start = time.process_time()
    praxigram.score_competency(study)
    return time.process_time() - start


if __name__ == "__main__":
    print("in order", coverage(in_order))
    print("at will", coverage(at_will))
    print("at will, uneven spreads", coverage(at_will, unevenness=0.5))
    print("at will, tasks that suit", coverage(at_will, knack=0.07))
    print(f"10,000 operators, a million runs: {seconds(10_000, 1_000_000):.1f} s")
