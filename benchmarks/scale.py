"""Time `praxigram metrics` and `praxigram profile` on large simulated inputs.

    python benchmarks/scale.py [--only metrics|profile] [--repeats 3]

Each command runs in a fresh process, as a user runs it. Needs a Unix system, 5 GB of memory
and 1 GB in the temporary folder.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

SEED = 0
EVENTS = (1_000_000, 10_000_000)
RUNS = (100_000, 1_000_000)
METRICS = (
    "agility",
    "consumption",
    "score",
    "attention",
    "aggressiveness",
    "precision",
    "reflexes",
)
TIME_POLARS = (
    "import sys, time, polars; wall, cpu = time.perf_counter(), time.process_time(); "
    "polars.read_csv(sys.argv[1]); print(time.perf_counter() - wall, time.process_time() - cpu)"
)


@dataclass(frozen=True)
class Cost:
    """Seconds of wall and processor time, and peak resident memory in MB."""

    wall: float
    cpu: float
    memory: float


def run_keys(runs: int) -> pl.DataFrame:
    """Runs with ids, twenty to an operator, on five tasks."""
    index = pl.int_range(runs)
    return pl.select(
        run="run-" + index.cast(pl.String).str.zfill(7),
        operator="trainee-" + (index // 20).cast(pl.String).str.zfill(5),
        task="mission-" + (index % 5).cast(pl.String),
    )


def write_events(folder: Path, size: int, order: str, with_runs: bool) -> None:
    """Write events.csv, with 100 to 1,000 events a run, in order of run, of time or at random."""
    rng = np.random.default_rng(SEED)
    lengths = rng.integers(100, 1001, size // 100)
    run = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[:size]
    keys = run_keys(int(run[-1]) + 1)
    kinds = pl.Series(["interaction", "waypoint", "alert"])
    events = keys[run].with_columns(
        time=rng.exponential(1.5, size),
        kind=kinds.gather(rng.choice(3, size, p=[0.7, 0.25, 0.05])),
        speed=rng.choice([1, 2, 5, 10, 50, 100, 1000], size),
        mode=pl.Series(["monitor", "add", "manual"]).gather(rng.integers(0, 3, size)),
    )
    events = events.with_columns(
        pl.col("time").cum_sum().over("run").round(3),
        pl.when(pl.col("kind") == "waypoint").then("mode"),
    )
    if order == "time":
        events = events[np.argsort(events["time"].to_numpy())]
    elif order == "random":
        events = events[rng.permutation(size)]
    events.write_csv(folder / "events.csv")
    if with_runs:
        keys.with_columns(
            targets=8,
            targets_detected=rng.integers(0, 9, keys.height),
            vehicles=4,
            vehicles_lost=rng.integers(0, 3, keys.height),
            fuel_start=1000,
            fuel_end=rng.integers(100, 900, keys.height),
        ).write_csv(folder / "runs.csv")


def write_runs(folder: Path, size: int) -> None:
    """Write runs.csv: seven metrics in four planted groups, each operator in one of them."""
    rng = np.random.default_rng(SEED)
    centres = rng.uniform(0.2, 0.8, (4, len(METRICS)))
    group = np.arange(size) // 20 % len(centres)
    values = rng.normal(centres[group], 0.06).clip(0, 1).round(5)
    run_keys(size).hstack(pl.DataFrame(values, METRICS)).write_csv(folder / "runs.csv")


def generate(write: Callable[..., None], *arguments: object) -> None:
    """Write in another process: a child's peak memory starts from its parent's."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(write, arguments)


def cost(repeats: int, *arguments: object) -> Cost:
    """The fastest of several runs of a command, with the highest peak memory of any."""
    costs = []
    for _ in range(repeats):
        start = time.perf_counter()
        command = [sys.executable, "-m", "praxigram", *map(str, arguments)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"This failed: {' '.join(command)}")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        costs.append(Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak))
    best = min(costs, key=lambda cost: cost.wall)
    return Cost(best.wall, best.cpu, max(cost.memory for cost in costs))


def polars_seconds(repeats: int, path: Path) -> tuple[float, float]:
    """Wall and processor time of the fastest bare `polars.read_csv` call, without the import."""
    command = [sys.executable, "-c", TIME_POLARS, str(path)]
    outputs = (subprocess.check_output(command).split() for _ in range(repeats))
    return min((float(wall), float(cpu)) for wall, cpu in outputs)


def show(*cells: object) -> None:
    """Print one row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def time_metrics(repeats: int) -> None:
    """Print the cost of `metrics` for each layout of the events."""
    show("Input", "Report", "1M", "10M", "Growth", "read_csv", "Over read_csv", "CPU", "Memory")
    show(*["---"] * 9)
    for order, with_runs in (("run", False), ("run", True), ("time", False), ("random", False)):
        with tempfile.TemporaryDirectory() as scratch:
            folders = [Path(scratch, str(size)) for size in EVENTS]
            for folder, size in zip(folders, EVENTS, strict=True):
                folder.mkdir()
                generate(write_events, folder, size, order, with_runs)
            bare, bare_cpu = polars_seconds(repeats, folders[-1] / "events.csv")
            for flags in ([], ["--no-report"]) if order == "run" else ([],):
                small, large = (
                    cost(repeats, "metrics", folder, "-o", f"{folder}-out", *flags)
                    for folder in folders
                )
                show(
                    f"{order} order" + ", with runs.csv" * with_runs,
                    "no" if flags else "yes",
                    *(f"{small.wall:.2f} s", f"{large.wall:.2f} s"),
                    f"{large.wall / small.wall:.1f}",
                    *(f"{bare:.2f} s", f"{large.wall / bare:.1f}"),
                    *(
                        f"{large.cpu:.1f} s ({large.cpu / bare_cpu:.1f} times)",
                        f"{large.memory:,.0f} MB",
                    ),
                )


def time_profile(repeats: int) -> None:
    """Print the cost of `profile` at each size."""
    show("Runs", "Time", "Growth", "CPU", "Memory", "Report")
    show(*["---"] * 6)
    costs = []
    for size in RUNS:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            generate(write_runs, folder, size)
            costs.append(cost(repeats, "profile", folder / "runs.csv", "-o", folder / "out"))
            show(
                *(f"{size:,}", f"{costs[-1].wall:.1f} s", f"{costs[-1].wall / costs[0].wall:.1f}"),
                *(f"{costs[-1].cpu:.1f} s", f"{costs[-1].memory:,.0f} MB"),
                f"{(folder / 'out' / 'report.html').stat().st_size / 1e6:.1f} MB",
            )


def main() -> None:
    """Run the benchmarks that the command line names, or both."""
    benchmarks = {"metrics": time_metrics, "profile": time_profile}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=benchmarks)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    for name in [options.only] if options.only else benchmarks:
        benchmarks[name](options.repeats)
        print()


if __name__ == "__main__":
    main()
