"""Features over the trials: by period and task, and gaze against head by axis."""

from collections.abc import Iterator, Sequence

import polars as pl

from praxigram.report.blocks import Block, Card, Cards, Chart, Heading, Note, Paragraph, Picker
from praxigram.report.charts.features import Line, trial_lines
from praxigram.report.charts.theme import INK, PALETTE
from praxigram.report.formatting import shortened
from praxigram.skill.clues import Clues
from praxigram.skill.clues.result import leading
from praxigram.skill.measured import Feature, Measured, unit_of

_MOST_QUANTITIES, _MOST_TASKS, _MOST_TRIALS = 8, 4, 60
_PERIODS = {
    "unit": ("whole", INK),
    "before": ("before the touch", PALETTE[3][0]),
    "gazing": ("gazing", PALETTE[0][0]),
    "approach": ("approach", PALETTE[1][0]),
    "operating": ("operating", PALETTE[2][0]),
}
_MOVEMENTS = {
    "gaze_velocity": "Gaze velocity",
    "gaze_variance": "Gaze variance",
    "head_velocity": "Head velocity",
    "head_variance": "Head variance",
    "gaze_head_correlation": "Gaze–head correlation",
}
_AXES = {"x": ("across (x)", PALETTE[0][0]), "y": ("up and down (y)", PALETTE[5][0])}


def blocks(measured: Measured, clues: Clues) -> Iterator[Block]:
    """The charts over the trials, or nothing if there are no trials."""
    runs = measured.runs.filter(pl.col("trial").cast(pl.Float64).is_finite())
    trials = runs["trial"].unique().sort()
    if len(trials) < 2:
        return
    runs = runs.filter(pl.col("trial") <= trials.head(_MOST_TRIALS)[-1])
    tasks = _tasks(runs) if clues.repeated else [("All tasks", runs)]
    quantities = dict.fromkeys(["duration", *leading(clues.features, "rank")["quantity"]])
    panels = [
        panel for name in quantities if (panel := _panel(measured, name, tasks[:_MOST_TASKS]))
    ]
    if panels:
        yield Heading("Trial by trial")
        yield Paragraph("The mean of each trial’s runs, for a whole step and each part of it.")
        yield Picker("clue-trials", "Quantity", panels[:_MOST_QUANTITIES])
        yield Note(
            f"This shows up to {_MOST_QUANTITIES} quantities, led by time, for up to "
            f"{_MOST_TASKS} tasks, those with most runs, and up to {_MOST_TRIALS} trials."
        )
    yield from _gaze_against_head(measured, runs)


def _tasks(runs: pl.DataFrame) -> list[tuple[str, pl.DataFrame]]:
    parts = sorted(runs.partition_by("task"), key=lambda part: -part.height)
    return [(shortened(part["task"][0] or "Unnamed task", 60), part) for part in parts]


def _panel(
    measured: Measured, quantity: str, tasks: Sequence[tuple[str, pl.DataFrame]]
) -> tuple[str, list[Block]] | None:
    features = [feature for feature in measured.features if feature.quantity == quantity]
    if not features:
        return None
    if any(feature.period == "gazing" for feature in features):
        features = [feature for feature in features if feature.period != "before"]
    axis = None if any(feature.axis is None for feature in features) else features[0].axis
    features = [feature for feature in features if feature.axis == axis]
    title = min(features, key=lambda feature: feature.period != "unit").title
    looks = [(feature, *_PERIODS[feature.period]) for feature in features]
    cards = [card for task, runs in tasks if (card := _card(task, title, runs, looks))]
    return (title, [Cards(cards)]) if cards else None


def _gaze_against_head(measured: Measured, runs: pl.DataFrame) -> Iterator[Block]:
    whole = [feature for feature in measured.features if feature.period == "unit"]
    shown = [feature for feature in whole if feature.axis and feature.quantity in _MOVEMENTS]
    if not {"gaze", "head"} <= {channel for feature in shown for channel in feature.channels}:
        return
    cards = []
    for quantity in dict.fromkeys(feature.quantity for feature in shown):
        looks = [(f, *_AXES[f.axis]) for f in shown if f.quantity == quantity and f.axis]
        if card := _card(_MOVEMENTS[quantity], _MOVEMENTS[quantity], runs, looks):
            cards.append(card)
    if cards:
        yield Heading("Gaze against head")
        yield Paragraph(
            "How the eyes and the head move along each axis, over all tasks. A correlation that "
            "falls means that the eyes come to move without the head."
        )
        yield Cards(cards)


def _card(
    title: str, quantity: str, runs: pl.DataFrame, looks: Sequence[tuple[Feature, str, str]]
) -> Card | None:
    lines = [
        Line(name, colour, points)
        for feature, name, colour in looks
        if (points := _means(runs, feature.name))
    ]
    if not lines:
        return None
    spec = trial_lines(lines, unit_of(looks[0][0].quantity))
    return Card(title, "", [Chart(spec, f"By trial: {quantity}.")])


def _means(runs: pl.DataFrame, column: str) -> list[tuple[float, float]]:
    known = runs.select("trial", pl.col(column).cast(pl.Float64)).filter(pl.col(column).is_finite())
    return known.group_by("trial").mean().sort("trial").rows()
