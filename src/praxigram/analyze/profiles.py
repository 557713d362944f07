"""Choose the measures to profile a study by, and find its profiles or place its runs in some."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from praxigram.analyze.competency import class_overall
from praxigram.analyze.measuring import lacks, with_group
from praxigram.analyze.scored_runs import score_measures
from praxigram.errors import InputError
from praxigram.gaze import analyze_gaze, has_areas, has_gaze, is_gaze_measure
from praxigram.metrics import MetricSettings, MetricsResult, compute_metrics
from praxigram.study import Finding, Measures, Priority, Study
from praxigram.study.columns import plain_name
from praxigram.study.options import checked
from praxigram.suites import Suite
from praxigram.wording import listed, quoted

if TYPE_CHECKING:
    from praxigram.profiles import AssignResult, ProfileModel, ProfileOptions, ProfilesResult

BASES = ("runs", "metrics", "gaze", "scores", "skill")

FEWEST_RUNS = 12
"""With fewer, `analyze` does not look for profiles in scores or skill features."""

_TABLES = {"scores": "scores", "skill features": "steps", "recordings": "signals"}


def find_profiles(
    study: Study,
    *,
    basis: str | None = None,
    metrics: MetricsResult | None = None,
    suite: Suite | str | Path | None = None,
    **options: Unpack[ProfileOptions],
) -> ProfilesResult:
    """Find the kinds of run that a study holds.

    Parameters
    ----------
    basis
        What to compare the runs by; by default, the first of these that the study has.
        "metrics": the metrics of its logs. "runs": the numbers in its runs table. "scores": score,
        cost and length. "skill": pace, gaze, hand and head. The last two compare each run with
        the other runs of its task, and draw a shortlist only on request. "gaze", the measures of
        `analyze_gaze`, is the default only where there are areas of interest and no steps.
    metrics
        The study's metrics, if you computed them with other constants or added your own.
    suite
        As for `score_competency`. It defines the overall score that the shortlist ranks by, and
        its baseline operators are left out of profiles from scores.
    columns
        The measures to cluster. In a table, by default all but ids, counters, clocks and
        the grade.
    scale
        "auto" leaves the seven metrics alone and scales other measures by their range. The
        others are "none", "minmax", "zscore" and "entropy", which plays down measures that
        repeat others.
    selection
        "robust" fits mixtures and sets stray runs apart. "paper" is the
        rule of Rodríguez-Fernández, Menéndez and Camacho.
    algorithms
        For the paper's candidates: any of "kmeans", "pam", "som", "sota" and "agnes", or "all",
        which is the paper's own choice. The default selection saves and shows those candidates only
        if this is given.
    k
        The numbers of profiles to try. By default 1 to 8, or 3 to 8 for the paper's rule. Without
        1, the runs are divided even if they have no profiles.
    criteria
        The shortlist's weights on standardised measures, negative where lower is better:
        ``{"score": 2, "response_time": -1}``. By default, the class's overall score, or else the
        measures with a known better end.
    ideal
        In place of `criteria`, rank by nearness to these values, in the measures' own units.
    require, last
        Limits on the mean of an operator's `last` runs, which are 3 by default: ``["score>=0.5"]``.
    shortlist
        The number of places. By default a quarter of the operators, and at most 10.
    label
        A column of the runs to hold out and compare with the profiles and the measures. By
        default, the grade.
    seed
        The same seed gives the same result.
    jobs
        The number of threads, by default one per core. It never changes the result.
    """
    from praxigram.profiles import profile_measures

    if basis is None:
        basis = "metrics" if metrics else choose_basis(study, options.get("columns"))
    if basis not in BASES:
        raise InputError(
            f"Profiles cannot be found from {quoted(basis)}. Use {listed(BASES, last='or')}."
        )
    if metrics and basis != "metrics":
        raise InputError(f"Profiles from {basis} take no metrics or constants. Leave them out.")
    if basis == "skill":
        basis = "skill features" if study.has("steps") or not study.has("signals") else "recordings"
    if basis in _TABLES:
        return profile_measures(_within_tasks(study, basis, suite, options.get("jobs")), **options)
    if basis == "gaze":
        return profile_measures(_of_gaze(study), **options)
    if basis == "metrics":
        metrics = metrics or compute_metrics(study)
    measures = (
        metrics.measures
        if metrics
        else _of_table(study, options.get("columns"), options.get("label"))
    )
    overall = class_overall(study, metrics=metrics, suite=suite)
    result = profile_measures(measures, overall=overall, **options)
    if metrics:
        return replace(
            result, model=result.model.model_copy(update={"metrics": dict(metrics.settings)})
        )
    if other := _other_basis(study):
        hint = Finding("profiles.other_basis", {"basis": other}, priority=Priority.HINT)
        return replace(result, facts=(*result.facts, hint))
    return result


def profiles_if_allowed(
    measures: Measures, **options: Unpack[ProfileOptions]
) -> ProfilesResult | None:
    """Profiles of scores or skill features, if enough runs have two of them to compare.

    Of the `columns` that were named for a whole study, those that are among these measures count.
    """
    from praxigram.profiles import profile_measures
    from praxigram.profiles.within_tasks import can_compare

    known = {plain_name(name) for one in measures for name in (one.name, one.title)}
    named = [name for name in options.get("columns") or () if plain_name(name) in known]
    if not (named if options.get("columns") else can_compare(measures, FEWEST_RUNS)):
        return None
    return profile_measures(measures, **(options | {"columns": named or None}))


def holds_logs(study: Study) -> bool:
    """Logs in which nothing happened are still logs: their runs table holds only ingredients."""
    return study.has("events") or ("events" in study.tables and "log_format" in study.runs.columns)


def choose_basis(study: Study, columns: Sequence[str] | None = None) -> str:
    """What `find_profiles` compares the runs by, unless it is told."""
    if holds_logs(study):
        return "metrics"
    if (other := _other_basis(study)) is None:
        return "runs"
    if other == "skill" and has_gaze(study):
        if columns and _are_of_gaze(study, columns):
            return "gaze"
        other = "gaze" if not columns and has_areas(study) and not study.has("steps") else other
    from praxigram.profiles.features import choose_features, named_measures

    try:
        measures = _of_table(study, columns, None)
        measures = named_measures(measures, columns or measures.names)
        names = choose_features(measures, named=bool(columns)).names
    except InputError:
        return other
    return "runs" if set(names) & set(study.runs.columns) else other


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
    from praxigram.profiles import ProfileModel, assign_runs, load_profiles

    if not isinstance(model, ProfileModel):
        model = load_profiles(model)
    if model.basis:
        if not study.has(table := _TABLES[model.basis]):
            raise InputError(
                f"These profiles were found in {model.basis}, and the input has no "
                f"{table} table. Give new runs of the same kind as the model's."
            )
        return assign_runs(_within_tasks(study, model.basis, None, jobs), model)
    metrics = metrics or metrics_for(model, study)
    if not metrics and has_gaze(study) and _are_of_gaze(study, [c.name for c in model.columns]):
        return assign_runs(_of_gaze(study), model)
    own = metrics.measures if metrics else Measures.of_table(study, ())
    return assign_runs(with_group(own, [c.name for c in model.columns], default=False), model)


def metrics_for(model: ProfileModel, study: Study) -> MetricsResult | None:
    """Measure logs as those behind `model` were measured. None if there are none to measure."""
    if model.basis or not holds_logs(study):
        return None
    constants = checked(MetricSettings, model.metrics or {}, source="The model's metrics")
    return compute_metrics(study, **constants.model_dump())


def _of_table(study: Study, columns: Sequence[str] | None, label: str | None) -> Measures:
    """If `columns` are named, no others are read, and so a typo in those is no error."""
    own = Measures.of_table(study, () if columns else None, label=label or "grade")
    return with_group(own, columns or (), default=not columns)


def _of_gaze(study: Study) -> Measures:
    gaze = analyze_gaze(study)
    if not len(gaze.measures):
        raise InputError("No run's gaze supports any measure. `praxigram gaze` says why.")
    return replace(gaze.measures, omissions=gaze.omissions)


def _are_of_gaze(study: Study, columns: Sequence[str]) -> bool:
    """Whether any of these is a measure of gaze, and no column of the user's own."""
    own = Measures.of_table(study, ())
    return any(is_gaze_measure(name) and lacks(own, [name]) for name in columns)


def _within_tasks(
    study: Study, basis: str, suite: Suite | str | Path | None, jobs: int | None
) -> Measures:
    """The measures of a basis whose own result is not reported, with all that was left out."""
    if basis == "scores":
        return score_measures(study, suite=suite)
    from praxigram.skill import summarize_signals
    from praxigram.skill.features import measure
    from praxigram.skill.measured import feature_measures

    if basis == "skill features":
        return feature_measures(measure(study, jobs=jobs), study)
    summary = summarize_signals(study)
    return replace(summary.measures, omissions=(*summary.omissions, *summary.measures.omissions))


def _other_basis(study: Study) -> str | None:
    if study.has("scores"):
        return "scores"
    return "skill" if study.has("steps") or study.has("signals") else None
