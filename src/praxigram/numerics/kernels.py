"""The decorator for compiled inner loops."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.extending import register_jitable

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """Compile `function` on first use, keep it on disk, and let it run without the GIL.

    Arithmetic is not reordered, so sums and the ties they decide are those of the plain loop.
    Division is unchecked, as in NumPy. Each new array layout costs another compilation: pass
    writable C-contiguous arrays, and allocate them outside.
    """
    compiled = numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    return cast("Callable[Arguments, Value]", compiled)


def subkernel(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """Like `kernel`, for a function that only kernels call. It compiles sooner."""
    return register_jitable(**_OPTIONS)(function)
