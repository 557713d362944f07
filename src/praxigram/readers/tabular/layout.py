"""Finding the table in a grid of cells: its header, and the rows that are not data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median_low
from unicodedata import normalize

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.readers.tabular.table import Table
from praxigram.study.chunks import cut_like
from praxigram.study.columns import literal_name
from praxigram.study.omission import Omission
from praxigram.wording import listed, quoted

HEAD_ROWS = 200

_NUMBER = re.compile(r"[+\-−]?[.,]?\d[\d.,\s]*([eE][+-]?\d+)?%?")
_SUMMARY = re.compile(
    r"((grand |sub-?)?totals?|sum|mean|average|avg|median|count|std|sd|stdev|overall"
    r"|summe|gesamt|mittelwert|moyenne|totaal|totale|promedio)\s*(\(.*\))?\s*:?",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"\(\D*\)|\[\D*\]|[-%°#$€£]|(units?|count|[mkcµ]?[msgl]|secs?|seconds|min|h|px|deg|hz|pts|points)"
    r"(/\w+)?",
    re.IGNORECASE,
)
_TOTALS = ["Total", "TOTAL", "Subtotal", "SUBTOTAL"]
_FOOTER_ROWS = 20
_GUARD = r"^'([=+\-@\t\r])"
_ROW_NUMBER = r"^(0|[1-9][0-9]*)$"


@dataclass(frozen=True)
class Named:
    """Cells under their columns' names, and the places of the filled columns that have none."""

    frame: pl.DataFrame
    unnamed: tuple[int, ...] = ()

    def omissions(self, name: str) -> tuple[Omission, ...]:
        """What is left out of a table of this name."""
        if not self.unnamed:
            return ()
        places = tuple(f"{name}, column {index + 1}" for index in self.unnamed)
        return (Omission("column", "no name in the header", places, "unnamed_column"),)


def is_number(cell: str) -> bool:
    """Whether a cell looks like a number in any spelling."""
    return len(cell) < 64 and _NUMBER.fullmatch(cell) is not None


def find_header(rows: Sequence[Sequence[str]]) -> int | None:
    """Which of the first rows names the columns; None if the data begins without one.

    It is the row, above the first full row with a number, that names most of the columns in use.

    >>> find_header([["Class A", ""], [], ["run", "grade"], ["r1", "7"]])
    2
    """
    filled = {index: {i for i, cell in enumerate(row) if cell} for index, row in enumerate(rows)}
    filled = {index: cells for index, cells in filled.items() if cells}
    if not filled:
        return None
    lower = list(filled.values())[len(filled) // 2 :]
    usual = median_low(len(cells) for cells in lower)
    in_use = set().union(*lower)
    above: list[int] = []
    for index, cells in filled.items():
        numbers = sum(is_number(cell) for cell in rows[index])
        if numbers and len(cells) >= usual and not _is_remark(rows[index]):
            if not above and 2 * numbers < len(cells):
                return index
            if not above or 2 * max(len(filled[i]) for i in above) >= usual:
                break
            return index if 2 * numbers < len(cells) else None
        above.append(index)

    def merit(index: int) -> tuple[int, bool, bool]:
        # An index column, as pandas and R write it, is the first and has no name.
        named = (filled[index] & in_use) - {min(in_use)}
        apart = index + 1 not in filled and index + 3 in filled and index + 2 in above
        return len(named), not _is_remark(rows[index]), not apart

    return max(above, key=merit, default=None)


def clean_name(cell: str) -> str:
    """A column's name without padding, line breaks, a comment sign or a formula guard."""
    return re.sub(_GUARD, r"\1", normalize("NFC", " ".join(cell.split())).removeprefix("# "))


def clean_cells(frame: pl.DataFrame) -> pl.DataFrame:
    """Strip padding and formula guards from text columns, and make empty cells null."""
    cells = pl.col(pl.String)
    padded_or_accented = cells.str.strip_chars().str.len_chars() != cells.str.len_bytes()
    unclean = padded_or_accented | (cells == "") | cells.str.starts_with("'")
    found = frame.lazy().select(unclean.any()).collect(engine="streaming")
    columns = [frame[flag.name] for flag in found if flag.any()]
    return frame.with_columns(cut_like(_plain_text(column), column) for column in columns)


def _plain_text(cells: pl.Series) -> pl.Series:
    cells = cells.str.strip_chars()
    if (cells == "").any():
        cells = cells.replace("", None)
    if cells.str.starts_with("'").any():
        cells = cells.str.replace(_GUARD, "$1")
    # A name must be one name, whether its accents and spaces were typed or pasted.
    accented = cells.filter(cells.str.len_bytes() != cells.str.len_chars()).unique()
    plain = accented.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)
    return cells if plain.equals(accented) else cells.replace(accented, plain)


