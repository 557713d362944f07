"""Tracks as plain NumPy arrays of (frames, individuals, 2 or 3). Nothing is unpickled."""

import io
import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats
from praxigram.readers.positions import as_tracks, run_names
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.tabular import content, limits
from praxigram.study.omission import Omission
from praxigram.wording import quoted

__all__ = ["claim", "read"]

MAX_POSITIONS = 100_000_000
MAX_INDIVIDUALS = 100_000

_HEAD_BYTES = 16_384
_WANTED = "Save the positions alone with numpy.save, as numbers of shape (frames, individuals, 2)."


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out the files that begin as NumPy's do."""
    magic = np.lib.format.MAGIC_PREFIX
    return [path for path in files if content.first_bytes(path, len(magic)) == magic]


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Make `tracks`, with a run for each file, frames from 0 and ids from 1. NaN is a gap.

    Any other array is an error if the user named it, and is passed over if a folder holds it.
    """
    parts, omissions, unread = [], [], set()
    for path, run in run_names(files, options).items():
        try:
            places = _load(path, options.name(path))
        except InputError as error:
            if path in options.paths:
                raise
            omissions.append(
                Omission("file", str(error).rstrip("."), (options.name(path),), "unreadable")
            )
            unread.add(path)
            continue
        ids = [str(number + 1) for number in range(places.shape[1])]
        parts.append(as_tracks(run, np.arange(len(places), dtype=np.float64), ids, places))
    if not parts:
        return Reading({}, tuple(omissions), unread=frozenset(unread))
    note = "Each NumPy array is one run of frames by individuals, whose ids count from 1."
    return Reading({"tracks": pl.concat(parts)}, tuple(omissions), (note,), frozenset(unread))


def _load(path: Path, name: str) -> Floats:
    head = io.BytesIO(content.first_bytes(path, _HEAD_BYTES))
    shape, by_column, kind = _header(head, name)
    if kind.hasobject:
        raise InputError(
            f"{name} holds Python objects, as idtracker.ai's files do, and opening those can run "
            f"any code. {_WANTED}"
        )
    if kind.kind not in "fiu" or len(shape) != 3 or shape[2] not in (2, 3) or min(shape) < 1:
        raise InputError(f"{name} holds {quoted(kind)} values of shape {shape}. {_WANTED}")
    if shape[0] * shape[1] > MAX_POSITIONS or shape[1] > MAX_INDIVIDUALS:
        raise InputError(
            f"{name} has the shape {shape}, and the limit is {MAX_INDIVIDUALS:,} individuals and "
            f"{MAX_POSITIONS:,} positions. Put frames first, and split a long recording."
        )
    size = math.prod(shape) * kind.itemsize
    limits.check_size(name, size, limits.MAX_BYTES)
    data = memoryview(content.read_bytes(path, name))[head.tell() :]
    if len(data) != size:
        raise InputError(
            f"{name} should hold {size:,} bytes for its shape {shape}, but holds {len(data):,}. "
            "Copy or save it again."
        )
    array = np.frombuffer(data, kind).reshape(shape, order="F" if by_column else "C")
    with np.errstate(over="ignore", invalid="ignore"):
        return array.astype(np.float64, copy=False)


def numbers_of(data: bytes, name: str) -> Floats:
    """The array that the bytes of a .npy file hold, if it is one of plain numbers."""
    head = io.BytesIO(data[:_HEAD_BYTES])
    shape, by_column, kind = _header(head, name)
    body = memoryview(data)[head.tell() :]
    size = math.prod(shape) * kind.itemsize
    if kind.kind not in "fiub" or min(shape, default=0) < 1 or len(body) != size:
        raise InputError(f"{name} holds an array that is empty, cut short or not of numbers.")
    array = np.frombuffer(body, kind).reshape(shape, order="F" if by_column else "C")
    return array.astype(np.float64)


def _header(head: io.BytesIO, name: str) -> tuple[tuple[int, ...], bool, np.dtype[np.generic]]:
    """The shape, whether it is in Fortran's order, and the type of its values."""
    layout = np.lib.format
    try:
        # NumPy warns of headers from Python 2, and reads them rightly.
        with warnings.catch_warnings(action="ignore"):
            if layout.read_magic(head) == (1, 0):
                return layout.read_array_header_1_0(head)
            return layout.read_array_header_2_0(head)
    except (ValueError, TypeError, SyntaxError, TokenError, RecursionError, MemoryError) as error:
        raise InputError(f"{name} is a damaged NumPy file. Copy or save it again.") from error
