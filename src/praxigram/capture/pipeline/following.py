"""One pass over a recording: where the camera, the hand and the gaze were, and what was touched.

A work folder caches each finished pass, so that an interrupted capture resumes.
"""

import hashlib
import tempfile
import zipfile
from array import array
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, fields
from itertools import takewhile
from pathlib import Path
from typing import IO, TypeVar

import cv2
import numpy as np
import polars as pl

from praxigram._version import __version__
from praxigram.capture.frames import Frame, Image
from praxigram.capture.gaze import map_gaze
from praxigram.capture.hand import Hand, HandFinder
from praxigram.capture.registration import Locator
from praxigram.capture.result import SurfaceMap
from praxigram.capture.sources import Recording
from praxigram.capture.touches import find_touches
from praxigram.errors import InputError
from praxigram.files import atomic_path
from praxigram.numerics.arrays import Floats
from praxigram.numerics.progress import step

MOST_SNAPSHOTS = 600
"""In one report. At under 10 kB each, they keep it small enough to send by mail."""

_TRAINING_SECONDS = 3.0
"""Seconds at the start of a recording from which the colour of the hand is first learned."""

_MEASURES = ("time", "tip_x", "tip_y", "height", "head_vx", "head_vy", "depth")
_UNREGISTERED = np.full((3, 3), np.nan)
_NO_GAZE = pl.DataFrame(schema=dict.fromkeys(("time", "gaze_x", "gaze_y"), pl.Float64))

_LARGEST_MAP_FILE = 500_000_000
_PREVIEW_SIDE = 1400
_SNAPSHOT = (176, 132)
_BEYOND_THE_FRAME = (128, 128, 128)
_SNAPSHOT_SHARE = 0.4
"""Of the frame's width."""
_SNAPSHOT_GAP = 0.15
"""Seconds. Half the shortest touch, so that every touch has a snapshot from within it."""

Item = TypeVar("Item")

_AHEAD = 3


@dataclass(frozen=True)
class Followed:
    """All that is kept of a recording.

    Attributes
    ----------
    frames
        time, homography (from frame to map), hand_x, hand_y (on the map), head_vx, head_vy, all
        NaN where unknown, and whether the frame has `depth` and a `hand`.
    touches
        start, end, x, y, inferred, and a `jpeg` for the first few hundred.
    gaze
        time, gaze_x, gaze_y.
    problems
        problem: what was wrong with the recording, in words.
    """

    frames: pl.DataFrame
    touches: pl.DataFrame
    gaze: pl.DataFrame
    problems: pl.DataFrame

    def write(self, path: Path) -> None:
        """Save the tables as Parquet files in one archive."""
        with zipfile.ZipFile(path, "w") as archive:
            for field in fields(self):
                with archive.open(f"{field.name}.parquet", "w") as file:
                    getattr(self, field.name).write_parquet(file)

    @classmethod
    def read(cls, path: Path) -> "Followed | None":
        """What `write` saved, or None if the file is missing or damaged."""
        try:
            with zipfile.ZipFile(path) as archive:
                parts = [archive.read(f"{field.name}.parquet") for field in fields(cls)]
        except (FileNotFoundError, KeyError, zipfile.BadZipFile):
            return None
        return cls(*map(pl.read_parquet, parts))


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


def frames_with_hands(
    recording: Recording, *, ahead: bool
) -> Generator[tuple[Frame, Hand | None], None, None]:
    """Each frame, and the hand in it. With `ahead`, another thread decodes."""
    finder = HandFinder(recording.camera)
    finder.learn(takewhile(lambda frame: frame.time < _TRAINING_SECONDS, recording.frames()))
    for frame in read_ahead(recording.frames()) if ahead else recording.frames():
        yield frame, finder.find(frame)


