"""Every frame of one stream of a RealSense file. Needs the extra `realsense`."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread
from typing import Any

import pyrealsense2 as rs

SLACK = 1.0
"""Seconds for the sensors to start and stop."""

_WAIT = 100  # ms between looks at whether playback has ended
_PATIENCE = 100  # waits with no new frame, after which playback is given up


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
