"""Time `praxigram shape --driver dog` on 100,000 and 1,000,000 simulated frames.

    python benchmarks/shape.py

The input is the simulated herd, repeated as further trials with a little noise, in one CSV file.
Needs a Unix system, 3 GB of memory and 1 GB in the temporary folder.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scale import SEED, cost, generate, show

from praxigram.simulation import simulate_herding

FRAMES = (100_000, 1_000_000)
MOST_GROWTH = 12


def write_tracks(path: Path, frames: int) -> None:
    """Write this many frames of a flock and its dog."""
    rng = np.random.default_rng(SEED)
    herd = simulate_herding(seed=SEED).table("tracks").select("run", "time", "id", "role", "x", "y")
    herd = herd.sort("run", "time", "id")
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
    show("Frames", "Time", "Growth", "CPU", "Memory")
    show(*["---"] * 5)
    times = []
    for frames in FRAMES:
        with tempfile.TemporaryDirectory() as scratch:
            tracks = Path(scratch, "tracks.csv")
            generate(write_tracks, tracks, frames)
            spent = cost(1, "shape", tracks, "--driver", "dog", "-o", Path(scratch, "out"))
        times.append(spent.wall)
        show(
            *(f"{frames:,}", f"{spent.wall:.1f} s", f"{spent.wall / times[0]:.1f}"),
            *(f"{spent.cpu:.1f} s", f"{spent.memory:,.0f} MB"),
        )
    if times[-1] > MOST_GROWTH * times[0]:
        sys.exit(f"Ten times the frames took more than {MOST_GROWTH} times as long.")


if __name__ == "__main__":
    main()
