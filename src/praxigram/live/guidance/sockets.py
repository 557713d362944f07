"""One WebSocket: events in, views out."""

import asyncio
from contextlib import suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

from praxigram.errors import InputError
from praxigram.live.guards import parse_message
from praxigram.live.guidance.messages import Event
from praxigram.live.guidance.stations import Station

# Resting after each message slows a flood down for its sender alone, and loses none of it.
_REST_SECONDS = 0.002


async def converse(socket: WebSocket, station: Station) -> None:
    """Take events and push views until either side leaves."""
    with station.watched() as changed:
        await socket.accept()
        pushing = asyncio.create_task(_push(socket, station, changed))
        try:
            await _listen(socket, station)
        finally:
            pushing.cancel()


async def _push(socket: WebSocket, station: Station, changed: asyncio.Event) -> None:
    # Nothing is queued: a slow reader is sent the newest view, and holds no one else up.
    with suppress(WebSocketDisconnect, RuntimeError):
        while await changed.wait() and not station.closed:
            changed.clear()
            await socket.send_json(station.snapshot())
        await socket.close(reason="The session has ended.")


async def _listen(socket: WebSocket, station: Station) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        try:
            station.accept(parse_message(message.get("text") or message.get("bytes") or "", Event))
        except InputError as error:
            # The other side may have left already.
            with suppress(WebSocketDisconnect, RuntimeError):
                await socket.send_json({"error": str(error)})
        await asyncio.sleep(_REST_SECONDS)
