"""How people differ in the way they work."""

from collections.abc import Iterator

import polars as pl

from praxigram.report.blocks import (
    Block,
    Card,
    Cards,
    Chart,
    Column,
    Heading,
    Note,
    Paragraph,
    Place,
    Section,
    Table,
    Terms,
)
from praxigram.report.charts.presets.skill import shaded_grid
from praxigram.report.formatting import (
    cap_note,
    number,
    number_column,
    sentences,
    text_column,
)
from praxigram.skill.habits import MARKED, PERIODS, Habits
from praxigram.skill.measured import Measured

_MOST_LISTED = 200
_MOST_DRAWN = 16
_QUANTITIES = {
    "duration": ("Time", "How long each period lasts"),
    "gaze_hotspot_distance": ("Gaze distance", "How far the gaze is from the hotspot"),
    "gaze_velocity": ("Gaze movement", "How fast the gaze moves"),
    "head_velocity": ("Head movement", "How fast the head turns"),
}
_GRADES = {
    "searching": "Pausing and looking around before a step. Guide a searcher before the step.",
    "checking": "Looking away from the work during a step. Guide a checker during the step.",
    "slowness": "Time spent on the step itself.",
}
_PERIODS = "In a step the operator first gazes, then the hand approaches, and then it operates."


def sections(measured: Measured, habits: Habits) -> Iterator[Section]:
    """Each operator's habits, and the operators side by side in each period of a step."""
    grades = [grade for grade in _GRADES if habits.operators[f"{grade}_low"].count()]
    if not grades:
        return
    shown = habits.operators.head(_MOST_LISTED)
    columns = [
        text_column("Operator", shown["operator"]),
        text_column("Habits", shown["description"]),
        *(_graded(shown, grade) for grade in grades),
        number_column("Runs", shown["runs"]),
    ]
    watched = any("gaze" in feature.channels for feature in measured.features)
    note = sentences(
        "Figures are multiples of the class’s level on the same steps and trials, with 95% "
        f"intervals. A habit needs at least {MARKED}, three runs, and a lead that is clear after "
        "allowing for the number of people.",
        _on_trackers(measured) if watched else "Checking cannot be seen without gaze.",
        cap_note(shown.height, habits.operators.height, "operator", "habits.csv"),
    )
    blocks: list[Block] = [
        Paragraph(sentences(*map(str, habits.facts), "A habit is a way of working, not a fault.")),
        Terms([(grade.capitalize(), _GRADES[grade]) for grade in grades]),
        Table("Operators against the class", columns, note, sortable=True),
        *_by_period(measured, habits),
    ]
    yield Section("habits", "Personal habits", Place.RESULTS, blocks)


def _on_trackers(measured: Measured) -> str:
    if measured.runs["tracker"].count():
        return "Gaze is compared only among people who wore the same kind of eye tracker."
    return "People who wore different eye trackers may differ for that reason alone."


def _graded(operators: pl.DataFrame, grade: str) -> Column:
    cells = [
        number(value, 2) + ("" if low is None else f" ({number(low, 2)}–{number(high, 2)})")
        for value, low, high in operators.select(grade, f"{grade}_low", f"{grade}_high").rows()
    ]
    return Column(grade.capitalize(), cells, numeric=True)


def _by_period(measured: Measured, habits: Habits) -> Iterator[Block]:
    names = habits.operators["operator"].head(_MOST_DRAWN)
    ratios = {
        tuple(key): ratio
        for *key, ratio in habits.periods.filter(pl.col("operator").is_in(names.implode())).rows()
    }
    cards = []
    for quantity, (title, subtitle) in _QUANTITIES.items():
        periods = [p for p in PERIODS if any((name, quantity, p) in ratios for name in names)]
        if "gazing" in periods and "before" in periods:
            periods.remove("before")
        if periods:
            rows = [(n, [ratios.get((n, quantity, p)) for p in periods]) for n in names]
            spec = shaded_grid(
                [p.capitalize() for p in periods], rows, [1] * len(periods), of_operators=True
            )
            cards.append(Card(title, subtitle, [Chart(spec, f"{title} by operator and period")]))
    if cards:
        yield Heading("People compared, period by period")
        yield Note(_PERIODS)
        yield Cards(cards)
        yield Note(
            sentences(
                "1 is the class’s level; orange is more, and blue is less.",
                cap_note(len(names), habits.operators.height, "operator", "habits_by_period.csv"),
            )
        )
