"""Describe the profiles that a partition makes, and the operators in them."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from praxigram.numerics.arrays import Floats, Ints
from praxigram.profiles.features import Features
from praxigram.profiles.naming import describe_profile, name_profiles
from praxigram.study import RUN_KEYS


@dataclass(frozen=True)
class Portraits:
    """The tables of the same names in `ProfilesResult`, with the centres as an array."""

    profiles: pl.DataFrame
    centres: Floats
    assignments: pl.DataFrame
    operators: pl.DataFrame


def largest_first(labels: Ints) -> Ints:
    """Renumber clusters by falling size.

    >>> largest_first(np.array([0, 1, 1]))
    array([1, 0, 0])
    """
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def portray(features: Features, labels: Ints) -> Portraits:
    """Turn labels from 0 into profiles from 1, each with its size, centre and name."""
    values, traits = features.values, features.traits
    sizes = np.bincount(labels)
    centres = np.array([values[labels == label].mean(axis=0) for label in range(len(sizes))])
    mean = values.mean(axis=0)
    gaps = (centres - mean) / values.std(axis=0)
    names = pl.Series("name", name_profiles(gaps, traits))

    keys = [name for name in (*RUN_KEYS, "trial") if name in features.runs.columns]
    assignments = features.runs.select(
        *keys, pl.Series("profile", labels + 1), names.gather(labels)
    )
    people = assignments.group_by("profile").agg(col("operator").drop_nulls().n_unique())
    profiles = pl.DataFrame(
        {
            "profile": np.arange(len(sizes)) + 1,
            "name": names,
            "description": [
                describe_profile(centre, mean, gap, traits)
                for centre, gap in zip(centres, gaps, strict=True)
            ],
            "size": sizes,
            "share": sizes / len(labels),
            "operators": people.sort("profile")["operator"].cast(pl.Int64),
        }
    )
    return Portraits(profiles, centres, assignments, by_operator(assignments, len(sizes)))


def by_operator(assignments: pl.DataFrame, profiles: int) -> pl.DataFrame:
    """Count each operator's runs in each profile. With a tie they have no main profile."""
    counts = {f"profile_{p}": (col("profile") == p).sum() for p in range(1, profiles + 1)}
    tally = pl.concat_list(*counts)
    most = pl.max_horizontal(*counts)
    alone = pl.sum_horizontal(col(name) == most for name in counts) == 1
    return (
        assignments.drop_nulls("operator")
        .group_by("operator")
        .agg(runs=pl.len(), **counts)
        .select(
            "operator",
            "runs",
            pl.when(alone & (most > 0)).then(tally.list.arg_max() + 1).alias("main_profile"),
            *counts,
        )
        .sort("operator")
    )
