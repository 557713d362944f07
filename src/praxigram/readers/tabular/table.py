"""A table as a file holds it, and its columns as numbers or text."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.tabular import spelling
from praxigram.study.omission import Omission
from praxigram.study.values import without_nan
from praxigram.wording import counted, quoted

_SAMPLE = 2_000
_EXACT_INTEGERS = 2.0**53


@dataclass(frozen=True, eq=False)
class Table:
    """The rows of one file or sheet, each with its place.

    Attributes
    ----------
    path
        The file.
    name
        What messages call it: "runs.csv" or "class.xlsx, sheet 'runs'".
    frame
        Text columns from delimited text and workbooks, native types from Parquet and JSON.
        Empty cells are null.
    lines
        Each row's line in the file, or row in the sheet, counted from 1.
    unit
        What `lines` counts: "line" or "row".
    sheet
        The sheet's name, in a workbook.
    separator
        What parts the cells, in delimited text.
    omissions, notes
        What was left out, and how the file was understood.
    """

    path: Path
    name: str
    frame: pl.DataFrame
    lines: pl.Series
    unit: str = "line"
    sheet: str | None = None
    separator: str | None = None
    omissions: tuple[Omission, ...] = ()
    notes: tuple[str, ...] = ()

    def place(self, row: int) -> str:
        """Where a row of the frame is in the file: "runs.csv, line 12"."""
        return f"{self.name}, {self.unit} {self.lines[row]}"

    def texts(self, column: str) -> pl.Series:
        """A column as text, for ids: 007 stays "007", and the number 7.0 is "7"."""
        cells = self.frame[column]
        if cells.dtype.is_float():
            cells = cells.fill_nan(None)
            whole = (cells == cells.floor()) & (cells.abs() <= _EXACT_INTEGERS)
            integers = cells.cast(pl.Int64, strict=False).cast(pl.String)
            return integers.zip_with(whole.fill_null(False), cells.cast(pl.String))
        if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration, pl.Object):
            values = [None if cell is None else str(cell) for cell in cells.to_list()]
            return pl.Series(column, values, dtype=pl.String)
        return cells.cast(pl.String)

    def numbers(self, column: str) -> pl.Series:
        """A column as Float64, null where missing. Text in it is an `InputError`."""
        values, is_text = self.split_numbers(column)
        if is_text.any():
            rows = is_text.arg_true()
            others = f" (nor are {counted(len(rows) - 1, 'other')})" if len(rows) > 2 else ""
            raise InputError(
                f"{self.place(rows[0])}: {quoted(self.texts(column)[rows[0]])} in column "
                f"{quoted(column)} is not a number{others}. Write a number, spelled like the "
                "rest of the column, or leave the cell empty."
            )
        return values

    def split_numbers(self, column: str) -> tuple[pl.Series, pl.Series]:
        """The numbers in a column, and a mask of the cells that hold other text.

        A percentage keeps its figure: 45% is 45. Raises `InputError` if nothing in the file
        says whether 1,234 is about one or about a thousand.
        """
        cells = self.frame[column]
        no_text = pl.repeat(False, len(cells), eager=True)
        if isinstance(cells.dtype, pl.Duration):
            return cells.dt.total_seconds(fractional=True), no_text
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            return without_nan(cells.cast(pl.Float64)), no_text
        cells = self.texts(column)
        plain = _cast(cells)
        if plain.null_count() == cells.null_count() and not self._dots_may_group(cells):
            return without_nan(plain), no_text
        cells = spelling.bare(cells)
        values = spelling.parse(cells, self._decimal_mark(cells))
        # What has no mark, or is not 1.234-like, means the same in any spelling.
        values = values.fill_null(plain).fill_nan(None)
        return values, values.is_null() & cells.is_not_null()

    def _dots_may_group(self, cells: pl.Series) -> bool:
        """Whether a column that reads as plain numbers could mean 1234 by 1.234."""
        if self.separator is None or spelling.shown_mark(cells.head(_SAMPLE)) == ".":
            return False
        doubtful = self.separator == ";" or self._file_mark == ","
        return doubtful and cells.str.contains(".", literal=True).any()

    @cached_property
    def _file_mark(self) -> spelling.Mark | None:
        step = max(1, self.frame.height // _SAMPLE)
        sample = self.frame.select(pl.col(pl.String)).gather_every(step)
        if sample.is_empty():
            return None
        return spelling.shown_mark(spelling.bare(pl.concat(sample.get_columns())))

    def _decimal_mark(self, cells: pl.Series) -> spelling.Mark:
        mark = spelling.shown_mark(cells)
        if mark is not None:
            return mark
        doubtful = cells.str.contains(r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$")
        if not doubtful.any():
            return "."
        with_comma = doubtful & cells.str.contains(",", literal=True)
        if not with_comma.any() and self.separator is None:
            return "."
        if self._file_mark is not None:
            return self._file_mark
        if not with_comma.any() and self.separator != ";":
            return "."
        row = (with_comma if with_comma.any() else doubtful).arg_true()[0]
        value = cells[row]
        raise InputError(
            f"{self.place(row)}: {quoted(value)} in column {quoted(cells.name)} is ambiguous. Its "
            f"{'comma' if ',' in value else 'dot'} may be a decimal mark or a thousands "
            "separator, and no other number in the file says which. Save the numbers without "
            "thousands separators, and with more or fewer than three decimals."
        )


def _cast(cells: pl.Series) -> pl.Series:
    """Read plain numbers, on every core."""
    lazy = cells.to_frame().lazy().select(pl.all().cast(pl.Float64, strict=False))
    return lazy.collect(engine="streaming").to_series()
