"""The charts and tables that the results offer to the overview. They use no technical word."""

from collections.abc import Iterator

import polars as pl
from polars import col

from praxigram.analyze import Analysis
from praxigram.analyze.operators import OperatorsResult
from praxigram.competency import PerformanceResult
from praxigram.learning import LearningResult
from praxigram.profiles import ProfilesResult
from praxigram.report.blocks import Chart, Column, Spec, Table
from praxigram.report.charts.base import Axis, with_unit
from praxigram.report.charts.plots import lines
from praxigram.report.charts.rows import bars, dots
from praxigram.report.charts.theme import BLUE, GREY, ORANGE, Look, profile_badge
from praxigram.report.formatting import (
    number_column,
    sentences,
    shortened,
    text_column,
)
from praxigram.report.sections.operators.table import RANKINGS, key_figures
from praxigram.shapes import ShapeResult
from praxigram.stats.trends import CHANGED
from praxigram.tasks import TaskResult
from praxigram.wording import figure, percent

_MOST_ROWS, _MOST_MARKERS = 26, 10
_HEIGHTS = (200, 470)  # Of the plot. A taller one would not leave the overview on one screen.
_SIDES = {"above": "Clearly above average", "below": "Clearly below average"}
_UNCLEAR = "Not clearly either"
_LOOKS = {_SIDES["above"]: Look(BLUE), _UNCLEAR: Look(GREY), _SIDES["below"]: Look(ORANGE)}


def _fitted(spec: Spec) -> Spec:
    return spec | {"height": min(max(spec["height"], _HEIGHTS[0]), _HEIGHTS[1])}


def operators(result: OperatorsResult, analysis: Analysis) -> Iterator[Chart | Table]:
    """The one ranking. It is not drawn where it may all be luck and practice clearly helps."""
    ranked, learned = result.operators, analysis.first(LearningResult)
    if ranked.height > 1:
        yield key_figures(result)
    luck = "versus_class" in ranked.columns and not ranked["versus_class"].is_in([*_SIDES]).any()
    if result.ranked_by in ranked.columns and not (luck and learned and _changed(learned).height):
        yield _ranking(result)


def _ranking(result: OperatorsResult) -> Chart:
    by, ranking = result.ranked_by, RANKINGS[result.ranked_by]
    ranked = result.operators.drop_nulls(by).with_columns(label="operator", value=by)
    ranked = ranked.rename({f"{by}_low": "low", f"{by}_high": "high"}, strict=False)
    if sided := "versus_class" in ranked.columns:
        side = col("versus_class").replace_strict(_SIDES, default=_UNCLEAR, return_dtype=pl.String)
        ranked = ranked.with_columns(group=side)
    rows = ranked.select(
        pl.selectors.by_name(
            "operator", "label", "value", "low", "high", "group", require_all=False
        )
    )
    half = _MOST_ROWS // 2
    if cut := rows.height > _MOST_ROWS:
        rows = pl.concat([rows.head(half), rows.tail(half)])
    spec = dots(
        rows,
        Axis(f"{ranking.title} (higher is better)"),
        looks=_LOOKS if sided else None,
        line_after=half if cut else None,
    )
    caption = sentences(
        f"The top and bottom {half} of {ranked.height:,}." * cut,
        ranking.meaning,
        "Lines show each one’s likely range." * bool("low" in rows.columns and rows["low"].count()),
    )
    return Chart(_fitted(spec), f"{ranking.title} of each operator", caption)


def _changed(result: LearningResult) -> pl.DataFrame:
    return result.measures.filter(col("status").is_in(CHANGED))


