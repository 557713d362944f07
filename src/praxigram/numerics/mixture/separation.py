"""How far apart groups lie, in their own standard deviations, and merging those that do not."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.mixture.density import STRAY
from praxigram.numerics.mixture.space import Cloud

LEAST_GAP = 3.0
"""The separation up to which two groups are one. One peak cut in half gives 2.65 to 3.46."""


@dataclass(frozen=True)
class Separation:
    """Each group's distance from its nearest neighbour.

    A distance is that between two means, in the two groups' pooled standard deviation, in the
    direction that best tells them apart. The halves of a normal distribution lie 2.7 apart and
    those of an even one 3.5. At 4, about 2% of points fall on the wrong side.

    Attributes
    ----------
    gaps, neighbours
        (k,): the distance, and the group at that distance.
    mean
        The mean of `gaps` over the points.
    """

    gaps: Floats
    neighbours: Ints
    mean: float


def separation(cloud: Cloud, labels: Ints) -> Separation:
    """Measure the groups that `labels` holds. Strays do not count."""
    groups = [cloud.points[labels == label] for label in np.unique(labels[labels != STRAY])]
    if len(groups) < 2:
        return Separation(np.zeros(len(groups)), np.zeros(len(groups), np.int64), 0.0)
    d = cloud.points.shape[1]
    sizes = np.array([len(group) for group in groups])
    means = np.array([group.mean(axis=0) for group in groups])
    rests = [group - mean for group, mean in zip(groups, means, strict=True)]
    a, b = np.triu_indices(len(groups), 1)
    steps = means[a] - means[b]
    # With few points a direction of no spread is always found, so the groups' own
    # variances are drawn towards their mean by one more point.
    counts = np.maximum(sizes[a] + sizes[b] - 1, 1)
    prior = sum(float(np.square(rest).sum()) for rest in rests) / sizes.sum() / d
    floors = (prior / counts)[:, None] + cloud.noise.mean(axis=0) + (1e-6 * cloud.side) ** 2
    scatters = np.array([rest.T @ rest for rest in rests])
    pooled = (scatters[a] + scatters[b]) / counts[:, None, None] + floors[:, None] * np.eye(d)
    directions = np.linalg.solve(pooled, steps[..., None])[..., 0]
    gaps = np.full((len(groups), len(groups)), np.inf)
    gaps[a, b] = gaps[b, a] = np.sqrt((steps * directions).sum(axis=1))
    nearest = gaps.min(axis=1)
    return Separation(nearest, gaps.argmin(axis=1), float(np.average(nearest, weights=sizes)))


def merge_overlapping(cloud: Cloud, labels: Ints, k: int, allowed: Container[int]) -> Ints:
    """The group (k,) of each component, once those that make one group are merged.

    The closest two are merged for as long as they lie no further apart than `LEAST_GAP`, and the
    number of groups that would be left is `allowed` (Hennig, 2010, with another criterion).
    """
    groups = np.arange(k)
    while groups.max() in allowed:
        current = np.where(labels == STRAY, STRAY, groups[labels])
        apart = separation(cloud, current)
        closest = int(apart.gaps.argmin())
        if apart.gaps[closest] > LEAST_GAP:
            break
        merged = np.where(groups == closest, apart.neighbours[closest], groups)
        groups = np.unique(merged, return_inverse=True)[1]
    return groups
