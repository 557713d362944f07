"""The trial or the grade, as something to learn from and to agree with."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.skill.measured import Measured
from praxigram.skill.score.design import Design, centred

# Trials teach nothing unless at least this share of runs is off their task's commonest trial.
_LEAST_VARIED = 0.2


@dataclass(frozen=True)
class Standard:
    """What stands for skill.

    Attributes
    ----------
    values
        For each run, or NaN.
    within_people
        Whether a run is compared only with the same person's. A later trial means more skill
        than one's own earlier trial, but not than someone else's.
    """

    name: Literal["grade", "trial"]
    values: Floats
    within_people: bool


def standard_of(measured: Measured, design: Design) -> Standard | None:
    """The grade, or else the trial, if it varies within tasks."""
    names: tuple[Literal["grade", "trial"], ...] = ("grade", "trial")
    for name in names:
        values = measured.runs[name].cast(pl.Float64).to_numpy()
        varied = _varied_share(values, design.task)
        if name == "grade" and varied > 0:
            return Standard(name, values, within_people=False)
        if name == "trial" and varied >= _LEAST_VARIED:
            ranks = centred(task_ranks(values, design.task), design.task)
            within = np.nansum(centred(ranks, design.person) ** 2) >= np.nansum(ranks**2) / 2
            return Standard(name, values, bool(within))
    return None


def _varied_share(values: Floats, task: Ints) -> float:
    known = pl.DataFrame({"task": task, "value": values}).drop_nans()
    commonest = known.group_by("task", "value").len().group_by("task").agg(pl.col("len").max())
    return 1 - float(commonest["len"].sum()) / len(known) if len(known) else 0


def task_ranks(values: Floats, task: Ints) -> Floats:
    """Ranks within each task, between 0 and 1."""
    value = pl.col("value").fill_nan(None)
    ranks = ((value.rank() - 0.5) / value.count()).over("task")
    return pl.DataFrame({"task": task, "value": values}).select(ranks).to_series().to_numpy()


def contrast(standard: Standard, design: Design, train: Bools) -> Floats:
    """How far each training run's standard is from those it is compared with. NaN for the rest."""
    values = task_ranks(np.where(train, standard.values, np.nan), design.task)
    if standard.name == "trial":
        # Most is learned in the first trials.
        values = np.log(values + 0.1)
    values = centred(values, design.task)
    return centred(values, design.person) if standard.within_people else values
