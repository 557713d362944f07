"""Where the fingertip is, and how far it is from the surface."""

import cv2
import numpy as np

from praxigram.capture.hand.regions import Mask, Plane, grown, pixels
from praxigram.capture.hand.relief import Relief

# An adult's index finger near its end, in metres.
FINGER_RADIUS = 0.008
_THICKNESS = 0.010


def find_tip(hand: Mask, origin: Plane, radius: float) -> tuple[Plane, Plane]:
    """Give the pad of the finger that is farthest from `origin`, and the way that it points.

    The finger touches with its pad, which is about one `radius` short of the end of its outline.
    """
    points = pixels(hand)
    reach = np.hypot(*(points - origin).T)
    end = points[np.argmax(reach)]
    away = np.hypot(*(points - end).T)
    pad = points[away <= 2 * radius].mean(axis=0)
    heading = pad - points[away <= 5 * radius].mean(axis=0)
    return pad, heading / max(float(np.hypot(*heading)), 1e-6)


def tip_height(relief: Relief, hand: Mask, pad: Plane, heading: Plane, radius: float) -> float:
    """Give the gap in metres between the underside of the fingertip and the surface, or NaN."""
    side = 2 * int(3 * radius + 1) + 1
    centre = (float(np.round(pad[0])), float(np.round(pad[1])))
    height = cv2.getRectSubPix(relief.height, (side, side), centre)
    known, inside = (
        cv2.getRectSubPix(mask.view(np.uint8), (side, side), centre) > 0
        for mask in (relief.known, hand)
    )
    y, x = np.ogrid[-(side // 2) : side // 2 + 1, -(side // 2) : side // 2 + 1]
    away, ahead = np.hypot(x, y), x * heading[0] + y * heading[1]
    finger = height[known & inside & (away <= max(0.7 * radius, 1.5))]
    around = height[known & ~grown(inside, 1) & (away <= 2.2 * radius + 1) & (ahead > -radius)]
    if len(finger) < 2 or len(around) < 4:
        return float("nan")
    # The upper quartile is the top of a raised button, even where the finger hides most of it.
    return float(np.median(finger) - np.quantile(around, 0.75)) - _THICKNESS
