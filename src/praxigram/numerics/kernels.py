"""The decorators for compiled inner loops. Numba is imported only when one of them first runs."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_LOCK = threading.RLock()
_UNREGISTERED: list[Callable[..., Any]] = []


class Kernel(Generic[Arguments, Value]):
    """A function that Numba compiles, or loads from disk, when it is first called."""

    __qualname__: str

    def __init__(self, function: Callable[Arguments, Value]) -> None:
        self._function = function
        self._compiled: Any = None
        update_wrapper(self, function)

    def __call__(self, *arguments: Arguments.args, **options: Arguments.kwargs) -> Value:
        """Run the compiled function."""
        return (self._compiled or self._dispatcher())(*arguments, **options)  # type: ignore[no-any-return]

    def __reduce__(self) -> str:
        """It travels by name, so that each worker loads it from its own cache."""
        return self.__qualname__

    @property
    def _numba_type_(self) -> Any:
        """What Numba takes it for, when another kernel calls it."""
        return self._dispatcher()._numba_type_

    def _dispatcher(self) -> Any:
        import numba
        from numba.extending import register_jitable

        with _LOCK:
            while _UNREGISTERED:
                register_jitable(**_OPTIONS)(_UNREGISTERED.pop())
            if self._compiled is None:
                compiled = numba.njit(nogil=True, **_OPTIONS)(self._function)
                # Numba raises this where no folder can be written. Each process then compiles anew.
                with suppress(RuntimeError):
                    compiled.enable_caching()
                self._compiled = compiled
        return self._compiled


def kernel(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """Compile `function` on first use, keep it on disk, and let it run without the GIL.

    Arithmetic is not reordered, so sums and the ties they decide are those of the plain loop.
    Division is unchecked, as in NumPy. Each new array layout costs another compilation: pass
    writable C-contiguous arrays, and allocate them outside.
    """
    return Kernel(function)


def linear_kernel(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """Like `kernel`, but the first few small calls of a process run as plain Python.

    That spares a small input the half second that Numba takes to start, and the seconds that it
    takes to compile. The work must grow no faster than the arrays, and both ways must give the
    same bits: use arithmetic and square roots, but no `exp` or `log`, and no sum of NumPy's.
    """
    return _LinearKernel(function, _elements)


def counted_kernel(
    work: Callable[..., int],
) -> Callable[[Callable[Arguments, Value]], Callable[Arguments, Value]]:
    """Like `linear_kernel`, where `work` counts, from the arguments, the elements to visit."""
    return lambda function: _LinearKernel(function, work)


def expect(elements: int) -> None:
    """Say that many small calls of kernels will visit this much, so that none need run slowly."""
    if elements > _LinearKernel.elements_left:
        _LinearKernel.elements_left = 0


def _elements(*arguments: object) -> int:
    return sum(one.size for one in arguments if isinstance(one, np.ndarray))


class _LinearKernel(Kernel[Arguments, Value]):
    elements_left = 50_000  # About a twentieth of a second, for all kernels together.

    def __init__(self, function: Callable[Arguments, Value], work: Callable[..., int]) -> None:
        super().__init__(function)
        self._work = work

    def __call__(self, *arguments: Arguments.args, **options: Arguments.kwargs) -> Value:
        size = 1 + (_LinearKernel.elements_left and self._work(*arguments))
        if size > _LinearKernel.elements_left:
            _LinearKernel.elements_left = 0
            return super().__call__(*arguments, **options)
        _LinearKernel.elements_left -= size
        with np.errstate(all="ignore"):
            return self._function(*arguments, **options)


def subkernel(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """Like `kernel`, for a function that only kernels call. It compiles sooner."""
    _UNREGISTERED.append(function)
    return function
