"""The parallel map on a Dask cluster. Needs the extra `cluster`.

Dask places the tasks, and runs again those of a worker that dies. This module adds what Dask does
not promise: results equal to a local run's, and an error in place of an endless wait.
"""

import asyncio
import io
import logging
import os
import pickle
import sys
import traceback
import warnings
from collections.abc import Awaitable, Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import contextmanager, suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from threading import Semaphore
from time import monotonic
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

import cloudpickle  # type: ignore[import-untyped]
import dask.config
import numpy as np
from dask.utils import funcname
from distributed import Client, KilledWorker, Reschedule, get_worker
from distributed.utils import silence_logging_cmgr
from distributed.versions import VersionMismatchWarning
from numpy.lib.array_utils import byte_bounds

from praxigram.errors import ClusterError, InputError
from praxigram.numerics.parallel import POLL_SECONDS, Outcome, in_turn, on_threads
from praxigram.numerics.progress import watched
from praxigram.wording import listed, quoted

# The limits that docs/cluster.md states, in seconds.
_CONNECT_TIMEOUT = _FIRST_WORKER_TIMEOUT = 5.0
_SILENCE_TIMEOUT = _NO_WORKER_TIMEOUT = 30.0
_BATCHES_A_THREAD = 8  # so that a thread's last batch is a small part of its work
_INLINE_BYTES = 100_000  # Dask's own bound on an argument that travels with each task

Versions = dict[str, str]


class Cluster:
    """A connection to a scheduler whose workers have this machine's software."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        list(self._as_completed([self._check_workers]))

    def map(
        self, function: Callable[[Any], Any], items: Sequence[Any], jobs: int | None, *, long: bool
    ) -> Generator[Outcome, None, None]:
        """The outcomes in any order. Closing the generator cancels what is left."""
        (threads,) = self._as_completed([partial(self._count_threads, _NO_WORKER_TIMEOUT)])
        size = 1 if long else -(-len(items) // (threads * _BATCHES_A_THREAD))
        places = range(len(items))
        batches = [pack((n, [items[p] for p in places[n : n + size]])) for n in places[::size]]
        runner = pack(partial(_run_batch, _own_versions(), (uuid4().hex, jobs or sys.maxsize)))
        shared = pack(function)

        # A local function travels by value, so the scheduler needs no Praxigram to pass it on.
        def run(function: bytes, batch: bytes) -> Any:
            return pickle.loads(runner)(function, batch)

        with self._explained():
            # A large function is a task of its own, which each worker fetches once. Unlike
            # scattered data, it is made again if its worker dies. But Dask keeps up to two tasks a
            # thread beside the data that they need, so with that few, each brings its own copy.
            if len(shared) > _INLINE_BYTES and len(batches) > 2 * threads:
                shared = self._client.submit(bytes, shared, pure=False)
            # Not as a keyword: Dask stores a large one under its name, for all maps alike.
            arguments, key = ([shared] * len(batches), batches), f"praxigram_{funcname(function)}"
            tasks = self._client.map(run, *arguments, key=key, pure=False)
        for packed in self._as_completed([task.result for task in tasks], release=tasks):
            yield from pickle.loads(packed)

    def _as_completed(
        self, requests: Sequence[Callable[[], Awaitable[Any]]], release: Sequence[Any] = ()
    ) -> Iterator[Any]:
        """Dask's own `as_completed` waits for ever for a silent scheduler, or for a worker."""

        async def awaited(request: Callable[[], Awaitable[Any]]) -> Any:
            return await request()

        pending: set[Future[Any]] = set()
        monitor = None
        try:
            with self._explained():
                loop = self._client.loop.asyncio_loop
                for request in (*requests, self._monitor):
                    pending.add(monitor := asyncio.run_coroutine_threadsafe(awaited(request), loop))
            while len(pending) > 1:
                with self._explained():
                    done, pending = wait(pending, POLL_SECONDS, FIRST_COMPLETED)
                    answers = [each.result() for each in done]
                yield from answers
        finally:
            with suppress(RuntimeError):  # The client has closed itself.
                # Dask fetches results together, and one cancelled fetch would fail all later ones.
                # They end anyway when their tasks are released.
                for each in pending & {monitor} if release else pending:
                    each.cancel()
                for task in release:
                    task.release()

    async def _check_workers(self) -> None:
        await self._count_threads(_FIRST_WORKER_TIMEOUT)
        asking = self._client.run(_version_reader(), on_error="return")
        try:
            answers = await asyncio.wait_for(asking, 2 * _SILENCE_TIMEOUT)
        except TimeoutError:
            raise ClusterError(
                f"The workers of {self._address} do not all answer. Start them again."
            ) from None
        for worker, versions in answers.items():
            # One that has just died does no harm, and every task checks its worker again.
            if not isinstance(versions, BaseException):
                _require_same(worker, versions, _own_versions())

    async def _monitor(self) -> None:
        """End, with an error, only when the scheduler is silent or all its workers are gone."""
        while True:
            await asyncio.sleep(5 * POLL_SECONDS)
            await self._count_threads(_NO_WORKER_TIMEOUT)

    async def _count_threads(self, patience: float) -> int:
        deadline = monotonic() + patience
        while not (threads := await asyncio.wait_for(self._client.nthreads(), _SILENCE_TIMEOUT)):
            if monotonic() > deadline:
                raise ClusterError(
                    f"The scheduler at {self._address} has no workers. If they have died, their "
                    f"logs say why. Start some with `dask worker {self._address}`, and repeat this."
                )
            await asyncio.sleep(POLL_SECONDS)
        return int(sum(threads.values()))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn Dask's failures into errors that say what to do."""
        try:
            if self._client.status != "running":
                raise ConnectionError
            yield
        except ClusterError:
            raise
        except KilledWorker as error:
            raise ClusterError(
                "Workers died again and again on the same piece of work, most likely for lack of "
                "memory. Raise their --memory-limit, or give a lower --jobs."
            ) from error
        except Exception as error:
            if isinstance(error, CancelledError | OSError) or self._client.status != "running":
                raise ClusterError(
                    f"The connection to the scheduler at {self._address} was lost. Start it again "
                    "and repeat this, or leave out --scheduler to work on this machine."
                ) from error
            raise ClusterError(
                f"The cluster at {self._address} could not run the work: "
                f"{quoted(error, most=200)}. Check that its scheduler and every worker have this "
                "machine's Python and Dask, and the workers its Praxigram with the same extras."
            ) from error


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    """A checked connection, with Dask's own logging silenced while it lasts."""
    quiet = {"distributed.admin.large-graph-warning-threshold": "1 PB"}
    with silence_logging_cmgr(logging.CRITICAL + 1), dask.config.set(quiet):
        client = _client_of(address := _checked(address.strip()))
        try:
            yield Cluster(client, address)
        finally:
            # The scheduler drops a client's tasks when it leaves, however it leaves.
            with suppress(Exception):
                client.close(timeout=_CONNECT_TIMEOUT / 2)


