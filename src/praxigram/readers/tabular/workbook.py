"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path, PurePosixPath
from xml.parsers.expat import ExpatError

import fastexcel
import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.readers.tabular import layout, limits
from praxigram.readers.tabular.markup import xml_parser
from praxigram.readers.tabular.table import Table
from praxigram.wording import counted, listed, quoted

_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)([0-9]+)["'][^<>/]*>""")
# A cell with no address of its own is in the row that holds it.
_ROW = re.compile(
    rb"""<(?:\w+:)?row\s[^<>]*?\br=["']([0-9]+)[^<>]*>\s*<(?:\w+:)?c\b(?![^<>]*\br=)"""
)
_COUNT = re.compile(rb"""\buniqueCount=["']([0-9]+)""")
_SHARED = re.compile(rb"<(?:\w+:)?si[\s>/]")
_USE = re.compile(rb"""\bt=["']s["'][^<>]*>\s*<(?:\w+:)?v>([0-9]{1,9})<""")
_MERGED = re.compile(
    rb"""<(?:\w+:)?mergeCell\s[^<>]*?\bref=["']([A-Z]{1,3})([0-9]{1,7}):([A-Z]{1,3})([0-9]{1,7})"""
)
_HIDDEN = re.compile(rb"""<(?:\w+:)?(row|col)(\s[^<>]*?\bhidden=["'](?:1|true)[^<>]*)>""")
_NUMBERED = re.compile(rb"""\s(r|min|max)=["']([0-9]{1,7})""")
# A time with no date is given as a day of the calendar's first year, 1900 or 1904.
_FIRST_YEARS = "^(1899|190[0-7])-"
_LONGEST_TIME = timedelta(days=4 * 365)
_DAMAGE = (
    *(ExpatError, fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error),
    *(EOFError, OSError, RuntimeError, ValueError, pl.exceptions.PanicException),
)


@dataclass(frozen=True)
class Sheet:
    """A visible sheet. Rows and columns are positions in `grid`.

    Attributes
    ----------
    grid
        Clean text cells, from row 1 down and from the first column in use.
    merged
        The rows and the columns of each merged range. Only its first cell holds its value.
    """

    name: str
    grid: pl.DataFrame
    merged: Sequence[tuple[range, range]]
    hidden_rows: Sequence[int]
    hidden_columns: Sequence[range]


def read_sheets(name: str, data: bytes) -> tuple[list[Sheet], list[str]]:
    """Every visible sheet that holds anything, and the names of the hidden ones that do."""
    sheets, hidden = [], []
    try:
        _check_size(name, data)
        book = fastexcel.read_excel(data)
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = _members(archive)
            for sheet in book.sheet_names:
                texts = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")
                grid = _cells(book, sheet, texts.to_polars())
                if all(column.null_count() == grid.height for column in grid):
                    continue
                if texts.visible != "visible":
                    hidden.append(sheet)
                    continue
                markup = archive.read(members[sheet]) if sheet in members else b""
                sheets.append(_sheet(sheet, grid, markup, texts.selected_columns[0].absolute_index))
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{name} is not a workbook, or is damaged. Save it again as xlsx or CSV."
        ) from error
    return sheets, hidden


def sheet_table(path: Path, name: str, sheet: Sheet) -> Table:
    """Find the table in a sheet's cells. With no header there, it has no columns."""
    grid = _filled_down(sheet)
    rows = grid.head(layout.HEAD_ROWS).fill_null("").rows()
    index = layout.find_header(rows)
    if index is None:
        return Table(path, name, pl.DataFrame(), pl.Series(dtype=pl.UInt32), sheet=sheet.name)
    header = _with_group_names(rows, index, sheet)
    cells = _filled_across(grid, header, sheet).slice(index + 1)
    lines = pl.int_range(index + 2, grid.height + 1, dtype=pl.UInt32, eager=True)
    table = layout.tidy(Table(path, name, cells, lines, unit="row", sheet=sheet.name), header)
    return replace(table, notes=tuple(_hidden_notes(table, header, sheet)))


def _members(archive: zipfile.ZipFile) -> dict[str, str]:
    """The member of the archive that holds each sheet."""
    names = {name.lower(): name for name in archive.namelist()}
    elements: list[dict[str, str]] = []
    for part in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels"):
        if part in names:
            parser = xml_parser(part)
            parser.StartElementHandler = lambda _, attributes: elements.append(
                {key.rpartition(":")[2]: value for key, value in attributes.items()}
            )
            parser.Parse(archive.read(names[part]), True)
    targets = {
        element["Id"]: str(PurePosixPath("/xl", element["Target"])).lstrip("/").lower()
        for element in elements
        if {"Id", "Target"} <= element.keys()
    }
    return {
        element["name"]: names[target]
        for element in elements
        if "name" in element and (target := targets.get(element.get("id", ""), "")) in names
    }


def _sheet(name: str, grid: pl.DataFrame, markup: bytes, left: int) -> Sheet:
    """`left` is the number of columns that the sheet has before the grid's first."""
    merged = []
    for first, top, last, bottom in _MERGED.findall(markup) if b"mergeCell" in markup else ():
        rows = range(int(top) - 1, min(int(bottom), grid.height))
        ends = (_column_number(first) - 1 - left, min(_column_number(last) - left, grid.width))
        if rows and (columns := range(*ends)) and min(rows[0], columns[0]) >= 0:
            merged.append((rows, columns))
    if sum(len(rows) * len(columns) for rows, columns in merged) > grid.height * grid.width:
        raise ValueError("its merged ranges overlap")
    hidden_rows, hidden_columns = [], []
    for tag, attributes in _HIDDEN.findall(markup) if b"hidden=" in markup else ():
        numbers = {key: int(number) for key, number in _NUMBERED.findall(attributes)}
        if tag == b"row":
            hidden_rows.append(numbers.get(b"r", 0) - 1)
        else:
            ends = (numbers.get(b"min", 0) - 1 - left, numbers.get(b"max", 0) - left)
            hidden_columns.append(range(*ends))
    return Sheet(name, grid, merged, hidden_rows, hidden_columns)


