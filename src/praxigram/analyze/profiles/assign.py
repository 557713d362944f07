"""Measure new runs as a model's own runs were measured, and place them."""

from pathlib import Path

from praxigram.analyze.profiles.joining import holds_logs, with_run_columns
from praxigram.analyze.profiles.scores import measure_scores
from praxigram.analyze.profiles.skill import measure_recordings, measure_skill
from praxigram.errors import InputError
from praxigram.metrics import MetricSettings, MetricsResult, compute_metrics
from praxigram.profiles import AssignResult, ProfileModel, assign_runs, load_profiles
from praxigram.profiles.assign import assign_within_tasks
from praxigram.study import Study
from praxigram.study.options import checked


def assign_profiles(
    study: Study,
    model: ProfileModel | str | Path,
    *,
    metrics: MetricsResult | None = None,
    jobs: int | None = None,
) -> AssignResult:
    """Place new runs in saved profiles, and say which fit none.

    If the profiles came from scores or skill features, each run is compared with what was usual
    for its task then, and a run of any other task is left out.

    Parameters
    ----------
    model
        The `model` of a result of `find_profiles`, or the path of a `profiles.json`.
    metrics
        The study's metrics, if the profiles rest on some of your own. Otherwise logs are
        measured with the constants that the model was made with.
    """
    if not isinstance(model, ProfileModel):
        model = load_profiles(model)
    if model.basis == "scores":
        _require(study, model, "scores")
        return assign_within_tasks(measure_scores(study), model)
    if model.basis == "skill features":
        _require(study, model, "steps")
        return assign_within_tasks(measure_skill(study, jobs=jobs), model)
    if model.basis == "recordings":
        _require(study, model, "signals")
        return assign_within_tasks(measure_recordings(study), model)
    if metrics := metrics or metrics_for(model, study):
        wanted = [column.name for column in model.columns]
        study = Study(runs=with_run_columns(metrics.table, study, wanted))
    return assign_runs(study, model)


def metrics_for(model: ProfileModel, study: Study) -> MetricsResult | None:
    """Measure logs as those behind `model` were measured. None if there are none to measure."""
    if model.basis or not holds_logs(study):
        return None
    constants = checked(MetricSettings, model.metrics or {}, source="The model's metrics")
    return compute_metrics(study, **constants.model_dump())


def _require(study: Study, model: ProfileModel, table: str) -> None:
    if not study.has(table):
        raise InputError(
            f"These profiles were found in {model.basis}, and the input has no "
            f"{table} table. Give new runs of the same kind as the model's."
        )
