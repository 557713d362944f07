"""A hand in a frame, as every finder gives it, and the layout of its 21 landmarks."""

from dataclasses import dataclass

import cv2
import numpy as np

from praxigram.capture.hand.segmentation import Mask
from praxigram.numerics.arrays import Floats

FINGERS = ("thumb", "index", "middle", "ring", "little")
INDEX = FINGERS.index("index")
LANDMARKS = 21
JOINTS = np.arange(1, LANDMARKS).reshape(5, 4)
"""The landmarks of each finger, from its root to its tip. Landmark 0 is the wrist."""
PALM = [0, 1, 5, 9, 13, 17]
BONES = np.array([pair for row in JOINTS for pair in zip((0, *row), row, strict=False)])

# In metres, of an adult.
FINGER_RADIUS = 0.008
_PALM_LENGTH, _PALM_WIDTH = 0.09, 0.06


@dataclass(frozen=True)
class Hand:
    """A hand in one frame. Positions are pixels of the frame, and NaN where unknown.

    Attributes
    ----------
    track
        The same number for as long as this hand is followed without a break.
    mask
        True on the hand and its forearm. It covers the whole frame, at a smaller size.
    landmarks
        (21, 2). The skin model gives none.
    tip
        The tip of the index finger or, if that is hidden, the nearest part of the hand that shows.
    pads
        (5, 2): where each finger touches, or would, from the thumb on.
    heights
        (5,) metres between each pad and the surface, about 0 in a touch.
    scale
        Pixels to a metre, at the hand's distance.
    right
        From 0 to 1: how much it looks like a right hand.
    seen
        False if the networks missed it in this frame, and it was carried over from another.
    """

    track: int
    mask: Mask
    landmarks: Floats
    tip: Floats
    pads: Floats
    heights: Floats
    scale: float
    right: float = 0.5
    seen: bool = True


def pixels_per_metre(landmarks: Floats) -> float:
    """The scale, from the palm's length or width: a palm is seldom foreshortened both ways."""
    length, width = np.linalg.norm(landmarks[[0, 5]] - landmarks[[9, 17]], axis=1)
    return float(max(length / _PALM_LENGTH, width / _PALM_WIDTH, 1))


def silhouette(landmarks: Floats, shape: tuple[int, ...], *, radius: float, arm: bool) -> Mask:
    """Draw the palm and the fingers, each `radius` metres wide on either side, and the forearm."""
    scale, points = pixels_per_metre(landmarks), landmarks.round().astype(np.int32)
    mask = np.zeros(shape[:2], np.uint8)
    cv2.fillConvexPoly(mask, cv2.convexHull(points[PALM]), (1,))
    cv2.polylines(mask, list(points[BONES]), False, (1,), max(1, round(2 * radius * scale)))
    if arm:
        elbow = points[0] + 3 * (points[0] - points[9])
        cv2.line(mask, points[0].tolist(), elbow.tolist(), (1,), max(1, round(0.08 * scale)))
    return mask > 0


def along(points: Floats, count: int) -> Floats:
    """Positions on the path through some points, `count` to each stretch, and its end."""
    places = np.linspace(0, len(points) - 1, count * (len(points) - 1) + 1)
    return np.column_stack([np.interp(places, np.arange(len(points)), axis) for axis in points.T])


def sample(image: np.ndarray, points: Floats, outside: float = 0) -> Floats:
    """The value of an image at each of (n, 2) points, and `outside` beyond its edge."""
    pixels = np.nan_to_num(points, nan=-1).round().astype(np.intp)
    inside = ((pixels >= 0) & (pixels < image.shape[1::-1])).all(axis=1)
    values = np.full(len(points), outside, np.float64)
    values[inside] = image[pixels[inside, 1], pixels[inside, 0]]
    return values
