"""Time the bootstrap beside rliable, and set the coverage of its two intervals side by side.

Run: python -m benchmarks.intervals [--rliable PYTHON]

PYTHON has rliable, which needs `pandas<3`. docs/benchmarks has the figures.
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
from polars import col

import praxigram
from benchmarks.calibration import benchmarks as simulated
from benchmarks.calibration.harness import Check, judged, tallies
from praxigram.competency.outcomes import outcomes_of
from praxigram.numerics import bootstrap
from praxigram.numerics.bootstrap import DRAWS, Interval, Strata
from praxigram.stats.arrays import Floats

DATA = Path(__file__).resolve().parent / "../../shared/data"
METHODS = ("small-sample", "percentile")
REAL = {"Atari": "atari/scores.csv", "MuJoCo": "mujoco/scores.csv", "Matrax": "marl_eval"}
SUBSAMPLE = 3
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
from praxigram.numerics.bootstrap import DRAWS, Strata, aggregates, probability_of_improvement
strata, start = Strata.of([[0, 1]]), time.process_time()
draws = {**DRAWS, "interval": "percentile", "resamples": 1}
aggregates(strata, draws), probability_of_improvement(strata, strata, draws)
print(time.process_time() - start)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rliable", type=Path, help="a Python that has rliable")
    parser.add_argument("--data", type=Path, default=DATA, help="atari, mujoco and marl_eval")
    parser.add_argument("--studies", type=int, default=200, help="for each row of coverage")
    options = parser.parse_args()
    if options.rliable:
        compare(options.rliable, [atari_scores(options.data / "atari", agent) for agent in PAIR])
        first_calls()
    else:
        print("Timing skipped: give --rliable.")
    if options.studies:
        with pl.Config(
            tbl_rows=-1,
            tbl_cols=-1,
            fmt_str_lengths=60,
            tbl_width_chars=400,
            tbl_formatting="MARKDOWN",
        ):
            print(simulated_coverage(options.studies))
            print(real_coverage(options.data, options.studies))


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
        draws = {**DRAWS, "interval": "percentile", "resamples": resamples}
        found = call(draws)
        shift = np.abs([found.low - ends[0], found.high - ends[1]]) / (found.high - found.low)
        error = np.abs(found.value - point).max()
        print(f"  points differ by {error:.0e}, ends by {shift.max():.1%} of the width")
        for method in METHODS:
            wall, cpu = timed(partial(call, {**draws, "interval": method, "jobs": 1}))
            print(
                f"  {method}: {wall:.4f} s ({peer_wall / wall:.0f} times as fast), "
                f"CPU {cpu:.4f} s ({peer_cpu / cpu:.0f} times)"
            )


def timed(call: Callable[[], Interval]) -> Floats:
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


def simulated_coverage(studies: int) -> pl.DataFrame:
    """Both methods on two designs of the calibration benchmark."""
    designs = [simulated.Design(2, tasks, 3, interval=m) for tasks in (1, 10) for m in METHODS]
    check, seeds = Check(simulated.scored, designs), range(100_000, 100_000 + studies)
    table = judged(pl.concat(tallies(check, design, seeds) for design in designs))
    table = table.filter(kind="coverage").with_columns(rate=(100 * col("rate")).round(1))
    return table.pivot("design", index="what", values="rate")


def real_coverage(data: Path, studies: int) -> pl.DataFrame:
    """How often the interval from three runs a task holds the figure from all of them.

    The three are among all n, so they err less than against a population. Each interval is shrunk
    towards its estimate by the finite-population factor, √(1 - 3/n). Of only three runs, two are
    taken.
    """
    rows, rng = [], np.random.default_rng(100_000)
    for name, path in REAL.items():
        runs = outcomes_of(praxigram.read(data / path), None).finals
        scale = runs.group_by("task").agg(baseline=col("score").min(), target=col("score").max())
        if name == "Atari":
            scale = pl.read_csv(data / "atari/references.csv")
        scale = scale.filter(col("baseline") < col("target")).sort("task")
        [[each]] = runs.group_by("operator", "task").len().select("len").unique().rows()
        taken = min(SUBSAMPLE, each - 1)
        for size in sorted({min(5, scale.height), scale.height}):
            print(f"{name}: {runs['operator'].n_unique()} operators, {size} tasks, {each} runs")
            for _ in range(studies):
                chosen = scale[rng.choice(scale.height, size, replace=False)]
                every = runs.join(chosen, on="task", how="semi").select("operator", "task", "score")
                draw = pl.lit(pl.Series(rng.random(every.height)))
                some = every.with_columns(draw=draw).filter(
                    col("draw").rank().over("operator", "task") <= taken
                )
                truth = _figures(every, chosen, METHODS[0]).select("what", "key", truth="value")
                for method in METHODS:
                    found = _figures(some.drop("draw"), chosen, method).join(truth, ["what", "key"])
                    reached = (
                        col("value") + (col("truth") - col("value")) / (1 - taken / each) ** 0.5
                    )
                    held = reached.is_between(col("low") - 1e-9, col("high") + 1e-9)
                    label = pl.lit(f"{name} {size} {method}")
                    rows.append(found.select("what", data=label, held=held))
    rates = pl.concat(rows).group_by("what", "data", maintain_order=True)
    return rates.agg(held=(100 * col("held").mean()).round(1)).pivot("data", index="what")


def _figures(scores: pl.DataFrame, scale: pl.DataFrame, method: str) -> pl.DataFrame:
    """what, key, value, low and high of every estimate. A pair is in the order of its names."""
    study = praxigram.Study(scores=scores)
    result = praxigram.score_competency(
        study, references=scale, interval=method, resamples=1000, jobs=1
    )
    tables, pair = result.tables(), ["operator", "versus"]
    turned = result.differences.with_columns(
        operator="versus",
        versus="operator",
        difference=-col("difference"),
        low=-col("high"),
        high=-col("low"),
    )
    differences = pl.concat([result.differences, turned]).filter(col("operator") < col("versus"))
    parts = [
        (result.aggregates, col("statistic"), ["operator"], "value"),
        (result.competency, pl.lit("competency"), ["operator"], "score"),
        (tables["performance_profiles"], pl.lit("profile"), ["operator", "threshold"], "share"),
        (result.improvement, pl.lit("improvement"), pair, "probability"),
        (differences, "difference in " + col("statistic"), pair, "difference"),
    ]
    return pl.concat(
        table.select("low", "high", what=what, key=pl.concat_str(keys, separator=" "), value=value)
        for table, what, keys, value in parts
    )


if __name__ == "__main__":
    main()
