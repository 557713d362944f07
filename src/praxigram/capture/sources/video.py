"""Colour video with its true timestamps, and its depth images. Needs the extra `video`."""

import re
import struct
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from praxigram.capture.frames import Depth, Image
from praxigram.capture.sources.recording import LARGEST_SIDE, check_size, ticks
from praxigram.errors import InputError
from praxigram.numerics.arrays import Ints
from praxigram.wording import counted

# FFmpeg goes by content, and would follow a playlist under any name to other files or hosts.
_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,asf",
    "protocol_whitelist": "file",
    "max_pixels": str(LARGEST_SIDE**2),
}
_SLACK = 0.5  # seconds by which a sound file may run past its last picture

_NUMBER = re.compile(r"(\d+)\D*$")
_HEADER = struct.Struct(">16sIIBB")  # up to a PNG's width, height, bits and colour type
_PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_UNSURE = -1
_DAMAGED = "damaged. Copy the images again"

Matrix = tuple[int, int, int, int]
"""FFmpeg's display matrix (a, b, c, d), which shows the pixel (x, y) at (ax + cy, bx + dy)."""


@dataclass(frozen=True)
class Video:
    """What is known of a video before it is read through.

    Attributes
    ----------
    width, height
        Pixels of the upright picture.
    stamps
        The stored frames' timestamps, sorted, in units of `tick` seconds.
    indexed
        The number of frames in the file's index, or 0. Some at the end may not be there.
    by_order
        The file lacks the times at which its frames are shown, so they are timed as decoded.
    shortfall
        A sentence if the file holds less than its header promises.
    """

    path: Path
    width: int
    height: int
    matrix: Matrix
    stamps: Ints
    tick: float
    indexed: int
    by_order: bool
    shortfall: str | None

    def pictures(self, problems: list[str]) -> Iterator[tuple[int, float, Image]]:
        """Each sound frame's number in the file, its time in seconds and its upright picture."""
        last, count = -1, 0
        with _opened(self.path) as (container, stream):
            for stamp, frame in _decoded(container, stream, self.stamps, self.by_order):
                number = int(np.searchsorted(self.stamps, stamp))
                if not last < number < len(self.stamps):
                    continue
                picture = _upright(frame, self.matrix)
                if picture.shape[:2] == (self.height, self.width):
                    last, count = number, count + 1
                    yield number, float(self.stamps[number] - self.stamps[0]) * self.tick, picture
        if self.shortfall:
            problems.append(self.shortfall)
        if lost := len(self.stamps) - count:
            problems.append(
                f"{self.path.name}: {counted(lost, 'frame')} of {len(self.stamps):,} left out as "
                "damaged or of another size."
            )


def open_video(path: Path) -> Video:
    """List a video's timestamps, which needs no decoding, and measure its first frame."""
    with _opened(path) as (container, stream):
        tick = float(stream.time_base or 0)
        promised, codec = stream.frames, stream.codec_context.name
        indexed = 0 if container.format.name == "avi" else promised  # AVI counts dropped frames.
        by_order = container.format.name == "avi"
        stored = [p.pts for p in _stamped(container, stream, by_order) if not p.is_discard]
        duration = _duration(container, stream)
    if None in stored:  # An MPEG file times only the first of the frames that share a pack.
        by_order = True
        with _opened(path) as (container, stream):
            stored = [p.pts for p in _stamped(container, stream, by_order) if not p.is_discard]
    stamps = np.unique(np.array([stamp for stamp in stored if stamp is not None], np.int64))
    with _opened(path) as (container, stream):
        first = next(_decoded(container, stream, stamps, by_order), None) if len(stamps) else None
    if first is None or not tick:
        raise InputError(f"{path} has no frame that can be decoded. Copy or export it again.")
    check_size(path, first[1].width, first[1].height)
    matrix = _display_matrix(first[1], codec)
    height, width = _upright(first[1], matrix).shape[:2]
    span = float(stamps[-1] - stamps[0]) * tick
    step = span / max(len(stamps) - 1, 1)
    shortfall = None
    least = duration - 2.5 * step - (0 if promised > len(stamps) else _SLACK)
    if span < least and _other_streams_length(path) < least:
        shortfall = (
            f"{path.name} is cut short: it ends at {span:.2f} s of {duration:.2f} s. "
            "Copy it again to get the rest."
        )
    return Video(path, width, height, matrix, stamps, tick, indexed, by_order, shortfall)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    try:
        container = av.open(f"file:{path.absolute()}", options=_OPTIONS, metadata_errors="replace")
    except OSError as error:
        raise InputError(
            f"{path} cannot be opened: {error.strerror}. Check its path and permissions."
        ) from error
    except av.FFmpegError as error:
        raise InputError(
            f"{path} is damaged, or is not an MP4, MOV, MKV, WebM, AVI, MPEG or WMV video. "
            "Copy it again. An MP4 whose recording was interrupted has no index, and must be "
            "repaired first."
        ) from error
    with container:
        stream = container.streams.best("video")
        if not isinstance(stream, VideoStream) or stream.codec_context is None:
            raise InputError(f"{path} has no picture that can be decoded. Export it as H.264.")
        if stream.width:
            check_size(path, stream.width, stream.height)
        # Recordings are read side by side, and threads would hide which frames are damaged.
        stream.codec_context.thread_count = 1
        stream.codec_context.options = {"max_pixels": _OPTIONS["max_pixels"]}
        yield container, stream


