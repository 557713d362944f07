"""Times as people and spreadsheets write them: 0:01:05, 2:03:22 PM or 2025-03-01 14:03:22."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from praxigram.errors import InputError
from praxigram.readers.tabular import spelling
from praxigram.readers.tabular.table import Table
from praxigram.wording import quoted

_TIME = (
    r"(?i)^(?:(?P<date>\d{4}-\d\d-\d\d)[T ]|(?P<days>\d{1,4}) days?,? )?"
    r"(?P<first>\d{1,6}):(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?(?:[.,](?P<fraction>\d+))?"
    r"(?:\s?(?P<half>[ap])\.?m\.?)?"
    r"(?:\s?(?:Z|UTC|(?P<sign>[+-])(?P<zone>\d\d)(?::?(?P<zone_minutes>\d\d))?))?$"
)
_STATED = re.compile(r"[(\[](?:(?P<hours>h+:m+|h:min)|m+:s+|min:s(ec)?)[)\]]$", re.IGNORECASE)
_EXCELS_DAY_ZERO = -25_568  # 1899-12-31, on which a workbook puts a time with no date
_DATED = 10**8  # s; three years after the start of 1970
_SAMPLE = 1_000
_EXACT = pl.Decimal(38, 9)
_UNIX_TIMES = (1e9, 4e9)  # s; from 2001 to 2096

TICKS = {3: "milliseconds", 6: "microseconds", 9: "nanoseconds"}
"""The units in which clocks count from 1970, by their decimal places of a second."""


def written_parts(table: Table, column: str) -> NDArray[np.bool_]:
    """For each file in a table, whether most of a column's first cells are times with colons."""
    cells = table.frame[column]
    if cells.dtype != pl.String:
        return np.full(len(table.parts), cells.dtype in (pl.Datetime, pl.Time))
    if len(table.parts) == 1:
        cells = cells.head(_SAMPLE)
    colons = cells.str.contains(":", literal=True)
    if not colons.any():
        return np.zeros(len(table.parts), bool)
    filled = ~spelling.is_missing(cells)
    if len(table.parts) > 1:
        early = pl.int_range(len(cells), eager=True) - table.spread(table.bounds[:-1]) < _SAMPLE
        colons, filled = colons & early, filled & early
    with_colons = table.sums(colons)
    return (with_colons > 0) & (2 * with_colons >= table.sums(filled))


def tick_digits(table: Table, column: str) -> int | None:
    """Which of `TICKS` a column of numbers counts since 1970, if any. No run lasts that long."""
    cells = table.frame[column]
    if cells.dtype != pl.String and not cells.dtype.is_numeric():
        return None
    first = cells.head(_SAMPLE).cast(pl.Float64, strict=False).max()
    if not isinstance(first, float) or first < 1000 * _UNIX_TIMES[0]:
        return None
    values = table.split_numbers(column)[0]
    return next((n for n in TICKS if (values / 10**n).is_between(*_UNIX_TIMES).all()), None)


def moments(table: Table, column: str) -> pl.Series:
    """As `seconds`, but a clock's times are decimals, exact to the nanosecond.

    A float of seconds since 1970 is only good to a quarter of a microsecond. Subtract the start of
    the run before making it one.
    """
    written = written_parts(table, column)
    if written.any():
        empty = table.sums(table.frame[column].is_not_null()) == 0
        return clock_times(table, column) if (written | empty).all() else seconds(table, column)
    values = seconds(table, column)
    if digits := tick_digits(table, column):
        exact = table.texts(column).cast(_EXACT, strict=False).fill_null(values.cast(_EXACT))
        values = exact / 10**digits
    return values


def seconds(table: Table, column: str) -> pl.Series:
    """A column of times in seconds. One with a date counts from 1970.

    Raises
    ------
    InputError
        If a cell is no time, or nothing says whether 1:05 is minutes or hours.
    """
    written = written_parts(table, column)
    if written.any() and not written.all():
        return pl.concat([seconds(part, column) for part in table.split()], rechunk=True)
    if not written.any():
        values = table.numbers(column)
        unit = _STATED.search(column) if table.frame[column].dtype != pl.Duration else None
        if unit and len(rows := (values != 0).arg_true()):
            raise InputError(
                f"{table.place(rows[0])}: {quoted(table.texts(column)[rows[0]])} in column "
                f"{quoted(column)} has no colon. Write it like 1:05 or, if the column holds "
                f"seconds, remove {unit[0]} from its header."
            )
        return values
    return clock_times(table, column).cast(pl.Float64)


