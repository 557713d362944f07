"""Which steps are hard, and whether practice helps."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from praxigram.report.blocks import (
    Block,
    Card,
    Cards,
    Chart,
    Details,
    Heading,
    Note,
    Paragraph,
    Picker,
    Place,
    Section,
    Table,
    Terms,
)
from praxigram.report.charts.base import Axis, extent
from praxigram.report.charts.presets.skill import Curve, shaded_grid, step_curves
from praxigram.report.charts.theme import MUTED, PALETTE
from praxigram.report.formatting import (
    cap_note,
    number_column,
    sentences,
    shortened,
    text_column,
)
from praxigram.report.sections.skill.columns import known_columns, share_column
from praxigram.skill.difficulty import Difficulty, hardest_first
from praxigram.skill.measured import Measured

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
_UNKNOWN_KIND = "hard"
_CLASSES = {
    "skill-required": "Still hard in the last trials. It calls for practice, or an easier way.",
    "know-how": "Hard at first, and easy once one knows how. Explain it to newcomers.",
    _UNKNOWN_KIND: "Hard, but nothing shows whether practice helps. That takes the same people "
    "doing the step in early and in late trials of a task.",
    "easy": "Not hard, even at first.",
    "cannot tell": "It has too few runs, or they differ too much.",
}
_ORDER = (
    "The clear ones come first, in order of how far they reach over the threshold at their "
    "hardest, early or late."
)
_MEASURES = {"ratings": "Rating", "behaviour": "Effort"}
_BASES = {
    "ratings": "Ratings are means, after allowing for raters who mark everything high or low.",
    "behaviour": "A step without ratings is judged by effort: the pause and any looking around "
    "before it, and how far it overruns its own good time, as a multiple of the task’s easiest "
    "steps. Being long does not make a step hard, but fetching something or waiting before it can "
    "look like effort.",
}


def sections(measured: Measured, difficulty: Difficulty) -> Iterator[Section]:
    """Each task's steps: their classes, their course over trials, and how much they vary."""
    if not difficulty.steps["basis"].count():
        return
    steps = difficulty.steps.with_columns(
        kind=pl.coalesce(
            "class", pl.when("hard").then(pl.lit(_UNKNOWN_KIND)), pl.lit("cannot tell")
        )
    )
    hard = hardest_first(steps)
    by_size = measured.runs.group_by("task").len().sort("len", "task", descending=[True, False])
    tasks = pl.concat([hard["task"], by_size["task"]]).unique(maintain_order=True)
    panels = [
        (
            shortened(task or "All runs", 60),
            list(_task(_of(steps, task), _of(difficulty.curves, task), difficulty.scale)),
        )
        for task in tasks.head(_MOST_TASKS)
    ]
    terms = [
        (kind.capitalize(), words) for kind, words in _CLASSES.items() if kind in steps["kind"]
    ]
    blocks: list[Block] = [
        Paragraph(sentences(*map(str, difficulty.facts))),
        Paragraph(
            sentences(*(words for basis, words in _BASES.items() if basis in steps["basis"]))
        ),
        Terms(terms),
    ]
    if len(panels) == 1:
        blocks += panels[0][1]
    else:
        if hard.height:
            listing = _table("Hard steps", hard, hard.head(_MOST_LISTED))
            blocks.append(replace(listing, note=sentences(_ORDER, listing.note)))
        blocks += [Heading("Every step, task by task"), Picker("difficulty-task", "Task", panels)]
    if note := cap_note(len(panels), len(tasks), "task", "difficulty.csv"):
        blocks.append(Note(note))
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
    table = _table("The class of each step", steps, _commonest(steps, _MOST_LISTED).drop("task"))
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
    points: dict[str | None, list[tuple[int, float]]] = defaultdict(list)
    for step, attempt, value in curves.select("step", "attempt", "value").rows():
        points[step].append((attempt, value))
    for basis, title in (("ratings", "Rated difficulty"), ("behaviour", "Effort")):
        own = steps.filter(pl.col("basis") == basis)
        found: list[Curve] = [
            (shortened(str(step)), kind, _COLOURS.get(kind, MUTED), points[step])
            for step, kind in own.select("step", "kind").rows()
            if step in points
        ]
        if not found:
            continue
        threshold = own["threshold"][0]
        values = [value for *_, course in found for _, value in course]
        ends = scale if scale and basis == "ratings" else (1, threshold, *values)
        spec = step_curves(found, Axis(title, extent(ends)), threshold)
        chart = Chart(spec, f"{title} of each step over trials.", cut)
        yield Card(title, "From each person’s first trial of the task to the last", [chart])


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


def _table(title: str, steps: pl.DataFrame, shown: pl.DataFrame) -> Table:
    """Some of these steps. The task is listed if `shown` has that column."""
    bases = shown["basis"].drop_nulls().unique().to_list()
    measure = _MEASURES[bases[0]] if len(bases) == 1 else "Level"
    staged = bool(shown["late"].count())
    figures = {"early": f"{measure}, early", "late": f"{measure}, late"} if staged else {}
    if not staged or shown.filter(pl.col("early").is_null())["overall"].count():
        figures["overall"] = f"{measure}, all runs" if staged else measure
    kinds = shown.select(
        pl.concat_str("kind", pl.when("doubtful").then(pl.lit("?")), ignore_nulls=True)
    )
    columns = [
        text_column("Step", shown["step"]),
        *(known_columns(shown, "task") if "task" in shown else []),
        text_column("Class", kinds.to_series()),
        *([text_column("Judged by", shown["basis"])] if len(bases) > 1 else []),
        *(number_column(words, shown[name], 1) for name, words in figures.items()),
        number_column("Threshold", shown["threshold"], 1),
        share_column("Confidence", shown["confidence"].clip(upper_bound=0.999)),
        number_column("Runs", shown["runs"]),
    ]
    note = sentences(
        "Early is a person’s first trial or two, and late the last third." * staged,
        "A step is hard from the threshold up. Confidence is the chance, given how much people "
        "differ, that it truly lies on that side. A class has a question mark unless it is clear "
        "after allowing for the number of steps.",
        cap_note(shown.height, steps.height, "step", "difficulty.csv"),
    )
    return Table(title, columns, note, sortable=True)