def _checked(address: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        if parts.scheme in ("tcp", "tls") and parts.hostname and parts.port and parts.path in "/":
            return f"{parts.scheme}://{parts.netloc}"
    raise ClusterError(
        f"{quoted(address)} is not a scheduler's address. Give the one that `dask scheduler` "
        "prints after 'Scheduler at', such as tcp://127.0.0.1:8786."
    )


def _client_of(address: str) -> Any:
    connect: Any = Client
    try:
        # The versions that matter are compared later, and refused rather than warned of.
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            return connect(address, timeout=_CONNECT_TIMEOUT, set_as_default=False)
    except Exception as error:
        raise ClusterError(
            f"No Dask scheduler answers at {address} ({quoted(error, most=200)}). Check the "
            "address, any TLS settings, and that `dask scheduler` runs there with this machine's "
            "Dask. Or leave out --scheduler to work on this machine."
        ) from error


def _run_batch(versions: Versions, limit: tuple[str, int], function: bytes, batch: bytes) -> bytes:
    """What a worker does. An item's error is part of the result, so that it arrives as itself."""
    worker: Any = get_worker()
    key = worker.get_current_task()
    _require_same(worker.address, _own_versions(), versions)
    first, items = pickle.loads(batch)

    def is_cancelled() -> bool:
        # Dask cannot stop a running task. It marks it, and waits for it to end.
        state = worker.state.tasks.get(key)
        return state is None or state.state == "cancelled"

    outcomes: list[Outcome] = []
    with _slots(*limit), on_threads(1), watched(is_cancelled, lambda: None):
        each = in_turn(pickle.loads(function), items, first)
        try:
            outcomes.extend(each)
        except BaseException as error:  # A panic in Polars is no Exception.
            if isinstance(error, CancelledError):
                # A cancelled task can be wanted again, and this must not pass for its result.
                raise Reschedule from None
            outcomes.append(Outcome(first + len(outcomes), error=_portable(error)))
    return _Pickler().packed(outcomes)


@lru_cache
def _slots(map_id: str, jobs: int) -> Semaphore:
    """What holds one map to `jobs` items at once in this worker process."""
    return Semaphore(jobs)


def _portable(error: BaseException) -> BaseException:
    """The error in a form that survives pickling, with the traceback of any that is a fault."""
    try:
        copy: BaseException = pickle.loads(cloudpickle.dumps(error))
    except Exception:
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    if not isinstance(copy, InputError):
        copy.add_note(f"On a worker:\n{''.join(traceback.format_exception(error))}")
    return copy


def _version_reader() -> Callable[[], Versions]:
    """A function that lists what is installed. Being local, it runs where Praxigram is missing."""

    def versions():  # type: ignore[no-untyped-def]
        from importlib import import_module, metadata

        found = {"Python": "{}.{}".format(*sys.version_info), "praxigram": "missing"}
        with suppress(ImportError):
            found["praxigram"] = import_module("praxigram._version").__version__
        for name in (
            "numpy",
            "scipy",
            "numba",
            "polars",
            "av",
            "opencv-python-headless",
            "ai-edge-litert",
        ):
            with suppress(metadata.PackageNotFoundError):
                found[name] = metadata.version(name)
        return found

    return versions


_own_versions = cache(_version_reader())


def _require_same(worker: str, theirs: Versions, ours: Versions) -> None:
    if names := [name for name in ours if theirs.get(name, ours[name]) != ours[name]]:
        raise ClusterError(
            f"The worker at {worker} has {listed(f'{n} {theirs[n]}' for n in names)}, but this "
            f"machine has {listed(f'{n} {ours[n]}' for n in names)}, so results could differ. "
            "Install the same on every worker, and start them again."
        )


def pack(value: object) -> bytes:
    """Pickle a value for a worker, closures included. Unpickling checks the files that it names."""
    return _Pickler(check_files=True).packed(value)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles values so that they give the same results in another process."""

    def __init__(self, *, check_files: bool = False) -> None:
        self._buffer, self._check_files = io.BytesIO(), check_files
        super().__init__(self._buffer, pickle.HIGHEST_PROTOCOL)

    def packed(self, value: object) -> bytes:
        self.dump(value)
        return self._buffer.getvalue()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Path) and self._check_files:
            return _same_file, (str(value.absolute()), _stamp(value))
        if type(value) is np.ndarray and not (value.flags.forc or value.dtype.hasobject):
            low, high = byte_bounds(value)
            return _strided, (value.copy(), value.strides, value.ctypes.data - low, high - low)
        return super().reducer_override(value)


def _strided(values: Any, strides: tuple[int, ...], start: int, span: int) -> Any:
    """A view with its old strides, which decide the order of its sums and so their rounding."""
    view: Any = np.ndarray(values.shape, values.dtype, np.empty(span, np.uint8), start, strides)
    view[...] = values
    return view


def _stamp(path: Path) -> tuple[int, ...] | None:
    """A readable file's size and time of change. A folder has an empty one, and all else None."""
    with suppress(OSError, ValueError):
        if os.access(path, os.R_OK):
            return () if path.is_dir() else (path.stat().st_size, int(path.stat().st_mtime))
    return None


def _same_file(name: str, stamp: tuple[int, ...] | None) -> Path:
    found = _stamp(Path(name))
    if stamp is None or found == stamp:
        return Path(name)
    problem = (
        f"cannot see {name}"
        if found is None
        else f"sees another {name}, of a different size or time of change"
    )
    raise ClusterError(
        f"The worker at {get_worker().address} {problem}. Workers read recordings and logs "
        "themselves, under the same paths as this machine. Put them on a shared drive or copy them "
        "with their times of change, or leave out --scheduler."
    )
