"""Whether each measure tells operators apart, and whether raters agree."""

from collections.abc import Iterator

import polars as pl
from polars import col

from praxigram.analyze import Analysis
from praxigram.estimates.reliability import POOR
from praxigram.reliability import ReliabilityResult
from praxigram.report.blocks import Block, Chart, Column, Paragraph, Place, Section, Table
from praxigram.report.charts.base import Axis, Reference
from praxigram.report.charts.rows import dots
from praxigram.report.charts.theme import BLUE, GREY, ORANGE, Look
from praxigram.report.formatting import (
    MISSING,
    cap_note,
    decimals_for,
    number,
    number_column,
    sentences,
    text_column,
)
from praxigram.stats.inference import LEVEL
from praxigram.stats.reliability import ENOUGH

_MOST_DRAWN, _MOST_ROWS = 25, 500
_GOOD, _FAIR, _WEAK = "Tells operators apart", "Needs more runs", "Mostly luck"
_LOOKS = {
    _GOOD: Look(BLUE),
    _FAIR: Look(GREY, shape="square"),
    _WEAK: Look(ORANGE, shape="triangle-down"),
}
_MARK = [Reference(ENOUGH, f"Enough ({ENOUGH})")]


def sections(result: ReliabilityResult, analysis: Analysis) -> Iterator[Section]:
    """The measures, and the raters."""
    if result.measures.height:
        blocks: list[Block] = [
            Paragraph(
                "Reliability is the share of the differences between operators that would still be "
                f"there in new {result.unit}s. The rest is luck. It allows for the tasks and for "
                f"practice, and it grows with the number of {result.unit}s."
            ),
            _chart(result),
            _table(_titled(result), result.unit),
        ]
        yield Section("reliable-measures", "Can each measure be trusted?", Place.RESULTS, blocks)
    if result.agreement.height:
        yield Section("raters", "Do the raters agree?", Place.RESULTS, list(_raters(result)))


def glance(result: ReliabilityResult, analysis: Analysis) -> Iterator[Chart | Table]:
    """For a report on nothing else."""
    if analysis.asked == [result] and result.measures.height:
        yield _chart(result)


def _titled(result: ReliabilityResult) -> pl.DataFrame:
    measures = result.measures.with_columns(col("measure").replace(result.titles))
    return measures.sort("reliability", descending=True, maintain_order=True)


def _chart(result: ReliabilityResult) -> Chart:
    shown, value = _titled(result).head(_MOST_DRAWN), col("reliability")
    group = pl.when(value >= ENOUGH).then(pl.lit(_GOOD)).when(value >= POOR).then(pl.lit(_FAIR))
    rows = shown.select(
        label="measure",
        value=value,
        low="reliability_low",
        high="reliability_high",
        group=group.otherwise(pl.lit(_WEAK)),
        note=pl.Series(map(number, shown["runs_needed"]), dtype=pl.String),
    )
    spec = dots(
        rows,
        Axis("Reliability of an operator’s mean", domain=(0, 1)),
        notes=f"{result.unit.title()}s needed",
        looks=_LOOKS,
        marked=_MARK,
    )
    caption = sentences(
        f"Each is for the usual operator’s number of {result.unit}s.",
        "Lines show its likely range.",
        cap_note(shown.height, result.measures.height, "measure", "reliability.csv"),
    )
    return Chart(spec, "The reliability of each measure, the best first.", caption)


def _ranges(title: str, low: pl.Series, high: pl.Series, decimals: int) -> Column:
    cells = [
        MISSING
        if bottom is None
        else number(bottom, decimals)
        + (" or more" if top is None else f" to {number(top, decimals)}")
        for bottom, top in zip(low, high, strict=True)
    ]
    return Column(title, cells, numeric=True)


def _table(measures: pl.DataFrame, unit: str) -> Table:
    columns = [
        text_column("Measure", measures["measure"]),
        number_column(f"Of one {unit}", measures["icc"], 2),
        _ranges("95% interval", measures["low"], measures["high"], 2),
        number_column(f"Usual {unit}s", measures["usual_runs"]),
        number_column("Of their mean", measures["reliability"], 2),
        number_column(f"{unit.title()}s needed", measures["runs_needed"]),
        _ranges("Plausibly", measures["runs_needed_low"], measures["runs_needed_high"], 0),
    ]
    note = sentences(
        f"The reliability of one {unit} is the intraclass correlation.",
        f"The {unit}s needed are each operator’s, for a reliability of {ENOUGH}.",
        "A dash means that no number would do." * measures["runs_needed"].has_nulls(),
    )
    return Table("Reliability", columns, note, sortable=measures.height > _MOST_DRAWN)


def _raters(result: ReliabilityResult) -> Iterator[Block]:
    grades, raters = result.agreement.head(_MOST_ROWS), result.raters.head(_MOST_ROWS)
    columns = [
        text_column("Grade", grades["measure"]),
        number_column("Agreement", grades["agreement"], 2),
        _ranges("95% interval", grades["low"], grades["high"], 2),
        number_column("Leniency aside", grades["consistency"], 2),
        Column("All the same", [f"{share:.0%}" for share in grades["same"]], numeric=True),
        number_column("Raters", grades["raters"]),
        number_column("Runs", grades["runs"]),
    ]
    note = sentences(
        "Numbers have the intraclass correlation for absolute agreement, and then that for "
        "consistency." * ("icc" in grades["statistic"]),
        "Categories have Krippendorff’s alpha." * ("alpha" in grades["statistic"]),
    )
    yield Table("Agreement, where 1 is perfect", columns, note)
    for own in raters.partition_by("measure")[:4]:
        name, clear = own["measure"][0], (col("p_adjusted") < LEVEL).fill_null(False)
        kinds = {"Clearly differs": Look(ORANGE), "Could be chance": Look(GREY, shape="square")}
        rows = own.select(
            "low",
            "high",
            label="rater",
            value="leniency",
            group=clear.replace_strict([True, False], list(kinds)),
            note=pl.Series(number(mean, decimals_for(own["mean"])) for mean in own["mean"]),
        )
        axis, level = Axis(f"{name}, less the other raters’"), [Reference(0, "As the others")]
        spec = dots(rows, axis, notes="Mean", looks=kinds, marked=level)
        caption = "Each rater is set against the others who graded the same runs."
        yield Chart(spec, f"How lenient each rater is in {name}.", caption)
