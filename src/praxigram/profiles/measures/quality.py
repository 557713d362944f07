"""How compact and how well separated clusters are. Labels run from 0 to k - 1, with 1 < k < n."""

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.distances import group_sums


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
    centres = group_sums(points, labels[None], k)[0] / sizes[:, None]
    between = (sizes[:, None] * (centres - points.mean(axis=0)) ** 2).sum()
    within = ((points - centres[labels]) ** 2).sum()
    return float(between / within * (n - k) / (k - 1))


def connectivity(neighbours: Ints, labels: Ints) -> float:
    """The sum of 1/j over every point whose j-th nearest neighbour is in another cluster."""
    strangers = (labels[neighbours] != labels[:, None]).sum(axis=0)
    return float((strangers / np.arange(1, len(strangers) + 1)).sum())
