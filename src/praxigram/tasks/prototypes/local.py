"""The skill features of each run at each hotspot."""

from collections.abc import Sequence

import polars as pl
from polars import col

from praxigram.skill.clues.result import CHANCE, Clues, leading
from praxigram.skill.result import SkillResult
from praxigram.tasks.sequences import UNNAMED_TASK, TaskRuns

_WHO = ["run", "operator"]


def skill_weights(clues: Clues, count: int) -> dict[str, float]:
    """The correlation with skill of the best features that follow it beyond chance."""
    if clues.confounded:
        return {}
    known = clues.features.filter(col("p_value") <= CHANCE, col("skill_correlation") != 0)
    return dict(leading(known, "rank").head(count).select("feature", "skill_correlation").rows())


def hard_steps(skill: SkillResult, task: str) -> set[str]:
    """The task's difficult hotspots."""
    return set(_of_task(skill.difficulty.steps, task).filter("hard")["step"])


def hotspot_values(runs: TaskRuns, skill: SkillResult, features: Sequence[str]) -> pl.DataFrame:
    """index (the run's, in `runs`), step, and each feature's mean over the run's units there.

    A feature of the whole run, such as its duration, has the same value at every hotspot.
    """
    units, wholes = (_of_task(t, runs.task) for t in (skill.measured.units, skill.measured.runs))
    local = [name for name in features if name in units.columns]
    values = units.group_by(*_WHO, "step", maintain_order=True).agg(col(local).sort().mean())
    wholes = wholes.select(*_WHO, *(name for name in features if name not in local))
    for table in (wholes, runs.runs.select(_WHO).with_row_index()):
        values = values.join(table, on=_WHO, nulls_equal=True)
    return values.drop(_WHO).sort("index", "step")


def _of_task(table: pl.DataFrame, task: str) -> pl.DataFrame:
    return table.filter(col("task").fill_null(UNNAMED_TASK) == task)
