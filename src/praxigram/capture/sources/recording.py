"""One recording, whatever its kind, and the checks of its frames and its clock."""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from praxigram.capture.frames import Camera, Depth, Frame, Image
from praxigram.capture.sources.settings import FILE_NAME, Settings, read_settings
from praxigram.errors import InputError
from praxigram.numerics.arrays import Ints
from praxigram.wording import counted, how_to_install

if TYPE_CHECKING:
    from praxigram.capture.sources.bag import Bag
    from praxigram.capture.sources.video import DepthImages, Video

BAGS = (".bag", ".db3")

SMALLEST_SIDE = 32
LARGEST_SIDE = 8192


@dataclass
class Recording:
    """A video or RealSense file, with the files that belong to it.

    It holds no open file, so it can be sent to another process. The video is opened only for
    `camera`, `length` and `frames`, which raise `InputError` if it cannot be used.

    Attributes
    ----------
    name
        Unique among the recordings found together, and free of path separators.
    clock_file
        The tracker's time of each frame, which Pupil Capture keeps beside its video.
    problems
        Sentences on what was lost. It is complete once `frames` has been read to its end.
    """

    name: str
    path: Path
    camera_file: Path | None = None
    depth_folder: Path | None = None
    gaze_files: tuple[Path, ...] = ()
    problems: list[str] = field(default_factory=list)
    clock_file: Path | None = None

    @property
    def files(self) -> tuple[Path, ...]:
        """Every file that is read."""
        beside = filter(None, (self.camera_file, self.clock_file))
        depth = [self.depth_folder / n for n in self._depth_names()] if self.depth_folder else []
        return (self.path, *beside, *self.gaze_files, *depth)

    @cached_property
    def settings(self) -> Settings:
        """What the camera file says."""
        return read_settings(self.camera_file) if self.camera_file else Settings()

    @property
    def camera(self) -> Camera:
        """The colour camera."""
        if self._is_bag:
            return self._bag.camera
        return self.settings.camera(self._video.width, self._video.height, self.path)

    @property
    def length(self) -> int | None:
        """The most frames that there can be. A RealSense file does not say."""
        return None if self._is_bag else len(self._video.stamps)

    @property
    def first_stamp(self) -> float:
        """The seconds that the file's own clock shows at its first frame."""
        return 0.0 if self._is_bag else float(self._video.stamps[0]) * self._video.tick

    def frames(self) -> Iterator[Frame]:
        """Stream the frames from the start, in rising time. Each call starts anew."""
        found: list[str] = []
        times = array("d")
        start = None
        pictures = self._bag.pictures(found) if self._is_bag else self._pictures(found)
        for index, (time, colour, depth) in enumerate(pictures):
            # A video's clock starts at its first stored frame, even if that is damaged.
            start = (time if self._is_bag else 0.0) if start is None else start
            times.append(time - start)
            yield Frame(index, times[-1], colour, depth)
        if not times:
            raise InputError(
                f"{self.path} has no frame that can be read. Copy or record it again. "
                f"{' '.join(found)}".strip()
            )
        for problem in (*found, *dropped_frames(times)):
            self.note(problem)

    def note(self, problem: str) -> None:
        """Add to `problems`, once however often the recording is read."""
        if problem not in self.problems:
            self.problems.append(problem)

    @property
    def _is_bag(self) -> bool:
        return self.path.suffix.lower() in BAGS

    @cached_property
    def _bag(self) -> "Bag":
        with needing("realsense", self.path):
            from praxigram.capture.sources.bag import open_bag
        return open_bag(self.path)

    @cached_property
    def _video(self) -> "Video":
        with needing("video", self.path):
            from praxigram.capture.sources.video import open_video
        return open_video(self.path)

    def _pictures(self, problems: list[str]) -> Iterator[tuple[float, Image, Depth | None]]:
        images = self._depth_images()
        for number, time, picture in self._video.pictures(problems):
            yield time, picture, images.of(number) if images else None
        if images:
            problems += images.problems()
        elif self.depth_folder or self.settings.depth_unit:
            problems.append(
                f"There are no PNG images in depth/ beside {self.path.name}, so it is read as "
                "plain video."
            )

    def _depth_names(self) -> list[str]:
        paths = self.depth_folder.glob("[!.]*.[pP][nN][gG]") if self.depth_folder else ()
        return sorted(path.name for path in paths if path.is_file())

    def _depth_images(self) -> "DepthImages | None":
        video, names = self._video, self._depth_names()
        if self.depth_folder is None or not names:
            return None
        if self.settings.depth_unit is None:
            raise InputError(
                f"{self.depth_folder} holds depth images of unknown unit. Put depth_unit in "
                f"{FILE_NAME} beside the video: depth_unit = 0.001 for millimetres."
            )
        from praxigram.capture.sources.video import DepthImages

        return DepthImages(self.depth_folder, names, video, self.settings.depth_unit)


@contextmanager
def needing(extra: str, path: Path) -> Iterator[None]:
    """Turn a failed import into a message that names the extra."""
    try:
        yield
    except ImportError as error:
        system = ", which has no build for macOS and on Linux needs libusb-1.0"
        raise InputError(
            f"{path} cannot be read without the extra `{extra}`"
            f"{system if extra == 'realsense' else ''} ({error}). "
            f"{how_to_install(extra)}"
        ) from error


def check_size(path: Path, width: int, height: int) -> None:
    """Refuse frames that are too small to register or too large to hold."""
    if min(width, height) < SMALLEST_SIDE or max(width, height) > LARGEST_SIDE:
        raise InputError(
            f"{path} has frames of {width} × {height} pixels. Scale it so that each side has "
            f"{SMALLEST_SIDE} to {LARGEST_SIDE:,}."
        )


def ticks(times: ArrayLike) -> Ints:
    """Each frame's number, had none been dropped, from two or more rising times.

    >>> ticks([0, 0.033, 0.067, 0.167, 0.2]).tolist()
    [0, 1, 2, 5, 6]
    """
    steps = np.diff(times)
    # Containers round times to milliseconds, so a mean is truer than any one step.
    usual = steps[steps < 1.5 * np.quantile(steps, 0.5, method="lower")].mean()
    return np.cumsum(np.r_[0, np.maximum(np.rint(steps / usual), 1)]).astype(np.int64)


def dropped_frames(times: Sequence[float]) -> list[str]:
    """A sentence on the gaps among rising times, if there are any."""
    if len(times) < 3:
        return []
    lost = np.diff(ticks(times)) - 1
    if not lost.any():
        return []
    return [
        f"About {counted(int(lost.sum()), 'frame')} dropped, the first after "
        f"{times[int(np.flatnonzero(lost)[0])]:.2f} s. The others keep their true times."
    ]
