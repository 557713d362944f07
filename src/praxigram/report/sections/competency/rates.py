"""Success rates, errors, costs and the difficulty of tasks."""

from collections.abc import Iterator

import polars as pl
from polars import col

from praxigram.competency.scoring.result import TITLES, CompetencyResult, RateStanding
from praxigram.report.blocks import (
    Banner,
    Block,
    Card,
    Cards,
    Chart,
    Column,
    Details,
    Note,
    Paragraph,
    Table,
)
from praxigram.report.charts.base import Axis
from praxigram.report.charts.plots import lines, overlay, points
from praxigram.report.charts.rows import bars, dots
from praxigram.report.charts.theme import GREY
from praxigram.report.formatting import cap_note, number_column, sentences, text_column
from praxigram.report.sections.competency.shared import (
    MOST_LINES,
    MOST_ROWS,
    estimates,
    in_order,
    interval,
    looks_of,
)
from praxigram.wording import percent

_MOST_TABLE_ROWS = 400
_PASSES = {
    "pass@": ("At least once (pass@k)", "The chance that any of k tries solves a task."),
    "pass^": ("Every time (pass^k)", "The chance that all of k tries solve it."),
}
_SOLVED = {"nobody": "Never solved", "some": "Solved in part", "everybody": "Always solved"}


def overall(result: CompetencyResult, standing: RateStanding) -> Iterator[Block]:
    """Each operator's rate, and how it fares over several tries."""
    title, operators = TITLES[standing.statistic], result.operators
    yield Paragraph(
        "Each task counts alike, however often it was run. "
        + (
            "The tasks are taken as a sample, so an interval holds for others like them."
            if standing.sampled
            else "The tasks are taken as fixed, so an interval holds for these alone."
        )
    )
    if not standing.comparable:
        yield Banner("Different tasks.", "Do not rank the operators by the charts of this section.")
    rows = in_order(standing.aggregates.filter(statistic=standing.statistic), operators)
    marks = estimates(rows.head(MOST_ROWS), "operator", "value", result)
    caption = sentences(
        "Two intervals can overlap where a comparison task by task is clear." * (rows.height > 1),
        cap_note(MOST_ROWS, rows.height, "operator", "aggregates.csv"),
    )
    spec = dots(marks, Axis(title, (0, 1)), interval="95% interval")
    yield Chart(spec, f"{title} of each operator.", caption, large=True)
    if "pass^2" in standing.aggregates["statistic"]:
        yield Cards([_passes(result, standing, prefix) for prefix in _PASSES])
        if note := cap_note(MOST_LINES, rows.height, "operator", "aggregates.csv"):
            yield Note(note)
    every = in_order(standing.aggregates, operators)
    shown = every.head(_MOST_TABLE_ROWS)
    columns = [
        text_column("Operator", shown["operator"]),
        text_column("Statistic", shown["statistic"].replace(TITLES)),
        number_column("Value", shown["value"], 3),
        Column("95% interval", [interval(*ends) for ends in shown["low", "high"].rows()], True),
        number_column("Standard error", shown["standard_error"], 3),
        number_column("Tasks", shown["tasks"]),
    ]
    note = cap_note(shown.height, every.height, "row", "aggregates.csv")
    yield Details("Every figure", [Table("Aggregates", columns, note, sortable=True)])


def errors(result: CompetencyResult) -> Iterator[Block]:
    """Each operator's error rate, and its score by both rules."""
    rule = "count as failures" if result.settings["errors"] == "fail" else "are left out"
    yield Paragraph(f"In the other sections, runs that broke off {rule}. Here are both readings.")
    rows = in_order(result.errors, result.operators).head(_MOST_TABLE_ROWS)
    columns = [
        text_column("Operator", rows["operator"]),
        *(number_column(name.capitalize(), rows[name]) for name in ("runs", "errors", "timeouts")),
        Column("Error rate", list(map(percent, rows["error_rate"])), numeric=True),
        number_column("Mean, as failures", rows["score_if_failed"], 2),
        number_column("Mean, left out", rows["score_if_dropped"], 2),
    ]
    note = cap_note(rows.height, result.errors.height, "operator", "errors.csv")
    yield Table("Errors", columns, note, sortable=True)


