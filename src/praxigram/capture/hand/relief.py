"""What the depth image says: what stands clear of the machine, and by how much."""

import cv2
import numpy as np

from praxigram.capture.frames import Camera, Depth
from praxigram.capture.hand.regions import Mask, Plane, entry, grown, regions, shrunk
from praxigram.numerics.arrays import Floats

# All in metres.
_WIDER_THAN_HAND = 0.14
_WIDER_THAN_FINGER = 0.024
_CLEAR = 0.025
_ABOVE_BUTTONS = 0.016
_PROUD = 0.005
_NEAREST = 0.1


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
        self._fit = _fit_plane(depth)
        y, x = np.ogrid[: depth.shape[0], : depth.shape[1]]
        level, across, down = self._fit
        inverse = (level + across * x).astype(np.float32) + (down * y).astype(np.float32)
        self._plane = 1 / np.maximum(inverse, np.float32(0.1))
        self._pixel = float(np.median(self._plane[::8, ::8])) / focal
        self.height: Plane = np.where(self.known, self._plane - depth, np.float32(0))
        self._smooth = np.asarray(cv2.medianBlur(_filled(self.height, self.known), 3))
        self._clearance = self._smooth - self._floor()

    def distance(self, point: Plane) -> float:
        """Give the depth in metres at a pixel, holes filled."""
        x, y = point.astype(int)
        return max(float(self._plane[y, x] - self._smooth[y, x]), _NEAREST)

    def lowered(self, point: Plane, drop: float, camera: Camera) -> Plane:
        """Give where a pixel is seen once moved `drop` metres straight towards the plane."""
        focal, centre = np.array([camera.fx, camera.fy]), np.array([camera.cx, camera.cy])
        normal = np.append(self._fit[1:] * focal, self._fit[0] + self._fit[1:] @ centre)
        place = np.append((point - centre) / focal, 1) * self.distance(point)
        place += drop * normal / np.linalg.norm(normal)
        return np.asarray(place[:2] / place[2] * focal + centre, dtype=np.float32)

    def limbs(self) -> list[Mask]:
        """Give the regions that stand clear of the surface and reach in from the image's edge."""
        found = regions(grown(shrunk(self._clearance > _CLEAR, 1), 1), smallest=0.002)
        return [region for region in found if entry(region) is not None]

    def could_be_fingers(self) -> Mask:
        """Mark narrow ridges and what is higher than most buttons, and large holes in the depth."""
        millimetres = cv2.convertScaleAbs(np.maximum(self._clearance, 0), alpha=1000)
        side = 2 * int(np.clip(_WIDER_THAN_FINGER / self._pixel / 2, 1, 15)) + 1
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
        ridges = cv2.morphologyEx(millimetres, cv2.MORPH_TOPHAT, disc) > 1000 * _PROUD
        raised = ridges | (self._clearance > _ABOVE_BUTTONS)
        return grown(raised | shrunk(~self.known, 2), 1)

    def _floor(self) -> Plane:
        # An opening follows slopes, curves and steps, and removes only what is narrower than it.
        reach = int(np.clip(_WIDER_THAN_HAND / self._pixel / 4, 1, 60))
        padded = np.pad(cv2.blur(self._smooth[::2, ::2], (3, 3)), reach)
        floor = cv2.morphologyEx(padded, cv2.MORPH_OPEN, np.ones((2 * reach + 1,) * 2, np.uint8))
        floor = cv2.resize(floor[reach:-reach, reach:-reach], self._smooth.shape[::-1])
        return np.asarray(floor, dtype=np.float32)


def _fit_plane(depth: Depth) -> Floats:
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
    return np.asarray(fit, dtype=np.float64)


def _filled(height: Plane, known: Mask) -> Plane:
    """Fill small holes with the mean of what is known around them."""
    weight = cv2.blur(known.astype(np.float32), (7, 7))
    return np.where(known, height, cv2.blur(height, (7, 7)) / np.maximum(weight, 1e-3))
