"""The eight measures of a partition: four of its quality and four of its stability."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.distances import (
    cluster_sums,
    conditioned,
    nearest_rows,
    pairwise_distances,
    spanning_tree,
)
from praxigram.numerics.kernels import kernel
from praxigram.numerics.parallel import parallel_map
from praxigram.numerics.partitions import checked_points, renumbered

MEASURES = ("dunn", "silhouette", "ch", "connectivity", "apn", "ad", "adm", "fom")
_LENGTHS = ("ad", "adm", "fom")
_NEIGHBOURS = 10  # clValid's default
_BLOCK = 128  # columns of the distance matrix held at once; 32 to 256 take about as long


def measure_partition(
    array: ArrayLike, labels: ArrayLike, labels_without_column: ArrayLike | None = None
) -> dict[str, float | None]:
    """Give the eight measures of a partition, as R's clValid and fpc define them.

    Parameters
    ----------
    array
        Finite numbers, (n, d). They are not scaled.
    labels
        Each row's cluster, (n,), under any names.
    labels_without_column
        The clusters found without each column in turn, (d, n). The four stability measures
        need them.

    Returns
    -------
    The value of each of `MEASURES`, or None where it is undefined. AD, ADM and FOM are in the
    units of `array`; the others have none.

    Examples
    --------
    >>> measures = measure_partition([[0], [1], [5], [7]], ["a", "a", "b", "b"])
    >>> measures["dunn"], measures["apn"]
    (2.0, None)
    """
    points = checked_points(array)
    n, d = points.shape
    full = _checked_labels(labels, (n,), "labels")
    reduced = None
    if labels_without_column is not None:
        reduced = _checked_labels(labels_without_column, (d, n), "labels_without_column")[None]
    return measure_partitions(points, full, reduced, jobs=1).row(0, named=True)


def measure_partitions(
    points: Floats, labels: Ints, reduced: Ints | None, *, jobs: int | None = None
) -> pl.DataFrame:
    """Give a row of `MEASURES` for each partition, from one pass over the distances.

    Nothing is checked: `points` is (n, d), `labels` is (partitions, n), `reduced` is
    (partitions, d, n), and each partition numbers its clusters from 0 without gaps.
    """
    points, exponent = conditioned(points)
    summary = _summarize_distances(points, labels, jobs=jobs)
    columns = {name: np.full(len(labels), np.nan) for name in MEASURES}
    # A ratio or a length that does not fit a float comes out as not finite, and so as null.
    with np.errstate(all="ignore"):
        for row, (own, sums) in enumerate(zip(labels, summary.sums, strict=True)):
            if not 1 < sums.shape[1] < len(points):
                continue
            columns["silhouette"][row] = silhouette_widths(sums, own).mean()
            columns["connectivity"][row] = connectivity(summary.neighbours, own)
            if summary.diameters[row] > 0:
                columns["dunn"][row] = summary.separations[row] / summary.diameters[row]
                columns["ch"][row] = calinski_harabasz(points, own)
            if reduced is not None:
                for name, value in stability(points, sums, own, reduced[row]).items():
                    columns[name][row] = np.ldexp(value, exponent) if name in _LENGTHS else value
    return pl.DataFrame(columns).select(pl.when(pl.all().is_finite()).then(pl.all()))


def _checked_labels(labels: ArrayLike, shape: tuple[int, ...], name: str) -> Ints:
    remedy = f"Give an array of shape {shape}, with a number or a name in every place."
    try:
        given = np.asarray(labels)
        if given.shape == shape and not (given != given).any():
            return np.stack([renumbered(row) for row in np.atleast_2d(given)])
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} cannot be read ({error}). {remedy}") from error
    problem = "a missing value" if given.shape == shape else f"shape {given.shape}"
    raise InputError(f"{name} has {problem}. {remedy}")


def silhouette_widths(sums: Floats, labels: Ints) -> Floats:
    """Each point's silhouette, from its total distance to each cluster (n, k).

    A point scores 0 if it is alone, or at no distance from both its own cluster and another.
    """
    rows, sizes = np.arange(len(labels)), np.bincount(labels)
    within = sums[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    means = sums / sizes
    means[rows, labels] = np.inf
    between = means.min(axis=1)
    larger = np.maximum(within, between)
    widths = np.zeros(len(labels))
    np.divide(between - within, larger, out=widths, where=(sizes[labels] > 1) & (larger > 0))
    return widths


def calinski_harabasz(points: Floats, labels: Ints) -> float:
    """The ratio of the mean squares between and within clusters."""
    sizes = np.bincount(labels)
    n, k = len(points), len(sizes)
    centres = cluster_sums(points, labels[None], k)[0] / sizes[:, None]
    between = (sizes[:, None] * (centres - points.mean(axis=0)) ** 2).sum()
    within = ((points - centres[labels]) ** 2).sum()
    return float(between / within * (n - k) / (k - 1))


def connectivity(neighbours: Ints, labels: Ints) -> float:
    """The sum of 1/j over every point whose j-th nearest neighbour is in another cluster."""
    strangers = (labels[neighbours] != labels[:, None]).sum(axis=0)
    return float((strangers / np.arange(1, len(strangers) + 1)).sum())


def stability(points: Floats, sums: Floats, labels: Ints, reduced: Ints) -> dict[str, float]:
    """APN, AD, ADM and FOM as clValid defines them, each averaged over the columns left out.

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
    centres = cluster_sums(points, labels[None], k)[0] / sizes[:, None]

    # These have the axes: column left out, its cluster B, then a full cluster A or a coordinate.
    values = np.hstack([np.eye(k)[labels], sums, points])
    totals = cluster_sums(values, reduced, int(reduced.max()) + 1)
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


