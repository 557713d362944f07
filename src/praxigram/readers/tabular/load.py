"""Recognising a table's format from its content."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from praxigram.errors import InputError
from praxigram.readers.tabular import content, delimited, documents, layout, parquet, workbook
from praxigram.readers.tabular.table import Table
from praxigram.study.omission import Omission
from praxigram.wording import listed, quoted

_ZIP = b"PK\x03\x04"
_TAR, _TAR_AT = (b"ustar\0", b"ustar  \0"), 257
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_SMALL_FILE = 2**20  # bytes; a larger one gains nothing from being parsed with others
_BATCH_BYTES = 2**26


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
    opened = _open(path, name or path.name)
    return opened if isinstance(opened, list) else [delimited.read_delimited(opened, needs)]


def read_many(files: Mapping[Path, str]) -> dict[Path, list[Table] | InputError]:
    """What `read_tables` gives or raises for each file, many times faster if they are small.

    Delimited files with the same header are parsed in one go. Pass the tables on to
    `stack_tables`, since typing a thousand tables one by one costs as much as parsing them so.

    Parameters
    ----------
    files
        Each file, with what messages call it.
    """
    found: dict[Path, list[Table] | InputError] = {path: [] for path in files}
    waiting: dict[object, list[delimited.Text]] = defaultdict(list)
    size = 0
    for path, name in files.items():
        try:
            opened = _open(path, name)
        except InputError as error:
            found[path] = error
            continue
        if isinstance(opened, list):
            found[path] = opened
        elif len(opened.data) > _SMALL_FILE:
            found |= _read_texts([opened])
        else:
            waiting[opened.dialect.separator, opened.dialect.header].append(opened)
            size += len(opened.data)
        while waiting and size > _BATCH_BYTES:
            texts = waiting.popitem()[1]
            found |= _read_texts(texts)
            size -= sum(len(text.data) for text in texts)
    for texts in waiting.values():
        found |= _read_texts(texts)
    return found


def _read_texts(texts: list[delimited.Text]) -> dict[Path, list[Table] | InputError]:
    """Read texts of one layout together and, where that will not do, alone."""
    tables: list[Table | None] = [None] * len(texts)
    if len(texts) > 1:
        with suppress(InputError):  # Each file then has the fault under its own name.
            tables = delimited.read_together(texts)
    found: dict[Path, list[Table] | InputError] = {}
    for text, table in zip(texts, tables, strict=True):
        try:
            found[text.path] = [table or delimited.read_delimited(text)]
        except InputError as error:
            found[text.path] = error
    return found


def _open(path: Path, name: str) -> list[Table] | delimited.Text:
    """A file's tables or, if it is delimited text, that text, ready to be parsed."""
    data = content.read_bytes(path, name)
    if data.startswith(parquet.MAGIC):
        return [parquet.read_parquet(path, name, data)]
    if data.startswith(_ZIP):
        return _read_sheets(path, name, data)
    if data.startswith(_OLD_EXCEL):
        raise InputError(f"{name} is an old or password-protected workbook. Save it as plain xlsx.")
    if data.startswith(_TAR, _TAR_AT):
        raise InputError(f"{name} is a tar archive. Unpack it, and give the folder.")
    data = content.as_utf8(data, name)
    if not data or data.isspace():
        raise _empty(name)
    if documents.is_json(data[:4096].decode(errors="ignore")):
        return [documents.read_json_table(path, name, data.decode(errors="replace"))]
    return delimited.open_text(path, name, data)


def header_names(path: Path) -> list[str]:
    """A table's column names; none if the file holds no table. Never raises.

    Only the start of a text file is read.
    """
    return list(_header_names(path))


@content.remembered
def _header_names(path: Path) -> list[str]:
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
    return _clean_names(dialect.header) if dialect else []


@lru_cache(maxsize=256)
def _clean_names(header: tuple[str, ...]) -> list[str]:
    return [layout.clean_name(cell) for cell in header if cell]


def _empty(name: str) -> InputError:
    return InputError(f"{name} is empty. Check that it was saved or exported in full.")


def _read_sheets(path: Path, name: str, data: bytes) -> list[Table]:
    sheets, hidden = workbook.read_sheets(name, data)
    if not sheets and hidden:
        raise InputError(f"{name} has nothing on its visible sheets. Unhide {quoted(hidden[0])}.")
    if not sheets:
        raise _empty(name)

    def called(sheet: str) -> str:
        return f"{name}, sheet {quoted(sheet)}" if len(sheets) + len(hidden) > 1 else name

    tables = [workbook.sheet_table(path, called(sheet.name), sheet) for sheet in sheets]
    if not any(table.frame.width for table in tables):
        raise layout.no_header(name)
    if not hidden:
        return tables
    # Each table has this record, since any of them may be the only one that is used.
    reason = "a hidden sheet; unhide it to have it read"
    omission = Omission("file", reason, tuple(map(called, hidden)), "hidden_sheet")
    return [replace(table, omissions=(*table.omissions, omission)) for table in tables]
