"""Trees of CREW-Wildfire logs: ALGORITHM/LEVEL/SEED/TIME/data.csv and its relatives."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from praxigram.readers.batches import LogFile, read_each
from praxigram.readers.crew import layout
from praxigram.readers.crew.layout import Place
from praxigram.readers.crew.runs import (
    USAGE,
    Attempt,
    Log,
    choose,
    has_crew_header,
    read_log,
    unusable,
    uses,
)
from praxigram.readers.folder_names import folders_of
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.study.omission import Omission
from praxigram.suites import load_suite
from praxigram.wording import counted

__all__ = ["claim", "read", "uses"]

_LOG_NAME = re.compile(r"(action_reward|data)\.(csv|tsv|xlsx)(\.gz)?", re.I)
_SUITE = "crew-wildfire"
_UNNAMED = "unnamed"
_BATCH = 128


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out the logs, and all else in their run folders, which no reader need then open."""
    logs = [path for path in files if _LOG_NAME.fullmatch(path.name)]
    if not logs:
        return []
    places = {path: layout.place_of(folders_of(path.parent)) for path in logs}
    dated = {path: place for path, place in places.items() if place and place.time}
    claimed = {path for path in logs if path not in dated and has_crew_header(path)}
    suite = load_suite(_SUITE)
    if any(suite.name_of(p.level) for p in dated.values()) or any(map(has_crew_header, dated)):
        claimed.update(dated)
        claimed.update(
            path
            for path in files
            if path not in places and layout.in_run_folder(folders_of(path.parent))
        )
    return [path for path in files if path in claimed]


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Turn the newest usable run of each seed into `scores`, and list every other run."""
    logs = [path for path in files if _LOG_NAME.fullmatch(path.name)]
    places = {path: place for path in logs if (place := layout.place_of(folders_of(path.parent)))}
    notes = []
    if len(logs) == 1 and not places:
        places = {logs[0]: Place((_UNNAMED,), _UNNAMED, "1")}
        notes.append(f"{logs[0].name} lies in no CREW tree, so its operator and task are unnamed.")
    chosen, omissions = choose(_attempts(places, options))
    omissions += [
        Omission(
            "file",
            "a CREW log outside ALGORITHM/LEVEL/SEED folders",
            (options.name(path),),
            "outside_tree",
        )
        for path in logs
        if path not in places
    ]
    omissions += [omission for run in chosen for omission in run.log.omissions]
    notes += sorted({run.log.note for run in chosen if run.log.note})
    if others := frozenset(files).difference(logs):
        amount = counted(len(others), "other file")
        notes.append(f"The run folders also hold {amount}, which no analysis needs.")
    tables = {"scores": _scores(chosen)} if chosen else {}
    return Reading(tables, tuple(omissions), tuple(notes), unread=others)


def _attempts(logs: Mapping[Path, Place], options: ReadOptions) -> list[Attempt]:
    suite, filled = load_suite(_SUITE), set(logs.values())
    empty = {
        Path(folder): place
        for folder in layout.timestamp_folders(options.paths)
        if (place := layout.place_of(folders_of(folder))) and place not in filled
    }
    operators = layout.operator_names(filled, suite)
    levels = {path: suite.name_of(p.level) or p.level for path, p in {**logs, **empty}.items()}
    files = {path: levels[path] for path in logs}
    found = read_each(partial(_read, options.score), files, options, [], batch=_BATCH)
    attempts = []
    for path, place in {**logs, **empty}.items():
        name, level = options.name(path), levels[path]
        if path in empty:
            attempts.append(
                Attempt(name, "", level, place, unusable("its folder holds no log", "no_log"))
            )
        else:
            attempts.append(Attempt(name, operators[place], level, place, found[path]))
    return attempts


def _read(score: str | None, file: LogFile[str]) -> Log:
    return read_log(file.path, file.name, file.about, score)


def _scores(runs: Sequence[Attempt]) -> pl.DataFrame:
    logs = [run.log.columns for run in runs]
    lengths = [len(log["score"]) for log in logs]
    keys = pl.DataFrame(
        [(run.operator, run.place.level, run.place.seed) for run in runs],
        schema=["operator", "task", "run"],
        orient="row",
    )
    numbers = {
        column: np.concatenate(
            [log.get(column, np.full(n, np.nan)) for log, n in zip(logs, lengths, strict=True)]
        )
        for column in ("timestep", "score", *USAGE)
        if any(column in log for log in logs)
    }
    rows = np.repeat(np.arange(len(runs)), lengths)
    return keys[rows].hstack(pl.DataFrame(numbers, nan_to_null=True))
