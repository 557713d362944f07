"""What sets the hand apart in a colour image: connected regions, skin colour and motion."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from praxigram.capture.frames import Camera, Depth, Frame, Image
from praxigram.numerics.arrays import Floats

Mask = NDArray[np.bool_]
Plane = NDArray[np.float32]

_BINS = [45, 24, 12]
_RANGES = [0, 180, 0, 256, 0, 256]
_DECAY = 0.9
# Light multiplies brightness, so on a log scale dark skin is resolved as finely as light skin.
_LOG = np.log(np.arange(256) + 8.0)

_MOST_VIVID_SKIN = 175  # of 255
_CHANGE = 14  # of 255
_WORKING_WIDTH = 320


class Reduced:
    """A frame shrunk by the whole factor `step`, to about 320 pixels across, and its `lens`."""

    def __init__(self, frame: Frame, camera: Camera) -> None:
        self.frame = frame
        self.step = step = max(1, round(frame.colour.shape[1] / _WORKING_WIDTH))
        values = (value / step for value in (camera.fx, camera.fy, camera.cx, camera.cy))
        self.lens = Camera(camera.width // step, camera.height // step, *values)
        self.colour = shrunk(frame.colour, step)
        self.depth: Depth | None = None
        if frame.depth is not None:
            rows, columns = self.colour.shape[:2]
            self.depth = frame.depth[step // 2 :: step, step // 2 :: step][:rows, :columns].copy()

    @cached_property
    def hsv(self) -> Image:
        """See `to_hsv`."""
        return to_hsv(self.colour)

    @cached_property
    def grey(self) -> Image:
        """The brightness."""
        return np.asarray(cv2.cvtColor(self.colour, cv2.COLOR_BGR2GRAY), np.uint8)

    def enlarged(self, points: Floats) -> Floats:
        """Reduced positions in pixels of the frame."""
        return (points + 0.5) * self.step - 0.5


def shrunk(image: Image, factor: int) -> Image:
    """Average each square of `factor` pixels, and drop the rows and columns that are left over."""
    if factor == 1:
        return image
    height, width = (max(side // factor, 1) for side in image.shape[:2])
    whole = image[: height * factor, : width * factor]
    return np.asarray(cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def dilate(mask: Mask, reach: int) -> Mask:
    """Widen a mask by `reach` pixels on all sides."""
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)) > 0


def erode(mask: Mask, reach: int) -> Mask:
    """Narrow a mask by `reach` pixels on all sides but the image's edge."""
    return ~dilate(~mask, reach)


def regions(mask: Mask, *, smallest: float) -> Iterator[Mask]:
    """Yield the five largest regions that cover at least the share `smallest` of the image."""
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for outline in sorted(outlines, key=cv2.contourArea, reverse=True)[:5]:
        if cv2.contourArea(outline) >= smallest * mask.size:
            yield cv2.drawContours(np.zeros(mask.shape, np.uint8), [outline], 0, 1, -1) > 0


def pixels(mask: Mask) -> Plane:
    """Give the x and y of every pixel of a mask, as (n, 2)."""
    found = cv2.findNonZero(mask.view(np.uint8))
    return np.asarray([] if found is None else found, dtype=np.float32).reshape(-1, 2)


def entry(mask: Mask) -> Plane | None:
    """Give the middle of where a region meets the image's edge, if it does."""
    rim = mask.copy()
    rim[3:-3, 3:-3] = False
    return pixels(rim).mean(axis=0) if rim.any() else None


def to_hsv(colour: Image) -> Image:
    """Give hue, saturation and log brightness, the last as if the scene were always equally lit."""
    hue, saturation, value = cv2.split(cv2.cvtColor(colour, cv2.COLOR_BGR2HSV))
    usual = _LOG[int(np.median(value[::8, ::8]))]
    table = np.clip(170 + 64 * (_LOG - usual), 0, 255).astype(np.uint8)
    return np.asarray(cv2.merge([hue, saturation, cv2.LUT(value, table)]), dtype=np.uint8)


def could_be_skin(hsv: Image) -> Mask:
    """Mark what is reddish or yellowish at all, however dark or pale."""
    hue, saturation = hsv[..., 0], hsv[..., 1]
    return ((hue <= 22) | (hue >= 170)) & (saturation >= 25)


def paint(hsv: Image) -> Mask:
    """Mark areas more vivid than skin, and their blurred rims, which can have its very colour."""
    return dilate(erode(hsv[..., 1] > _MOST_VIVID_SKIN, 1), 3)


class SkinModel:
    """Two HSV histograms, of the hand and of the rest, in which old frames fade."""

    def __init__(self) -> None:
        self._counts = np.zeros((2, *_BINS), dtype=np.float32)
        self._table: Plane | None = None

    def add(self, hsv: Image, hand: Mask, rest: Mask) -> None:
        """Learn from pixels known to be the hand, and others known not to be."""
        if hand.sum() < 20:
            return
        self._counts *= _DECAY
        for counts, mask in zip(self._counts, (hand, rest), strict=True):
            counts += cv2.calcHist([hsv], [0, 1, 2], mask.view(np.uint8), _BINS, _RANGES)
        skin, other = (
            gaussian_filter(counts, 0.7, mode=["wrap", "nearest", "nearest"])
            / max(float(counts.sum()), 1)
            for counts in self._counts
        )
        # A hand covers far less of the view than the rest; a colour never seen is not skin.
        self._table = (skin / (skin + 3 * other + 1e-4)).astype(np.float32)

    def probability(self, hsv: Image) -> Plane:
        """Give for each pixel how likely it is to be the hand, from 0 to 1."""
        if self._table is None:
            return np.zeros(hsv.shape[:2], dtype=np.float32)
        # OpenCV would otherwise take the third axis for colour channels.
        table = cv2.Mat(self._table, wrap_channels=False)  # type: ignore[no-untyped-call]
        probability = cv2.calcBackProject([hsv], [0, 1, 2], table, _RANGES, 255)
        return np.asarray(cv2.blur(probability, (3, 3)), dtype=np.float32) / np.float32(255)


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
    return change_from(old, new, np.linalg.pinv(shift), size), change_from(new, old, shift, size)


def change_from(
    image: cv2.typing.MatLike,
    other: cv2.typing.MatLike,
    shift: cv2.typing.MatLike,
    size: tuple[int, ...],
) -> Change:
    """Give where an image differs from another that `shift` carries onto it, drawn at `size`."""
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
    solid = dilate(erode(changed & ~_shaded(other, image), 1), 1)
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
