"""What moves against the background, while the camera may move too."""

from dataclasses import dataclass

import cv2
import numpy as np

from praxigram.capture.frames import Image
from praxigram.capture.hand.regions import Mask, grown, shrunk

_CHANGE = 14  # of 255


@dataclass(frozen=True)
class Change:
    """The pixels of one image that differ from another, the camera's motion apart.

    Attributes
    ----------
    anything
        All of them.
    solid
        Those that a shadow does not explain.
    """

    anything: Mask
    solid: Mask


def compare(before: Image, now: Image) -> tuple[Change, Change]:
    """Give what changed between two images: at the pixels of `before`, and at those of `now`."""
    size = now.shape[1::-1]
    old, new = cv2.pyrDown(before), cv2.pyrDown(now)
    shift = _camera_motion(old, new)
    if shift is None:
        nothing = np.zeros(now.shape[:2], dtype=np.bool_)
        return Change(nothing, nothing), Change(nothing, nothing)
    return _change(old, new, np.linalg.pinv(shift), size), _change(new, old, shift, size)


def _change(
    image: cv2.typing.MatLike,
    other: cv2.typing.MatLike,
    shift: cv2.typing.MatLike,
    size: tuple[int, ...],
) -> Change:
    small = image.shape[1::-1]
    other = cv2.warpPerspective(other, shift, small, borderMode=cv2.BORDER_REPLICATE)
    shared = cv2.warpPerspective(np.ones(image.shape[:2], np.uint8), shift, small) > 0
    gain = np.median((image[::8, ::8] + 1.0) / (other[::8, ::8] + 1.0))
    other = cv2.convertScaleAbs(other, alpha=float(gain))
    # Any colour found within a pixel will do, which forgives parallax and blur.
    near = np.ones((3, 3), np.uint8)
    excess = cv2.max(
        cv2.subtract(image, cv2.dilate(other, near)), cv2.subtract(cv2.erode(other, near), image)
    )
    blue, green, red = cv2.split(excess)
    changed = (cv2.max(cv2.max(blue, green), red) > _CHANGE) & shared
    solid = grown(shrunk(changed & ~_shaded(other, image), 1), 1)
    return Change(*(cv2.resize(mask.view(np.uint8), size) > 0 for mask in (changed, solid)))


def _shaded(old: cv2.typing.MatLike, new: cv2.typing.MatLike) -> Mask:
    """Mark where a shadow came or went: all three channels changed alike, and moderately."""
    blue, green, red = cv2.split((new + np.float32(2)) / (old + np.float32(2)))
    low, high = cv2.min(cv2.min(blue, green), red), cv2.max(cv2.max(blue, green), red)
    return np.asarray((high < 1.12 * low) & (low > 0.45) & (high < 2.2))


def _camera_motion(
    before: cv2.typing.MatLike, now: cv2.typing.MatLike
) -> cv2.typing.MatLike | None:
    old, new = (cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in (before, now))
    corners = cv2.goodFeaturesToTrack(old, 80, 0.003, old.shape[1] / 16)
    if corners is None or len(corners) < 8:
        # A background without detail looks the same however the camera moves.
        return np.eye(3)
    ends, _, _ = cv2.calcOpticalFlowPyrLK(old, new, corners, corners.copy(), winSize=(11, 11))
    shift, agreeing = cv2.findHomography(corners, ends, cv2.RANSAC, 1.0, maxIters=200)
    return shift if shift is not None and agreeing.mean() > 0.3 else None
