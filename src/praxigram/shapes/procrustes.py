"""Take position, size and rotation out of sets of landmarks, shaped (n, landmarks, 2 or 3).

The methods are those of Dryden and Mardia, Statistical Shape Analysis (2016).
"""

import numpy as np

from praxigram.numerics.arrays import Bools, Floats

_MOST_ROUNDS = 200
_SETTLED = 1e-13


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


def look_reflected(points: Floats, reference: Floats) -> Bools:
    """Which sets would lie less than half as far from the reference if they were reflected."""
    flipped = points.copy()
    flipped[:, :, 0] *= -1
    plain, other = (
        np.linalg.norm(superimposed(one, reference) - reference, axis=(1, 2))
        for one in (points, flipped)
    )
    return np.asarray(2 * other < plain)


def _standardised(points: Floats) -> Floats:
    centred = points - points.mean(axis=1, keepdims=True)
    return np.asarray(centred / centroid_sizes(points)[:, None, None])
