"""Connected regions of a mask."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Plane = NDArray[np.float32]


def grown(mask: Mask, reach: int) -> Mask:
    """Widen a mask by `reach` pixels on all sides."""
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)) > 0


def shrunk(mask: Mask, reach: int) -> Mask:
    """Narrow a mask by `reach` pixels on all sides but the image's edge."""
    return ~grown(~mask, reach)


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
