"""From a table of runs to its profiles."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Ints
from praxigram.numerics.scaling import Scaling
from praxigram.profiles.advice import column_advice, follows_design
from praxigram.profiles.evidence import Resampled, noun_for
from praxigram.profiles.features import Features, choose_features, owner_numbers
from praxigram.profiles.findings import profile_findings
from praxigram.profiles.grouping import Grouping, group_points
from praxigram.profiles.model import ModelColumn, ModelProfile, ProfileModel
from praxigram.profiles.outside_label import label_column, relate_label
from praxigram.profiles.paths import trace_paths
from praxigram.profiles.portraits import Portraits, portray
from praxigram.profiles.result import ProfilesResult
from praxigram.profiles.run_map import map_runs
from praxigram.profiles.scale import choose_scaling
from praxigram.profiles.settings import ProfileOptions, ProfileSettings
from praxigram.profiles.shortlist import Shortlist, draw_shortlist
from praxigram.profiles.within.measures import as_shown
from praxigram.study import Measures, Omission, Study
from praxigram.study.measure import Measure
from praxigram.study.options import checked
from praxigram.study.overview import overview
from praxigram.wording import counted

_BECAUSE = ", because "
_FEWEST_PAIRS = 20


def profile_runs(
    study: Study,
    *,
    described: Sequence[Measure] = (),
    held_out: Sequence[str] = (),
    **options: Unpack[ProfileOptions],
) -> ProfilesResult:
    """Find profiles in the columns of a study's runs table.

    `praxigram.find_profiles` describes the options, and also starts from logs.

    Parameters
    ----------
    described
        The meaning of any columns beyond the known ones, for the profiles' names.
    held_out
        Columns that are clustered only if `columns` names them.
    """
    settings = checked(ProfileSettings, options, source="The profile options")
    _require_runs(study.runs.height, min(settings.k), "")
    labelled = label_column(study.runs, settings.label, settings.columns)
    held_out = [*held_out, labelled] if labelled else held_out
    features = choose_features(study, settings.columns, described, held_out)

    def rank(spans: dict[str, float]) -> Shortlist | None:
        return draw_shortlist(
            Measures.of(study, study.runs, described or features.traits),
            criteria=settings.criteria,
            ideal=settings.ideal,
            require=settings.require,
            places=settings.shortlist,
            spans=spans,
            seed=settings.seed,
        )

    result = profile_features(features, settings, label=labelled, rank=rank)
    advice = [] if described or settings.columns else column_advice(features, study.runs, labelled)
    # The analysis that described the measures has already said which of them are redundant.
    redundancy = () if described else overview(result.values, features.traits).facts
    verdict, *rest = result.findings
    return replace(
        result,
        model=result.model.model_copy(update={"simulated": study.simulated}),
        facts=(verdict, *follows_design(result), *rest, *advice, *redundancy),
    )


def profile_features(
    features: Features,
    settings: ProfileSettings,
    *,
    label: str | None,
    rank: Callable[[dict[str, float]], Shortlist | None],
    in_order: bool = True,
    by_pairs: bool = False,
) -> ProfilesResult:
    """Find, test and describe the profiles of the chosen numbers.

    Parameters
    ----------
    label
        The column of the runs to compare the profiles with.
    rank
        Draws the shortlist, given what each measure is divided by.
    in_order
        Whether an operator's runs follow one another, and so make a path.
    by_pairs
        Whether the operators are a fixed few, so that chance lies only in how each met each task.
    """
    _require_variety(features, min(settings.k))
    scaling, how_scaled = choose_scaling(features, settings.scale)
    names = [trait.name for trait in features.traits]
    # A criterion that the user chose must count, however much the other measures repeat it.
    ranking = choose_scaling(features, "auto")[0] if settings.scale == "entropy" else scaling
    shortlist = rank(dict(zip(names, ranking.span, strict=True)))
    points = scaling.apply(features.values)
    owners, owner = _pairs(features.runs) if by_pairs else _operators(features.runs)
    grouping = group_points(points, owners, settings, owner)
    portraits = portray(features, grouping)
    noun = noun_for(grouping.evidence.verdict)
    paths = trace_paths(portraits.assignments, noun) if in_order else None
    related = relate_label(portraits.assignments, features.runs[label], noun) if label else None
    uses = [use for use in (related, paths, shortlist) if use]

    values = pl.DataFrame(as_shown(features.values, features.traits), names, orient="row")
    seen = overview(values, features.traits)
    sampling = _sampling(len(grouping.rows), len(points))
    return ProfilesResult(
        profiles=portraits.profiles,
        centres=pl.DataFrame(portraits.centres, names, orient="row"),
        assignments=portraits.assignments,
        values=values,
        operators=portraits.operators,
        candidates=grouping.candidates,
        evidence=grouping.evidence,
        map=map_runs(points, grouping.rows, grouping.labels, names),
        paper=grouping.paper,
        paper_sizes=grouping.paper_sizes,
        robust=grouping.robust,
        shortlist=shortlist,
        paths=paths,
        label=related,
        distributions=seen.distributions,
        correlations=seen.correlations,
        traits=features.traits,
        method=(how_scaled, *sampling),
        model=_model(names, scaling, portraits, grouping),
        settings=settings.model_dump(mode="json") | {"columns": names, "label": label},
        facts=(
            *profile_findings(portraits, grouping, settings.k),
            *sampling,
            *(
                finding
                for use in uses
                for finding in (use.facts if isinstance(use, Shortlist) else use.findings)
            ),
        ),
        omissions=_merged([*features.omissions, *(one for use in uses for one in use.omissions)]),
    )


def _operators(runs: pl.DataFrame) -> tuple[Ints, Resampled]:
    return owner_numbers(runs), "operators"


def _pairs(runs: pl.DataFrame) -> tuple[Ints, Resampled]:
    """An operator's runs of one task stay together, if that leaves enough to resample."""
    first = runs.select(pl.int_range(pl.len()).alias("row"), "operator", "task")
    pairs = first.select(pl.col("row").min().over("operator", "task")).to_series()
    if pairs.n_unique() < _FEWEST_PAIRS:
        return np.arange(runs.height), "runs"
    return pairs.to_numpy(), "operator–task pairs"


