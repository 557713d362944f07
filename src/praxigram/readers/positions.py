"""What the readers of trackers' files share: arrays of positions as rows of `tracks`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Floats
from praxigram.readers.protocol import ReadOptions


def as_tracks(run: str, frames: Floats, ids: Sequence[str], places: Floats) -> pl.DataFrame:
    """Make rows of `places` (frames, individuals, 2), in which anything not finite is a gap."""
    seen = np.isfinite(places).all(axis=2, keepdims=True)
    x, y = np.where(seen, places, np.nan).reshape(-1, 2).T
    columns = {
        "id": pl.Series(ids).gather(np.tile(np.arange(len(ids)), len(frames))),
        "frame": np.repeat(frames, len(ids)),
        "x": x,
        "y": y,
    }
    return pl.DataFrame(columns, nan_to_null=True).select(pl.lit(run).alias("run"), pl.all())


def run_names(files: Sequence[Path], options: ReadOptions) -> dict[Path, str]:
    """Each file is a run, named without its suffix unless that alone tells two apart."""
    names = [options.label(path) for path in files]
    stems = [name.removesuffix(".gz") for name in names]
    stems = [stem.removesuffix(Path(stem).suffix) for stem in stems]
    return dict(zip(files, stems if len(set(stems)) == len(stems) else names, strict=True))
