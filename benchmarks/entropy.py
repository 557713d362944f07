"""How fast the entropy solver converges, and what `--scale entropy` does to simulated profiles.

Run from the repository's root: python -m benchmarks.entropy [SHEEP_TRACKS]
"""

import sys
import time

import numpy as np

import praxigram
from praxigram.numerics import entropy_scales
from praxigram.study import Study
from tests.cohorts import as_runs, planted, recovery
from tests.entropy_problems import random_problem, sheep_columns

PROBLEMS = 300
COHORTS = 12
ADDED = {
    "nothing": lambda rng, values: np.empty((len(values), 0)),
    "a column of normal noise": lambda rng, values: rng.normal(size=(len(values), 1)),
    "five near copies of one measure": lambda rng, values: (
        values[:, :1] + rng.normal(0, 0.01, (len(values), 5))
    ),
}


def convergence():
    found = [entropy_scales(*random_problem(seed)) for seed in range(PROBLEMS)]
    counts = np.percentile([one.iterations for one in found], [50, 95, 100])
    print(f"Iterations (median, 95%, most): {counts}; widest gap {max(f.gap for f in found):.1e}")


def sheep(path):
    shape, extras = sheep_columns(path)
    for base, others in [(shape, extras), (None, np.hstack([shape, extras]))]:
        one = entropy_scales(base, others)
        print(f"Sheep, {len(one.scales)} scales: H {one.entropy:.4f}, {one.iterations} iterations")


def speed():
    for rows in (100_000, 1_000_000):
        values = np.random.default_rng(0).random((rows, 43))
        start = time.process_time()
        entropy_scales(values[:, :40], values[:, 40:])
        print(f"{rows:,} rows of 43 columns: {time.process_time() - start:.2f} s of CPU")


def scores(seed, add):
    rng = np.random.default_rng(seed)
    values, truth = planted(rng, spread=0.1)
    values = np.hstack([values, add(rng, values)])
    study = Study(runs=as_runs(values, [f"measure_{n}" for n in range(values.shape[1])]))
    results = (praxigram.find_profiles(study, scale=s, jobs=1) for s in ("auto", "entropy"))
    return [recovery(truth, result.assignments["profile"]) for result in results]


def profiles():
    print("| Added | auto | entropy | Difference (standard error) |")
    for name, add in ADDED.items():
        auto, entropy = np.transpose([scores(seed, add) for seed in range(COHORTS)])
        gain = entropy - auto
        print(
            f"| {name} | {auto.mean():.3f} | {entropy.mean():.3f} "
            f"| {gain.mean():+.3f} ({gain.std(ddof=1) / np.sqrt(COHORTS):.3f}) |",
            flush=True,
        )


if __name__ == "__main__":
    convergence()
    for tracks in sys.argv[1:]:
        sheep(tracks)
    speed()
    profiles()
