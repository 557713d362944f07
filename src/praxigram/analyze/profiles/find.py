"""Choose what to profile a study by, and profile it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from praxigram.analyze.profiles.joining import holds_logs, with_run_columns
from praxigram.analyze.profiles.scores import measure_scores
from praxigram.analyze.profiles.skill import measure_recordings, measure_skill
from praxigram.errors import InputError
from praxigram.metrics import MetricsResult, compute_metrics
from praxigram.profiles import ProfileOptions, ProfilesResult, profile_runs
from praxigram.profiles.features import choose_features
from praxigram.profiles.within.find import profile_within_tasks
from praxigram.study import Study
from praxigram.wording import listed, quoted

BASES = ("runs", "metrics", "scores", "skill")


def find_profiles(
    study: Study,
    *,
    basis: str | None = None,
    metrics: MetricsResult | None = None,
    **options: Unpack[ProfileOptions],
) -> ProfilesResult:
    """Find the kinds of run that a study holds.

    Parameters
    ----------
    basis
        What to compare the runs by; by default, the first of these that the study has.
        "metrics": the metrics of its logs. "runs": the numbers in its runs table. "scores": score,
        cost and length. "skill": pace, gaze, hand and head. The last two compare each run with
        the other runs of its task, try 2 to 8 profiles, and draw a shortlist only on request.
    metrics
        The study's metrics, if you computed them with other constants or added your own.
    columns
        The measures to cluster. In a table, by default all but ids, the trial and the grade.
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
    if basis is None:
        basis = "metrics" if metrics else choose_basis(study, options.get("columns"))
    if basis not in BASES:
        raise InputError(
            f"Profiles cannot be found from {quoted(basis)}. Use {listed(BASES, last='or')}."
        )
    if metrics and basis != "metrics":
        raise InputError(f"Profiles from {basis} take no metrics or constants. Leave them out.")
    if basis == "scores":
        return profile_within_tasks(measure_scores(study), **options)
    if basis == "skill" and study.has("signals") and not study.has("steps"):
        return profile_within_tasks(measure_recordings(study), **options)
    if basis == "skill":
        return profile_within_tasks(measure_skill(study, jobs=options.get("jobs")), **options)
    if basis == "runs":
        result = profile_runs(study, **options)
        return replace(result, facts=(*result.findings, *_other_way(study)))
    metrics = metrics or compute_metrics(study)
    measured = Study(runs=with_run_columns(metrics.table, study))
    unmeasured = [name for name in measured.runs.columns if name not in metrics.table.columns]
    result = profile_runs(
        measured, described=metrics.measures.described, held_out=unmeasured, **options
    )
    made_with = {"metrics": dict(metrics.settings), "simulated": study.simulated}
    return replace(result, model=result.model.model_copy(update=made_with))


def choose_basis(study: Study, columns: Sequence[str] | None = None) -> str:
    """What `find_profiles` compares the runs by, unless it is told."""
    if holds_logs(study):
        return "metrics"
    if (crossing := _crossing(study)) is None:
        return "runs"
    try:
        choose_features(study, columns)
    except InputError:
        return crossing
    return "runs"


def _crossing(study: Study) -> str | None:
    if study.has("scores"):
        return "scores"
    return "skill" if study.has("steps") or study.has("signals") else None


def _other_way(study: Study) -> list[str]:
    if (basis := _crossing(study)) is None:
        return []
    by = "score, cost and length" if basis == "scores" else "pace, gaze, hand and head"
    return [f"These rest on the runs table. For profiles by {by}, add --from {basis}."]