def clock_times(table: Table, column: str) -> pl.Series:
    """A column of times with colons, as exact decimal seconds."""
    cells = table.texts(column)
    cells = cells.set(spelling.is_missing(cells), None).replace("0", "0:00:00")
    parts = cells.str.extract_groups(_TIME).struct.unnest()
    first, second, third = (_number(name) for name in ("first", "second", "third"))
    date = pl.col("date").str.to_date("%Y-%m-%d", strict=False).cast(pl.Int64)
    no_date = date.is_between(_EXCELS_DAY_ZERO - 1, _EXCELS_DAY_ZERO + 365)
    days = pl.when(no_date).then((date - _EXCELS_DAY_ZERO).clip(0)).otherwise(date)
    days = pl.when(pl.col("date").is_null()).then(_number("days")).otherwise(days)
    half = pl.col("half").str.to_lowercase()
    hours = pl.when(half.is_null()).then(first).otherwise(first % 12 + 12 * (half == "p"))
    has_hours = pl.any_horizontal(pl.col("third", "date", "half").is_not_null())
    whole = (
        pl.when(has_hours | _short_means_hours(table, cells, parts, ~has_hours))
        .then(3600 * hours + 60 * second + third)
        .otherwise(60 * first + second)
    )
    zone = 3600 * _number("zone") + 60 * _number("zone_minutes")
    zone = pl.when(pl.col("sign") == "-").then(-zone).otherwise(zone)
    fraction = ("0." + pl.col("fraction").fill_null("0").str.head(9)).cast(_EXACT)
    total = (86_400 * days + whole - zone).cast(_EXACT) + fraction
    values = parts.select(pl.when(pl.col("first").is_not_null()).then(total)).to_series()
    if len(rows := (values.is_null() & cells.is_not_null()).arg_true()):
        raise InputError(
            f"{table.place(rows[0])}: {quoted(cells[rows[0]])} in column {quoted(column)} is not "
            "a time like 0:01:05 or 2025-03-01 14:03:22. Write the whole column in one of those "
            "ways, or as numbers of seconds."
        )
    return values.alias(column)


def durations(table: Table, column: str) -> pl.Series:
    """A column of lengths of time in seconds, which unlike moments have no date."""
    values = seconds(table, column)
    if len(
        rows := ((values.abs() > _DATED) & table.spread(written_parts(table, column))).arg_true()
    ):
        raise InputError(
            f"{table.place(rows[0])}: {quoted(table.texts(column)[rows[0]])} in column "
            f"{quoted(column)} is a date. Give how long it lasted, like 0:01:05."
        )
    return values


def _number(part: str) -> pl.Expr:
    return pl.col(part).cast(pl.Int64, strict=False).fill_null(0)


def _short_means_hours(table: Table, cells: pl.Series, parts: pl.DataFrame, short: pl.Expr) -> bool:
    """Whether 1:05 is h:mm. It is m:ss beside 1:05.5, 75:10 or 1:02:10, as players show times."""
    if stated := _STATED.search(cells.name):
        return bool(stated["hours"])
    doubt, proof = parts.select(
        doubt=short & pl.col("first").is_not_null(),
        proof=short & (pl.col("fraction").is_not_null() | (_number("first") > 23)),
    )
    if not doubt.any():
        return False
    proof |= cells.str.contains(r"^0?[12]:\d\d:\d\d")
    doubt &= table.spread(table.sums(proof) == 0)
    if not doubt.any():
        return False
    row = doubt.arg_true()[0]
    headers = (quoted(f"{cells.name} ({unit})") for unit in ("m:ss", "h:mm"))
    raise InputError(
        f"{table.place(row)}: {quoted(cells[row])} in column {quoted(cells.name)} may be minutes "
        f"and seconds, or hours and minutes. Say which in the header, as {' or '.join(headers)}."
    )
