"""The positions and specimens that the checks set aside or corrected."""

from collections.abc import Iterator

import polars as pl

from praxigram.report.blocks import Block, Chart, Column, Paragraph, Place, Section, Table
from praxigram.report.charts.base import Axis
from praxigram.report.charts.plots import points
from praxigram.report.formatting import cap_note, sentences, text_column
from praxigram.shapes import ShapeResult
from praxigram.wording import figure

_MOST_ROWS = 10
_FOUND = {"wild_fix": "Wild fix", "jump": "Jump"}
_KEEP = "To take everything as it is, give the option --keep-outliers."


def sections(result: ShapeResult) -> Iterator[Section]:
    """What was found before fitting, if anything was."""
    if result.outliers.height:
        blocks = list(_positions(result.outliers))
        yield Section("outliers", "What the checks found", Place.RESULTS, blocks)


def _positions(outliers: pl.DataFrame) -> Iterator[Block]:
    yield Paragraph(
        "A wild fix lies far off its track, and is treated as a gap. At a jump, a track moves to "
        "another place in one step and stays there. It is broken at that step, and both parts are "
        "kept. " + _KEEP
    )
    found = outliers.with_columns(group=pl.col("reason").replace(_FOUND))
    if found.height > _MOST_ROWS:
        dots = found.select("group", x="time", y="distance", tip="id")
        spec = points(dots, Axis("Time in the run"), Axis("Distance", log=True), height=180)
        yield Chart(spec, "When each was found, and how far off it is", large=True)
    worst = found.sort("distance", descending=True, maintain_order=True).head(_MOST_ROWS)
    when = worst["clock"].fill_null(worst["time"].round(3).cast(pl.String).str.strip_suffix(".0"))
    columns = [
        *[text_column("Run", worst["run"])] * (found["run"].n_unique() > 1),
        text_column("Individual", worst["id"]),
        text_column("Time", when),
        text_column("Found", worst["group"]),
        Column("Distance", list(map(figure, worst["distance"])), numeric=True),
    ]
    if worst["file"].count():
        place = worst.select(pl.format("{}, line {}", "file", "line").fill_null("")).to_series()
        columns.append(text_column("Where", place))
    note = sentences(
        "The distance is that of a fix from its track, or the length of a jump.",
        cap_note(worst.height, found.height, "position", "outliers.csv"),
    )
    yield Table("", columns, note)
