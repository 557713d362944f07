"""Delimited text: CSV, TSV and their kin."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice
from pathlib import Path

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.readers.tabular import layout, limits
from praxigram.readers.tabular.content import remembered, unix_lines
from praxigram.readers.tabular.table import Table
from praxigram.wording import counted, listed

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\x1f"
_DECLARED = re.compile(r'"?sep=([\t -~])"?[ \t;,]*\n', re.IGNORECASE)
_HEAD_BYTES = 2**20
_BATCH = 50_000
_BLOCK = 2**17
_SMALL = 2**13  # bytes; below this, NumPy's overhead is more than it saves


@dataclass(frozen=True)
class Dialect:
    """How a text is laid out: its separator, its header, and the lines up to the header's end."""

    separator: str
    header: tuple[str, ...]
    skipped: int


@dataclass(frozen=True)
class Text:
    """A file of delimited text in UTF-8, whose lines end in LF or CRLF, and its layout."""

    path: Path
    name: str
    data: bytes
    dialect: Dialect


@remembered
def sniff(head: str) -> Dialect | None:
    """Work out the layout from the start of a text; None if it has no header."""
    head = unix_lines(head)
    if declared := _DECLARED.match(head):
        return _try_separator("\n" + head[declared.end() :], declared[1].replace('"', ","))[1]
    merit, dialect = max(
        (_try_separator(head, separator) for separator in _SEPARATORS if separator in head),
        key=lambda trial: trial[0],
        default=((), None),
    )
    if merit and merit[1] > 0:
        return dialect
    single = _try_separator(head, _NO_SEPARATOR)[1]
    if single and not any(separator in single.header[0] for separator in _SEPARATORS):
        return single
    return dialect


def open_text(path: Path, name: str, data: bytes) -> Text:
    """Find the layout of UTF-8 text with a header, and check it against the limits."""
    if b"\0" in data:
        line = data.count(b"\n", 0, data.index(b"\0")) + 1
        raise InputError(f"{name}, line {line} holds binary data (a NUL). Save it as CSV in UTF-8.")
    if b"\r" in data and _has_bare_returns(data):
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    data = data.removesuffix(b"\x1a")
    if data[-1:] in _SEPARATORS.encode():
        # At the very end of the data, Polars would let a long row pass.
        data += b"\n"
    head = data[:_HEAD_BYTES].decode(errors="ignore")
    dialect = sniff(head)
    if dialect is None:
        raise layout.no_header(name)
    width = len(dialect.header)
    limits.check_shape(name, _count(data, "\n", 0), width, cells=limits.cell_limit(len(data)))
    return Text(path, name, data, dialect)


def read_delimited(text: Text, needs: Callable[[str], bool] | None = None) -> Table:
    """Read the table. If all its rows are whole, only the columns that it `needs`."""
    path, name, data, dialect = text.path, text.name, text.data, text.dialect
    header, width, kept = dialect.header, len(dialect.header), None
    if needs and _sizes(data, dialect).eq_missing(width).all():
        kept = [index for index, cell in enumerate(header) if not index or needs(cell)]
    if parsed := _parse_regular(data, dialect, kept):
        header = tuple(header[index] for index in kept) if kept else header
    frame, lines, sizes = parsed or _parse_any(text)
    body = Table(path, name, _cleaned(frame, data, dialect), lines, separator=dialect.separator)
    if sizes is not None:
        body = _settle_ragged(body, header, sizes)
    return layout.tidy(body, header)


def read_together(texts: Sequence[Text]) -> list[Table | None]:
    """Parse texts of one separator and header in one go, as `read_delimited` would each.

    None stands for a text with uneven rows or cells of several lines, which must be read alone.
    """
    dialect = replace(texts[0].dialect, skipped=0)
    bodies = [_below_header(text).rstrip(b"\r\n") + b"\n" for text in texts]
    heights = np.array([body.count(b"\n") for body in bodies])
    uneven = _sizes(b"".join(bodies), dialect).ne_missing(len(dialect.header))
    blank = pl.scan_lines(b"".join(bodies)).select(pl.all() == "").collect().to_series()
    whole = ~np.logical_or.reduceat((uneven & ~blank).to_numpy(), heights.cumsum() - heights)
    kept = [int(index) for index in np.flatnonzero(whole) if bodies[index] != b"\n"]
    tables: list[Table | None] = [None] * len(texts)
    data = b"".join(bodies[index] for index in kept)
    parsed = _parse_regular(data, dialect, None) if data else None
    if parsed is None or parsed[0].height != heights[kept].sum():
        return tables
    frame = _cleaned(parsed[0], data, dialect).rechunk()
    counts = pl.int_range(
        1,
        max(text.dialect.skipped for text in texts) + heights.max() + 1,
        dtype=pl.UInt32,
        eager=True,
    )
    ends = list(accumulate(heights[kept].tolist(), initial=0))
    named, plain = layout.tidy_together(frame, ends, dialect.header)
    for index, start, end, is_plain in zip(kept, ends[:-1], ends[1:], plain, strict=True):
        text, height = texts[index], end - start
        cells = (named.frame if is_plain else frame).slice(start, height)
        lines = counts.slice(text.dialect.skipped, height)
        omissions = named.omissions(text.name) if is_plain else ()
        body = Table(
            text.path, text.name, cells, lines, separator=dialect.separator, omissions=omissions
        )
        tables[index] = body if is_plain else layout.tidy(body, dialect.header)
    return tables


