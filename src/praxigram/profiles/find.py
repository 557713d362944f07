"""From the measures of some runs to their profiles."""

from dataclasses import replace
from typing import Unpack, cast

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from praxigram.errors import InputError
from praxigram.estimates import Overall
from praxigram.numerics.parallel import on_threads
from praxigram.numerics.scaling import Scaling
from praxigram.profiles import findings
from praxigram.profiles.dimensions import main_dimensions, map_runs
from praxigram.profiles.evidence import Units, noun_for
from praxigram.profiles.features import (
    Features,
    choose_features,
    choose_scaling,
    named_measures,
    owner_numbers,
)
from praxigram.profiles.grouping import Grouping, group_points
from praxigram.profiles.markers import find_markers
from praxigram.profiles.model import (
    ModelColumn,
    ModelComponent,
    ModelLogarithm,
    ModelProfile,
    ModelProjection,
    ProfileModel,
)
from praxigram.profiles.outside_label import label_column, relate_label
from praxigram.profiles.paths import trace_paths
from praxigram.profiles.portraits import Portraits, portray
from praxigram.profiles.result import ProfilesResult
from praxigram.profiles.settings import PAPER_K, ProfileOptions, ProfileSettings
from praxigram.profiles.shortlist import Shortlist, draw_shortlist
from praxigram.profiles.within_tasks import ASPECTS, Basis, Yardstick, compare_runs
from praxigram.study import RUN_KEYS, Measures
from praxigram.study.options import checked
from praxigram.study.overview import overview
from praxigram.wording import counted

_FEWEST_PAIRS = 20


def profile_measures(
    measures: Measures, *, overall: Overall | None = None, **options: Unpack[ProfileOptions]
) -> ProfilesResult:
    """Find, test and describe the profiles of some runs.

    Measures whose basis is scores, skill features or recordings are compared within tasks.
    `praxigram.find_profiles` describes the options, and starts from a study.

    Parameters
    ----------
    overall
        The class's overall score, which is then the shortlist's default merit.
    """
    relative = measures.basis in ASPECTS
    settings = checked(ProfileSettings, options, source="The profile options")
    algorithms = settings.candidate_algorithms
    if relative and settings.selection == "paper" and settings.k is None:
        # Three profiles at least is the paper's rule for its own metrics, and no fact about these.
        settings = settings.model_copy(update={"k": (2, *PAPER_K)})
    _require_runs(measures.runs.height, min(settings.candidate_ks), "")
    label, named = label_column(measures, settings.label, settings.columns), bool(settings.columns)
    chosen = named_measures(measures, settings.columns) if settings.columns else measures
    features, yardsticks = (
        compare_runs(chosen, named=named, label=label)
        if relative
        else (choose_features(chosen, named=named, label=label), [])
    )
    _require_variety(features, settings)
    scaling, how_scaled = choose_scaling(features, settings.scale)
    shortlist = _shortlist(measures, features, scaling, settings, overall)
    points = scaling.apply(features.values)
    units = _sampling_units(features.runs, by_pairs=measures.basis == "scores")
    # The matrices are small, and BLAS's threads would spend more time waiting than working.
    with threadpool_limits(1, user_api="blas"), on_threads(settings.jobs):
        grouping = group_points(points, features.runs, units, settings)
    portraits = portray(features, grouping)
    assignments, noun = portraits.assignments, noun_for(grouping.evidence.verdict)
    divided = portraits.profiles.height > 1
    # Without trials, an agent's runs are no sequence, as a person's rows in a table are.
    in_order = not relative or ("trial" in assignments.columns and assignments["trial"].count())
    paths = trace_paths(assignments, noun, settings.seed) if in_order and divided else None
    related = relate_label(assignments, features.runs[label], noun) if label and divided else None
    markers = find_markers(features, label)
    uses = [use for use in (related, markers, paths, shortlist) if use]
    independent = units.of(np.arange(len(points))).weights(points).sum()
    dimensions = main_dimensions(features.values, independent)

    values = features.shown(features.values)
    seen = overview(values, features.measures)
    sampling = findings.sampling(len(grouping.rows), len(points))
    facts = [
        *findings.profile_findings(features, portraits, grouping, settings.ks),
        *(() if divided else dimensions.facts(features.measures)),
        *findings.gap_findings(features.values),
        *sampling,
        *(fact for use in uses for fact in use.facts),
    ]
    if measures.basis == "runs":
        # Any other analysis that gave the measures has said what they are, and which are redundant.
        facts += [*seen.facts, *(() if named else findings.column_advice(features, label))]
    return ProfilesResult(
        profiles=portraits.profiles,
        centres=portraits.centres,
        contrasts=portraits.contrasts,
        assignments=assignments,
        values=values,
        operators=portraits.operators,
        evidence=grouping.evidence,
        map=map_runs(points, grouping.rows, grouping.labels, features.names),
        paper=grouping.paper,
        mixtures=grouping.mixtures,
        dimensions=dimensions,
        markers=markers,
        shortlist=shortlist,
        paths=paths,
        label=related,
        distributions=seen.distributions,
        correlations=seen.correlations,
        measures=features.measures,
        method=(
            *findings.comparison(features),
            how_scaled,
            *findings.preparation(features, grouping),
            *sampling,
        ),
        model=_model(measures, features.names, yardsticks, scaling, portraits, grouping),
        basis=measures.basis if relative else "",
        settings=settings.model_dump(mode="json")
        | {"columns": features.names, "label": label, "k": list(settings.ks)}
        | {"algorithms": algorithms if grouping.paper.wanted else None},
        facts=tuple(facts),
        omissions=(*features.omissions, *(one for use in uses for one in use.omissions)),
    )


