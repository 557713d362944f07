"""Streams of frames that run ahead on a thread."""

from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")

_AHEAD = 3


def read_ahead(items: Iterable[Item]) -> Generator[Item, None, None]:
    """Yield the items, none of which may be None, while a thread makes the next few.

    >>> list(read_ahead(range(5)))
    [0, 1, 2, 3, 4]
    """
    source = iter(items)
    pool = ThreadPoolExecutor(1)

    def following() -> Item | None:
        return next(source, None)

    try:
        waiting = deque(pool.submit(following) for _ in range(_AHEAD))
        while (item := waiting.popleft().result()) is not None:
            waiting.append(pool.submit(following))
            yield item
    finally:
        pool.shutdown(cancel_futures=True)
        if isinstance(source, Generator):
            source.close()
