"""Name touches by the hotspots that they cluster around."""

import numpy as np
import polars as pl
import scipy
from scipy.special import entr

from praxigram.stats.arrays import Floats, Ints

# The distances tried for linking two touches, as shares of the touched area's diagonal.
_REACHES = np.geomspace(0.01, 0.25, 29)
_CELLS = 1000
# Two groupings count as the same if their entropies, in nats, differ by less than this.
_SAME = 0.05


def name_hotspots(steps: pl.DataFrame) -> pl.DataFrame:
    """Give each touch that has a position but no `step` the name and centre of its hotspot.

    Each task's touches are clustered apart. Names run hotspot-1, hotspot-2, ... from left to
    right, passing over any that the task already uses. The rows keep their order.

    >>> touches = pl.DataFrame({"task": "t", "x": [90.0, 10, 91, 11], "y": [5.0, 5, 5, 5]})
    >>> name_hotspots(touches).select("step", "x").rows()[:2]
    [('hotspot-2', 90.5), ('hotspot-1', 10.5)]
    """
    if "step" not in steps.columns:
        steps = steps.with_columns(step=pl.lit(None, pl.String))
    if not steps["step"].null_count() or not {"x", "y"} <= set(steps.columns):
        return steps
    rows = steps.select("task", "step", "x", "y").with_row_index("row")
    named = pl.concat(map(_named, rows.partition_by("task"))).sort("row")
    return steps.with_columns(named.select("step", "x", "y").get_columns())


def _named(task: pl.DataFrame) -> pl.DataFrame:
    unnamed = pl.col("step").is_null() & pl.col("x").is_not_null() & pl.col("y").is_not_null()
    touches = task.filter(unnamed)
    if touches.is_empty():
        return task
    centred = touches.with_columns(
        spot=cluster_touches(touches.select("x", "y").to_numpy())
    ).with_columns(pl.col("x", "y").median().over("spot"))
    rank = centred.select(pl.struct("x", "y").rank("dense")).to_series()
    taken = set(task["step"].unique())
    names = (f"hotspot-{number + 1}" for number in range(rank.n_unique() + len(taken)))
    free = pl.Series([name for name in names if name not in taken])
    named = centred.drop("spot").with_columns(step=free.gather(rank - 1))
    return pl.concat([task.filter(~unnamed), named])


def cluster_touches(points: Floats) -> Ints:
    """Number the clusters among positions of shape (n, 2), in time n log n.

    Touches within some distance of each other are linked. The distance is taken from the middle of
    the longest range over which the grouping hardly changes, so it needs no unit of length.
    """
    low, high = np.quantile(points, [0.05, 0.95], axis=0, method="nearest")
    size = np.hypot(*(high - low)) or np.hypot(*np.ptp(points, axis=0))
    if not size:
        return np.zeros(len(points), np.int64)
    # The clip keeps one wild position from costing the triangulation its precision.
    snapped = np.round(np.clip((points - low) / size, -100, 100) * _CELLS)
    cells, cell_of, touches = np.unique(snapped, axis=0, return_inverse=True, return_counts=True)
    edges = _neighbours(cells)
    lengths = np.hypot(*(cells[edges[0]] - cells[edges[1]]).T) / _CELLS
    groupings = [_linked(edges[:, lengths <= reach], len(cells)) for reach in _REACHES]
    entropy = np.array([entr(np.bincount(g, touches) / len(points)).sum() for g in groupings])
    lasts = np.searchsorted(-entropy, _SAME - entropy) - np.arange(len(entropy))
    first = int(np.argmax(lasts))
    return groupings[first + int(lasts[first]) // 2][cell_of.ravel()]


def _neighbours(cells: Floats) -> Ints:
    """Pairs of cells, of shape (2, m), that include every link of the shortest spanning tree."""
    if len(cells) < 5:
        return np.array(np.triu_indices(len(cells), 1))
    corners = scipy.spatial.Delaunay(cells, qhull_options="QJ Qbb").simplices
    return np.array([corners.ravel(), np.roll(corners, 1, axis=1).ravel()], np.int64)


def _linked(edges: Ints, size: int) -> Ints:
    graph = scipy.sparse.coo_array(
        (np.ones(edges.shape[1]), (edges[0], edges[1])), shape=(size, size)
    )
    return np.asarray(scipy.sparse.csgraph.connected_components(graph, directed=False)[1], np.int64)
