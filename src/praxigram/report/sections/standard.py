"""Who meets the standard, and how long the others still need."""

from collections.abc import Iterator

import polars as pl
from polars import col

from praxigram.analyze import Analysis
from praxigram.report.blocks import Block, Chart, Column, Place, Section, Table
from praxigram.report.charts.base import Axis
from praxigram.report.charts.grids import heatmap
from praxigram.report.charts.plots import lines
from praxigram.report.charts.rows import dots
from praxigram.report.charts.theme import BLUE, INK, RULE, WHITE, Look
from praxigram.report.formatting import (
    MISSING,
    cap_note,
    decimals_for,
    number,
    number_column,
    sentences,
    text_column,
)
from praxigram.standards import StandardResult
from praxigram.standards.progress import LAPSED, MET, NOT_YET
from praxigram.stats.forecast import HORIZON
from praxigram.wording import counted

_MOST_DRAWN, _MOST_TRIALS, _MOST_ROWS = 30, 20, 2_000
_PASSED, _MISSED, _UNKNOWN = "Passed", "Missed", "Not measured"
_LOOKS = {_PASSED: Look(BLUE), _MISSED: Look("#f3cfa8"), _UNKNOWN: Look(RULE)}
_BEYOND = f"over {HORIZON}"


def sections(result: StandardResult, analysis: Analysis) -> Iterator[Section]:
    """Everyone's status and runs, the forecasts, and the class's pace."""
    blocks: list[Block] = [_record(result), _table(result, result.operators)]
    if result.by_task is not None:
        blocks.append(_table(result, result.by_task))
    yield Section("who-has-passed", "Who has passed?", Place.RESULTS, blocks)
    if ahead := [*_forecast(result), *_pace(result)]:
        yield Section("trials-needed", "How long does it take?", Place.RESULTS, ahead)


def glance(result: StandardResult, analysis: Analysis) -> Iterator[Chart | Table]:
    """For a report on nothing else."""
    if analysis.asked == [result]:
        yield _record(result)
        table = _table(result, result.operators)
        yield Table(table.title, table.columns[:4], sortable=True, page=8)


def _in_order(progress: pl.DataFrame) -> pl.DataFrame:
    """Those who met it soonest come first, and those furthest from it last."""
    status = col("status").replace_strict([MET, LAPSED, NOT_YET], range(3))
    keys = (status, "trials_to_meet", "trials_needed", -col("chance"))
    return progress.sort(*keys, nulls_last=True, maintain_order=True)


def _record(result: StandardResult) -> Chart:
    """Each run, by operator and trial. A standard for each task has each task's status instead."""
    shown = _in_order(result.operators).head(_MOST_DRAWN).select("operator")
    cut = cap_note(shown.height, result.operators.height, "operator", "standard.csv")
    if result.by_task is not None:
        cells = shown.join(result.by_task, on="operator", maintain_order="left_right")
        status = col("status").str.to_titlecase().str.replace("Yet", "yet")
        looks = dict(zip(("Met", "Lapsed", "Not yet"), _LOOKS.values(), strict=True))
        cells = cells.select("operator", "task", label="operator", column="task", group=status)
        spec = heatmap(cells, title="Task", looks=looks)
        return Chart(spec, "Each operator’s status in each task.", cut)
    runs = shown.join(result.runs, on="operator", maintain_order="left_right")
    # Of a long record, the latest runs are the ones that decide.
    back = col("trial") - col("trial").max().over("operator")
    if long := runs["trial"].gt(_MOST_TRIALS).any():
        runs = runs.filter(back > -_MOST_TRIALS).with_columns(trial=back + _MOST_TRIALS)
    group = col("passed").replace_strict([True, False], [_PASSED, _MISSED], default=_UNKNOWN)
    values = runs.select(pl.selectors.starts_with("value_"))
    texts = [""] * runs.height
    if values.width == 1:
        decimals = decimals_for(values.to_series())
        texts = [number(value, min(decimals, 2)) for value in values.to_series()]
    cells = runs.select(
        "operator",
        "run",
        label="operator",
        column=col("trial").cast(pl.String),
        group=group,
        text=pl.Series(texts, dtype=pl.String),
        ink=pl.when("passed").then(pl.lit(WHITE)).otherwise(pl.lit(INK)),
        framed=col("streak") >= result.last,
    ).with_columns(tip=pl.format("{}, run {}: {} {}", "operator", "run", "group", "text"))
    spec = heatmap(
        cells,
        columns=runs["trial"].unique().sort().cast(pl.String).to_list(),
        title=f"The latest {_MOST_TRIALS} trials" if long else "Trial",
        looks=_LOOKS,
    )
    framed = f"A frame marks {result.last:,} passes in a row." * (result.last > 1)
    return Chart(spec, "Whether each run of each operator passed.", sentences(framed, cut))