def _below_header(text: Text) -> bytes:
    return b"".join(text.data.split(b"\n", text.dialect.skipped)[text.dialect.skipped :])


def _cleaned(frame: pl.DataFrame, data: bytes, dialect: Dialect) -> pl.DataFrame:
    marks = {b" ", b"\t", b"'", b'"'} - {dialect.separator.encode()}
    unclean = any(mark in data for mark in marks) or not data.isascii()
    return layout.clean_cells(frame) if unclean else frame


def _has_bare_returns(data: bytes) -> bool:
    """Whether some line ends in CR alone. Polars reads LF and CRLF as they are."""
    if len(data) < _SMALL:
        return data.count(b"\r") > data.count(b"\r\n")
    codes = np.frombuffer(data, np.uint8)
    blocks = (codes[at : at + _BLOCK + 1] for at in range(0, len(codes), _BLOCK))
    return data.endswith(b"\r") or any(((b[:-1] == 13) & (b[1:] != 10)).any() for b in blocks)


def _records(text: str, separator: str, *, strict: bool) -> Iterator[tuple[int, int, list[str]]]:
    """Each record's first line, last line and cells."""
    # Padding after a closing quote is the one slip that strict parsing should forgive.
    text = re.sub(f'" +(?={re.escape(separator)}|\n)', '"', text) if strict else text
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = 0
    try:
        for cells in reader:
            yield line + 1, reader.line_num, cells
            line = reader.line_num
    except csv.Error as error:
        if strict:
            raise csv.Error(line + 1) from error


def _try_separator(head: str, separator: str) -> tuple[tuple[float, ...], Dialect | None]:
    """How well a separator explains the text, and the layout that it gives."""
    records = list(islice(_records(head, separator, strict=False), layout.HEAD_ROWS))
    rows = [[cell.strip() for cell in cells[: 2 * limits.MAX_COLUMNS]] for _, _, cells in records]
    index = layout.find_header(rows)
    if index is None:
        return (False, 0, 0), None
    header, below = rows[index], [row for row in rows[index + 1 :] if any(row)]
    alike = [len(row) > 1 and abs(len(row) - len(header)) <= 1 for row in below] or [True]
    fit = round(sum(alike) / len(alike), 1) if len(header) > 1 else 0
    # With the wrong separator, the right one is left inside the names.
    clean = len(header) > 1 and not any(re.search(r"[\t;|]|,\S", cell) for cell in header)
    merit = (clean and fit > 0, fit, len(header))
    return merit, Dialect(separator, tuple(header), records[index][1])


_Parsed = tuple[pl.DataFrame, pl.Series, pl.Series | None]


def _schema(width: int) -> dict[str, type[pl.String]]:
    return {f"column_{index}": pl.String for index in range(width)}


def _parse_regular(data: bytes, dialect: Dialect, kept: list[int] | None) -> _Parsed | None:
    """Parse at full speed if each line is one row; else None.

    Gives the cells, their lines and, if some row may be short, each row's number of cells.
    """
    separator, width = dialect.separator, len(dialect.header)
    quotes = b'"' in data
    try:
        frame = pl.read_csv(
            data,
            has_header=False,
            separator=separator,
            skip_lines=dialect.skipped,
            schema=_schema(width),
            columns=kept,
            truncate_ragged_lines=False,
            missing_columns="insert",
        )
    except pl.exceptions.PolarsError:
        return None
    first = dialect.skipped + 1
    lines = pl.int_range(first, first + frame.height, dtype=pl.UInt32, eager=True)
    # Polars refuses long rows, so the right total of separators rules out short ones.
    if kept or (
        not quotes and _count(data, separator, dialect.skipped) == (width - 1) * frame.height
    ):
        return frame, lines, None
    sizes = _sizes(data, dialect)
    if len(sizes) != frame.height or sizes.has_nulls() or (sizes > width).any():
        return None
    return frame, lines, sizes


