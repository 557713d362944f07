"""Comparisons by condition, of logs, scores, timed steps or a table of numbers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from praxigram.analyze.analysis import Analysis
from praxigram.analyze.measuring import measure_runs
from praxigram.compare import ComparisonResult, compare_measures, condition_columns
from praxigram.competency import PerformanceResult
from praxigram.errors import InputError
from praxigram.gaze import GazeResult
from praxigram.metrics import MetricsResult
from praxigram.numerics.parallel import worker_count
from praxigram.study import Measures, Study
from praxigram.study.attempts import Attempts
from praxigram.study.bookkeeping import ABOUT_THE_RUN
from praxigram.study.measures import as_verdicts
from praxigram.suites import Suite

if TYPE_CHECKING:
    from praxigram.shapes import ShapeResult
    from praxigram.skill import SkillResult

# Each further column that is chosen costs the others some of their power.
_MOST_CHOSEN = 2


def compare_conditions(
    study: Study,
    by: str | Sequence[str] | None = None,
    *,
    columns: Sequence[str] | None = None,
    independent: bool = False,
    metrics: MetricsResult | None = None,
    performance: PerformanceResult | None = None,
    skill: SkillResult | None = None,
    gaze: GazeResult | None = None,
    suite: Suite | str | Path | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> ComparisonResult:
    """Find whether a condition, a cohort or an occasion made a difference to any measure.

    Each operator counts once, however many runs they have. Tasks and trials are allowed for.

    Parameters
    ----------
    by
        The columns of the runs to compare by. Two that are crossed get their interaction too. By
        default, those that look like conditions.
    columns
        The measures to compare. By default, those of `measure_runs`.
    independent
        Whether every run is by a different person. It matters only if the runs name no operator.
    metrics, performance, skill, gaze, suite
        As for `measure_runs`.
    seed, jobs
        Taken as by every analysis. Neither changes the result.

    Examples
    --------
    >>> import polars as pl
    >>> runs = {"run": range(8), "operator": sorted("abcd" * 2), "light": ["day", "night"] * 4}
    >>> study = Study(runs=pl.DataFrame(runs | {"seconds": [50, 59, 41, 52, 62, 70, 45, 57]}))
    >>> compare_conditions(study, "light").findings[0]
    'By light, seconds is 10.00 higher in “night” than in “day” (likely 7.09 to 12.91).'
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
    if by is not None:
        names = [by] if isinstance(by, str) else by
        if columns is None:
            measures = _with_verdicts(measures, names)
        return compare_measures(measures, names, independent=independent)
    if found := _by_likely_conditions(measures):
        return found
    raise InputError(
        "No column looks like a condition of runs that have a measure. Name one with --by COLUMN."
    )


def compare_if_allowed(
    study: Study,
    metrics: MetricsResult | None = None,
    performance: PerformanceResult | None = None,
    skill: SkillResult | None = None,
    gaze: GazeResult | None = None,
    suite: Suite | str | Path | None = None,
    columns: Sequence[str] | None = None,
    shape: ShapeResult | None = None,
) -> ComparisonResult | None:
    """The comparison by the columns that look like conditions, if there are any."""
    if not condition_columns(study.runs):
        return None
    measures = measure_runs(
        study,
        metrics=metrics,
        performance=performance,
        skill=skill,
        gaze=gaze,
        suite=suite,
        columns=columns,
        shape=shape,
    )
    return _by_likely_conditions(measures)


def with_comparison(
    analysis: Analysis, *, skill: SkillResult | None = None, gaze: GazeResult | None = None
) -> Analysis:
    """Add that comparison, as of experts and novices, to an analysis of skill or of gaze."""
    attempt = Attempts()
    work = partial(compare_if_allowed, analysis.study, skill=skill)
    found = attempt("comparisons", partial(_by_likely_conditions, gaze.measures) if gaze else work)
    results = (found, *analysis.results) if found else analysis.results
    return replace(analysis, results=results).lacking(attempt.skipped)


def _with_verdicts(measures: Measures, factors: Sequence[str]) -> Measures:
    """With the columns of words such as pass and fail as measures too."""
    taken = {*map(measures.find, factors), *measures.names, *ABOUT_THE_RUN}
    found = [c.name for c in measures.runs if c.name not in taken and as_verdicts(c) is not None]
    return replace(measures.choose([*measures.names, *found]), omissions=measures.omissions)


def _by_likely_conditions(measures: Measures) -> ComparisonResult | None:
    names = condition_columns(measures.runs)[:_MOST_CHOSEN]
    if names and set(measures.names) - set(names):
        return compare_measures(measures, names, chosen=True)
    return None
