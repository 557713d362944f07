"""A run flown again, to see what was on the screen at each moment that matters."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from praxigram.live.trainer.playback import Playback
from praxigram.simulation.uav.engine import TICKS_PER_SECOND, Engine, Event
from praxigram.simulation.uav.inputs import Edit
from praxigram.simulation.uav.mission import Mission
from praxigram.simulation.uav.view import StationView, UavView, View


@dataclass(frozen=True)
class Change:
    """An edit of a route, with the UAV just before and just after it, and the stations then."""

    event: Event
    before: UavView
    after: UavView
    stations: tuple[StationView, ...]


@dataclass(frozen=True)
class Story:
    """What happened in a run. Events are known by their place in ``events``.

    Attributes
    ----------
    views
        The screen just after each alert, and just before each loss.
    changes
        Each edit of a route.
    first, last
        The screen at the start, and when the record stops.
    """

    mission: Mission
    events: list[Event]
    views: dict[int, View]
    changes: dict[int, Change]
    first: View
    last: View

    def find(self, index: int, wanted: Callable[[Event], bool]) -> int:
        """The place of the first wanted event after one, or else the number of events."""
        later = range(index + 1, len(self.events))
        return next((at for at in later if wanted(self.events[at])), len(self.events))

    def edits(self, index: int, until: int) -> list[Change]:
        """The edits between two events."""
        return [self.changes[at] for at in range(index + 1, until) if at in self.changes]


def retell(playback: Playback) -> Story:
    """Replay a run once, keeping only the views that a debrief needs."""
    engine = Engine(playback.mission)
    first = engine.view()
    # A loss is seen half a tick early: after the inputs of the tick before it.
    stops = deque(
        sorted(
            (max(0, round(event.time * TICKS_PER_SECOND) - (event.kind == "loss") / 2), index)
            for index, event in enumerate(playback.events)
            if event.kind in ("alert", "loss")
        )
    )
    views, changes = {}, {}

    def reach(tick: int) -> None:
        while stops and stops[0][0] <= tick:
            stop, index = stops.popleft()
            engine.advance(int(stop) - engine.tick)
            views[index] = engine.view()
        engine.advance(tick - engine.tick)

    for tick, action in playback.history:
        reach(tick)
        before = uav_in(engine.view(), engine.selected) if isinstance(action, Edit) else None
        engine.apply(action)
        if before and (after := uav_in(view := engine.view(), before.name)):
            event = playback.events[len(engine.events) - 1]
            changes[len(engine.events) - 1] = Change(event, before, after, view.stations)
    reach(playback.ticks)
    return Story(playback.mission, playback.events, views, changes, first, engine.view())


def uav_in(view: View, name: str | None) -> UavView | None:
    """The UAV of this name, unless it is lost."""
    return next((uav for uav in view.uavs if uav.name == name), None)


def clock(seconds: float) -> str:
    """Play time as the pages show it.

    >>> clock(65.9)
    '1:05'
    """
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"
