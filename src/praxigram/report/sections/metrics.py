"""Each measure's spread, and the correlations between measures."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from praxigram.analyze import Analysis
from praxigram.metrics import MetricsResult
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
from praxigram.report.charts.presets.measures import Pair, box_plot, correlation_matrix
from praxigram.report.formatting import number, number_column, sentences
from praxigram.report.roster import Spread, measures_of
from praxigram.study.overview import REDUNDANT_ABOVE
from praxigram.wording import counted

if TYPE_CHECKING:
    from praxigram.profiles import ProfilesResult

_MOST_BOXES = 24
_MOST_IN_MATRIX = 20
_MOST_ROWS = 300
_BETTER = {"higher": "Higher is better", "lower": "Lower is better", "neither": ""}


def sections(result: MetricsResult | ProfilesResult, analysis: Analysis) -> Iterator[Section]:
    """The section on the measures, unless no run has any."""
    if measures := measures_of(result):
        limit = result.settings.get("redundant_above", REDUNDANT_ABOVE)
        blocks = [*_spreads(measures), *_correlations(result.correlations, measures, limit)]
        yield Section("measures", "The measures", Place.MEASURES, blocks)


def _spreads(measures: list[Spread]) -> Iterator[Block]:
    yield Paragraph(
        "Each line reaches from the lowest run to the highest. The box holds the middle half of "
        "the runs, and the bar in it is the median: half of the runs lie on either side."
    )
    yield Cards([_card(measure) for measure in measures[:_MOST_BOXES]])
    if len(measures) > _MOST_BOXES:
        yield Note(f"These are the first {_MOST_BOXES} of the {len(measures):,} measures.")
    yield Details("The figures behind the boxes", [_figures(measures)])


def _card(measure: Spread) -> Card:
    box, described = measure.box, measure.described
    low, median, high = (number(value, box.decimals) for value in (box.low, box.median, box.high))
    chart = Chart(box_plot(box), f"{box.title}: from {low} to {high}, with a median of {median}.")
    meaning = [Paragraph(described.meaning)] if described.meaning else []
    subtitle = " · ".join(filter(None, [_BETTER[described.better], counted(measure.runs, "run")]))
    return Card(box.title, subtitle, [chart, *meaning])


def _figures(measures: list[Spread]) -> Table:
    shown = measures[:_MOST_ROWS]
    titles = ("Lowest", "Lower quarter", "Median", "Upper quarter", "Highest", "Mean")
    rows = [
        [
            number(value, m.decimals)
            for value in (m.box.low, m.box.q1, m.box.median, m.box.q3, m.box.high, m.mean)
        ]
        for m in shown
    ]
    columns = [
        Column("Measure", [measure.title for measure in shown]),
        Column("Runs", [number(measure.runs) for measure in shown], numeric=True),
        *(Column(title, [row[at] for row in rows], True) for at, title in enumerate(titles)),
    ]
    note = f"These are the first {_MOST_ROWS} measures." if len(shown) < len(measures) else ""
    return Table("The spread of each measure", columns, note, sortable=len(shown) > _MOST_BOXES)


def _correlations(pairs: pl.DataFrame, measures: list[Spread], limit: float) -> Iterator[Block]:
    strongest = pairs.drop_nulls("correlation").sort(
        pl.col("correlation").abs(), descending=True, maintain_order=True
    )
    if strongest.is_empty():
        return
    titles = {measure.described.name: measure.title for measure in measures}
    redundant = strongest.filter("redundant")
    yield Heading("Which measures go together")
    yield Paragraph(
        "A correlation of 1 means that two measures rise and fall together, −1 that one rises as "
        f"the other falls, and 0 that there is no such link. Beyond {limit:g} either way, a pair "
        "is called redundant, since its two measures say much the same."
    )
    yield _matrix(pairs, strongest, titles, redundant.height)
    if redundant.height:
        shown = redundant.head(_MOST_ROWS)
        columns = [
            Column("Measure", [titles[name] for name in shown["metric"]]),
            Column("Goes with", [titles[name] for name in shown["versus"]]),
            number_column("Correlation", shown["correlation"], 2),
            number_column("Runs", shown["runs"]),
        ]
        cut = f"These are the strongest {shown.height} of {redundant.height:,} redundant pairs."
        note = cut if shown.height < redundant.height else ""
        yield Table("Redundant pairs", columns, note, sortable=True)


def _matrix(
    pairs: pl.DataFrame, strongest: pl.DataFrame, titles: dict[str, str], redundant: int
) -> Chart:
    names, cut = list(titles), ""
    if len(names) > _MOST_IN_MATRIX:
        ranked = dict.fromkeys(strongest.select("metric", "versus").to_numpy().ravel())
        kept = set(list(ranked)[:_MOST_IN_MATRIX])
        names = [name for name in names if name in kept]
        cut = f"Of the {len(titles):,} measures, these {len(names)} have the strongest links."
    shown = pairs.filter(pl.col("metric").is_in(names), pl.col("versus").is_in(names))
    cells = [
        Pair(names.index(metric), names.index(versus), correlation, marked)
        for metric, versus, correlation, marked in shown.select(
            "metric", "versus", "correlation", "redundant"
        ).iter_rows()
    ]
    caption = sentences(
        "Blue is a positive correlation and orange a negative one.",
        "Redundant pairs are framed." if redundant else "No pair is redundant.",
        "A dash means too few runs, or a measure that never varies."
        if shown["correlation"].has_nulls()
        else "",
        cut,
    )
    spec = correlation_matrix([titles[name] for name in names], cells)
    return Chart(spec, "The correlation of each pair of measures.", caption, large=True)
