"""The mixed model beside lme4: its answers and its speed, on simulated classes.

Run from the checkout, on an idle machine: python -m benchmarks.model [--rscript PATH]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import praxigram
from benchmarks.timing import best
from praxigram.stats.arrays import codes
from praxigram.stats.mixed import Terms, fit_mixed

LEAST_SPEED_UP, MOST_GROWTH = 2, 12

LME4 = """
suppressMessages(library(lme4))
runs <- read.csv(commandArgs(TRUE)[1], colClasses = c(operator = "factor", task = "factor"))
form <- y ~ trial + task + (trial | operator) + (1 | operator:task)
seconds <- min(replicate(3, system.time(fit <<- suppressWarnings(lmer(form, runs)))[["elapsed"]]))
sds <- lapply(VarCorr(fit), attr, "stddev")
cat(seconds, coef(summary(fit))["trial", 1:2], sds$operator, sds$`operator:task`, sigma(fit))
"""


def simulated(size: int, tasks: int = 4) -> pl.DataFrame:
    """Operators with 2 to 18 runs each, on random tasks."""
    rng = np.random.default_rng(size)
    counts = rng.integers(2, 19, size // 8)
    who = np.repeat(np.arange(len(counts)), counts)[:size]
    trial = np.arange(size) - (np.cumsum(counts) - counts)[who]
    task, level = rng.integers(tasks, size=size), rng.normal(size=len(counts))
    slope = rng.normal(0.3 + level / 10, 0.15)
    suited = rng.normal(0, 0.5, (len(counts), tasks))
    y = rng.normal(level[who] + slope[who] * trial + task + suited[who, task])
    return pl.DataFrame(
        {"run": np.arange(size), "operator": who, "task": task, "trial": trial, "y": y}
    )


def fit(runs: pl.DataFrame) -> list[float]:
    who, task, trial = (runs[name].to_numpy() for name in ("operator", "task", "trial"))
    x, cell = trial.astype(float), codes(who * (task.max() + 1) + task)
    found = fit_mixed(runs["y"].to_numpy(), Terms(who, task, x[:, None], x, cell))
    error = np.sqrt(found.variance * found.covariance[0, 0])
    return [
        found.coefficients[0],
        error,
        *np.sqrt(np.array([*found.ratios[:3], 1]) * found.variance),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript", help="an R that has lme4")
    rscript = parser.parse_args().rscript
    small, large = simulated(100_000), simulated(1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        small.write_csv(table := Path(folder, "runs.csv"))
        printed = subprocess.check_output([rscript, "-e", LME4, table], text=True)
    lme4, *theirs = map(float, printed.split())
    print("Slope, its error, and the SDs of operators, slopes, the interaction and the noise")
    for name, figures in (("lme4", theirs), ("Praxigram", fit(small))):
        print(f"  {name:10}", *(f"{figure:.5f}" for figure in figures))

    studies = {id(runs): praxigram.Study(runs=runs) for runs in (small, large)}
    works = {
        "The same fit": fit,
        "fit_model": lambda runs: praxigram.fit_model(studies[id(runs)]),
        "fit_learning": lambda runs: praxigram.fit_learning(studies[id(runs)]),
    }
    print(f"lme4 takes {lme4:.2f} s for 100,000 runs")
    missed = False
    for name, work in works.items():
        first, second = (best(partial(work, runs), 3, time.perf_counter) for runs in (small, large))
        print(
            f"{name}: {first:.2f} s, {lme4 / first:.1f} times as fast. "
            f"A million runs take {second:.2f} s, {second / first:.1f} times as long"
        )
        missed |= lme4 / first < LEAST_SPEED_UP or second / first > MOST_GROWTH
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
