"""The one parallel map."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from praxigram.errors import InputError
from praxigram.numerics.progress import stage

Item = TypeVar("Item")
Value = TypeVar("Value")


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
    pool = ThreadPoolExecutor(max(workers, 1))
    try:
        with stage(label, len(items)) as advance:
            for value in pool.map(function, items) if workers > 1 else map(function, items):
                values.append(value)
                advance()
    finally:
        pool.shutdown(cancel_futures=True)
    return values