def learning(result: LearningResult, analysis: Analysis) -> Iterator[Chart]:
    """The class's curve in the first measure that clearly changes."""
    for name in _changed(result)["measure"].head(1):
        measure = next(one for one in result.followed if one.name == name)
        title = measure.title[:1].upper() + measure.title[1:]
        curve = result.curves.filter(measure=name).select(
            x="trial", y="fitted", observed="adjusted"
        )
        spec = lines(
            curve,
            Axis("Trial (1 is the first attempt)"),
            Axis(with_unit(title, measure.unit)),
            line="Trend",
            dot="Average, allowing for the task",
            fitted=True,
        )
        better = f"{measure.better.capitalize()} is better." * bool(measure.direction)
        yield Chart(spec, f"{title} with practice", better)


def performance(result: PerformanceResult, analysis: Analysis) -> Iterator[Chart]:
    """On how many tasks each operator is best."""
    if (alone := result.leads.filter(~col("shared"))).height > 1:
        wins = alone.group_by("operator").agg(value=pl.len()).with_columns(label="operator")
        rows = wins.sort("value", "operator", descending=[True, False]).head(_MOST_ROWS)
        yield Chart(_fitted(bars(rows, Axis("Tasks"))), "Tasks on which each operator is best")


def profiles(result: ProfilesResult, analysis: Analysis) -> Iterator[Chart | Table]:
    """What goes with the outcome, and the profiles' sizes if they are distinct."""
    markers = result.markers
    if markers and "highest_in" not in markers.table.columns and markers.table["clear"].any():
        name = shortened(markers.column, 30)
        ways = {
            f"Higher with a higher {name}": Look(BLUE),
            f"Lower with a higher {name}": Look(ORANGE),
        }
        rising, falling = map(pl.lit, ways)
        rows = (
            markers.table.filter("clear")
            .head(_MOST_MARKERS)
            .select(
                label="title",
                value=col("strength").abs(),
                group=pl.when(col("strength") > 0).then(rising).otherwise(falling),
            )
        )
        spec = bars(rows, Axis("Strength of the link (0 is none, 1 perfect)", (0, 1)), looks=ways)
        yield Chart(_fitted(spec), f"What goes with {name}", "A link need not be a cause.")
    if result.evidence.verdict != "none":
        found = result.profiles
        badges = [
            profile_badge(n, shortened(name, 80)) for n, name in found["profile", "name"].rows()
        ]
        rows = found.select(
            label="name", value="size", colour=pl.Series([b.colour for b in badges])
        )
        yield Chart(_fitted(bars(rows, Axis("Runs"))), "Runs in each profile")
        shares = Column("Share", list(map(percent, found["share"])), numeric=True)
        yield Table(
            "Profiles", [Column("Profile", badges), number_column("Runs", found["size"]), shares]
        )


def tasks(result: TaskResult, analysis: Analysis) -> Iterator[Chart]:
    """How long each task is, if there are several."""
    steps = result.steps.group_by("task").agg(value=col("essential").sum()).filter(col("value") > 0)
    if steps.height > 1:
        rows = steps.sort("value", "task", descending=[True, False]).head(_MOST_ROWS)
        caption = f"The longest {rows.height} of {steps.height:,}." * (rows.height < steps.height)
        spec = bars(rows.with_columns(label="task"), Axis("Steps that a run needs"))
        yield Chart(_fitted(spec), "Essential steps in each task", caption)


def shape(result: ShapeResult, analysis: Analysis) -> Iterator[Chart | Table]:
    """The group's speed and area, with its driver near and far."""
    if result.response is None:
        return
    bands = result.response.bands
    names = pl.Series([f"Driver {band}" for band in bands["band"]])
    rows = bands.select(label=names, value="speed")
    yield Chart(_fitted(bars(rows, Axis("Speed of the group"))), "Speed, by the driver’s distance")
    ranges = [
        f"{figure(a)} to {figure(b)}" for a, b in bands["distance_from", "distance_to"].rows()
    ]
    columns = [
        text_column("Driver", bands["band"].str.to_titlecase()),
        Column("Distance", ranges, numeric=True),
        number_column("Group’s speed", bands["speed"], 2),
        number_column("Group’s area", bands["area"]),
    ]
    yield Table("The group, near and far", columns, "Lengths are as in the tracks.")
