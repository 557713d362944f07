"""The numbered depth images beside a video. Needs the extra `video`."""

import re
import struct
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import cv2
import numpy as np

from praxigram.capture.frames import Depth
from praxigram.capture.sources.checks import ticks
from praxigram.capture.sources.video import Video
from praxigram.errors import InputError
from praxigram.numerics.arrays import Ints
from praxigram.wording import counted

_NUMBER = re.compile(r"(\d+)\D*$")
_HEADER = struct.Struct(">16sIIBB")  # up to a PNG's width, height, bits and colour type
_PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_UNSURE = -1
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
        self._numbers = _numbering(video, self._names)

    def of(self, frame: int) -> Depth | None:
        """The depth, in metres, of the frame with this number in the video."""
        number = int(self._numbers[frame])
        depth = self._read(number)
        if not isinstance(depth, str):
            return depth
        self._faults[depth] += 1
        self._first.setdefault(depth, frame)
        return None

    def problems(self) -> list[str]:
        """A sentence for each way in which the images asked for so far have failed."""
        found = [
            f"No depth for {counted(count, 'frame')}, from frame {self._first[fault]}: "
            f"the image is {fault}."
            for fault, count in self._faults.items()
        ]
        last = int(self._numbers[-1])
        if last != _UNSURE and (spare := sum(number > last for number in self._names)):
            found.append(
                f"{counted(spare, 'depth image')} numbered past the video's last frame. Check "
                "that the video is whole, and that image 0 belongs to its first frame."
            )
        return found

    def _read(self, number: int) -> Depth | str:
        """An image in metres, or what is wrong with it."""
        if number == _UNSURE:
            return (
                "not known, since the video drops frames and the images' numbers fit neither its "
                "frames nor its clock. Keep one image for each frame"
            )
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


def _numbering(video: Video, present: Collection[int]) -> Ints:
    """The number of each frame's image, judged by where the images' numbers start and end."""
    stored = np.arange(len(video.stamps))
    # A camera may go on counting through the frames that its video drops.
    clock = ticks(video.stamps) if len(stored) > 2 else stored
    last = max(present, default=0)
    starts = (0,) if 0 in present else (1, 0)
    for numbers, end in ((stored, stored[-1]), (stored, video.indexed - 1), (clock, clock[-1])):
        for start in starts:
            if last == int(end) + start:
                return numbers + start
    return np.where(stored == clock, stored, _UNSURE)
