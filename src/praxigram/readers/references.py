"""A table of baselines and targets that is given on its own."""

from pathlib import Path

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.native.typed import typed
from praxigram.readers.tabular import read_table
from praxigram.study.checks import check_table
from praxigram.study.columns import match_columns
from praxigram.study.origin import FILE, LINE
from praxigram.study.schema import SCHEMAS
from praxigram.study.values import LARGEST_VALUE
from praxigram.wording import listed, quoted

_SCHEMA = SCHEMAS["references"]


def read_references(path: str | Path) -> pl.DataFrame:
    """Read each task's baseline and target from a table of any name and format.

    Returns
    -------
    polars.DataFrame
        task, baseline (or random) and target (or human). A blank baseline or target is null.

    Raises
    ------
    InputError
        If a column is missing, a cell is no finite number, numbers have no task, or two rows
        disagree about one task.
    """
    table = read_table(Path(path))
    renames = match_columns(table.frame.columns, _SCHEMA, source=table.name).renames
    headers = {native: header for header, native in renames.items()}
    if missing := _SCHEMA.missing(set(headers)):
        raise InputError(
            f"{table.name} has no {listed(missing, last='or')} column; it has "
            f"{listed(map(quoted, table.frame.columns))}. Head them task, baseline and target."
        )
    frame = pl.DataFrame({c.name: typed(table, headers[c.name], c) for c in _SCHEMA.columns})
    if frame.is_empty():
        raise InputError(f"{table.name} has a header but no rows. Check that it was saved in full.")
    numbers = pl.col("baseline", "target")
    faulty = pl.col("task").is_null() & pl.any_horizontal(numbers.is_not_null())
    rows = frame.select(
        (faulty | pl.any_horizontal(numbers.abs() > LARGEST_VALUE)).arg_true()
    ).to_series()
    if len(rows):
        raise InputError(f"{table.place(rows[0])}: give a task and finite numbers, or remove it.")
    frame = frame.with_columns(pl.lit(table.name).alias(FILE), table.lines.alias(LINE))
    return check_table(frame.drop_nulls("task"), _SCHEMA).frame.select(_SCHEMA.required)
