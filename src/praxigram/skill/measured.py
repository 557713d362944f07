"""A study's operational units with their features: what every skill analysis starts from."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from praxigram.study import Omission

Channel = Literal["time", "steps", "gaze", "hand", "head"]
Period = Literal["unit", "before", "gazing", "approach", "operating"]
"""A whole unit, or a part of it. "before" is the gazing and the approach together."""

FEWEST_WEARERS = 3
"""With fewer people, the effect of a kind of eye tracker cannot be told from their own."""


@dataclass(frozen=True)
class Feature:
    """One feature, which is a column of `Measured.runs` and mostly of `Measured.units` too.

    Attributes
    ----------
    name
        The column: its quantity, then its period and axis where it has them. So "duration",
        "duration_gazing", "gaze_hotspot_distance_operating", "head_variance_approach_x".
    quantity
        The name without period and axis, such as "gaze_hotspot_variance".
    title
        The same in plain words, with period and axis.
    channels
        What it is measured from.
    signed
        Whether it can be negative, so that a share of its mean means nothing.
    """

    name: str
    quantity: str
    title: str
    channels: tuple[Channel, ...]
    period: Period = "unit"
    axis: Literal["x", "y"] | None = None
    signed: bool = False


@dataclass(frozen=True)
class Measured:
    """Units and runs, with every feature that the recordings allow. A gap is null, never 0.

    Attributes
    ----------
    units
        In time order within each run: run, operator, task, run_row (its row of `runs`), unit
        (from 1), step, x and y (the hotspot), begin (the end of the previous touch), approach (when
        the hand set out), start and end (of the touch), difficulty (as rated), and the features.
    runs
        Those with at least one unit: run, operator, task, trial and grade (numbers, or null),
        tracker (the kind of eye tracker, or null) and the features.
        A feature of units is the mean over the run's units; total_duration,
        step_count and repeat_count belong to the run alone.
    features
        Those that some run has.
    notes
        Sentences on what the recordings allow, for the findings.
    warnings
        Sentences on a fault of the input that cost most of the signals. They lead the findings.
    """

    units: pl.DataFrame
    runs: pl.DataFrame
    features: tuple[Feature, ...]
    omissions: tuple[Omission, ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def standard(self) -> Literal["grade", "trial"] | None:
        """The column of `runs` that stands for skill: the grade if it varies, else the trial."""
        if self.runs["grade"].drop_nulls().n_unique() > 1:
            return "grade"
        return "trial" if self.runs["trial"].drop_nulls().n_unique() > 1 else None
