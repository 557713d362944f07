"""Describe the profiles that a partition makes, and the operators in them."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from praxigram.numerics.arrays import Floats, Ints
from praxigram.profiles.features import Features
from praxigram.profiles.grouping import Grouping
from praxigram.profiles.naming import describe_profile, name_profiles
from praxigram.profiles.within.measures import as_shown
from praxigram.study import RUN_KEYS
from praxigram.study.ordering import by_name


@dataclass(frozen=True)
class Portraits:
    """The tables of the same names in `ProfilesResult`, with the centres as an array."""

    profiles: pl.DataFrame
    centres: Floats
    assignments: pl.DataFrame
    operators: pl.DataFrame


def portray(features: Features, grouping: Grouping) -> Portraits:
    """Turn groups from 0 into profiles from 1, each with its size, centre and name."""
    values, traits, labels = features.values, features.traits, grouping.labels
    sizes = np.bincount(labels[labels >= 0])
    centres = np.array([values[labels == label].mean(axis=0) for label in range(len(sizes))])
    # One stray's wild value would otherwise make every profile look low on that measure.
    members = (labels >= 0)[:, None]
    mean, spread = values.mean(axis=0, where=members), values.std(axis=0, where=members)
    gaps = (centres - mean) / np.where(spread > 1e-12 * np.abs(mean), spread, np.inf)
    numbers = pl.Series("profile", np.arange(len(sizes)) + 1)
    names = pl.Series("name", name_profiles(gaps, traits))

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
                describe_profile(centre, mean, gap, traits)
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
    return Portraits(
        profiles,
        as_shown(centres, traits),
        assignments,
        by_operator(assignments, numbers.to_list()),
    )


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
