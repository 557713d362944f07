"""A benchmark's operators: what each is good and bad at, and how they stand over all tasks."""

from collections.abc import Iterator, Sequence

import polars as pl
from polars import col

from praxigram.competency.scoring.result import STATISTICS, CompetencyResult, Standing
from praxigram.report.blocks import (
    Banner,
    Block,
    Card,
    Cards,
    Chart,
    Column,
    Details,
    Heading,
    Note,
    Paragraph,
    Spec,
    Table,
    Terms,
)
from praxigram.report.charts.base import Axis, titled
from praxigram.report.charts.plots import lines
from praxigram.report.charts.radar import FEWEST_AXES, radars
from praxigram.report.charts.rows import bars, dots
from praxigram.report.formatting import cap_note, number_column, sentences, shortened, text_column
from praxigram.report.sections.competency.shared import (
    MOST_BEHAVIOURS,
    MOST_LINES,
    MOST_ROWS,
    estimates,
    in_order,
    interval,
    label_of,
    looks_of,
    meanings,
)
from praxigram.wording import counted, listed

_MANY_FAILED = 10
_MOST_TABLE_ROWS = 400
_MEANINGS = {
    "iqm": "Interquartile mean: that of the middle half of all runs, so no freak run sways it.",
    "mean": "The mean of the tasks’ means. One huge score can lift it.",
    "median": "The middle one of the tasks’ means.",
    "optimality_gap": "How far a run falls short of the target, on average. Lower is better.",
}


def by_behaviour(result: CompetencyResult, standing: Standing) -> Iterator[Block]:
    """The radar, each behaviour's intervals, the weak spots and the figures."""
    yield Paragraph(
        "A competency is the average score on the tasks that test one behaviour, from 0 (no better "
        "than the baseline) to 1 (the target reached in every run)."
    )
    operators = result.operators
    if len(standing.behaviours) > 1:
        yield Details("What each behaviour is", [meanings(standing)])
    ranked = in_order(standing.competency, operators)
    if len(standing.behaviours) >= FEWEST_AXES:
        caption = sentences(
            "Each spoke is a behaviour and each outline an operator: further out is better.",
            "A gap is a behaviour without runs." if ranked["score"].has_nulls() else "",
            cap_note(MOST_LINES, len(operators), "operator", "competency.csv"),
        )
        spec = _scorecard(result, standing, MOST_LINES)
        yield Chart(spec, "Each operator’s competency in each behaviour.", caption, large=True)
    codes = list(standing.behaviours)[:MOST_BEHAVIOURS]
    cards = [_card(result, standing, code) for code in codes]
    if len(cards) > 1:
        yield Cards(cards)
    else:
        yield Heading(f"{cards[0].title}: {cards[0].subtitle}")
        yield from cards[0].blocks
    yield Note(
        sentences(
            f"A dot is the score, and a bar its 95% {result.interval_name}."
            * bool(ranked["low"].count()),
            cap_note(MOST_ROWS, len(operators), "operator", "competency.csv"),
            cap_note(len(codes), len(standing.behaviours), "behaviour", "competency.csv"),
        )
    )
    if standing.weakest.height:
        several = len(standing.behaviours) > 1
        yield Heading(f"Each operator’s lowest {'behaviour' if several else 'tasks'}")
        yield Note("An operator can score lowest here, and still lead the others in it.")
        yield Terms(list(_weak_spots(standing, several)))
    yield Details("Every competency, with its interval and coverage", [_table(standing, ranked)])
    yield Details("The score on each task", [_tasks(standing, operators[:MOST_LINES])])


def across_tasks(result: CompetencyResult, standing: Standing) -> Iterator[Block]:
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
    cards = [_aggregate(rows, statistic, result) for statistic in STATISTICS]
    yield Cards(cards[:2])
    yield Cards(cards[2:])
    if note := sentences(
        f"Bars are 95% {result.interval_name}s." * bool(rows["low"].count()),
        cap_note(MOST_ROWS, len(operators), "operator", "aggregates.csv"),
    ):
        yield Note(note)

    yield Heading("Performance profiles")
    caption = sentences(
        "Each line gives the share of an operator’s runs that score above a threshold. A line that "
        "is higher all along is better by any standard; where lines cross, the standard decides.",
        _on_bands(result, standing.profiles, "performance_profiles.csv"),
    )
    axes = Axis("Normalised score"), Axis("Share of runs above it", (0, 1), percent=True)
    spec = _bands(standing.profiles, result, *axes)
    yield Chart(spec, "Share of runs above each normalised score.", caption, large=True)

    if standing.curves.height:
        yield Heading("Sample efficiency")
        open_ended = (standing.task_scores["kind"] == "open").any()
        caption = sentences(
            "Each line is the IQM as the runs go on: one that rises sooner needs fewer steps. A "
            "run that has ended keeps its last score.",
            "Open-ended tasks are left out, since their scores only fall." if open_ended else "",
            _on_bands(result, standing.curves, "sample_efficiency.csv"),
        )
        spec = _bands(standing.curves, result, Axis("Timestep"), Axis("IQM of normalised scores"))
        yield Chart(spec, "Interquartile mean by timestep.", caption, large=True)


def picture(result: CompetencyResult, standing: Standing) -> Spec:
    """The radar on its own, with a title."""
    operators = result.operators
    subtitle = ["0 is the baseline and 1 the target."]
    if standing.competency["score"].has_nulls():
        subtitle.append("A behaviour without runs is not drawn.")
    if len(operators) > MOST_ROWS:
        subtitle.append(f"The best {MOST_ROWS} of {len(operators):,} operators.")
    spec = _scorecard(result, standing, MOST_ROWS)
    return titled(spec, "Behavioural competency scores", *subtitle)