def typed_table(path: Path, name: str, frame: pl.DataFrame) -> Table:
    """A table whose columns have their names and types already."""
    frame = frame.rename(literal_name).with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    lines = pl.int_range(1, frame.height + 1, dtype=pl.UInt32, eager=True)
    return Table(path, name, clean_cells(frame), lines, unit="row")


def no_header(name: str) -> InputError:
    """The error for a table that starts with its data."""
    return InputError(
        f"{name} has no header. Put a row of column names, mostly not numbers, above the data."
    )


def tidy(body: Table, header: Sequence[str]) -> Table:
    """Name the columns of the clean cells below a header, and keep only the rows of data."""
    table = _without_empty_rows(body)
    table = _without_repeated_headers(table, header)
    table = _without_footer(_without_units(table))
    named = _named(table.frame, header, table.name)
    return replace(
        table, frame=named.frame, omissions=table.omissions + named.omissions(table.name)
    )


def tidy_together(
    frame: pl.DataFrame, ends: Sequence[int], header: Sequence[str]
) -> tuple[Named, list[bool]]:
    """Name the columns of several files' cells, and say for which files `tidy` would do no more.

    Each file's rows run from one of `ends` to the next. Any doubt leaves the file to `tidy`.
    """
    starts, lasts = np.array(ends[:-1]), np.array(ends[1:]) - 1
    names = list(map(clean_name, header))
    last = max(index for index, cell in enumerate(header) if cell)
    odd = [pl.all_horizontal(pl.all().is_null()), pl.nth(last).eq_missing(header[last])]
    odd += [pl.nth(index).is_not_null() for index, name in enumerate(names) if index and not name]
    if not names[0]:
        odd.append(~pl.nth(0).str.contains(_ROW_NUMBER).fill_null(False))
    doubtful = np.logical_or.reduceat(
        frame.select(pl.any_horizontal(odd)).to_series().to_numpy(), starts
    )
    # A last row that alone lacks some cell may be a total or a remark.
    gaps = frame.select(pl.all().is_null()).to_numpy()
    lone_gap = (gaps[lasts] & (np.add.reduceat(gaps, starts, dtype=np.int32) == 1)).any(axis=1)
    doubtful |= (lasts > starts) & (
        lone_gap | ((~gaps[lasts]).sum(axis=1) == 1) & gaps[lasts].any(axis=1)
    )
    labels = frame.select(pl.coalesce(pl.all()).fill_null("")).to_series()
    plain = [
        not (doubt or _UNIT.fullmatch(top) or _SUMMARY.fullmatch(foot))
        for doubt, top, foot in zip(doubtful.tolist(), labels[starts], labels[lasts], strict=True)
    ]
    if not any(plain):
        return Named(frame), plain
    rows = pl.Series(np.repeat(plain, np.diff(ends)))
    if not all(names):
        frame = frame.select(pl.when(rows).then(pl.all()))
    return _named(frame, header, "the files"), plain


def leave_out(table: Table, mask: pl.Series, reason: str, code: str) -> Table:
    """Drop the masked rows, and record them."""
    if not mask.any():
        return table
    omission = Omission("row", reason, tuple(table.place(row) for row in mask.arg_true()), code)
    return replace(_keep(table, ~mask), omissions=(*table.omissions, omission))


def _is_remark(row: Sequence[str]) -> bool:
    first = next(cell for cell in row if cell)
    return first.startswith(("# ", "##", "//")) or first.endswith(":")


def _keep(table: Table, mask: pl.Series) -> Table:
    return replace(table, frame=table.frame.filter(mask), lines=table.lines.filter(mask))


def _without_empty_rows(table: Table) -> Table:
    if any(not column.has_nulls() for column in table.frame):
        return table
    return _keep(table, table.frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series())


