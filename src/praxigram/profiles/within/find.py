"""Profiles of runs that are compared within their tasks."""

from dataclasses import replace
from typing import Unpack

import polars as pl

from praxigram.errors import InputError
from praxigram.profiles.advice import follows_design, homes
from praxigram.profiles.features import Features
from praxigram.profiles.find import profile_features
from praxigram.profiles.findings import VERDICTS
from praxigram.profiles.outside_label import label_column
from praxigram.profiles.result import ProfilesResult
from praxigram.profiles.settings import USUAL_K, ProfileOptions, ProfileSettings
from praxigram.profiles.shortlist import Shortlist, draw_shortlist
from praxigram.profiles.within.compare import compare_runs
from praxigram.profiles.within.measures import TASK, MeasuredRuns, as_shown, is_ratio
from praxigram.study import RUN_KEYS, Measures, Study
from praxigram.study.options import checked
from praxigram.wording import listed, named


def profile_within_tasks(
    measured: MeasuredRuns, **options: Unpack[ProfileOptions]
) -> ProfilesResult:
    """Find profiles in how runs differ from the other runs of their tasks.

    `praxigram.find_profiles` describes the options.
    """
    # Three profiles at least is the paper's rule for its own metrics, and no fact about these.
    given = {"k": (2, *USUAL_K), **options}
    settings = checked(ProfileSettings, given, source="The profile options")
    label = label_column(measured.runs.drop(TASK), settings.label, settings.columns)
    features, yardsticks = compare_runs(measured, settings.columns, [label] if label else [])
    result = profile_features(
        features,
        settings,
        label=label,
        rank=lambda _: _shortlist(features, settings),
        in_order="trial" in features.runs.columns and features.runs["trial"].count() > 0,
        by_pairs=measured.basis == "scores",
    )
    saved = {
        "version": 2,
        "basis": measured.basis,
        "within_tasks": tuple(yardsticks),
        "simulated": measured.simulated,
    }
    titles = listed(trait.title for trait in features.traits)
    compared = f"Each run was compared only with other runs of its task, on {titles}."
    verdict, *support = _opening(result)
    return replace(
        result,
        basis=measured.basis,
        model=result.model.model_copy(update=saved),
        facts=(verdict, *follows_design(result), *support, compared, *result.findings[1:]),
        method=(_method(features), *result.method),
    )


def _opening(result: ProfilesResult) -> list[str]:
    """Say what the profiles are beside the verdict, which may be all that a summary shows."""
    if result.evidence.verdict == "none":
        return [result.findings[0]]
    verdict = VERDICTS[result.evidence.verdict]
    names = listed(map(named, result.profiles["name"]), most=4)
    answer = " ".join(homes(result)) or f"The kinds of run are {names}."
    return [f"{verdict} {answer}", result.findings[0].removeprefix(verdict).strip()]


def _shortlist(features: Features, settings: ProfileSettings) -> Shortlist | None:
    """Only on request, since competency and skill already rank the operators."""
    if settings.ideal or settings.require:
        raise InputError(
            "These measures are relative to each task, so a fixed value in --ideal or --require "
            "would not mean what it says. Use --criteria, or give a table of runs."
        )
    if not (settings.criteria or settings.shortlist):
        return None
    names = [trait.name for trait in features.traits]
    values = pl.DataFrame(as_shown(features.values, features.traits), names, orient="row")
    study = Study(runs=features.runs.select(RUN_KEYS).hstack(values))
    return draw_shortlist(
        Measures.of(study, study.runs, features.traits),
        criteria=settings.criteria,
        places=settings.shortlist,
        seed=settings.seed,
    )


def _method(features: Features) -> str:
    ratios = [trait.title for trait in features.traits if is_ratio(trait)]
    others = [trait.title for trait in features.traits if not is_ratio(trait)]
    parts = [f"{listed(others)} in standard deviations from the task’s mean"] * bool(others)
    parts += [f"{listed(ratios)} as a multiple of the task’s typical value"] * bool(ratios)
    return f"Tasks differ, so each run is measured against its own: {'; '.join(parts)}."
