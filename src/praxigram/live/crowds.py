"""Connections for a server that many share, on which a flood never holds the event loop.

These deal with what an app cannot see: frames that are not messages, and idle connections.
"""

import asyncio
import socket
from time import monotonic
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import Frame

from praxigram.live.allowances import Allowance

MOST_CONNECTIONS = 200

# One read of asyncio's usual 256 KiB can hold 40,000 frames, all parsed before anything else runs.
_READ_BYTES = 2048
_MOST_BYTES_AFTER_CLOSING = 32 * 1024
_SEND_BUFFER_BYTES = 64 * 1024


class _Http(H11Protocol):
    """Drops an address's oldest connection when it has too many, so a newcomer always gets in."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.opened = monotonic()
        self.address = self.client and self.client[0]
        same = [c for c in self.connections if isinstance(c, _Http) and c.address == self.address]
        for oldest in sorted(same, key=lambda each: each.opened)[:-MOST_CONNECTIONS]:
            oldest.transport.abort()


class _Socket(WebSocketsSansIOProtocol, asyncio.BufferedProtocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.close_timeout = 2.0
        self._buffer = bytearray(_READ_BYTES)
        self._small_frames = Allowance(rate=20, burst=100)
        self._after_closing = 0
        # Left alone, the system would queue megabytes of stale messages for a slow reader.
        handle = transport.get_extra_info("socket")
        handle.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)

    def get_buffer(self, sizehint: int) -> bytearray:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self._after_closing += nbytes * self.close_sent
        if self._after_closing > _MOST_BYTES_AFTER_CLOSING:
            self.transport.pause_reading()
        else:
            self.data_received(bytes(self._buffer[:nbytes]))

    def handle_ping(self) -> None:
        if self._tolerates():
            super().handle_ping()

    def handle_pong(self, event: Frame) -> None:
        if self._tolerates():
            super().handle_pong(event)

    def handle_cont(self, event: Frame) -> None:
        if self._tolerates():
            super().handle_cont(event)

    def _tolerates(self) -> bool:
        if not self._small_frames.take():
            self.transport.abort()
        return not self.transport.is_closing()


CROWD_SETTINGS: dict[str, Any] = {
    "http": _Http,
    "ws": _Socket,
    "loop": "asyncio",
    "lifespan": "on",
    "ws_ping_interval": 5,
    "ws_ping_timeout": 10,
}
