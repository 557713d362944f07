"""From a table of runs to its profiles."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.scaling import Scaling
from praxigram.profiles.features import Features, choose_features
from praxigram.profiles.findings import profile_findings
from praxigram.profiles.model import ModelColumn, ModelProfile, ProfileModel
from praxigram.profiles.paper_rule import choose_by_paper
from praxigram.profiles.portraits import Portraits, largest_first, portray
from praxigram.profiles.result import ProfilesResult
from praxigram.profiles.scale import choose_scaling
from praxigram.profiles.settings import ProfileOptions, ProfileSettings
from praxigram.profiles.validation import fit_candidates
from praxigram.study import Study
from praxigram.study.options import checked
from praxigram.study.overview import overview
from praxigram.study.traits import Trait
from praxigram.wording import counted


def profile_runs(
    study: Study, *, described: Sequence[Trait] = (), **options: Unpack[ProfileOptions]
) -> ProfilesResult:
    """Find profiles in the columns of a study's runs table.

    `praxigram.find_profiles` describes the options, and also starts from logs.

    Parameters
    ----------
    described
        The meaning of any columns beyond the known ones, for the profiles' names.
    """
    settings = checked(ProfileSettings, options, source="The profile options")
    _require_runs(study.runs.height, min(settings.k), "")
    features = choose_features(study, settings.columns, described)
    _require_variety(features, min(settings.k))
    scaling, how_scaled = choose_scaling(features, settings.scale)
    candidates = fit_candidates(
        scaling.apply(features.values),
        algorithms=settings.algorithms,
        ks=settings.k,
        seed=settings.seed,
        jobs=settings.jobs,
    )
    paper = choose_by_paper(candidates.table)
    portraits = portray(features, largest_first(candidates.labels[paper.index]))

    names = [trait.name for trait in features.traits]
    values = pl.DataFrame(features.values, names, orient="row")
    seen = overview(values, features.traits)
    return ProfilesResult(
        profiles=portraits.profiles,
        centres=pl.DataFrame(portraits.centres, names, orient="row"),
        assignments=portraits.assignments,
        values=values,
        operators=portraits.operators,
        candidates=candidates.table.with_columns(selected=pl.int_range(pl.len()) == paper.index),
        paper=paper,
        distributions=seen.distributions,
        correlations=seen.correlations,
        traits=features.traits,
        method=(how_scaled,),
        model=_model(names, scaling, portraits),
        settings=settings.model_dump(mode="json") | {"columns": names},
        findings=(
            *profile_findings(portraits, candidates.table["silhouette"][paper.index]),
            *seen.findings,
        ),
        omissions=features.omissions,
    )


def _require_runs(runs: int, fewest_profiles: int, which: str) -> None:
    if runs < 2 * fewest_profiles:
        raise InputError(
            f"Too few runs to find profiles: {runs}{which}, where {fewest_profiles} profiles "
            f"need at least {2 * fewest_profiles}. Add more runs."
        )


def _require_variety(features: Features, fewest_profiles: int) -> None:
    _require_runs(len(features.values), fewest_profiles, " with no missing value")
    distinct = pl.DataFrame(np.ascontiguousarray(features.values), orient="row").n_unique()
    if distinct < fewest_profiles:
        raise InputError(
            f"Apart from duplicates the table has {counted(distinct, 'distinct run')}, too few "
            f"for {fewest_profiles} profiles. Add runs or measures that differ."
        )


def _model(names: list[str], scaling: Scaling, portraits: Portraits) -> ProfileModel:
    described = portraits.profiles.select("profile", "name", "description", "size").to_dicts()
    return ProfileModel(
        columns=tuple(
            ModelColumn(name=name, offset=offset, span=span)
            for name, offset, span in zip(names, scaling.offset, scaling.span, strict=True)
        ),
        profiles=tuple(
            ModelProfile(**profile, centre=tuple(centre))
            for profile, centre in zip(described, portraits.centres, strict=True)
        ),
    )