def costs(result: CompetencyResult) -> Iterator[Block]:
    """Score against cost, with the frontier."""
    yield Paragraph(
        "The cost of a success is the mean cost of a run divided by the mean score, so it pays "
        "for the failures too. Costs are in the unit of the input."
    )
    rows = result.costs
    if rows.height > 1:
        marks = in_order(rows, result.operators).head(MOST_ROWS)
        marks = marks.select("operator", x="cost", y="score", group="operator", tip="operator")
        edge = rows.filter("frontier").select(x="cost", y="score")
        spec = points(
            marks,
            Axis("Cost of a run", zero=True),
            Axis("Mean score", (0, 1)),
            looks={name: look for name, look in looks_of(result).items() if name in marks["group"]},
            size=110,
            under=[overlay(edge, "line", color=GREY, strokeDash=[4, 3])] if edge.height > 1 else [],
        )
        caption = sentences(
            "Up and to the left is better.",
            "The dashed line is the frontier: nobody is both as good and as cheap as those on it. "
            "It rests on the means alone." * (edge.height > 1),
            cap_note(MOST_ROWS, rows.height, "operator", "costs.csv"),
        )
        yield Chart(spec, "Each operator’s score against its cost.", caption, large=True)
    shown = rows.head(_MOST_TABLE_ROWS)
    columns = [
        text_column("Operator", shown["operator"]),
        number_column("Runs with a cost", shown["runs"]),
        number_column("Mean score", shown["score"], 2),
        number_column("Cost of a run", shown["cost"]),
        number_column("Cost of a success", shown["cost_per_success"]),
        Column(
            "On the frontier", [{True: "yes", False: "no"}.get(on, "") for on in shown["frontier"]]
        ),
    ]
    yield Table(
        "Costs",
        columns,
        cap_note(shown.height, rows.height, "operator", "costs.csv"),
        sortable=True,
    )


def tasks(result: CompetencyResult) -> Iterator[Block]:
    """How many tasks tell operators apart, and the hardest."""
    rows = result.task_difficulty
    yield Paragraph(
        "Difficulty runs from 0, where an average operator always reaches the full score, to 1, "
        "where it scores nothing. A task that is never or always solved tells no operators apart, "
        "and one that is never solved may be broken."
    )
    counts = [(rows["solved_by"] == code).sum() for code in _SOLVED]
    kinds = pl.DataFrame({"label": list(_SOLVED.values()), "value": counts})
    if (rows["solved_by"] != "some").any():
        spec = bars(kinds, Axis("Tasks"))
        yield Chart(spec, "The tasks that are never, partly and always solved.")
    shown = rows.head(_MOST_TABLE_ROWS)
    columns = [
        text_column("Task", shown["task"]),
        number_column("Difficulty", shown["difficulty"], 2),
        number_column("Runs", shown["runs"]),
        text_column("Outcome", shown["solved_by"].replace(_SOLVED)),
    ]
    note = cap_note(shown.height, rows.height, "task", "task_difficulty.csv")
    yield Details("The tasks, hardest first", [Table("Difficulty", columns, note, sortable=True)])


def _passes(result: CompetencyResult, standing: RateStanding, prefix: str) -> Card:
    rows = standing.aggregates.filter(col("statistic").str.starts_with(prefix))
    rows = in_order(rows, result.operators[:MOST_LINES]).select(
        "operator",
        x=col("statistic").str.strip_prefix(prefix).cast(pl.Int64),
        y="value",
        group="operator",
    )
    spec = lines(rows, Axis("Tries (k)"), Axis(f"{prefix}k", (0, 1)), looks=looks_of(result))
    title, meaning = _PASSES[prefix]
    return Card(title, meaning, [Chart(spec, f"{prefix}k of each operator.")])
