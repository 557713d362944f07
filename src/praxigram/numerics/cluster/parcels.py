"""Functions and values, packed so that they give the same results in another process."""

import io
import os
import pickle
import stat
import sys
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

Stamp = tuple[int, ...]
"""A file's size and its time of change in whole seconds. A folder's is empty."""


@dataclass(frozen=True)
class Parcel:
    """A packed value, with the stamps of the existing files and folders that it names."""

    content: bytes
    files: dict[str, Stamp]


def pack(value: object) -> bytes:
    """Pickle a value, closures included."""
    return _Packer().packed(value)


def parcel_of(value: object) -> Parcel:
    """Pack a value, and note the files that a worker must see to use it."""
    packer = _Packer()
    content = packer.packed(value)
    stamps = ((path, stamp_of(path)) for path in packer.paths)
    return Parcel(content, {path: stamp for path, stamp in stamps if stamp is not None})


def stamp_of(path: str) -> Stamp | None:
    """What tells a file from another of the same name, or None if there is none."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return () if stat.S_ISDIR(status.st_mode) else (status.st_size, int(status.st_mtime))


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self) -> None:
        self._buffer = io.BytesIO()
        self.paths: list[str] = []
        super().__init__(self._buffer, pickle.HIGHEST_PROTOCOL)

    def packed(self, value: object) -> bytes:
        self.dump(value)
        return self._buffer.getvalue()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Path):
            self.paths.append(os.fspath(value))
        elif type(value) is np.ndarray and not (value.flags.forc or value.dtype.hasobject):
            low, high = byte_bounds(value)
            start, span = value.ctypes.data - low, high - low
            return _laid_out, (value.copy(), value.strides, start, span, value.flags.writeable)
        elif _is_kernel(value):
            # Numba would send the code, to be compiled anew instead of loaded from disk.
            return resolve_name, (f"{value.__module__}:{value.__name__}",)
        return super().reducer_override(value)


def _is_kernel(value: Any) -> bool:
    if not type(value).__module__.startswith("numba.") or not hasattr(value, "py_func"):
        return False
    return getattr(sys.modules.get(value.__module__), value.__name__, None) is value


def _laid_out(
    values: NDArray[Any], strides: tuple[int, ...], start: int, span: int, writeable: bool
) -> NDArray[Any]:
    """A view with its old strides, which decide the order of its sums and so their rounding."""
    view: NDArray[Any] = np.ndarray(
        values.shape, values.dtype, np.empty(span, np.uint8), start, strides
    )
    view[...] = values
    view.flags.writeable = writeable
    return view