@dataclass(frozen=True)
class _DistanceSummary:
    """What the measures need to know about distances.

    Attributes
    ----------
    sums
        For each partition, the total distance from each point to each cluster, (n, k).
    diameters
        For each partition, the largest distance within a cluster.
    separations
        For each partition, the smallest distance between clusters; infinite for one cluster.
    neighbours
        Each point's ten nearest other points, or all of them if there are fewer, nearest first.
    """

    sums: list[Floats]
    diameters: Floats
    separations: Floats
    neighbours: Ints


def _summarize_distances(points: Floats, labels: Ints, *, jobs: int | None) -> _DistanceSummary:
    """One pass over all pairs of `points`, a block at a time, that serves every partition."""
    n = len(points)
    bounds = np.concatenate([[0], np.cumsum(labels.max(axis=1) + 1)])
    slots = labels + bounds[:-1, None]
    # Each cluster's rows, in order, lie in `members` from its start to the next.
    members = np.argsort(labels, axis=1, kind="stable").ravel().astype(np.int64)
    starts = np.concatenate([[0], np.cumsum(np.bincount(slots.ravel()))])
    kept = min(n - 1, _NEIGHBOURS)

    def summarize_block(first: int) -> tuple[Floats, Floats, Ints]:
        block = slice(first, first + _BLOCK)
        distances = pairwise_distances(points, points[block])
        sums, farthest = np.zeros((2, bounds[-1], distances.shape[1]))
        _add_distances(distances, members, starts, sums, farthest)
        diameters = np.take_along_axis(farthest, slots[:, block], axis=0).max(axis=1)
        # As in clValid, the first of the sorted points is dropped, be it the point or its twin.
        return sums, diameters, nearest_rows(distances, kept + 1)[:, 1:]

    blocks = parallel_map(
        summarize_block, range(0, n, _BLOCK), jobs=jobs, label="Measuring the candidates"
    )
    sums, diameters, neighbours = zip(*blocks, strict=True)
    # The shortest link between two clusters is always an edge of the minimum spanning tree.
    parents, lengths = spanning_tree(points)
    separations = np.where(labels != labels[:, parents], lengths, np.inf).min(axis=1)
    by_partition = [part.T for part in np.split(np.hstack(sums), bounds[1:-1])]
    return _DistanceSummary(
        by_partition, np.max(diameters, axis=0), separations, np.vstack(neighbours)
    )


@kernel
def _add_distances(
    distances: Floats, members: Ints, starts: Ints, totals: Floats, farthest: Floats
) -> None:
    """The sum and the largest of each cluster's rows of `distances` (n, block)."""
    for slot in range(len(totals)):
        total, largest = totals[slot], farthest[slot]
        for member in members[starts[slot] : starts[slot + 1]]:
            row = distances[member]
            for j in range(len(row)):
                total[j] += row[j]
                largest[j] = max(largest[j], row[j])