def _filled_down(sheet: Sheet) -> pl.DataFrame:
    """Repeat each merged value in the rows that it spans, if they hold anything else."""
    grid = sheet.grid
    if not sheet.merged:
        return grid
    in_use = grid.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    own = np.arange(grid.height)
    sources = {columns[0]: own.copy() for _, columns in sheet.merged}
    for rows, columns in sheet.merged:
        sources[columns[0]][rows.start : rows.stop] = rows.start
    return grid.with_columns(
        grid.to_series(column)[np.where(in_use, rows, own)] for column, rows in sources.items()
    )


def _filled_across(grid: pl.DataFrame, header: Sequence[str], sheet: Sheet) -> pl.DataFrame:
    """Repeat each merged value in the named columns that it spans.

    One that opens its row is a heading, a remark or the label of a total, and stays one cell.
    """
    spans: dict[tuple[int, int], list[int]] = {}
    for rows, columns in sheet.merged:
        for column in (column for column in columns[1:] if header[column] and columns[0]):
            spans.setdefault((columns[0], column), []).extend(rows)
    for (first, column), within in spans.items():
        follows = pl.any_horizontal(pl.nth(*range(first)).is_not_null())
        spanned = pl.int_range(pl.len()).is_in(within) & follows
        value = pl.when(spanned).then(pl.nth(first)).otherwise(pl.nth(column))
        grid = grid.with_columns(value.alias(grid.columns[column]))
    return grid


def _with_group_names(rows: Sequence[Sequence[str]], index: int, sheet: Sheet) -> list[str]:
    """The header. A name that recurs takes that of the merged cell above it: "Pre score"."""
    header, uses = list(rows[index]), Counter(rows[index])
    for span, columns in sheet.merged:
        if span.stop == index and (group := rows[span.start][columns[0]]):
            for column in (c for c in columns if header[c] and uses[rows[index][c]] > 1):
                header[column] = f"{group} {header[column]}"
    return header


def _hidden_notes(table: Table, header: Sequence[str], sheet: Sheet) -> Iterator[str]:
    """Rows and columns are hidden to tidy or filter a view, and Excel's own sums count them."""
    rows = table.lines.filter(table.lines.is_in([row + 1 for row in sheet.hidden_rows]))
    columns = [
        quoted(name)
        for index, name in enumerate(header)
        if name and any(index in span for span in sheet.hidden_columns)
    ]
    for noun, hidden in (("row", rows.to_list()), ("column", columns)):
        if hidden:
            yield (
                f"{table.name} is read with its {counted(len(hidden), f'hidden {noun}')} "
                f"({listed(hidden, most=3)}). Delete any that should not count."
            )


def _check_size(name: str, data: bytes) -> None:
    """Refuse before parsing, which sets memory aside for every cell up to the farthest one."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check_size(name, size, limits.unpacked_limit(len(data)))
        lengths, uses = list[int](), Counter[bytes]()
        for member in archive.infolist():
            text = archive.read(member)
            rows, letters = max((int(row[1]) for row in _ROW.finditer(text)), default=0), {b"A"}
            if member.filename.lower().endswith("sharedstrings.xml"):
                lengths = [len(item) for item in _SHARED.split(text)[1:]]
                if any(int(count) > limits.MAX_SHEET_CELLS for count in _COUNT.findall(text)):
                    raise ValueError("it counts more texts than a sheet has cells")
            uses.update(use[1] for use in _USE.finditer(text))
            for cell in _CELL.finditer(text):
                rows = max(rows, int(cell[2]))
                letters.add(cell[1][:8])
            columns = max(map(_column_number, letters))
            limits.check_shape(name, rows, columns, cells=limits.MAX_SHEET_CELLS)
    # A text is stored once, however many cells hold it.
    size = sum(lengths[int(item)] * n for item, n in uses.items() if int(item) < len(lengths))
    limits.check_size(name, size, limits.unpacked_limit(len(data)))


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**power for power, code in enumerate(reversed(letters.upper())))


def _cells(book: fastexcel.ExcelReader, sheet: str, texts: pl.DataFrame) -> pl.DataFrame:
    numbers = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = []
    for text, number in zip(texts, numbers, strict=True):
        # The text of a number is rounded, so take the number itself wherever they differ.
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns.append(number.cast(pl.String).zip_with(rounded, text))
    if any(column.str.contains(_FIRST_YEARS).any() for column in columns):
        times = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="duration").to_polars()
        columns = [_with_times(*pair) for pair in zip(columns, times, strict=True)]
    return layout.clean_cells(pl.DataFrame(columns))


def _with_times(texts: pl.Series, times: pl.Series) -> pl.Series:
    """Write each time that has no date as 25:00:00, from its own number and not the calendar."""
    time = pl.lit(times)
    ms = time.dt.total_milliseconds().abs()
    minutes, seconds, fraction = (
        part.cast(pl.String).str.zfill(width)
        for part, width in ((ms // 60_000 % 60, 2), (ms // 1000 % 60, 2), (ms % 1000, 3))
    )
    sign = pl.when(time < timedelta(0)).then(pl.lit("-")).otherwise(pl.lit(""))
    written = pl.format("{}{}:{}:{}.{}", sign, ms // 3_600_000, minutes, seconds, fraction)
    short = pl.when(time < _LONGEST_TIME).then(written.str.strip_suffix(".000"))
    return pl.select(short.otherwise(pl.lit(texts)).alias(texts.name)).to_series()
