"""Sessions as the server holds them: each with a clock, a journal, and the pages that watch it."""

import asyncio
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic
from typing import Any

from pydantic_core import to_jsonable_python
from starlette.exceptions import HTTPException

from praxigram.errors import InputError
from praxigram.live.guidance.journal import Journal
from praxigram.live.guidance.messages import Event, Opening
from praxigram.readers.guidance import Kind, Line, Record, gather, last_action, standing
from praxigram.study import Omission
from praxigram.tasks.guidance import Guide, Performed, Session

MOST_SESSIONS = 200
MOST_WATCHERS = 8
MOST_UNDONE_AMONG = 2_000
"""An undo follows the session afresh, at about 0.3 ms an event, while other sessions wait."""

_ABANDONED_AFTER = 3600.0
_UNTIMED_STEP_SECONDS = 2.0


class Station:
    """A session that keeps time, so that hesitation is noticed without any input."""

    def __init__(self, key: str, session: Session, speed: float = 1) -> None:
        self.id, self.session, self._speed = key, session, speed
        self.watchers: set[asyncio.Event] = set()
        self.closed = False
        self._alarm: asyncio.TimerHandle | None = None
        self._set_clock(0)

    def accept(self, event: Event) -> None:
        """Take an event."""
        raise NotImplementedError

    def snapshot(self) -> dict[str, Any]:
        """The view now, as plain values."""
        view = to_jsonable_python(self.session.view(self._now()))
        return {"id": self.id, "replay": None, "revision": 0, "undo": None, **view}

    def refresh(self) -> None:
        """Wake the watchers, now and again when a prompt falls due."""
        for watcher in self.watchers:
            watcher.set()
        self._set_alarm()

    def _set_alarm(self) -> None:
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
        self._set_alarm()  # A session that was resumed has none yet.
        try:
            yield changed
        finally:
            self.watchers.remove(changed)

    def close(self) -> None:
        """Stop the clock, and send the watchers away."""
        self.closed = True
        self.refresh()

    @property
    def abandoned(self) -> bool:
        """Whether it can make room for another, being unwatched and long silent."""
        return not self.watchers and monotonic() - self._set_at > _ABANDONED_AFTER

    def _set_clock(self, time: float, *, ago: float = 0) -> None:
        self._time, self._set_at = time, monotonic() - ago

    def _now(self) -> float:
        return self._time + (monotonic() - self._set_at) * self._speed


class LiveStation(Station):
    """An operator at work. The session is always what the lines of its journal make of it."""

    def __init__(
        self, key: str, guide: Guide, session: Session, journal: Journal, lines: Sequence[Line] = ()
    ) -> None:
        super().__init__(key, session)
        self._guide, self._journal = guide, journal
        self._standing, self._revision = standing(lines), len(lines)
        self._follow(self._standing)
        if lines:
            # The work went on while the server was down, so the clock did too.
            silence = (datetime.now(UTC) - lines[-1].at).total_seconds()
            self._set_clock(lines[-1].clock, ago=max(silence, 0))
        else:
            self._record("restart")

    def accept(self, event: Event) -> None:
        """Take an event. One without a time happened now; one with a time sets the clock."""
        if event.revision not in (None, self._revision):
            raise HTTPException(
                409, "The session had moved on, so that was not recorded. Look again."
            )
        if event.event == "undo" and self._undoable is None:
            raise InputError("There is nothing that can be undone.")
        given = next((t for t in (event.end, event.time, event.start) if t is not None), None)
        now = round(self._now(), 6) if given is None else given
        start, end = event.start, None
        if event.event == "started":
            start = now
        elif event.step and (start is None or event.end is not None):
            end = now
        timed = given is not None
        self._record(event.event, clock=now, step=event.step, start=start, end=end, timed=timed)

    def describe(self, opening: Opening) -> None:
        """Take what is stated of the operator."""
        if stated := opening.model_dump(exclude={"operator", "task"}, exclude_none=True):
            self._record("describe", **stated)

    def snapshot(self) -> dict[str, Any]:
        last = self._undoable
        undo = last and {"event": last.event, "step": last.step or None}
        return super().snapshot() | {"revision": self._revision, "undo": undo}

    def close(self) -> None:
        # A full disk or a deleted journal must not keep anyone from leaving.
        with suppress(HTTPException):
            self._record("close")
        super().close()

    @property
    def _undoable(self) -> Line | None:
        lines = self._standing
        at = last_action(lines) if len(lines) <= MOST_UNDONE_AMONG else None
        return None if at is None else lines[at]

    def _record(self, event: Kind, **fields: Any) -> None:
        """Carry something out and write it down, or do neither."""
        fields.setdefault("clock", round(self._now(), 6))
        line = Line(line=self._revision + 2, at=datetime.now(UTC), event=event, **fields)
        count = self.session.view().count
        if event == "undo":
            self._follow(standing([*self._standing, line]))
        else:
            _carry_out(self.session, line)
        view = self.session.view()
        begins = bool(line.step) and view.count > count
        line = line.model_copy(update={"begins": begins, "finished": view.finished})
        try:
            self._journal.add(line)
        except HTTPException:
            self._follow(self._standing)
            raise
        self._standing.append(line)
        if event == "undo":
            self._standing = standing(self._standing)
        self._revision += 1
        self._set_clock(line.clock)
        self.refresh()

    def _follow(self, lines: Sequence[Line]) -> None:
        session = self._guide.start(self.session.operator, self.session.task)
        for line in lines:
            _carry_out(session, line)
        self.session = session


