"""One flight over one WebSocket: inputs in, ticks out."""

import asyncio
import logging
import math
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import monotonic
from typing import Annotated, Any

from pydantic import Field
from pydantic_core import to_json
from starlette.types import Message
from starlette.websockets import WebSocket, WebSocketDisconnect

from praxigram.errors import InputError
from praxigram.live.guards import TokenBucket, parse_message
from praxigram.live.trainer.journal import Journal, PauseCause
from praxigram.simulation.uav.engine import TICKS_PER_SECOND, Engine
from praxigram.simulation.uav.inputs import parse_input
from praxigram.study.options import Checked

MOST_INPUT_BYTES = 8 * 1024
MOST_MESSAGES_A_SECOND = 60
MOST_INPUTS = 20_000
MOST_PLAY_SECONDS = 2 * 3600
MOST_TICKS_OWED = 10
PATIENCE_SECONDS = 10
# A shorter wait for the page passes unrecorded, like a stall of the server.
PAUSE_AFTER_SECONDS = 3

# What sending raises once the other side has left or has stopped reading.
_GONE = (WebSocketDisconnect, RuntimeError, TimeoutError)
_SERVICE_RESTART = 1012  # The code with which uvicorn closes sockets when it is told to stop.
_log = logging.getLogger(__name__)


class Schedule:
    """When ticks fall due. Each is timed from the start, so lateness does not add up."""

    def __init__(self, now: float) -> None:
        self._start, self._ticks = now, 0

    @property
    def due(self) -> float:
        """The time of the next tick."""
        return self._start + (self._ticks + 1) / TICKS_PER_SECOND

    def take(self, now: float) -> int:
        """The ticks to play on waking. After a stall, play goes on from where it was."""
        owed = 1 + max(0, int((now - self.due) * TICKS_PER_SECOND))
        if owed > MOST_TICKS_OWED:
            self._start, self._ticks = now, 0
            return 1
        self._ticks += owed
        return owed


Tick = Annotated[int, Field(strict=True, ge=0, le=10**9)]


class _Order(Checked):
    """An input with its id, or the tick `until` which the clock may run."""

    id: int | None = Field(None, strict=True, ge=-(2**53), le=2**53)
    input: Any = None
    until: Tick | None = None


