"""Give the cells of a source's columns their values: codes for missing, new names, types, units."""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.native.typed import typed
from praxigram.readers.study_file.conditions import Condition
from praxigram.readers.study_file.fields import Field, texts_of
from praxigram.readers.study_file.language import SECONDS, Place
from praxigram.readers.tabular import Table, spelling, times
from praxigram.study.bookkeeping import UNIX_TIMES
from praxigram.study.schema import Column
from praxigram.study.spellings import TRUTHS
from praxigram.wording import did_you_mean, quoted

MOMENTS = ("time", "start", "end")
"""The native columns that say when."""

LENGTHS = ("duration", "rt")

_UNIT = re.compile(r"(?:[(\[_ .]|(?<=[a-z])(?=[A-Z]))([a-zA-Zµμ]+)[)\]]?$")
_YEAR_FIRST = r"^(\d{4})[/.](\d\d)[/.](\d\d)\b"
_YEAR_LAST = (
    r"^(?<a>[0-9]{1,2})(?<mark>[-/.])(?<b>[0-9]{1,2})[-/.](?<year>[0-9]{4}|[0-9]{2})(?<gap>[T ,]+)"
    r"\d\d?:\d\d(?<seconds>:\d\d)?[.\d]*(?<half> ?[AaPp][Mm])?"
)
# A spreadsheet's count of days, from 2000 to 2040.
_SERIAL = (36_526, 51_136)
_HOUR, _HEAD = 3_600, 100


class OpenUnitError(InputError):
    """A column of times can be read in two ways. `unit` is the likelier, as a source says it."""

    def __init__(self, table: Table, field: Field, doubt: str, unit: str) -> None:
        self.doubt, self.unit = doubt, unit
        super().__init__(
            f"In {table.name}, {doubt}. Say which in the source, as in "
            f'units = {{ {field.name} = "{unit}" }}.'
        )


def date_format(texts: pl.Series) -> tuple[str | None, bool]:
    """The format of times whose date ends in the year, and whether the values leave no other.

    >>> date_format(pl.Series(["3/14/2025 9:05"]))
    ('%m/%d/%Y %H:%M', True)
    """
    parts = texts.drop_nulls().str.extract_groups(_YEAR_LAST).struct.unnest().drop_nulls("mark")
    if parts.is_empty():
        return None, True
    day_first, month_first = (bool((parts[at].cast(pl.Int64) > 12).any()) for at in "ab")
    one = parts.row(0, named=True)
    day_first |= one["mark"] == "." and not month_first
    order = ["%m", "%d"] if month_first or (one["half"] and not day_first) else ["%d", "%m"]
    dated = one["mark"].join([*order, "%Y" if len(one["year"]) == 4 else "%y"])
    clock = ("%I" if one["half"] else "%H") + ":%M" + ":%S%.f" * bool(one["seconds"])
    # In 25-03-01, the year may as well be first.
    is_sure = day_first != month_first and len(one["year"]) == 4
    return f"{dated}{one['gap']}{clock}{' %p' * bool(one['half'])}", is_sure


def header_unit(header: str) -> str | None:
    """The unit of time that ends a column's name.

    >>> header_unit("Time (ms)"), header_unit("elapsedMs"), header_unit("items")
    ('ms', 'ms', None)
    """
    found = _UNIT.search(header[-40:])
    return unit if found and (unit := found[1].lower()) in SECONDS else None


def epoch_unit(values: pl.Series) -> str | None:
    """The unit in which these numbers are Unix times of this century, if there is one."""
    middle = values.median()
    if not isinstance(middle, int | float):
        return None
    fits = (
        u for u in ("s", "ms", "us", "ns") if UNIX_TIMES[0] < middle * SECONDS[u] < UNIX_TIMES[1]
    )
    return next(fits, None)


def without(cells: pl.Series, mask: pl.Series) -> pl.Series:
    """The cells, emptied where the mask is true."""
    return cells.zip_with(~mask, cells.clear(len(cells))) if mask.any() else cells


def meets(table: Table, field: Field, condition: Condition, among: pl.Series) -> pl.Series:
    """Which rows meet a condition. Only those `among` the rows still kept need hold numbers."""
    cells, numbers = without(field.cells, ~among), None
    if condition.numbers:
        alone = _holding(table, field.header, cells)
        numbers = alone.numbers(field.header) if condition.orders else None
        numbers = alone.split_numbers(field.header)[0] if numbers is None else numbers
    return condition.holds(texts_of(table, cells), numbers) & among


def is_among(table: Table, cells: pl.Series, words: Sequence[str]) -> pl.Series:
    """Which cells are one of some words or, as numbers, equal to one."""
    return Condition("", "in", tuple(words)).holds(texts_of(table, cells))


def in_order(texts: pl.Series, order: Sequence[str], place: Place) -> pl.Series:
    """Text as an `Enum` in the stated order, which must list every value."""
    if strays := texts.filter(~texts.is_in(order).fill_null(True)).head(1).to_list():
        remedy = did_you_mean(strays[0], order).replace("Did you mean", "Is it")
        raise place.error(
            f"the files also have the {texts.name} {quoted(strays[0])}, which has no place in this "
            f"order. {remedy if '?' in remedy else ''} Add it, or rename it under values."
        )
    return texts.cast(pl.Enum(list(dict.fromkeys(order))))


