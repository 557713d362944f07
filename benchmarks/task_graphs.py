"""Score learned task orders against true ones.

See docs/benchmarks/accuracy.md.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

import praxigram
from praxigram.numerics.arrays import Bools
from praxigram.tasks.order import END, START, Edge, Order, edge_table, learn_order
from praxigram.tasks.order.model import transitive_closure, transitive_reduction, without_cycles
from praxigram.tasks.sequences import TaskRuns, runs_by_task

DATA = Path(__file__).resolve().parent / "../../shared/data"
THRESHOLDS = (1.0, 0.9, 0.8)
STEPS = [f"{step:02}" for step in range(12)]
GRAPHS = 10
# The share of runs that are noisy, and their chance of swapping each pair of neighbours.
NOISES = {"none": (0, 0), "30% of runs": (0.3, 0.2), "every run": (1, 0.04)}

Edges = set[tuple[str, str]]


def edges_of(order: Order, runs: TaskRuns) -> Edges:
    """The reduced edges, with START and END."""
    return set(edge_table(order, runs.steps).select("before", "after").rows())


def order_of(graph: Bools, steps: list[str]) -> Order:
    """The order that a matrix stands for."""
    pairs = np.argwhere(transitive_reduction(transitive_closure(graph)))
    return Order(edges=tuple(Edge(before=steps[a], after=steps[b]) for a, b in pairs))


def threshold_rule(runs: TaskRuns, share: float) -> Order:
    """An edge wherever `share` of the runs that have both steps agree."""
    kept = np.zeros((len(runs.steps),) * 2)
    for run in runs:
        first = list(dict.fromkeys(run))
        kept[np.ix_(first, first)] += 1 - np.tri(len(first))
    graph = (kept > 0) & (kept >= share * (kept + kept.T))
    return order_of(without_cycles(graph), list(runs.steps))


def scores(runs: TaskRuns, order: Order, truth: Edges) -> list[float]:
    """Edge F1 in percent, of `order` and then of each threshold rule."""
    orders = [order, *(threshold_rule(runs, share) for share in THRESHOLDS)]
    found = [edges_of(each, runs) for each in orders]
    return [200 * len(edges & truth) / (len(edges) + len(truth)) for edges in found]


def cooking(data: Path) -> None:
    """Print the mean F1 over the recipes."""
    true = pl.read_csv(data / "cooking/true_edges.csv")
    for kind in ("curated", "raw"):
        rows, enforced = [], []
        for runs in runs_by_task(praxigram.read(data / "cooking" / kind))[0]:
            truth = set(true.filter(task=runs.task).select("before", "after").rows())
            order = learn_order(runs)
            rows.append(scores(runs, order, truth))
            inner = {pair for pair in truth if not {START, END} & set(pair)}
            enforced += [edge.enforced for edge in order.edges if edge.pair in inner]
        print(f"cooking, {kind}", np.mean(rows, 0).round(1), end=" ")
        print(f"{np.mean(enforced):.1%} of the true edges found are enforced")


def simulate(graph: Bools, noise: tuple[float, float], random: np.random.Generator) -> list[str]:
    """One run. Each has its own priorities for the steps, which the learner does not assume."""
    left, run = list(random.permutation(len(graph))), []
    while left:
        run.append(next(step for step in left if not graph[left, step].any()))
        left.remove(run[-1])
    if random.random() < noise[0]:
        for at in np.flatnonzero(random.random(len(run) - 1) < noise[1]):
            run[at], run[at + 1] = run[at + 1], run[at]
    return [STEPS[step] for step in run]


def simulated() -> None:
    """Print the mean F1 over random graphs that fork as well as join."""
    for name, noise in NOISES.items():
        for count in (5, 20, 100, 1000):
            rows, rates = [], []
            for seed in range(GRAPHS):
                random = np.random.default_rng(seed)
                graph = np.triu(random.random((len(STEPS),) * 2) < 0.35, 1)
                runs = TaskRuns.of([simulate(graph, noise, random) for _ in range(count)])
                order = learn_order(runs)
                rows.append(scores(runs, order, edges_of(order_of(graph, STEPS), runs)))
                rates.append((order.noise.careless, order.noise.slip))
            print(f"noise: {name}, {count} runs", np.mean(rows, 0).round(1), end=" ")
            print("careless, slip:", np.mean(rates, 0).round(2))


def pooled_toys(data: Path) -> None:
    """Print how often the six toy models, under one name, breach what others' runs enforce."""
    toys = runs_by_task(praxigram.read(data / "assembly"))[0]
    runs = [[toy.steps[step] for step in dict.fromkeys(run)] for toy in toys for run in toy]
    taught, held_out = TaskRuns.of(runs[::2]), runs[1::2]
    order = learn_order(taught)
    enforced = [edge.pair for edge in order.edges if edge.enforced]
    early = [
        any(after == step and before not in run[:turn] for before, after in enforced)
        for run in held_out
        for turn, step in enumerate(run)
    ]
    print(f"toys, pooled: {len(order.edges)} edges drawn, {len(enforced)} enforced;", end=" ")
    print(f"{np.mean(early):.1%} of held-out steps lack an enforced prerequisite")


def main() -> None:
    """Print every figure."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    data = parser.parse_args().data
    print("Edge F1: learned, then the rules at", THRESHOLDS)
    cooking(data)
    pooled_toys(data)
    simulated()


if __name__ == "__main__":
    main()