def follow(recording: Recording, surface_map: Image, *, ahead: bool) -> Followed:
    """Go through a recording once, keeping a few numbers a frame.

    With `ahead`, decoding, finding the hand and registering each have a thread.
    """
    with tempfile.TemporaryFile() as spool:
        snapshots = Snapshots(spool)
        measures, homographies = _measure(recording, surface_map, snapshots, ahead)
        times = measures["time"].to_numpy()
        tips = _on_map(measures.select("tip_x", "tip_y").to_numpy(), homographies)
        heights = measures["height"].to_numpy()
        touches = find_touches(times, tips, heights, map_width=surface_map.shape[1])
        middles = (touches["start"] + touches["end"]) / 2
        jpegs = [snapshots.nearest(time) for time in middles[:MOST_SNAPSHOTS]]
    frames = measures.select(
        "time",
        "head_vx",
        "head_vy",
        homography=pl.Series(homographies),
        hand_x=tips[:, 0],
        hand_y=tips[:, 1],
        depth=pl.col("depth") > 0,
        hand=pl.col("tip_x").is_not_nan(),
    )
    gaze = map_gaze(recording, times, homographies)
    jpeg = pl.Series(jpegs, dtype=pl.Binary).extend_constant(None, touches.height - len(jpegs))
    return Followed(
        frames,
        touches.with_columns(jpeg=jpeg),
        _NO_GAZE if gaze is None else gaze.select(_NO_GAZE.columns),
        pl.Series("problem", recording.problems, pl.String).to_frame(),
    )


def _measure(
    recording: Recording, surface_map: Image, snapshots: Snapshots, ahead: bool
) -> tuple[pl.DataFrame, Floats]:
    locator = Locator(surface_map, recording.camera)
    measures, homographies = array("d"), array("d")
    seen = frames_with_hands(recording, ahead=ahead)
    with closing(read_ahead(seen) if ahead else seen) as stream:
        for frame, hand in stream:
            pose = locator.locate(frame, hand.mask if hand else None)
            finger = (*hand.tip, hand.height) if hand else (np.nan,) * 3
            has_depth = frame.depth is not None
            measures.extend((frame.time, *finger, pose.head_vx, pose.head_vy, has_depth))
            homographies.extend(
                (_UNREGISTERED if pose.homography is None else pose.homography).flat
            )
            if hand:
                snapshots.offer(frame, hand.tip)
            step()
    table = pl.DataFrame(np.reshape(measures, (-1, len(_MEASURES))), _MEASURES, orient="row")
    return table, np.reshape(homographies, (-1, 3, 3))


def _on_map(points: Floats, homographies: Floats) -> Floats:
    mapped = np.einsum("nij,nj->ni", homographies[:, :, :2], points) + homographies[:, :, 2]
    return np.asarray(mapped[:, :2] / mapped[:, 2:])


Run = tuple[Recording, Followed]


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


def read_ahead(items: Iterable[Item]) -> Generator[Item, None, None]:
    """Yield the items, none of which may be None, while a thread makes the next few.

    >>> list(read_ahead(range(5)))
    [0, 1, 2, 3, 4]
    """
    source = iter(items)
    pool = ThreadPoolExecutor(1)

    def following() -> Item | None:
        return next(source, None)

    try:
        waiting = deque(pool.submit(following) for _ in range(_AHEAD))
        while (item := waiting.popleft().result()) is not None:
            waiting.append(pool.submit(following))
            yield item
    finally:
        pool.shutdown(cancel_futures=True)
        if isinstance(source, Generator):
            source.close()


def key_of(files: Iterable[Path], *more: object) -> str:
    """A name that changes with the files, the version of Praxigram or any further value."""
    digest = hashlib.sha256(ascii((__version__, *more)).encode())
    for file in files:
        try:
            status = file.stat()
        except OSError as error:
            raise InputError(
                f"{file} cannot be opened: {error.strerror}. Check its path and permissions."
            ) from error
        digest.update(ascii((str(file.absolute()), status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()[:32]


def image_key(image: Image) -> tuple[object, ...]:
    """What stands for an image among the further values of `key_of`."""
    return image.shape, hashlib.sha256(image.tobytes()).hexdigest()


def kept(path: Path, write: Callable[[Path], object]) -> Path:
    """Have `write` make the file, unless it is there. It appears whole or not at all."""
    if not path.is_file():
        with atomic_path(path) as draft:
            write(draft)
    return path


@contextmanager
def work_folder(path: Path | None) -> Iterator[Path]:
    """The folder, made if need be, or one that lasts as long as the block."""
    try:
        if path is None:
            with tempfile.TemporaryDirectory(prefix="praxigram-") as passing:
                yield Path(passing)
        else:
            path.mkdir(parents=True, exist_ok=True)
            yield path
    except OSError as error:
        raise InputError(
            f"Cannot use {error.filename or path}: {error.strerror or error}. Check its "
            "permissions and the free space, or choose another folder with -o."
        ) from error
