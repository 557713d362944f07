"""Mirror images of shapes, with left and right points exchanged."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.pca import principal_components
from praxigram.shapes.procrustes import consensus, superimposed

_MOST_ASYMMETRY = 0.1


@dataclass(frozen=True)
class Mirror:
    """Each point's partner on the other side, and the matrix of the reflection."""

    partners: Ints
    matrix: Floats

    def __call__(self, points: Floats) -> Floats:
        """The mirror images of shapes (n, points, dimensions)."""
        return points[:, self.partners] @ self.matrix


def outline_mirror(points: int) -> Mirror:
    """The reflection in the x axis of an outline that starts on that axis."""
    return Mirror(-np.arange(points) % points, np.diag([1.0, -1.0]))


def landmark_mirror(points: Floats) -> tuple[Mirror, Floats]:
    """Pair the two sides' landmarks. Give the reflection, and the mean that it leaves alone."""
    mean = consensus(points)
    trials = [_reflected_along(axis, mean) for axis in principal_components(mean).axes]
    misfits = [np.linalg.norm(superimposed(one(mean[None]), mean) - mean) for one in trials]
    best = trials[int(np.argmin(misfits))]
    paired = np.array_equal(best.partners[best.partners], np.arange(len(mean)))
    if not paired or min(misfits) > _MOST_ASYMMETRY:
        raise InputError(
            "These landmarks cannot be mirrored: the mean shape has no left and right sides that "
            "match. Leave out the mirror option."
        )
    mean = consensus(np.concatenate([points, best(points)]))
    matrix, _ = orthogonal_procrustes(mean[best.partners], mean)
    return Mirror(best.partners, np.asarray(matrix, np.float64)), mean


def _reflected_along(axis: Floats, mean: Floats) -> Mirror:
    matrix = np.eye(len(axis)) - 2 * np.outer(axis, axis)
    _, partners = linear_sum_assignment(cdist(mean, mean @ matrix, "sqeuclidean"))
    return Mirror(partners, matrix)
