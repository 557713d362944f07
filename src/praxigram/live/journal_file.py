"""The file under a journal, of a flight or of a guided session."""

import errno
import os
from contextlib import suppress
from pathlib import Path
from typing import Self

from praxigram.readers.tabular import limits

_APPEND = os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0)


class JournalFile:
    """A file of lines that is only added to. The first `append` makes it, and overwrites none."""

    def __init__(self, path: Path) -> None:
        self._path, self._size = path, 0
        self._folder_synced = os.name != "posix"

    @classmethod
    def reopen(cls, path: Path, *, torn: bool) -> Self:
        """Go on with a file, without a `torn` last line that a killed server left half written."""
        kept = path.read_bytes().rstrip()
        if torn:
            kept = kept[: kept.rindex(b"\n")]
        file = cls(path)
        file._size = len(kept)
        os.truncate(path, file._size)
        file.append(b"\n")
        return file

    def append(self, data: bytes, *, sync: bool = False) -> None:
        """Add all of the data, which then outlives the process, or raise `OSError` and add none.

        With `sync`, it also outlives a power cut.
        """
        if self._size + len(data) > limits.MAX_BYTES:
            raise OSError(errno.EFBIG, "The journal has reached the largest size that can be read")
        file = self._open()
        try:
            try:
                written = 0
                while written < len(data):
                    written += os.write(file, data[written:])
            finally:
                os.close(file)
            if sync:
                self.sync()
        except OSError:
            with suppress(OSError):  # At worst the last line is torn, and `_open` refuses more.
                os.truncate(self._path, self._size) if self._size else self._path.unlink()
            raise
        self._size += len(data)

    def sync(self) -> None:
        """Wait until what is written would outlive a power cut. Safe in a thread."""
        _sync(self._path, _APPEND)
        if not self._folder_synced:
            self._folder_synced = True
            with suppress(OSError):  # Some network drives cannot do this for a folder.
                _sync(self._path.parent, os.O_RDONLY)

    def _open(self) -> int:
        if not self._size:
            return os.open(self._path, _APPEND | os.O_CREAT | os.O_EXCL, 0o666)
        with suppress(FileNotFoundError):
            file = os.open(self._path, _APPEND)
            if os.fstat(file).st_size == self._size:
                return file
            os.close(file)
        raise OSError(errno.ENOENT, "The journal was deleted or changed while in use")


def _sync(path: Path, flags: int) -> None:
    file = os.open(path, flags)
    try:
        os.fsync(file)
    finally:
        os.close(file)
