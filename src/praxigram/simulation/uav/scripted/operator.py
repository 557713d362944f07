"""A scripted operator at the controls."""

import math
from random import Random
from typing import get_args

from praxigram.simulation.uav import inputs
from praxigram.simulation.uav.engine import TICKS_PER_SECOND, TOP_SPEED, Engine, Event
from praxigram.simulation.uav.geometry import Point
from praxigram.simulation.uav.mission import Mission
from praxigram.simulation.uav.scripted import planning
from praxigram.simulation.uav.scripted.editing import edits
from praxigram.simulation.uav.scripted.styles import Habits
from praxigram.simulation.uav.view import UavView

TIMING_SPREAD = 0.25
LONGEST_ROUTE = 10


def fly(
    mission: Mission, habits: Habits, random: Random, *, give_up_after: float = math.inf
) -> Engine:
    """Fly a mission to its end, or abort it after so many seconds of play."""
    operator = _Operator(Engine(mission), habits, random, give_up_after)
    operator.start()
    while operator.engine.outcome is None:
        operator.watch()
    return operator.engine


class _Operator:
    """Looks, decides and clicks, while the mission runs on."""

    def __init__(
        self, engine: Engine, habits: Habits, random: Random, give_up_after: float
    ) -> None:
        self.engine = engine
        self._habits = habits
        self._random = random
        self._last_tick = give_up_after * TICKS_PER_SECOND
        self._size = engine.view().size
        self._events_read = 0

    def start(self) -> None:
        """Read the briefing, perhaps adjust the flight plans, then set the pace."""
        self._wait(2.0)
        for _ in range(self._habits.tinkering):
            self._fidget()
        self._set_speed(self._habits.speed)
        if self._habits.throttle != 1:
            for uav in self.engine.view().uavs:
                self._select(uav.name)
                speed = round(uav.cruising_speed * self._habits.throttle)
                self._do(inputs.SetUavSpeed(speed), on=uav.name)

    def watch(self) -> None:
        """Wait for an alert or the next idle look, and act on it."""
        alerts = self._new_alerts()
        if not alerts:
            self._wait(self._habits.patience, until_alert=True)
            alerts = self._new_alerts()
        if alerts:
            self._answer(alerts)
            return
        self._put_right()
        if self._random.random() < self._habits.fidget:
            self._fidget()

    def _new_alerts(self) -> list[Event]:
        unread = self.engine.events[self._events_read :]
        self._events_read += len(unread)
        return [event for event in unread if event.kind == "alert"]

    def _answer(self, alerts: list[Event]) -> None:
        self._wait(self._habits.reaction - (self.engine.play_time - alerts[0].time))
        slows_down = self._habits.working_speed != self._habits.speed
        if slows_down:
            self._set_speed(self._habits.working_speed)
        if alerts[-1].uav is not None:
            self._select(alerts[-1].uav)
        self._put_right()
        if slows_down:
            self._set_speed(self._habits.speed)

    def _put_right(self) -> None:
        """Steer clear of dangers, refuel and search, wherever the view shows a need."""
        view = self.engine.view()
        errands = planning.errands(view)
        for uav in view.uavs:
            route = planning.planned(uav)
            wanted = planning.made_safe(uav.position, errands.get(uav.name, route), view.dangers)
            if wanted != route:
                self._reroute(uav, wanted[:LONGEST_ROUTE])

    def _fidget(self) -> None:
        """Shift one waypoint of a route that was good enough."""
        view = self.engine.view()
        if not (routed := [uav for uav in view.uavs if len(uav.route) > 1]):
            return
        uav = self._random.choice(routed)
        wanted = planning.planned(uav)
        index = self._random.randrange(1, len(wanted))
        wanted[index] = self._click(wanted[index])
        if planning.is_safe(uav.position, wanted, view.dangers):
            self._reroute(uav, wanted)

    def _reroute(self, uav: UavView, wanted: list[Point]) -> None:
        mode = self._habits.mode
        if self._random.random() > self._habits.loyalty:
            mode = self._random.choice([each for each in get_args(inputs.Mode) if each != mode])
        if mode == "monitor" and len(uav.route) < min(3, len(wanted)):
            mode = "add"
        self._select(uav.name)
        if self.engine.mode != mode:
            self._do(inputs.SetMode(mode))
        for edit in edits(uav.route, wanted, mode, self._click):
            self._do(edit, on=uav.name)

    def _select(self, name: str) -> None:
        view = self.engine.view()
        if view.selected != name and any(uav.name == name for uav in view.uavs):
            self._do(inputs.SelectUav(name))

    def _set_speed(self, speed: float) -> None:
        chosen = round(speed * self._random.lognormvariate(0, 0.05))
        self._do(inputs.SetSimulationSpeed(min(TOP_SPEED, max(1, chosen))))

    def _do(self, action: inputs.Input, *, on: str | None = None) -> None:
        """Give an input, unless the run or the UAV that it is meant for has gone meanwhile."""
        if self.engine.outcome is None and on in (None, self.engine.selected):
            self.engine.apply(action)
            self._wait(self._habits.click)

    def _wait(self, seconds: float, *, until_alert: bool = False) -> None:
        seconds *= self._random.lognormvariate(0, TIMING_SPREAD)
        ticks = min(seconds * TICKS_PER_SECOND, self._last_tick - self.engine.tick)
        self.engine.advance(max(1, round(ticks)), until_alert=until_alert)
        if self.engine.outcome is None and self.engine.tick >= self._last_tick:
            self.engine.apply(inputs.Abort())

    def _click(self, point: Point) -> Point:
        x, y = (self._random.gauss(value, self._habits.aim) for value in point)
        return min(max(x, 0.0), self._size[0]), min(max(y, 0.0), self._size[1])
