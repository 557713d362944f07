"""The reliability of the measures of logs, scores, timed steps or a table."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from praxigram.analyze.measuring import may_have_measures, measure_runs
from praxigram.competency import PerformanceResult
from praxigram.gaze import GazeResult
from praxigram.metrics import MetricsResult
from praxigram.numerics.parallel import worker_count
from praxigram.reliability import ReliabilityResult, estimate_reliability
from praxigram.reliability.raters import has_ratings
from praxigram.stats.operators import FEWEST_OPERATORS
from praxigram.study import Study
from praxigram.suites import Suite

if TYPE_CHECKING:
    from praxigram.skill import SkillResult


def assess_reliability(
    study: Study,
    *,
    metrics: MetricsResult | None = None,
    performance: PerformanceResult | None = None,
    skill: SkillResult | None = None,
    gaze: GazeResult | None = None,
    suite: Suite | str | Path | None = None,
    columns: Sequence[str] | None = None,
    raters: Sequence[str] | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> ReliabilityResult:
    """Find how far each measure tells operators apart, and how many runs that would take.

    Where several raters graded the same runs, their agreement is given too.

    Parameters
    ----------
    study
        Its runs need an operator, and some operators need two runs. Tasks and trials are allowed
        for. Raters need neither.
    metrics, performance, skill, gaze, suite, columns
        As for `fit_learning`.
    raters
        The columns that each hold one rater's grades. Columns such as rater1 and rater2 are found
        without this, and so is a column rater in a table with a row for each rating.
    seed, jobs
        Taken as by every analysis. Neither changes the result.

    Examples
    --------
    >>> import polars as pl
    >>> runs = pl.DataFrame({"run": range(6), "operator": [*"aabbcc"], "x": [1, 4, 5, 7, 6, 10]})
    >>> assess_reliability(Study(runs=runs)).measures["runs_needed"].item()
    4
    """
    worker_count(jobs)
    measures = measure_runs(
        study,
        metrics=metrics,
        performance=performance,
        skill=skill,
        gaze=gaze,
        suite=suite,
        columns=columns,
    )
    return estimate_reliability(measures, raters=raters)


def allows_reliability(study: Study) -> bool:
    """Whether several raters graded the runs, or several operators repeated measured ones."""
    named = study.runs["operator"].drop_nulls()
    repeated = named.filter(named.is_duplicated()).n_unique() >= FEWEST_OPERATORS
    return has_ratings(study) or (repeated and may_have_measures(study))
