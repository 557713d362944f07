"""The main dimensions on which runs differ, and the runs on a map."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import scipy

from praxigram.numerics.pca import principal_components
from praxigram.stats.arrays import Floats, Ints, mid_ranks
from praxigram.study import Finding, Measure, Priority

MOST_DIMENSIONS = 5

# The 95th percentile of the Tracy-Widom law, which the largest eigenvalue of noise follows.
_TRACY_WIDOM = 0.98
# The usual bound in factor analysis for a loading that helps to name a dimension.
_SALIENT = 0.4
_MOST_NAMED = 4


@dataclass(frozen=True)
class Dimensions:
    """The principal components of the measures' normal scores that exceed chance, if any.

    Attributes
    ----------
    shares
        The share of the variation along each.
    loadings
        (dimensions, measures): the correlation of each measure with each.
    scores
        (runs, dimensions), in standard deviations. A gap counts as the median.
    """

    shares: Floats
    loadings: Floats
    scores: Floats

    def table(self, names: Sequence[str]) -> pl.DataFrame:
        """dimension (from 1), share, measure and loading."""
        count = len(self.shares)
        return pl.DataFrame(
            {
                "dimension": np.repeat(np.arange(count) + 1, len(names)),
                "share": np.repeat(self.shares, len(names)),
                "measure": pl.Series(list(names) * count, dtype=pl.String),
                "loading": self.loadings.ravel(),
            }
        )

    def facts(self, measures: Sequence[Measure]) -> list[Finding]:
        """Each dimension by the measures that load most on it, or that there is none."""
        if len(measures) < 2:
            return []
        facts = []
        for place, (share, loadings) in enumerate(zip(self.shares, self.loadings, strict=True)):
            order = np.argsort(-np.abs(loadings), kind="stable")
            salient = order[: max(int((np.abs(loadings) >= _SALIENT).sum()), 1)]
            values = {
                "number": place + 1,
                "share": share,
                "higher": [measures[at].title for at in salient[:_MOST_NAMED] if loadings[at] > 0],
                "lower": [measures[at].title for at in salient[:_MOST_NAMED] if loadings[at] < 0],
                "more": len(salient[_MOST_NAMED:]),
            }
            priority = Priority.DETAIL if place > 1 else Priority.ANSWER
            facts.append(Finding("profiles.dimension", values, priority=priority))
        return facts or [Finding("profiles.no_dimension", priority=Priority.ANSWER)]


def main_dimensions(values: Floats, independent: float) -> Dimensions:
    """Find them in values (runs, measures), which amount to so many `independent` runs.

    Normal scores keep skew and wild values from making a dimension. Each eigenvalue in turn is
    tested at 5% against the largest that noise of the remaining variance gives (Johnstone, 2001).
    """
    ranks = np.column_stack([mid_ranks(column) for column in values.T])
    scores = np.nan_to_num(scipy.special.ndtri((ranks + 0.5) / (~np.isnan(values)).sum(axis=0)))
    scores -= scores.mean(axis=0)
    scores /= np.maximum(scores.std(axis=0), 1e-12)
    variances, axes = np.linalg.eigh(scores.T @ scores / len(scores))
    variances, axes, d = variances[::-1], axes.T[::-1], values.shape[1]
    count = 0
    while count < min(MOST_DIMENSIONS, d - 1, independent / 2 - 1):
        rows, columns = math.sqrt(independent - count - 1), math.sqrt(d - count)
        edge = (rows + columns) ** 2 + _TRACY_WIDOM * (rows + columns) * (
            1 / rows + 1 / columns
        ) ** (1 / 3)
        if variances[count] <= max(edge / rows**2 * variances[count:].mean(), 1):
            break
        count += 1
    axes, lengths = axes[:count], np.sqrt(variances[:count])
    axes = axes * np.sign(axes[np.arange(count), np.abs(axes).argmax(axis=1)])[:, None]
    return Dimensions(lengths**2 / d, axes * lengths[:, None], scores @ axes.T / lengths)


@dataclass(frozen=True)
class RunMap:
    """The first two principal components of the scaled measures, or the measures if just two.

    Attributes
    ----------
    points
        row (of the assignments), x, y. In a large table, only the sampled runs. A gap counts as
        the median.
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
    points = points[rows]
    points = np.where(np.isnan(points), np.nan_to_num(np.nanmedian(points, axis=0)), points)
    members = points[labels[rows] >= 0]
    components = principal_components(members)
    # A table of one measure gets a second axis on which nothing varies.
    axes = np.vstack([components.axes, np.zeros(len(names))])[:2]
    shares = np.append(components.variances / components.variances.sum(), 0)
    if len(names) == 2 and shares[1]:
        # Two measures fit the page as they are, and turning them would only hide their meaning.
        axes, shares = np.eye(2), members.var(axis=0) / members.var(axis=0).sum()
    x, y = ((points - components.mean) @ axes.T).T
    return RunMap(
        pl.DataFrame({"row": rows, "x": x, "y": y}),
        pl.DataFrame({"measure": names, "x": axes[0], "y": axes[1]}),
        (float(shares[0]), float(shares[1])),
    )
