"""Describe the profiles: their centres and names, and who is in them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from praxigram.numerics.mixture.fitting import FEWEST_POINTS
from praxigram.profiles.features import Features, is_ratio
from praxigram.profiles.grouping import Grouping
from praxigram.stats.arrays import Floats, Ints
from praxigram.study import RUN_KEYS, Finding, Measure, Priority
from praxigram.study.ordering import by_name

# How many standard deviations from the overall mean a centre must lie to be remarked on. It lies
# between Cohen's small and medium effects.
_NOTABLE = 0.4
_PHRASES_IN_A_NAME = 2
_MOST_IN_A_DESCRIPTION = 4
_AVERAGE = "near the average"
# A pile holds nearly all of a profile's runs, in a measure that is no mere rating.
_PILED, _FEWEST_LEVELS = 0.9, 12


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
    """The parts of the same names in `ProfilesResult`, and the profiles that are only piles."""

    profiles: pl.DataFrame
    centres: pl.DataFrame
    contrasts: Contrasts
    assignments: pl.DataFrame
    operators: pl.DataFrame
    piles: tuple[Finding, ...]


def portray(features: Features, grouping: Grouping) -> Portraits:
    """Turn groups from 0 into profiles from 1, each with its size, centre and name."""
    values, measures, labels = features.values, features.measures, grouping.labels
    sizes = np.bincount(labels[labels >= 0])
    # One stray's wild value would otherwise make every profile look low on that measure.
    mean = _known_mean(values[labels >= 0])
    spread = np.sqrt(_known_mean((values[labels >= 0] - mean) ** 2))
    centres = np.array([_known_mean(values[labels == label]) for label in range(len(sizes))])
    gaps = np.nan_to_num((centres - mean) / np.where(spread > 1e-12 * np.abs(mean), spread, np.inf))
    titles, named_after = name_profiles(gaps, measures)
    descriptions = [
        _description(centre, mean, gap, measures) for centre, gap in zip(centres, gaps, strict=True)
    ]
    if len(average := [row for row, places in enumerate(named_after) if not places]) > 1:
        standard = np.nan_to_num(
            (values[labels >= 0] - mean) / np.where(spread > 0, spread, np.inf)
        )
        for row, (high, low) in zip(average, _balances(standard, gaps[average]), strict=True):
            if high != low:
                pair = {"high": measures[high].title, "low": measures[low].title}
                titles[row] = str(Finding("profiles.balance_name", pair))
                descriptions[row] = Finding("profiles.balance", pair)
                named_after = (*named_after[:row], (high, low), *named_after[row + 1 :])
    piles = dict(_piles(features, labels, gaps))
    for row, pile in piles.items():
        titles[row] = str(Finding("profiles.pile_name", pile.values))
    numbers = pl.Series("profile", np.arange(len(sizes)) + 1)
    names = pl.Series("name", titles if len(sizes) > 1 else ["All runs"])

    assignments = assignment_table(features.runs, numbers, names, labels).with_columns(
        firmness=grouping.firmness, nearest=grouping.nearest + 1
    )
    people = assignments.group_by("profile").agg(col("operator").drop_nulls().n_unique())
    separation = grouping.evidence.separation
    profiles = pl.DataFrame(
        {
            "profile": numbers,
            "name": names,
            "description": list(map(str, descriptions)),
            "size": sizes,
            "share": sizes / len(labels),
            "operators": people.drop_nulls().sort("profile")["operator"].cast(pl.Int64),
            "stability": grouping.evidence.stability,
            "separation": separation.gaps,
            "neighbour": separation.neighbours + 1,
        }
    )
    if len(sizes) == 1:
        profiles = profiles.with_columns(
            pl.when(False).then(col("stability", "separation", "neighbour"))
        )
    order = np.argsort(-(sizes @ gaps**2), kind="stable")
    average = features.shown(mean[None]).to_numpy()[0]
    return Portraits(
        profiles,
        features.shown(centres),
        Contrasts(average, gaps, named_after, tuple(order.tolist())),
        assignments,
        by_operator(assignments, numbers.to_list()),
        tuple(piles.values()),
    )


def _balances(standard: Floats, gaps: Floats) -> list[tuple[int, int]]:
    """For each profile, the measures that are highest and lowest for what the others predict.

    Profiles that are average in every measure can still differ in how the measures balance.
    """
    correlations = standard.T @ standard / len(standard)
    precision = np.linalg.inv(correlations + np.eye(len(correlations)) / len(standard))
    partial = gaps @ precision / np.sqrt(np.diag(precision))
    return list(zip(partial.argmax(axis=1).tolist(), partial.argmin(axis=1).tolist(), strict=True))


def _known_mean(values: Floats) -> Floats:
    """Of each column, or NaN if it has no value."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0))


def _piles(features: Features, labels: Ints, gaps: Floats) -> Iterator[tuple[int, Finding]]:
    """The profiles whose most marked measure has one exact value in nearly all their runs."""
    for row, at in enumerate(np.abs(gaps).argmax(axis=1)):
        measure = features.measures[at]
        # A code for no answer is a value of the input, whatever the task made of it.
        column = features.runs[measure.name].cast(pl.Float64, strict=False)
        own = column.filter(labels == row).drop_nulls()
        if len(gaps) > 1 and len(own) >= FEWEST_POINTS and column.n_unique() >= _FEWEST_LEVELS:
            value = own.mode().min()
            if (runs := (own == value).sum()) >= _PILED * len(own):
                values = {"profile": row + 1, "title": measure.title, "value": value, "runs": runs}
                values["known"] = bool(measure.meaning)
                yield row, Finding("profiles.pile", values, priority=Priority.ANSWER)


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
