"""Learning curves from logs, scores, timed steps or a table of numbers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from praxigram.analyze.measuring import may_have_measures, measure_runs
from praxigram.competency import PerformanceResult
from praxigram.errors import InputError
from praxigram.gaze import GazeResult
from praxigram.learning import LearningResult, learn_curves
from praxigram.metrics import MetricsResult
from praxigram.numerics.parallel import worker_count
from praxigram.study import Measures, Study
from praxigram.study.kinds import agents_of
from praxigram.study.measure import Direction
from praxigram.suites import Suite
from praxigram.wording import quoted

if TYPE_CHECKING:
    from praxigram.skill import SkillResult


def fit_learning(
    study: Study,
    *,
    metrics: MetricsResult | None = None,
    performance: PerformanceResult | None = None,
    skill: SkillResult | None = None,
    gaze: GazeResult | None = None,
    suite: Suite | str | Path | None = None,
    columns: Sequence[str] | None = None,
    higher: Sequence[str] = (),
    lower: Sequence[str] = (),
    seed: int = 0,
    jobs: int | None = None,
) -> LearningResult:
    """Find whether operators improve over their trials, who does, and whether they level off.

    Each operator is compared with their own earlier runs, allowing for the tasks' difficulty.

    Parameters
    ----------
    study
        Its runs need an operator and a trial: a number, a date, or a label such as "day 2".
    metrics
        The study's metrics, if you computed them with other constants or added your own.
    performance
        The summary of the study's scores, if you have it already.
    skill
        The study's skill, to follow its score too.
    gaze
        The study's gaze, if you have it already.
    suite
        Says which end of the score, or of its measures, is better. By default the study's own.
    columns
        The measures to follow. By default the metrics of logs, or else the scores, the time that
        the steps took and the numbers in the runs table.
    higher, lower
        The measures in which that end is better. Others of your own can only rise or fall.
    seed, jobs
        Taken as by every analysis. Neither changes the result.

    Examples
    --------
    >>> seconds = [50, 41, 38, 61, 50, 46, 44, 36, 31, 55, 47, 41]
    >>> runs = {"run": range(12), "operator": sorted("abcd" * 3), "trial": [1, 2, 3] * 4}
    >>> study = Study(runs=pl.DataFrame(runs | {"seconds": seconds}))
    >>> fit_learning(study, lower=["seconds"]).findings[0]
    'From trial 1 to 3, by the fitted curves, the class improves in seconds (52.38 to 38.80).'
    """
    worker_count(jobs)
    _require_trials(study)
    measures = measure_runs(
        study,
        metrics=metrics,
        performance=performance,
        skill=skill,
        gaze=gaze,
        suite=suite,
        columns=columns,
        also=[*higher, *lower],
    )
    return learn_curves(_with_ends(measures, higher, lower))


def allows_learning(study: Study) -> bool:
    """Whether a person has runs at two trials, and the study may hold something to follow."""
    people = study.runs.remove(pl.col("operator").is_in(agents_of(study)))
    return _has_repeats(people) and may_have_measures(study)


def _has_repeats(runs: pl.DataFrame) -> bool:
    """Whether an operator has runs at two trials."""
    if "trial" not in runs.columns:
        return False
    placed = runs.select("operator", "trial").drop_nulls()
    return placed.n_unique() > placed["operator"].n_unique()


def _require_trials(study: Study) -> None:
    for name, meaning in (
        ("operator", "who did it"),
        ("trial", "1 for a first attempt, or a date"),
    ):
        if not study.meets([f"runs.{name}"]):
            raise InputError(
                f"Learning curves need each run's {name} ({meaning}). Add a column {name}, or "
                f"name yours with --column {name}=NAME."
            )
    if not _has_repeats(study.runs):
        raise InputError(
            "No operator has runs at two trials, so no change can be seen. Give several runs of "
            "each operator, under one name and with their trials numbered 1, 2, 3."
        )


def _with_ends(measures: Measures, higher: Sequence[str], lower: Sequence[str]) -> Measures:
    ends: dict[str, Direction] = {measures.find(name): "higher" for name in higher}
    for name in lower:
        if ends.setdefault(measures.find(name), "lower") != "lower":
            raise InputError(f"{quoted(name)} is in both --higher and --lower. Choose one.")
    return measures.describing(*(replace(measures[n], better=end) for n, end in ends.items()))
