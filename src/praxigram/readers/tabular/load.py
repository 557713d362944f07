"""Recognising a table's format from its content."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from praxigram.errors import InputError
from praxigram.readers.tabular import content, delimited, documents, layout, parquet, workbook
from praxigram.readers.tabular.table import Table
from praxigram.study.columns import literal_name
from praxigram.study.omission import Omission
from praxigram.wording import listed, quoted

_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def read_table(
    path: Path, *, name: str | None = None, needs: Callable[[str], bool] | None = None
) -> Table:
    """Read the one table in a file.

    The file may be delimited text or JSON Lines, gzipped or not, Parquet or xlsx. `name` is what
    messages call it. Columns whose names `needs` turns down may be left unread.

    Raises
    ------
    InputError
        If it holds no table, or is a workbook with a table on more than one sheet.
    """
    tables = read_tables(path, name=name, needs=needs)
    full = [table for table in tables if table.frame.width > 1 and table.frame.height] or tables
    if len(full) > 1:
        sheets = listed(quoted(table.sheet) for table in full)
        raise InputError(f"{path.name} has tables on sheets {sheets}. Save the one you mean alone.")
    rest = tuple(table.name for table in tables if table is not full[0])
    omissions = (Omission("file", "a sheet with no table", rest, "not_a_table"),) if rest else ()
    return replace(full[0], omissions=full[0].omissions + omissions)


def read_tables(
    path: Path, *, name: str | None = None, needs: Callable[[str], bool] | None = None
) -> list[Table]:
    """Read every table in a file: one, or one for each sheet of a workbook.

    `name` is what messages call the file; by default, the last part of its path.
    """
    tables = _read_by_content(path, name or path.name, needs)
    return [replace(table, frame=table.frame.rename(literal_name)) for table in tables]


def _read_by_content(path: Path, name: str, needs: Callable[[str], bool] | None) -> list[Table]:
    data = content.read_bytes(path, name)
    if data.startswith(parquet.MAGIC):
        return [parquet.read_parquet(path, name, data)]
    if data.startswith(_ZIP):
        return _read_sheets(path, name, data)
    if data.startswith(_OLD_EXCEL):
        raise InputError(f"{name} is an old or password-protected workbook. Save it as plain xlsx.")
    data = content.as_utf8(data, name)
    if not data or data.isspace():
        raise _empty(name)
    if documents.is_json(data[:4096].decode(errors="ignore")):
        return [documents.read_json_table(path, name, data.decode(errors="replace"))]
    return [delimited.read_delimited(path, name, data, needs)]


def header_names(path: Path) -> list[str]:
    """A table's column names; none if the file holds no table. Never raises.

    Only the start of a text file is read.
    """
    magic = content.first_bytes(path, 4)
    if magic == parquet.MAGIC:
        return parquet.column_names(path)
    if magic == _ZIP:
        try:
            return read_table(path).frame.columns
        except InputError:
            return []
    head = content.peek(path)
    if documents.is_json(head):
        return documents.first_keys(head)
    dialect = delimited.sniff(head)
    return [layout.clean_name(cell) for cell in dialect.header if cell] if dialect else []


def _empty(name: str) -> InputError:
    return InputError(f"{name} is empty. Check that it was saved or exported in full.")


def _read_sheets(path: Path, name: str, data: bytes) -> list[Table]:
    grids = workbook.read_grids(name, data)
    if not grids:
        raise _empty(name)
    tables = [
        workbook.sheet_table(
            path, f"{name}, sheet {quoted(sheet)}" if len(grids) > 1 else name, sheet, grid
        )
        for sheet, grid in grids.items()
    ]
    if not any(table.frame.width for table in tables):
        raise layout.no_header(name)
    return tables
