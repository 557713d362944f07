"""How much clusters change when each column in turn is left out, as clValid defines it."""

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.distances import group_sums, pairwise_distances


def stability(points: Floats, sums: Floats, labels: Ints, reduced: Ints) -> dict[str, float]:
    """APN, AD, ADM and FOM, each averaged over the columns.

    Parameters
    ----------
    points
        The full table, (n, d).
    sums
        The total distance from each point to each cluster of the full table, (n, k).
    labels
        The clusters of the full table, (n,), from 0 to k - 1, with k < n.
    reduced
        The clusters without each column, (d, n), from 0.
    """
    (n, d), k = points.shape, sums.shape[1]
    sizes = np.bincount(labels)
    centres = group_sums(points, labels[None], k)[0] / sizes[:, None]

    # These have the axes: column left out, its cluster B, then a full cluster A or a coordinate.
    values = np.hstack([np.eye(k)[labels], sums, points])
    totals = group_sums(values, reduced, int(reduced.max()) + 1)
    overlaps, pair_sums, coordinates = totals[..., :k], totals[..., k : 2 * k], totals[..., 2 * k :]
    reduced_sizes = np.maximum(overlaps.sum(axis=2, keepdims=True), 1)
    reduced_centres = coordinates / reduced_sizes
    shifts = pairwise_distances(reduced_centres.reshape(-1, d), centres).reshape(overlaps.shape)

    def mean_over_points(per_pair: Floats) -> float:
        return float((overlaps * per_pair).sum() / (n * d))

    columns = np.arange(d)[:, None]
    residuals = points.T - reduced_centres[columns, reduced, columns]
    return {
        "apn": mean_over_points(1 - overlaps / sizes),
        "ad": mean_over_points(pair_sums / (reduced_sizes * sizes)),
        "adm": mean_over_points(shifts),
        "fom": float(np.sqrt((residuals**2).sum(axis=1) / (n - k)).mean()),
    }
