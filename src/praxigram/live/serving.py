"""Start an app, on the loopback address unless another is asked for, and say where it is."""

import asyncio
import errno
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic
from typing import Any

import uvicorn
from filelock import BaseFileLock, FileLock, Timeout
from starlette.applications import Starlette
from uvicorn.protocols.http.h11_impl import H11Protocol

from praxigram.errors import InputError
from praxigram.live.guards import MOST_MESSAGE_BYTES
from praxigram.wording import quoted

HOST = "127.0.0.1"
MOST_CONNECTIONS = 200
LOCK_FILE = ".server.lock"

# The system's buffers for each connection of an app that keeps time. Left alone, they would queue
# megabytes of stale messages for a slow reader, and let one read of a flood hold 40,000 frames.
_BUFFER_BYTES = {socket.SO_SNDBUF: 64 * 1024, socket.SO_RCVBUF: 4 * 1024}
_PINGS = {"ws_ping_interval": 5.0, "ws_ping_timeout": 10.0}  # the 15 s of docs/trainer.md


def lock_folder(folder: Path) -> BaseFileLock:
    """Make a study folder, and keep every other server from recording in it.

    Keep the lock as the app's ``state.lock``, and it is released when the app has been served. The
    system releases it if the process is killed.
    """
    lock = FileLock(folder / LOCK_FILE, blocking=False, thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another Praxigram server is recording in {folder}. Use that one, stop it, or choose "
            "another folder with -o."
        ) from None
    except OSError as error:
        raise InputError(
            f"{folder} cannot be written: {error.strerror}. Choose another folder."
        ) from error
    return lock


def serve(app: Starlette, *, host: str = HOST, port: int, ready: Callable[..., None]) -> None:
    """Serve until interrupted. `ready` is given each address, once they can be visited."""
    with _unlocking(app), _listen(host, port) as listener, suppress(KeyboardInterrupt):
        ready(*_addresses(listener))
        _server(app, listener).run([listener])


@contextmanager
def _unlocking(app: Starlette) -> Iterator[None]:
    try:
        yield
    finally:
        if lock := getattr(app.state, "lock", None):
            lock.release()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        if error.errno not in (errno.EADDRINUSE, errno.EACCES):
            raise InputError(
                f"Cannot listen at {quoted(host)}. "
                "Give --host an IPv4 address of this machine, or 0.0.0.0 for all of them."
            ) from None
        problem = "is in use" if error.errno == errno.EADDRINUSE else "is not open to you"
        raise InputError(
            f"Port {port} {problem}. Choose another with --port, or --port 0 for any free one."
        ) from None
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _addresses(listener: socket.socket) -> list[str]:
    bound, port = listener.getsockname()
    return [f"http://{host}:{port}" for host in reachable(bound)]


class _Http(H11Protocol):
    """Drops an address's oldest connection when it has too many, so a newcomer always gets in.

    Under uvicorn's own `limit_concurrency`, one machine's idle connections lock everyone out.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.opened, self.address = monotonic(), self.client and self.client[0]
        same = [c for c in self.connections if isinstance(c, _Http) and c.address == self.address]
        for oldest in sorted(same, key=lambda each: each.opened)[:-MOST_CONNECTIONS]:
            oldest.transport.abort()


def _server(app: Starlette, listener: socket.socket) -> uvicorn.Server:
    settings: dict[str, Any] = {"lifespan": "off"}
    if getattr(app.state, "real_time", False):
        settings = {"http": _Http, "loop": "asyncio", "lifespan": "on", **_PINGS}
        for option, size in _BUFFER_BYTES.items():
            listener.setsockopt(socket.SOL_SOCKET, option, size)
    config = uvicorn.Config(
        app,
        ws="websockets-sansio",
        ws_max_size=MOST_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=2,
        **settings,
    )
    return uvicorn.Server(config)


def own_names() -> frozenset[str]:
    """The names under which others on its network know this machine. It sends no packet."""
    name = socket.gethostname().lower()
    short = name.partition(".")[0]
    return frozenset({name, short, f"{short}.local"})


def reachable(bound: str) -> list[str]:
    """What to type in a browser to reach a server that listens at `bound`."""
    if bound != "0.0.0.0":
        return [bound]
    found = [each for each in _interface_addresses() if not each.startswith(("127.", "169.254."))]
    return found or [socket.gethostname().lower()]


def _interface_addresses() -> list[str]:
    found: list[str] = []
    if sys.platform == "win32":
        # Windows answers for its own name from its interfaces. Elsewhere this could ask DNS.
        with suppress(OSError):
            found = socket.gethostbyname_ex(socket.gethostname())[2]
    else:
        from fcntl import ioctl

        get_address = 0x8915 if sys.platform == "linux" else 0xC0206921  # SIOCGIFADDR
        with socket.socket() as handle:
            for _, name in socket.if_nameindex():
                with suppress(OSError):  # The interface has no IPv4 address.
                    answer = ioctl(handle, get_address, name.encode().ljust(40, b"\0"))
                    found.append(socket.inet_ntoa(answer[20:24]))
    return found
