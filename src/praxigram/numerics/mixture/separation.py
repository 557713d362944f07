"""How far apart groups lie, in their own standard deviations."""

from dataclasses import dataclass
from itertools import combinations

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
    means = [group.mean(axis=0) for group in groups]
    rests = [group - mean for group, mean in zip(groups, means, strict=True)]
    sizes = np.array([len(group) for group in groups])
    # With few points a direction of no spread is always found, so d typical points are added.
    prior = sum(float(np.square(rest).sum()) for rest in rests) / sizes.sum()
    gaps = np.full((len(groups), len(groups)), np.inf)
    for a, b in combinations(range(len(groups)), 2):
        rest, step = np.vstack([rests[a], rests[b]]), means[a] - means[b]
        count = len(rest) - 2 + d
        floor = prior / max(count, 1) + cloud.grain
        rest /= np.sqrt(max(count, 1))
        direction = step
        if d <= MOST_TILTED_COLUMNS:
            direction = np.linalg.solve(rest.T @ rest + np.diag(floor), step)
        spread = np.sqrt(np.square(rest @ direction).sum() + floor @ direction**2)
        gaps[a, b] = gaps[b, a] = step @ direction / spread if spread else 0.0
    nearest = gaps.min(axis=1)
    return Separation(nearest, gaps.argmin(axis=1), float(np.average(nearest, weights=sizes)))
