"""Whether a condition made a difference, with every operator's points."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl
from polars import col

from praxigram.analyze import Analysis
from praxigram.compare import ComparisonResult
from praxigram.report.blocks import (
    Block,
    Card,
    Cards,
    Chart,
    Column,
    Note,
    Paragraph,
    Place,
    Section,
    Table,
)
from praxigram.report.charts.base import Axis, with_unit
from praxigram.report.charts.plots import paired_points
from praxigram.report.formatting import (
    MISSING,
    cap_note,
    decimals_for,
    number,
    number_column,
    sentences,
    shortened,
    text_column,
)
from praxigram.stats.inference import LEVEL
from praxigram.wording import listed

_MOST_CHARTS, _MOST_ROWS = 12, 300
_CLEAR = col("p_adjusted") < LEVEL


def sections(result: ComparisonResult, analysis: Analysis) -> Iterator[Section]:
    """The points, the differences, and the tests behind them."""
    yield Section("conditions", "Did it make a difference?", Place.RESULTS, list(_points(result)))
    yield Section("differences", "How large is it?", Place.CROSSED, list(_differences(result)))
    yield Section("effects", "The tests of the comparison", Place.METHOD, [_effects(result)])


def glance(result: ComparisonResult, analysis: Analysis) -> Iterator[Chart | Table]:
    """The clearest difference. If it was asked for, then even one that could be chance."""
    first = _panels(result).row(0, named=True)
    if analysis.asked == [result] or (first["clear"] and not result.settings["chosen"]):
        yield _chart(result, first, height=230)
        means = result.means.filter(measure=first["measure"], factor=first["factor"])
        names = means.select(pl.concat_str("level", "series", separator=", ", ignore_nulls=True))
        columns = [
            text_column(shortened(first["factor"].replace(" ×", ",")), names.to_series()),
            number_column("Operators", means["operators"]),
            number_column("Average", means["mean"]),
            Column("Likely range", _ranges(means, decimals_for(means["mean"])), numeric=True),
        ]
        yield Table(shortened(_title(result, first["measure"])), columns)


def _title(result: ComparisonResult, name: str) -> str:
    measure = result.compared[name]
    return with_unit(measure.title, measure.unit)


def _panels(result: ComparisonResult) -> pl.DataFrame:
    """measure, factor, p and the effects that are clear, for each chart, the clearest first."""
    panels = result.means.select("measure", "factor").unique(maintain_order=True)
    tests = result.effects.filter(quantity="mean")
    own = (col("factor") == col("tested")) | col("factor").str.split(" × ").list.contains(
        col("tested")
    )
    best = (
        panels.join(tests.select("measure", "p", "p_adjusted", tested="factor"), on="measure")
        .filter(own)
        .group_by("measure", "factor")
        .agg(col("p").min(), clear=col("tested").filter(_CLEAR))
    )
    return panels.join(best, ["measure", "factor"], how="left", maintain_order="left").sort(
        "p", nulls_last=True, maintain_order=True
    )


def _chart(result: ComparisonResult, panel: Mapping[str, Any], height: int) -> Chart:
    where = {"measure": panel["measure"], "factor": panel["factor"]}
    points = result.points.filter(**where).select("operator", "level", "series", value="adjusted")
    means = result.means.filter(**where).select("level", "series", "low", "high", value="mean")
    along = panel["factor"]
    if means["series"].count():
        # The factor that varies within operators runs along the axis, so that lines join them.
        varies = result.design["varies"].to_list()
        swapped = varies[1] == "within" != varies[0]
        along = result.design["factor"][int(swapped)]
        roles = {"level": "group", "series": "level"} if swapped else {"series": "group"}
        points, means = points.rename(roles), means.rename(roles)
    else:
        points, means = points.drop("series"), means.drop("series")
    title = _title(result, panel["measure"])
    spec = paired_points(
        points,
        means,
        Axis(title),
        levels=along,
        dot="One operator",
        mean="Average",
        interval="Likely range",
        height=height,
    )
    return Chart(spec, f"{title} by {panel['factor'].replace('×', 'and')}")


def _points(result: ComparisonResult) -> Iterator[Block]:
    panels = _panels(result)
    allowed = result.design["allowed_for"].explode().drop_nulls().unique(maintain_order=True)
    yield Paragraph(
        sentences(
            "Each dot is one operator’s average.",
            "A line joins the same operator." * (result.design["varies"] != "between").any(),
            f"Dots and averages allow for {listed(allowed)}." if len(allowed) else "",
        )
    )
    yield Cards(
        [
            Card(
                shortened(result.compared[panel["measure"]].title, 60),
                _verdict(panel),
                [_chart(result, panel, height=190)],
            )
            for panel in panels.head(_MOST_CHARTS).iter_rows(named=True)
        ]
    )
    if note := cap_note(_MOST_CHARTS, panels.height, "measure", "operator_means.csv"):
        yield Note(note)


def _verdict(panel: Mapping[str, Any]) -> str:
    if panel["clear"]:
        return f"Clearly differs by {listed(panel['clear'])}"
    return "Too few operators to tell" if panel["p"] is None else "No clear difference"


def _ranges(rows: pl.DataFrame, decimals: int | list[int]) -> list[str]:
    places = [decimals] * rows.height if isinstance(decimals, int) else decimals
    return [
        MISSING if low is None else f"{number(low, own)} to {number(high, own)}"
        for (low, high), own in zip(rows.select("low", "high").rows(), places, strict=True)
    ]


def _differences(result: ComparisonResult) -> Iterator[Block]:
    for (factor, quantity), rows in result.comparisons.group_by(
        "factor", "quantity", maintain_order=True
    ):
        shown = rows.filter(col("p").fill_null(1).rank("ordinal") <= _MOST_ROWS)
        places = [decimals_for(row) for row in shown.select("difference", "low", "high").rows()]
        pair = pl.format("{} − {}", "level", "versus")
        pair = pl.format("{}, from {} to {}", pair, "start", "end").fill_null(pair)
        verdict = (
            pl.when(_CLEAR).then(pl.lit("Clear")).when(~_CLEAR).then(pl.lit("Could be chance"))
        )
        said = shown.select(pair=pair, verdict=verdict.otherwise(pl.lit("Cannot be tested")))

        def figures(name: str, rows: pl.DataFrame = shown, places: list[int] = places) -> list[str]:
            return list(map(number, rows[name], places))

        columns = [
            Column("Measure", [shortened(_title(result, name)) for name in shown["measure"]]),
            text_column("Compared", said["pair"]),
            Column("Difference", figures("difference"), numeric=True),
            Column("Likely range", _ranges(shown, places), numeric=True),
            text_column("Verdict", said["verdict"]),
            number_column("Effect size", shown["effect_size"], 2),
            Column("Could have missed", figures("detectable"), numeric=True),
        ]
        what = "the change a trial" if quantity == "slope" else "the average"
        note = cap_note(shown.height, rows.height, "difference", "comparisons.csv")
        yield Table(f"Differences in {what}, by {shortened(factor)}", columns, note, sortable=True)
    yield Note(
        "The likely range is a 95% interval. A verdict also allows for how many differences were "
        "looked at. The effect size is the difference over the spread among operators: 0.2 is "
        "small, and 0.8 large. A study like this finds a difference of the size in the last "
        "column four times in five, and a smaller one less often."
    )


def _effects(result: ComparisonResult) -> Table:
    shown = result.effects.drop_nulls("p").head(_MOST_ROWS)

    def chances(title: str, name: str) -> Column:
        cells = ["under 0.001" if p < 0.001 else number(p, 3) for p in shown[name]]
        return Column(title, cells, numeric=True)

    columns = [
        Column("Measure", [shortened(result.compared[name].title) for name in shown["measure"]]),
        text_column("Effect", shown["factor"]),
        number_column("F", shown["f"], 2),
        number_column("df of the effect", shown["df1"], 1),
        number_column("df of the error", shown["df2"], 1),
        chances("p", "p"),
        chances("Adjusted p", "p_adjusted"),
    ]
    note = sentences(
        "Each operator is one observation, and groups may differ in spread. The adjusted p allows "
        "for the number of measures, by Holm’s method.",
        cap_note(shown.height, result.effects["p"].count(), "test", "effects.csv"),
    )
    return Table("F tests", columns, note, sortable=True)
