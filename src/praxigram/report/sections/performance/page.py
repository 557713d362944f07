"""The report's sections on final scores, on each task, and on usage."""

import json
from collections.abc import Iterable, Iterator

import polars as pl
from polars import col

from praxigram.analyze import Analysis
from praxigram.competency import CompetencyResult
from praxigram.competency.performance import PerformanceResult
from praxigram.competency.performance.runs import rate_of
from praxigram.report.blocks import (
    Block,
    Card,
    Cards,
    Cell,
    Chart,
    Choice,
    Column,
    Details,
    Heading,
    Note,
    Paragraph,
    Picker,
    Place,
    Section,
    Table,
)
from praxigram.report.charts.base import short_names
from praxigram.report.formatting import (
    MISSING,
    cap_note,
    decimals_for,
    number,
    sentences,
    shortened,
    text_column,
)
from praxigram.report.sections.performance.figures import USAGE_TITLES, Figure, Figures
from praxigram.study.ordering import by_name

_PICKER = "performance-task"
_MOST_POINTS = 120
_MOST_PANELS, _MOST_BYTES = 100, 4_500_000
_MOST_ROWS, _MOST_COLUMNS = 1_000, 24


def sections(result: PerformanceResult, analysis: Analysis) -> Iterator[Section]:
    """The table of final scores, the charts of each task, and the rates if there are any."""
    tasks = by_name(result.runs.select("task").unique(), "task")["task"].to_list()
    ranked = analysis.first(CompetencyResult)
    figures = Figures(result, _MOST_POINTS, ranked.operators if ranked else ())
    panels = list(_panels(figures, tasks))
    scores = _final_scores(result, figures, tasks, len(panels))
    yield Section("final-scores", "Final scores", Place.RESULTS, [scores])
    blocks = [*_how_to_read(result), Picker(_PICKER, "Task", panels)]
    if len(panels) < len(tasks):
        cut = f"The list has the first {len(panels)} of the {len(tasks):,} tasks."
        blocks.append(Note(f"{cut} performance_summary.csv has them all."))
    yield Section("each-task", "Task by task", Place.RESULTS, blocks)
    if result.rates.height:
        yield Section("usage", "Calls and tokens", Place.RESULTS, list(_rates(result, figures)))


def _how_to_read(result: PerformanceResult) -> list[Block]:
    text = sentences(
        "Whiskers and bands reach from the lowest run to the highest. They are not confidence "
        "intervals, and widen with more runs.",
        "On a curve, a run that has ended keeps its last value." if result.curves.height else "",
        "Point at a mark for its figures.",
    )
    return [Paragraph(text)]


def _panels(figures: Figures, tasks: list[str]) -> Iterator[tuple[str, list[Block]]]:
    """The charts of one task after another, until the page would grow too large."""
    size = 0
    for task in tasks[:_MOST_PANELS]:
        main = _cards([*figures.scores(task), *figures.costs(task)])
        usage = _cards(figures.usage(task))
        charts = [block for card in (*main.cards, *usage.cards) for block in card.blocks]
        size += sum(_size(chart) for chart in charts if isinstance(chart, Chart))
        folded = [Details("Calls and tokens on this task", [usage])] if usage.cards else []
        yield shortened(task, 80), [main, *folded]
        if size > _MOST_BYTES:
            return


def _size(chart: Chart) -> int:
    text = json.dumps(chart.spec, separators=(",", ":"))
    # The page writes each of these as a six-letter escape.
    return len(text) + 5 * sum(map(text.count, "<>&'"))


def _cards(figures: Iterable[Figure]) -> Cards:
    return Cards(
        [
            Card(one.title, one.key, [Chart(one.spec, f"{one.title}, for each operator.")])
            for one in figures
        ]
    )


def _final_scores(
    result: PerformanceResult, figures: Figures, tasks: list[str], panels: int
) -> Table:
    shown, operators = (
        tasks[:_MOST_ROWS],
        sorted(result.operators, key=figures.rank)[:_MOST_COLUMNS],
    )
    scores = result.summary.filter(col("task").is_in(shown), metric="score")
    cells: dict[tuple[str, str], str] = {}
    leaders = dict(result.leads.group_by("task").agg("operator").iter_rows())
    for (task,), rows in scores.partition_by("task", as_dict=True).items():
        best = leaders.get(task, [])
        cells |= {
            (task, operator): text + " ★" * (operator in best and len(best) < rows.height)
            for operator, text in _spreads(rows).items()
        }
    names: list[Cell] = [
        Choice(shortened(task, 60), _PICKER, row) if row < panels else shortened(task, 60)
        for row, task in enumerate(shown)
    ]
    titles = short_names(operators, 30).values()
    columns = [
        Column(title, [cells.get((task, who), MISSING) for task in shown], numeric=True)
        for title, who in zip(titles, operators, strict=True)
    ]
    note = sentences(
        "Mean ± sample standard deviation over the runs.",
        "★ marks a task’s best mean, which may lead by chance." * (len(result.operators) > 1),
        "A mean that stands alone is one run." if scores["sd"].has_nulls() else "",
        "Lower is better." if result.settings["better"] == "lower" else "",
        cap_note(len(shown), len(tasks), "task", "final_score_stats.csv"),
        cap_note(len(operators), len(result.operators), "operator", "final_score_stats.csv"),
    )
    table = [Column("Task", names), *columns]
    return Table("Each operator’s final score on each task", table, note, len(shown) > 20)


def _rates(result: PerformanceResult, figures: Figures) -> Iterator[Block]:
    everyone = pl.Series(sorted(result.rates["operator"].unique().sort(), key=figures.rank))
    operators = everyone.head(_MOST_ROWS)
    columns = [text_column("Operator", operators)]
    for metric in result.usage:
        cells = _spreads(result.rates.filter(metric=rate_of(metric)))
        texts = [cells.get(operator, MISSING) for operator in operators]
        columns.append(Column(USAGE_TITLES[metric], texts, numeric=True))
    note = sentences(
        "A run’s rate is its total divided by its length. Mean ± population standard deviation "
        "over the runs of all tasks, so operators compare only if they ran the same tasks.",
        cap_note(len(operators), len(everyone), "operator", "rate_stats.csv"),
    )
    yield Table("Usage per timestep", columns, note)
    if (teams := _cards(figures.teams())).cards:
        yield Heading("How usage grows with the team")
        yield Paragraph(
            "Each team size stands for different tasks, so a slope shows the tasks as well as "
            "the size. Tasks without a fixed number of agents are left out."
        )
        yield teams


def _spreads(rows: pl.DataFrame) -> dict[str, str]:
    """Each operator's mean and standard deviation, all with the same decimals."""
    decimals = decimals_for(rows["mean"])
    if not decimals and 0 < max(rows["sd"].fill_null(0), default=0) < 10:
        decimals = 1
    return {
        operator: number(mean, decimals) + ("" if sd is None else f" ± {number(sd, decimals)}")
        for operator, mean, sd in rows.select("operator", "mean", "sd").iter_rows()
    }
