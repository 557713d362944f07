"""How operators and estimates look in every part of the section."""

from collections.abc import Sequence
from itertools import count

import polars as pl

from praxigram.competency import CompetencyResult
from praxigram.competency.scoring.result import Standing
from praxigram.report.blocks import Terms
from praxigram.report.charts.intervals import Estimate
from praxigram.report.charts.sheet import LOOKS, Look
from praxigram.report.charts.theme import PALETTE
from praxigram.report.formatting import number, shortened

MOST_LINES = len(PALETTE)
MOST_ROWS = 20
MOST_BEHAVIOURS = 24


def looks_of(result: CompetencyResult) -> dict[str, Look]:
    """Each operator's look, best first: the one that it has in the performance charts.

    Those charts stop at `LOOKS` operators. Any beyond take looks that no other leader has.
    """
    places = {name: place for place, name in enumerate(result.tabled[:LOOKS])}
    taken = {places[name] for name in result.operators[:MOST_ROWS] if name in places}
    free = (place for place in count() if place not in taken)
    return {
        name: Look(name, places[name] if name in places else next(free))
        for name in result.operators
    }


def meanings(standing: Standing) -> Terms:
    """What each behaviour is."""
    named = list(standing.behaviours.items())[:MOST_BEHAVIOURS]
    return Terms([(shortened(n, 60), shortened(standing.meanings[code], 900)) for code, n in named])


def in_order(table: pl.DataFrame, names: Sequence[str], column: str = "operator") -> pl.DataFrame:
    """The rows of these names, in their order."""
    order = pl.DataFrame({column: names}, {column: pl.String})
    return order.join(table, on=column, maintain_order="left_right")


def estimates(
    table: pl.DataFrame, name: str, value: str, result: CompetencyResult
) -> list[Estimate]:
    """The rows of an interval plot."""
    looks = looks_of(result)
    return [
        Estimate(
            who, point, low, high, looks[who].colour, number(point, 2), result.kinds.get(who, "")
        )
        for who, point, low, high in table.select(name, value, "low", "high").iter_rows()
    ]


def interval(low: float | None, high: float | None) -> str:
    """An interval in words, or nothing."""
    return "" if low is None else f"{number(low, 2)} to {number(high, 2)}"
