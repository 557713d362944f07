"""Following corners from one image to a similar one with Lucas-Kanade."""

import cv2
import numpy as np

from praxigram.capture.frames import Image
from praxigram.capture.registration.geometry import Homography, Points, fit_homography, project

WINDOW = 15
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 0.02)
# Pixels by which a point followed there and back may miss its start.
_ROUND_TRIP = 1.0


def find_corners(image: Image, usable: Image, *, count: int) -> Points:
    """Pick up to `count` well-spread corners whose whole window lies where `usable` is not 0."""
    inner = cv2.erode(
        usable, np.ones((WINDOW, WINDOW), np.uint8), borderType=cv2.BORDER_CONSTANT, borderValue=0
    )
    spacing = max(0.55 * float(np.sqrt(np.count_nonzero(inner) / count)), 4.0)
    corners = cv2.goodFeaturesToTrack(image, count, 0.02, spacing, mask=inner)
    return np.empty((0, 2)) if corners is None else corners.reshape(-1, 2).astype(np.float64)


def follow(
    before: Image, after: Image, points: Points, guess: Homography, *, levels: int
) -> tuple[Points, Points]:
    """Return the points that can be followed there and back, and where they are in `after`.

    The search starts where `guess` puts each point, and reaches about ``7 * 2**levels`` pixels.
    """
    if not len(points):
        return points, points
    expected = project(guess, points)
    ends = _search(before, after, points, expected, levels)
    found = np.isfinite(ends[:, 0])
    points, ends, expected = points[found], ends[found], expected[found]
    if not len(points):
        return points, ends
    returns = _search(after, before, ends, ends + points - expected, levels)
    kept = np.linalg.norm(returns - points, axis=1) < _ROUND_TRIP
    return points[kept], ends[kept]


def fit_flow(starts: Points, ends: Points, shape: tuple[int, ...]) -> Homography | None:
    """Fit a homography to followed points, which are good to a fraction of a pixel."""
    return fit_homography(starts, ends, tolerance=1.0, side=min(shape[:2]), share=0.35)


def _search(before: Image, after: Image, points: Points, expected: Points, levels: int) -> Points:
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        points.astype(np.float32),
        expected.astype(np.float32),
        winSize=(WINDOW, WINDOW),
        maxLevel=levels,
        criteria=_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return np.where(found.reshape(-1, 1) > 0, ends.reshape(-1, 2), np.nan).astype(np.float64)