def _without_repeated_headers(table: Table, header: Sequence[str]) -> Table:
    """Files that were joined end to end repeat their header, which holds no data to report."""
    named = [(column, cell) for column, cell in zip(table.frame, header, strict=False) if cell]
    repeated = named[-1][0].eq_missing(named[-1][1])
    if not repeated.any():
        return table
    for column, cell in named[:-1]:
        repeated &= column.str.strip_prefix("\ufeff").eq_missing(cell)
    return _keep(table, ~repeated)


def _without_units(table: Table) -> Table:
    if table.frame.height < 2:
        return table
    pairs = [(cell, below) for cell, below in zip(*table.frame.head(2).rows(), strict=True) if cell]
    above_numbers = any(is_number(below or "") for _, below in pairs)
    if not above_numbers or not all(_UNIT.fullmatch(cell) for cell, _ in pairs):
        return table
    return leave_out(
        table, pl.int_range(table.frame.height, eager=True) == 0, "units, not data", "units_row"
    )


def _without_footer(table: Table) -> Table:
    frame = table.frame
    first = next((column for column in frame if column.null_count() < frame.height), None)
    if first is None:
        return table
    end = frame.height
    while end > max(1, frame.height - _FOOTER_ROWS) and _is_footer(table, end - 1):
        end -= 1
    if end < frame.height and (first[end] or "").casefold() == "sd":
        # With no mean above it, this is somebody's initials.
        end += 1
    if end == frame.height:
        return table
    mask = pl.int_range(frame.height, eager=True) >= end
    if first[end] in _TOTALS:
        mask |= first.is_in(_TOTALS).fill_null(False)
    return leave_out(table, mask, "a total or a remark, not data", "footer_row")


def _is_footer(table: Table, row: int) -> bool:
    frame = table.frame
    cells = {name: cell for name, cell in frame.row(row, named=True).items() if cell is not None}
    name, label = next(iter(cells.items()))
    if _SUMMARY.fullmatch(label):
        # A label such as "mean" that the column holds throughout is a value like any other.
        words = sum(cell[0].isalpha() and cell not in ("NA", "NaN") for cell in cells.values())
        return label in _TOTALS or (words == 1 and (frame[name] == label).sum() == 1)
    if is_number(label):
        return _is_unlabelled_total(frame.head(row + 1))
    usual = sum(cell is not None for cell in frame.row(0))
    apart = table.lines[row] - table.lines[row - 1] > 1
    wordy = len(label.split()) > 2 or label.startswith(("#", "```", "---")) or ":" in label
    return len(cells) == 1 and usual > 1 and (wordy or (apart and " " in label))


def _is_unlabelled_total(frame: pl.DataFrame) -> bool:
    """Whether the last row has lost its id and holds the sums of the rows above it."""
    cells = frame.row(-1)
    if frame.height < 4 or not any(
        cell is None and column.null_count() == 1 for cell, column in zip(cells, frame, strict=True)
    ):
        return False
    filled = [name for name, cell in zip(frame.columns, cells, strict=True) if cell is not None]
    values = frame.select(pl.col(filled).str.replace(",", ".").cast(pl.Float64, strict=False))
    last, total = pl.all().last(), pl.all().head(frame.height - 1).sum()
    return all(values.select((last - total).abs() < 1e-4 * total.abs()).row(0))


def _named(frame: pl.DataFrame, header: Sequence[str], source: str) -> Named:
    header = [clean_name(cell) for cell in header]
    names: dict[str, str] = {}
    unnamed = []
    for index, column in enumerate(frame):
        if index < len(header) and header[index]:
            names[column.name] = literal_name(header[index])
        elif column.null_count() == len(column):
            continue
        elif index == 0 and not column.str.contains(_ROW_NUMBER).all():
            names[column.name] = "id" if "id" not in header else "row id"
        else:
            unnamed.append(index)
    repeats = [name for name, count in Counter(names.values()).items() if count > 1]
    if repeats:
        raise InputError(
            f"{source} has more than one column named {listed(map(quoted, repeats))}. "
            "Give each column a name of its own."
        )
    return Named(
        pl.DataFrame([frame[old].alias(new) for old, new in names.items()]), tuple(unnamed)
    )
