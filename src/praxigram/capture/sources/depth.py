"""The numbered depth images beside a video. Needs the extra `video`."""

import re
import struct
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from praxigram.capture.frames import Depth
from praxigram.capture.sources.checks import ticks
from praxigram.capture.sources.video import Video
from praxigram.errors import InputError
from praxigram.wording import counted

_NUMBER = re.compile(r"(\d+)\D*$")
_HEADER = struct.Struct(">16sIIBB")  # up to a PNG's width, height, bits and colour type
_PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_DAMAGED = "damaged. Copy the images again"


class DepthImages:
    """Pairs the frames of a video with their depth images, and counts those that fail.

    Parameters
    ----------
    names
        The PNG files in `folder`.
    unit
        Metres for one count in an image.
    """

    def __init__(self, folder: Path, names: Sequence[str], video: Video, unit: float) -> None:
        self._folder, self._video, self._unit = folder, video, np.float32(unit)
        self._names: dict[int, str] = {}
        self._faults: Counter[str] = Counter()
        self._first: dict[str, int] = {}
        for name in names:
            if match := _NUMBER.search(name):
                other = self._names.setdefault(int(match[1]), name)
                if other != name:
                    raise InputError(
                        f"{folder}: {other} and {name} have the same number. Keep one image for "
                        "each frame, numbered from 0."
                    )
        self._numbers = np.arange(len(video.stamps))
        self._last = max(self._names, default=0)
        if len(video.stamps) > 2 and self._last == (clock := ticks(video.stamps))[-1]:
            # The camera went on counting through the frames that the video dropped.
            if 0 in self._names or clock[-1] != len(clock):
                self._numbers = clock
        if 0 not in self._names and self._last == self._numbers[-1] + 1:
            self._numbers += 1

    def usable(self) -> bool:
        """Whether any frame has a sound image."""
        return any(not isinstance(self._read(int(number)), str) for number in self._numbers)

    def of(self, frame: int) -> Depth | None:
        """The depth, in metres, of the frame with this number in the video."""
        number = int(self._numbers[frame])
        depth = self._read(number)
        if not isinstance(depth, str):
            return depth
        self._faults[depth] += 1
        self._first.setdefault(depth, number)
        return None

    def problems(self) -> list[str]:
        """A sentence for each way in which the images asked for so far have failed."""
        found = [
            f"No depth for {counted(count, 'frame')}, from number {self._first[fault]}: "
            f"the image is {fault}."
            for fault, count in self._faults.items()
        ]
        if spare := sum(number > self._numbers[-1].item() for number in self._names):
            found.append(
                f"{counted(spare, 'depth image')} numbered past the video's last frame. Check "
                "that the video is whole, and that image 0 belongs to its first frame."
            )
        return found

    def _read(self, number: int) -> Depth | str:
        """An image in metres, or what is wrong with it."""
        if number not in self._names:
            return "missing"
        path = self._folder / self._names[number]
        try:
            with path.open("rb") as file:
                start, width, height, bits, kind = _HEADER.unpack(file.read(_HEADER.size))
            # The header is checked first, so that no image of a wrong size is ever unpacked.
            if start != _PNG:
                return _DAMAGED
            if (bits, kind) != (16, 0):
                return "not 16-bit grey. Export the raw depth, not a picture of it"
            if (width, height) != (self._video.width, self._video.height):
                return (
                    f"not {self._video.width} × {self._video.height} like the video. "
                    "Export depth aligned to colour"
                )
            counts = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH)
        except (OSError, struct.error, cv2.error):
            return _DAMAGED
        if counts is None:
            return _DAMAGED
        depth: Depth = np.multiply(counts, self._unit, dtype=np.float32)
        depth[counts == np.iinfo(np.uint16).max] = 0  # Some cameras' mark for out of range.
        return depth
