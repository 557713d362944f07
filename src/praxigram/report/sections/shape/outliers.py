"""The positions and specimens that the checks set aside or corrected."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from praxigram.report.blocks import (
    Block,
    Card,
    Cards,
    Chart,
    Column,
    Paragraph,
    Place,
    Section,
    Table,
)
from praxigram.report.charts.base import Axis
from praxigram.report.charts.plots import points
from praxigram.report.charts.presets.shapes import specimen_plot
from praxigram.report.formatting import cap_note, sentences, shortened, text_column
from praxigram.report.sections.shape.modes import drawn
from praxigram.shapes import GroupResult, ShapeResult
from praxigram.wording import figure

_MOST_ROWS = 10
_MOST_DRAWN = 6
_FOUND = {
    "wild_fix": "Wild fix",
    "jump": "Jump",
    "mirror_image": "Mirror image",
    "missing_landmark": "Incomplete",
    "zero_size": "Not digitised",
    "half_digitised": "Half digitised",
    "swapped_landmarks": "Swapped landmarks",
    "misplaced_landmark": "Misplaced landmark",
    "scrambled": "Scrambled",
    "rare_shape": "Rare shape",
}
_KEEP = "To take everything as it is, give the option --keep-outliers."


def sections(result: ShapeResult | GroupResult) -> Iterator[Section]:
    """What was found before fitting, if anything was."""
    if result.outliers.height:
        blocks = list(
            _specimens(result)
            if isinstance(result, ShapeResult) and result.model.alignment
            else _positions(result.outliers)
        )
        yield Section("outliers", "What the checks found", Place.RESULTS, blocks)


def _specimens(result: ShapeResult) -> Iterator[Block]:
    yield Paragraph(
        "A mirror image is reflected. A specimen that lies far from the others is set aside if it "
        "differs as an error of digitising would, and is otherwise kept as a rare shape. " + _KEEP
    )
    found = result.outliers.with_row_index().with_columns(pl.col("reason").replace(_FOUND))
    # One of each kind comes before a second of any.
    found = found.sort(pl.int_range(pl.len()).over("reason"), maintain_order=True)
    shown = found.head(_MOST_ROWS)
    columns = [
        text_column("Specimen", shown["specimen"]),
        text_column("Found", shown["reason"]),
        text_column("Done", shown["action"]),
        *[text_column("Landmarks", shown["landmarks"].fill_null(""))]
        * bool(shown["landmarks"].count()),
    ]
    yield Table("", columns, cap_note(shown.height, found.height, "specimen", "outliers.csv"))
    rows = found.drop_nulls("distance").head(_MOST_DRAWN)
    if result.outlying is None or rows.is_empty():
        return
    model = result.model
    mean = drawn(model, np.array([model.mean]))[0, :, :2]
    shapes = drawn(model, result.outlying[rows["index"]].reshape(rows.height, -1))[..., :2]
    yield Cards(
        [
            Card(
                shortened(name, 40),
                reason,
                [Chart(specimen_plot(shape, mean), f"{name}, as given")],
            )
            for (name, reason), shape in zip(rows["specimen", "reason"].rows(), shapes, strict=True)
        ]
    )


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
