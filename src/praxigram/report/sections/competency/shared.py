"""How operators and estimates look in every part of the section."""

from collections.abc import Sequence
from itertools import count

import polars as pl

from praxigram.competency import CompetencyResult
from praxigram.competency.scoring.result import Standing
from praxigram.report.blocks import Terms
from praxigram.report.charts.theme import LOOKS, PALETTE, Look, look_at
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
        name: look_at(places[name] if name in places else next(free)) for name in result.operators
    }


def meanings(standing: Standing) -> Terms:
    """What each behaviour is."""
    named = list(standing.behaviours.items())[:MOST_BEHAVIOURS]
    return Terms([(shortened(n, 60), shortened(standing.meanings[code], 900)) for code, n in named])


def in_order(table: pl.DataFrame, names: Sequence[str], column: str = "operator") -> pl.DataFrame:
    """The rows of these names, in their order."""
    order = pl.DataFrame({column: names}, {column: pl.String})
    return order.join(table, on=column, maintain_order="left_right")


def estimates(table: pl.DataFrame, name: str, value: str, result: CompetencyResult) -> pl.DataFrame:
    """The rows of a chart of dots, for the operators in the column `name`."""
    looks = looks_of(result)
    return table.select(
        "low",
        "high",
        value=value,
        operator=name,
        label=pl.Series([label_of(who, result) for who in table[name]], dtype=pl.String),
        colour=pl.Series([looks[who].colour for who in table[name]], dtype=pl.String),
        note=pl.Series([number(point, 2) for point in table[value]], dtype=pl.String),
    )


def label_of(operator: str, result: CompetencyResult) -> str:
    """An operator's name, with its kind if it has one."""
    return f"{operator} ({result.kinds[operator]})" if operator in result.kinds else operator


def interval(low: float | None, high: float | None) -> str:
    """An interval in words, or nothing."""
    return "" if low is None else f"{number(low, 2)} to {number(high, 2)}"
