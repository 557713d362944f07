"""From a file to its bytes and its text."""

import gzip
import zlib
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial, wraps
from pathlib import Path
from typing import Any, TypeVar

import charset_normalizer

from praxigram.errors import InputError
from praxigram.readers.tabular import limits

_GZIP = b"\x1f\x8b"
_BOM = "\ufeff"
_CHUNK = 2**22
_MOST_REMEMBERED = 2**28  # bytes

HEAD_BYTES = 2**16
"""How much of a file is looked at to tell what it is."""

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


@dataclass
class _Memo:
    values: dict[object, dict[Any, Any]] = field(default_factory=dict)
    room: int = _MOST_REMEMBERED


_MEMO = ContextVar[_Memo | None]("memo", default=None)


@contextmanager
def remembering_heads() -> Iterator[None]:
    """Within this, the start of each file is read and understood once, however many formats ask."""
    token = _MEMO.set(_Memo())
    try:
        yield
    finally:
        _MEMO.reset(token)


def remembered(function: Callable[[Key], Value]) -> Callable[[Key], Value]:
    """Keep a function's results for as long as `remembering_heads` lasts and has room."""

    @wraps(function)
    def recall(key: Key) -> Value:
        memo = _MEMO.get()
        if memo is None:
            return function(key)
        known: dict[Key, Value] = memo.values.setdefault(function, {})
        if (value := known.get(key)) is None:
            value = function(key)
            memo.room -= sum(len(text) for text in (key, value) if isinstance(text, bytes | str))
            if memo.room > 0:
                known[key] = value
        return value

    return recall


def read_bytes(path: Path, name: str, *, most: int | None = None) -> bytes:
    """Read a whole file of at `most` so many bytes, unpacked. `name` is what messages call it."""
    most = most or limits.MAX_BYTES
    if 0 < len(head := _plain_head(path)) < min(HEAD_BYTES, most) and not head.startswith(_GZIP):
        return head
    with _opening(name):
        size = path.stat().st_size
        limits.check_size(name, size, most)
        if not head.startswith(_GZIP):
            return path.read_bytes()
        chunks, measured = [], False
        for chunk, packing in _unpack(path, name, most):
            chunks.append(chunk)
            if not measured and packing * size > most:
                # It may well be too large, so find out before it fills the memory.
                deque(_unpack(path, name, most), maxlen=0)
                measured = True
        return b"".join(chunks)


def read_pieces(path: Path, name: str) -> Iterator[bytes]:
    """The same bytes, within the same limits, a few megabytes at a time."""
    with _opening(name):
        limits.check_size(name, path.stat().st_size, limits.MAX_BYTES)
        if _plain_head(path).startswith(_GZIP):
            yield from (piece for piece, _ in _unpack(path, name, limits.MAX_BYTES))
        else:
            with path.open("rb") as stream:
                yield from iter(partial(stream.read, _CHUNK), b"")


@contextmanager
def _opening(name: str) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file. Copy or pack it again.") from error
    except OSError as error:
        raise InputError(
            f"{name} cannot be opened: {error.strerror}. Check its path and permissions."
        ) from error


def first_bytes(path: Path, size: int) -> bytes:
    """The start of a file, unpacked; nothing if it cannot be read."""
    head = _plain_head(path)
    packed = head.startswith(_GZIP)
    if size <= HEAD_BYTES and not packed:
        return head[:size]
    try:
        with gzip.open(path) if packed else path.open("rb") as stream:
            return stream.read(size)
    except (OSError, EOFError, zlib.error):
        return b""


def read_text(path: Path, *, name: str | None = None, most: int | None = None) -> str:
    """Read a text file in UTF-8, UTF-16 or Windows-1252, gzipped or not."""
    name = name or path.name
    return _text(read_bytes(path, name, most=most), name)


def unix_lines(text: str) -> str:
    """Text with every line ending in LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def as_utf8(data: bytes, name: str) -> bytes:
    """Text as UTF-8 with no byte-order mark, which is what Polars parses."""
    if data.isascii():
        return data
    match = _decode(data, name)
    return (data if match.encoding == "utf_8" else str(match).encode()).removeprefix(_BOM.encode())


def peek(path: Path, size: int = HEAD_BYTES) -> str:
    """About the first `size` bytes of a file as text; empty if it is not text. Never raises."""
    data = first_bytes(path, size)
    if len(data) == size:
        # End on a plain character and an even length, so that no character is cut in two.
        ends = range(size - size % 2, 0, -2)
        data = data[: next((end for end in ends if data[end - 2 : end].isascii()), size)]
    try:
        return _text(data, path.name)
    except InputError:
        return ""


def _unpack(path: Path, name: str, most: int) -> Iterator[tuple[bytes, float]]:
    """Each piece of a gzip file, and how many times smaller the file is up to there."""
    size = 0
    with path.open("rb") as packed, gzip.open(packed) as stream:
        while chunk := stream.read(_CHUNK):
            size += len(chunk)
            limits.check_size(name, size, min(most, limits.unpacked_limit(packed.tell())))
            yield chunk, size / packed.tell()


@remembered
def _plain_head(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return stream.read(HEAD_BYTES)
    except OSError:
        return b""


def _text(data: bytes, name: str) -> str:
    return data.decode() if data.isascii() else str(_decode(data, name)).removeprefix(_BOM)


def _decode(data: bytes, name: str) -> charset_normalizer.CharsetMatch:
    # With no chunks to judge, the first encoding that decodes everything wins. Judged as prose,
    # tables full of symbols would sometimes pass from valid UTF-8 to Windows-1252.
    match = charset_normalizer.from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8."
        )
    return match
