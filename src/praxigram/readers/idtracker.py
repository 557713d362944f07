"""idtracker.ai's trajectories.csv: a row for each frame, of time, x1, y1, x2, y2 and so on.

Older versions write no time. The layout is that of `_save_array_to_csv` in idtrackerai 6.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.readers.merge import stack
from praxigram.readers.positions import as_tracks, run_names
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.tabular import header_names, read_table, times
from praxigram.study.columns import plain_name
from praxigram.study.omission import Omission

__all__ = ["claim", "read"]

_SUFFIXES = {".csv", ".tsv", ".txt", ".gz", ".xlsx", ""}
_BESIDE = {"id_probabilities.csv", "areas.csv", "attributes.json"}


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out the trajectories, and the files that idtracker.ai writes beside them."""
    own = {path for path in files if path.suffix.lower() in _SUFFIXES and _is_trajectories(path)}
    folders = {path.parent for path in own}
    return [p for p in files if p in own or (p.name in _BESIDE and p.parent in folders)]


def _is_trajectories(path: Path) -> bool:
    """Boxes and specimens are written as x1, y1, x2, y2 too, so a doubtful file needs the name."""
    names = [plain_name(name) for name in header_names(path)]
    timed = names[:1] == ["time"]
    count = (len(names) - timed) // 2
    expected = [f"{axis}{number + 1}" for number in range(count) for axis in "xy"]
    named = "trajectories" in path.name.lower()
    return count > 0 and names[timed:] == expected and (named or (timed and count > 2))


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Make `tracks`, with a run for each file, and ids from 1."""
    beside = [path for path in files if path.name in _BESIDE]
    reason = "idtracker.ai wrote it beside the trajectories, and it holds no positions"
    names = tuple(map(options.name, beside))
    parts, omissions = [], [Omission("file", reason, names, "side_file")] * bool(beside)
    for path, run in run_names([path for path in files if path not in beside], options).items():
        table = read_table(path, name=options.name(path))
        if table.frame.is_empty():
            raise InputError(f"{table.name} has a header but no frames. Save it in full.")
        timed = table.frame.width % 2
        axes = [table.numbers(name).to_numpy() for name in table.frame.columns[timed:]]
        places = np.column_stack(axes).reshape(table.frame.height, -1, 2)
        ids = [str(number + 1) for number in range(places.shape[1])]
        tracks = as_tracks(run, np.arange(len(places), dtype=np.float64), ids, places, table)
        if timed:
            seconds = times.seconds(table, table.frame.columns[0])
            tracks = tracks.with_columns(time=seconds.gather(tracks["frame"].cast(pl.Int64)))
        parts.append(tracks)
        omissions += table.omissions
    return Reading({"tracks": stack(parts)}, tuple(omissions), unread=frozenset(beside))
