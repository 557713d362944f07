"""Time `praxigram task` on 10,000 and 100,000 simulated runs.

Run from the repository's root: python benchmarks/task_scale.py
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scale import cost, generate, show

RUNS = (10_000, 100_000)
STEPS = 20


def write_steps(folder, runs):
    """Untimed runs of one procedure. Neighbouring steps are sometimes swapped, and 2% skipped."""
    rng = np.random.default_rng(0)
    order = (np.arange(STEPS) + rng.normal(0, 0.4, (runs, STEPS))).argsort(axis=1)
    steps = pl.DataFrame({"run": np.repeat(np.arange(runs), STEPS), "step": order.ravel()})
    steps.filter(rng.random(steps.height) > 0.02).write_csv(folder / "steps.csv")


def main():
    show("Runs", "Time", "CPU", "Memory")
    for runs in RUNS:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            generate(write_steps, folder, runs)
            spent = cost(2, "task", folder / "steps.csv", "-o", folder / "out")
            show(f"{runs:,}", f"{spent.wall:.1f} s", f"{spent.cpu:.1f} s", f"{spent.memory:.0f} MB")


if __name__ == "__main__":
    main()
