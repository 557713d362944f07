"""The analyses as the top level offers them.

Each takes a path or a data frame in place of a Study, and its result remembers the study, so
that `save` and a notebook need nothing else.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, Protocol, TypeVar

import polars as pl

from praxigram import analyze, competency, gaze, metrics, shapes, skill, tasks
from praxigram.readers import read
from praxigram.study import Result, Study

Data = Study | str | Path | pl.DataFrame
Options = ParamSpec("Options")
Outcome = TypeVar("Outcome", covariant=True)


class _OnStudy(Protocol[Options, Outcome]):
    def __call__(self, study: Study, *args: Options.args, **options: Options.kwargs) -> Outcome: ...


class _Analyser(Protocol[Options, Outcome]):
    def __call__(self, study: Data, *args: Options.args, **options: Options.kwargs) -> Outcome: ...


def _public(
    function: _OnStudy[Options, Outcome],
    table: str | None,
    factors: Callable[..., Sequence[str]] = lambda *_, **__: (),
) -> _Analyser[Options, Outcome]:
    """`table` is what a lone file or frame is taken for, as in the command of the same analysis.

    `factors` picks from the arguments the columns whose levels are to be read as runs of their own.
    """

    @wraps(function, assigned=("__name__", "__qualname__", "__doc__", "__annotations__"))
    def analyse(study: Data, *args: Options.args, **options: Options.kwargs) -> Any:
        if not isinstance(study, Study):
            study = read(study, prefer=table, factors=factors(*args, **options))
        outcome = function(study, *args, **options)
        return replace(outcome, source=study) if isinstance(outcome, Result) else outcome

    return analyse


def save(
    analysis: analyze.Analysis | Result,
    folder: str | Path,
    *,
    report: bool = True,
    jobs: int | None = None,
) -> list[Path]:
    """Write the tables, `results.json`, pictures and `report.html` into a folder.

    What the results say of each operator is added. No input is overwritten. A file of yours that is
    in the way, or an earlier result that would pass for a new one, is moved to the subfolder
    `earlier`.

    Parameters
    ----------
    analysis
        What `analyze_study` or any one analysis returned, or ``Analysis(study, results)``.
    report
        False leaves out the page and the pictures.
    jobs
        How many workers draw the pictures. By default one per core.

    Returns
    -------
    The new places of any files that were moved.
    """
    from praxigram.output.saving import write  # Only saving needs the report.

    if not isinstance(analysis, analyze.Analysis):
        analysis = analyze.Analysis.of(analysis)
    return write(analyze.with_operators(analysis), Path(folder), report=report, jobs=jobs)[1]


analyze_gaze = _public(gaze.analyze_gaze, "signals")
analyze_study = _public(analyze.analyze_study, None)
assess_reliability = _public(analyze.assess_reliability, "runs")
assess_skill = _public(skill.assess_skill, "steps")
assign_profiles = _public(analyze.assign_profiles, "runs")
check_runs = _public(tasks.check_runs, "steps")
compare_conditions = _public(analyze.compare_conditions, "runs", lambda by=None, **_: by or ())
check_standard = _public(analyze.check_standard, "runs")
compute_metrics = _public(metrics.compute_metrics, "events")
find_profiles = _public(analyze.find_profiles, "runs")
fit_learning = _public(analyze.fit_learning, "runs")
fit_model = _public(analyze.fit_model, "runs")
fit_shape = _public(shapes.fit_shape, "tracks")
learn_task = _public(tasks.learn_task, "steps")
measure_runs = _public(analyze.measure_runs, "runs")
score_competency = _public(analyze.score_competency, "scores")
summarize_performance = _public(competency.summarize_performance, "scores")
