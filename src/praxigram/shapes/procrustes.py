"""Procrustes superimposition and mirror images of landmarks, shaped (n, landmarks, 2 or 3).

The methods are those of Dryden and Mardia, Statistical Shape Analysis (2016).
"""

from dataclasses import dataclass

import numpy as np
import scipy

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.pca import principal_components

_MOST_ROUNDS = 200
_SETTLED = 1e-13

_MOST_ASYMMETRY = 0.1


def centroid_sizes(points: Floats) -> Floats:
    """The root of the summed squared distances from each set's centre.

    >>> centroid_sizes(np.array([[[0.0, 0], [2, 0], [2, 2], [0, 2]]])) ** 2
    array([8.])
    """
    centred = points - points.mean(axis=1, keepdims=True)
    return np.asarray(np.linalg.norm(centred, axis=(1, 2)))


def superimposed(points: Floats, reference: Floats) -> Floats:
    """Centre each set, give it unit size, and turn it, never reflecting it, onto a reference."""
    unit = _standardised(points)
    left, _, right = np.linalg.svd(unit.transpose(0, 2, 1) @ reference)
    left[:, :, -1] *= np.sign(np.linalg.det(left @ right))[:, None]
    return np.asarray(unit @ (left @ right))


def consensus(points: Floats) -> Floats:
    """The generalised Procrustes mean, of unit size, lying about as the first set does."""
    mean = _standardised(points[:1])[0]
    for _ in range(_MOST_ROUNDS):
        before, mean = mean, superimposed(points, mean).mean(axis=0)
        mean /= np.linalg.norm(mean)
        if np.linalg.norm(mean - before) < _SETTLED:
            break
    return np.asarray(mean)


def to_tangent(points: Floats, reference: Floats) -> Floats:
    """Superimpose sets, and project them straight onto the flat space at the reference."""
    aligned = superimposed(points, reference)
    along = np.tensordot(aligned, reference, 2)
    return np.asarray(aligned + (1 - along)[:, None, None] * reference)


def from_tangent(points: Floats, reference: Floats) -> Floats:
    """Undo the projection of `to_tangent`."""
    away = points - reference
    along = np.sqrt(np.maximum(1 - (away**2).sum(axis=(1, 2)), 0))
    return np.asarray(away + along[:, None, None] * reference)


def reflected(points: Floats) -> Floats:
    """The mirror images of one set or of several, with their landmarks' names unchanged."""
    return np.asarray(points * np.r_[-1, np.ones(points.shape[-1] - 1)])


def _standardised(points: Floats) -> Floats:
    centred = points - points.mean(axis=1, keepdims=True)
    return np.asarray(centred / centroid_sizes(points)[:, None, None])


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
    matrix, _ = scipy.linalg.orthogonal_procrustes(mean[best.partners], mean)
    return Mirror(best.partners, np.asarray(matrix, np.float64)), mean


def _reflected_along(axis: Floats, mean: Floats) -> Mirror:
    matrix = np.eye(len(axis)) - 2 * np.outer(axis, axis)
    squares = scipy.spatial.distance.cdist(mean, mean @ matrix, "sqeuclidean")
    _, partners = scipy.optimize.linear_sum_assignment(squares)
    return Mirror(partners, matrix)