def _merged(omissions: Sequence[Omission]) -> tuple[Omission, ...]:
    """Name the same things once, with all the reasons."""
    reasons: dict[Omission, list[str]] = {}
    for omission in omissions:
        reasons.setdefault(replace(omission, reason="", code="incomplete"), []).append(
            omission.reason
        )
    return tuple(replace(one, reason=_in_one(why)) for one, why in reasons.items())


def _in_one(reasons: Sequence[str]) -> str:
    """Join reasons, giving a cause that they share only once."""
    effects, _, causes = zip(*(reason.partition(_BECAUSE) for reason in reasons), strict=True)
    if len(set(causes)) == 1 and causes[0]:
        return f"{' and '.join(effects)}{_BECAUSE}{causes[0]}"
    return ", and ".join(reasons)


def _sampling(fitted: int, runs: int) -> list[str]:
    if fitted == runs:
        return []
    return [
        f"The profiles were fitted to, and tested on, a random sample of {fitted:,} runs. "
        f"All {runs:,} were then placed in them."
    ]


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


def _model(
    names: list[str], scaling: Scaling, portraits: Portraits, grouping: Grouping
) -> ProfileModel:
    mixture = grouping.mixture
    described = portraits.profiles.select("profile", "name", "description", "size").to_dicts()
    return ProfileModel(
        version=1,
        verdict=grouping.evidence.verdict,
        columns=tuple(
            ModelColumn(name=name, offset=offset, span=span)
            for name, offset, span in zip(names, scaling.offset, scaling.span, strict=True)
        ),
        profiles=tuple(
            ModelProfile(
                **profile,
                centre=portraits.centres[row].tolist(),
                weight=mixture.weights[row],
                location=mixture.centres[row].tolist(),
                covariance=mixture.covariances[row].tolist(),
            )
            for row, profile in enumerate(described)
        ),
        tails=mixture.tails,
        background=mixture.background,
    )