class Flight:
    """Keeps a run's clock, takes its inputs and shows it. A bare engine flies unrecorded.

    The clock, the reading, the sending and the disk each have a task, so none waits for another.

    Parameters
    ----------
    until
        The tick at which the clock waits, until the page allows a later one. The page keeps that a
        little ahead of what it has been shown. So the mission stands still as soon as a connection
        fails, which the network may take many seconds to report. None sets no such bound.
    """

    def __init__(
        self, socket: WebSocket, record: Journal | Engine, until: int | None = None
    ) -> None:
        self.until = math.inf if until is None else until
        self._allowed = asyncio.Event()
        self._socket, self._record = socket, record
        self._journal = None if isinstance(record, Engine) else record
        self._engine = record if isinstance(record, Engine) else record.engine
        self._run = self._journal.run if self._journal else None
        self._unsaved: list[dict[str, Any]] = []
        self._outbox = deque([self._started()])
        self._to_save, self._to_send = asyncio.Event(), asyncio.Event()
        self._tick_sent, self._events_sent = -1, 0
        self._over = self._ousted = False
        self._close_code: int | None = None
        self._problem: str | None = None

    async def fly(self) -> None:
        """Play until the run ends or cannot go on. The journal is then closed."""
        jobs = (self._keep_time, self._listen, self._push)
        tasks = [asyncio.create_task(self._end_with(job)) for job in jobs]
        cause: PauseCause = "server stopped"
        try:
            await self._save()
            if self._close_code != _SERVICE_RESTART:
                cause = (
                    "flight stopped" if self._problem and not self._ousted else "connection lost"
                )
        except OSError as error:
            self._problem = unsaved(error)
        finally:
            for task in tasks:
                task.cancel()
            try:
                if self._journal:
                    self._journal.close(cause)
            except OSError as error:
                self._problem = self._problem or unsaved(error)

    def oust(self) -> None:
        """Stop, so that the trainee can fly from another page."""
        self._problem = "This flight has been taken up in another tab or on another device."
        self._over = self._ousted = True
        self._to_save.set()

    async def take_leave(self) -> None:
        """Send what is left to send, then how the flight ended."""
        with suppress(*_GONE):
            await self._flush()
            if self._problem:
                await dismiss(self._socket, self._problem)
            elif outcome := self._engine.outcome:
                ended = {"type": "ended", "run": self._run, "outcome": outcome}
                await _close(self._socket, ended, 1000)

    async def _end_with(self, job: Callable[[], Awaitable[None]]) -> None:
        try:
            await job()
        except InputError as error:
            self._problem = str(error)
        except OSError as error:
            self._problem = unsaved(error)
        except Exception:
            _log.exception("Run %s failed.", self._run)
            self._problem = "The trainer has met a fault of its own. Tell the instructor."
        self._over = True
        self._to_save.set()

    async def _keep_time(self) -> None:
        schedule = Schedule(monotonic())
        while self._engine.outcome is None:
            if self._engine.play_time >= MOST_PLAY_SECONDS:
                raise InputError(f"A run may last at most {MOST_PLAY_SECONDS // 60} minutes.")
            if self._engine.tick >= self.until:
                await self._wait_for_page()
                schedule = Schedule(monotonic())
            await asyncio.sleep(schedule.due - monotonic())
            if self._over:
                return
            ticks = min(schedule.take(monotonic()), self.until - self._engine.tick)
            self._record.advance(int(ticks))
            self._to_send.set()

    async def _wait_for_page(self) -> None:
        while self._engine.tick >= self.until:
            self._allowed.clear()
            try:
                async with asyncio.timeout(PAUSE_AFTER_SECONDS):
                    await self._allowed.wait()
            except TimeoutError:
                if self._journal:
                    self._journal.pause("connection lost")

    async def _listen(self) -> None:
        messages = TokenBucket(MOST_MESSAGES_A_SECOND, 2 * MOST_MESSAGES_A_SECOND)
        while self._engine.outcome is None:
            message = await self._socket.receive()
            if self._over or message["type"] != "websocket.receive":
                self._close_code = message.get("code")
                return
            if not messages.take():
                raise InputError(
                    f"Too many messages. Send at most {MOST_MESSAGES_A_SECOND} a second."
                )
            if len(self._engine.history) >= MOST_INPUTS:
                raise InputError(f"A run may have at most {MOST_INPUTS:,} inputs.")
            if reply := self._obey(content(message)):
                self._unsaved.append(reply)
                self._to_save.set()
            await asyncio.sleep(0)  # Receiving does not yield while messages are waiting.

    def _obey(self, text: bytes) -> dict[str, Any] | None:
        number = None
        try:
            order = parse_message(text, _Order)
            if order.until is not None and order.input is None:
                self.until = max(self.until, order.until)
                self._allowed.set()
                return None
            if (number := order.id) is None:
                raise InputError("An input needs an id.")
            self._record.apply(parse_input(to_json(order.input)))
        except InputError as error:
            return {"type": "refused", "id": number, "error": str(error)}
        return {"type": "ack", "id": number}

    async def _save(self) -> None:
        """Release replies once their inputs are on disk. One sync serves all that are waiting."""
        last = False
        while not last:
            await self._to_save.wait()
            self._to_save.clear()
            last, replies, self._unsaved = self._over, self._unsaved, []
            if self._journal:
                await asyncio.to_thread(self._journal.sync)
            self._outbox += replies
            self._to_send.set()

    async def _push(self) -> None:
        with suppress(*_GONE):
            while True:
                self._to_send.clear()
                await self._flush()
                await self._to_send.wait()

    async def _flush(self) -> None:
        # Views are never queued: a slow reader gets the newest, with every event since its last.
        # Nothing is marked as sent until it is, as this may be cancelled and then called again.
        async with asyncio.timeout(PATIENCE_SECONDS):
            while self._outbox:
                await _send(self._socket, self._outbox[0])
                self._outbox.popleft()
            tick, events = self._engine.tick, self._engine.events[self._events_sent :]
            if tick > self._tick_sent or (events and self._engine.outcome):
                shown = {"view": self._engine.view(), "events": [e._asdict() for e in events]}
                await _send(self._socket, {"type": "tick", "tick": tick, **shown})
                self._tick_sent = tick
                self._events_sent += len(events)

    def _started(self) -> dict[str, Any]:
        mission = self._engine.mission
        shown = mission.model_dump(include={"name", "briefing", "size", "time_limit"})
        counts = {"targets": len(mission.targets), "uavs": len(mission.uavs)}
        shown["fleet"] = [uav.name for uav in mission.uavs]
        return {"type": "started", "run": self._run, "mission": shown | counts}


def content(message: Message) -> bytes:
    """What a WebSocket message holds, unless it is too large."""
    held: bytes = message.get("bytes") or (message.get("text") or "").encode()
    if len(held) > MOST_INPUT_BYTES:
        raise InputError(f"That message is too large. Send at most {MOST_INPUT_BYTES // 1024} KiB.")
    return held


def unsaved(error: OSError) -> str:
    """Report a failed write in the terminal, and word it for the trainee without its path."""
    _log.error("A run could not be saved: %s", error)
    cause = error.strerror or "the study folder cannot be written"
    return f"The run could not be saved ({cause}), so it has stopped. Tell the instructor."


async def dismiss(socket: WebSocket, reason: str) -> None:
    """Close a socket for cause."""
    await _close(socket, {"type": "error", "error": reason}, 1008)


async def _close(socket: WebSocket, last: dict[str, Any], code: int) -> None:
    with suppress(*_GONE):
        async with asyncio.timeout(PATIENCE_SECONDS):
            await _send(socket, last)
            await socket.close(code)


async def _send(socket: WebSocket, message: dict[str, Any]) -> None:
    await socket.send_text(to_json(message).decode())
