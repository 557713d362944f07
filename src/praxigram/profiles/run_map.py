"""The runs on a plane."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.pca import principal_components


@dataclass(frozen=True)
class RunMap:
    """The first two principal components of the scaled measures.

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
    components = principal_components(points[rows[labels[rows] >= 0]])
    # A table of one measure gets a second axis on which nothing varies.
    axes = np.vstack([components.axes, np.zeros(len(names))])[:2]
    shares = np.append(components.variances / components.variances.sum(), 0)
    x, y = ((points[rows] - components.mean) @ axes.T).T
    return RunMap(
        pl.DataFrame({"row": rows, "x": x, "y": y}),
        pl.DataFrame({"measure": names, "x": axes[0], "y": axes[1]}),
        (float(shares[0]), float(shares[1])),
    )
