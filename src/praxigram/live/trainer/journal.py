"""A run that writes itself down as it is flown."""

import errno
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from praxigram.errors import InputError
from praxigram.readers.flights.lines import Header, Line, encode
from praxigram.readers.tabular import limits
from praxigram.simulation.uav.engine import TICKS_PER_SECOND, Engine
from praxigram.simulation.uav.inputs import Input
from praxigram.simulation.uav.snapshot import snapshot

_WRITE = os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0)


class Journal:
    """An engine and the file of its run. `Logbook.start` makes one.

    Whatever `apply` or `advance` did is with the operating system when it returns, so it outlives
    the process. After an `OSError` the engine is ahead of the file, and so the journal takes
    nothing more: the run stays unfinished, with all that came before.

    Parameters
    ----------
    path
        A file that does not exist yet.
    on_write
        Told the last line after each write, and whether the run goes on.
    """

    def __init__(
        self,
        path: Path,
        header: Header,
        engine: Engine,
        on_write: Callable[[Line | None, bool], None],
    ) -> None:
        self.run = header.run
        self.engine = engine
        self._path = path
        self._on_write = on_write
        self._last: Line | None = None
        self._events = self._fixes = self._size = 0
        self._failure: OSError | None = None
        self._folder_synced = os.name != "posix"
        first = encode(header)
        self._file: int | None = os.open(path, _WRITE | os.O_CREAT | os.O_EXCL, 0o666)
        try:
            self._append(self._file, first)
        except OSError:
            os.close(self._file)
            path.unlink(missing_ok=True)
            raise

    def apply(self, action: Input) -> None:
        """Carry out an input and record it.

        Raises
        ------
        InputError
            If the input is not allowed now. Nothing is then changed or recorded.
        OSError
            If it could not be recorded.
        """
        self._require_open()
        self.engine.apply(action)
        self._write(action)

    def advance(self, ticks: int = 1) -> None:
        """Let ticks pass, or fewer if the run ends, and record what happens in them."""
        self._require_open()
        engine = self.engine
        last = engine.tick + ticks
        while engine.tick < last and engine.outcome is None:
            engine.advance()
            if len(engine.events) > self._events or engine.tick % TICKS_PER_SECOND == 0:
                self._write()

    def sync(self) -> None:
        """Wait until what is written would outlive a power cut. Safe in a thread, and if closed."""
        _sync(self._path, _WRITE)
        if not self._folder_synced:
            self._folder_synced = True
            with suppress(OSError):  # Some network drives cannot do this for a folder.
                _sync(self._path.parent, os.O_RDONLY)

    def close(self) -> None:
        """Stop recording. A run that has not ended stays unfinished."""
        if self._file is not None and self.engine.tick > (self._last.tick if self._last else 0):
            with suppress(OSError):  # It holds no event, only the last part of a second.
                self._write()
        self._release()

    def _require_open(self) -> None:
        if self._failure is not None:
            raise OSError(self._failure.errno, self._failure.strerror)
        if self._file is None and self.engine.outcome is None:
            raise InputError("The run was left unfinished. Start another.")

    def _write(self, action: Input | None = None) -> None:
        assert self._file is not None
        lines = self._new_lines(action)
        try:
            self._append(self._file, b"".join(map(encode, lines)))
        except OSError as error:
            self._failure = error
            self._release()
            raise
        self._last = lines[-1]
        self._events, self._fixes = len(self.engine.events), len(self.engine.fixes)
        if self.engine.outcome is None:
            self._on_write(self._last, True)
        else:
            self._release()

    def _new_lines(self, action: Input | None) -> list[Line]:
        """The events not yet written, or else a checkpoint."""
        engine = self.engine
        rows = [event._asdict() for event in engine.events[self._events :]]
        state = snapshot(engine, routes=bool(rows))
        if not rows:
            times = {"time": engine.play_time, "mission_time": state.mission_time}
            rows = [{**times, "kind": "checkpoint", "speed": engine.speed, "mode": engine.mode}]
        rows[0] |= {"input": action and asdict(action), "fixes": engine.fixes[self._fixes :]}
        return [
            Line(line=number, tick=engine.tick, state=state, **row)
            for number, row in enumerate(rows, self._last.line + 1 if self._last else 2)
        ]

    def _append(self, file: int, data: bytes) -> None:
        """Add all of the data or none of it."""
        if self._size + len(data) > limits.MAX_BYTES:
            raise OSError(errno.EFBIG, "The journal has reached the largest size that can be read")
        if os.fstat(file).st_nlink == 0:
            raise OSError(errno.ENOENT, "The journal was deleted or replaced during the run")
        try:
            written = 0
            while written < len(data):
                written += os.write(file, data[written:])
        except OSError:
            with suppress(OSError):  # Nothing follows, so at worst the last line is torn.
                os.ftruncate(file, self._size)
            raise
        self._size += len(data)

    def _release(self) -> None:
        if self._file is not None:
            file, self._file = self._file, None
            self._on_write(self._last, False)
            os.close(file)


def _sync(path: Path, flags: int) -> None:
    # A descriptor of its own, since the journal's may be closed meanwhile.
    file = os.open(path, flags)
    try:
        os.fsync(file)
    finally:
        os.close(file)
