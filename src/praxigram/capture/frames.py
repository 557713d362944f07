"""What every source of video yields."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Depth = NDArray[np.float32]


@dataclass(frozen=True)
class Camera:
    """A pinhole camera, in pixels of the colour image."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float


@dataclass(frozen=True)
class Frame:
    """One moment of a recording.

    Attributes
    ----------
    time
        Seconds from the first frame.
    colour
        (height, width, 3), in OpenCV's order: blue, green, red.
    depth
        (height, width) in metres, pixel for pixel with `colour`, and 0 where unknown. None if
        this frame has no depth.
    """

    index: int
    time: float
    colour: Image
    depth: Depth | None
