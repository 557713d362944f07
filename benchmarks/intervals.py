"""Time the bootstrap beside rliable, and measure how often its intervals cover a planted truth.

See docs/benchmarks/intervals.md.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from praxigram.numerics import bootstrap
from praxigram.numerics.arrays import Floats
from praxigram.numerics.bootstrap import AGGREGATES, Estimate, Strata

ATARI = Path(__file__).resolve().parent / "../../shared/data/atari"
PAIR = ("IQN", "Rainbow")
REPEATS = 5
RLIABLE = """
import json, sys, time
import numpy as np
from rliable import library, metrics

job = json.load(sys.stdin)
x, y = (np.array(scores).T for scores in job["scores"])
four = (metrics.aggregate_iqm, metrics.aggregate_mean, metrics.aggregate_median,
        metrics.aggregate_optimality_gap)
scores, statistic = {
    "aggregates": (x, lambda s: np.array([f(s) for f in four])),
    "improvement": ((x, y), metrics.probability_of_improvement),
}[job["name"]]
np.random.seed(0)
wall, cpu = time.perf_counter(), time.process_time()
point, ends = library.get_interval_estimates({"": scores}, statistic, reps=job["resamples"])
times = [time.perf_counter() - wall, time.process_time() - cpu]
print(json.dumps([times, np.ravel(point[""]).tolist(), ends[""].tolist()]))
"""
FIRST_CALL = """
import time
from praxigram.numerics.bootstrap import Strata, aggregates, probability_of_improvement
strata, start = Strata.of([[0, 1]]), time.process_time()
aggregates(strata, resamples=1), probability_of_improvement(strata, strata, resamples=1)
print(time.process_time() - start)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rliable", type=Path, help="a Python that has rliable")
    parser.add_argument("--atari", type=Path, default=ATARI, help="scores.csv, references.csv")
    parser.add_argument("--trials", type=int, default=2000, help="planted studies per run count")
    options = parser.parse_args()
    if options.rliable:
        compare(options.rliable, [atari_scores(options.atari, agent) for agent in PAIR])
        first_calls()
    else:
        print("Timing skipped: give --rliable.")
    for tasks in (10, 1) if options.trials else ():
        for runs in (3, 5, 10):
            print(f"coverage, {tasks} x {runs} runs: {coverage(tasks, runs, options.trials)}")


def atari_scores(folder: Path, agent: str) -> Floats:
    """Human-normalised scores, shape (games, runs)."""
    rows = pl.read_csv(folder / "scores.csv").filter(algorithm=agent)
    rows = rows.join(pl.read_csv(folder / "references.csv"), on="task").sort("task", "run")
    scores = (rows["score"] - rows["baseline"]) / (rows["target"] - rows["baseline"])
    return scores.to_numpy().reshape(rows["task"].n_unique(), -1)


def compare(python: Path, scores: list[Floats]) -> None:
    first, second = map(Strata.of, scores)
    for name, resamples, call in (
        ("aggregates", 50_000, partial(bootstrap.aggregates, first)),
        ("improvement", 1_000, partial(bootstrap.probability_of_improvement, first, second)),
    ):
        job = {"name": name, "resamples": resamples, "scores": [s.tolist() for s in scores]}
        answer = subprocess.check_output([python, "-c", RLIABLE], input=json.dumps(job), text=True)
        (peer_wall, peer_cpu), point, ends = json.loads(answer)
        print(f"{name}, {resamples:,} resamples: rliable {peer_wall:.2f} s, CPU {peer_cpu:.2f} s")
        found = call(resamples=resamples)
        shift = np.abs([found.low - ends[0], found.high - ends[1]]) / (found.high - found.low)
        error = np.abs(found.value - point).max()
        print(f"  points differ by {error:.0e}, ends by {shift.max():.1%} of the width")
        for jobs in (1, None):
            wall, cpu = timed(partial(call, resamples=resamples, jobs=jobs))
            print(
                f"  jobs={jobs}: {wall:.4f} s ({peer_wall / wall:.0f} times as fast), "
                f"CPU {cpu:.4f} s ({peer_cpu / cpu:.0f} times)"
            )


def timed(call: Callable[[], Estimate]) -> Floats:
    """The median wall and processor seconds of a call."""
    times = []
    for _ in range(REPEATS):
        wall, cpu = time.perf_counter(), time.process_time()
        call()
        times.append([time.perf_counter() - wall, time.process_time() - cpu])
    return np.median(times, axis=0)


def first_calls() -> None:
    with tempfile.TemporaryDirectory() as cache:
        for state in ("compiling", "from the cache"):
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            seconds = subprocess.check_output([sys.executable, "-c", FIRST_CALL], env=environment)
            print(f"first calls, {state}: CPU {float(seconds):.2f} s")


def coverage(tasks: int, runs: int, trials: int) -> str:
    """The share of simulated studies whose intervals hold the truth."""
    rng = np.random.default_rng(0)
    centres = (np.arange(tasks)[:, None] + 0.5) / tasks

    def draw(size: int, lead: float = 0.0) -> Strata:
        return Strata.of(rng.normal(centres + lead, 0.2, (tasks, size)))

    def estimates(size: int, resamples: int, seed: int) -> list[Estimate]:
        first, second = draw(size, lead=0.1), draw(size)
        options = {"resamples": resamples, "seed": seed, "jobs": 1}
        return [
            bootstrap.aggregates(first, **options),
            bootstrap.probability_of_improvement(first, second, **options),
        ]

    truth = np.hstack([found.value for found in estimates(200_000, 1, 0)])
    hits = np.zeros(len(truth))
    for trial in range(trials):
        found = estimates(runs, 1000, trial)
        low, high = np.hstack([f.low for f in found]), np.hstack([f.high for f in found])
        hits += (low <= truth) & (truth <= high)
    names = (*AGGREGATES, "improvement")
    return ", ".join(f"{name} {hit / trials:.1%}" for name, hit in zip(names, hits, strict=True))


if __name__ == "__main__":
    main()