def _carry_out(session: Session, line: Line) -> None:
    match line.event:
        case "started":
            session.started(line.step, at=line.start)
        case "ended":
            session.ended(line.step, at=line.end)
        case "done":
            session.done(line.step, start=line.start, end=line.end)
        case "finish":
            session.finish()
        case "restart":
            session.restart(at=line.clock)
        case "describe":
            session.describe(level=line.level, searches=line.searches, checks=line.checks)


class ReplayStation(Station):
    """A recorded run, whose steps are reported as their times come. It is not recorded again."""

    def __init__(
        self, key: str, session: Session, run: str, steps: Sequence[Performed], speed: float
    ) -> None:
        super().__init__(key, session, speed)
        self._run = run
        session.restart(at=0)
        self._player = asyncio.create_task(self._play(steps))

    def accept(self, event: Event) -> None:
        raise InputError("A replay takes no events. Start a session of your own.")

    def snapshot(self) -> dict[str, Any]:
        return super().snapshot() | {"replay": self._run}

    def close(self) -> None:
        self._player.cancel()
        super().close()

    @property
    def abandoned(self) -> bool:
        return super().abandoned or (self._player.done() and not self.watchers)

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
        self.session.finish()
        self.refresh()


class Stations:
    """All the sessions, up to a limit, beginning with those that the study folder has open.

    Attributes
    ----------
    omissions
        The journals that could not be resumed, and why.
    """

    def __init__(self, guide: Guide, study: Path) -> None:
        self._guide, self._folder = guide, study / "sessions"
        self._by_id: dict[str, Station] = {}
        try:
            self._folder.mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{self._folder} cannot be made: {error.strerror}. Choose another folder with -o."
            ) from None
        records, self.omissions = gather(self._folder.glob("[!.]*.jsonl"), lambda path: path.name)
        for record in sorted((r for r in records if r.lines), key=lambda r: r.lines[0].at):
            if record.lines[-1].event != "close":
                self._resume(record)

    def __iter__(self) -> Iterator[Station]:
        return iter(self._by_id.values())

    def __getitem__(self, key: str) -> Station:
        if key not in self._by_id:
            raise HTTPException(404, "There is no such session. Start a new one.")
        return self._by_id[key]

    def live(self) -> list[LiveStation]:
        """The sessions, replays aside."""
        return [station for station in self if isinstance(station, LiveStation)]

    def find(self, operator: str, task: str) -> LiveStation | None:
        """The session of an operator at a task."""
        theirs = (s for s in self.live() if s.session.operator == operator)
        return next((station for station in theirs if station.session.task == task), None)

    def open(self, operator: str, task: str) -> LiveStation:
        """Begin a session, and its journal."""
        key = self._make_room()
        journal = Journal.new(self._folder, key, operator, task)
        station = LiveStation(key, self._guide, self._guide.start(operator, task), journal)
        self._by_id[key] = station
        return station

    def replay(
        self, session: Session, run: str, steps: Sequence[Performed], speed: float
    ) -> Station:
        """Begin to play a recorded run."""
        key = self._make_room()
        self._by_id[key] = ReplayStation(key, session, run, steps, speed)
        return self._by_id[key]

    def close(self, key: str) -> None:
        """End a session."""
        self[key].close()
        del self._by_id[key]

    def _make_room(self) -> str:
        """Give a new session's id. No one who is at work is ever put out for it."""
        if len(self._by_id) >= MOST_SESSIONS:
            spare = next((station for station in self if station.abandoned), None)
            if spare is None:
                raise HTTPException(429, f"There are {MOST_SESSIONS} sessions. End one first.")
            self.close(spare.id)
        return secrets.token_hex(6)

    def _resume(self, record: Record) -> None:
        key = record.header.session
        try:
            session = self._guide.start(record.header.operator, record.header.task)
            journal = Journal.reopen(record)
            self._by_id[key] = LiveStation(key, self._guide, session, journal, record.lines)
        except (InputError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else str(error).partition(". ")[0]
            reason = f"its session cannot be resumed ({cause})"
            self.omissions += (Omission("file", reason, (record.path.name,), "not_resumed"),)
