"""Sessions as the server holds them: each with a clock, and the pages that watch it."""

import asyncio
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import Any

from pydantic_core import to_jsonable_python
from starlette.exceptions import HTTPException

from praxigram.errors import InputError
from praxigram.live.guidance.messages import Event
from praxigram.tasks.guidance import Performed, Session

MOST_SESSIONS = 200
MOST_WATCHERS = 8
_ABANDONED_AFTER = 3600.0
_UNTIMED_STEP_SECONDS = 2.0


class Station:
    """A session that keeps time, so that hesitation is noticed without any input."""

    def __init__(self, session: Session, *, replayed: str | None = None, speed: float = 1) -> None:
        self.id = secrets.token_urlsafe(9)
        self.session, self.replayed, self._speed = session, replayed, speed
        self.watchers: set[asyncio.Event] = set()
        self.closed = False
        self._player: asyncio.Task[None] | None = None
        self._alarm: asyncio.TimerHandle | None = None
        self._set_clock(0)
        self._report(Event(event="restart"))

    def accept(self, event: Event) -> None:
        """Take an event. One without a time happened now; one with a time sets the clock."""
        if self.replayed is not None:
            raise InputError("A replay takes no events. Start a session of your own.")
        self._report(event)

    def _report(self, event: Event) -> None:
        given = event.time if event.end is None else event.end
        now = self._now() if given is None else given
        match event.event:
            case "started":
                self.session.started(event.step, at=now)
            case "ended":
                self.session.ended(event.step, at=now)
            case "done" if event.start is not None and event.end is None:
                now = event.start
                self.session.done(event.step, start=now)
            case "done":
                self.session.done(event.step, start=event.start, end=now)
            case "finish":
                self.session.finish()
            case "restart":
                self.session.restart(at=now)
        self._set_clock(now)
        self.refresh()

    def snapshot(self) -> dict[str, Any]:
        """The view now, as plain values."""
        view = to_jsonable_python(self.session.view(self._now()))
        return {"id": self.id, "replay": self.replayed, **view}

    def refresh(self) -> None:
        """Wake the watchers, now and again when a prompt falls due."""
        for watcher in self.watchers:
            watcher.set()
        if self._alarm:
            self._alarm.cancel()
        due, now = self.session.hesitates_at, self._now()
        if due is not None and due > now and not self.closed:
            delay = (due - now) / self._speed
            self._alarm = asyncio.get_running_loop().call_later(delay, self.refresh)

    @contextmanager
    def watched(self) -> Iterator[asyncio.Event]:
        """A flag that is set whenever there is something new to see, as there is at first."""
        changed = asyncio.Event()
        changed.set()
        self.watchers.add(changed)
        try:
            yield changed
        finally:
            self.watchers.remove(changed)

    def play(self, steps: Sequence[Performed]) -> None:
        """Report recorded steps as their times come."""
        self._player = asyncio.create_task(self._play(steps))

    def close(self) -> None:
        """Stop the clock and the replay, and send the watchers away."""
        self.closed = True
        if self._player:
            self._player.cancel()
        self.refresh()

    @property
    def abandoned(self) -> bool:
        """Whether it can make room for another: unwatched, and a replay or long silent."""
        over = self._player is not None and self._player.done()
        return not self.watchers and (over or monotonic() - self._set_at > _ABANDONED_AFTER)

    async def _play(self, steps: Sequence[Performed]) -> None:
        for step, start, end in steps:
            if start is None or end is None:
                await asyncio.sleep(_UNTIMED_STEP_SECONDS / self._speed)
                self.session.done(step)
                self.refresh()
                continue
            for act, time in ((self.session.started, start), (self.session.ended, end)):
                await asyncio.sleep((time - self._now()) / self._speed)
                act(step, at=time)
                self._set_clock(time)
                self.refresh()
        self._report(Event(event="finish"))

    def _set_clock(self, time: float) -> None:
        self._time, self._set_at = time, monotonic()

    def _now(self) -> float:
        return self._time + (monotonic() - self._set_at) * self._speed


class Stations:
    """All the sessions, up to a limit."""

    def __init__(self) -> None:
        self._by_id: dict[str, Station] = {}

    def __iter__(self) -> Iterator[Station]:
        return iter(self._by_id.values())

    def __getitem__(self, key: str) -> Station:
        if key not in self._by_id:
            raise HTTPException(404, "There is no such session. Start a new one.")
        return self._by_id[key]

    def live(self, operator: str, task: str) -> Station | None:
        """The session of an operator at a task, replays aside."""
        for station in self:
            session = station.session
            if station.replayed is None and (session.operator, session.task) == (operator, task):
                return station
        return None

    def open(self, session: Session, *, replayed: str | None = None, speed: float = 1) -> Station:
        """Add a session. No one who is at work is ever put out to make room."""
        if len(self._by_id) >= MOST_SESSIONS:
            spare = next((station for station in self if station.abandoned), None)
            if spare is None:
                raise HTTPException(429, f"There are {MOST_SESSIONS} sessions. End one first.")
            self.close(spare.id)
        station = Station(session, replayed=replayed, speed=speed)
        self._by_id[station.id] = station
        return station

    def close(self, key: str) -> None:
        """End a session."""
        self[key].close()
        del self._by_id[key]
