"""The competencies of a class, with any agents that ran its tasks."""

from collections.abc import Iterator, Mapping

import polars as pl
from polars import col

from praxigram.competency import CompetencyResult
from praxigram.competency.classes import ClassStanding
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
    Table,
)
from praxigram.report.charts.base import Axis, Reference
from praxigram.report.charts.rows import dots
from praxigram.report.charts.theme import MUTED, PALETTE
from praxigram.report.formatting import (
    MISSING,
    cap_note,
    number,
    number_column,
    sentences,
    shortened,
    text_column,
)
from praxigram.report.sections.competency import comparisons
from praxigram.report.sections.competency.shared import MOST_BEHAVIOURS, in_order, meanings
from praxigram.wording import counted

_MOST_DRAWN, _MOST_OUTSIDERS, _MOST_ROWS = 50, 10, 400
_FEW = 15
_SIGNS = {"above": " ▲", "below": " ▼"}
_NO_SIGN = " \N{FIGURE SPACE}\N{HAIR SPACE}"  # About as wide, so that the figures line up.


def blocks(result: CompetencyResult, standing: ClassStanding) -> Iterator[Block]:
    """What is scored, everyone's overall score, each behaviour, and the differences."""
    overall, several = standing.overall, len(standing.behaviours) > 1
    yield Paragraph(
        "A competency goes from 0 (the baseline) to 1 (the target). It is what an operator would "
        "average over all the tasks, so that running only easy ones earns nothing. Operators whose "
        "interval is wide have few runs, or uneven ones."
    )
    if standing.notes:
        yield Banner("About these scores.", shortened(sentences(*map(str, standing.notes)), 2000))
    yield meanings(standing)
    if not standing.comparable:
        yield Banner(
            "Different tasks.",
            "The operators fall into groups with no task in common. Compare them only within one.",
        )
    drawn = _drawn(overall, standing)
    colours = _colours(result, standing)
    caption = sentences(
        "A dot is the score, and a bar its 95% interval." if overall["low"].count() else "",
        "The dashed line is the class’s mean." if None in standing.means else "",
        "▲ and ▼ mark a score that is clearly above or below that mean."
        * overall["versus_class"].is_in(list(_SIGNS)).any(),
        "The order allows for how many runs each has, so that no lucky run leads."
        * bool(overall["low"].count()),
        f"This shows the two ends of the class: {len(drawn)} of {overall.height:,} operators."
        * (len(drawn) < overall.height),
    )
    if several:
        yield Heading("Overall")
    chart = _chart(overall, drawn, standing, colours, result.kinds)
    yield Chart(chart.spec, "Each operator’s overall score.", caption, large=len(drawn) <= _FEW)
    if len(drawn) < overall.height:
        yield from _spread(standing)
    yield Heading("Behaviour by behaviour" if several else "The figures")
    yield _table(result, standing)
    if several:
        cards = [
            Card(shortened(name, 60), "", [_chart(rows, drawn, standing, colours, result.kinds)])
            for code, name in list(standing.behaviours.items())[:MOST_BEHAVIOURS]
            if (rows := standing.competency.filter(behaviour=code))["score"].count()
        ]
        yield Details("Each behaviour, with its intervals", [Cards(cards)])
    if (
        ease := standing.ease.filter(col("behaviour").eq_missing(standing.ease["behaviour"][0]))
    ).height > 1:
        yield Details("How easy each task is", [_ease(ease)])
    if standing.differences.height:
        yield Details("Who beats whom", list(comparisons.verdicts(standing)))
    yield Note(
        "Each run counts once, however many measures it has. An interval draws on how much the "
        "operator’s runs vary, and on how much their peers’ do. “Clearly” means by a t test at 5%, "
        "after a correction for the number of scores."
    )


def _drawn(overall: pl.DataFrame, standing: ClassStanding) -> list[str]:
    """Everyone, or the two ends of the class and the first outsiders."""
    names = overall["operator"].to_list()
    if len(names) <= _MOST_DRAWN:
        return names
    ends = (_MOST_DRAWN - _MOST_OUTSIDERS) // 2
    # The lowest are those whose intervals end lowest, and not those with the fewest runs.
    lowest = overall.drop_nulls("score").sort("high", "score", "operator", nulls_last=True)
    kept = {*names[:ends], *lowest["operator"].head(ends), *standing.outsiders[:_MOST_OUTSIDERS]}
    return [name for name in names if name in kept]