def _forecast_cells(progress: pl.DataFrame) -> tuple[list[str], list[str]]:
    def said(trials: int | None) -> str:
        return _BEYOND if trials is None else f"{trials:,}"

    medians, ranges = [], []
    for needed, low, high, chance in progress["trials_needed", "low", "high", "chance"].rows():
        medians.append(MISSING if chance is None else said(needed))
        ranges.append(MISSING if low is None else f"{low:,} to {said(high)}")
    return medians, ranges


def _table(result: StandardResult, progress: pl.DataFrame) -> Table:
    by_task = "task" in progress.columns
    shown = (progress if by_task else _in_order(progress)).head(_MOST_ROWS)
    columns = [
        text_column("Operator", shown["operator"]),
        *([text_column("Task", shown["task"])] if by_task else []),
        Column("Status", [status.capitalize() for status in shown["status"]]),
        number_column("Trials it took", shown["trials_to_meet"]),
    ]
    if shown["chance"].count():
        medians, ranges = _forecast_cells(shown)
        columns.append(Column("More needed", medians, numeric=True))
        columns.append(Column("95% interval", ranges, numeric=True))
    columns.append(number_column("Trials so far", shown["trials"]))
    file = "standard_by_task.csv" if by_task else "standard.csv"
    note = sentences(
        "Someone who has lapsed met it once, but not in their latest runs."
        * (LAPSED in shown["status"]),
        cap_note(shown.height, progress.height, "row", file),
    )
    return Table("Task by task" if by_task else "The standard", columns, note, sortable=True)


def _forecast(result: StandardResult) -> Iterator[Chart]:
    progress = result.operators if result.by_task is None else result.by_task
    waiting = progress.drop_nulls("low").sort("trials_needed", "low", nulls_last=True)
    if waiting.is_empty():
        return
    shown = waiting.head(_MOST_DRAWN)
    names = ["operator"] if result.by_task is None else ["operator", "task"]
    rows = shown.select(
        "operator",
        "low",
        label=pl.concat_str(names, separator=", "),
        value="trials_needed",
        high=col("high").fill_null(HORIZON),
        note=pl.Series(_forecast_cells(shown)[0]),
    )
    spec = dots(
        rows,
        Axis("More trials needed", domain=(0, HORIZON)),
        dot="Forecast",
        interval="95% interval",
        fitted=True,
        notes="Trials",
    )
    hopeless = progress.filter(col("chance").is_not_null(), col("low").is_null()).height
    caption = sentences(
        "The forecast carries on each operator’s own progress, in the light of the class’s.",
        "A line that reaches the edge goes on beyond it." * shown["high"].has_nulls(),
        f"Not shown: {counted(hopeless, 'forecast')} wholly beyond {HORIZON}." * bool(hopeless),
        cap_note(shown.height, waiting.height, "forecast", "standard.csv"),
    )
    yield Chart(spec, "The trials that each operator still needs.", caption)


def _pace(result: StandardResult) -> Iterator[Chart]:
    if result.curve["met"].sum() > 1 and result.curve.height > 1:
        spec = lines(
            result.curve.select(x="trial", y="share"),
            Axis("Trial"),
            Axis("Share who have reached it", domain=(0, 1), percent=True),
        )
        caption = "Those who have done fewer trials count for as long as they were there."
        yield Chart(
            spec, "The share of the class that has reached the standard, by trial.", caption
        )
