"""The charts and tables that the results offer to the overview. They use no technical word."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl
from polars import col

from praxigram.analyze import Analysis
from praxigram.analyze.operators import OperatorsResult
from praxigram.competency import CompetencyResult, PerformanceResult
from praxigram.learning import LearningResult
from praxigram.report.blocks import Chart, Column, Spec, Table
from praxigram.report.charts.base import Axis, Reference, short_names, with_unit
from praxigram.report.charts.plots import lines
from praxigram.report.charts.rows import bars, dots
from praxigram.report.charts.theme import (
    BLUE,
    GREY,
    MUTED,
    ORANGE,
    Look,
    profile_badge,
    stray_badge,
)
from praxigram.report.formatting import (
    number_column,
    sentences,
    shortened,
    text_column,
)
from praxigram.report.roster import roster_of
from praxigram.report.sections.operators.table import RANKINGS, key_figures
from praxigram.stats.trends import CHANGED
from praxigram.wording import figure, listed, percent

if TYPE_CHECKING:
    from praxigram.profiles import AssignResult, ProfilesResult
    from praxigram.shapes import ShapeResult
    from praxigram.tasks import CheckResult, TaskResult

_MOST_ROWS, _MOST_MARKERS = 26, 10
_HEIGHTS = (170, 440)  # Of the plot. A taller one would not leave the overview on one screen.
_ONE_LINE = 21
_BANDS = {"nearest": "Near", "middle": "Midway", "farthest": "Far"}
_SIDES = {"above": "Clearly above average", "below": "Clearly below average"}
_UNCLEAR = "Could be average"
_LOOKS = {_SIDES["above"]: Look(BLUE), _UNCLEAR: Look(GREY), _SIDES["below"]: Look(ORANGE)}


def _fitted(spec: Spec) -> Spec:
    return spec | {"height": min(max(spec["height"], _HEIGHTS[0]), _HEIGHTS[1])}


def operators(result: OperatorsResult, analysis: Analysis) -> Iterator[Chart | Table]:
    """The one ranking. It is not drawn where it may all be luck and practice clearly helps."""
    ranked, learned = result.operators, analysis.first(LearningResult)
    if ranked.height > 1:
        yield key_figures(result)
    luck = "versus_class" in ranked.columns and not ranked["versus_class"].is_in([*_SIDES]).any()
    if luck and learned and _changed(learned).height:
        return
    if result.ranked_by in ranked.columns:
        yield _ranking(result, analysis.first(CompetencyResult))
    elif ranked.height > 1 and (roster := roster_of(analysis)):
        for main in (one for one in roster.measures if one.title == result.main):
            rows = ranked.select("operator", label="operator", value=f"mean_{main.described.name}")
            rows = rows.drop_nulls().head(_MOST_ROWS)
            caption = f"The first {rows.height} of {ranked.height:,}." * (
                rows.height < ranked.height
            )
            yield Chart(
                _fitted(dots(rows, Axis(main.heading))),
                f"Each operator’s average {main.title}",
                caption,
            )


def _ranking(result: OperatorsResult, competency: CompetencyResult | None) -> Chart:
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
        marked=[Reference(ranked.select(col(by).mean()).item(), "Average")] if sided else (),
        line_after=half if cut else None,
    )
    parts = (
        list(competency.standing.behaviours.values()) if competency and competency.standing else []
    )
    combines = f"The score combines competencies such as {listed(parts[:2])}."
    caption = sentences(
        f"The top and bottom {half} of {ranked.height:,}." * cut,
        combines if by == "overall" and len(parts) > 2 else ranking.meaning,
        "Lines show likely ranges." * bool("low" in rows.columns and rows["low"].count()),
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
            "low", "high", x="trial", y="fitted", observed="adjusted"
        )
        spec = lines(
            curve,
            Axis("Trial" + " (1 is the first attempt)" * (curve["x"].min() == 1)),
            Axis(with_unit(title, measure.unit)),
            line="Trend",
            band="Likely change",
            dot="Average",
            fitted=True,
        )
        better = f"{measure.better.capitalize()} is better." * bool(measure.direction)
        tasks = "Harder tasks are allowed for." * (result.followed.runs["task"].n_unique() > 1)
        yield Chart(spec, f"{title} with practice", sentences(better, tasks))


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
        clear = markers.table.filter("clear").head(_MOST_MARKERS)
        rows = clear.select(label="title", value="strength", colour=pl.lit(MUTED))
        spec = bars(rows, Axis(f"← falls · rises → as {name} rises", (-1, 1)))
        caption = "A bar of length 1 would be a perfect link. A link need not be a cause."
        yield Chart(_fitted(spec), f"What goes with {name}", caption)
    if result.evidence.verdict != "none":
        found = result.profiles
        badges = [
            profile_badge(n, shortened(name, 80)) for n, name in found["profile", "name"].rows()
        ]
        rows = found.select(
            label="name", value="size", colour=pl.Series([b.colour for b in badges])
        )
        yield Chart(_fitted(bars(rows, Axis("Runs"))), "Runs in each profile")
        sizes, runs = found["size"].to_list(), result.assignments.height
        if strays := runs - sum(sizes):
            badges, sizes = [*badges, stray_badge("Fit no profile")], [*sizes, strays]
        shares = Column("Share", [percent(size / runs) for size in sizes], numeric=True)
        yield Table(
            "Profiles", [Column("Profile", badges), number_column("Runs", pl.Series(sizes)), shares]
        )


def placed(result: AssignResult, analysis: Analysis) -> Iterator[Chart]:
    """How many of the new runs each saved profile received."""
    names = {one.profile: one.name for one in result.model.profiles}
    label = col("profile").replace_strict(names, default="Fit no profile")
    counts = result.assignments.group_by("profile").len("value").sort("profile", nulls_last=True)
    spec = bars(counts.select("value", label=label), Axis("Runs"))
    yield Chart(_fitted(spec), f"New runs in each {result.noun}")


def checks(result: CheckResult, analysis: Analysis) -> Iterator[Chart]:
    """The commonest mistakes."""
    if result.mistakes.height:
        label = pl.concat_str("step", "what", separator=": ", ignore_nulls=True)
        # One bar holds all the reasons and tasks of a label. A run has at most one of them.
        rows = result.mistakes.group_by(label=label, maintain_order=True).agg(
            task=pl.when(col("task").n_unique() == 1).then(col("task").first()),
            value=col("runs").sum(),
            tip=col("reason").first(),
        )
        rows = rows.sort("value", descending=True, maintain_order=True).head(_MOST_MARKERS)
        caption = "Each bar adds up all the tasks." * (result.mistakes["task"].n_unique() > 1)
        yield Chart(_fitted(bars(rows, Axis("Runs"))), "The commonest mistakes", caption)


def tasks(result: TaskResult, analysis: Analysis) -> Iterator[Chart]:
    """How long each task is, if there are several."""
    steps = result.steps.group_by("task").agg(value=col("essential").sum()).filter(col("value") > 0)
    if steps.height > 1:
        rows = steps.sort("value", "task", descending=[True, False]).head(_MOST_ROWS)
        caption = f"The longest {rows.height} of {steps.height:,}." * (rows.height < steps.height)
        caption = sentences(caption, "A step is essential if at least half the runs have it.")
        label = col("task").replace(short_names(rows["task"], _ONE_LINE))
        spec = bars(rows.with_columns(label=label), Axis("Steps"))
        yield Chart(_fitted(spec), "Essential steps in each task", caption)


def shape(result: ShapeResult, analysis: Analysis) -> Iterator[Chart | Table]:
    """The group's speed and area, with its driver near and far."""
    if result.response is None:
        return
    bands = result.response.bands
    names = bands["band"].replace(_BANDS)
    rows = bands.select(label=names, value="speed")
    yield Chart(_fitted(bars(rows, Axis("Speed"))), "The group’s speed, by its driver’s distance")
    ranges = [
        f"{figure(a)} to {figure(b)}" for a, b in bands["distance_from", "distance_to"].rows()
    ]
    columns = [
        text_column("Driver", names),
        Column("Distance", ranges, numeric=True),
        *(Column(f"Group’s {n}", list(map(figure, bands[n])), True) for n in ("speed", "area")),
    ]
    yield Table(
        "The group, near and far", columns, "Lengths are in the unit of the tracks’ x and y."
    )
