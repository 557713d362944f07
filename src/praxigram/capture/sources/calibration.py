"""From a fixed eye tracker's coordinates to the map, through pairs of points."""

from collections.abc import Sequence

import numpy as np

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats

FARTHEST = 1e9
"""No coordinate of gaze or of a map is larger, in any unit."""

_FLATTEST = 0.01  # smallest singular value over largest, below which the fit is set by noise
_WORST_MISS = 0.2  # of the map points' mean distance from their centre


def project(homographies: Floats, points: Floats) -> Floats:
    """Send (n, 2) points through one homography or n of them; NaN at and beyond the horizon.

    A homography's sign must be such that points on the near side have a positive weight.
    """
    moved = np.einsum("...ij,...j->...i", homographies, np.c_[points, np.ones(len(points))])
    return np.asarray(moved[:, :2] / np.where(moved[:, 2:] > 0, moved[:, 2:], np.nan))


def fit_calibration(pairs: Sequence[Sequence[float]]) -> Floats:
    """The homography that best fits rows of gaze x, gaze y, map x and map y.

    This is the normalised direct linear transform, whose singular values also show whether
    the points settle the answer.

    Raises
    ------
    InputError
        If the points are too few, lie on a line, or fit no view of one flat surface.
    """
    if len(pairs) < 4:
        raise InputError(f"calibration needs four or more points, and has {len(pairs)}")
    points = np.array(pairs, dtype=np.float64)
    if not (np.abs(points) <= FARTHEST).all():
        raise InputError(f"a calibration point lies beyond {FARTHEST:,.0f}. Correct its number")
    from_gaze, from_map = _centring(points[:, :2]), _centring(points[:, 2:])
    gaze, target = project(from_gaze, points[:, :2]), project(from_map, points[:, 2:])
    whole = np.c_[gaze, np.ones(len(gaze))]
    zeros = np.zeros_like(whole)
    system = np.block(
        [[whole, zeros, -target[:, :1] * whole], [zeros, whole, -target[:, 1:] * whole]]
    )
    squares, vectors = np.linalg.eigh(system.T @ system)
    fit = vectors[:, 0].reshape(3, 3)
    spread = np.linalg.svd(fit, compute_uv=False)
    if squares[1] <= _FLATTEST**2 * squares[-1] or spread[-1] < _FLATTEST * spread[0]:
        raise InputError(
            "the calibration points repeat or lie nearly on one line. Spread them out, such as "
            "to the surface's four corners"
        )
    fit = fit * np.sign(fit[2, 2])
    if not np.linalg.norm(project(fit, gaze) - target, axis=1).max() < _WORST_MISS:
        raise InputError(
            "the calibration points fit no view of a flat surface. Look for a mistyped number, "
            "or for two map points in each other's place"
        )
    return np.asarray(np.linalg.inv(from_map) @ fit @ from_gaze)


def _centring(points: Floats) -> Floats:
    """The map that puts points around the origin, at a mean distance of 1."""
    x, y = centre = points.mean(axis=0)
    size = max(np.hypot(*(points - centre).T).mean(), 1 / FARTHEST)
    return np.array([[1 / size, 0, -x / size], [0, 1 / size, -y / size], [0, 0, 1]])
