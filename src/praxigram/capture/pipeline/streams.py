"""Streams of frames that run ahead on a thread, and long work that can be interrupted."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from threading import Event
from typing import TypeVar

from praxigram.numerics.parallel import parallel_map
from praxigram.numerics.progress import Advance, stage

Item = TypeVar("Item")
Value = TypeVar("Value")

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


def map_with_progress(
    function: Callable[[Item, Advance], Value],
    items: Sequence[Item],
    *,
    label: str,
    steps: int | None,
    jobs: int | None,
) -> list[Value]:
    """A parallel map whose `function` calls its second argument after each of many steps.

    That call shows progress. After Ctrl-C it raises, so that no worker runs on for minutes.
    """
    over = Event()
    with stage(label, steps) as show, ThreadPoolExecutor(1) as pool:

        def advance() -> None:
            if over.is_set():
                raise CancelledError
            show()

        def work(item: Item) -> Value:
            return function(item, advance)

        try:
            values = pool.submit(parallel_map, work, items, jobs=jobs)
            # With Polars loaded, Ctrl-C does not end a wait that has no timeout.
            while not values.done():
                wait([values], timeout=0.1)
            return values.result()
        finally:
            over.set()
