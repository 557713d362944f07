"""The colour of one user's hand, against the colours of everything else in view."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from praxigram.capture.frames import Image
from praxigram.capture.hand.regions import Mask, Plane

_BINS = [45, 24, 12]
_RANGES = [0, 180, 0, 256, 0, 256]
_MEMORY = 0.9
# Light multiplies brightness, so on a log scale dark skin is resolved as finely as light skin.
_LOG = np.log(np.arange(256) + 8.0)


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


class SkinModel:
    """Two HSV histograms, of the hand and of the rest, in which old frames fade."""

    def __init__(self) -> None:
        self._counts = np.zeros((2, *_BINS), dtype=np.float32)
        self._table: Plane | None = None

    def add(self, hsv: Image, hand: Mask, rest: Mask) -> None:
        """Learn from pixels known to be the hand, and others known not to be."""
        if hand.sum() < 20:
            return
        self._counts *= _MEMORY
        for counts, mask in zip(self._counts, (hand, rest), strict=True):
            counts += cv2.calcHist([hsv], [0, 1, 2], mask.view(np.uint8), _BINS, _RANGES)
        skin, other = (
            gaussian_filter(counts, 0.7, mode=["wrap", "nearest", "nearest"])
            / max(float(counts.sum()), 1)
            for counts in self._counts
        )
        # A hand covers far less of the view than the rest; a colour never seen is not skin.
        self._table = (skin / (skin + 3 * other + 1e-4)).astype(np.float32)

    def chance(self, hsv: Image) -> Plane:
        """Give for each pixel how likely it is to be the hand, from 0 to 1."""
        if self._table is None:
            return np.zeros(hsv.shape[:2], dtype=np.float32)
        # OpenCV would otherwise take the third axis for colour channels.
        table = cv2.Mat(self._table, wrap_channels=False)  # type: ignore[no-untyped-call]
        chance = cv2.calcBackProject([hsv], [0, 1, 2], table, _RANGES, 255)
        return np.asarray(cv2.blur(chance, (3, 3)), dtype=np.float32) / np.float32(255)
