"""Time reading and checking tracks and specimens, as each kind of input grows tenfold.

    python benchmarks/tracks.py

The input is simulated, and one position in 200 or one specimen in 50 is faulty. Times are CPU
seconds in this process, so they leave out starting up, which would flatter the growth.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from timing import SEED, show

import praxigram
from praxigram.shapes.specimens import specimen_examples
from praxigram.shapes.tracking import group_frames

MOST_GROWTH = 12
REPEATS = 3


def walks(frames: int, animals: int) -> np.ndarray:
    """(frames, animals, 2), in metres, with wild fixes and a jump in each track."""
    rng = np.random.default_rng(SEED)
    places = rng.normal(0, 50, (animals, 2)) + rng.normal(0, 0.3, (frames, animals, 2)).cumsum(0)
    places += 80 * (np.arange(frames)[:, None] > rng.integers(frames, size=animals))[..., None]
    places[rng.random((frames, animals)) < 0.005] += 5000
    return places


def collars(folder: Path, frames: int, animals: int) -> None:
    """A file of dates, times and degrees for each animal."""
    clock = pl.Series(1_700_000_000_000 + 1000 * np.arange(frames)).cast(pl.Datetime("ms"))
    for who, own in enumerate(walks(frames, animals).transpose(1, 2, 0) / 111_000):
        columns = {"date": clock.dt.date(), "time": clock.dt.to_string("%T")}
        table = pl.DataFrame(columns | {"lon": 15 + own[0], "lat": own[1] - 22})
        table.write_csv(folder / f"{who}.csv", float_precision=7)


def deeplabcut(folder: Path, frames: int, animals: int) -> None:
    """Two body parts for each animal, of which a fifth are not confident."""
    parts = walks(frames, animals).repeat(2, axis=1)
    likelihood = np.random.default_rng(SEED).random((*parts.shape[:2], 1)) + 0.4
    columns = [
        (f"a{n}", p, c) for n in range(animals) for p in "ht" for c in ("x", "y", "likelihood")
    ]
    levels = zip(("individuals", "bodyparts", "coords"), zip(*columns, strict=True), strict=True)
    header = [("scorer", *["net"] * len(columns)), *((name, *cells) for name, cells in levels)]
    rows = pl.DataFrame(np.dstack([parts, likelihood]).reshape(frames, -1), orient="row")
    body = rows.with_row_index().write_csv(include_header=False, float_precision=3)
    (folder / "video.csv").write_text("".join(",".join(row) + "\n" for row in header) + body)


def tps(folder: Path, specimens: int, landmarks: int) -> None:
    """A TPS file and its table of specimens."""
    rng = np.random.default_rng(SEED)
    shapes = rng.uniform(100, 900, (landmarks, 2)) + rng.normal(0, 5, (specimens, landmarks, 2))
    shapes[::100, :, 0] *= -1
    shapes[50::100, 3] += 700
    blocks = ("".join(f"{x:.1f} {y:.1f}\n" for x, y in shape) for shape in shapes)
    text = "".join(f"LM={landmarks}\n{block}ID=s{at}\n" for at, block in enumerate(blocks))
    (folder / "wings.tps").write_text(text)
    names = [f"s{at}" for at in range(specimens)]
    pl.DataFrame({"specimen": names, "sex": rng.choice(["f", "m"], specimens)}).write_csv(
        folder / "specimens.csv"
    )


def seconds(write: Callable[[Path, int, int], None], *size: int) -> float:
    """The least CPU time in which such an input was read and checked."""
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch), *size)
        times = []
        for _ in range(REPEATS):
            start = time.process_time()
            study = praxigram.read(scratch)
            if study.has("tracks"):
                group_frames(study)
            else:
                specimen_examples(study.table("landmarks"), (), mirror=False)
            times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    """Print each growth, and fail if one is too fast."""
    show("Input", "From", "To", "CPU", "Growth")
    show(*["---"] * 5)
    growths = []
    for write, small, *large in (
        (collars, (5000, 20), (50_000, 20), (5000, 200)),
        (deeplabcut, (5000, 20), (50_000, 20), (5000, 200)),
        (tps, (2000, 20), (20_000, 20)),
    ):
        before = seconds(write, *small)
        for size in large:
            after = seconds(write, *size)
            growths.append(after / before)
            sizes = (" by ".join(f"{n:,}" for n in one) for one in (small, size))
            show(write.__name__, *sizes, f"{before:.2f} s to {after:.2f} s", f"{growths[-1]:.1f}")
    if max(growths) > MOST_GROWTH:
        sys.exit(f"Ten times the input took more than {MOST_GROWTH} times as long.")


if __name__ == "__main__":
    main()
