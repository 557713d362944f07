"""Start a local app, on the loopback address only."""

import errno
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from praxigram.errors import InputError
from praxigram.live.guards import MOST_MESSAGE_BYTES

HOST = "127.0.0.1"


def serve(app: ASGIApp, *, port: int, ready: Callable[[str], None]) -> None:
    """Serve until interrupted. `ready` is given the address once it can be visited."""
    with _listen(port) as listener, suppress(KeyboardInterrupt):
        ready(_address(listener))
        _server(app).run([listener])


@contextmanager
def serving(app: ASGIApp, *, port: int = 0) -> Iterator[str]:
    """Serve in the background for the length of a block, and give the address.

    Port 0 is any free one.
    """
    with _listen(port) as listener:
        server, address = _server(app), _address(listener)
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        problem = "is in use" if error.errno == errno.EADDRINUSE else "is not open to you"
        raise InputError(
            f"Port {port} {problem}. Choose another with --port, or --port 0 for any free one."
        ) from None
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(listener: socket.socket) -> str:
    return f"http://{HOST}:{listener.getsockname()[1]}"


def _server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        ws=WebSocketsSansIOProtocol,
        ws_max_size=MOST_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config)
