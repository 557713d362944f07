"""The user's names for hotspots."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.readers.tabular import read_table
from praxigram.study import Omission
from praxigram.study.columns import plain_name
from praxigram.wording import quoted

_REACH = 0.04
"""How far a named place may lie from its hotspot, as a share of the map's width."""


@dataclass(frozen=True)
class Name:
    """One row of the table: a name for a place (x, y) or, failing that, for a hotspot's number."""

    text: str
    x: float | None
    y: float | None
    hotspot: float | None
    row: str


def read_names(path: Path) -> list[Name]:
    """The rows that give a name, from a table with name, and x and y or hotspot."""
    table = read_table(path)
    headers = {plain_name(header): header for header in table.frame.columns}
    if "name" not in headers or not ({"x", "y"} <= headers.keys() or "hotspot" in headers):
        raise InputError(
            f"{path.name} needs the column name, and either x and y or hotspot. Copy hotspots.csv, "
            "and fill in its names."
        )
    absent = [None] * table.frame.height
    numbers = [table.numbers(headers[n]) if n in headers else absent for n in ("x", "y", "hotspot")]
    rows = enumerate(zip(table.texts(headers["name"]), *numbers, strict=True))
    return [
        Name(text, x, y, number, table.place(row)) for row, (text, x, y, number) in rows if text
    ]


def name_hotspots(
    hotspots: pl.DataFrame, names: list[Name], *, map_width: int
) -> tuple[pl.DataFrame, list[Omission]]:
    """Add the column `name`. A place outranks a number, since numbers shift with new recordings."""
    claims = sorted(
        ((*claim, name) for name in names if (claim := _claim(name, hotspots, map_width))),
        key=lambda claim: claim[1],
    )
    given: dict[int, tuple[float, Name]] = {}
    for number, distance, name in claims:
        nearest, first = given.setdefault(number, (distance, name))
        if distance == nearest and first.text != name.text:
            raise InputError(
                f"{name.row}: hotspot {number} is named both {quoted(first.text)} and "
                f"{quoted(name.text)}. Keep one of the two."
            )
    texts = {number: name.text for number, (_, name) in given.items()}
    used = {name for number, _, name in claims if texts[number] == name.text}
    unused = tuple(f"{name.row} ({quoted(name.text)})" for name in names if name not in used)
    column = pl.Series([texts.get(number) for number in hotspots["hotspot"]], dtype=pl.String)
    omissions = [Omission("row", "no hotspot was found for this name", unused)] if unused else []
    return hotspots.with_columns(name=column), omissions


def _claim(name: Name, hotspots: pl.DataFrame, map_width: int) -> tuple[int, float] | None:
    """The hotspot that a row means, and how far off it is."""
    if name.x is None or name.y is None:
        known = name.hotspot is not None and name.hotspot in hotspots["hotspot"].to_list()
        return (int(name.hotspot or 0), 0) if known else None
    distances = np.hypot(*(hotspots.select("x", "y").to_numpy() - (name.x, name.y)).T)
    if not (distances <= _REACH * map_width).any():
        return None
    return hotspots["hotspot"][int(distances.argmin())], float(distances.min())
