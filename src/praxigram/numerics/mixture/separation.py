"""How far apart groups lie, in their own standard deviations."""

from dataclasses import dataclass

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.mixture.density import STRAY
from praxigram.numerics.mixture.fitting import Cloud

MOST_TILTED_COLUMNS = 30
"""Past this many columns, their correlations within groups are not estimated."""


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
    # With few points a direction of no spread is always found, so d typical points are added.
    counts = np.maximum(sizes[a] + sizes[b] - 2 + d, 1)
    prior = sum(float(np.square(rest).sum()) for rest in rests) / sizes.sum()
    floors = (prior / counts)[:, None] + cloud.grain
    directions = steps
    if d <= MOST_TILTED_COLUMNS:
        scatters = np.array([rest.T @ rest for rest in rests])
        pooled = (scatters[a] + scatters[b]) / counts[:, None, None] + floors[:, None] * np.eye(d)
        directions = np.linalg.solve(pooled, steps[..., None])[..., 0]
    along = np.array([np.square(rest @ directions.T).sum(axis=0) for rest in rests])
    pairs = np.arange(len(a))
    variances = (along[a, pairs] + along[b, pairs]) / counts + (floors * directions**2).sum(axis=1)
    gaps = np.full((len(groups), len(groups)), np.inf)
    gaps[a, b] = gaps[b, a] = (steps * directions).sum(axis=1) / np.sqrt(
        np.where(variances > 0, variances, 1)
    )
    nearest = gaps.min(axis=1)
    return Separation(nearest, gaps.argmin(axis=1), float(np.average(nearest, weights=sizes)))
