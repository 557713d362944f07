"""Logs that a program appends rows of numbers to. They come by the thousand, or very long."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from praxigram.numerics.arrays import Floats
from praxigram.readers.tabular import read_table
from praxigram.readers.tabular.content import read_bytes
from praxigram.study.columns import plain_name
from praxigram.study.omission import Omission

_PLAIN_HEADER = re.compile(rb"[a-z][a-z0-9_]*(,[a-z][a-z0-9_]*)+")
_NUMBER_ROW = re.compile(rb"[-+0-9.eE,\0]+")


@dataclass(frozen=True)
class NumberLog:
    """The columns of one log.

    Attributes
    ----------
    columns
        By their plain names. A blank or infinite cell is NaN.
    cut_short
        The last line lacks cells, as when the writer was stopped. It is not in `columns`.
    unterminated
        No line break follows the last row, so its last cell may lack digits.
    """

    columns: Mapping[str, Floats]
    cut_short: bool = False
    unterminated: bool = False
    omissions: tuple[Omission, ...] = ()


def read_number_log(
    path: Path,
    name: str,
    wanted: Collection[str],
    mend: Callable[[list[bytes]], list[bytes]] = list,
) -> NumberLog:
    """Read those of the wanted columns that a log has, in its order.

    A file as its program wrote it is parsed at once. Any other goes to the reader of tables,
    which costs far more for each file, and raises `InputError` for one that it cannot read.
    `mend` is given the header and rows first, and returns those to parse.
    """
    data = read_bytes(path, name)
    lines = [line for line in data.splitlines() if line]
    if lines and lines[0].startswith(b"#"):
        del lines[0]
    log = _as_written(mend(lines), wanted) or _as_saved(path, name, wanted)
    columns = {key: np.where(np.isfinite(v), v, np.nan) for key, v in log.columns.items()}
    unterminated = not log.cut_short and not data.endswith((b"\n", b"\r"))
    return replace(log, columns=columns, unterminated=unterminated)


def _as_written(lines: list[bytes], wanted: Collection[str]) -> NumberLog | None:
    if not lines or not _PLAIN_HEADER.fullmatch(lines[0]):
        return None
    header, rows = lines[0].decode().split(","), lines[1:]
    commas = len(header) - 1
    cut_short = bool(rows and rows[-1].count(b",") < commas and _NUMBER_ROW.fullmatch(rows[-1]))
    rows = rows[:-1] if cut_short else rows
    if len(set(header)) < len(header) or any(row.count(b",") != commas for row in rows):
        return None
    places = {key: place for place, key in enumerate(header) if key in wanted}
    if not rows or not places:
        return NumberLog(dict.fromkeys(places, np.empty(0)), cut_short)
    try:
        values = np.loadtxt(
            rows, delimiter=",", comments=None, usecols=list(places.values()), ndmin=2
        )
    except ValueError:
        return None
    return NumberLog(dict(zip(places, values.T, strict=True)), cut_short)


def _as_saved(path: Path, name: str, wanted: Collection[str]) -> NumberLog:
    table = read_table(path, name=name)
    columns = {
        plain_name(header): table.numbers(header).to_numpy()
        for header in table.frame.columns
        if plain_name(header) in wanted
    }
    return NumberLog(columns, omissions=table.omissions)
