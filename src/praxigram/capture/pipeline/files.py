"""The map's files, and the work folder, which lets an interrupted capture resume."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
import numpy as np

from praxigram._version import __version__
from praxigram.capture.frames import Image
from praxigram.capture.result import SurfaceMap
from praxigram.errors import InputError
from praxigram.files import atomic_path

_LARGEST_MAP_FILE = 500_000_000
_PREVIEW_SIDE = 1400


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
    return SurfaceMap(png(image), jpeg(image, size, quality=80), width, height)


def jpeg(image: Image, size: tuple[int, int], *, quality: int) -> bytes:
    """An image at another size, as a JPEG file."""
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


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
