"""Describe the profiles: their centres and names, who is in them, and the runs on a map."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from praxigram.numerics.pca import principal_components
from praxigram.profiles.features import Features, is_ratio
from praxigram.profiles.grouping import Grouping
from praxigram.stats.arrays import Floats, Ints
from praxigram.study import RUN_KEYS, Finding, Measure
from praxigram.study.ordering import by_name

# How many standard deviations from the overall mean a centre must lie to be remarked on. It lies
# between Cohen's small and medium effects.
_NOTABLE = 0.4
_PHRASES_IN_A_NAME = 2
_MOST_IN_A_DESCRIPTION = 4
_AVERAGE = "near the average"


@dataclass(frozen=True)
class Contrasts:
    """How the profiles' centres differ from the average run. Strays take no part.

    Attributes
    ----------
    average
        The mean of each measure, as the centres are given.
    gaps
        (profiles, measures): each centre less the average, in standard deviations.
    named_after
        For each profile, the places of the measures that its name speaks of.
    order
        The places of all measures, from that which sets the profiles most apart.
    """

    average: Floats
    gaps: Floats
    named_after: tuple[tuple[int, ...], ...]
    order: tuple[int, ...]


@dataclass(frozen=True)
class Portraits:
    """The parts of the same names in `ProfilesResult`."""

    profiles: pl.DataFrame
    centres: pl.DataFrame
    contrasts: Contrasts
    assignments: pl.DataFrame
    operators: pl.DataFrame


def portray(features: Features, grouping: Grouping) -> Portraits:
    """Turn groups from 0 into profiles from 1, each with its size, centre and name."""
    values, measures, labels = features.values, features.measures, grouping.labels
    sizes = np.bincount(labels[labels >= 0])
    centres = np.array([values[labels == label].mean(axis=0) for label in range(len(sizes))])
    # One stray's wild value would otherwise make every profile look low on that measure.
    members = (labels >= 0)[:, None]
    mean, spread = values.mean(axis=0, where=members), values.std(axis=0, where=members)
    gaps = (centres - mean) / np.where(spread > 1e-12 * np.abs(mean), spread, np.inf)
    titles, named_after = name_profiles(gaps, measures)
    numbers, names = pl.Series("profile", np.arange(len(sizes)) + 1), pl.Series("name", titles)

    assignments = assignment_table(features.runs, numbers, names, labels).with_columns(
        firmness=grouping.firmness, nearest=grouping.nearest + 1
    )
    people = assignments.group_by("profile").agg(col("operator").drop_nulls().n_unique())
    separation = grouping.evidence.separation
    profiles = pl.DataFrame(
        {
            "profile": numbers,
            "name": names,
            "description": [
                str(_description(centre, mean, gap, measures))
                for centre, gap in zip(centres, gaps, strict=True)
            ],
            "size": sizes,
            "share": sizes / len(labels),
            "operators": people.drop_nulls().sort("profile")["operator"].cast(pl.Int64),
            "stability": grouping.evidence.stability,
            "separation": separation.gaps,
            "neighbour": separation.neighbours + 1,
        }
    )
    order = np.argsort(-(sizes @ gaps**2), kind="stable")
    average = features.shown(mean[None]).to_numpy()[0]
    return Portraits(
        profiles,
        features.shown(centres),
        Contrasts(average, gaps, named_after, tuple(order.tolist())),
        assignments,
        by_operator(assignments, numbers.to_list()),
    )


def name_profiles(
    gaps: Floats, measures: Sequence[Measure]
) -> tuple[list[str], tuple[tuple[int, ...], ...]]:
    """Name each profile by its most marked measures, with more of them where names would clash.

    Returns the names, and the places of the measures in each. `gaps` is as in `Contrasts`.
    """

    def name(row: int) -> str:
        phrases = (measures[at].high if gaps[row, at] > 0 else measures[at].low for at in used[row])
        return ", ".join(phrases) or _AVERAGE

    marked, rows = [_marked(gap) for gap in gaps], range(len(gaps))
    used = [places[:_PHRASES_IN_A_NAME] for places in marked]
    for length in range(_PHRASES_IN_A_NAME + 1, _MOST_IN_A_DESCRIPTION + 1):
        uses = Counter(map(name, rows))
        used = [used[row] if uses[name(row)] == 1 else marked[row][:length] for row in rows]
    names = list(map(name, rows))
    return [
        text[0].upper()
        + text[1:]
        + ("" if names.count(text) == 1 else f" ({names[:row].count(text) + 1})")
        for row, text in enumerate(names)
    ], tuple(used)


def _marked(gap: Floats) -> tuple[int, ...]:
    order = np.argsort(-np.abs(gap), kind="stable")
    return tuple(int(column) for column in order if abs(gap[column]) >= _NOTABLE)


def _description(centre: Floats, mean: Floats, gap: Floats, measures: Sequence[Measure]) -> Finding:
    """The measures in which one centre stands out."""
    marked = [
        {
            "title": measures[at].title,
            "value": 2 ** centre[at] if is_ratio(measures[at]) else centre[at],
            "mean": mean[at],
            "higher": gap[at] > 0,
            "ratio": is_ratio(measures[at]),
        }
        for at in _marked(gap)[:_MOST_IN_A_DESCRIPTION]
    ]
    if marked and measures[0].relative:
        return Finding("profiles.description_in_tasks", {"marked": marked})
    return Finding("profiles.description", {"marked": marked})


def assignment_table(
    runs: pl.DataFrame, numbers: pl.Series, names: pl.Series, labels: Ints
) -> pl.DataFrame:
    """Each run's keys and trial, with the number and name of its profile; empty for a stray."""
    index = pl.Series(labels).replace(-1, None)
    keys = [name for name in (*RUN_KEYS, "trial") if name in runs.columns]
    return runs.select(*keys, profile=numbers.gather(index), name=names.gather(index))


