"""What several sections on skill share."""

from collections.abc import Iterable

import polars as pl

from praxigram.report.blocks import Column, Table
from praxigram.report.formatting import MISSING, cap_note, number_column, sentences, text_column
from praxigram.study import RUN_KEYS, Finding
from praxigram.wording import percent

_MOST_ROWS = 500
_MOVEMENTS = {
    "Gaze speed": pl.col("gaze_velocity"),
    "Gaze spread": pl.col("gaze_variance").sqrt(),
    "Head speed": pl.col("head_velocity"),
    "Hand speed": pl.col("hand_speed"),
    "Left hand speed": pl.col("left_speed"),
    "Right hand speed": pl.col("right_speed"),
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


def quality_table(runs: pl.DataFrame, file: str) -> Table:
    """Each run's length, rate and losses, which this file has in full."""
    shown = runs.head(_MOST_ROWS)
    columns = [
        *known_columns(shown, *RUN_KEYS),
        number_column("Length (s)", shown["length"], 1),
        number_column("Rate (Hz)", shown["rate"].round(1)),
    ]
    meanings = []
    if shown["gaze_lost"].count():
        columns.append(share_column("Gaze lost", shown["gaze_lost"]))
        columns.append(number_column("Longest gap (s)", shown["longest_gap"], 2))
        meanings.append(
            "Gaze lost is the share of the time without a usable sample, as in a blink or a pause "
            "of the tracker. A gap is one such stretch."
        )
    if shown["gaze_off_surface"].sum():
        columns.append(share_column("Off the surface", shown["gaze_off_surface"]))
    if shown["hand_lost"].count():
        columns.append(share_column("Hand unseen", shown["hand_lost"]))
        meanings.append("Hand unseen is the share of the time without the hand that is seen least.")
    note = sentences(*meanings, cap_note(shown.height, runs.height, "run", file))
    columns += known_columns(shown, "withheld")
    return Table("Length and quality", columns, note, sortable=runs.height > 1)
