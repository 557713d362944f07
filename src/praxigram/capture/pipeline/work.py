"""The folder that keeps finished work, so that an interrupted capture resumes."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from praxigram._version import __version__
from praxigram.capture.frames import Image
from praxigram.errors import InputError
from praxigram.files import atomic_path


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