def by_operator(assignments: pl.DataFrame, profiles: list[int]) -> pl.DataFrame:
    """Count each operator's runs in each profile. With a tie they have no main profile."""
    counts = {f"profile_{number}": (col("profile") == number).sum() for number in profiles}
    most = pl.max_horizontal(*counts)
    alone = pl.sum_horizontal(col(name) == most for name in counts) == 1
    main = pl.coalesce(
        pl.when(col(f"profile_{number}") == most).then(number) for number in profiles
    )
    return (
        assignments.drop_nulls("operator")
        .group_by("operator")
        .agg(runs=pl.len(), **counts, strays=col("profile").null_count())
        .select(
            "operator",
            "runs",
            pl.when(alone & (most > 0)).then(main).alias("main_profile"),
            *counts,
            "strays",
        )
        .pipe(by_name, "operator")
    )


@dataclass(frozen=True)
class RunMap:
    """The first two principal components of the scaled measures, or the measures if just two.

    Attributes
    ----------
    points
        row (of the assignments), x, y. In a large table, only the sampled runs.
    loadings
        measure, x, y: how much each measure adds to each axis.
    shares
        The share of the variance along x and along y.
    """

    points: pl.DataFrame
    loadings: pl.DataFrame
    shares: tuple[float, float]


def map_runs(points: Floats, rows: Ints, labels: Ints, names: Sequence[str]) -> RunMap:
    """Map the given rows. Strays take no part in the axes, which one wild value would seize."""
    members = points[rows[labels[rows] >= 0]]
    components = principal_components(members)
    # A table of one measure gets a second axis on which nothing varies.
    axes = np.vstack([components.axes, np.zeros(len(names))])[:2]
    shares = np.append(components.variances / components.variances.sum(), 0)
    if len(names) == 2 and shares[1]:
        # Two measures fit the page as they are, and turning them would only hide their meaning.
        axes, shares = np.eye(2), members.var(axis=0) / members.var(axis=0).sum()
    x, y = ((points[rows] - components.mean) @ axes.T).T
    return RunMap(
        pl.DataFrame({"row": rows, "x": x, "y": y}),
        pl.DataFrame({"measure": names, "x": axes[0], "y": axes[1]}),
        (float(shares[0]), float(shares[1])),
    )
