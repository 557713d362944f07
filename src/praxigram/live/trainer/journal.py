"""A run that writes itself down as it is flown."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from praxigram.errors import InputError
from praxigram.live.journal_file import JournalFile
from praxigram.readers.flights.lines import Contents, Header, Line
from praxigram.readers.journals import encode
from praxigram.simulation.uav.engine import TICKS_PER_SECOND, Engine
from praxigram.simulation.uav.inputs import Input
from praxigram.simulation.uav.snapshot import snapshot

PauseCause = Literal["connection lost", "flight stopped", "server stopped"]


class Journal:
    """An engine and the file of its run. `Logbook.start` and `Logbook.resume` make one.

    Whatever `apply` or `advance` did is with the operating system when it returns, so it outlives
    the process. After an `OSError` the engine is ahead of the file, and so the journal takes
    nothing more: the run stays unfinished, with all that came before.

    Parameters
    ----------
    path
        The journal's file.
    record
        The header of a run whose file does not exist yet, or all that the file holds of a run that
        the engine has flown again. That run stays paused until the next input or tick.
    on_write
        Told the last line after each write, and whether the run goes on.
    """

    def __init__(
        self,
        path: Path,
        record: Header | Contents,
        engine: Engine,
        on_write: Callable[[Line | None, bool], None],
    ) -> None:
        self.run = (record if isinstance(record, Header) else record.header).run
        self.engine = engine
        self._on_write = on_write
        self._last: Line | None = None
        self._events = self._fixes = 0
        self._failure: OSError | None = None
        self._open = True
        if isinstance(record, Header):
            self._file = JournalFile(path)
            self._file.append(encode(record))
        else:
            self._reopen(path, record)

    @property
    def _paused(self) -> bool:
        return self._last is not None and self._last.kind == "pause"

    def _reopen(self, path: Path, contents: Contents) -> None:
        """Finish what a killed server left undone: a torn line, a tick's events, and the pause."""
        stopped = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        self._file = JournalFile.reopen(path, torn=bool(contents.torn))
        self._last = contents.lines[-1] if contents.lines else None
        self._events = sum(line.is_event for line in contents.lines)
        self._fixes = sum(len(line.fixes) for line in contents.lines)
        if len(self.engine.events) > self._events:
            self._write()
        if self.engine.outcome is None and not self._paused:
            self._write(kind="pause", label="server stopped", at=stopped)

    def apply(self, action: Input) -> None:
        """Carry out an input and record it.

        Raises
        ------
        InputError
            If the input is not allowed now. Nothing is then changed or recorded.
        OSError
            If it could not be recorded.
        """
        self._go_on()
        self.engine.apply(action)
        self._write(action)

    def advance(self, ticks: int = 1) -> None:
        """Let ticks pass, or fewer if the run ends, and record what happens in them."""
        self._go_on()
        engine = self.engine
        last = engine.tick + ticks
        while engine.tick < last and engine.outcome is None:
            engine.advance()
            if len(engine.events) > self._events or engine.tick % TICKS_PER_SECOND == 0:
                self._write()

    def sync(self) -> None:
        """Wait until what is written would outlive a power cut. Safe in a thread, and if closed."""
        self._file.sync()

    def pause(self, cause: PauseCause) -> None:
        """Record that the run stands still. The next input or tick records that it goes on."""
        if self._open and not self._paused:
            self._write(kind="pause", label=cause, at=datetime.now(UTC))

    def close(self, cause: PauseCause = "connection lost") -> None:
        """Stop recording. A run that has not ended is paused."""
        with suppress(OSError):  # Resuming writes the pause if it is missing.
            self.pause(cause)
        self._release()

    def _go_on(self) -> None:
        if self._failure is not None:
            raise OSError(self._failure.errno, self._failure.strerror)
        if not self._open and self.engine.outcome is None:
            raise InputError("The run was left unfinished. Start another.")
        if self._paused:
            self._write(kind="resume", at=datetime.now(UTC))

    def _write(self, action: Input | None = None, **mark: Any) -> None:
        assert self._open
        lines = self._new_lines(action, mark)
        try:
            self._file.append(b"".join(map(encode, lines)))
        except OSError as error:
            self._failure = error
            self._release()
            raise
        self._last = lines[-1]
        self._events, self._fixes = len(self.engine.events), len(self.engine.fixes)
        if self.engine.outcome is None:
            self._on_write(self._last, not self._paused)
        else:
            self._release()

    def _new_lines(self, action: Input | None, mark: dict[str, Any]) -> list[Line]:
        """The events not yet written, or else a checkpoint or what `mark` makes of one."""
        engine = self.engine
        rows = [event._asdict() for event in engine.events[self._events :]]
        state = snapshot(engine, routes=bool(rows))
        if not rows:
            times = {"time": engine.play_time, "mission_time": state.mission_time}
            rows = [{**times, "kind": "checkpoint", "speed": engine.speed, "mode": engine.mode}]
            rows[0] |= mark
        rows[0] |= {"input": action and asdict(action), "fixes": engine.fixes[self._fixes :]}
        return [
            Line(line=number, tick=engine.tick, state=state, **row)
            for number, row in enumerate(rows, self._last.line + 1 if self._last else 2)
        ]

    def _release(self) -> None:
        if self._open:
            self._open = False
            self._on_write(self._last, False)
