"""One pass over all pairwise distances, a block at a time, that serves every partition."""

from dataclasses import dataclass

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.distances import nearest_rows, pairwise_distances, spanning_tree
from praxigram.numerics.kernels import kernel
from praxigram.numerics.parallel import parallel_map

_NEIGHBOURS = 10
_BLOCK = 128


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
    slots = np.ascontiguousarray(labels.T + bounds[:-1])
    sums = np.empty((bounds[-1], n))
    reaches = np.empty(slots.shape)
    neighbours = np.empty((n, min(n - 1, _NEIGHBOURS)), dtype=np.int64)

    def survey_block(start: int) -> None:
        block = slice(start, start + _BLOCK)
        distances = pairwise_distances(points, points[block])
        totals, farthest = np.zeros((2, bounds[-1], distances.shape[1]))
        _add_distances(distances, slots, totals, farthest)
        sums[:, block] = totals
        reaches[block] = np.take_along_axis(farthest.T, slots[block], axis=1)
        # As in clValid, the first of the sorted points is dropped, be it the point or its twin.
        neighbours[block] = nearest_rows(distances, neighbours.shape[1] + 1)[:, 1:]

    parallel_map(survey_block, range(0, n, _BLOCK), jobs=jobs, label="Measuring the candidates")
    # The shortest link between two clusters is always an edge of the minimum spanning tree.
    parents, lengths = spanning_tree(points)
    gaps = np.where(labels != labels[:, parents], lengths, np.inf).min(axis=1)
    by_partition = [part.T for part in np.split(sums, bounds[1:-1])]
    return Survey(by_partition, reaches.max(axis=0), gaps, neighbours)


@kernel
def _add_distances(distances: Floats, slots: Ints, totals: Floats, farthest: Floats) -> None:
    for i in range(len(distances)):
        for partition in range(slots.shape[1]):
            slot = slots[i, partition]
            for j in range(distances.shape[1]):
                distance, known = distances[i, j], farthest[slot, j]
                totals[slot, j] += distance
                farthest[slot, j] = distance if distance > known else known