def _duration(container: InputContainer, stream: VideoStream) -> float:
    """The seconds that the header promises, or 0."""
    if container.format.name == "avi":
        return stream.frames * float(stream.time_base or 0)
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return ((container.duration or 0) - (container.start_time or 0)) / av.time_base


def _other_streams_length(path: Path) -> float:
    """The seconds that sound reaches, where the header gives one length for all streams; or 0."""
    length = 0.0
    with _opened(path) as (container, stream), suppress(av.FFmpegError):
        if stream.duration or container.format.name == "avi":
            return length
        start = (container.start_time or 0) / av.time_base
        for packet in container.demux():
            if packet.stream is not stream and packet.pts is not None and packet.time_base:
                end = (packet.pts + (packet.duration or 0)) * packet.time_base
                length = max(length, float(end) - start)
    return length


def _stamped(
    container: InputContainer, stream: VideoStream, by_order: bool
) -> Iterator["av.Packet[VideoStream]"]:
    """The packets up to the end, or up to damage that `Video.shortfall` then reports.

    Each has its timestamp as `pts`. By order, one that has none follows on from the last.
    """
    rate = (stream.guessed_rate or 0) * (stream.time_base or 0)
    is_avi, due = container.format.name == "avi", None
    with suppress(av.FFmpegError):
        for packet in (packet for packet in container.demux(stream) if packet.size):
            stamp = packet.dts if by_order or packet.pts is None else packet.pts
            if by_order and not is_avi:
                step = packet.duration or (round(1 / rate) if rate else 1)
                # A pack's timestamp may also be given to the frame that ends in it.
                if due is not None and (stamp is None or abs(stamp - due) <= step):
                    stamp = due
                due = None if stamp is None else stamp + step
            packet.pts = stamp
            yield packet


def _decoded(
    container: InputContainer, stream: VideoStream, stamps: Ints, by_order: bool
) -> Iterator[tuple[int, VideoFrame]]:
    """The sound frames with their timestamps, in the order in which they are shown."""
    # Without stored times of showing, the nth frame shown takes the nth timestamp.
    in_turn = by_order and stream.codec_context.has_b_frames
    for turn, frame in enumerate(_frames(stream, _stamped(container, stream, by_order))):
        stamp = int(stamps[min(turn, len(stamps) - 1)]) if in_turn else frame.pts
        if stamp is not None and not frame.is_corrupt:
            yield stamp, frame


def _frames(
    stream: VideoStream, packets: Iterator["av.Packet[VideoStream]"]
) -> Iterator[VideoFrame]:
    for packet in packets:
        with suppress(av.FFmpegError):
            yield from stream.decode(packet)
    with suppress(av.FFmpegError):
        yield from stream.decode(None)


def _display_matrix(frame: VideoFrame, codec: str) -> Matrix:
    """How the file asks for its pictures to be turned and mirrored."""
    # PyAV frees the name of a PNG's colour profile twice, and crashes, if side data is looked at.
    if codec not in ("png", "apng") and (stored := frame.side_data.get("DISPLAYMATRIX")):
        a, b, _, c, d = np.frombuffer(bytes(stored), np.int32)[:5].tolist()
        return a, b, c, d
    cosine, sine = ((1, 0), (0, 1), (-1, 0), (0, -1))[round(frame.rotation / 90) % 4]
    return cosine, -sine, sine, cosine


def _upright(frame: VideoFrame, matrix: Matrix) -> Image:
    """The picture as a player shows it, to the nearest quarter turn."""
    picture: np.ndarray = frame.to_ndarray(format="bgr24")
    a, b, c, d = matrix
    if abs(b) > abs(a):
        picture, a, d = cv2.transpose(picture), c, b
    if a < 0 or d < 0:
        picture = cv2.flip(picture, -1 if a < 0 and d < 0 else int(a < 0))
    return np.ascontiguousarray(picture, dtype=np.uint8)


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
