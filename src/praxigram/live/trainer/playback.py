"""A recorded run, flown again."""

import json
import math
from bisect import bisect_right
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from praxigram.errors import InputError
from praxigram.readers.flights.lines import Line, read_journal
from praxigram.simulation.uav.engine import TICKS_PER_SECOND, Engine, Event
from praxigram.simulation.uav.inputs import Input, parse_input
from praxigram.simulation.uav.mission import Mission, describe_problems
from praxigram.simulation.uav.snapshot import snapshot
from praxigram.simulation.uav.view import View

_KEYFRAME_TICKS = 60 * TICKS_PER_SECOND
# In km, litres or seconds. Another machine may round the last digits differently.
_SLACK = 1e-6


class _Rehearsal(NamedTuple):
    """Engines to resume from, and the first tick, if any, at which the replay goes astray."""

    keyframes: list[Engine]
    astray: int | None


class Playback:
    """A journal, replayed by giving its inputs to the engine. Threads may share one.

    Attributes
    ----------
    ticks
        The last tick recorded.
    events, history
        The events, and the inputs with their ticks, as recorded.
    pauses
        The seconds of play at which the run was paused.
    """

    def __init__(self, path: Path) -> None:
        self.contents = read_journal(path)
        self._header, self._lines, _ = self.contents
        try:
            self.mission = Mission.model_validate(self._header.mission)
            self.history: list[tuple[int, Input]] = [
                (line.tick, parse_input(json.dumps(line.input)))
                for line in self._lines
                if line.input is not None
            ]
        except (ValidationError, InputError) as error:
            cause = describe_problems(error) if isinstance(error, ValidationError) else str(error)
            raise InputError(f"{path.name} cannot be replayed. {cause.rstrip('.')}.") from error
        self.ticks = self._lines[-1].tick if self._lines else 0
        self.events = [_event(line) for line in self._lines if line.is_event]
        self.pauses = [line.time for line in self._lines if line.kind == "pause"]

    @property
    def disagreement(self) -> str | None:
        """Where the replay parts from the recorded events and snapshots, in words, if it does."""
        if (tick := self._rehearsal.astray) is None:
            return None
        return (
            f"From {tick / TICKS_PER_SECOND:g} s on, the replay does not match what was recorded. "
            "Either the journal was edited or the simulator has changed: replay it with Praxigram "
            f"{self._header.praxigram}. The run's metrics come from the record, not the replay."
        )

    def views(self, start: int, count: int, every: int = 1) -> list[View]:
        """The screen at up to `count` ticks from `start`, each after the inputs of that tick.

        Raises
        ------
        InputError
            If one of those ticks is at or after a `disagreement`.
        """
        if start < 0 or count < 0 or every < 1:
            raise InputError("Give a start and a count from 0, and a step from 1.")
        ticks = range(start, self.ticks + 1, every)[:count]
        keyframes, astray = self._rehearsal
        if ticks and astray is not None and ticks[-1] >= astray:
            raise InputError(self.disagreement)
        engine, views = None, []
        for tick in ticks:
            nearest = keyframes[bisect_right(keyframes, tick, key=lambda each: each.tick) - 1]
            if engine is None or engine.tick < nearest.tick:
                engine = nearest.copy()
            due = bisect_right(self.history, tick, key=lambda each: each[0])
            engine.follow(self.history[len(engine.history) : due], until=tick)
            views.append(engine.view())
        return views

    @cached_property
    def _rehearsal(self) -> _Rehearsal:
        """Fly the whole run once, and check every line on the way."""
        engine, actions, events = Engine(self.mission), iter(self.history), 0
        keyframes = [engine.copy()]
        if not _alike(snapshot(engine).model_dump(), self._header.state.model_dump()):
            return _Rehearsal(keyframes, 0)
        for line in self._lines:
            try:
                engine.follow([] if line.input is None else [next(actions)], until=line.tick)
            except InputError:
                return _Rehearsal(keyframes, line.tick)
            recorded = [_event(line)] if line.is_event else []
            state = snapshot(engine, routes=bool(recorded))
            if not (
                _alike(engine.events[events : events + 1], recorded)
                and (state == line.state or _alike(state.model_dump(), line.state.model_dump()))
            ):
                return _Rehearsal(keyframes, min(engine.tick, line.tick))
            events += len(recorded)
            if engine.tick >= keyframes[-1].tick + _KEYFRAME_TICKS:
                keyframes.append(engine.copy())
        return _Rehearsal(keyframes, None)


def _event(line: Line) -> Event:
    return Event(*(getattr(line, name) for name in Event._fields))


def _alike(one: Any, other: Any) -> bool:
    if one == other:
        return True
    match one, other:
        case float(), float():
            return math.isclose(one, other, abs_tol=_SLACK)
        case dict(), dict():
            return _alike(list(one.items()), list(other.items()))
        case ([*_], [*_]):
            return len(one) == len(other) and all(map(_alike, one, other))
    return False
