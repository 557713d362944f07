"""Simulated cohorts with planted groups."""

import numpy as np
import polars as pl

from praxigram.study import Study
from praxigram.study.traits import SEVEN_METRICS

SEVEN = [trait.name for trait in SEVEN_METRICS]


def three_groups(size=20, seed=0):
    """Runs that stand out in Agility, in Score or in Reflexes, with their true groups."""
    centres = np.full((3, 7), 0.3)
    centres[[0, 1, 2], [0, 2, 6]] = 0.8
    truth = np.repeat([0, 1, 2], [size + 10, size + 5, size])
    values = centres[truth] + np.random.default_rng(seed).normal(0, 0.03, (len(truth), 7))
    return as_runs(values), truth


def as_runs(values, names=SEVEN):
    table = pl.DataFrame(values, names[: values.shape[1]], orient="row")
    return table.select(pl.format("r{}", pl.int_range(pl.len())).alias("run"), pl.all())


def as_study(values):
    return Study(runs=as_runs(values))
