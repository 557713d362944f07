"""Which features show skill and difficulty, and how they go over the trials."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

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
    Picker,
    Place,
    Section,
    Table,
    Terms,
)
from praxigram.report.charts.base import Axis
from praxigram.report.charts.plots import lines
from praxigram.report.charts.rows import bars
from praxigram.report.charts.theme import INK, PALETTE, Look
from praxigram.report.formatting import (
    MISSING,
    number,
    number_column,
    p_column,
    sentences,
    shortened,
    text_column,
)
from praxigram.report.sections.skill.columns import said
from praxigram.skill.clues import CHANCE, Clues, leading
from praxigram.skill.clues.find import LARGE_GAP, LARGE_SHARE, MONOTONE
from praxigram.skill.measured import Feature, Measured, unit_of
from praxigram.wording import counted

_MOST_ROWS = 12
_OF_THE_MEAN = Axis("Share of the mean", percent=True)
_BLUE, _ORANGE, _GREY = PALETTE[4][0], PALETTE[1][0], "#b6bec7"
_CONFOUNDED = Banner(
    "Practice cannot be told from task.",
    "The tasks came in much the same order, so a change over the trials may be a difference "
    "between tasks. No feature is called reliable on the strength of it.",
)
_TESTS = (
    (
        "Large difference",
        f"The least and the most skilled runs differ by {LARGE_SHARE:.0%} of the mean or more. A "
        f"feature that can be negative must differ by {LARGE_GAP} standard deviations.",
    ),
    (
        "Monotone",
        f"It moves one way as skill grows: a rank correlation of {MONOTONE} or more in size.",
    ),
    (
        "Similar operators",
        "Operators of equal skill differ less than the least and the most skilled runs do.",
    ),
    (
        "p",
        "How often, with skill shuffled, the best of all the features does as well as this one. "
        f"A reliable clue passes the three tests and has a p of {CHANCE} or less.",
    ),
)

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


def sections(measured: Measured, clues: Clues) -> Iterator[Section]:
    """Those of the sections on skill, change and difficulty that the data supports."""
    if clues.features["skill_correlation"].count():
        yield Section(
            "skill-clues", "What shows skill", Place.RESULTS, list(_skill(measured, clues))
        )
    if change := [*_variation(clues), *_over_trials(measured, clues)]:
        warning = [_CONFOUNDED] if clues.confounded and clues.standard == "grade" else []
        blocks: list[Block] = [*warning, *change]
        yield Section("skill-change", "How the features vary", Place.MEASURES, blocks)
    if clues.features["difficulty_correlation"].count():
        blocks = list(_difficulty(clues))
        yield Section("difficulty-clues", "What shows difficulty", Place.MEASURES, blocks)


def _skill(measured: Measured, clues: Clues) -> Iterator[Block]:
    features, by_trial = clues.features.drop_nulls("rank"), clues.standard == "trial"
    if clues.misleading:
        yield _CONFOUNDED
    within = "each operator’s runs" if by_trial else "the runs"
    yield Paragraph(
        sentences(
            f"Each feature is set against the {clues.standard} among {within}"
            f"{' of one task' if clues.repeated or not by_trial else ', across tasks'}. A rank "
            f"correlation of −1 means that it always falls as the {clues.standard} rises, +1 that "
            "it always rises, and 0 that it does neither.",
            "Times, gaze and head are means over a run’s steps. Total time and the numbers of "
            "steps are of the whole run." * bool(measured.units.height),
            said(clues.facts, "skill.trial_stands_in", "skill.few_operators"),
        )
    )
    best = leading(features, "rank").head(_MOST_ROWS)
    looks = {"Reliable clue": Look(_BLUE), "Not shown to be reliable": Look(_GREY)}
    kinds = best["reliable"].fill_null(False).replace_strict([True, False], list(looks))
    rows = _estimates(best, "skill").with_columns(group=kinds)
    axis = Axis(f"Rank correlation with the {clues.standard}", (-1, 1))
    spec = bars(rows, axis, interval="95% interval", looks=looks)
    caption = sentences(_on_intervals(best, "skill"), _on_choice(best, features))
    yield Chart(spec, "Features ranked as clues to skill.", caption)
    yield Details("The tests of a reliable clue", [Terms(_TESTS), _tests(features)])


def _tests(features: pl.DataFrame) -> Table:
    def verdicts(title: str, column: str) -> Column:
        words = {True: "yes", False: "no", None: MISSING}
        return Column(title, [words[passed] for passed in features[column]])

    columns = [
        number_column("Rank", features["rank"]),
        text_column("Feature", features["title"]),
        number_column("Correlation", features["skill_correlation"], 2),
        verdicts("Large difference", "large_difference"),
        verdicts("Monotone", "monotone"),
        verdicts("Similar operators", "similar_operators"),
        p_column("p", features["p_value"]),
        verdicts("Reliable", "reliable"),
    ]
    return Table("Every feature", columns, sortable=True)


def _variation(clues: Clues) -> Iterator[Block]:
    features = clues.features.filter(pl.any_horizontal(pl.col("intra", "trend").is_not_null()))
    features = features if features.height else clues.features.drop_nulls("inter")
    best = features.unique("quantity", keep="first", maintain_order=True).head(_MOST_ROWS)
    cards = []
    if best["trend"].count():
        notes = pl.Series(map(_percent, best["trend"]))
        rows = best.select(label="title", value="trend", colour=pl.lit(_BLUE), note=notes)
        chart = Chart(bars(rows, _OF_THE_MEAN), "The trend of each feature.")
        meaning = "The last trial less the first, as a share of the operator’s mean."
        cards.append(Card("Trend", meaning, [chart]))
    if best["intra"].count() or best["inter"].count():
        looks = {"Within an operator": Look(_BLUE), "Between operators": Look(_ORANGE)}
        rows = pl.concat(
            best.select(label="title", value=pl.col(name).cast(float), group=pl.lit(group))
            for name, group in zip(("intra", "inter"), looks, strict=True)
        )
        chart = Chart(bars(rows, _OF_THE_MEAN, looks=looks), "Each feature’s deviations.")
        meaning = "Standard deviations, as shares of the mean."
        cards.append(Card("Within and between operators", meaning, [chart]))
    if cards:
        yield Cards(cards)
        yield Note(
            sentences(
                _on_choice(best, clues.features),
                "Features that can be negative have no share of a mean.",
                "" if clues.repeated else "Both deviations include differences between tasks.",
            )
        )


def _difficulty(clues: Clues) -> Iterator[Block]:
    features = clues.features.drop_nulls("difficulty_correlation")
    best = leading(features, "difficulty_correlation").head(_MOST_ROWS)
    yield Paragraph(
        "Each feature is set against the rating of the step, over all rated steps. Above 0, it is "
        "larger in steps rated harder. Being the best of those tried flatters the top rows."
    )
    rows = _estimates(best, "difficulty").with_columns(colour=pl.lit(_ORANGE))
    spec = bars(rows, Axis("Correlation with rated difficulty", (-1, 1)), interval="95% interval")
    caption = sentences(_on_intervals(best, "difficulty"), _on_choice(best, features))
    yield Chart(spec, "Features ranked by correlation with difficulty.", caption)


def _rows(table: pl.DataFrame) -> Iterator[dict[str, Any]]:
    return table.iter_rows(named=True)


def _estimates(features: pl.DataFrame, against: str) -> pl.DataFrame:
    value, low, high = (f"{against}_{part}" for part in ("correlation", "low", "high"))
    notes = pl.Series([number(one, 2) for one in features[value]], dtype=pl.String)
    return features.select(label="title", value=value, low=low, high=high, note=notes)


def _percent(share: float | None) -> str:
    return MISSING if share is None else f"{number(100 * share)}%"


def _on_intervals(shown: pl.DataFrame, against: str) -> str:
    drawn = shown[f"{against}_low"].count()
    return "Lines are 95% intervals, in which each operator counts once." if drawn else ""


def _on_choice(shown: pl.DataFrame, features: pl.DataFrame) -> str:
    if shown.height == features.height:
        return ""
    return (
        f"This shows {shown.height} of the {counted(features.height, 'feature')}, with one period "
        "and axis of each quantity; features.csv has them all."
    )


def _over_trials(measured: Measured, clues: Clues) -> Iterator[Block]:
    """The charts over the trials, or nothing if there are no trials."""
    if clues.by_trial.height < 2:
        return
    means = clues.by_trial.head(_MOST_TRIALS)
    tasks = (
        _tasks(measured, clues, means["trial"][-1]) if clues.repeated else [("All tasks", means)]
    )
    quantities = dict.fromkeys(["duration", *leading(clues.features, "rank")["quantity"]])
    panels = [panel for name in quantities if (panel := _panel(measured, name, tasks))]
    if panels:
        yield Heading("Trial by trial")
        yield Paragraph("The mean of each trial’s runs, for a whole step and each part of it.")
        yield Picker("clue-trials", "Quantity", panels[:_MOST_QUANTITIES])
        yield Note(
            f"This shows up to {_MOST_QUANTITIES} quantities, led by time, for up to "
            f"{_MOST_TASKS} tasks, those with most runs, and up to {_MOST_TRIALS} trials."
        )
    yield from _gaze_against_head(measured, means)


def _tasks(measured: Measured, clues: Clues, last: float) -> list[tuple[str, pl.DataFrame]]:
    sizes = measured.runs.group_by("task", maintain_order=True).len()
    means = clues.by_task_and_trial.filter(pl.col("trial") <= last)
    return [
        (shortened(task or "Unnamed task", 60), means.filter(pl.col("task").eq_missing(task)))
        for task in sizes.sort("len", descending=True, maintain_order=True)["task"][:_MOST_TASKS]
    ]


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
    cards = [card for task, means in tasks if (card := _card(task, title, means, looks))]
    return (title, [Cards(cards)]) if cards else None


def _gaze_against_head(measured: Measured, means: pl.DataFrame) -> Iterator[Block]:
    whole = [feature for feature in measured.features if feature.period == "unit"]
    shown = [feature for feature in whole if feature.axis and feature.quantity in _MOVEMENTS]
    if not {"gaze", "head"} <= {channel for feature in shown for channel in feature.channels}:
        return
    cards = []
    for quantity in dict.fromkeys(feature.quantity for feature in shown):
        looks = [(f, *_AXES[f.axis]) for f in shown if f.quantity == quantity and f.axis]
        if card := _card(_MOVEMENTS[quantity], _MOVEMENTS[quantity], means, looks):
            cards.append(card)
    if cards:
        yield Heading("Gaze against head")
        yield Paragraph(
            "How the eyes and the head move along each axis, over all tasks. A correlation that "
            "falls means that the eyes come to move without the head."
        )
        yield Cards(cards)


def _card(
    title: str, quantity: str, means: pl.DataFrame, looks: Sequence[tuple[Feature, str, str]]
) -> Card | None:
    rows = pl.concat(
        means.select(x="trial", y=pl.col(feature.name).cast(float), group=pl.lit(name))
        for feature, name, _ in looks
    ).drop_nulls()
    if rows.is_empty():
        return None
    up = Axis(unit_of(looks[0][0].quantity).capitalize(), zero=True)
    colours = {name: Look(colour) for _, name, colour in looks}
    spec = lines(rows, Axis("Trial"), up, looks=colours, height=150)
    return Card(title, "", [Chart(spec, f"By trial: {quantity}.")])
