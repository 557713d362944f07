"""Homographies: applying them, fitting them, and telling a real view from a chance fit."""

import cv2
import numpy as np
from numpy.typing import NDArray

Homography = NDArray[np.float64]
Points = NDArray[np.float64]

# Any four pairs fit a homography, so agreement means something only well above that.
MIN_INLIERS = 12
# The inliers' least standard deviation in any direction, as a share of the image's shorter side.
MIN_SPREAD = 0.04
# A surface seen 80 degrees from head-on is about six times as long one way as the other.
MAX_STRETCH = 6.0
MAX_ZOOM = 16.0


def project(homography: Homography, points: Points) -> Points:
    """Carry (n, 2) points through a homography."""
    carried = points @ homography[:, :2].T + homography[:, 2]
    return carried[:, :2] / carried[:, 2:]


def inverse(homography: Homography) -> Homography:
    """Return the homography that goes the other way."""
    return np.linalg.inv(homography).astype(np.float64)


def normalised(homography: Homography) -> Homography:
    """Scale a homography so that its last entry is 1."""
    return homography / float(homography[2, 2])


def translation(x: float, y: float) -> Homography:
    """Return the homography that moves every point by (x, y)."""
    return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])


def scaling(x: float, y: float) -> Homography:
    """Return what resizing does to pixel positions, whose origin is the first pixel's centre."""
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def outline(shape: tuple[int, ...]) -> Points:
    """Return the four corners of an image, clockwise from the top left."""
    right, bottom = shape[1] - 1.0, shape[0] - 1.0
    return np.array([[0, 0], [right, 0], [right, bottom], [0, bottom]])


def jacobian(homography: Homography, point: Points) -> NDArray[np.float64]:
    """Return the 2 x 2 linear map that a homography applies around one point."""
    weight = float(homography[2, :2] @ point + homography[2, 2])
    carried = project(homography, point[None])[0]
    return np.asarray((homography[:2, :2] - np.outer(carried, homography[2, :2])) / weight)


def spread(points: Points) -> float:
    """Return the standard deviation of points across their narrowest direction."""
    return float(np.sqrt(max(np.linalg.eigvalsh(np.cov(points.T))[0], 0.0)))


def is_plausible(homography: Homography, points: Points) -> bool:
    """Tell whether a camera could see `points` so: in front of it, unmirrored and not edge-on."""
    weights = points @ homography[2, :2] + homography[2, 2]
    if not np.isfinite(homography).all() or weights.min() * weights.max() <= 0:
        return False
    local = jacobian(homography, points.mean(axis=0))
    long, short = np.linalg.svd(local, compute_uv=False)
    area = np.linalg.det(local)
    return bool(MAX_ZOOM**-2 < area < MAX_ZOOM**2 and long < MAX_STRETCH * short)


def fit_homography(
    source: Points, target: Points, *, tolerance: float, side: int, share: float = 0.0
) -> Homography | None:
    """Fit the homography that most pairs of points agree on, or None if the evidence is weak.

    Parameters
    ----------
    source, target
        (n, 2) positions in pixels, pair by pair.
    tolerance
        How far from its target, in pixels, a point may land and still agree.
    side
        The shorter side of the smaller image, against which the points' spread is judged.
    share
        The least share of the pairs that must agree.
    """
    needed = max(MIN_INLIERS, share * len(source))
    if len(source) < needed:
        return None
    # OpenCV's USAC starts its own generator from a fixed state, so the fit is repeatable.
    found, flags = cv2.findHomography(
        source, target, cv2.USAC_MAGSAC, tolerance, maxIters=2000, confidence=0.999
    )
    if found is None or np.count_nonzero(flags) < needed:
        return None
    agree = flags.ravel() > 0
    homography = np.asarray(found, dtype=np.float64)
    # A map may show the machine from close by, and so fill only a small part of the frame.
    spreads = sorted([spread(source[agree]), spread(target[agree])])
    if spreads[1] < MIN_SPREAD * side or not is_plausible(homography, source[agree]):
        return None
    return homography
