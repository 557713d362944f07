"""What a worker does with its share of a map."""

import os
import pickle
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from threading import Condition
from time import monotonic
from typing import Any, NamedTuple

from distributed import Reschedule, get_worker

from praxigram.errors import ClusterError, InputError
from praxigram.numerics.cluster.parcels import Stamp, pack, stamp_of
from praxigram.numerics.cluster.software import Versions, require_same, version_reader
from praxigram.numerics.parallel import Outcome, on_one_thread
from praxigram.numerics.progress import stop_if_unwanted, watched

PROGRESS = "praxigram-progress"
"""The topic under which workers report the steps of long items."""

_REPORT_EVERY = 0.25  # seconds
_SHARING = (
    "Workers read recordings and logs themselves, under the same paths as this machine. Put them "
    "on a shared drive or copy them with their times of change, or leave out --scheduler."
)

_own_versions = cache(version_reader())


class Order(NamedTuple):
    """Some consecutive items, packed, and what their worker must have to give the right values.

    Attributes
    ----------
    first
        The place of the first item in its map.
    folder
        The folder from which relative paths count, if any of `files` has one.
    """

    first: int
    items: bytes
    files: dict[str, Stamp]
    folder: str | None
    versions: Versions


class Delivery(NamedTuple):
    """The outcomes of an order, up to the first error, and the time and steps that they took."""

    outcomes: list[Outcome]
    seconds: float
    steps: int


def fulfil(packed_function: bytes, packed_order: bytes) -> bytes:
    """Carry out an order. Errors travel in the delivery, so that they arrive as themselves."""
    order: Order = pickle.loads(packed_order)
    task = _Task()
    with ExitStack() as stack:
        try:
            require_same(task.worker.address, _own_versions(), order.versions)
            _require_files(order, task.worker.address)
            function, items = _unpacked(task.worker.address, packed_function, order.items)
        except ClusterError as error:
            return pack(Delivery([Outcome(order.first, error=error)], 0, 0))
        if order.folder is not None:
            stack.enter_context(_working_folder.moved_to(order.folder))
        stack.enter_context(on_one_thread())
        stack.enter_context(watched(task.is_cancelled, task.advance))
        start = monotonic()
        outcomes = list(_outcomes(function, items, order.first))
        if isinstance(outcomes[-1].error, CancelledError):
            # A cancelled task can be wanted again, and this error must not pass for its result.
            raise Reschedule
        return pack(Delivery(outcomes, monotonic() - start, task.steps))


def _require_files(order: Order, worker: str) -> None:
    for name, stamp in order.files.items():
        path = str(Path(order.folder or "", name))
        if (found := stamp_of(path)) is None or not os.access(path, os.R_OK):
            raise ClusterError(f"The worker at {worker} cannot see {path}. {_SHARING}")
        if found != stamp:
            raise ClusterError(
                f"The worker at {worker} sees another {path}, of a different size or time of "
                f"change, or the file is still being written. {_SHARING}"
            )


def _unpacked(worker: str, *packed: bytes) -> list[Any]:
    try:
        return [pickle.loads(each) for each in packed]
    except (ImportError, AttributeError) as error:
        raise ClusterError(
            f"The worker at {worker} lacks code that this work needs ({error}). Install Praxigram "
            "on every worker as on this machine, with the same extras, and start them again."
        ) from error


def _outcomes(
    function: Callable[[Any], Any], items: Sequence[Any], first: int
) -> Iterator[Outcome]:
    for place, item in enumerate(items, first):
        try:
            stop_if_unwanted()
            value = function(item)
        except BaseException as error:  # A panic in Polars is no Exception.
            yield Outcome(place, error=_portable(error))
            return
        yield Outcome(place, value)


def _portable(error: BaseException) -> BaseException:
    """The error in a form that survives pickling, with the traceback of any that is a fault."""
    trace = "".join(traceback.format_exception(error))
    try:
        copy: BaseException = pickle.loads(pack(error))
    except Exception:
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    if not isinstance(copy, InputError):
        copy.add_note(f"On a worker:\n{trace}")
    return copy


class _Task:
    """The task that this thread is running."""

    def __init__(self) -> None:
        self.worker: Any = get_worker()
        self.steps = 0
        self._key = self.worker.get_current_task()
        self._reported = monotonic()

    def is_cancelled(self) -> bool:
        # Dask cannot stop a running task. It marks it, and waits for it to end.
        state = self.worker.state.tasks.get(self._key)
        return state is None or state.state == "cancelled"

    def advance(self) -> None:
        self.steps += 1
        if monotonic() - self._reported > _REPORT_EVERY:
            self._reported = monotonic()
            self.worker.log_event(PROGRESS, {"key": self._key, "steps": self.steps})


class _WorkingFolder:
    """Lends the process's working folder to the tasks of one user's folder at a time.

    Making relative paths absolute instead would change the names in messages and results.
    """

    def __init__(self) -> None:
        self._turn = Condition()
        self._users = 0
        self._folder = self._home = ""

    @contextmanager
    def moved_to(self, folder: str) -> Iterator[None]:
        with self._turn:
            self._turn.wait_for(lambda: not self._users or self._folder == folder)
            if not self._users:
                self._home, self._folder = str(Path.cwd()), folder
                os.chdir(folder)
            self._users += 1
        try:
            yield
        finally:
            with self._turn:
                self._users -= 1
                if not self._users:
                    self._turn.notify_all()
                    os.chdir(self._home)


_working_folder = _WorkingFolder()