def _shortlist(
    measures: Measures,
    features: Features,
    scaling: Scaling,
    settings: ProfileSettings,
    overall: Overall | None,
) -> Shortlist | None:
    """From scores or skill features only on request, since other analyses rank those operators."""
    if features.measures[0].relative:
        if settings.ideal or settings.require:
            raise InputError(
                "These measures are relative to each task, so a fixed value in --ideal or "
                "--require would not mean what it says. Use --criteria, or give a table of runs."
            )
        if not (settings.criteria or settings.shortlist):
            return None
        runs = features.runs.select(RUN_KEYS).hstack(features.shown(features.values))
        measures = replace(measures, runs=runs, described=features.measures)
    elif measures.basis == "runs":
        measures = measures.choose(name for name in features.names if name != "trial")
    # A criterion that the user chose must count, however much the other measures repeat it.
    ranking = choose_scaling(features, "auto")[0] if settings.scale == "entropy" else scaling
    return draw_shortlist(
        measures,
        overall=overall,
        criteria=settings.criteria,
        ideal=settings.ideal,
        require=settings.require,
        last=settings.last,
        places=settings.shortlist,
        spans=dict(zip(features.names, ranking.span, strict=True)),
        seed=settings.seed,
    )


def _sampling_units(runs: pl.DataFrame, *, by_pairs: bool) -> Units:
    """Number the runs that stand or fall together.

    A benchmark's agents are a fixed few, so there chance lies in how each met each task.
    """
    if not by_pairs:
        return Units(owner_numbers(runs), "operators")
    first = runs.select(pl.int_range(pl.len()).alias("row"), "operator", "task")
    pairs = first.select(pl.col("row").min().over("operator", "task")).to_series()
    if pairs.n_unique() < _FEWEST_PAIRS:
        return Units(np.arange(runs.height), "runs")
    return Units(pairs.to_numpy(), "operator–task pairs")


def _require_runs(runs: int, fewest_profiles: int, which: str) -> None:
    if runs < 2 * fewest_profiles:
        raise InputError(
            f"Too few runs to find profiles: {runs}{which}, where {fewest_profiles} profiles "
            f"need at least {2 * fewest_profiles}. Add more runs."
        )


def _require_variety(features: Features, settings: ProfileSettings) -> None:
    values, fewest_profiles = features.values, min(settings.candidate_ks)
    if settings.selection == "paper":
        values = values[~np.isnan(values).any(axis=1)]
        _require_runs(len(values), fewest_profiles, " with no missing value")
    _require_runs(len(values), fewest_profiles, " with a measure")
    distinct = pl.DataFrame(np.ascontiguousarray(values), orient="row").n_unique()
    if distinct < fewest_profiles:
        raise InputError(
            f"Apart from duplicates the table has {counted(distinct, 'distinct run')}, too few "
            f"for {fewest_profiles} profiles. Add runs or measures that differ."
        )


def _model(
    measures: Measures,
    names: list[str],
    yardsticks: list[Yardstick],
    scaling: Scaling,
    portraits: Portraits,
    grouping: Grouping,
) -> ProfileModel:
    mixture, transform = grouping.mixture, grouping.transform
    components = [
        ModelComponent(weight=weight, location=centre.tolist(), covariance=covariance.tolist())
        for weight, centre, covariance in zip(
            mixture.weights, mixture.centres, mixture.covariances, strict=True
        )
    ]
    profiles = []
    described = portraits.profiles.select("profile", "name", "description", "size").to_dicts()
    for row, profile in enumerate(described):
        first, *merged = (components[at] for at in np.flatnonzero(mixture.groups == row))
        centre = portraits.centres.row(row)
        profiles.append(ModelProfile(**profile, **dict(first), centre=centre, merged=tuple(merged)))
    logarithms = [
        ModelLogarithm(start=start, curvature=curvature, stretch=stretch) if curvature else None
        for start, curvature, stretch in zip(
            transform.start, transform.curvature, transform.stretch, strict=True
        )
    ]
    projection = None
    if transform.axes is not None and transform.mean is not None:
        projection = ModelProjection(mean=transform.mean.tolist(), axes=transform.axes.tolist())
    return ProfileModel(
        verdict=grouping.evidence.verdict,
        simulated=measures.study.simulated,
        columns=tuple(
            ModelColumn(name=name, offset=offset, span=span, logarithm=logarithm)
            for name, offset, span, logarithm in zip(
                names, scaling.offset, scaling.span, logarithms, strict=True
            )
        ),
        profiles=tuple(profiles),
        tails=mixture.tails,
        background=mixture.background,
        basis=cast("Basis", measures.basis) if yardsticks else None,
        within_tasks=tuple(yardsticks),
        projection=projection,
    )
