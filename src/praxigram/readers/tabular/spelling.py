"""Numbers as people and spreadsheets spell them."""

from typing import Literal

import polars as pl

Mark = Literal[".", ","]

_MISSING = [
    *("", "na", "n/a", "n.a.", "nan", "null", "none", "<na>", "\\n", "?", "."),
    *("-", "--", "–", "—", "−", "#n/a", "#na", "#nv", "#div/0!", "#value!", "#num!", "#null!"),
]
_GAP = "[ \u00a0\u202f\u2009'’]"
_FULL_WIDTH = {chr(ord(mark) + 0xFEE0): mark for mark in "0123456789+-.,%"}
_EXPONENT = "(?:[eE][+-]?[0-9]+)?"


def _grammar(decimal: str, thousands: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:(?:{thousands}[0-9]{{3}})+|(?:{_GAP}[0-9]{{3}})+)"
    lakhs = f"[1-9][0-9]?(?:{thousands}[0-9]{{2}})+,[0-9]{{3}}"
    whole = f"(?:[0-9]+|{grouped}|{lakhs})" if thousands == "," else f"(?:[0-9]+|{grouped})"
    return f"^[+-]?(?:{whole}(?:{decimal}[0-9]*)?|{decimal}[0-9]+){_EXPONENT}$"


GRAMMAR: dict[Mark, str] = {".": _grammar(r"\.", ","), ",": _grammar(",", r"\.")}


def is_missing(cells: pl.Series) -> pl.Series:
    """Which cells are empty, or hold a usual spelling of a missing number."""
    return cells.str.to_lowercase().is_in(_MISSING).fill_null(True)


def bare(cells: pl.Series) -> pl.Series:
    """Cells with no percent sign, -1 for −1, (1) and 1-, and null where a number is missing."""
    if cells.str.contains("[\uff01-\uff5e]").any():
        cells = cells.str.replace_many(_FULL_WIDTH)
    plain = cells.str.replace("^[−–]", "-").str.strip_suffix("%").str.strip_chars()
    if (plain.str.ends_with(")") | plain.str.ends_with("-")).any():
        plain = plain.str.replace(r"^\(([0-9.,]+)\)$|^([0-9.,]+)-$", "-${1}${2}")
    return plain.set(is_missing(cells), None)


def parse(cells: pl.Series, mark: Mark) -> pl.Series:
    """Read bare cells with this decimal mark. What is no number in that spelling is null."""
    digits = cells.str.replace_all(f"{_GAP}|[{',' if mark == '.' else '.'}]", "")
    values = digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return values.set(~cells.str.contains(GRAMMAR[mark]).fill_null(False), None)


def marks_shown(cells: pl.Series) -> pl.Series:
    """For each bare cell, 1 if its decimal mark must be a dot, -1 if a comma, and otherwise 0.

    >>> marks_shown(pl.Series(["1,234", "0,5", "0.5", "7"])).to_list()
    [0, -1, 1, 0]
    """
    dot, comma = (cells.str.contains(GRAMMAR[mark]).cast(pl.Int8) for mark in GRAMMAR)
    return (dot - comma).fill_null(0)
