"""Whether the class and each operator improve with practice."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl
from polars import col

from praxigram.analyze import Analysis
from praxigram.learning import LearningResult
from praxigram.report.blocks import (
    Block,
    Card,
    Cards,
    Chart,
    Column,
    Details,
    Heading,
    Note,
    Paragraph,
    Place,
    Section,
    Table,
)
from praxigram.report.charts.base import Axis, Reference, with_unit
from praxigram.report.charts.plots import lines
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
from praxigram.stats import trends
from praxigram.stats.design import FEWEST_TRIALS
from praxigram.study.measure import Measure
from praxigram.wording import counted

_MOST_CHARTS = 12
_MOST_COLUMNS = 8
_MOST_ROWS = 300
_WORDS = dict.fromkeys(trends.IMPROVED, "better") | {trends.DECLINING: "worse"}
_WORDS |= dict(zip(trends.MOVED, ("up", "down"), strict=True))
_LEVELLED = {
    "yes": ", then levels off",
    "no": ", and has not levelled off",
    "turned": ", then partly turns back",
}


def sections(result: LearningResult, analysis: Analysis) -> Iterator[Section]:
    """The section on learning, unless the findings have already said all that there is."""
    if result.curves.height or result.operators["change"].count():
        described = {measure.name: measure for measure in result.followed}
        blocks = [*_class(result, described), *_operators(result, described)]
        yield Section("learning", "Do they improve?", Place.RESULTS, blocks)


def _clearest(measures: pl.DataFrame, most: int) -> pl.DataFrame:
    return measures.filter(col("p").fill_null(1).rank("ordinal") <= most)


def _class(result: LearningResult, described: Mapping[str, Measure]) -> Iterator[Block]:
    drawable = result.measures.drop_nulls("change")
    if drawable.is_empty():
        return
    shown, curves = _clearest(drawable, _MOST_CHARTS), result.curves
    banded = curves["low"].count()
    yield Paragraph(
        sentences(
            "Trial 1 is an operator’s first attempt." * (curves["trial"].min() == 1),
            f"False starts, the {counted(result.false_starts, 'run')} too short to measure, are "
            "not counted as trials."
            if result.false_starts
            else "",
            "Each operator is compared with their own earlier runs, allowing for how hard each "
            "task is.",
        )
    )
    yield Note(
        sentences(
            "The line is the fitted curve, and each dot a trial’s mean after that allowance.",
            "The band holds the plausible changes since the first trial, and the dashed line "
            "is the starting level."
            if banded
            else "The dashed line is the starting level.",
        )
    )
    if result.operators["operator"].n_unique() == 1:
        shown = shown.update(result.operators.select("measure", "status", "levelled"), on="measure")
    rows = shown.rows(named=True)
    yield Cards(
        [_card(r, curves.filter(measure=r["measure"]), described[r["measure"]]) for r in rows]
    )
    if note := sentences(
        "A trial without a dot had a task almost to itself, so it says little about practice."
        if curves["adjusted"].has_nulls()
        else "",
        "The curves end at the last trial that a quarter of the operators, and at least three, "
        "reached."
        if result.operators.select(col("trials").max() > curves["trial"].n_unique()).item()
        else "",
        cap_note(shown.height, drawable.height, "measure", "learning.csv"),
    ):
        yield Note(note)
    if banded:
        yield Details("The figures behind the curves", [_figures(result.measures, described)])


def _verdict(row: Mapping[str, Any]) -> str:
    status = str(row["status"])
    if status == trends.FEW_OPERATORS:
        return "Too few operators to judge a class"
    if status not in trends.CHANGED:
        return status.capitalize()
    verbs = {trends.DECLINING: "Gets worse", "rising": "Rises", "falling": "Falls"}
    return verbs.get(status, "Improves") + _LEVELLED.get(row["levelled"], "")


def _card(row: Mapping[str, Any], curve: pl.DataFrame, measure: Measure) -> Card:
    spec = lines(
        curve.select("low", "high", x="trial", y="fitted", observed="adjusted"),
        Axis("Trial"),
        Axis(with_unit(measure.title, measure.unit)),
        dot="Trial’s mean",
        line="Fitted curve",
        band="Plausible",
        fitted=True,
        marked=[] if row["first"] is None else [Reference(row["first"], "Start")],
        height=130,
    )
    decimals = decimals_for([row["first"], row["last"]][: 1 + (row["status"] in trends.CHANGED)])
    first, last = (number(row[end], decimals) for end in ("first", "last"))
    ends = sentences(f"The fitted curve goes from {first} to {last}", measure.unit)
    better = "" if measure.better == "neither" else f"{measure.better.capitalize()} is better."
    caption = sentences(f"{ends}.", better)
    chart = Chart(spec, sentences(f"{measure.title} by trial.", f"{ends}."), caption)
    return Card(shortened(measure.title, 60), _verdict(row), [chart])


def _title(measure: Measure, most: int) -> str:
    return with_unit(shortened(measure.title, most), measure.unit)


def _signed(value: float | None, decimals: int) -> str:
    return ("+" if value and round(value, decimals) > 0 else "") + number(value, decimals)


def _figures(measures: pl.DataFrame, described: Mapping[str, Measure]) -> Table:
    changes, intervals = [], []
    for change, low, high in measures.select("change", "low", "high").iter_rows():
        decimals = decimals_for([change, low, high])
        changes.append(_signed(change, decimals))
        ends = (_signed(end, decimals) for end in (low, high))
        intervals.append(MISSING if low is None else " to ".join(ends))
    columns = [
        Column("Measure", [_title(described[name], 200) for name in measures["measure"]]),
        Column("Verdict", [_verdict(row) for row in measures.rows(named=True)]),
        Column("Change", changes, numeric=True),
        Column("Plausible changes", intervals, numeric=True),
        number_column("Operators", measures["operators"]),
        number_column("Runs", measures["runs"]),
    ]
    note = "Only operators with two or more trials count. The ranges hold together at 95%."
    return Table(
        "The class’s fitted change", columns, note, sortable=measures.height > _MOST_CHARTS
    )


def _operators(result: LearningResult, described: Mapping[str, Measure]) -> Iterator[Block]:
    tested = result.operators.drop_nulls("p")
    if tested.is_empty():
        return
    clear = col("status").is_in(trends.CHANGED)
    people = tested.group_by("operator", maintain_order=True).agg(
        col("trials").max(), clear=clear.sum()
    )
    shown = people.sort("clear", descending=True, maintain_order=True).head(_MOST_ROWS)
    measures = tested.group_by("measure", maintain_order=True).agg(col("p").min())
    names = set(_clearest(measures, _MOST_COLUMNS)["measure"])
    columns = [text_column("Operator", shown["operator"]), number_column("Trials", shown["trials"])]
    for measure in (measure for measure in described.values() if measure.name in names):
        rows = shown.join(
            tested.filter(measure=measure.name), on="operator", how="left", maintain_order="left"
        )
        decimals = decimals_for(rows.select(col("change").abs().mean()).to_series())
        cells = [_cell(row["change"], row["status"], decimals) for row in rows.rows(named=True)]
        columns.append(Column(_title(measure, 30), cells, numeric=True))
    untested = result.operators["operator"].n_unique() - people.height
    note = sentences(
        f"Not shown: {counted(untested, 'operator')} with fewer than {FEWEST_TRIALS} trials."
        if untested
        else "",
        cap_note(shown.height, people.height, "operator", "operator_learning.csv"),
        cap_note(len(names), measures.height, "measure", "operator_learning.csv"),
    )
    table = Table("Fitted change from the first trial to the last", columns, note, sortable=True)
    if not people["clear"].sum():
        summary = "Each operator’s change, none of which is beyond chance"
        yield Details(summary, [table])
        return
    yield Heading("Who changes")
    yield Paragraph(
        "A change with a word beside it is clear, even allowing for how many were looked at. The "
        "others could be chance, so do not rank anyone by them."
    )
    yield table


def _cell(change: float | None, status: str | None, decimals: int) -> str:
    return sentences(_signed(change, decimals), _WORDS.get(status or "", ""))
