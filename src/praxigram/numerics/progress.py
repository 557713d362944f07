"""Progress of long work, told to whoever listens. The library itself prints nothing."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[], None]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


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
