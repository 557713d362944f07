"""The standing of the operators over all tasks."""

from collections.abc import Iterator

import polars as pl

from praxigram.competency.scoring.result import STATISTICS, CompetencyResult, Standing
from praxigram.report.blocks import Banner, Block, Card, Cards, Chart, Heading, Note, Paragraph
from praxigram.report.charts.bands import Band, band_plot
from praxigram.report.charts.intervals import interval_plot
from praxigram.report.formatting import cap_note, sentences
from praxigram.report.sections.competency.shared import (
    MOST_LINES,
    MOST_ROWS,
    estimates,
    in_order,
    looks_of,
)
from praxigram.wording import counted

_MEANINGS = {
    "iqm": "Interquartile mean: that of the middle half of all runs, so no freak run sways it.",
    "mean": "The mean of the tasks’ means. One huge score can lift it.",
    "median": "The middle one of the tasks’ means.",
    "optimality_gap": "How far a run falls short of the target, on average. Lower is better.",
}


def blocks(result: CompetencyResult, standing: Standing) -> Iterator[Block]:
    """The aggregates, the performance profiles and the sample-efficiency curves."""
    operators = result.operators
    tasks = counted(standing.aggregates["tasks"][0], "task")
    yield Paragraph(
        f"Summaries of {tasks if standing.comparable else 'each operator’s tasks'}. Scores "
        "are not clipped here, so a run can lie below 0 (the baseline) or above 1 (the target)."
    )
    if not standing.comparable:
        yield Banner("Different tasks.", "Do not rank the operators by the charts of this section.")
    rows = in_order(standing.aggregates, operators[:MOST_ROWS])
    cards = [_card(rows, statistic, result) for statistic in STATISTICS]
    yield Cards(cards[:2])
    yield Cards(cards[2:])
    if note := sentences(
        f"Bars are 95% {result.interval_name}s." * bool(rows["low"].count()),
        cap_note(MOST_ROWS, len(operators), "operator", "aggregates.csv"),
    ):
        yield Note(note)

    yield Heading("Performance profiles")
    bands = _bands(standing.profiles, result)
    caption = sentences(
        "Each line gives the share of an operator’s runs that score above a threshold. A line that "
        "is higher all along is better by any standard; where lines cross, the standard decides.",
        _on_bands(result, standing.profiles, "performance_profiles.csv"),
    )
    spec = band_plot(bands, across="normalised score", up="share of runs above it")
    yield Chart(spec, "Share of runs above each normalised score.", caption, large=True)

    if bands := _bands(standing.curves, result):
        yield Heading("Sample efficiency")
        open_ended = (standing.task_scores["kind"] == "open").any()
        caption = sentences(
            "Each line is the IQM as the runs go on: one that rises sooner needs fewer steps. A "
            "run that has ended keeps its last score.",
            "Open-ended tasks are left out, since their scores only fall." if open_ended else "",
            _on_bands(result, standing.curves, "sample_efficiency.csv"),
        )
        spec = band_plot(bands, across="timestep", up="IQM of normalised scores")
        yield Chart(spec, "Interquartile mean by timestep.", caption, large=True)


def _card(rows: pl.DataFrame, statistic: str, result: CompetencyResult) -> Card:
    title = STATISTICS[statistic]
    points = estimates(rows.filter(statistic=statistic), "operator", "value", result)
    axis = "shortfall" if statistic == "optimality_gap" else "normalised score"
    spec = interval_plot(points, axis=axis, notes="value")
    return Card(title, _MEANINGS[statistic], [Chart(spec, f"{title} of each operator.")])


def _bands(table: pl.DataFrame, result: CompetencyResult) -> list[Band]:
    return [
        Band(name, points, look.colour, look.dash)
        for name, look in list(looks_of(result).items())[:MOST_LINES]
        if (points := table.filter(operator=name).drop("operator").rows())
    ]


def _on_bands(result: CompetencyResult, table: pl.DataFrame, file: str) -> str:
    return sentences(
        f"Bands are 95% {result.interval_name}s, each for its own point."
        if table["low"].count()
        else "",
        cap_note(MOST_LINES, table["operator"].n_unique(), "operator", file),
    )
