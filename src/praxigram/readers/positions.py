"""What the readers of trackers' files share: arrays of positions as rows of `tracks`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Bools, Floats
from praxigram.readers.protocol import ReadOptions
from praxigram.readers.tabular import Table

ANIMAL, BODY_PART = "animal", "body part"

# Over this many frames, an animal is taken to have kept its pace. It matches the gaps bridged.
_STEADY_FRAMES = 5


def as_tracks(
    run: str, frames: Floats, ids: Sequence[str], places: Floats, table: Table | None = None
) -> pl.DataFrame:
    """Make rows of `places` (frames, individuals, 2 or 3), in which anything not finite is a gap.

    If each frame is a row of a `table`, the rows keep their place in it.
    """
    seen = np.isfinite(places).all(axis=2, keepdims=True)
    axes = np.where(seen, places, np.nan).reshape(-1, places.shape[2]).T
    rows = np.repeat(np.arange(len(frames)), len(ids))
    columns = {
        "id": pl.Series(ids).gather(np.tile(np.arange(len(ids)), len(frames))),
        "frame": frames[rows],
        **dict(zip("xyz", axes, strict=False)),
        **{cells.name: cells.gather(rows) for cells in (table.origin() if table else ())},
    }
    return pl.DataFrame(columns, nan_to_null=True).select(pl.lit(run).alias("run"), pl.all())


def body_centre(frames: Floats, parts: Floats) -> Floats:
    """The mean of an animal's parts (frames, parts, axes), and NaN where none of them is seen.

    The mean of only those in view would jump whenever one drops out. So a hidden part is carried
    along by the others, and its offset from them is interpolated between its sightings.

    Examples
    --------
    >>> head, tail = [[10.0], [11], [12]], [[0.0], [np.nan], [2]]
    >>> body_centre(np.arange(3.0), np.stack([head, tail], axis=1)).ravel()
    array([5., 6., 7.])
    """
    seen = np.asarray(np.isfinite(parts).all(axis=2))
    if seen.all():
        return np.asarray(parts.mean(axis=1))
    centre = np.full((len(parts), parts.shape[2]), np.nan)
    rows = np.flatnonzero(seen.any(axis=1))
    if not len(rows):
        return centre
    rows, ever = rows[np.argsort(frames[rows], kind="stable")], seen.any(axis=0)
    frames, seen = frames[rows], seen[rows][:, ever]
    parts = np.where(seen[..., None], parts[rows][:, ever], 0)
    both, elapsed = seen[1:] & seen[:-1], np.maximum(np.diff(frames), 1)[:, None]
    steps = np.diff(parts.sum(axis=1) / seen.sum(axis=1, keepdims=True), axis=0)
    if (known := np.asarray(both.any(axis=1))).any():
        moved = (np.diff(parts, axis=0) * both[..., None]).sum(axis=1)
        steps[known] = moved[known] / both.sum(axis=1, keepdims=True)[known]
        steady = ~known & (elapsed[:, 0] <= _STEADY_FRAMES)
        pace = _interpolated(frames[1:], known, steps / elapsed)
        steps[steady] = (pace * elapsed)[steady]
    path = np.cumsum(np.vstack([np.zeros(parts.shape[2]), steps]), axis=0)
    offsets = (_interpolated(frames, own, parts[:, at] - path) for at, own in enumerate(seen.T))
    centre[rows] = path + sum(offsets) / seen.shape[1]
    return centre


def _interpolated(frames: Floats, known: Bools, values: Floats) -> Floats:
    return np.column_stack([np.interp(frames, frames[known], axis[known]) for axis in values.T])


def run_names(files: Sequence[Path], options: ReadOptions) -> dict[Path, str]:
    """Each file is a run, named without its suffix unless that alone tells two apart."""
    names = [options.label(path) for path in files]
    stems = [name.removesuffix(".gz") for name in names]
    stems = [stem.removesuffix(Path(stem).suffix) for stem in stems]
    return dict(zip(files, stems if len(set(stems)) == len(stems) else names, strict=True))


def by_individual(names: Sequence[str]) -> list[tuple[str, str]]:
    """The run and the id of files that hold one individual each, from their names without suffix.

    The files of a folder make a run. Where no folder has two, they are all one run.

    >>> by_individual(["may/a", "may/b", "june/a"]), by_individual(["a/gps", "b/gps"])
    ([('may', 'a'), ('may', 'b'), ('june', 'a')], [('1', 'a/gps'), ('1', 'b/gps')])
    """
    split = [name.rpartition("/") for name in names]
    if len({folder for folder, _, _ in split}) == len(names):
        return [("1", name) for name in names]
    if len({folder for folder, _, _ in split}) == 1:
        return [("1", name) for _, _, name in split]
    return [(folder or "1", name) for folder, _, name in split]
