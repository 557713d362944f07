"""Run every analysis that a study allows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from praxigram.analyze.analysis import Analysis
from praxigram.analyze.operators import OperatorsResult, join_operators
from praxigram.analyze.registry import Plan
from praxigram.analyze.suggestions import suggest
from praxigram.study import Study
from praxigram.study.attempts import Attempts
from praxigram.suites import Suite

_OPERATOR_PAGES = "pages for the operators"


def analyze_study(
    study: Study,
    *,
    suite: Suite | str | Path | None = None,
    references: pl.DataFrame | str | Path | None = None,
    columns: Sequence[str] | None = None,
    label: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Analysis:
    """Run every analysis that the data allows, each with its defaults, and join the results.

    Analyses also run on what others supply: profiles of agents' runs and of skill features,
    competencies from metrics, and task models from labelled events. One that cannot run is listed
    in `Analysis.skipped`, and does not cost the others. The analyses of plug-ins run too.

    Parameters
    ----------
    suite, references
        What the operators are scored on, as for `score_competency`.
    columns
        The measures to find profiles in, and to draw learning curves of.
    label
        A column of the runs to hold out of the profiles, and to compare with them and the measures.
    seed
        The same seed gives the same results.
    jobs
        The number of workers, by default one per core. It never changes the results.

    Raises
    ------
    InputError
        If no analysis can run.
    """
    options = {"suite": suite, "references": references, "columns": columns, "label": label}
    plan = Plan(study, {**options, "seed": seed, "jobs": jobs})
    if not (results := plan.everything()):
        raise plan.why_nothing("No analysis suits this input. Give runs, events, scores or steps.")
    analysis = Analysis(study, tuple(results), tuple(plan.attempt.skipped))
    analysis = with_operators(analysis, suite=suite)
    return replace(analysis, hints=suggest(analysis))


def with_operators(analysis: Analysis, *, suite: Suite | str | Path | None = None) -> Analysis:
    """Add what the results say of each operator, unless that was tried or none is named."""
    study = analysis.study
    about_runs = study.runs["operator"].count() and any(
        result.name not in ("shape", "signals", "gaze") for result in analysis.results
    )
    failed = any(_OPERATOR_PAGES in each.items for each in analysis.skipped)
    if analysis.first(OperatorsResult) or failed or not about_runs:
        return analysis
    attempt = Attempts()
    join = partial(join_operators, study, analysis.results, suite=suite)
    joined = attempt(_OPERATOR_PAGES, join)
    more = (replace(joined, source=study),) if joined else ()
    return replace(analysis, results=(*analysis.results, *more)).lacking(attempt.skipped)
