"""The analyses as the top level offers them.

Each takes a path or a data frame in place of a Study, and its result remembers the study, so
that `save` and a notebook need nothing else. The large analyses have modules of their own, so that
they are imported only when they are used.
"""

from pathlib import Path

from praxigram import analyze, competency, gaze, metrics
from praxigram.api.wrapping import public
from praxigram.study import Result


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


analyze_gaze = public(gaze.analyze_gaze, "signals")
analyze_study = public(analyze.analyze_study, None)
assess_reliability = public(analyze.assess_reliability, "runs")
assign_profiles = public(analyze.assign_profiles, "runs")
compare_conditions = public(analyze.compare_conditions, "runs", lambda by=None, **_: by or ())
check_standard = public(analyze.check_standard, "runs")
compute_metrics = public(metrics.compute_metrics, "events")
find_profiles = public(analyze.find_profiles, "runs")
fit_learning = public(analyze.fit_learning, "runs")
fit_model = public(analyze.fit_model, "runs")
measure_runs = public(analyze.measure_runs, "runs")
score_competency = public(analyze.score_competency, "scores")
summarize_performance = public(competency.summarize_performance, "scores")
