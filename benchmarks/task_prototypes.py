"""Score the variants of Algorithm 1 on simulated sewing studies, and time the states.

python benchmarks/task_prototypes.py [--first-seed 100] [--seeds 10]
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from statistics import fmean

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment

from praxigram.simulation import simulate_sewing
from praxigram.skill.assess import assess_skill
from praxigram.tasks.prototypes import (
    ManualScore,
    PrototypeOptions,
    choose_prototypes,
    score_against_manual,
)
from praxigram.tasks.sequences import TaskRuns, runs_by_task
from praxigram.tasks.states import States, Tracker, align, learn_states

DRAWS = 10
VARIANTS = {
    f"{short}{'+GB' * with_global}({count})": PrototypeOptions(
        hotspots=hotspots, features=count, global_features=with_global
    )
    for count, (short, hotspots), with_global in product(
        (3, 5, 7), (("AL", "all"), ("DF", "difficult")), (False, True)
    )
}


def placed(states: States, sequences: Sequence[Sequence[str]]) -> list[int]:
    """The state of every step that was performed."""
    return [state for steps in sequences for state in align(states, steps)]


def distance(first: Sequence[int], second: Sequence[int]) -> float:
    """The share of steps that two models place differently, with their states paired at best."""
    shared = np.zeros((max(first) + 1, max(second) + 1))
    np.add.at(shared, (first, second), 1)
    return 1 - shared[linear_sum_assignment(shared, maximize=True)].sum() / len(first)


def compare(seed: int, variants: dict[str, PrototypeOptions]) -> dict[str, tuple[float, ...]]:
    """Recall, precision, F and distance from the manual's model, for each way of choosing."""
    sewing, rng = simulate_sewing(seed=seed), np.random.default_rng(seed)
    skill = assess_skill(sewing.study, jobs=1)
    scores, distances = defaultdict(list), defaultdict(list)
    for runs in runs_by_task(sewing.study)[0]:
        manual = sewing.manual.filter(pl.col("task") == runs.task)
        right = manual.group_by("variant", maintain_order=True).agg("step")["step"].to_list()
        done = [[runs.steps[code] for code in run] for run in runs]
        true = placed(learn_states(TaskRuns.of(right + done), range(len(right))), done)
        picks = [(name, choose_prototypes(runs, skill, o)["index"]) for name, o in variants.items()]
        picks.append(
            ("Step order alone", choose_prototypes(runs, None, PrototypeOptions())["index"])
        )
        for name, count in (("Three random runs", 3), ("One random run", 1)):
            picks += [(name, rng.choice(len(runs), count, replace=False)) for _ in range(DRAWS)]
        for name, chosen in picks:
            scores[name].append(score_against_manual([done[run] for run in chosen], right))
            distances[name].append(distance(true, placed(learn_states(runs, list(chosen)), done)))
    means = {name: ManualScore.mean(found) for name, found in scores.items()}
    return {name: (s.recall, s.precision, s.f, fmean(distances[name])) for name, s in means.items()}


def show_variants(seeds: range) -> None:
    """Print the means over the seeds."""
    studies = [compare(seed, VARIANTS) for seed in seeds]
    print(
        "| Prototypes | Recall | Precision | F | Lowest F | Distance | Closer than one random run |"
    )
    print("|---" * 7 + "|")
    random = np.array([study["One random run"][3] for study in studies])
    for name in studies[0]:
        figures = np.array([study[name] for study in studies])
        *means, apart = figures.mean(axis=0)
        cells = " | ".join(f"{value:.3f}" for value in (*means, figures[:, 2].min(), apart))
        print(f"| {name} | {cells} | {(figures[:, 3] < random).sum()} of {len(seeds)} |")


def noisy_runs(count: int, length: int, names: int) -> TaskRuns:
    """Runs of one fixed order, with a tenth of the steps replaced at random."""
    rng = np.random.default_rng(0)
    codes = np.tile(np.arange(length) % names, count)
    codes = np.where(rng.random(len(codes)) < 0.1, rng.integers(names, size=len(codes)), codes)
    unknown = np.full(len(codes), np.nan)
    keys = pl.DataFrame({"run": np.arange(count).astype(str), "operator": None, "task": "task"})
    steps = tuple(map(str, range(names)))
    bounds = np.arange(count + 1) * length
    return TaskRuns("task", steps, keys, codes, bounds, unknown, unknown, np.arange(count))


def show_times() -> None:
    """Print the CPU time to learn the states, and to follow a run."""
    print("| Runs | Steps in each | Step names | States | CPU time |\n" + "|---" * 5 + "|")
    learn_states(noisy_runs(2, 2, 2), [0])
    for size in ((10_000, 20, 15), (100_000, 20, 15), (10, 10_000, 15), (10, 10_000, 2_000)):
        runs, began = noisy_runs(*size), time.process_time()
        states = learn_states(runs, choose_prototypes(runs, None, PrototypeOptions())["index"])
        cells = " | ".join(f"{number:,}" for number in (*size, len(states.states)))
        print(f"| {cells} | {time.process_time() - began:.2f} s |")
    steps = [str(step) for step in range(100)]
    tracker, began = Tracker(learn_states(TaskRuns.of([steps]), [0])), time.process_time()
    for step in steps * 100:
        tracker.observe(step)
        tracker.next_steps()
    print(f"An update with next steps, at 100 states: {(time.process_time() - began) / 10:.3f} ms")


def main() -> None:
    """Print both tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    show_variants(range(options.first_seed, options.first_seed + options.seeds))
    show_times()


if __name__ == "__main__":
    main()
