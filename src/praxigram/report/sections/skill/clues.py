"""Which features show skill and difficulty."""

from collections.abc import Iterator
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
    Note,
    Paragraph,
    Place,
    Section,
    Table,
    Terms,
)
from praxigram.report.charts.features import Bar, Row, bar_rows
from praxigram.report.charts.theme import PALETTE
from praxigram.report.formatting import MISSING, number, number_column, sentences, text_column
from praxigram.report.sections.skill import clue_trials
from praxigram.skill.clues import Clues
from praxigram.skill.clues.findings import STAND_IN, on_few_operators
from praxigram.skill.clues.result import CHANCE, LARGE_GAP, LARGE_SHARE, MONOTONE, leading
from praxigram.skill.measured import Measured
from praxigram.wording import counted

_MOST_ROWS = 12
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


def sections(measured: Measured, clues: Clues) -> Iterator[Section]:
    """Those of the sections on skill, change and difficulty that the data supports."""
    if clues.features["skill_correlation"].count():
        yield Section(
            "skill-clues", "What shows skill", Place.RESULTS, list(_skill(measured, clues))
        )
    if change := [*_variation(clues), *clue_trials.blocks(measured, clues)]:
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
            "A feature is a mean over a run’s steps, except for the numbers of steps and the time "
            "from first touch to last, which are totals.",
            STAND_IN if by_trial else "",
        )
    )
    best = leading(features, "rank").head(_MOST_ROWS)
    rows = [_estimate(row, "skill", _BLUE if row["reliable"] else _GREY) for row in _rows(best)]
    key = [("reliable clue", _BLUE), ("not shown to be reliable", _GREY)]
    spec = bar_rows(
        rows, title=f"rank correlation with the {clues.standard}", key=key, span=(-1, 1)
    )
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
        number_column("p", features["p_value"], 4),
        verdicts("Reliable", "reliable"),
    ]
    return Table("Every feature", columns, sortable=True)


def _variation(clues: Clues) -> Iterator[Block]:
    features = clues.features.filter(pl.any_horizontal(pl.col("intra", "trend").is_not_null()))
    features = features if features.height else clues.features.drop_nulls("inter")
    best = features.unique("quantity", keep="first", maintain_order=True).head(_MOST_ROWS)
    cards = []
    if best["trend"].count():
        rows = [
            Row(row["title"], _percent(row["trend"]), [_share(row["trend"], _BLUE)])
            for row in _rows(best)
        ]
        chart = Chart(bar_rows(rows, title="% of the mean"), "The trend of each feature.")
        meaning = "The last trial less the first, as a share of the operator’s mean."
        cards.append(Card("Trend", meaning, [chart]))
    if best["intra"].count() or best["inter"].count():
        rows = [
            Row(row["title"], "", [_share(row["intra"], _BLUE), _share(row["inter"], _ORANGE)])
            for row in _rows(best)
        ]
        key = [("within an operator (intra)", _BLUE), ("between operators (inter)", _ORANGE)]
        chart = Chart(bar_rows(rows, title="% of the mean", key=key), "Each feature’s deviations.")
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
    rows = [_estimate(row, "difficulty", _ORANGE) for row in _rows(best)]
    spec = bar_rows(rows, title="correlation with rated difficulty", span=(-1, 1))
    caption = sentences(_on_intervals(best, "difficulty"), _on_choice(best, features))
    yield Chart(spec, "Features ranked by correlation with difficulty.", caption)


def _rows(table: pl.DataFrame) -> Iterator[dict[str, Any]]:
    return table.iter_rows(named=True)


def _estimate(row: dict[str, Any], against: str, colour: str) -> Row:
    value, low, high = (row[f"{against}_{part}"] for part in ("correlation", "low", "high"))
    return Row(row["title"], number(value, 2), [Bar(value, colour, low, high)])


def _share(share: float | None, colour: str) -> Bar:
    return Bar(None if share is None else 100 * share, colour)


def _percent(share: float | None) -> str:
    return MISSING if share is None else f"{number(100 * share)}%"


def _on_intervals(shown: pl.DataFrame, against: str) -> str:
    drawn = shown[f"{against}_low"].count()
    return sentences(
        "Lines are 95% intervals from resampling operators." if drawn else "",
        on_few_operators(max(shown[f"{against}_operators"])),
    )


def _on_choice(shown: pl.DataFrame, features: pl.DataFrame) -> str:
    if shown.height == features.height:
        return ""
    return (
        f"This shows {shown.height} of the {counted(features.height, 'feature')}, with one period "
        "and axis of each quantity; features.csv has them all."
    )
