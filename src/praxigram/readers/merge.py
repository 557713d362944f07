"""Putting the tables of several files and formats together."""

from collections.abc import Sequence

import polars as pl

from praxigram.readers.dwr.operators import renumber_trials
from praxigram.readers.protocol import Reading
from praxigram.study.checks import check_table
from praxigram.study.schema import RUN_KEYS, SCHEMAS


def stack(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Put frames one below the other, whichever columns each has."""
    return pl.concat(frames, how="diagonal_relaxed")


def stack_typed(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """The same, where a column that is empty in one frame leaves its type to the others."""
    filled = {cells.name for frame in frames for cells in frame if cells.count()}
    order = dict.fromkeys(name for frame in frames for name in frame.columns)
    empty = [[c.name for c in frame if c.name in filled and not c.count()] for frame in frames]
    kept = [frame.drop(names) for frame, names in zip(frames, empty, strict=True)]
    return stack(kept).select(pl.selectors.by_name(list(order)))


def merge(readings: Sequence[Reading]) -> Reading:
    """Stack the tables of the same name."""
    tables = {
        name: stack(frames)
        for name in SCHEMAS
        if (frames := [reading.tables[name] for reading in readings if name in reading.tables])
    }
    omissions = tuple(omission for reading in readings for omission in reading.omissions)
    notes = tuple(note for reading in readings for note in reading.notes)
    return Reading(tables, omissions, notes, frozenset().union(*(r.unread for r in readings)))


def overlay(logs: Reading, own: Reading) -> Reading:
    """Add the user's tables to those from logs. Of one run, the user's values win."""
    if "runs" not in logs.tables or "runs" not in own.tables:
        return merge([logs, own])
    checked = check_table(own.tables["runs"], SCHEMAS["runs"])
    logged, given = logs.tables["runs"], checked.frame
    keys = ["run"]
    if given.join(logged, on="run", how="semi")["run"].is_duplicated().any():
        keys = [key for key in RUN_KEYS if key in given.columns and key in logged.columns]
    runs = join_runs(logged, given, keys)
    if "operator" in given.columns and "trial" not in given.columns:
        runs = renumber_trials(runs)
    others = {name: frame for name, frame in own.tables.items() if name != "runs"}
    return merge(
        [
            Reading({**logs.tables, "runs": runs}, logs.omissions, logs.notes),
            Reading(others, own.omissions + checked.omissions, own.notes + checked.notes),
        ]
    )


def join_runs(first: pl.DataFrame, second: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """All runs of both tables. Where both fill a cell, the second wins."""
    both = stack([first, second])
    first, second = both.head(first.height), both.slice(first.height)
    new = second.join(first, on=keys, how="anti", nulls_equal=True, maintain_order="left")
    joined = first.join(
        second, on=keys, how="left", nulls_equal=True, maintain_order="left", suffix="\0"
    )
    merged = joined.select(
        name
        if name in keys
        else pl.coalesce(pl.nth(joined.get_column_index(f"{name}\0")), name).alias(name)
        for name in first.columns
    )
    return pl.concat([merged, new])