def _sizes(data: bytes, dialect: Dialect) -> pl.Series:
    """The number of cells on each line below the header; null where its quotes are unsound."""
    separator, text = dialect.separator, pl.col("line")
    if b'"' in data:
        mark = f"\\x{ord(separator):02x}"
        cell = f'(?:"(?:[^"]|"")*"|[^"{mark}]*)'
        sound = text.str.contains(f"^{cell}(?:{mark}{cell})*$")
        text = pl.when(sound).then(text.str.replace_all('"[^"]*"', ""))
    count = text.str.count_matches(separator, literal=True) + 1
    sizes = pl.scan_lines(data).select(count).collect(engine="streaming").to_series()
    return sizes.slice(dialect.skipped)


def _count(data: bytes, separator: str, skipped: int) -> int:
    """The separators below the first lines. NumPy counts several times as fast as `bytes`."""
    start = 0
    for _ in range(skipped):
        start = data.find(b"\n", start) + 1 or len(data)
    if len(data) < _SMALL:
        return data.count(separator.encode(), start)
    codes, code = np.frombuffer(data, np.uint8), ord(separator)
    blocks = (codes[at : at + _BLOCK] for at in range(start, len(codes), _BLOCK))
    return sum(int(np.count_nonzero(block == code)) for block in blocks)


def _parse_any(text: Text) -> _Parsed:
    """Parse what Polars will not: long rows, padded quotes and cells of several lines."""
    name, dialect, width = text.name, text.dialect, len(text.dialect.header)
    body = _below_header(text).decode(errors="replace").replace("\r\n", "\n")
    records = _records(body, dialect.separator, strict=True)
    frames = [pl.DataFrame(schema=_schema(width))]
    lines: list[int] = []
    sizes: list[int] = []
    try:
        while batch := list(islice(records, _BATCH)):
            rows = []
            for line, _, cells in batch:
                if any(cell.strip() for cell in cells[width:]):
                    if not cells[0].startswith("# "):
                        place = f"{name}, line {line + dialect.skipped}"
                        raise _ragged(place, len(cells), width)
                    cells = cells[:1]
                rows.append(
                    [cell or None for cell in cells[:width]] + [None] * (width - len(cells))
                )
                lines.append(line + dialect.skipped)
                sizes.append(len(cells))
            frames.append(pl.DataFrame(rows, schema=_schema(width), orient="row"))
    except csv.Error as error:
        raise InputError(
            f"{name}, line {error.args[0] + dialect.skipped}: a quotation mark is not closed where "
            "its cell ends, or the cell is too long. Close it, and double any quotation mark "
            "inside a quoted cell."
        ) from error
    return pl.concat(frames), pl.Series(lines, dtype=pl.UInt32), pl.Series(sizes, dtype=pl.UInt32)


def _ragged(place: str, size: int, width: int) -> InputError:
    return InputError(
        f"{place} has {counted(size, 'cell')}, but the header has {width}. Give the row one cell "
        "for each column, and put quotation marks around a cell that holds the separator."
    )


def _settle_ragged(body: Table, header: Sequence[str], sizes: pl.Series) -> Table:
    """Accept short rows only where their cells cannot have shifted.

    That is so of remarks and totals, and of a file whose writer always leaves off the empty
    cells at the end of a row.
    """
    width = max(index for index, cell in enumerate(header) if cell) + 1
    short = sizes < width
    if not short.any():
        return body
    comment = short & body.frame.to_series().str.contains(r"^(#|//)(\s|#|\pL)").fill_null(False)
    data = layout.tidy(layout.leave_out(body, comment, "a comment", "comment"), header)
    kept = body.lines.is_in(data.lines.implode())
    rows = (short & kept).arg_true()
    if not rows.is_empty():
        ends_empty = body.frame.to_series(width - 1).is_null() & ~short & kept
        if len(rows) == 1 or ends_empty.any() or len(rows) == kept.sum():
            raise _ragged(body.place(rows[0]), sizes[rows[0]], width)
        note = (
            f"In {body.name}, lines {listed(body.lines.gather(rows), most=3)} end early. "
            "Their last cells were taken to be empty."
        )
        body = replace(body, notes=(note,))
    return layout.leave_out(body, comment, "a comment", "comment")
