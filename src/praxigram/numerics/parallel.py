"""The one parallel map."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from praxigram.errors import ClusterError, InputError
from praxigram.numerics.progress import stage

Item = TypeVar("Item")
Value = TypeVar("Value")

_remote: ContextVar[Callable[..., Iterator[Any]] | None] = ContextVar("remote", default=None)


def worker_count(jobs: int | None) -> int:
    """The number of workers that `jobs` asks for. None and -1 mean one per core."""
    if jobs is None or jobs == -1:
        return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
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
    """Apply `function` to every item on threads, and return the values in the items' order.

    The work gains from threads only where it releases the GIL. For results that do not depend
    on `jobs`, neither may the split into items, and each item must bring its own seed.
    """
    workers = min(worker_count(jobs), len(items))
    values = []
    remote = _remote.get() if jobs != 1 else None
    pool = ThreadPoolExecutor(max(workers, 1))
    try:
        with stage(label, len(items)) as advance:
            apply = remote or (pool.map if workers > 1 else map)
            for value in apply(function, items):
                values.append(value)
                advance()
    finally:
        pool.shutdown(cancel_futures=True)
    return values


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Run the block's parallel work on the Dask cluster whose scheduler has this address."""
    try:
        from praxigram.numerics import cluster
    except ImportError as error:
        raise ClusterError('A cluster needs Dask: pip install "praxigram[cluster]".') from error
    with cluster.connected(address) as client:
        token = _remote.set(partial(cluster.values_from, client))
        try:
            yield
        finally:
            _remote.reset(token)
