"""Recognising a camera that has not moved, whatever moves in front of it.

Before a plain wall, most corners belong to the operator's clothes, and a fit to corners follows
the operator. The straight edges of the room have no corners, but they do show that nothing moved.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from praxigram.capture.frames import Image

_CELL = 16
# Mean squared slope, in levelled grey levels a pixel, from which a cell has more than noise.
_STRUCTURE = 40.0
# Pixels of shift that would explain as much change as a still cell may show.
_MAX_SHIFT = 0.35
_MIN_CELLS = 4
_MIN_SHARE = 0.15
# The still cells must reach across this share of the image, which a hand or a caption does not.
_MIN_REACH = 0.5
# Some must lie within this share of the shorter side from the centre, which a lens's rim does not.
_MIDDLE = 0.4


def is_still(before: Image, after: Image) -> bool:
    """Tell whether edges of both directions, all over two levelled images, have stayed put."""
    if before.shape != after.shape or min(before.shape) < 2 * _CELL:
        return False
    change = _cell_energy(np.asarray(cv2.absdiff(before, after), np.float32))
    across, down = (
        _cell_energy(np.asarray(cv2.Sobel(before, cv2.CV_32F, x, 1 - x, scale=1 / 8), np.float32))
        for x in (1, 0)
    )
    still = np.zeros(change.shape, bool)
    # An edge says nothing of motion along itself, so each direction needs its own witnesses.
    for slope in (across, down):
        witnesses = slope > _STRUCTURE
        unmoved = witnesses & (change < _MAX_SHIFT**2 * slope)
        if unmoved.sum() < max(_MIN_CELLS, _MIN_SHARE * witnesses.sum()):
            return False
        still |= unmoved
    cells = np.argwhere(still) + 0.5
    size = np.array(still.shape, np.float64)
    central = np.linalg.norm(cells - size / 2, axis=1) < _MIDDLE * size.min()
    return bool(central.any() and (np.ptp(cells, axis=0) >= _MIN_REACH * size).all())


def _cell_energy(values: NDArray[np.float32]) -> NDArray[np.float32]:
    rows, columns = values.shape[0] // _CELL, values.shape[1] // _CELL
    squares = np.square(values[: rows * _CELL, : columns * _CELL])
    means = cv2.resize(squares, (columns, rows), interpolation=cv2.INTER_AREA)
    return np.asarray(means, np.float32)
