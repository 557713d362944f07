"""The runs on a plane."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.pca import principal_components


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
