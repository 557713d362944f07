"""Monitor files of Stable-Baselines3: a line of JSON, then each episode's r, l and t."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats
from praxigram.readers.batches import LogFile, read_each
from praxigram.readers.monitor import layout
from praxigram.readers.monitor.layout import Place
from praxigram.readers.number_logs import read_number_log
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.tabular import header_names, peek
from praxigram.study.columns import plain_name
from praxigram.study.omission import Omission
from praxigram.wording import counted, listed

__all__ = ["claim", "read", "uses"]

# Not parsed as JSON, because a spreadsheet splits the line into cells and doubles its quotes.
_START = re.compile(r'#\s*\{.*?t_start"+:\s*(\d+(?:\.\d+)?)')
_ENV_ID = re.compile(r'env_id"+:\s*"+([^"\r\n]+)"')
_NAME = re.compile(r"monitor\.csv(\.gz)?$", re.I)
_HEAD = 4096
_BATCH = 32
_WINDOW = 100  # episodes; SB3's default stats_window_size


@dataclass(frozen=True)
class _Monitor:
    """One file: `episodes` has the wall time at which each ended, its length and its value."""

    path: Path
    place: Place
    start: float | None
    episodes: pl.DataFrame


def uses(column: str) -> bool:
    """Whether a column of a monitor file is read."""
    return plain_name(column) in ("r", "l", "t")


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out the files with a monitor's first line, or with its name and columns."""
    return [path for path in files if _is_monitor(path)]


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Make `scores`, with one row for each episode and one run for each folder."""
    omissions: list[Omission] = []
    notes = [
        f"In monitor files, the score is the mean {options.score or 'return'} of a run's last "
        f"{_WINDOW} episodes, and the timestep is the sum of its episodes' lengths."
    ]
    training = sorted(path for path in files if not layout.is_evaluation(path))
    if not training:
        notes.append("All the monitor files are of evaluations, so the scores are too.")
    elif others := sorted(set(files).difference(training)):
        reason = "it logs evaluation, not training; give such files alone to have them read"
        omissions.append(
            Omission("file", reason, tuple(map(options.name, others)), "evaluation_log")
        )
    chosen = dict.fromkeys(training or sorted(files))
    loaded = read_each(partial(_load, options.score), chosen, options, omissions, batch=_BATCH)
    runs = _runs([monitor for monitor in loaded.values() if monitor])
    if not runs:
        return Reading({}, tuple(omissions))
    if merged := sum(len(parts) > 1 for parts in runs.values()):
        notes.append(f"Several monitor files were merged by wall time in {counted(merged, 'run')}.")
    operators = layout.operator_names(runs)
    scores = pl.concat(
        _curve(parts).select(
            pl.lit(operators[place.above]).alias("operator"),
            pl.lit(place.task).alias("task"),
            pl.lit(place.run).alias("run"),
            pl.all(),
        )
        for place, parts in sorted(runs.items())
    )
    return Reading({"scores": scores}, tuple(omissions), tuple(notes))


def _is_monitor(path: Path) -> bool:
    if ".csv" not in path.name.lower():
        return False
    head = peek(path, _HEAD)
    if _START.search(head):
        return True
    return bool(_NAME.search(path.name)) and (
        not head.strip() or {"r", "l", "t"} <= set(map(plain_name, header_names(path)))
    )


def _load(score: str | None, file: LogFile[None]) -> _Monitor | None:
    path, name, omissions, value = file.path, file.name, file.omissions, plain_name(score or "r")
    wanted = list(dict.fromkeys((value, "l", "t")))
    try:
        log = read_number_log(path, name, wanted)
    except InputError as error:
        omissions.append(Omission("file", str(error).rstrip("."), (name,), "unreadable"))
        return None
    if absent := [column for column in wanted if column not in log.columns]:
        omissions.append(
            Omission(
                "file", f"a monitor with no column {listed(absent)}", (name,), "missing_column"
            )
        )
        return None
    omissions += log.omissions
    if log.cut_short:
        omissions.append(Omission("row", "it is cut short", (f"{name}, last line",), "truncated"))
    values, lengths, times = (log.columns[column] for column in (value, "l", "t"))
    timed = (lengths > 0) & np.isfinite(times)
    usable = timed & np.isfinite(values)
    if not usable.any():
        omissions.append(Omission("file", "a monitor with no finished episode", (name,), "no_rows"))
        return None
    if places := tuple(f"{name}, episode {row + 1}" for row in np.flatnonzero(~usable)):
        omissions.append(
            Omission("row", "its return, length or time is missing", places, "missing_value")
        )
    head = peek(path, _HEAD)
    start, env_id = (match and match[1] for match in (_START.search(head), _ENV_ID.search(head)))
    episodes = pl.DataFrame(
        {"time": _onward(times[timed]), "length": lengths[timed], "value": values[timed]},
        nan_to_null=True,
    )
    place = layout.place_of(path, None if env_id == "None" else env_id)
    return _Monitor(path, place, float(start) if start else None, episodes)


def _onward(times: Floats) -> Floats:
    """A resumed monitor appends to its file with its clock set back to zero. Let it run on."""
    before = np.concatenate([[0.0], times[:-1]])
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(times + np.cumsum(np.where(times < before / 2, before, 0)))


def _runs(monitors: Sequence[_Monitor]) -> dict[Place, list[_Monitor]]:
    paths = {monitor.place: monitor.path for monitor in monitors}
    parents = {place: layout.resumed_from(path, place) for place, path in paths.items()}
    firsts = layout.first_parts({p: old for p, old in parents.items() if old and old in paths})
    runs = defaultdict(list)
    for monitor in monitors:
        runs[firsts.get(monitor.place, monitor.place)].append(monitor)
    return runs


def _curve(parts: Sequence[_Monitor]) -> pl.DataFrame:
    """Timestep and score after each episode. An episode with no return still took its steps."""
    first = min((part.start for part in parts if part.start is not None), default=0.0)
    episodes = pl.concat(
        part.episodes.with_columns(
            pl.col("time") + (0 if part.start is None else part.start - first)
        )
        for part in parts
    )
    return (
        episodes.sort("time", maintain_order=True)
        .with_columns(timestep=pl.col("length").cum_sum())
        .drop_nulls("value")
        .select("timestep", score=pl.col("value").rolling_mean(_WINDOW, min_samples=1))
    )
