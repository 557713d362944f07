"""All the findings on skill, in the reader's order: faults of the input, answers, then limits."""

import polars as pl

from praxigram.skill.clues import Clues
from praxigram.skill.difficulty import Difficulty
from praxigram.skill.habits import Habits
from praxigram.skill.measured import Measured
from praxigram.skill.score import Scores
from praxigram.study import Finding
from praxigram.wording import counted, figure, named

_ONE_RUN = (
    "One run has nothing to be compared with. A skill score needs two runs of a task, and hard "
    "steps need three runs or ratings."
)
_MOVEMENTS = {"gaze_velocity_operating": "gaze", "head_velocity_operating": "head"}


def skill_findings(
    measured: Measured, scores: Scores, clues: Clues, difficulty: Difficulty, habits: Habits
) -> tuple[Finding | str, ...]:
    """Join the findings of the parts. Where no run has a score, say what was measured instead."""
    parts = (scores, difficulty, clues, habits)
    answers = [finding for part in parts for finding in part.findings]
    if scores.weights.is_empty():
        answers = [*what_was_measured(measured), *answers]
    limits = [limit for part in parts for limit in part.limits]
    if measured.runs.height == 1:
        limits = [_ONE_RUN, *(difficulty.limits if difficulty.findings else ())]
    notes = [" ".join(measured.notes)] if measured.notes else []
    return (*measured.warnings, *answers, *limits, *notes)


def what_was_measured(measured: Measured) -> list[str]:
    """How many steps there are, which is the longest, and in which gaze and head move most."""
    units, runs = measured.units, measured.runs
    lead = "The run has" if runs.height == 1 else f"The {runs.height:,} runs have"
    whole = float(runs["total_duration"].sum())
    said = f"{lead} {counted(units.height, 'step')}" + (f" in {_seconds(whole)}." if whole else ".")
    times = _by_step(units, "duration_operating" if "duration_operating" in units else "duration")
    if len(times) > 1:
        said += f" The longest is {named(times[0][0])}, at {_seconds(times[0][1])}."
    moves = [
        f"The {part} moves fastest during {named(speeds[0][0])}, at "
        f"{speeds[0][1] / speeds[-1][1]:.1f} times its speed during {named(speeds[-1][0])}."
        for column, part in _MOVEMENTS.items()
        if column in units and len(speeds := _by_step(units, column)) > 1 and speeds[-1][1]
    ]
    return [said, " ".join(moves)] if moves else [said]


def _seconds(value: float) -> str:
    return f"{value:.1f} s" if 1 <= value < 100 else f"{figure(value)} s"


def _by_step(units: pl.DataFrame, column: str) -> list[tuple[str, float]]:
    """Each step's mean, the largest first."""
    means = units.select("step", column).drop_nulls().group_by("step", maintain_order=True).mean()
    return means.sort(column, descending=True, maintain_order=True).rows()
