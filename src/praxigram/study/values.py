"""Give the columns of a table their types."""

from typing import Any

import polars as pl

from praxigram.errors import InputError
from praxigram.study.origin import places, with_origin
from praxigram.wording import counted, quoted

LARGEST_VALUE = 1e30
"""No measurement is larger. Programs write 1e308 or 3.4e38 for "none", or get there by overflow.

Below this, the tenth power of a value is still a float, so no analysis needs a limit of its own.
"""

SMALLEST_VALUE = 1 / LARGEST_VALUE
"""A measure nearer to 0 is analysed as 0. The powers that an analysis takes would underflow."""


def as_polars(frame: Any, table: str) -> pl.DataFrame:
    """Take a Polars or pandas frame. A named pandas index becomes columns."""
    if isinstance(frame, pl.DataFrame):
        return frame
    if isinstance(frame, pl.LazyFrame):
        return frame.collect()
    if not hasattr(frame, "reset_index") or not hasattr(frame, "columns"):
        raise InputError(
            f"{table} is a {type(frame).__name__}. Give a Polars or pandas frame, "
            "or read files with praxigram.read."
        )
    index = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(index) if index else frame
    if frame.columns.has_duplicates:
        raise InputError(f"Two columns of the {table} table have one name. Rename one of them.")
    # Column by column, because polars.from_pandas needs pyarrow for text.
    return pl.DataFrame([_from_pandas(str(name), frame[name]) for name in frame.columns])


def plain_frame(frame: Any, name: str) -> pl.DataFrame:
    """A frame that a plug-in gave. Anything else is the plug-in's fault, and no `InputError`."""
    try:
        table = as_polars(frame, name)
    except InputError:
        raise TypeError(f"{name} is a {type(frame).__name__}, and no usable frame.") from None
    if nested := [c.name for c in table if c.dtype.is_nested() or c.dtype == pl.Object]:
        raise TypeError(f"The column {nested[0]} of {name} holds more than one value in a cell.")
    return table


def _from_pandas(name: str, column: Any) -> pl.Series:
    values = column.to_numpy()
    if values.dtype.kind in "biufmM":
        return pl.Series(name, values, nan_to_null=True)
    return pl.Series(name, column.astype(object).where(column.notna(), None).tolist(), strict=False)


def as_text(values: pl.Series) -> pl.Series:
    """Ids as text. A whole number stored as 7.0 is "7", and an empty cell is missing."""
    if values.dtype.is_nested() or values.dtype == pl.Object:
        raise InputError(f"The column {quoted(values.name)} must hold one value in each cell.")
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = values.cast(pl.String)
    return text.replace("", None) if (text == "").any() else text


def without_nan(numbers: pl.Series) -> pl.Series:
    """Floats with NaN made missing, copied only if there is one."""
    return numbers.fill_nan(None) if numbers.is_nan().any() else numbers


def huge_rows(values: pl.Series) -> pl.Series:
    """The positions of a column's values that are infinite or beyond `LARGEST_VALUE`."""
    ends = (values.min(), values.max()) if values.dtype.is_float() else ()
    if any(isinstance(end, float) and abs(end) > LARGEST_VALUE for end in ends):
        return (values.fill_nan(None).abs() > LARGEST_VALUE).arg_true()
    return pl.Series(dtype=pl.UInt32)


def without_huge(values: pl.Series) -> pl.Series:
    """A column in which those values are missing."""
    return values.clone().scatter(rows, None) if len(rows := huge_rows(values)) else values


def as_numbers(frame: pl.DataFrame, column: str, table: str) -> pl.Series:
    """A column as floats, NaN being missing. Text in it is an error that names the first cell."""
    values = frame[column]
    if values.dtype == pl.Duration:
        return values.dt.total_microseconds() / 1e6
    if values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Null):
        return without_nan(values.cast(pl.Float64))
    text = as_text(values).str.strip_chars()
    numbers = text.cast(pl.Float64, strict=False)
    bad = numbers.is_null() & (text != "")
    if bad.any():
        first = with_origin(frame).filter(bad).head(1)
        more = int(bad.sum()) - 1
        raise InputError(
            f"{places(first, table)[0]}: the column {quoted(column)} holds the text "
            f"{quoted(first[column][0])} where a number belongs"
            + (f" (and text in {counted(more, 'more row')})" if more else "")
            + ". Correct it, or empty the cell."
        )
    return numbers.fill_nan(None)


def as_ordinal(values: pl.Series) -> pl.Series:
    """Whole numbers if all the values are, else floats if all are numbers, else text."""
    if not values.dtype.is_numeric():
        text = as_text(values)
        values = text.cast(pl.Float64, strict=False)
        if values.null_count() > text.null_count():
            return text
    if values.dtype.is_integer():
        return values.cast(pl.Int64, strict=False)
    numbers = values.cast(pl.Float64).fill_nan(None)
    whole = numbers.cast(pl.Int64, strict=False)
    return whole if whole.eq_missing(numbers).all() else numbers
