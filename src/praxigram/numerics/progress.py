"""Progress of long work, told to whoever listens. The library itself prints nothing."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[], None]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_watch: ContextVar[tuple[Callable[[], bool], Advance] | None] = ContextVar("watch", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the progress of all work inside the block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def stage(label: str | None, steps: int | None = None) -> AbstractContextManager[Advance]:
    """Open a stage of work, and give the function to call after each of its steps.

    A stage without a label is silent.
    """
    listener = _listener.get()
    if listener is None or label is None:
        return nullcontext(lambda: None)
    return listener(label, steps)


@contextmanager
def watched(unwanted: Callable[[], bool], advance: Advance) -> Iterator[None]:
    """Count the block's calls of `step` with `advance`, and end its work once that is unwanted."""
    token = _watch.set((unwanted, advance))
    try:
        yield
    finally:
        _watch.reset(token)


def stop_if_unwanted() -> None:
    """Raise `CancelledError` within an item of a parallel map that has been given up."""
    if (watch := _watch.get()) and watch[0]():
        raise CancelledError


def step() -> None:
    """Count one of the many steps of a long item. After Ctrl-C this raises, and so ends it."""
    stop_if_unwanted()
    if watch := _watch.get():
        watch[1]()
