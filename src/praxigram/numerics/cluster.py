"""The parallel map on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from distributed import Client

from praxigram.errors import ClusterError


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of the scheduler at this address."""
    try:
        client: Any = Client(address, timeout=5, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise ClusterError(f"No Dask scheduler answers at {address}. Check the address.") from error
    with client:
        yield client


def values_from(client: Any, function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    """The function's values, in the items' order."""
    for future in [client.submit(function, item, pure=False) for item in items]:
        yield future.result()