def _colours(result: CompetencyResult, standing: ClassStanding) -> dict[str, str]:
    """The class is grey. Any other operator has its colour of the performance charts."""
    order = dict.fromkeys([*result.tabled, *sorted(standing.outsiders)])
    return {name: PALETTE[place % len(PALETTE)][0] for place, name in enumerate(order)}


def _chart(
    rows: pl.DataFrame,
    drawn: list[str],
    standing: ClassStanding,
    colours: Mapping[str, str],
    kinds: Mapping[str, str],
) -> Chart:
    shown = in_order(rows, drawn).drop_nulls("score")
    if shown.is_empty():
        shown = rows.drop_nulls("score").head(_MOST_DRAWN)
    grouped = rows["group"].drop_nulls().n_unique() > 1
    points = []
    for row in shown.iter_rows(named=True):
        name = row["operator"]
        # In a class of people, only the exceptions need a mark.
        kind = kinds.get(name, "") if name in standing.outsiders else ""
        tag = ", ".join(filter(None, [kind, f"group {row['group']}" * grouped]))
        colour = colours.get(name, MUTED)
        note = f"{_SIGNS.get(row['versus_class'], '')} {number(row['score'], 2)}".strip()
        label = f"{name} ({tag})" if tag else name
        ends = {"value": row["score"], "low": row["low"], "high": row["high"]}
        points.append({"operator": name, "label": label, "colour": colour, "note": note} | ends)
    mean = standing.means.get(rows["behaviour"][0] if "behaviour" in rows.columns else None)
    spec = dots(
        pl.DataFrame(points),
        Axis("Competency", (0, 1)),
        dot="Fitted score",
        interval="95% interval",
        fitted=True,
        marked=[] if mean is None else [Reference(mean, "The class’s mean")],
    )
    return Chart(spec, "Each operator’s score, with its interval.")


def _spread(standing: ClassStanding) -> Iterator[Chart]:
    """All of a class that is too large to draw."""
    points = [
        {"label": standing.behaviours[code], "value": middle, "low": low, "high": high}
        | {"note": number(middle, 2)}
        for code, low, middle, high in standing.spread.head(MOST_BEHAVIOURS).iter_rows()
    ]
    if not points:
        return
    axis = Axis("Competency", (0, 1))
    spec = dots(pl.DataFrame(points), axis, dot="Median", interval="Middle 80% of operators")
    caption = "The whole class. A dot is its median, and a bar holds the middle 80% of operators."
    yield Chart(spec, "The spread of the class in each behaviour.", caption, large=True)


def _cell(row: Mapping[str, object]) -> str:
    score = row["score"]
    if not isinstance(score, float):
        return MISSING
    return number(score, 2) + _SIGNS.get(str(row["versus_class"]), _NO_SIGN)


def _table(result: CompetencyResult, standing: ClassStanding) -> Table:
    rows = standing.overall.head(_MOST_ROWS)
    names = rows["operator"]
    columns = [text_column("Operator", names)]
    if result.kinds:
        columns.append(text_column("Kind", names.replace_strict(dict(result.kinds), default=None)))
    if not standing.comparable:
        columns.append(number_column("Group", rows["group"]))
    columns += [number_column("Runs", rows["runs"]), number_column("Tasks", rows["tasks_run"])]
    scores = {"Overall": rows}.items()
    own = in_order(standing.competency, names.to_list())
    each = [
        (shortened(name, 30), own.filter(behaviour=code))
        for code, name in list(standing.behaviours.items())[:MOST_BEHAVIOURS]
    ]
    for title, table in [*scores, *(each if len(each) > 1 else [])]:
        columns.append(Column(title, [_cell(row) for row in table.iter_rows(named=True)], True))
    note = sentences(
        "▲ is clearly above the class’s mean, and ▼ clearly below. Any other may differ by chance.",
        cap_note(rows.height, standing.overall.height, "operator", "competency.csv"),
        cap_note(len(each), len(standing.behaviours), "behaviour", "competency.csv"),
    )
    return Table("Competencies", columns, note, sortable=True)


def _ease(every: pl.DataFrame) -> Table:
    rows = every.sort("group", -col("ease")).head(_MOST_ROWS)
    note = sentences(
        f"How far above the average of the {counted(every.height, 'task')} the same operator "
        "scores on each. Where tasks always come in one order, this includes practice.",
        cap_note(rows.height, every.height, "task", "task_ease.csv"),
    )
    columns = [text_column("Task", rows["task"]), number_column("Ease", rows["ease"], 2)]
    return Table("Ease of the tasks", columns, note)
