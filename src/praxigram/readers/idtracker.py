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
    names = header_names(path)
    time, axes = _columns(names)
    if "trajectories" in path.name.lower():
        return bool(axes)
    return bool(time) and len(names) == len(axes) + 1 and len(axes) > 4


def _columns(headers: Sequence[str]) -> tuple[str | None, list[str]]:
    """The column of times, and those of x and y for animal after animal, if all are whole."""
    plain = {plain_name(header): header for header in headers}
    given = {name for name in plain if name[:1] in "xy" and name[1:].isdecimal()}
    expected = [f"{axis}{number + 1}" for number in range(len(given) // 2) for axis in "xy"]
    return plain.get("time"), [plain[name] for name in expected] if given == set(expected) else []


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Make `tracks`, with a run for each file, and ids from 1."""
    beside = [path for path in files if path.name in _BESIDE]
    reason = "idtracker.ai wrote it beside the trajectories, and it holds no positions"
    names = tuple(map(options.name, beside))
    parts, omissions = [], [Omission("file", reason, names, "side_file")] * bool(beside)
    for path, run in run_names([path for path in files if path not in beside], options).items():
        table = read_table(path, name=options.name(path))
        time, columns = _columns(table.frame.columns)
        if table.frame.is_empty() or not columns:
            raise InputError(f"{table.name} has a header but no frames. Save it in full.")
        axes = [table.numbers(name).to_numpy() for name in columns]
        places = np.column_stack(axes).reshape(table.frame.height, -1, 2)
        ids = [str(number + 1) for number in range(places.shape[1])]
        tracks = as_tracks(run, np.arange(len(places), dtype=np.float64), ids, places, table)
        if time:
            seconds = times.seconds(table, time)
            tracks = tracks.with_columns(time=seconds.gather(tracks["frame"].cast(pl.Int64)))
        parts.append(tracks)
        omissions += table.omissions
        used = {time, *columns}
        if unused := tuple(name for name in table.frame.columns if name not in used):
            omissions.append(
                Omission("column", "not a time or a position", unused, "unused_column")
            )
    return Reading({"tracks": stack(parts)}, tuple(omissions), unread=frozenset(beside))
