"""Simulated cohorts with planted groups."""

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score

from praxigram.study import Study
from praxigram.study.measure import SEVEN_METRICS

SEVEN = [trait.name for trait in SEVEN_METRICS]


def three_groups(size=20, seed=0):
    """Runs that stand out in Agility, in Score or in Reflexes, with their true groups."""
    centres = np.full((3, 7), 0.3)
    centres[[0, 1, 2], [0, 2, 6]] = 0.8
    truth = np.repeat([0, 1, 2], [size + 10, size + 5, size])
    values = centres[truth] + np.random.default_rng(seed).normal(0, 0.03, (len(truth), 7))
    return as_runs(values), truth


def planted(rng, *, spread=0.06, strays=0, scatter=None, runs=150):
    """Runs around 3 to 7 random centres, then strays spread evenly, whose true group is -1.

    `scatter` gives the runs' offsets from their centres, in place of normal ones of `spread`.
    """
    k = rng.integers(3, 8)
    centres = rng.uniform(0.15, 0.85, (k, 7))
    truth = rng.choice(k, runs - strays, p=rng.dirichlet([6] * k))
    offsets = scatter(rng, truth) if scatter else rng.normal(0, spread, (len(truth), 7))
    values = np.vstack([np.clip(centres[truth] + offsets, 0, 1), rng.random((strays, 7))])
    return values, np.concatenate([truth, np.full(strays, -1)])


def elongated(rng, truth):
    """Each group five times as long, in a direction of its own, as it is wide."""
    axes = rng.normal(size=(truth.max() + 1, 7))
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    return rng.normal(0, 0.04, (len(truth), 7)) + axes[truth] * rng.normal(0, 0.2, (len(truth), 1))


def heavy_tailed(rng, truth):
    """Student's t with 3 degrees of freedom in each measure."""
    return 0.06 * rng.standard_t(3, (len(truth), 7))


def recovery(truth, profiles):
    """The adjusted Rand index over the planted runs. One set apart is a group of its own."""
    found = profiles.fill_null(-pl.Series(np.arange(len(profiles)))).to_numpy()
    return adjusted_rand_score(truth[truth >= 0], found[truth >= 0])


def as_runs(values, names=SEVEN):
    table = pl.DataFrame(values, names[: values.shape[1]], orient="row").fill_nan(None)
    return table.select(pl.format("r{}", pl.int_range(pl.len())).alias("run"), pl.all())


def as_study(values):
    return Study(runs=as_runs(values))


def labelled_table(path):
    """The runs of a CSV file without its column `truth`, and that column numbered from 0."""
    table = pl.read_csv(path, infer_schema_length=None)
    return table.drop("truth"), table["truth"].rank("dense").cast(pl.Int64).to_numpy() - 1


def without_cells(runs, share, seed=0):
    """The runs with this share of their measures removed at random. Each keeps at least one."""
    values, rng = runs.drop("run").to_numpy().astype(float), np.random.default_rng(seed)
    gaps = rng.random(values.shape) < share
    gaps[gaps.all(axis=1), rng.integers(values.shape[1])] = False
    return as_runs(np.where(gaps, np.nan, values), runs.columns[1:]).with_columns(runs["run"])


def skewed_and_wide(seed=0):
    """Runs of three kinds in 22 skewed measures, with their true groups."""
    kind = np.arange(90) % 3
    logs = 2 * np.eye(3)[kind][:, np.arange(22) % 3] + np.random.default_rng(seed).normal(
        0, 0.5, (90, 22)
    )
    return as_runs(np.exp(logs), [f"m{column}" for column in range(22)]), kind
