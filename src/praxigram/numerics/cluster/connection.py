"""Reach a scheduler, check its workers, and notice when either is lost."""

import asyncio
import logging
import warnings
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from importlib.metadata import version
from time import monotonic, sleep
from typing import Any
from urllib.parse import urlsplit

import dask.config
import distributed
from distributed.versions import VersionMismatchWarning

from praxigram.errors import ClusterError
from praxigram.numerics.cluster.software import require_same, version_reader
from praxigram.numerics.cluster.worker import PROGRESS
from praxigram.numerics.parallel import GLANCE
from praxigram.wording import quoted

_GREETING = 5.0  # seconds for the scheduler to answer at the start
_FIRST_WORKER = 5.0  # seconds for a worker to join an empty cluster
_PATIENCE = 30.0  # seconds of silence, or without workers, after which work is given up
_ROLL_CALL = 0.5  # seconds between askings for the workers
_FAREWELL = 2.0
_SETTINGS = {"distributed.admin.large-graph-warning-threshold": "1 PB"}


class Cluster:
    """A connection to a scheduler.

    Attributes
    ----------
    threads
        The number of threads of each worker, by its address, when last asked.
    steps
        The steps that long items have reported, by their task's key.
    """

    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address
        self.versions = version_reader()()
        self.threads: dict[str, int] = {}
        self.steps: dict[str, int] = {}
        self._asking: Future[dict[str, int]] | None = None
        self._asked = self._staffed = -float("inf")

    def start(self, work: Callable[[], Awaitable[Any]]) -> Future[Any]:
        """Begin a request without waiting for it, so that no answer can be awaited for ever."""

        async def request() -> Any:
            return await work()

        self._require_connection()
        return asyncio.run_coroutine_threadsafe(request(), self.client.loop.asyncio_loop)

    def check_workers(self) -> None:
        """Wait briefly for a first worker, and refuse any whose software differs."""
        deadline = monotonic() + _FIRST_WORKER
        self.resume()
        while not self.threads:
            if monotonic() > deadline and self._asking is None:
                raise ClusterError(
                    f"The scheduler at {self.address} has no workers. Start some with "
                    f"`dask worker {self.address}`, and run this again."
                )
            sleep(GLANCE / 10)
            self.keep_watch()
        asking = self.start(lambda: self.client.run(version_reader(), on_error="return"))
        try:
            answers = asking.result(_PATIENCE)
        except Exception as error:
            raise ClusterError(
                f"The workers of {self.address} do not all answer. Look at their logs, and start "
                "them again."
            ) from error
        for worker, versions in answers.items():
            # One that has just died does no harm, and every task checks its worker again.
            if not isinstance(versions, BaseException):
                require_same(worker, versions, self.versions)
        self.client.subscribe_topic(PROGRESS, self._note_steps)

    def resume(self) -> None:
        """Start the watch afresh, since time spent on local work says nothing of the cluster."""
        self._require_connection()
        self._staffed = monotonic()
        if self._asking is not None and not self._asking.done():
            self._asked = monotonic()

    def keep_watch(self) -> None:
        """Bring `threads` up to date, and raise if the scheduler or all workers are gone."""
        self._require_connection()
        now = monotonic()
        if self._asking is None:
            if now - self._asked > _ROLL_CALL:
                self._asking, self._asked = self.start(self.client.nthreads), now
        elif self._asking.done():
            if self._asking.cancelled() or self._asking.exception():
                raise self.lost()
            self.threads, self._asking = self._asking.result(), None
        elif now - self._asked > _PATIENCE:
            raise self.lost()
        if self.threads:
            self._staffed = now
        elif now - self._staffed > _PATIENCE and self._asking is None:
            raise ClusterError(
                f"The cluster at {self.address} has lost all its workers. Their logs say why. "
                "Start them again, and repeat this."
            )

    def lost(self) -> ClusterError:
        """The error for a scheduler that has gone or fallen silent."""
        return ClusterError(
            f"The connection to the scheduler at {self.address} was lost. Start it again and "
            "repeat this, or leave out --scheduler to work on this machine."
        )

    def _require_connection(self) -> None:
        if self.client.status != "running":
            raise self.lost()

    def _note_steps(self, event: tuple[float, dict[str, Any]]) -> None:
        # Other users' tasks report here too, and a task that is run again counts from the start.
        if (key := event[1]["key"]) in self.steps:
            self.steps[key] = max(self.steps.get(key, 0), event[1]["steps"])


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    """A checked connection, with Dask's own logging silenced while it lasts."""
    address = _checked(address)
    with _silenced(), dask.config.set(_SETTINGS):
        client = _client_of(address)
        try:
            cluster = Cluster(client, address)
            cluster.check_workers()
            yield cluster
        finally:
            # The scheduler drops a client's tasks when it leaves, however it leaves.
            with suppress(Exception):
                client.close(timeout=_FAREWELL)


def _checked(address: str) -> str:
    address = address.strip()
    full = address if "://" in address else f"tcp://{address}"
    with suppress(ValueError):
        parts = urlsplit(full)
        if parts.scheme in ("tcp", "tls") and parts.hostname and parts.port and parts.path in "/":
            return f"{parts.scheme}://{parts.netloc}"
    raise ClusterError(
        f"{quoted(address)} is not a scheduler's address. Give the one that `dask scheduler` "
        "prints after 'Scheduler at', such as tcp://127.0.0.1:8786."
    )


def _client_of(address: str) -> Any:
    connect: Any = distributed.Client
    try:
        # The versions that matter are compared later, and refused rather than warned of.
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            return connect(address, timeout=_GREETING, set_as_default=False)
    except (OSError, AssertionError) as error:
        raise ClusterError(
            f"No Dask scheduler answers at {address}. Check the address and that `dask scheduler` "
            "is running, or leave out --scheduler to work on this machine."
        ) from error
    except Exception as error:
        raise ClusterError(
            f"Cannot use the scheduler at {address}: {quoted(error, most=200)}. Check that it runs "
            f"Dask {version('distributed')}, as this machine does, and check any TLS settings."
        ) from error


@contextmanager
def _silenced() -> Iterator[None]:
    logger = logging.getLogger("distributed")
    before = logger.handlers, logger.propagate
    logger.handlers, logger.propagate = [logging.NullHandler()], False
    try:
        yield
    finally:
        logger.handlers, logger.propagate = before
