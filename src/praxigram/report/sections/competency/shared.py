"""How operators and estimates look in every part of the section."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from praxigram.report.charts.intervals import Estimate
from praxigram.report.charts.theme import PALETTE
from praxigram.report.formatting import number

MOST_LINES = len(PALETTE)
MOST_ROWS = 20

_DASHES: tuple[tuple[int, ...], ...] = ((), (7, 3), (2, 2), (8, 3, 2, 3), (4, 4))


class Look(NamedTuple):
    colour: str
    dash: Sequence[int]


def looks(operators: Sequence[str]) -> dict[str, Look]:
    """A colour and a dash for each operator. No two of the first forty share both."""
    return {
        name: Look(PALETTE[place % len(PALETTE)][0], _DASHES[place % len(_DASHES)])
        for place, name in enumerate(operators)
    }


def in_order(table: pl.DataFrame, names: Sequence[str], column: str = "operator") -> pl.DataFrame:
    """The rows of these names, in their order."""
    order = pl.DataFrame({column: names}, {column: pl.String})
    return order.join(table, on=column, maintain_order="left_right")


def estimates(table: pl.DataFrame, name: str, value: str, look: dict[str, Look]) -> list[Estimate]:
    """The rows of an interval plot."""
    return [
        Estimate(who, point, low, high, look[who].colour, number(point, 2))
        for who, point, low, high in table.select(name, value, "low", "high").iter_rows()
    ]


def interval(low: float | None, high: float | None) -> str:
    """An interval in words, or nothing."""
    return "" if low is None else f"{number(low, 2)} to {number(high, 2)}"
