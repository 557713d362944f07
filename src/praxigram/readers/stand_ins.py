"""Columns that stand in for the operator or the trial, when the whole study has none."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from praxigram.readers.native.recognition import PEOPLE
from praxigram.readers.native.typed import mostly_numbers
from praxigram.readers.protocol import Reading
from praxigram.study.columns import plain_name
from praxigram.study.origin import source_name
from praxigram.study.schema import OF_RUNS, RUN_KEYS
from praxigram.wording import quoted


def with_stand_ins(reading: Reading) -> Reading:
    """Let pilot, student or player be the operator, and attempt the trial, with a note.

    Neither is taken if it would split a run.
    """
    return _with_trials(_with_operators(reading))


def _lacking(reading: Reading, native: str) -> dict[str, pl.DataFrame]:
    """The tables about runs, if none of them fills this native column."""
    tables = {name: reading.tables[name] for name in ("runs", *OF_RUNS) if name in reading.tables}
    filled = any(native in frame and frame[native].count() for frame in tables.values())
    return {} if filled else tables


def _called(frame: pl.DataFrame, word: str) -> pl.Series | None:
    return next((cells for cells in frame if plain_name(cells.name) == word), None)


def _changed(reading: Reading, tables: Mapping[str, pl.DataFrame], note: str) -> Reading:
    return replace(reading, tables={**reading.tables, **tables}, notes=(*reading.notes, note))


def _with_operators(reading: Reading) -> Reading:
    tables = _lacking(reading, "operator")
    for word in PEOPLE:
        found = {
            name: frame.with_columns(operator=cells)
            for name, frame in tables.items()
            if "run" in frame and not (name == "tracks" and frame["run"].has_nulls())
            if (cells := _called(frame, word)) is not None and cells.dtype == pl.String
            if cells.count() and not mostly_numbers(cells)
        }
        if not found:
            continue
        pairs = pl.concat(
            frame.select(pl.col("run").cast(pl.String), "operator").unique().drop_nulls()
            for frame in found.values()
        ).unique()
        name = next(iter(found))
        source = source_name(tables[name], name)
        column = next(old for old in tables[name].columns if plain_name(old) == word)
        if pairs["run"].is_unique().all():
            note = f"The input has no operator column, so {quoted(column)} in {source} names them."
            return _changed(reading, found, note)
        note = (
            f"{quoted(column)} in {source} is not taken as the operator, because some run ids "
            f"have more than one {word}. If each has runs of their own, add "
            f"--column operator={word}."
        )
        reading = _changed(reading, {}, note)
    return reading


def _with_trials(reading: Reading) -> Reading:
    for name, frame in _lacking(reading, "trial").items():
        cells = _called(frame, "attempt")
        if cells is None or not cells.dtype.is_integer() or not cells.count():
            continue
        if _one_for_each_run(frame, name, cells.name):
            note = (
                f"The input has no trial column, so {quoted(cells.name)} in "
                f"{source_name(frame, name)} is the trial. To use it as a measure, see --columns."
            )
            # The column stays, since a saved model may have it as a measure.
            return _changed(reading, {name: frame.with_columns(trial=cells)}, note)
    return reading


def _one_for_each_run(frame: pl.DataFrame, table: str, column: str) -> bool:
    if "run" not in frame:
        # Only such scores are numbered a run to a row.
        return table == "scores" and "timestep" not in frame
    keys = [key for key in RUN_KEYS if key in frame and not frame[key].has_nulls()]
    if "run" not in keys:
        return False
    said = frame.select(*keys, column).unique().drop_nulls()
    return said.select(keys).n_unique() == said.height
