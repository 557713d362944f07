"""Give a file's columns their native names and types."""

import polars as pl

from praxigram.readers.tabular import Table, spelling, times
from praxigram.readers.tabular.layout import is_number
from praxigram.study.schema import Column

_SAMPLE = 1_000
_TIMES = {"duration": times.durations, **dict.fromkeys(("time", "start", "end"), times.seconds)}
# Leading zeros and very long digit strings are codes, which a float would alter.
_CODE = r"^(0[0-9]+|[0-9]{16,})$"


def typed(table: Table, name: str, column: Column | None) -> pl.Series:
    """One column, as its native kind or, if it has none, as what its cells are."""
    if column is None or column.kind == "ordinal":
        return _inferred(table, name)
    if column.kind == "number":
        return _TIMES.get(column.name, Table.numbers)(table, name)
    texts = table.texts(name)
    if column.choices and not column.required:
        # R writes NA in empty text cells too, and among fixed words it can mean nothing else.
        words = (
            texts.to_frame().lazy().unique().collect(engine="streaming").to_series().drop_nulls()
        )
        if not (gaps := words.filter(spelling.is_missing(words))).is_empty():
            return texts.set(texts.is_in(gaps.implode()).fill_null(False), None)
    return texts


def exactly_typed(table: Table, name: str, column: Column | None) -> pl.Series:
    """The same, but with a clock's times as exact decimals, which `from_run_starts` takes."""
    is_moment = column is not None and _TIMES.get(column.name) is times.seconds
    return times.moments(table, name) if is_moment else typed(table, name, column)


def holds_numbers(table: Table) -> bool:
    """Whether any column is mostly numbers. A line such as "1.5 2.5" is none."""
    columns = (table.texts(name) for name in table.frame.columns)
    return any(
        mostly_numbers(texts) and not texts.head(_SAMPLE).str.contains(r"\.\d+\s+\d+\.").any()
        for texts in columns
    )


def mostly_numbers(texts: pl.Series) -> bool:
    """Whether at least half of the filled cells are numbers."""
    sample = texts.drop_nulls()
    sample = spelling.bare(sample.gather_every(len(sample) // _SAMPLE + 1)).drop_nulls()
    return len(sample) > 0 and 2 * sum(map(is_number, sample)) >= len(sample)


def _inferred(table: Table, name: str) -> pl.Series:
    cells = table.frame[name]
    if cells.dtype.is_integer():
        return cells
    if not cells.dtype.is_numeric() and cells.dtype != pl.Duration:
        texts = table.texts(name)
        if not mostly_numbers(texts) or texts.str.contains(_CODE).any():
            return texts
    numbers, is_text = table.split_numbers(name)
    if is_text.any():
        # Whoever needs the column as numbers can then point at the very cells that are not.
        plain = numbers.cast(pl.String).str.strip_suffix(".0")
        return table.texts(name).zip_with(is_text, plain)
    whole = numbers.cast(pl.Int64, strict=False)
    return whole if whole.eq_missing(numbers).all() else numbers
