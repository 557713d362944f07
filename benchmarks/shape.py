"""Time `praxigram shape --driver dog` as the frames, and then the animals, grow tenfold.

    python benchmarks/shape.py

The input is the simulated herd, repeated as further trials with a little noise, in one CSV file.
Further animals are its sheep again, each moved by a few metres.
Needs a Unix system, 4 GB of memory and 1 GB in the temporary folder.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from timing import SEED, cost, generate, show

from praxigram.simulation import simulate_herding
from praxigram.simulation.herding import SHEEP

GROWTHS = (((100_000, 12), (1_000_000, 12)), ((10_000, 120), (10_000, 1200)))
"""Pairs of sizes, as frames and sheep."""
MOST_GROWTH = 12


def write_tracks(path: Path, frames: int, sheep: int) -> None:
    """Write this many frames of a flock and its dog."""
    rng = np.random.default_rng(SEED)
    herd = simulate_herding(seed=SEED).table("tracks").select("run", "time", "id", "role", "x", "y")
    flock = herd.filter(role="sheep")
    copies = (
        flock.with_columns(pl.col("id") + f"-{copy}", pl.col("x") + x, pl.col("y") + y)
        for copy, (x, y) in enumerate(rng.normal(0, 3, (sheep // SHEEP - 1, 2)))
    )
    herd = pl.concat([herd, *copies]).sort("run", "time", "id")
    rows = frames * herd["id"].n_unique()
    with path.open("wb") as file:
        for start in range(0, rows, herd.height):
            part = herd.head(rows - start)
            part.with_columns(
                pl.col("run") + f"-{start // herd.height}",
                *(pl.col(axis) + rng.normal(0, 0.01, part.height) for axis in "xy"),
            ).write_csv(file, include_header=not start, float_precision=3)


def main() -> None:
    """Print the cost at each size, and fail if it grows too fast."""
    show("Frames", "Sheep", "Time", "Growth", "CPU", "Memory")
    show(*["---"] * 6)
    growths = []
    for sizes in GROWTHS:
        times = []
        for size in sizes:
            with tempfile.TemporaryDirectory() as scratch:
                tracks = Path(scratch, "tracks.csv")
                generate(write_tracks, tracks, *size)
                spent = cost(1, "shape", tracks, "--driver", "dog", "-o", Path(scratch, "out"))
            times.append(spent.wall)
            growths.append(spent.wall / times[0])
            show(
                *(f"{count:,}" for count in size),
                *(f"{spent.wall:.1f} s", f"{growths[-1]:.1f}"),
                *(f"{spent.cpu:.1f} s", f"{spent.memory:,.0f} MB"),
            )
    if max(growths) > MOST_GROWTH:
        sys.exit(f"Ten times the input took more than {MOST_GROWTH} times as long.")


if __name__ == "__main__":
    main()