def _scorecard(result: CompetencyResult, standing: Standing, most: int) -> Spec:
    """A radar, or bars where there are too few behaviours for one."""
    names, codes = list(standing.behaviours.values()), list(standing.behaviours)
    rows = in_order(standing.competency, result.operators[:most])
    places = rows["behaviour"].replace_strict(codes, range(len(codes)))
    marks = estimates(rows, "operator", "score", result).drop("low", "high")
    if len(names) < FEWEST_AXES:
        groups = places.replace_strict(range(len(names)), names)
        return bars(marks.drop("colour").with_columns(group=groups), Axis("Competency", (0, 1)))
    named = pl.Series(names).gather(places)
    tips = pl.format("{}, {}: {}", "label", named, "note")
    looks = {label_of(name, result): look for name, look in looks_of(result).items()}
    outlines = marks.select("operator", "value", group="label", axis=places, tip=tips)
    return radars(outlines, names, looks=looks)


def _card(result: CompetencyResult, standing: Standing, code: str) -> Card:
    name = shortened(standing.behaviours[code], 60)
    rows = in_order(standing.competency.filter(behaviour=code), result.operators[:MOST_ROWS])
    scored, total = rows.drop_nulls("score"), rows["tasks"][0]
    if scored.is_empty():
        return Card(name, counted(total, "task"), [Paragraph("None of its tasks was scored.")])
    partial = rows.filter(col("tasks_run") < total).partition_by("tasks_run")
    caption = " ".join(
        f"{group['tasks_run'][0] or 'None'} of them scored for {listed(group['operator'], most=4)}."
        for group in partial[:4]
    )
    points = estimates(scored, "operator", "score", result)
    # Charts that stand side by side share one scale.
    span = (0, 1) if len(standing.behaviours) > 1 else None
    spec = dots(points, Axis("Competency", span), interval="95% interval")
    chart = Chart(
        spec, f"Each operator’s competency in {name}.", shortened(caption, 600), large=span is None
    )
    return Card(name, counted(total, "task") + ("" if partial else ", all scored"), [chart])


def _weak_spots(standing: Standing, several: bool) -> Iterator[tuple[str, str]]:
    for operator, code, score, tasks, level in standing.weakest.head(MOST_ROWS).iter_rows():
        worst = listed(f"{shortened(one['task'], 60)} ({one['clipped']:.2f})" for one in tasks)
        names = [shortened(standing.behaviours[one], 60) for one in (code, *level)]
        others = listed((f"“{name}”" for name in names[1:]), last="or")
        lead = f"{names[0]} ({score:.2f})" + f", though {others} may be as low" * bool(level)
        # Of many failed tasks, the first few by name are no lower than the rest.
        own = standing.task_scores.filter(operator=operator)
        if (failed := (own["clipped"] == 0).sum()) > _MANY_FAILED:
            worst = f"In all, {failed:,} of {counted(own.height, 'task')} score 0"
        elif several:
            worst = f"Lowest tasks: {worst}"
        yield shortened(operator, 60), f"{lead}. " * several + f"{worst}."


def _table(standing: Standing, ranked: pl.DataFrame) -> Table:
    rows = ranked.head(_MOST_TABLE_ROWS)
    covered = [f"{ran:,} of {total:,}" for ran, total in rows["tasks_run", "tasks"].iter_rows()]
    columns = [
        text_column("Operator", rows["operator"]),
        text_column("Behaviour", rows["behaviour"].replace(dict(standing.behaviours))),
        number_column("Score", rows["score"], 2),
        Column("95% interval", [interval(*ends) for ends in rows["low", "high"].iter_rows()], True),
        Column("Tasks scored", covered, numeric=True),
    ]
    note = cap_note(rows.height, ranked.height, "row", "competency.csv")
    return Table("Competencies", columns, note, sortable=True)


def _tasks(standing: Standing, operators: Sequence[str]) -> Table:
    every = standing.task_scores["task"].unique().sort()
    tasks = every.head(_MOST_TABLE_ROWS).to_frame()
    columns = [text_column("Task", tasks["task"])]
    for name in operators:
        own = standing.task_scores.filter(operator=name)
        scores = tasks.join(own, on="task", how="left", maintain_order="left")["clipped"]
        columns.append(number_column(shortened(name, 30), scores, 2))
    note = "Means of runs, each clipped to 0..1. task_scores.csv has every operator and task."
    return Table("Tasks", columns, note, sortable=True)


def _aggregate(rows: pl.DataFrame, statistic: str, result: CompetencyResult) -> Card:
    title = STATISTICS[statistic]
    points = estimates(rows.filter(statistic=statistic), "operator", "value", result)
    axis = "Shortfall" if statistic == "optimality_gap" else f"{title} of normalised scores"
    spec = dots(points, Axis(axis), interval="95% interval")
    return Card(title, _MEANINGS[statistic], [Chart(spec, f"{title} of each operator.")])


def _bands(table: pl.DataFrame, result: CompetencyResult, x: Axis, y: Axis) -> Spec:
    rows = in_order(table, result.operators[:MOST_LINES])
    rows.columns = ["operator", "x", "y", "low", "high"]
    rows = rows.with_columns(group="operator")
    return lines(rows, x, y, band="95% interval", looks=looks_of(result), height=220)


def _on_bands(result: CompetencyResult, table: pl.DataFrame, file: str) -> str:
    return sentences(
        f"Bands are 95% {result.interval_name}s, each for its own point."
        if table["low"].count()
        else "",
        cap_note(MOST_LINES, table["operator"].n_unique(), "operator", file),
    )
