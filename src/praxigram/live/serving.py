"""Start an app, on the loopback address unless another is asked for."""

import errno
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread
from typing import Any

import uvicorn
from starlette.applications import Starlette
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from praxigram.errors import InputError
from praxigram.live.addresses import reachable
from praxigram.live.crowds import CROWD_SETTINGS
from praxigram.live.guards import MOST_MESSAGE_BYTES
from praxigram.wording import quoted

HOST = "127.0.0.1"


def serve(app: Starlette, *, host: str = HOST, port: int, ready: Callable[..., None]) -> None:
    """Serve until interrupted. `ready` is given each address, once they can be visited."""
    with _listen(host, port) as listener, suppress(KeyboardInterrupt):
        ready(*_addresses(listener))
        _server(app).run([listener])


@contextmanager
def serving(app: Starlette, *, port: int = 0) -> Iterator[str]:
    """Serve on loopback in the background for the length of a block, and give the address.

    Port 0 is any free one.
    """
    with _listen(HOST, port) as listener:
        server, address = _server(app), _addresses(listener)[0]
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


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


def _server(app: Starlette) -> uvicorn.Server:
    settings: dict[str, Any] = {"ws": WebSocketsSansIOProtocol, "lifespan": "off"}
    if getattr(app.state, "crowded", False):
        settings = CROWD_SETTINGS
    config = uvicorn.Config(
        app,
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
