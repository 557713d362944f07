"""A table as a file holds it, and its columns as numbers or text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from praxigram.errors import InputError
from praxigram.readers.tabular import spelling
from praxigram.study.chunks import cut_like
from praxigram.study.omission import Omission
from praxigram.study.origin import FILE, LINE
from praxigram.study.values import without_nan
from praxigram.wording import counted, quoted

_SAMPLE = 2_000
_EXACT_INTEGERS = 2.0**53
_SMALL_CHUNK = 20_000  # rows; Polars is slow on many chunks below about this size


@dataclass(frozen=True, eq=False)
class Table:
    """The rows of one file or sheet, or of a stack of them, each with its place.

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
    stacked
        The tables that `stack_tables` made it of. Their rows are its rows, in order, so filter
        before stacking. Each keeps its own way of spelling numbers and times.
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
    stacked: tuple["Table", ...] = ()

    @property
    def parts(self) -> tuple["Table", ...]:
        """The table of each file or sheet in it."""
        return self.stacked or (self,)

    @cached_property
    def bounds(self) -> NDArray[np.int64]:
        """The row at which each part starts, and the number of rows."""
        return np.cumsum([0, *(part.frame.height for part in self.parts)])

    def part_of(self, row: int) -> int:
        """Which of the parts a row is from."""
        return int(np.searchsorted(self.bounds, row, side="right")) - 1

    def split(self) -> list["Table"]:
        """A table for each part, with the columns that this one has now."""
        starts = self.bounds.tolist()
        return [
            replace(part, frame=self.frame.slice(start, part.frame.height))
            for part, start in zip(self.parts, starts, strict=False)
        ]

    def spread(self, values: Sequence[Any] | NDArray[Any] | pl.Series) -> pl.Series:
        """One value for each part, repeated in each of its rows."""
        each = values if isinstance(values, pl.Series) else pl.Series(values=values)
        if len(each) == 1:
            return each.new_from_index(0, self.frame.height)
        return each.gather(np.repeat(np.arange(len(each), dtype=np.uint32), np.diff(self.bounds)))

    def sums(self, values: pl.Series) -> NDArray[np.int64]:
        """Each part's sum of one whole number or flag for each row."""
        if len(self.parts) == 1:
            return np.array([values.sum()], np.int64)
        running = np.cumsum(values.fill_null(strategy="zero").to_numpy(), dtype=np.int64)
        return np.diff(np.append(0, running)[self.bounds])

    def origin(self) -> tuple[pl.Series, pl.Series]:
        """The columns of each row's file and line, by which the Study's checks name it."""
        names = pl.Series(FILE, [part.name for part in self.parts], pl.Categorical)
        model = self.frame.to_series()
        return cut_like(self.spread(names), model), cut_like(self.lines, model).alias(LINE)

    def place(self, row: int) -> str:
        """Where a row of the frame is in the file: "runs.csv, line 12"."""
        part = self.parts[self.part_of(row)]
        return f"{part.name}, {part.unit} {self.lines[row]}"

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
            count = self.sums(is_text)[self.part_of(rows[0])]
            others = f" (nor are {counted(count - 1, 'other')})" if count > 2 else ""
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
        commas = self._decimal_commas(cells)
        values = spelling.parse(cells, "," if commas.all() else ".")
        if commas.any() and not commas.all():
            values = spelling.parse(cells, ",").zip_with(self.spread(commas), values)
        # What has no mark, or is not 1.234-like, means the same in any spelling.
        values = values.fill_null(plain).fill_nan(None)
        return values, values.is_null() & cells.is_not_null()

    def _dots_may_group(self, cells: pl.Series) -> bool:
        """Whether a column that reads as plain numbers could mean 1234 by 1.234."""
        if self._separated(None).all():
            return False
        if len(self.parts) == 1 and spelling.marks_shown(cells.head(_SAMPLE)).sum() > 0:
            return False

        def dotted() -> bool:
            return cells.str.contains(".", literal=True).any()

        def with_commas() -> bool:
            return bool(self._separated(";").any() or (self._file_marks < 0).any())

        # The first looks at this whole column, and the second at a sample of every column.
        if len(cells) > 100 * _SAMPLE * self.frame.width:
            return with_commas() and dotted()
        return dotted() and with_commas()

    def _separated(self, separator: str | None) -> NDArray[np.bool_]:
        return np.array([part.separator == separator for part in self.parts])

    def _marks(self, shown: Sequence[pl.Series]) -> NDArray[Any]:
        """For each part, 1 if most cells that leave no doubt have a dot, -1 if a comma, else 0."""
        none = np.zeros(len(self.parts), np.int64)
        dots = sum((self.sums(marks > 0) for marks in shown), none)
        commas = sum((self.sums(marks < 0) for marks in shown), none)
        return np.where(commas > dots, -1, np.sign(dots))

    @cached_property
    def _file_marks(self) -> NDArray[Any]:
        """The same, from all of each part's columns. Of a long one, a sample is enough."""
        if self.stacked and np.diff(self.bounds).max() >= 2 * _SAMPLE:
            return np.concatenate([part._file_marks for part in self.stacked])
        step = 1 if self.stacked else max(1, self.frame.height // _SAMPLE)
        sample = self.frame.select(pl.col(pl.String)).gather_every(step)
        marked = (cells for cells in sample if cells.str.contains("[.,\uff0e\uff0c]").any())
        return self._marks([spelling.marks_shown(spelling.bare(cells)) for cells in marked])

    def _decimal_commas(self, cells: pl.Series) -> NDArray[np.bool_]:
        """For each part, whether the decimal mark of these bare cells is a comma."""
        marks = self._marks([spelling.marks_shown(cells)])
        if marks.all():
            return marks < 0
        doubtful = cells.str.contains(r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$").fill_null(False)
        with_comma = doubtful & cells.str.contains(",", literal=True)
        has_comma = self.sums(with_comma) > 0
        unsettled = (marks == 0) & (self.sums(doubtful) > 0) & (has_comma | ~self._separated(None))
        if unsettled.any():
            marks = np.where(unsettled, self._file_marks, marks)
        ambiguous = unsettled & (marks == 0) & (has_comma | self._separated(";"))
        if not ambiguous.any():
            return marks < 0
        part = int(ambiguous.argmax())
        rows = (with_comma if has_comma[part] else doubtful).arg_true()
        row = rows.filter(rows >= int(self.bounds[part]))[0]
        value = cells[row]
        raise InputError(
            f"{self.place(row)}: {quoted(value)} in column {quoted(cells.name)} is ambiguous. Its "
            f"{'comma' if ',' in value else 'dot'} may be a decimal mark or a thousands "
            "separator, and no other number in the file says which. Save the numbers without "
            "thousands separators, and with more or fewer than three decimals."
        )


def stack_tables(tables: Sequence[Table]) -> Table:
    """One table of the rows of several that have the same columns, of the same types.

    Its numbers, times and messages are those of each table alone, at a fraction of the cost.
    `Table.spread` gives it a column with a value for each file, and `Table.origin` their names.
    """
    parts = tuple(part for table in tables for part in table.parts)
    if len(tables) == 1:
        return tables[0]
    small = sum(table.frame.height for table in tables) < _SMALL_CHUNK * len(tables)
    return replace(
        tables[0],
        name=f"{parts[0].name} (and {counted(len(parts) - 1, 'table')} like it)",
        frame=pl.concat([table.frame for table in tables], rechunk=small),
        lines=pl.concat([table.lines for table in tables], rechunk=small),
        omissions=tuple(omission for table in tables for omission in table.omissions),
        notes=tuple(note for table in tables for note in table.notes),
        stacked=parts,
    )


def _cast(cells: pl.Series) -> pl.Series:
    """Read plain numbers, on every core."""
    lazy = cells.to_frame().lazy().select(pl.all().cast(pl.Float64, strict=False))
    return lazy.collect(engine="streaming").to_series()
