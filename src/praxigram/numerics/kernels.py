"""The decorator for compiled inner loops."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


def kernel(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """Compile `function` on first use, keep it on disk, and let it run without the GIL.

    Arithmetic is not reordered, so sums and the ties they decide are those of the plain loop.
    Division is unchecked, as in NumPy. Each new array layout costs another compilation: pass
    writable C-contiguous arrays, and allocate them outside.
    """
    compiled = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    return cast("Callable[Arguments, Value]", compiled)
