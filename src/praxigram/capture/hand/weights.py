"""The weights of MediaPipe's hand networks: fetched once, checked, and kept in the user's cache.

Their makers publish them only inside a wheel that pins NumPy 1, so the wheel is downloaded and
never installed. pip does the downloading, which follows the user's own index, proxy and
certificates.
"""

import hashlib
import logging
import shutil
import subprocess
import sys
import tempfile
import zipfile
import zlib
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from praxigram.errors import InputError
from praxigram.files import atomic_path, user_cache

VERSION = "0.10.21"
SHA256 = {
    "palm_detection_full.tflite": (
        "1b14e9422c6ad006cde6581a46c8b90dd573c07ab7f3934b5589e7cea3f89a54"
    ),
    "hand_landmark_full.tflite": "11c272b891e1a99ab034208e23937a8008388cf11ed2a9d776ed3d01d0ba00e3",
}

# One fixed platform, so that every machine gets the same file, also where MediaPipe has no build.
_DOWNLOAD = (
    *("download", "--no-deps", "--only-binary", ":all:", "--platform", "manylinux_2_28_x86_64"),
    *("--python-version", "3.11", f"mediapipe=={VERSION}"),
)
_TIMEOUT = 900
_LARGEST_FILE = 10_000_000
_HOW = (
    f"On a machine that is online, run `pip {' '.join(_DOWNLOAD)}`. Put that wheel in a folder, "
    "and give the folder as --models. Or use --hand skin, which needs no weights and is far less "
    "reliable."
)


@dataclass(frozen=True)
class Weights:
    """The two networks as TensorFlow Lite files. They travel to workers with the work."""

    palm: bytes = field(repr=False)
    landmarks: bytes = field(repr=False)


def cache_folder() -> Path:
    """Where fetched weights are kept."""
    return user_cache() / f"mediapipe-{VERSION}"


def load_weights(folder: Path | None = None) -> Weights:
    """Read the weights from their wheel, a folder that holds it or them, or else from the cache.

    Only without a folder is anything downloaded.

    Raises
    ------
    InputError
        If they cannot be had, or are not the files whose checksums are pinned here.
    """
    files = _verified(folder or cache_folder())
    if missing := [name for name in SHA256 if name not in files]:
        if folder:
            raise InputError(f"{_what_is_wrong(folder, missing)}. {_HOW}")
        files = _fetch()
    return Weights(*(files[name] for name in SHA256))


def _what_is_wrong(folder: Path, missing: list[str]) -> str:
    if not folder.exists():
        return f"There is no folder {folder}, in which to find MediaPipe's hand networks"
    for path in *(folder / name for name in missing), *_wheels(folder):
        if path.exists():
            return f"{path} is damaged, or is not from mediapipe {VERSION}"
    return f"{folder} does not hold {' and '.join(missing)}, or the mediapipe {VERSION} wheel"


def _wheels(folder: Path) -> list[Path]:
    return [folder] if folder.is_file() else sorted(folder.glob("mediapipe-*.whl"))


def _verified(folder: Path) -> dict[str, bytes]:
    """The files with the pinned checksums, loose in a folder or in a wheel there."""
    found = [
        (name, path.read_bytes())
        for name in SHA256
        if (path := folder / name).is_file() and path.stat().st_size < _LARGEST_FILE
    ]
    for wheel in _wheels(folder):
        try:
            with zipfile.ZipFile(wheel) as archive:
                found += [
                    (name, archive.read(member))
                    for member in archive.infolist()
                    if (name := Path(member.filename).name) in SHA256
                    and member.file_size < _LARGEST_FILE
                ]
        except (zipfile.BadZipFile, zlib.error):
            continue
    return {name: data for name, data in found if hashlib.sha256(data).hexdigest() == SHA256[name]}


def _fetch() -> dict[str, bytes]:
    cache, log = cache_folder(), logging.getLogger("praxigram")
    log.warning(
        "Fetching MediaPipe's hand networks (by Google, under Apache-2.0), once. pip downloads the "
        "mediapipe %s wheel, 36 MB, and installs nothing. Two files of it are kept in %s. Nothing "
        "of your recordings is sent.",
        VERSION,
        cache,
    )
    with tempfile.TemporaryDirectory(prefix="praxigram-") as scratch:
        _download(scratch)
        files = _verified(Path(scratch))
    if files.keys() != SHA256.keys():
        raise InputError(
            f"The wheel that pip fetched does not hold the hand networks of mediapipe {VERSION}: "
            f"their checksums differ, so it was not used. {_HOW}"
        )
    try:
        cache.mkdir(parents=True, exist_ok=True)
        for name, data in files.items():
            with atomic_path(cache / name) as draft:
                draft.write_bytes(data)
    except OSError as error:
        log.warning("They cannot be kept there (%s), and will be fetched again.", error.strerror)
    return files


def _download(folder: str) -> None:
    # An environment made by uv has no pip of its own. -P keeps a file called pip.py in
    # the current folder from being run in pip's place.
    pip = (
        [sys.executable, "-P", "-m", "pip"] if find_spec("pip") else [shutil.which("pip3") or "pip"]
    )
    command = [*pip, *_DOWNLOAD, "--dest", folder, "--no-input", "--disable-pip-version-check"]
    try:
        subprocess.run(command, capture_output=True, check=True, timeout=_TIMEOUT)
    except (OSError, subprocess.SubprocessError) as error:
        said = (getattr(error, "stderr", None) or b"").decode(errors="replace").strip()
        cause = said.splitlines()[-1] if said else str(error)
        raise InputError(
            f"Finding hands needs MediaPipe's networks, and pip could not fetch them ({cause}). "
            f"{_HOW}"
        ) from error
