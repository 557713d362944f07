"""What depth shows: the limbs above the surface, the fingertip, and the gap under it."""

import cv2
import numpy as np

from praxigram.capture.frames import Camera, Depth
from praxigram.capture.hand.anatomy import FINGER_RADIUS
from praxigram.capture.hand.segmentation import Mask, Plane, dilate, entry, erode, pixels, regions
from praxigram.numerics.arrays import Floats

# All in metres.
_WIDER_THAN_HAND = 0.14
_WIDER_THAN_FINGER = 0.024
_CLEAR = 0.025
_ABOVE_BUTTONS = 0.016
_PROUD = 0.005
_NEAREST = 0.1
_TALLEST_CONTROL = 0.05

# In metres: an adult's index finger near its end, and how far from the eye it usually works.
_THICKNESS = 0.012
USUAL_DISTANCE = 0.5
# Pixels from the centre of a mask's last pixel to the outline.
_RIM = 0.5


class HeightMap:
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

    def distance(self, point: Plane | Floats) -> float:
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

    def clear(self) -> Mask:
        """Mark what stands clear of the surface."""
        return self._clearance > _CLEAR

    def limbs(self) -> list[Mask]:
        """Give the regions that stand clear of the surface and reach in from the image's edge."""
        found = regions(dilate(erode(self.clear(), 1), 1), smallest=0.002)
        return [region for region in found if entry(region) is not None]

    def could_be_fingers(self) -> Mask:
        """Mark narrow ridges and what is higher than most buttons, and large holes in the depth."""
        millimetres = cv2.convertScaleAbs(np.maximum(self._clearance, 0), alpha=1000)
        side = 2 * int(np.clip(_WIDER_THAN_FINGER / self._pixel / 2, 1, 15)) + 1
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
        ridges = cv2.morphologyEx(millimetres, cv2.MORPH_TOPHAT, disc) > 1000 * _PROUD
        raised = ridges | (self._clearance > _ABOVE_BUTTONS)
        return dilate(raised | erode(~self.known, 2), 1)

    def _floor(self) -> Plane:
        # An opening follows slopes, curves and steps, and removes only what is narrower than it.
        reach = int(np.clip(_WIDER_THAN_HAND / self._pixel / 4, 1, 60))
        padded = np.pad(cv2.blur(self._smooth[::2, ::2], (3, 3)), reach)
        floor = cv2.morphologyEx(padded, cv2.MORPH_OPEN, np.ones((2 * reach + 1,) * 2, np.uint8))
        floor = cv2.resize(floor[reach:-reach, reach:-reach], self._smooth.shape[::-1])
        return np.asarray(floor, dtype=np.float32)


def height_map_of(depth: Depth | None, focal: float) -> HeightMap | None:
    """The height map, if enough of the depth is known."""
    if depth is None or np.mean(depth[::8, ::8] > 0) <= 0.1:
        return None
    return HeightMap(depth, focal)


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


def locate_tip(
    hand: Mask, end: Plane, height_map: HeightMap | None, camera: Camera
) -> tuple[Plane, float]:
    """Give the pad of the finger that ends at `end`, and the gap under it in metres or NaN."""
    points = pixels(hand)
    radius = max(
        FINGER_RADIUS * camera.fx / (height_map.distance(end) if height_map else USUAL_DISTANCE), 1
    )
    away = np.hypot(*(points - end).T)
    away -= away.min()
    # A finger touches with its pad, a little under one radius short of the end of its outline.
    pad = points[away <= 1.5 * radius].mean(axis=0)
    heading = pad - points[away <= 5 * radius].mean(axis=0)
    heading /= max(float(np.hypot(*heading)), 1e-6)
    levels = _levels(height_map, hand, pad, heading, radius) if height_map else None
    if height_map is None or levels is None:
        return pad + _RIM * heading, float("nan")
    nail, surface, face = levels
    # The map is true only for the machine's face, and from aside a finger on a button is seen
    # beside its place there. Its outline is half its thickness up.
    tip = height_map.lowered(pad, _THICKNESS / 2 + float(np.clip(surface - face, 0, 0.03)), camera)
    # What stands higher than any control is something held in the air.
    return tip + _RIM * heading, max(nail - surface - _THICKNESS, surface - face - _TALLEST_CONTROL)


def _levels(
    height_map: HeightMap, hand: Mask, pad: Plane, heading: Plane, radius: float
) -> tuple[float, float, float] | None:
    """Give the heights of the nail, of the surface just around it, and of the wider face."""
    left, top = np.maximum(pad - 6 * radius, 0).astype(int)
    right, bottom = np.minimum(pad + 6 * radius + 1, hand.shape[::-1]).astype(int)
    box = np.s_[top:bottom, left:right]
    rows, columns = np.ogrid[box]
    x, y = columns - pad[0], rows - pad[1]
    away, ahead = np.hypot(x, y), x * heading[0] + y * heading[1]
    height, known, inside = height_map.height[box], height_map.known[box], hand[box].copy()
    outside = known & ~dilate(inside, 1)
    nail = height[known & inside & (away <= max(0.7 * radius, 1.5))]
    around = height[outside & (away <= 2 * radius + 1) & (ahead > -radius)]
    if len(nail) < 2 or len(around) < 4:
        return None
    # The upper quartile is the top of a raised button, even where the finger hides most of it.
    surface = np.quantile(around, 0.75)
    return float(np.median(nail)), float(surface), float(np.median(height[outside]))
