"""RealSense recordings. Needs the extra `realsense`."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Any

import cv2
import numpy as np
import pyrealsense2 as rs

from praxigram.capture.frames import Camera, Depth, Image
from praxigram.capture.sources.recording import check_size
from praxigram.errors import InputError
from praxigram.wording import counted

_NEAR = 0.75  # intervals between depth frames, within which one belongs to a colour frame
_CONVERSIONS = {
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgr8": (3, None),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUYV),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
}

SLACK = 1.0
"""Seconds for the sensors to start and stop."""

_WAIT = 100  # ms between looks at whether playback has ended
_PATIENCE = 100  # waits with no new frame, after which playback is given up


@dataclass(frozen=True)
class Bag:
    """What a RealSense file's header says. `duration` is in seconds."""

    path: Path
    camera: Camera
    has_depth: bool
    duration: float

    def pictures(self, problems: list[str]) -> Iterator[tuple[float, Image, Depth | None]]:
        """Each colour frame's time in seconds, its picture, and its aligned depth in metres."""
        first, last, count, bare = np.inf, -np.inf, 0, 0
        try:
            # Played together, a gap in one stream stalls the other for good. So each plays alone.
            with (
                closing(played(self.path, rs.stream.color, problems)) as colours,
                closing(played(self.path, rs.stream.depth, problems)) as depths,
            ):
                aligned = _Aligner(self.path) if self.has_depth else None
                for colour, depth in _paired(colours, depths if aligned else iter(())):
                    if colour.timestamp <= last:
                        continue
                    last, count = colour.timestamp, count + 1
                    first = min(first, last)
                    metres = aligned(depth, colour) if aligned and depth else None
                    bare += metres is None
                    yield last / 1000, _picture(colour), metres
        except (RuntimeError, ValueError) as error:
            problems.append(
                f"{self.path.name} is damaged after {counted(count, 'frame')}: {error}."
            )
        # Playback ends at a damaged frame just as it does at the end of the file.
        if count and (span := (last - first) / 1000) < self.duration - SLACK:
            problems.append(
                f"{self.path.name} has frames for only {span:.2f} s of {self.duration:.2f} s. "
                "Check it in RealSense Viewer."
            )
        if not self.has_depth:
            problems.append(f"{self.path.name} has no depth stream, so it is read as plain video.")
        elif bare:
            problems.append(f"No depth for {counted(bare, 'frame')}: the camera dropped it.")


def open_bag(path: Path) -> Bag:
    """Read a RealSense file's header."""
    try:
        device = rs.context().load_device(str(path))
        streams = _streams(device)
        colour = streams.get(rs.stream.color)
        if colour is None or colour.format().name not in _CONVERSIONS:
            raise InputError(f"{path} has no colour stream. Record it with RGB8 colour turned on.")
        lens = colour.as_video_stream_profile().get_intrinsics()
        duration = device.get_duration().total_seconds()
        check_size(path, lens.width, lens.height)
        # A stream can be declared and yet be empty.
        with closing(played(path, rs.stream.depth, [])) as depths:
            has_depth = rs.stream.depth in streams and next(depths, None) is not None
    except (RuntimeError, TypeError) as error:
        raise InputError(
            f"{path} is damaged, or is not a RealSense recording. Copy it again. If recording "
            "was interrupted, repair it with `rosbag reindex`."
        ) from error
    camera = Camera(lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy)
    return Bag(path, camera, has_depth, duration)


def _streams(device: Any) -> dict[Any, Any]:
    return {
        profile.stream_type(): profile
        for sensor in device.query_sensors()
        for profile in sensor.get_stream_profiles()
    }


def _paired(colours: Iterator[Any], depths: Iterator[Any]) -> Iterator[tuple[Any, Any]]:
    """Each colour frame with the depth frame nearest in time, or with None if none is near."""
    depth, following = next(depths, None), next(depths, None)
    for colour in colours:
        while following and _lead(following, colour) <= abs(_lead(depth, colour)):
            depth, following = following, next(depths, None)
        near = depth and abs(_lead(depth, colour)) < _NEAR * 1000 / max(depth.profile.fps(), 1)
        yield colour, depth if near else None


def _lead(depth: Any, colour: Any) -> float:
    """Milliseconds by which the depth frame is the later, on a clock that both share."""
    arrival = rs.frame_metadata_value.time_of_arrival
    if depth.frame_timestamp_domain != colour.frame_timestamp_domain and all(
        frame.supports_frame_metadata(arrival) for frame in (depth, colour)
    ):
        return float(depth.get_frame_metadata(arrival) - colour.get_frame_metadata(arrival))
    return float(depth.timestamp - colour.timestamp)


