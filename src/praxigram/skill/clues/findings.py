"""The clues in plain words."""

from typing import Any

import polars as pl

from praxigram.skill.clues.correlation import FEWEST_PEOPLE
from praxigram.skill.clues.result import CHANCE, FEW_PEOPLE, Clues, leading
from praxigram.skill.measured import Measured
from praxigram.wording import counted, listed, uncapitalised

_MOST_NAMED = 3
STAND_IN = "The trial number only stands in for skill: a grade column would measure skill itself."
_CONFOUNDED = (
    "Practice cannot be told from task, because the tasks were not repeated and came in much the "
    "same order. Vary the order, or repeat a task, to see who learns and what changes."
)


def findings_of(clues: Clues) -> tuple[str, ...]:
    """What shows skill, unless it may be the task instead, and what shows difficulty."""
    told = clues.features["skill_correlation"].count() and not clues.misleading
    return tuple(filter(None, [_on_skill(clues) if told else "", _on_difficulty(clues)]))


def limits_of(clues: Clues, measured: Measured) -> tuple[str, ...]:
    """One finding on how far to trust the clues or on why there are none, if it is called for."""
    if clues.misleading:
        return (_CONFOUNDED,)
    if not clues.features["skill_correlation"].count():
        return (_on_what_is_lacking(clues),)
    unnamed = measured.runs["operator"].null_count()
    cautions = [
        _CONFOUNDED if clues.confounded else "",
        STAND_IN if clues.standard == "trial" else "",
        "Runs that name no operator are taken as one operator's." if unnamed else "",
        on_few_operators(max(clues.features["skill_operators"])),
    ]
    return (" ".join(filter(None, cautions)),) if any(cautions) else ()


def on_few_operators(people: int) -> str:
    """Say what so few operators allow, or nothing if they are enough."""
    if people < FEWEST_PEOPLE:
        return f"Intervals and reliable clues need at least {FEWEST_PEOPLE} named operators."
    return f"With only {people} operators the intervals are rough." if people < FEW_PEOPLE else ""


def _on_what_is_lacking(clues: Clues) -> str:
    if clues.standard is None:
        return (
            "A trial column (1 for an operator's first attempt, and so on) would show what changes "
            "with practice, and a grade column what marks good work."
        )
    peers = "of one task" if clues.standard == "grade" else "of one operator"
    return (
        f"No feature can be set against skill: that needs runs {peers} that differ both in "
        f"{clues.standard} and in the feature."
    )


def _on_skill(clues: Clues) -> str:
    features = clues.features
    along = "with practice" if clues.standard == "trial" else "as the grade rises"
    real = features.filter(pl.col("p_value") <= CHANCE)
    tested = counted(features["skill_correlation"].count(), "feature")
    if real.is_empty():
        return (
            f"No reliable clue to skill: of {tested}, none changes {along} clearly more than "
            "chance would allow. More operators or trials may show one."
        )
    # Duration needs no sensor, so it is what every other clue has to be weighed against.
    duration = real.filter(feature="duration")
    first = (real if duration.is_empty() else duration).row(0, named=True)
    moves = "falls" if first["skill_correlation"] < 0 else "rises"
    title = first["title"][:1].upper() + first["title"][1:]
    opening = f"{title} {moves} {along} (rank correlation {_estimate(first, 'skill')})."
    reliable = real.filter("reliable")
    if reliable.is_empty():
        return (
            f"{opening} Of {tested}, {real.height:,} changed by more than chance, but none can "
            "be called a reliable clue to skill."
        )
    best = leading(reliable, "rank").head(_MOST_NAMED).iter_rows(named=True)
    names = listed(f"{_name(row)} ({_signed(row['skill_correlation'])})" for row in best)
    return f"{opening} Reliable clues to skill: {reliable.height:,} of {tested}, led by {names}."


def _on_difficulty(clues: Clues) -> str:
    rated = leading(clues.features, "difficulty_correlation")
    if rated.is_empty():
        return ""
    best = rated.row(0, named=True)
    among = counted(clues.features["difficulty_correlation"].count(), "feature")
    return (
        f"Of {among}, {_name(best)} follows rated difficulty most closely (correlation "
        f"{_estimate(best, 'difficulty')}). Being the best of those tried flatters it."
    )


def _name(row: dict[str, Any]) -> str:
    return uncapitalised(row["title"]).replace(", along", " along")


def _estimate(row: dict[str, Any], against: str) -> str:
    value, low, high = (row[f"{against}_{part}"] for part in ("correlation", "low", "high"))
    interval = "" if low is None else f", 95% interval {_signed(low)} to {_signed(high)}"
    return _signed(value) + interval


def _signed(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−")
