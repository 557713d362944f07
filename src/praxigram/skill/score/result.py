"""What the skill score gives."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import polars as pl

from praxigram.study import Finding, Measures, Omission


class Interval(NamedTuple):
    """An estimate and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Agreement:
    """Rank correlations with the trial or grade, within tasks, on people left out of the fit.

    Attributes
    ----------
    duration, gain
        The correlation for shortness of the run alone, and the score's less that. None without
        times.
    within_people
        Whether runs were compared only with the same person's.
    """

    score: Interval
    duration: Interval | None
    gain: Interval | None
    people: int
    runs: int
    within_people: bool


@dataclass(frozen=True)
class Scores:
    """Skill in standard deviations from the task's average run. Higher is better.

    Attributes
    ----------
    runs
        Row for row with `Measured.runs`: run, operator, task, skill, error (its standard error),
        left_out (the score from a fit without this operator), trial, grade, undone (the share of
        the task's usual length not done), reasons and penalty (what `undone` took from skill).
    units
        Row for row with `Measured.units`. A complete run's score is the mean of its units'.
    measures
        The runs, with the score as their one measure.
    standing
        The operators' levels in it, the best first, as `standing_of` gives them.
    operators
        From `standing`: operator, runs, skill (their level), low and high (its 95% interval), rank
        and versus_class.
    weights
        Heaviest first: feature, title, weight (per standard deviation) and share (of all weight).
    curves
        operator, task (null for all tasks together), trials, status, first and last (the curve's
        ends), plateau and plateau_trial.
    curve_points
        operator, task, trial, skill (the mean at that trial) and fitted.
    standard
        What the agreement is with, if either varies within tasks.
    basis
        A sentence on where the weights come from.
    findings, limits
        The answers in words, and how far to trust them.
    """

    runs: pl.DataFrame
    units: pl.Series
    measures: Measures
    standing: pl.DataFrame
    operators: pl.DataFrame
    weights: pl.DataFrame
    curves: pl.DataFrame
    curve_points: pl.DataFrame
    standard: Literal["grade", "trial"] | None
    basis: str
    agreement: Agreement | None
    findings: tuple[Finding | str, ...]
    limits: tuple[str, ...]
    omissions: tuple[Omission, ...]

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables, by the names of their files."""
        return {
            "skill": self.runs,
            "skill_operators": self.operators,
            "skill_weights": self.weights,
            "learning_curves": self.curves,
        }
