"""What several sections on skill share."""

from collections.abc import Iterable

import polars as pl

from praxigram.report.blocks import Column
from praxigram.report.formatting import MISSING, number_column, text_column
from praxigram.study import Finding
from praxigram.wording import percent

_MOVEMENTS = {
    "Gaze speed": pl.col("gaze_velocity"),
    "Gaze spread": pl.col("gaze_variance").sqrt(),
    "Head speed": pl.col("head_velocity"),
    "Hand speed": pl.col("hand_speed"),
}
MOVEMENT_NOTE = (
    "Figures are in the recording’s own units. A speed is the mean movement in a second, and the "
    "spread is how far the gaze typically lies from its mean position."
)


def said(facts: Iterable[Finding], *codes: str) -> str:
    """The findings that have these codes, in words."""
    return " ".join(str(fact) for fact in facts if fact.code in codes)


def known_columns(table: pl.DataFrame, *names: str) -> list[Column]:
    """Those of these columns that hold anything, as they are."""
    return [
        (number_column if table[name].dtype.is_numeric() else text_column)(
            name.title(), table[name]
        )
        for name in names
        if table[name].count()
    ]


def share_column(title: str, shares: pl.Series) -> Column:
    """A column of shares, in whole percent."""
    return Column(title, [MISSING if one is None else percent(one) for one in shares], numeric=True)


def movement_columns(table: pl.DataFrame, period: str = "") -> list[Column]:
    """The plainest features of movement that a table has, for a period such as "_operating"."""
    table = table.select(pl.col(f"^.*{period}$").name.map(lambda n: n.removesuffix(period)))
    return [
        number_column(title, table.select(value).to_series())
        for title, value in _MOVEMENTS.items()
        if value.meta.root_names()[0] in table
    ]
