"""Homographies: fitting and checking them, warping images by them, and optical flow."""

import cv2
import numpy as np
from numpy.typing import NDArray

from praxigram.capture.frames import Image
from praxigram.errors import InputError

Homography = NDArray[np.float64]
Points = NDArray[np.float64]

# Any four pairs fit a homography, so agreement means something only well above that.
MIN_INLIERS = 12
# The inliers' least standard deviation in any direction, as a share of the image's shorter side.
MIN_SPREAD = 0.04
# A surface seen 80 degrees from head-on is about six times as long one way as the other.
MAX_STRETCH = 6.0
MAX_ZOOM = 16.0

# Wide enough to keep the coarse texture that Lucas-Kanade's pyramid needs.
_LIGHT_WINDOW = (31, 31)
# Grey levels of contrast below which a patch is mostly noise, and is not amplified further.
_NOISE_FLOOR = 4.0

WINDOW = 15
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 0.02)
# Pixels by which a point followed there and back may miss its start.
_FORWARD_BACKWARD_ERROR = 1.0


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
    inliers = flags.ravel() > 0
    homography = np.asarray(found, dtype=np.float64)
    # A map may show the machine from close by, and so fill only a small part of the frame.
    spreads = sorted([spread(source[inliers]), spread(target[inliers])])
    if spreads[1] < MIN_SPREAD * side or not is_plausible(homography, source[inliers]):
        return None
    return homography


def to_grey(image: Image, *, name: str = "frame") -> Image:
    """Return an 8-bit grey, BGR or BGRA image as grey."""
    image = np.asarray(image)
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in {(), (1,), (3,), (4,)}:
        raise InputError(
            f"The {name} is an array of {image.dtype} with shape {image.shape}. Give an 8-bit "
            "image (uint8), grey (height, width) or colour (height, width, 3)."
        )
    if image.size == 0:
        return np.zeros((1, 1), np.uint8)
    if image.shape[2:] in {(), (1,)}:
        return np.ascontiguousarray(image.reshape(image.shape[:2]))
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.uint8)


def shrink(image: Image, longest: int) -> tuple[Image, Homography]:
    """Cap an image's longer side; also return the homography from old pixels to new."""
    height, width = image.shape[:2]
    scale = longest / max(height, width)
    if scale >= 1:
        return image, np.eye(3)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.uint8), scaling(size[0] / width, size[1] / height)


def warp(image: Image, homography: Homography, shape: tuple[int, ...]) -> Image:
    """Carry an image onto a canvas of `shape`, repeating its rim so that no false edge appears."""
    size = shape[1], shape[0]
    warped = cv2.warpPerspective(image, homography, size, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(warped, np.uint8)


def warp_mask(mask: Image, homography: Homography, shape: tuple[int, ...]) -> Image:
    """Carry a mask onto a canvas of `shape`, which is 0 wherever the mask does not reach."""
    size = shape[1], shape[0]
    return np.asarray(
        cv2.warpPerspective(mask, homography, size, flags=cv2.INTER_NEAREST), np.uint8
    )


def normalise_contrast(grey: Image) -> Image:
    """Level local brightness and contrast, which Lucas-Kanade assumes never change."""
    values = grey.astype(np.float32)
    detail = values - cv2.blur(values, _LIGHT_WINDOW)
    contrast = cv2.blur(np.abs(detail), _LIGHT_WINDOW) + _NOISE_FLOOR
    return np.asarray(np.clip(128 + 36 * detail / contrast, 0, 255), np.uint8)


def find_corners(image: Image, usable: Image, *, count: int) -> Points:
    """Pick up to `count` well-spread corners whose whole window lies where `usable` is not 0."""
    inner = cv2.erode(
        usable, np.ones((WINDOW, WINDOW), np.uint8), borderType=cv2.BORDER_CONSTANT, borderValue=0
    )
    spacing = max(0.55 * float(np.sqrt(np.count_nonzero(inner) / count)), 4.0)
    corners = cv2.goodFeaturesToTrack(image, count, 0.02, spacing, mask=inner)
    return np.empty((0, 2)) if corners is None else corners.reshape(-1, 2).astype(np.float64)


def track_points(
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
    kept = np.linalg.norm(returns - points, axis=1) < _FORWARD_BACKWARD_ERROR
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