class _Aligner:
    """Draws depth as the colour camera sees it, from frames of two playbacks of one file."""

    def __init__(self, path: Path) -> None:
        device = rs.context().load_device(str(path))
        streams = _streams(device)
        self._offset = streams[rs.stream.depth].get_extrinsics_to(streams[rs.stream.color])
        self._align, self._sets, self._is_linked = (
            rs.align(rs.stream.color),
            rs.frame_queue(),
            False,
        )
        # Only a processing block can make the set of frames that aligning takes.
        pair: list[Any] = []
        self._pair = pair
        self._joiner = rs.processing_block(
            lambda _, source: source.frame_ready(source.allocate_composite_frame(pair))
        )
        self._joiner.start(self._sets.enqueue)

    def __call__(self, depth: Any, colour: Any) -> Depth:
        if not self._is_linked:
            depth.profile.register_extrinsics_to(colour.profile, self._offset)
            self._is_linked = True
        self._pair[:] = depth, colour
        self._joiner.invoke(colour)
        self._pair.clear()
        frames = self._align.process(self._sets.wait_for_frame().as_frameset())
        counts = np.asarray(frames.get_depth_frame().get_data())
        metres: Depth = np.multiply(counts, depth.get_units(), dtype=np.float32)
        return metres


def _picture(frame: Any) -> Image:
    channels, conversion = _CONVERSIONS[frame.profile.format().name]
    stored = np.asarray(frame.get_data()).view(np.uint8).reshape(frame.height, -1, channels)
    # Always a copy: the library has few buffers, and stalls while they are held.
    picture = stored.copy() if conversion is None else cv2.cvtColor(stored, conversion)
    return np.asarray(picture, dtype=np.uint8)


def played(path: Path, stream: Any, problems: list[str]) -> Generator[Any, None, None]:
    """The frames of one stream, until the file ends or stalls."""
    last = None
    with _playing(path, stream, _resume) as (pipeline, playback, _):
        waits, ended = 0, False
        while not (ended and waits):
            if waits == _PATIENCE:
                problems.append(
                    f"{path.name} gave no frame for {_WAIT * _PATIENCE / 1000:g} s, so the rest "
                    "of it is left out. Check it in RealSense Viewer."
                )
                return
            # Asked before the wait, so that a frame that comes with the end is not lost.
            ended = playback.current_status() == rs.playback_status.stopped
            frame = _next_frame(pipeline, stream, _WAIT)
            waits = 0 if frame else waits + 1
            if frame:
                last = frame.timestamp
                yield frame
    # On a busy machine, playback often ends before it has handed over its last frame.
    with _playing(path, stream, _seek_the_end) as (pipeline, _, seeking):
        frame = None
        for _ in range(_PATIENCE):
            is_done = not seeking.is_alive()
            if (frame := _next_frame(pipeline, stream, _WAIT * (1 + 4 * is_done))) or is_done:
                break
        # A frame from far beyond the last would hide the damage at which playback ended.
        if frame and (last is None or 0 < frame.timestamp - last < 1000 * SLACK):
            yield frame


def _next_frame(pipeline: Any, stream: Any, milliseconds: int) -> Any:
    arrived, frames = pipeline.try_wait_for_frames(milliseconds)
    if not arrived:
        return None
    return frames.get_depth_frame() if stream == rs.stream.depth else frames.get_color_frame()


def _resume(playback: Any) -> None:
    playback.resume()


def _seek_the_end(playback: Any) -> None:
    """While paused, seeking hands out the last frame before the new position."""
    with suppress(RuntimeError):
        playback.seek(playback.get_duration())


@contextmanager
def _playing(
    path: Path, stream: Any, begin: Callable[[Any], None]
) -> Iterator[tuple[Any, Any, Thread]]:
    pipeline, config = rs.pipeline(), rs.config()
    config.enable_device_from_file(str(path), repeat_playback=False)
    config.enable_stream(stream)
    playback = config.resolve(rs.pipeline_wrapper(pipeline)).get_device().as_playback()
    playback.set_real_time(False)  # Otherwise frames are dropped while the reader is busy.
    # Playback would otherwise begin before the pipeline is ready for its first frames.
    playback.pause()
    pipeline.start(config)
    # Beginning can wait for up to 10 s on playback, which in turn waits for frames to be taken.
    beginning = Thread(target=begin, args=(playback,), daemon=True)
    beginning.start()
    try:
        yield pipeline, playback, beginning
    finally:
        with suppress(RuntimeError):
            while beginning.is_alive():
                pipeline.try_wait_for_frames(1)
            pipeline.stop()
            # That only asks the reading thread to stop, and librealsense frees the file's reader
            # before it joins that thread. Pausing waits until the thread has taken the request.
            playback.pause()