def typed_cells(
    table: Table, field: Field, column: Column | None, unit: str | float | None
) -> tuple[pl.Series, bool]:
    """A field as its native kind or as what its cells are, and whether it tells the time of day.

    Times and lengths of time come in seconds: by the stated `unit`, or else by that in the header.
    A time of day may be an exact decimal, until it is counted from the start of its run.
    """
    header, cells = field.header, field.cells
    name = column.name if column else ""
    if unit is None and name in MOMENTS:
        unit = _dates_form(table, field)
    if isinstance(unit, str) and "%" in unit:
        return _by_format(table, field, unit), True
    if cells.dtype == pl.String and name in ("correct", "rt", *MOMENTS):
        cells = _respelled(cells, name)
    alone = _holding(table, header, cells)
    if name in (*MOMENTS, *LENGTHS) and (written := times.written_parts(alone, header)).any():
        alone = alone if written.all() else _restacked(alone)
        if name in LENGTHS:
            return times.durations(alone, header), False
        exact = times.moments(alone, header)
        values = exact.cast(pl.Float64)
        return (exact, True) if _begins_late(table, values) else (values, False)
    if name in MOMENTS and unit is None and times.tick_digits(alone, header):
        return times.moments(alone, header), True
    if unit is None and name not in (*MOMENTS, *LENGTHS):
        return typed(alone, header, column), False
    values = (
        alone.numbers(header) if unit is not None or name == "rt" else typed(alone, header, column)
    )
    if unit is None and cells.dtype != pl.Duration:
        unit = header_unit(header)
    factor = SECONDS[unit] if isinstance(unit, str) else unit or 1.0
    # Dividing by 1,000 gives the nearest float to the decimal, and multiplying by 0.001 does not.
    values = values / round(1 / factor) if isinstance(unit, str) and factor < 1 else values * factor
    return values, name in MOMENTS and (values > UNIX_TIMES[0]).sum() > values.count() / 2


def _dates_form(table: Table, field: Field) -> str | None:
    """The format of dates that end in the year. What may be read in two ways is refused."""
    head = texts_of(table, field.cells.drop_nulls().head(_HEAD))
    header = quoted(field.header)
    if head.str.contains(_YEAR_LAST).any():
        form, is_sure = date_format(field.cells)
        if form and not is_sure:
            doubt = f"the dates in {header} do not show which number is the day"
            raise OpenUnitError(table, field, doubt, form)
        return form
    if re.search("(?i)stamp|date", field.header) and not header_unit(field.header) and len(head):
        numbers = head.str.replace(",", ".").cast(pl.Float64, strict=False)
        if numbers.is_between(*_SERIAL).fill_null(False).all():
            doubt = f"{header} may count days, as a spreadsheet's dates do, or seconds"
            raise OpenUnitError(table, field, doubt, "days")
    return None


def _holding(table: Table, header: str, cells: pl.Series) -> Table:
    """The table with these cells in a column. Its others still say how it spells numbers."""
    if header in table.frame.columns and table.frame[header].equals(cells, check_dtypes=True):
        return table
    return replace(table, frame=table.frame.with_columns(cells.alias(header)))


def _restacked(table: Table) -> Table:
    """The same, with its present cells in each of its parts."""
    spans = zip(table.parts, table.bounds, strict=False)
    parts = (replace(p, frame=table.frame.slice(int(at), p.frame.height)) for p, at in spans)
    return replace(table, stacked=tuple(parts))


def _respelled(cells: pl.Series, name: str) -> pl.Series:
    if name == "correct":
        return cells.str.to_lowercase().replace(TRUTHS)
    if name == "rt":
        # PsychoPy lists the time of every key, if it is told to store all. The first is the answer.
        listing = cells.str.starts_with("[").fill_null(False)
        return cells.str.extract(r"^\[\s*([^,\]]+)").zip_with(listing, cells)
    if cells.head(100).str.contains(_YEAR_FIRST).any():
        return cells.str.replace(_YEAR_FIRST, "${1}-${2}-${3}")
    return cells


def _begins_late(table: Table, seconds: pl.Series) -> bool:
    """Times with colons are times of day if most files have none in their first hour."""
    return bool(2 * (table.sums(seconds < _HOUR) == 0).sum() > len(table.parts))


def _by_format(table: Table, field: Field, form: str) -> pl.Series:
    """Seconds since 1970, from dates and times that are written in the user's own way."""
    texts = texts_of(table, field.cells)
    texts = without(texts, spelling.is_missing(texts))
    # Python's %f is a fraction of a second, and Polars' is a count of nanoseconds.
    chrono, dated = form.replace(".%f", "%.f"), re.search("%[YyFDs]", form)
    try:
        whole = (texts if dated else "1970-01-01 " + texts).str.to_datetime(
            chrono if dated else f"%Y-%m-%d {chrono}", time_unit="us", strict=False
        )
    except pl.exceptions.PolarsError:
        whole = pl.Series(dtype=pl.Datetime).clear(len(texts))
    if len(rows := (whole.is_null() & texts.is_not_null()).arg_true()):
        raise Place(table.place(rows[0])).error(
            f"{quoted(texts[rows[0]])} in column {quoted(field.header)} is not written as "
            f"{quoted(form)}. Correct the cell, or the format under units."
        )
    return whole.dt.epoch("us") / 1e6
