"""Profiles from logs or from a table of numbers."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from praxigram.metrics import MetricSettings, MetricsResult, compute_metrics
from praxigram.profiles import (
    AssignResult,
    ProfileModel,
    ProfileOptions,
    ProfilesResult,
    assign_runs,
    load_profiles,
    profile_runs,
)
from praxigram.study import RUN_KEYS, Study
from praxigram.study.columns import plain_name
from praxigram.study.options import checked


def find_profiles(
    study: Study, *, metrics: MetricsResult | None = None, **options: Unpack[ProfileOptions]
) -> ProfilesResult:
    """Find the kinds of run that a study holds.

    A study with events is profiled by the metrics of its valid runs, and any other by the
    numbers in its runs table.

    Parameters
    ----------
    metrics
        The study's metrics, if you computed them with other constants or added your own.
    columns
        The measures to cluster. By default all, but never an id, the trial or the grade.
    scale
        "auto" leaves the seven metrics alone and scales other measures by their range. The
        others are "none", "minmax", "zscore" and "entropy", which plays down measures that
        repeat others.
    selection
        "robust" refines the candidates as mixtures and sets stray runs apart. "paper" is the
        rule of Rodríguez-Fernández, Menéndez and Camacho.
    algorithms
        Any of "kmeans", "pam", "som", "sota" and "agnes". By default all.
    k
        The numbers of profiles to try. By default 3 to 8, or 2 if two groups plainly fit best.
    criteria
        The shortlist's weights on standardised measures, negative where lower is better:
        ``{"score": 2, "response_time": -1}``. By default, the measures with a known better end.
    ideal
        In place of `criteria`, rank by nearness to these values, in the measures' own units.
    require
        Limits on an operator's means: ``["score>=0.5"]``.
    shortlist
        The number of places. By default a quarter of the operators, and at most 10.
    label
        A column of the runs to hold out and compare with the profiles. By default, the grade.
    seed
        The same seed gives the same result.
    jobs
        The number of threads, by default one per core. It never changes the result.
    """
    if metrics is None and study.has("events"):
        metrics = compute_metrics(study)
    if metrics is None:
        return profile_runs(study, **options)
    measured = _with_metrics(study, metrics, wanted=study.runs.columns)
    unmeasured = [name for name in measured.runs.columns if name not in metrics.table.columns]
    result = profile_runs(measured, described=metrics.traits, held_out=unmeasured, **options)
    made_with = {"metrics": dict(metrics.settings), "simulated": study.simulated}
    return replace(result, model=result.model.model_copy(update=made_with))


def assign_profiles(
    study: Study, model: ProfileModel | str | Path, *, metrics: MetricsResult | None = None
) -> AssignResult:
    """Place new runs in saved profiles, and say which fit none.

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
    if metrics is None and study.has("events"):
        metrics = metrics_for(model, study)
    if metrics is not None:
        study = _with_metrics(study, metrics, wanted=[column.name for column in model.columns])
    return assign_runs(study, model)


def metrics_for(model: ProfileModel, study: Study) -> MetricsResult:
    """Measure logs as those behind `model` were measured."""
    constants = checked(MetricSettings, model.metrics or {}, source="The model's metrics")
    return compute_metrics(study, **constants.model_dump())


def _with_metrics(study: Study, metrics: MetricsResult, *, wanted: list[str]) -> Study:
    """The valid runs with their metrics, and the wanted columns of the runs table."""
    lacking = set(map(plain_name, wanted)) - set(map(plain_name, metrics.table.columns))
    runs = study.runs
    others = runs[[*RUN_KEYS, *(name for name in runs.columns if plain_name(name) in lacking)]]
    return Study(
        runs=metrics.table.join(
            others, on=RUN_KEYS, how="left", nulls_equal=True, maintain_order="left"
        )
    )
