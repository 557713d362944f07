"""Hand a map's items to the workers as they fall free, and collect what comes of them."""

import pickle
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import suppress
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from distributed import KilledWorker

from praxigram.errors import ClusterError
from praxigram.numerics.cluster.connection import Cluster
from praxigram.numerics.cluster.parcels import parcel_of
from praxigram.numerics.cluster.worker import Delivery, Order
from praxigram.numerics.parallel import GLANCE, Outcome
from praxigram.numerics.progress import Advance
from praxigram.wording import quoted

_ORDERS_A_THREAD = 4  # so that uneven items even out
_WORTH_SENDING = 0.25  # seconds of work, beside which an order's journey is short
_SMALL = 100_000  # bytes of a function that travel faster with each order than on their own


def on_workers(
    cluster: Cluster,
    function: Callable[[Any], Any],
    items: Sequence[Any],
    jobs: int | None,
    on_step: Advance | None,
) -> Generator[Outcome, None, None]:
    """The outcomes in any order. Closing the generator cancels what is left.

    No worker gets more than `jobs` orders at once. With `on_step`, each item is an order.
    """
    cluster.resume()
    dispatch = _Dispatch(cluster, function, items, jobs, on_step)
    try:
        while dispatch.sent or dispatch.given < len(items):
            cluster.keep_watch()
            dispatch.send_orders()
            yield from dispatch.collect()
    finally:
        dispatch.cancel()


class _Sent(NamedTuple):
    worker: str
    task: Any


class _Dispatch:
    def __init__(
        self,
        cluster: Cluster,
        function: Callable[[Any], Any],
        items: Sequence[Any],
        jobs: int | None,
        on_step: Advance | None,
    ) -> None:
        self.sent: dict[Future[bytes], _Sent] = {}
        self.given = 0
        self._cluster, self._items, self._jobs, self._on_step = cluster, items, jobs, on_step
        self._name = uuid4().hex
        self._shown: Counter[str] = Counter()
        self._finished, self._seconds = 0, 0.0
        parcel = parcel_of(function)
        self._files = parcel.files
        self._function: Any = parcel.content
        if len(parcel.content) > _SMALL:
            # Unlike scattered data, a task's result is made again when its worker dies.
            self._function = self._submit(bytes, parcel.content, key=f"captured-{self._name}")

    def send_orders(self) -> None:
        """Give an order to every free thread, spreading few items over many workers."""
        room = {w: min(n, self._jobs or n) for w, n in self._cluster.threads.items()}
        busy = Counter(sent.worker for sent in self.sent.values())
        free = sorted(
            (turn, worker) for worker, n in room.items() for turn in range(busy[worker], n)
        )
        for _, worker in free:
            if self.given < len(self._items):
                self._send(worker, self._order_size(sum(room.values())))

    def collect(self) -> list[Outcome]:
        """Wait a moment for deliveries, and show the progress of long items."""
        # With nothing sent, as when no worker is left, there must still be something to wait on.
        done, _ = wait(self.sent or [Future[bytes]()], GLANCE, FIRST_COMPLETED)
        outcomes = []
        for arrival in done:
            delivery = self._opened(arrival)
            task = self.sent.pop(arrival).task
            self._cluster.steps.pop(task.key, None)
            self._show(task.key, delivery.steps)
            task.release()
            self._finished += len(delivery.outcomes)
            self._seconds += delivery.seconds
            outcomes += delivery.outcomes
        for _, task in self.sent.values():
            self._show(task.key, self._cluster.steps[task.key])
        if any(outcome.error is not None for outcome in outcomes):
            self.given = len(self._items)
        return outcomes

    def cancel(self) -> None:
        """Let go of every task, whereupon the scheduler drops it."""
        for arrival, (_, task) in self.sent.items():
            self._cluster.steps.pop(task.key, None)
            with suppress(RuntimeError):  # The client has closed itself.
                arrival.cancel()
            task.release()
        if not isinstance(self._function, bytes):
            self._function.release()

    def _order_size(self, threads: int) -> int:
        if self._on_step:
            return 1
        even = ceil(len(self._items) / threads / _ORDERS_A_THREAD)
        if not self._seconds:
            return even
        worthwhile = ceil(_WORTH_SENDING * self._finished / self._seconds)
        # The first round has taken one order a thread, and the rest is shared equally at most.
        return max(even, min(worthwhile, even * (_ORDERS_A_THREAD - 1)))

    def _send(self, worker: str, size: int) -> None:
        first, self.given = self.given, min(self.given + size, len(self._items))
        parcel = parcel_of([self._items[place] for place in range(first, self.given)])
        files = self._files | parcel.files
        relative = not all(Path(name).is_absolute() for name in files)
        folder = str(Path.cwd()) if relative else None
        order = Order(first, parcel.content, files, folder, self._cluster.versions)
        key = f"praxigram-{self._name}-{first}"
        self._cluster.steps[key] = 0

        # A local function travels by value, so the scheduler needs no Praxigram to pass it on.
        def run(function: bytes, order: bytes) -> bytes:
            from praxigram.numerics.cluster.worker import fulfil

            return fulfil(function, order)

        place = {"workers": [worker], "allow_other_workers": True}
        task = self._submit(run, self._function, pickle.dumps(order), key=key, **place)
        self.sent[self._cluster.start(task.result)] = _Sent(worker, task)

    def _submit(self, *arguments: Any, **options: Any) -> Any:
        try:
            return self._cluster.client.submit(*arguments, **options)
        except Exception as error:
            if self._cluster.client.status == "running":
                raise
            raise self._cluster.lost() from error

    def _opened(self, arrival: Future[bytes]) -> Delivery:
        try:
            packed = arrival.result()
        except KilledWorker as error:
            raise ClusterError(
                "Workers died again and again on the same piece of work, most likely for lack of "
                "memory. Raise their --memory-limit, or give a lower --jobs."
            ) from error
        except (CancelledError, OSError) as error:
            raise self._cluster.lost() from error
        except Exception as error:
            raise ClusterError(
                f"The cluster at {self._cluster.address} could not run the work: "
                f"{quoted(error, most=200)}. Check that its scheduler and every worker have this "
                "machine's Python and Dask, and the workers its Praxigram."
            ) from error
        delivery: Delivery = pickle.loads(packed)
        return delivery

    def _show(self, key: str, steps: int) -> None:
        while self._on_step and self._shown[key] < steps:
            self._shown[key] += 1
            self._on_step()
