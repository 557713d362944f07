"""Which covariates are correlated, with intervals from a jackknife over clusters.

A mode can mix two covariates that have nothing to do with each other, above all when scaling has
made their variances alike. So each pair is tested by itself.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl
from polars import col

from praxigram.shapes.examples import Clusters, Covariate
from praxigram.stats.arrays import Bools, Floats, Ints, codes, group_means
from praxigram.stats.inference import LEVEL, Estimate, clustered_mean, jackknife, left_out_means

FEWEST_CLUSTERS = 5
NEGLIGIBLE = 0.2
"""The bound of equivalence for a correlation: 4% of the variance. It was set by judgement."""

_MIN_EFFECTIVE_SIZE = 20
# Independent moments in a block of time, for a mean. It was set on the calibration benchmark.
_BLOCK_SIZE = 10
_MOST_MOMENTS = 2000
_ALMOST_ONE = 1 - 1e-12
_SCHEMA = {"first": str, "second": str, "correlation": float, "low": float, "high": float}


def find_links(
    covariates: Sequence[Covariate], changes: Sequence[Covariate], clusters: Clusters
) -> pl.DataFrame:
    """Correlate the covariates with one another, and with each change of shape.

    Returns
    -------
    first, second, Spearman's correlation, low, high, and whether the link is `supported` (its
    interval leaves out 0) and `negligible` (it lies within `NEGLIGIBLE` of 0). The intervals are
    on Fisher's z, and hold simultaneously at 95%. They are null where the data is too little.
    """
    pairs = [*combinations(covariates, 2), *((a, b) for a in covariates for b in changes)]
    rows = []
    for first, second in pairs:
        correlation = float(np.clip(np.mean(first.ranks * second.ranks), -1, 1))
        ends: Sequence[float | None] = (None, None)
        if estimates := _estimates(first, second, clusters):
            sides = np.array([-1, 1])
            bounds = np.tanh([z.value + sides * z.margin(LEVEL / len(pairs)) for z in estimates])
            ends = bounds.min(initial=correlation), bounds.max(initial=correlation)
        rows.append((first.name, second.name, correlation, *ends))
    return pl.DataFrame(rows, _SCHEMA, orient="row").with_columns(
        supported=(col("low") * col("high") > 0).fill_null(False),
        negligible=(pl.max_horizontal(-col("low"), "high") < NEGLIGIBLE).fill_null(False),
    )


def _estimates(first: Covariate, second: Covariate, clusters: Clusters) -> list[Estimate]:
    """The estimates that a link's interval must span, or none if it cannot be tested.

    Blocks of time cannot show how runs differ, and a few runs may line up by chance. So there the
    interval also spans that of the correlation within runs.
    """
    series = [(first.ranks, second.ranks)]
    if (runs := clusters.runs) is not None:
        if first.per_run or second.per_run or _effective_size(*series[0]) < _MIN_EFFECTIVE_SIZE:
            return []
        if runs.any():
            a, b = (ranks - group_means(ranks, runs)[runs] for ranks in series[0])
            if min(a.std(), b.std()) < 1e-9:
                return []
            series.append((a / a.std(), b / b.std()))
    estimates = [z for a, b in series if (z := _fisher_z(a, b, clusters.numbers))]
    return estimates if len(estimates) == len(series) else []


def clusters_of_mean(values: Floats, chosen: Bools, clusters: Clusters) -> Clusters | None:
    """The clusters for a jackknife of the chosen values' mean, or None if they are too few."""
    if clusters.runs is None:
        own = Clusters(codes(clusters.numbers[chosen]), clusters.noun)
        return own if own.count >= FEWEST_CLUSTERS else None
    if (runs := Clusters(codes(clusters.runs[chosen]), "run")).count > 1:
        return runs
    ranks = Covariate("", values[chosen]).ranks
    if (size := _effective_size(ranks, ranks)) < _MIN_EFFECTIVE_SIZE:
        return None
    blocks = min(int(size / _BLOCK_SIZE), clusters.count)
    return Clusters(np.arange(len(ranks)) * blocks // len(ranks), clusters.noun)


def mean_over_clusters(values: Floats, clusters: Clusters) -> Estimate:
    """The mean and its jackknife error, with Kish's effective number of unequal clusters."""
    mean = clustered_mean(values, clusters.numbers)
    effective = len(values) ** 2 / (np.bincount(clusters.numbers) ** 2.0).sum()
    return Estimate.of(mean.value, mean.error, max(effective - 1, 1))


def _fisher_z(a: Floats, b: Floats, cluster: Ints) -> Estimate | None:
    """The correlation of two standardised series, on Fisher's scale."""
    if cluster.max() + 1 < FEWEST_CLUSTERS:
        return None
    mean_a, mean_b, aa, bb, ab = (left_out_means(v, cluster) for v in (a, b, a * a, b * b, a * b))
    variances = (aa - mean_a**2) * (bb - mean_b**2)
    if variances.min() < 1e-9:
        return None
    left_out = np.clip((ab - mean_a * mean_b) / np.sqrt(variances), -_ALMOST_ONE, _ALMOST_ONE)
    limit = 1 - 1 / len(a)
    z = jackknife(np.arctanh(np.clip(np.mean(a * b), -limit, limit)), np.arctanh(left_out))
    # A few examples can fall in the same order by luck, and then leaving one out changes nothing.
    return Estimate.of(z.value, np.maximum(z.error, 1 / np.sqrt(len(a) - 3)), z.df)


def _effective_size(a: Floats, b: Floats) -> float:
    """How many independent pairs two autocorrelated series are worth (Bartlett's formula)."""
    step = -(-len(a) // _MOST_MOMENTS)
    a, b = a[::step], b[::step]
    inflation = np.correlate(a, a, "full") @ np.correlate(b, b, "full") / len(a) ** 2
    return len(a) / max(float(inflation), 1)
