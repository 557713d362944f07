"""One pass over all pairwise distances, a block at a time, that serves every partition."""

from dataclasses import dataclass

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.distances import fill_distances, nearest_rows, spanning_tree
from praxigram.numerics.kernels import kernel
from praxigram.numerics.lanes import LANES, if_less, load, spread, store
from praxigram.numerics.parallel import parallel_map

_NEIGHBOURS = 10
_TILE = 4 * LANES
_BLOCK = 32 * _TILE
_PLACES = np.arange(_TILE)


@dataclass(frozen=True)
class Survey:
    """What the measures need to know about distances.

    Attributes
    ----------
    sums
        For each partition, the total distance from each point to each cluster, (n, k).
    diameters
        For each partition, the largest distance within a cluster.
    gaps
        For each partition, the smallest distance between clusters; infinite for one cluster.
    neighbours
        Each point's ten nearest other points, or all of them if there are fewer, nearest first.
    """

    sums: list[Floats]
    diameters: Floats
    gaps: Floats
    neighbours: Ints


def survey_distances(points: Floats, labels: Ints, *, jobs: int | None) -> Survey:
    """Survey `points` (n, d) for the partitions `labels` (partitions, n), with no n × n matrix."""
    n = len(points)
    bounds = np.concatenate([[0], np.cumsum(labels.max(axis=1) + 1)])
    slots = labels + bounds[:-1, None]
    # Each cluster's rows, in order, lie in `members` from its start to the next.
    members = np.argsort(labels, axis=1, kind="stable").ravel().astype(np.int64)
    starts = np.concatenate([[0], np.cumsum(np.bincount(slots.ravel()))])
    kept = min(n - 1, _NEIGHBOURS)

    def survey_block(first: int) -> tuple[Floats, Floats, Ints]:
        size = min(_BLOCK, n - first)
        sums, reaches = np.empty((bounds[-1], size)), np.zeros(len(slots))
        neighbours = np.empty((size, kept), dtype=np.int64)
        distances = np.empty((n, _TILE))
        totals, farthest = np.empty((2, bounds[-1], _TILE))
        for place in range(0, size, _TILE):
            # The last tile is filled up with the first rows, whose results are not kept.
            start, width = first + place, min(_TILE, size - place)
            across = points.take(start + _PLACES, axis=0, mode="wrap").T.copy()
            fill_distances(points, across, distances)
            _add_distances(distances, members, starts, totals, farthest)
            sums[:, place : place + width] = totals[:, :width]
            own = farthest[slots[:, start : start + width], _PLACES[:width]]
            reaches = np.maximum(reaches, own.max(axis=1))
            # As in clValid, the first of the sorted points is dropped, be it the point or its twin.
            neighbours[place : place + width] = nearest_rows(distances, kept + 1)[:width, 1:]
        return sums, reaches, neighbours

    blocks = parallel_map(
        survey_block, range(0, n, _BLOCK), jobs=jobs, label="Measuring the candidates"
    )
    sums, reaches, neighbours = zip(*blocks, strict=True)
    # The shortest link between two clusters is always an edge of the minimum spanning tree.
    parents, lengths = spanning_tree(points)
    gaps = np.where(labels != labels[:, parents], lengths, np.inf).min(axis=1)
    by_partition = [part.T for part in np.split(np.hstack(sums), bounds[1:-1])]
    return Survey(by_partition, np.max(reaches, axis=0), gaps, np.vstack(neighbours))


@kernel
def _add_distances(
    distances: Floats, members: Ints, starts: Ints, totals: Floats, farthest: Floats
) -> None:
    """The sum and the largest of each cluster's rows of `distances` (n, 16), kept in registers."""
    for slot in range(len(totals)):
        sum_a = sum_b = sum_c = sum_d = far_a = far_b = far_c = far_d = spread(0.0)
        for member in members[starts[slot] : starts[slot + 1]]:
            at = member * _TILE
            a, b = load(distances, at), load(distances, at + LANES)
            c, d = load(distances, at + 2 * LANES), load(distances, at + 3 * LANES)
            sum_a, sum_b, sum_c, sum_d = sum_a + a, sum_b + b, sum_c + c, sum_d + d
            far_a, far_b = if_less(a, far_a, far_a, a), if_less(b, far_b, far_b, b)
            far_c, far_d = if_less(c, far_c, far_c, c), if_less(d, far_d, far_d, d)
        for part in range(4):
            at = slot * _TILE + part * LANES
            store(totals, at, (sum_a, sum_b, sum_c, sum_d)[part])
            store(farthest, at, (far_a, far_b, far_c, far_d)[part])
