"""RealSense recordings. Needs the extra `realsense`."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Any

import cv2
import numpy as np
import pyrealsense2 as rs

from praxigram.capture.frames import Camera, Depth, Image
from praxigram.capture.sources.checks import check_size
from praxigram.errors import InputError
from praxigram.wording import counted

_WAIT = 100  # ms between looks at whether playback has ended
_PATIENCE = 100  # waits with no new frame, after which playback is given up
_SLACK = 1.0  # seconds for the sensors to start and stop
_CONVERSIONS = {
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgr8": (3, None),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUYV),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
}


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
        seen = (np.nan, np.nan)  # the newest depth frame's stamp, and its first colour frame's
        align = rs.align(rs.stream.color)
        try:
            for frames in _played(self.path, problems, depth=self.has_depth):
                colour, depth = frames.get_color_frame(), frames.get_depth_frame()
                # Where one stream has a gap, the library hands out its last frame again.
                if not colour or colour.timestamp <= last:
                    continue
                last, count, metres = colour.timestamp, count + 1, None
                first = min(first, last)
                if depth and depth.timestamp != seen[0]:
                    seen = (depth.timestamp, last)
                if depth and last - seen[1] < 750 / max(depth.profile.fps(), 1):
                    counts = np.asarray(align.process(frames).get_depth_frame().get_data())
                    metres = np.multiply(counts, depth.get_units(), dtype=np.float32)
                bare += metres is None
                yield last / 1000, _picture(colour), metres
        except (RuntimeError, ValueError) as error:
            problems.append(
                f"{self.path.name} is damaged after {counted(count, 'frame')}: {error}."
            )
        # Playback ends at a damaged frame just as it does at the end of the file.
        if count and (span := (last - first) / 1000) < self.duration - _SLACK:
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
        streams = {
            profile.stream_type(): profile
            for sensor in device.query_sensors()
            for profile in sensor.get_stream_profiles()
        }
        colour = streams.get(rs.stream.color)
        if colour is None or colour.format().name not in _CONVERSIONS:
            raise InputError(f"{path} has no colour stream. Record it with RGB8 colour turned on.")
        lens = colour.as_video_stream_profile().get_intrinsics()
        duration = device.get_duration().total_seconds()
        check_size(path, lens.width, lens.height)
        # Playback waits for every stream, so one that is declared but empty must not be asked for.
        with closing(_played(path, [], depth=True)) as played:
            has_depth = rs.stream.depth in streams and next(played, None) is not None
    except (RuntimeError, TypeError) as error:
        raise InputError(
            f"{path} is damaged, or is not a RealSense recording. Copy it again. If recording "
            "was interrupted, repair it with `rosbag reindex`."
        ) from error
    camera = Camera(lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy)
    return Bag(path, camera, has_depth, duration)


def _played(path: Path, problems: list[str], *, depth: bool) -> Generator[Any, None, None]:
    """The sets of frames, until the file ends or stalls."""
    with _playing(path, depth=depth) as (pipeline, playback):
        waits = 0
        while waits < _PATIENCE:
            # Asked before the wait, so that a frame that comes with the end is not lost.
            ended = playback.current_status() == rs.playback_status.stopped
            arrived, frames = pipeline.try_wait_for_frames(_WAIT)
            waits = 0 if arrived else waits + 1
            if arrived:
                yield frames
            elif ended:
                return
        problems.append(
            f"{path.name} gave no frame for {_WAIT * _PATIENCE / 1000:g} s, so the rest "
            "of it is left out. Check it in RealSense Viewer."
        )


@contextmanager
def _playing(path: Path, *, depth: bool) -> Iterator[tuple[Any, Any]]:
    pipeline, config = rs.pipeline(), rs.config()
    config.enable_device_from_file(str(path), repeat_playback=False)
    config.enable_stream(rs.stream.color)
    if depth:
        config.enable_stream(rs.stream.depth)
    playback = config.resolve(rs.pipeline_wrapper(pipeline)).get_device().as_playback()
    playback.set_real_time(False)  # Otherwise frames are dropped while the reader is busy.
    # Playback runs as soon as one sensor has started, and the other would miss its first frames.
    playback.pause()
    pipeline.start(config)
    # Resuming can wait for up to 10 s on playback, which in turn waits for frames to be taken.
    resuming = Thread(target=playback.resume, daemon=True)
    resuming.start()
    try:
        yield pipeline, playback
    finally:
        with suppress(RuntimeError):
            while resuming.is_alive():
                pipeline.try_wait_for_frames(1)
            pipeline.stop()


def _picture(frame: Any) -> Image:
    channels, conversion = _CONVERSIONS[frame.profile.format().name]
    stored = np.asarray(frame.get_data()).view(np.uint8).reshape(frame.height, -1, channels)
    # Always a copy: the library has few buffers, and stalls while they are held.
    picture = stored.copy() if conversion is None else cv2.cvtColor(stored, conversion)
    return np.asarray(picture, dtype=np.uint8)
