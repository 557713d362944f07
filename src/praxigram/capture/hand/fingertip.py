"""Where the fingertip is, and how far it is from the surface."""

import numpy as np

from praxigram.capture.frames import Camera
from praxigram.capture.hand.regions import Mask, Plane, grown, pixels
from praxigram.capture.hand.relief import Relief

# In metres: an adult's index finger near its end, and how far from the eye it usually works.
_RADIUS = 0.008
_THICKNESS = 0.012
_USUAL_DISTANCE = 0.5
# Pixels from the centre of a mask's last pixel to the outline.
_RIM = 0.5


def locate_tip(
    hand: Mask, origin: Plane, relief: Relief | None, camera: Camera
) -> tuple[Plane, float]:
    """Give the pad of the finger farthest from `origin`, and the gap under it in metres or NaN."""
    points = pixels(hand)
    end = points[np.argmax(np.hypot(*(points - origin).T))]
    radius = max(_RADIUS * camera.fx / (relief.distance(end) if relief else _USUAL_DISTANCE), 1)
    away = np.hypot(*(points - end).T)
    # A finger touches with its pad, a little under one radius short of the end of its outline.
    pad = points[away <= 1.5 * radius].mean(axis=0)
    heading = pad - points[away <= 5 * radius].mean(axis=0)
    heading /= max(float(np.hypot(*heading)), 1e-6)
    levels = _levels(relief, hand, pad, heading, radius) if relief else None
    if relief is None or levels is None:
        return pad + _RIM * heading, float("nan")
    nail, surface, face = levels
    # The map is true only for the machine's face, and from aside a finger on a button is seen
    # beside its place there. Its outline is half its thickness up.
    tip = relief.lowered(pad, _THICKNESS / 2 + float(np.clip(surface - face, 0, 0.03)), camera)
    return tip + _RIM * heading, nail - surface - _THICKNESS


def _levels(
    relief: Relief, hand: Mask, pad: Plane, heading: Plane, radius: float
) -> tuple[float, float, float] | None:
    """Give the heights of the nail, of the surface just around it, and of the wider face."""
    left, top = np.maximum(pad - 6 * radius, 0).astype(int)
    right, bottom = np.minimum(pad + 6 * radius + 1, hand.shape[::-1]).astype(int)
    box = np.s_[top:bottom, left:right]
    rows, columns = np.ogrid[box]
    x, y = columns - pad[0], rows - pad[1]
    away, ahead = np.hypot(x, y), x * heading[0] + y * heading[1]
    height, known, inside = relief.height[box], relief.known[box], hand[box].copy()
    outside = known & ~grown(inside, 1)
    nail = height[known & inside & (away <= max(0.7 * radius, 1.5))]
    around = height[outside & (away <= 2 * radius + 1) & (ahead > -radius)]
    if len(nail) < 2 or len(around) < 4:
        return None
    # The upper quartile is the top of a raised button, even where the finger hides most of it.
    surface = np.quantile(around, 0.75)
    return float(np.median(nail)), float(surface), float(np.median(height[outside]))
