"""A manual: the right orders of each task's steps."""

from pathlib import Path

import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.readers.tabular import Table, read_table
from praxigram.study.columns import match_columns
from praxigram.study.schema import SCHEMAS, Column, Schema
from praxigram.study.spellings import plain_words
from praxigram.wording import listed, quoted

_SHARED = tuple(column for column in SCHEMAS["steps"].columns if column.name in ("task", "step"))
_SCHEMA = Schema("manual", (*_SHARED, Column("variant", "text", synonyms=("variant_id", "method"))))
_NAMES = ("task", "variant", "step")


def read_manual(path: str | Path) -> pl.DataFrame:
    """Read a table with one row for each step of each right order, in any tabular format.

    Returns
    -------
    polars.DataFrame
        task, variant and step, as text and in the file's order. Without a task column, task is
        null. Without a variant column, each task has the one variant "1". An empty task or variant
        cell continues the one above it, as merged cells in a workbook do.

    Raises
    ------
    InputError
        If there is no step column, a row has no step, or one row misspells its task.
    """
    table = read_table(Path(path))
    frame = _columns(table)
    filled = pl.any_horizontal(pl.all().is_not_null())
    if len(rows := frame.select((filled & col("step").is_null()).arg_true()).to_series()):
        raise InputError(f"{table.place(rows[0])}: the step is empty. Name it, or remove the row.")
    frame = frame.with_row_index().drop_nulls("step").with_columns(col("task").forward_fill())
    if frame.is_empty():
        raise InputError(
            f"{table.name} has a header but no steps. Check that it was saved in full."
        )
    _refuse_stray_spellings(frame, table)
    frame = frame.with_columns(col("variant").forward_fill().over("task"))
    for name, named in (
        ("task", col("task").count()),
        ("variant", col("variant").count().over("task")),
    ):
        if len(rows := frame.filter(col(name).is_null(), named > 0)["index"]):
            raise InputError(f"{table.place(rows[0])}: the {name} is empty, unlike below. Name it.")
    return frame.select("task", col("variant").fill_null("1"), "step")


def _refuse_stray_spellings(frame: pl.DataFrame, table: Table) -> None:
    """A slip in one row's task would take that step out of its right order."""
    task = col("task")
    twins = frame.drop_nulls("task").filter(task.n_unique().over(plain_words(task)) > 1)
    strays = twins.filter(task.is_unique())
    if strays.height:
        raise InputError(
            f"{table.place(strays['index'][0])}: the task {quoted(strays['task'][0])} has only "
            "this step, and is spelled almost like another. Spell each task one way."
        )


def _columns(table: Table) -> pl.DataFrame:
    renames = match_columns(table.frame.columns, _SCHEMA, source=table.name).renames
    if "step" not in renames.values():
        raise InputError(
            f"{table.name} has no step column; it has {listed(map(quoted, table.frame.columns))}. "
            "Give one row for each step, in order, under the headings task, variant and step."
        )
    frame = pl.DataFrame({name: table.texts(header) for header, name in renames.items()})
    absent = (pl.lit(None, pl.String).alias(name) for name in _NAMES if name not in frame.columns)
    return frame.with_columns(absent).select(_NAMES)
