"""Time `validate` beside R's clValid and beside a scikit-learn, SciPy and kmedoids script.

Run: python benchmarks/validate.py [--rscript PATH]

R needs clValid and kohonen. A peer that is not installed is skipped, and said to be.
"""

import argparse
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import best

from praxigram.numerics.arrays import Floats
from praxigram.profiles.validation import validate

HERE = Path(__file__).resolve().parent
COLUMNS = [
    "APM",
    "SelectByHotkeys",
    "AssignToHotkeys",
    "NumberOfPACs",
    "GapBetweenPACs",
    "ActionLatency",
    "ActionsInPAC",
]
FIRST_CALL = """
import time, numpy
from praxigram.profiles.validation import validate
start = time.process_time()
validate(numpy.random.default_rng(0).uniform(size=(150, 7)))
print(time.process_time() - start)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--players",
        type=Path,
        default=HERE / "../../shared/data/skillcraft/players.csv",
        help="the SkillCraft table",
    )
    parser.add_argument("--rscript", default="Rscript", help="an Rscript with clValid and kohonen")
    parser.add_argument(
        "--repeats", type=int, default=10, help="validate's time is the best of these"
    )
    options = parser.parse_args()
    if not options.players.is_file():
        parser.error(
            f"There is no file {options.players}. Give the SkillCraft table with --players."
        )
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more.")
    players = pl.read_csv(options.players, columns=COLUMNS).drop_nulls().to_numpy()

    time_first_calls()
    time_sizes(players, options.repeats)
    compare_with_script(scaled(players[:2000]), options.repeats)
    compare_with_clvalid(scaled(players[:1000]), options.repeats, options.rscript)


def scaled(points: Floats) -> Floats:
    return (points - points.min(axis=0)) / np.ptp(points, axis=0)


def output_of(command: list[str], **environment: str) -> str:
    return subprocess.check_output(command, env=os.environ | environment, text=True)


def time_first_calls() -> None:
    with tempfile.TemporaryDirectory() as cache:
        for state in ("compiling", "already compiled"):
            seconds = float(output_of([sys.executable, "-c", FIRST_CALL], NUMBA_CACHE_DIR=cache))
            print(f"First call in a process, {state}: {seconds:.2f} s")


def time_sizes(players: Floats, repeats: int) -> None:
    rng = np.random.default_rng(0)
    simulated = rng.choice(scaled(players), 1_000_000) + rng.normal(0, 0.01, (1_000_000, 7))
    validate(players[:150])
    for points in [*(scaled(players[:n]) for n in (150, 1000, 2000, len(players))), simulated]:
        seconds = best(partial(validate, points), repeats)
        tracemalloc.start()
        validate(points)
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"{len(points):>9,} rows: {seconds:.3f} s, {megabytes:.0f} MB allocated at the peak")


def compare_with_script(points: Floats, repeats: int) -> None:
    if not all(importlib.util.find_spec(name) for name in ("kmedoids", "sklearn")):
        print("The script is skipped: it needs kmedoids and scikit-learn.")
        return
    from validate_script import validate_with_peers

    theirs = best(partial(validate_with_peers, points), min(repeats, 3))
    report("The three-algorithm script", theirs, points, repeats)
    table = validate(points, algorithms=["agnes"])
    gap = np.abs(validate_with_peers(points)["agnes"] - table[:, 2:-1].to_numpy()).max()
    print(f"Its measures of AGNES differ from validate's by at most {gap:.0e}")


def compare_with_clvalid(points: Floats, repeats: int, rscript: str) -> None:
    probe = [rscript, "-e", "library(clValid); library(kohonen)"]
    if not shutil.which(rscript) or subprocess.run(probe, capture_output=True).returncode:
        print("clValid is skipped: give --rscript an Rscript that has clValid and kohonen.")
        return
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "points.csv"
        pl.DataFrame(points, schema=COLUMNS, orient="row").write_csv(table)
        printed = output_of([rscript, str(HERE / "validate_clvalid.R"), str(table)])
    report("clValid", float(printed.split()[-1]), points, repeats)


def report(peer: str, theirs: float, points: Floats, repeats: int) -> None:
    ours = best(partial(validate, points), repeats)
    print(
        f"{peer} on {len(points):,} rows: {theirs:.2f} s; "
        f"validate: {ours:.3f} s, {theirs / ours:.1f} times as fast"
    )


if __name__ == "__main__":
    main()
