"""Which quantities really go together.

A mode can mix two quantities that have nothing to do with each other, above all when scaling has
made their variances alike. So each pair is tested by itself.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl
from scipy.special import stdtrit

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.shapes.examples import Clusters, Covariate

FEWEST_CLUSTERS = 5
_RISK = 0.05
_FEWEST_INDEPENDENT = 20
_MOST_MOMENTS = 2000
_ALMOST_ONE = 1 - 1e-12
_SCHEMA = {
    "first": pl.String,
    "second": pl.String,
    "correlation": pl.Float64,
    "low": pl.Float64,
    "high": pl.Float64,
}


def find_links(
    quantities: Sequence[Covariate], changes: Sequence[Covariate], clusters: Clusters
) -> pl.DataFrame:
    """Correlate the quantities with one another, and with each change of shape.

    Returns
    -------
    first, second, Spearman's correlation, low, high, and whether the link is `supported`. The
    intervals come from leaving out each batch in turn (the jackknife, on Fisher's z, with
    Student's t), and are widened to hold together at 95% (Bonferroni). They are null where the
    data is too little to tell.
    """
    ranks = {one.name: _ranks(one.values) for one in (*quantities, *changes)}
    pairs = [*combinations(quantities, 2), *((a, b) for a in quantities for b in changes)]
    rows = []
    for first, second in pairs:
        a, b = ranks[first.name], ranks[second.name]
        correlation = float(np.clip(np.mean(a * b), -1, 1))
        hopeless = clusters.of_time and (
            first.per_run or second.per_run or _independent_moments(a, b) < _FEWEST_INDEPENDENT
        )
        ends = None if hopeless else _interval(a, b, clusters.numbers, _RISK / len(pairs))
        rows.append((first.name, second.name, correlation, *(ends or (None, None))))
    links = pl.DataFrame(rows, _SCHEMA, orient="row")
    return links.with_columns(supported=(pl.col("low") * pl.col("high") > 0).fill_null(False))


def mean_interval(values: Floats, chosen: Bools, clusters: Clusters) -> tuple[float, float] | None:
    """The 95% jackknife interval of the chosen values' mean, or None if they are too few."""
    values, batch = values[chosen], np.unique(clusters.numbers[chosen], return_inverse=True)[1]
    sizes = np.bincount(batch)
    if len(sizes) < FEWEST_CLUSTERS:
        return None
    if clusters.of_time and np.ptp(values):
        ranks = _ranks(values)
        if _independent_moments(ranks, ranks) < _FEWEST_INDEPENDENT:
            return None
    without = (values.sum() - np.bincount(batch, values)) / (len(values) - sizes)
    reach = stdtrit(len(sizes) - 1, 1 - _RISK / 2) * np.sqrt((len(sizes) - 1) * without.var())
    return float(values.mean() - reach), float(values.mean() + reach)


def _ranks(values: Floats) -> Floats:
    ranks = pl.Series(values).rank().to_numpy()
    return np.asarray((ranks - ranks.mean()) / ranks.std())


def _interval(a: Floats, b: Floats, batch: Ints, risk: float) -> tuple[float, float] | None:
    sizes = np.bincount(batch)
    count = len(sizes)
    if count < FEWEST_CLUSTERS:
        return None
    mean_a, mean_b, aa, bb, ab = (
        (values.sum() - np.bincount(batch, values)) / (len(a) - sizes)
        for values in (a, b, a * a, b * b, a * b)
    )
    spread = (aa - mean_a**2) * (bb - mean_b**2)
    if spread.min() < 1e-9:
        return None
    without = _fisher((ab - mean_a * mean_b) / np.sqrt(spread))
    # A few examples can fall in the same order by luck, and then leaving one out changes nothing.
    error = max(np.sqrt((count - 1) * without.var()), 1 / np.sqrt(len(a) - 3))
    reach = stdtrit(count - 1, 1 - risk / 2) * error
    limit = 1 - 1 / len(a)
    middle = np.arctanh(np.clip(np.mean(a * b), -limit, limit))
    correlation = float(np.clip(np.mean(a * b), -1, 1))
    return min(np.tanh(middle - reach), correlation), max(np.tanh(middle + reach), correlation)


def _fisher(correlations: Floats) -> Floats:
    return np.arctanh(np.clip(correlations, -_ALMOST_ONE, _ALMOST_ONE))


def _independent_moments(a: Floats, b: Floats) -> float:
    """How many independent pairs two slowly changing series are worth (Bartlett's formula)."""
    step = -(-len(a) // _MOST_MOMENTS)
    a, b = a[::step], b[::step]
    memory = np.correlate(a, a, "full") @ np.correlate(b, b, "full") / len(a) ** 2
    return len(a) / max(float(memory), 1)
