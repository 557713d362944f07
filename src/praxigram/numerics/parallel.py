"""The one parallel map: on this machine's threads, or on a Dask cluster."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from importlib.util import find_spec
from queue import Empty, SimpleQueue
from threading import Event, Semaphore, Thread
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from praxigram.errors import ClusterError, InputError
from praxigram.numerics.progress import Advance, stage, stop_if_unwanted, watched
from praxigram.wording import how_to_install

if TYPE_CHECKING:
    from praxigram.numerics.cluster import Cluster

Item = TypeVar("Item")
Value = TypeVar("Value")

POLL_SECONDS = 0.1
"""Seconds that a wait lasts. With Polars loaded, Ctrl-C does not end one that has no timeout."""

_GRACE = 1.0  # seconds for the items in hand to end, once their map is given up

_cluster: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)
_most_threads: ContextVar[int] = ContextVar("most_threads", default=sys.maxsize)


class Outcome(NamedTuple):
    """What came of the item at one place in a map."""

    place: int
    value: Any = None
    error: BaseException | None = None


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def worker_count(jobs: int | None) -> int:
    """The number of workers on this machine that `jobs` asks for. None and -1 mean one per core."""
    if jobs is None or jobs == -1:
        return _cores()
    if jobs < 1:
        raise InputError(f"jobs is {jobs}. Give 1 or more, or leave it out to use every core.")
    return jobs


def parallel_map(
    function: Callable[[Item], Value],
    items: Sequence[Item],
    *,
    jobs: int | None = None,
    label: str | None = None,
) -> list[Value]:
    """Apply `function` to every item, and return the values in the items' order.

    The work runs on threads, which gain only where it releases the GIL, or, inside `on_cluster`,
    in other processes. So `function` must return its result, change nothing that it shares,
    capture only what it needs, and be safe to run twice. Files must reach it as `Path` objects,
    which a cluster makes absolute. For results that do not depend on `jobs`, neither may the split
    into items, and each item must bring its own seed. If items fail, the error of the earliest is
    raised.

    Parameters
    ----------
    jobs
        The most items at once in one process: this one, or each worker of a cluster.
    label
        The name under which progress is shown.

    Examples
    --------
    >>> parallel_map(abs, [-1, 2, -3], jobs=2)
    [1, 2, 3]
    """
    values: dict[int, Value] = {}
    parallel_each(function, items, values.__setitem__, jobs=jobs, label=label)
    return [values[place] for place in range(len(items))]


def parallel_each(
    function: Callable[[Item], Value],
    items: Sequence[Item],
    receive: Callable[[int, Value], object],
    *,
    jobs: int | None = None,
    label: str | None = None,
    steps: int | None = None,
) -> None:
    """Like `parallel_map`, but hand over each value as soon as it is ready.

    Parameters
    ----------
    receive
        Gets each item's place and value, once, on the calling thread and in any order.
    steps
        For long items, which call `progress.step` as they go: the number of those calls in all,
        or 0 if it is unknown. Progress then counts steps, except on a cluster.
    """
    threads = min(worker_count(jobs), len(items), _most_threads.get())
    long, cluster = steps is not None, _cluster.get()
    by_step = long and not cluster
    with stage(label, (steps or None) if by_step else len(items)) as advance:
        if cluster and len(items) > (0 if long else 1):
            outcomes = cluster.map(function, items, None if jobs == -1 else jobs, long=long)
        elif threads > 1 or long:
            outcomes = _on_threads(function, items, threads, advance if long else lambda: None)
        else:
            outcomes = in_turn(function, items)
        with closing(outcomes):
            for outcome in _until_earliest_error(outcomes):
                receive(outcome.place, outcome.value)
                if not by_step:
                    advance()


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Run the block's parallel work on a Dask cluster. Needs the extra `cluster`.

    The results are those of a local run. The data is sent to the cluster, and its workers must
    see recordings and log files under the same paths. Threads that the caller starts inside the
    block do not inherit the setting.

    Parameters
    ----------
    address
        The scheduler's address, such as ``tcp://127.0.0.1:8786``.

    Raises
    ------
    ClusterError
        If the cluster cannot be reached or used, or is lost on the way.
    """
    if find_spec("distributed") is None:
        raise ClusterError(f"A cluster needs the extra `cluster`. {how_to_install('cluster')}")
    from praxigram.numerics.cluster import connected

    with connected(address) as cluster:
        token = _cluster.set(cluster)
        try:
            yield
        finally:
            _cluster.reset(token)


@contextmanager
def on_threads(jobs: int | None) -> Iterator[None]:
    """Keep the block's maps to the threads that `jobs` asks for, or to an outer block's fewer."""
    token = _most_threads.set(min(worker_count(jobs), _most_threads.get()))
    try:
        yield
    finally:
        _most_threads.reset(token)


def thread_map(function: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
    """Like `parallel_map`, for parts of one calculation that are too brief to send to a cluster.

    They may write to separate places of a shared array. `on_threads` says how many run at once.
    """

    def alone(item: Item) -> Value:
        with on_threads(1):
            return function(item)

    token = _cluster.set(None)
    try:
        return parallel_map(alone if len(items) > 1 else function, items)
    finally:
        _cluster.reset(token)


def _until_earliest_error(outcomes: Iterator[Outcome]) -> Iterator[Outcome]:
    """Pass on the successes, and raise an error once no item before its own can still fail."""
    errors: dict[int, BaseException | None] = {}
    awaited = 0
    for outcome in outcomes:
        errors[outcome.place] = outcome.error
        if outcome.error is None:
            yield outcome
        while awaited in errors:
            if (error := errors.pop(awaited)) is not None:
                raise error
            awaited += 1


def in_turn(
    function: Callable[[Item], Value], items: Sequence[Item], first: int = 0
) -> Generator[Outcome, None, None]:
    """The outcomes of the items, one by one on this thread, with places counted from `first`."""
    for place, item in enumerate(items, first):
        stop_if_unwanted()
        yield Outcome(place, function(item))


def _on_threads(
    function: Callable[[Item], Value], items: Sequence[Item], count: int, on_step: Advance
) -> Generator[Outcome, None, None]:
    waiting, over = deque(enumerate(items)), Event()
    done: SimpleQueue[Outcome] = SimpleQueue()
    room = Semaphore(2 * count)  # Values must not pile up behind a slow receiver.

    def work() -> None:
        with watched(over.is_set, on_step), suppress(IndexError):
            while room.acquire() and not over.is_set():
                place, item = waiting.popleft()
                try:
                    done.put(Outcome(place, function(item)))
                except BaseException as error:
                    waiting.clear()
                    done.put(Outcome(place, error=error))

    # An executor's threads would keep the program alive after Ctrl-C, until their items end.
    threads = [Thread(target=work, daemon=True) for _ in range(count)]
    try:
        for thread in threads:
            thread.start()
        left = len(items)
        while left:
            stop_if_unwanted()
            try:
                outcome = done.get(timeout=POLL_SECONDS)
            except Empty:
                continue
            left -= 1
            room.release()
            yield outcome
    finally:
        over.set()
        room.release(count + 1)
        deadline = monotonic() + _GRACE
        for thread in filter(Thread.is_alive, threads):
            thread.join(max(deadline - monotonic(), 0))
