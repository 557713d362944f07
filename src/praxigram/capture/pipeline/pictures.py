"""The map as a file, and snapshots of the fingertip."""

from contextlib import suppress
from pathlib import Path
from typing import IO

import cv2
import numpy as np

from praxigram.capture.frames import Frame, Image
from praxigram.capture.result import SurfaceMap
from praxigram.errors import InputError

_LARGEST_MAP_FILE = 500_000_000
_PREVIEW_SIDE = 1400
_SNAPSHOT = (176, 132)
_BEYOND_THE_FRAME = (128, 128, 128)
_SNAPSHOT_SHARE = 0.4
"""Of the frame's width."""
_SNAPSHOT_GAP = 0.15
"""Seconds. Half the shortest touch, so that every touch has a snapshot from within it."""


def read_map(path: Path) -> Image:
    """A photograph as 8-bit colour, turned as its camera noted."""
    if not path.is_file():
        raise InputError(f"The map {path} is not a file. Check the path.")
    image = None
    if 0 < path.stat().st_size <= _LARGEST_MAP_FILE:
        with suppress(cv2.error):
            image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    if image is None:
        raise InputError(f"The map {path} cannot be read. Save it as PNG or JPEG, under 500 MB.")
    return np.asarray(image, np.uint8)


def png(image: Image) -> bytes:
    """An image as a PNG file."""
    return cv2.imencode(".png", image)[1].tobytes()


def saved_map(image: Image) -> SurfaceMap:
    """The map in the forms that are saved and shown."""
    height, width = image.shape[:2]
    scale = min(1, _PREVIEW_SIDE / max(width, height))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return SurfaceMap(png(image), _jpeg(image, size, quality=80), width, height)


def _jpeg(image: Image, size: tuple[int, int], *, quality: int) -> bytes:
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


class Snapshots:
    """Small pictures of the fingertip, which wait in a file until the touches are known."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._times: list[float] = []
        self._edges = [0]

    def offer(self, frame: Frame, tip: tuple[float, float]) -> None:
        """Take one around the tip, unless the last is recent."""
        if self._times and frame.time - self._times[-1] < _SNAPSHOT_GAP:
            return
        width = max(4, round(frame.colour.shape[1] * _SNAPSHOT_SHARE))
        size = width, width * _SNAPSHOT[1] // _SNAPSHOT[0]
        shift = np.array([[1, 0, (size[0] - 1) / 2 - tip[0]], [0, 1, (size[1] - 1) / 2 - tip[1]]])
        crop = cv2.warpAffine(frame.colour, shift, size, borderValue=_BEYOND_THE_FRAME)
        written = self._spool.write(_jpeg(np.asarray(crop, np.uint8), _SNAPSHOT, quality=65))
        self._times.append(frame.time)
        self._edges.append(self._edges[-1] + written)

    def nearest(self, time: float) -> bytes:
        """The JPEG taken nearest a time. Offer no more after this."""
        place = int(np.abs(np.subtract(self._times, time)).argmin())
        self._spool.seek(self._edges[place])
        return self._spool.read(self._edges[place + 1] - self._edges[place])
