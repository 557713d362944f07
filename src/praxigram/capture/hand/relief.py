"""What the depth image says: what stands clear of the machine, and by how much."""

import cv2
import numpy as np

from praxigram.capture.frames import Depth
from praxigram.capture.hand.regions import Mask, Plane, entry, grown, regions, shrunk

# All in metres.
_WIDER_THAN_HAND = 0.14
_WIDER_THAN_FINGER = 0.035
_CLEAR = 0.025
_PROUD = 0.004


class Relief:
    """The height of each pixel above the plane that best fits the machine.

    Parameters
    ----------
    depth
        In metres, 0 where unknown, and known at many pixels.
    focal
        The focal length in pixels of `depth`.
    """

    def __init__(self, depth: Depth, focal: float) -> None:
        self.known: Mask = depth > 0
        self._plane = _plane(depth)
        self._pixel = float(np.median(self._plane[::8, ::8])) / focal
        self.height: Plane = np.where(self.known, self._plane - depth, np.float32(0))
        self._smooth = np.asarray(cv2.medianBlur(_filled(self.height, self.known), 3))

    def limbs(self) -> list[Mask]:
        """Give the regions that stand clear of the surface and reach in from the image's edge."""
        clear = self._above_surroundings(_WIDER_THAN_HAND, step=2) > _CLEAR
        found = regions(grown(shrunk(clear, 1), 1), smallest=0.002)
        return [region for region in found if entry(region) is not None]

    def narrow_ridges(self) -> Mask:
        """Mark what could be a finger, even one that lies on the surface."""
        return self._above_surroundings(_WIDER_THAN_FINGER, step=1) > _PROUD

    def _above_surroundings(self, width: float, *, step: int) -> Plane:
        # An opening follows slopes, curves and steps, and removes only what is narrower than it.
        reach = int(np.clip(width / self._pixel / step / 2, 1, 60))
        padded = np.pad(self._smooth[::step, ::step], reach)
        floor = cv2.morphologyEx(padded, cv2.MORPH_OPEN, np.ones((2 * reach + 1,) * 2, np.uint8))
        floor = cv2.resize(floor[reach:-reach, reach:-reach], self._smooth.shape[::-1])
        return np.asarray(self._smooth - floor, dtype=np.float32)


def _plane(depth: Depth) -> Plane:
    """Fit a plane, which is linear in inverse depth, to the 60% of pixels that suit it best."""
    rows, columns = np.nonzero(depth[::8, ::8] > 0)
    inverse = 1 / depth[::8, ::8][rows, columns].astype(np.float64)
    terms = np.column_stack([np.ones(len(rows)), 8 * columns, 8 * rows])
    miss = inverse - np.median(inverse)
    for _ in range(5):
        size = np.abs(miss)
        kept = size <= np.partition(size, int(0.6 * len(size)))[int(0.6 * len(size))]
        fit = np.linalg.lstsq(terms[kept], inverse[kept])[0]
        miss = inverse - terms @ fit
    y, x = np.ogrid[: depth.shape[0], : depth.shape[1]]
    plane = (fit[0] + fit[1] * x).astype(np.float32) + (fit[2] * y).astype(np.float32)
    return np.asarray(1 / np.maximum(plane, 0.1), dtype=np.float32)


def _filled(height: Plane, known: Mask) -> Plane:
    """Fill small holes with the mean of what is known around them."""
    weight = cv2.blur(known.astype(np.float32), (7, 7))
    return np.where(known, height, cv2.blur(height, (7, 7)) / np.maximum(weight, 1e-3))
