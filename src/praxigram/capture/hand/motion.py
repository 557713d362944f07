"""What moves against the background, while the camera may move too."""

import cv2
import numpy as np

from praxigram.capture.frames import Image
from praxigram.capture.hand.regions import Mask, grown, shrunk

_CHANGE = 14


def moved(before: Image, now: Image) -> Mask:
    """Mark the pixels of `now` whose colour was not there before, the camera's motion apart."""
    size = now.shape[1::-1]
    shift = _camera_motion(before, now)
    if shift is None:
        return np.zeros(now.shape[:2], dtype=np.bool_)
    old = cv2.warpPerspective(before, shift, size, borderMode=cv2.BORDER_REPLICATE)
    shared = cv2.warpPerspective(np.ones(now.shape[:2], np.uint8), shift, size) > 0
    gain = np.median((now[::8, ::8] + 1.0) / (old[::8, ::8] + 1.0))
    old = cv2.convertScaleAbs(old, alpha=float(gain))
    # Any colour found within a pixel or two will do, which forgives parallax and blur.
    near = np.ones((3, 3), np.uint8)
    change = cv2.max(
        cv2.subtract(now, cv2.dilate(old, near)), cv2.subtract(cv2.erode(old, near), now)
    )
    blue, green, red = cv2.split(change)
    changed = (cv2.max(cv2.max(blue, green), red) > _CHANGE) & shared & ~_shaded(old, now)
    return grown(shrunk(changed, 1), 1)


def _shaded(old: cv2.typing.MatLike, now: Image) -> Mask:
    """Mark where a shadow came or went: all three channels changed alike, and moderately."""
    blue, green, red = cv2.split((now + np.float32(2)) / (old + np.float32(2)))
    low, high = cv2.min(cv2.min(blue, green), red), cv2.max(cv2.max(blue, green), red)
    return np.asarray((high < 1.12 * low) & (low > 0.45) & (high < 2.2))


def _camera_motion(before: Image, now: Image) -> cv2.typing.MatLike | None:
    old, new = (cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in (before, now))
    corners = cv2.goodFeaturesToTrack(old, 80, 0.003, old.shape[1] / 16)
    if corners is None or len(corners) < 8:
        # A background without detail looks the same however the camera moves.
        return np.eye(3)
    ends, _, _ = cv2.calcOpticalFlowPyrLK(old, new, corners, corners.copy(), winSize=(11, 11))
    shift, agreeing = cv2.findHomography(corners, ends, cv2.RANSAC, 1.0, maxIters=200)
    return shift if shift is not None and agreeing.mean() > 0.3 else None
