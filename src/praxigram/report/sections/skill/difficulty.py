"""Which steps are hard, and whether practice helps."""

from collections.abc import Iterator

import polars as pl

from praxigram.report.blocks import (
    Block,
    Card,
    Cards,
    Chart,
    Column,
    Details,
    Note,
    Paragraph,
    Picker,
    Place,
    Section,
    Table,
    Terms,
)
from praxigram.report.charts.axes import axis_for
from praxigram.report.charts.step_panels import Curve, shaded_grid, step_curves
from praxigram.report.charts.theme import MUTED, PALETTE
from praxigram.report.formatting import (
    MISSING,
    cap_note,
    number_column,
    sentences,
    shortened,
    text_column,
)
from praxigram.skill.difficulty import Difficulty
from praxigram.skill.measured import Measured
from praxigram.wording import percent

_MOST_TASKS = 30
_MOST_DRAWN = 18
_MOST_LISTED = 60
_COLOURS = {"easy": PALETTE[2][0], "know-how": PALETTE[0][0], "skill-required": PALETTE[5][0]}
_VARIATIONS = {
    "variation_before": "Time before",
    "variation_operating": "Time on it",
    "variation_gaze": "Gaze variance",
    "variation_head": "Head variance",
}
_CLASSES = (
    ("Easy", "Not hard, even at first."),
    ("Know-how", "Hard at first, and easy once one knows how. Explain it to newcomers."),
    ("Skill-required", "Still hard in the last trials. It calls for practice, or an easier way."),
)
_BASES = {
    "ratings": "Ratings are means, after allowing for raters who mark everything high or low.",
    "behaviour": "Steps without ratings are judged by effort: the pause and the looking around "
    "before a step, and how far it overruns its own good time, as a multiple of the task's easiest "
    "steps. Being long does not make a step hard, but fetching something or waiting before it can "
    "look like effort.",
}


def sections(measured: Measured, difficulty: Difficulty) -> Iterator[Section]:
    """Each task's steps: their classes, their course over trials, and how much they vary."""
    if not difficulty.steps["basis"].count():
        return
    steps = difficulty.steps.with_columns(
        kind=pl.coalesce(
            "class", pl.when("hard").then(pl.lit("hard, kind unknown")), pl.lit("cannot tell")
        )
    )
    tasks = (
        measured.runs.group_by("task").len().sort("len", "task", descending=[True, False])["task"]
    )
    panels = [
        (
            shortened(task or "All runs", 60),
            list(_task(_of(steps, task), _of(difficulty.curves, task), difficulty.scale)),
        )
        for task in tasks.head(_MOST_TASKS)
    ]
    blocks: list[Block] = [Paragraph(sentences(*difficulty.findings)), Terms(_CLASSES)]
    blocks += [Picker("difficulty-task", "Task", panels)] if len(panels) > 1 else panels[0][1]
    bases = (words for basis, words in _BASES.items() if basis in steps["basis"])
    blocks.append(
        Note(sentences(*bases, cap_note(len(panels), len(tasks), "task", "difficulty.csv")))
    )
    yield Section("difficulty", "Which steps are hard", Place.RESULTS, blocks)


def _of(frame: pl.DataFrame, task: str | None) -> pl.DataFrame:
    return frame.filter(pl.col("task").eq_missing(task))


def _commonest(steps: pl.DataFrame, most: int) -> pl.DataFrame:
    return steps.filter(pl.col("runs").rank("ordinal", descending=True) <= most)


def _task(
    steps: pl.DataFrame, curves: pl.DataFrame, scale: tuple[float, float] | None
) -> Iterator[Block]:
    drawn = _commonest(steps, _MOST_DRAWN)
    cut = cap_note(drawn.height, steps.height, "step", "difficulty.csv")
    cards = [*_courses(drawn, curves, scale, cut), *_variation(drawn, cut)]
    table = _table(steps)
    if not curves.is_empty():
        yield Cards(cards)
        yield table
        return
    yield table
    if cards:
        yield Details("How much each step varies", [Cards(cards)])


def _courses(
    steps: pl.DataFrame, curves: pl.DataFrame, scale: tuple[float, float] | None, cut: str
) -> Iterator[Card]:
    for basis, title in (("ratings", "Rated difficulty"), ("behaviour", "Effort")):
        own = steps.filter(pl.col("basis") == basis)
        found: list[Curve] = [
            (shortened(str(step)), kind, _COLOURS.get(kind, MUTED), points.rows())
            for step, kind in own.select("step", "kind").rows()
            if (
                points := curves.filter(pl.col("step").eq_missing(step)).select("attempt", "value")
            ).height
        ]
        if not found:
            continue
        threshold = own["threshold"][0]
        values = [value for *_, points in found for _, value in points]
        ends = scale if scale and basis == "ratings" else (1, threshold, *values)
        spec = step_curves(found, axis_for(ends, ticks=3), threshold)
        caption = sentences("A step is hard from the dashed line up.", cut)
        chart = Chart(spec, f"{title} of each step over trials", caption)
        yield Card(title, "From each person's first trial of the task to the last", [chart])


def _variation(steps: pl.DataFrame, cut: str) -> Iterator[Card]:
    columns = [name for name in _VARIATIONS if steps[name].count()]
    if not columns:
        return
    rows = [
        (shortened(str(step)), values) for step, *values in steps.select("step", *columns).rows()
    ]
    spec = shaded_grid(
        [_VARIATIONS[name] for name in columns], rows, steps.select(columns).median().row(0)
    )
    caption = sentences(
        "The standard deviation over runs, as a share of the mean. Gaze and head are measured "
        "before the touch. Orange steps vary more than the others, and blue ones less.",
        cut,
    )
    chart = Chart(spec, "How much each feature varies on each step", caption)
    yield Card("Variation", "How much runs differ on each step", [chart])


def _table(steps: pl.DataFrame) -> Table:
    shown = _commonest(steps, _MOST_LISTED)
    figures = ("early", "late") if shown["late"].count() else ("overall",)
    sure = [MISSING if p is None else percent(min(p, 0.999)) for p in shown["confidence"]]
    columns = [
        text_column("Step", shown["step"]),
        text_column("Class", shown["kind"]),
        text_column("From", shown["basis"]),
        *(number_column(name.capitalize(), shown[name], 1) for name in figures),
        number_column("Hard from", shown["threshold"], 1),
        Column("Confidence", sure, numeric=True),
        number_column("Runs", shown["runs"]),
    ]
    note = sentences(
        "Early is a person's first trial or two, and late the last third. A dash is too few runs."
        if "late" in figures
        else "",
        "Confidence is the chance, given how much people differ, that the true figures lie on "
        "the same side of the threshold.",
        cap_note(shown.height, steps.height, "step", "difficulty.csv"),
    )
    return Table("The class of each step", columns, note, sortable=True)
