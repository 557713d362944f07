"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections import Counter
from pathlib import Path

import fastexcel
import polars as pl

from praxigram.errors import InputError
from praxigram.readers.tabular import layout, limits
from praxigram.readers.tabular.table import Table

_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)([0-9]+)["'][^<>/]*>""")
# A cell with no address of its own is in the row that holds it.
_ROW = re.compile(
    rb"""<(?:\w+:)?row\s[^<>]*?\br=["']([0-9]+)[^<>]*>\s*<(?:\w+:)?c\b(?![^<>]*\br=)"""
)
_COUNT = re.compile(rb"""\buniqueCount=["']([0-9]+)""")
_SHARED = re.compile(rb"<(?:\w+:)?si[\s>/]")
_USE = re.compile(rb"""\bt=["']s["'][^<>]*>\s*<(?:\w+:)?v>([0-9]{1,9})<""")
_DAMAGE = (
    *(fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error),
    *(EOFError, OSError, RuntimeError, ValueError, pl.exceptions.PanicException),
)


def read_grids(name: str, data: bytes) -> dict[str, pl.DataFrame]:
    """Every sheet that holds anything, as clean text cells from row 1 down."""
    try:
        _check_size(name, data)
        book = fastexcel.read_excel(data)
        grids = {sheet: _cells(book, sheet) for sheet in book.sheet_names}
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{name} is not a workbook, or is damaged. Save it again as xlsx or CSV."
        ) from error
    return {
        sheet: grid
        for sheet, grid in grids.items()
        if any(column.null_count() < grid.height for column in grid)
    }


def sheet_table(path: Path, name: str, sheet: str, grid: pl.DataFrame) -> Table:
    """Find the table in a sheet's cells. With no header there, it has no columns."""
    rows = grid.head(layout.HEAD_ROWS).fill_null("").rows()
    index = layout.find_header(rows)
    if index is None:
        return Table(path, name, pl.DataFrame(), pl.Series(dtype=pl.UInt32), sheet=sheet)
    lines = pl.int_range(index + 2, grid.height + 1, dtype=pl.UInt32, eager=True)
    body = Table(path, name, grid.slice(index + 1), lines, unit="row", sheet=sheet)
    return layout.tidy(body, rows[index])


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


def _cells(book: fastexcel.ExcelReader, sheet: str) -> pl.DataFrame:
    texts = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
    numbers = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = []
    for text, number in zip(texts, numbers, strict=True):
        # The text of a number is rounded, so take the number itself wherever they differ.
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns.append(number.cast(pl.String).zip_with(rounded, text))
    return layout.clean_cells(pl.DataFrame(columns))
