"""Logs of Stable-Baselines3. A monitor file is a line of JSON, then each episode's r, l and t."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats
from praxigram.readers.batches import LogFile, read_each
from praxigram.readers.monitor import damage, evaluations, layout
from praxigram.readers.monitor.layout import Place
from praxigram.readers.number_logs import read_number_log
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.tabular import header_names, peek
from praxigram.study.columns import plain_name
from praxigram.study.omission import Omission
from praxigram.wording import counted, listed

__all__ = ["WINDOW", "claim", "layout", "read", "run_tables", "uses"]

# Not parsed as JSON, because a spreadsheet splits the line into cells and doubles its quotes.
_START = re.compile(r'#\s*\{.*?t_start"+:\s*(\d+(?:\.\d+)?)')
_ENV_ID = re.compile(r'env_id"+:\s*"+([^"\r\n]+)"')
_NAME = re.compile(r"monitor\.csv(\.gz)?$", re.I)
_HEAD = 4096
_BATCH = 32
WINDOW = 100  # episodes; SB3's default stats_window_size


@dataclass(frozen=True)
class _Monitor:
    """One file: `episodes` has the wall time at which each ended, its length and its value."""

    path: Path
    place: Place
    start: float | None
    episodes: pl.DataFrame
    notes: tuple[str, ...]


def uses(column: str) -> bool:
    """Whether a column of a monitor file is read."""
    return plain_name(column) in ("r", "l", "t")


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out evaluations.npz, and files with a monitor's first line or its name and columns."""
    return [path for path in files if _is_monitor(path) or evaluations.is_archive(path)]


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Make `scores`, with one run for each folder, and its best record as its curve."""
    omissions: list[Omission] = []
    value = options.score or "return"
    archives = {path: None for path in sorted(files) if evaluations.is_archive(path)}
    tests = {path for path in files if path not in archives and layout.is_evaluation(path)}
    if tests and len(tests) < len(files):
        omissions.append(_passed_over(sorted(tests), options))
    paths = sorted(set(files).difference(archives, tests)) or ([] if archives else sorted(tests))
    loaded = read_each(
        partial(_load, options.score), dict.fromkeys(paths), options, omissions, batch=_BATCH
    )
    monitors = [replace(monitor, path=path) for path, monitor in loaded.items() if monitor]
    notes = [note for monitor in monitors for note in monitor.notes]
    tested = [one for one in monitors if one.path in tests or layout.is_benchmark(one.path)]
    apart = {monitor.path for monitor in tested}
    runs = _runs([monitor for monitor in monitors if monitor.path not in apart])
    saved = read_each(partial(evaluations.load, options.score), archives, options, omissions)
    evaluated = _evaluated(runs, saved, options, omissions)

    curves = {place: _curve(parts) for place, parts in runs.items() if place not in evaluated}
    if curves:
        notes.append(
            f"In monitor files, the score is the mean {value} of a run's last {WINDOW} "
            "episodes, and the timestep is the sum of its episodes' lengths."
        )
    if merged := sum(len(runs[place]) > 1 for place in curves):
        notes.append(f"Several monitor files were merged by wall time in {counted(merged, 'run')}.")
    if evaluated:
        notes.append(
            f"In {counted(len(evaluated), 'run')}, the score is the mean {value} at each "
            "evaluation in evaluations.npz."
        )
    curves |= evaluated
    if finals := _finals(tested, curves, options, omissions):
        notes.append(
            f"In {counted(len(finals), 'run')}, the final score is the mean {value} of all the "
            "episodes in an evaluation's monitor files."
        )
    return Reading(run_tables(curves, finals), tuple(omissions), tuple(dict.fromkeys(notes)))


def _passed_over(paths: Sequence[Path], options: ReadOptions) -> Omission:
    reason = "it logs evaluation, not training; give such files alone to have them read"
    return Omission("file", reason, tuple(map(options.name, paths)), "evaluation_log")


def _evaluated(
    runs: Mapping[Place, Sequence[_Monitor]],
    saved: Mapping[Path, pl.DataFrame | None],
    options: ReadOptions,
    omissions: list[Omission],
) -> dict[Place, pl.DataFrame]:
    """The runs whose curve is their evaluations: those of the tasks in which every run has some.

    An agent explores while it trains, so its evaluations are not set against another's training.
    """
    owners = {one.path.parent: place for place, parts in runs.items() for one in parts}
    found: dict[Place, dict[Path, pl.DataFrame]] = defaultdict(dict)
    for path, curve in saved.items():
        if curve is not None:
            found[owners.get(path.parent) or layout.place_of(path, None)][path] = curve
    # The parts of a resumed run may each count their timesteps from 0.
    whole = {place: own for place, own in found.items() if len(own) == 1}
    lacking = {place.task for place in runs if place not in whole}
    # Evaluations that no monitor lies beside may be those of any task.
    unplaced = {layout.UNNAMED} if runs else set()
    kept = {
        place: curve
        for place, own in whole.items()
        if place.task not in lacking and (place in runs or place.task not in unplaced)
        for curve in own.values()
    }
    if unused := [path for place, own in found.items() if place not in kept for path in own]:
        omissions.append(_passed_over(unused, options))
    if names := [options.name(one.path) for place in kept for one in runs.get(place, ())]:
        reason = "its run's evaluations.npz gives the scores; give monitors alone to have them read"
        omissions.append(Omission("file", reason, tuple(names), "training_log"))
    return kept


def _finals(
    tested: Sequence[_Monitor],
    trained: Collection[Place],
    options: ReadOptions,
    omissions: list[Omission],
) -> dict[Place, float]:
    """The mean of all the episodes of each evaluation, for the run that trained its agent."""
    episodes = defaultdict(list)
    for monitor in tested:
        place = monitor.place
        trees = {other.above for other in trained if other.above[-1:] == place.above[-1:]}
        own = [other for other in trained if other.above in trees and other.task == place.task]
        if len(own) > 1:  # Nothing says which of them was tested.
            omissions.append(_passed_over([monitor.path], options))
            continue
        place = replace(place, above=trees.pop()) if len(trees) == 1 else place
        episodes[own[0] if own else place].append(monitor.episodes["value"].drop_nulls())
    return {place: float(pl.concat(parts).to_numpy().mean()) for place, parts in episodes.items()}


def run_tables(
    curves: Mapping[Place, pl.DataFrame], finals: Mapping[Place, float]
) -> dict[str, pl.DataFrame]:
    """`scores` of some runs' curves or final scores, and `runs` if any has both."""
    places = sorted({*curves, *finals})
    if not places:
        return {}
    operators = layout.operator_names(places)
    keys = [{"operator": operators[p.above], "task": p.task, "run": p.run} for p in places]
    scores = pl.concat(
        (
            (curves[place] if place in curves else pl.DataFrame({"score": [finals[place]]})).select(
                *(pl.lit(text).alias(name) for name, text in key.items()), pl.all()
            )
            for place, key in zip(places, keys, strict=True)
        ),
        how="diagonal",
    )
    if finals.keys().isdisjoint(curves):
        return {"scores": scores}
    stated = pl.Series([finals.get(place) for place in places], dtype=pl.Float64)
    return {"scores": scores, "runs": pl.DataFrame(keys).with_columns(final_score=stated)}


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
        log = read_number_log(path, name, wanted, partial(damage.whole_lines, name, omissions))
    except InputError as error:
        omissions.append(Omission("file", str(error).rstrip("."), (name,), "unreadable"))
        return None
    if absent := [column for column in wanted if column not in log.columns]:
        present = listed(header_names(path)) or "none"
        reason = f"a monitor with no column {listed(absent)} (it has {present})"
        omissions.append(Omission("file", reason, (name,), "missing_column"))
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
    ratios = damage.splice_ratios(values) if value == "r" else np.zeros(len(values))
    if places := tuple(f"{name}, episode {n + 1}" for n in np.flatnonzero(ratios > damage.SPLICED)):
        reason = f"its return seems to have stray digits in front, {damage.CAUSE}"
        omissions.append(Omission("row", reason, places, "garbled"))
        values = np.where(ratios > damage.SPLICED, np.nan, values)
    notes = [
        f"In {name}, the return of episode {n + 1} is {ratios[n]:.0f} times the usual largest, and "
        f"it counts. Check it for stray digits in front, {damage.CAUSE}."
        for n in np.flatnonzero((ratios > 0) & (ratios <= damage.SPLICED))[:1]
    ]
    head = peek(path, _HEAD)
    start, env_id = (match and match[1] for match in (_START.search(head), _ENV_ID.search(head)))
    episodes = pl.DataFrame(
        {"time": _onward(times[timed]), "length": lengths[timed], "value": values[timed]},
        nan_to_null=True,
    )
    place = layout.place_of(path, None if env_id == "None" else env_id)
    if env_id not in (None, "None", place.task):
        notes.append(f"Monitors of {env_id} in folders named for {place.task} count as the latter.")
    return _Monitor(path, place, float(start) if start else None, episodes, tuple(notes))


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
        .select("timestep", score=pl.col("value").rolling_mean(WINDOW, min_samples=1))
    )
