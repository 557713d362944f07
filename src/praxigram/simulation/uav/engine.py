"""One run of a mission: the play clock, the operator's inputs and the record."""

import copy
import math
from collections.abc import Iterable
from typing import Literal, NamedTuple, Self, get_args

from praxigram.errors import InputError
from praxigram.simulation.uav import inputs, view
from praxigram.simulation.uav.flight import Flight, Waypoint
from praxigram.simulation.uav.geometry import Point
from praxigram.simulation.uav.inputs import Edit, Input, Mode
from praxigram.simulation.uav.mission import MOST_WAYPOINTS, Mission
from praxigram.simulation.uav.world import MINUTE, World
from praxigram.wording import listed, quoted

TICK_MS = 50
TICKS_PER_SECOND = 1000 // TICK_MS
TOP_SPEED = 1000
FIX_INTERVAL = 20 * MINUTE

Kind = Literal["interaction", "waypoint", "alert", "detection", "refuel", "loss", "end"]


class Event(NamedTuple):
    """One line of the record.

    ``time`` is play time and ``mission_time`` the exact moment, both in seconds. ``speed`` and
    ``mode`` are those in force just afterwards. ``fuel`` is the litres drawn, or lost with a UAV.
    """

    time: float
    mission_time: float
    kind: Kind
    speed: int
    mode: Mode
    label: str
    uav: str | None
    fuel: float


class Engine:
    """A deterministic run of a mission, driven by ``apply`` and ``advance``.

    Attributes
    ----------
    events
        The record so far.
    fixes
        Mission time, name, x and y of each UAV in the air, every 20 minutes of the mission.
    history
        Every accepted input with its tick: all that ``replay`` needs.
    outcome
        None during the run, then "complete", "time limit", "fleet lost" or "aborted".

    Examples
    --------
    >>> from praxigram.simulation.uav.mission import shipped_missions
    >>> engine = Engine(shipped_missions()[0])
    >>> engine.apply(inputs.SetSimulationSpeed(60))
    >>> engine.advance(20)
    >>> engine.view().play_time, engine.view().mission_time
    (1.0, 60.0)
    """

    def __init__(self, mission: Mission) -> None:
        self.mission = mission
        self.tick = 0
        self.events: list[Event] = []
        self.history: list[tuple[int, Input]] = []
        self.fixes: list[tuple[float, str, float, float]] = []
        self.outcome: str | None = None
        self._world = World(mission)
        self._clock_ms = 0  # A whole number, so that it gathers no rounding error.
        self._next_fix = 0.0
        self._speed = 1
        self._mode: Mode = "monitor"
        self._selected: str | None = None

    @property
    def mode(self) -> Mode:
        """The control mode in force."""
        return self._mode

    @property
    def selected(self) -> str | None:
        """The name of the selected UAV. A lost one does not stay selected."""
        return self._selected

    @property
    def play_time(self) -> float:
        """Seconds of play so far."""
        return self.tick / TICKS_PER_SECOND

    @property
    def speed(self) -> int:
        """The simulation speed in force."""
        return self._speed

    @property
    def found(self) -> tuple[bool, ...]:
        """Whether each of the mission's targets has been found."""
        return tuple(index in self._world.found for index in range(len(self.mission.targets)))

    def copy(self) -> Self:
        """Make a run that goes on from here by itself."""
        other = copy.copy(self)
        other.events, other.history = self.events.copy(), self.history.copy()
        other.fixes, other._world = self.fixes.copy(), self._world.copy()
        return other

    def view(self) -> view.View:
        """Show what the operator can see now."""
        return view.View(
            play_time=self.play_time,
            mission_time=self._world.time,
            time_limit=self.mission.time_limit * MINUTE,
            size=self.mission.size,
            speed=self._speed,
            mode=self._mode,
            selected=self._selected,
            outcome=self.outcome,
            uavs=view.visible_uavs(self._world),
            stations=view.visible_stations(self._world),
            dangers=view.visible_dangers(self._world),
            areas=view.visible_areas(self._world),
        )

    def advance(self, ticks: int = 1, *, until_alert: bool = False) -> None:
        """Let ticks of 50 ms of play pass, or fewer if the run ends.

        The cost depends on how much happens, not on the number of ticks. With ``until_alert``,
        stop at the end of the first tick that raises an alert.
        """
        if not isinstance(ticks, int) or ticks < 0:
            raise InputError(f"Cannot advance {quoted(ticks)} ticks. Give a whole number from 0.")
        last = self.tick + ticks
        while self.tick < last and self.outcome is None:
            step_ms = TICK_MS * self._speed
            # Rounded down, so that the jump never passes the tick of the next happening.
            quiet = math.floor((self._world.next_time * 1000 - self._clock_ms) / step_ms)
            jump = min(last - self.tick, max(1, quiet))
            self.tick += jump
            self._clock_ms += jump * step_ms
            if self._catch_up() and until_alert:
                return

    def apply(self, action: Input) -> None:
        """Carry out an input at the present tick.

        Raises
        ------
        InputError
            If the input is not allowed now. Nothing is then changed or recorded.
        """
        if self.outcome is not None:
            raise InputError(f"The run has ended ({self.outcome}). Start another.")
        if not isinstance(action, Input):
            raise InputError(f"{quoted(action)} is not a simulator input.")
        match action:
            case inputs.SelectUav():
                self._select(action.uav)
            case inputs.SetSimulationSpeed():
                self._set_speed(action.speed)
            case inputs.SetMode():
                self._set_mode(action.mode)
            case inputs.SetUavSpeed():
                self._set_uav_speed(action.speed)
            case _ if isinstance(action, Edit):
                self._edit(action)
        self.history.append((self.tick, action))
        kind: Kind = "waypoint" if isinstance(action, Edit) else "interaction"
        self._record(kind, action.kind, self._selected)
        if isinstance(action, inputs.Abort):
            self._record("end", "aborted")

    def follow(self, history: Iterable[tuple[int, Input]], *, until: int) -> None:
        """Carry out recorded inputs, each at its tick, up to and including the tick ``until``."""
        for tick, action in history:
            if tick > until:
                break
            self.advance(tick - self.tick)
            self.apply(action)
        self.advance(until - self.tick)

    def _catch_up(self) -> bool:
        """Bring the world up to the clock, and say whether that raised an alert."""
        now, alerted = self._clock_ms / 1000, False
        while self.outcome is None and self._world.next_time <= now:
            self._take_fixes(self._world.next_time)
            for happening in self._world.step():
                self._record(*happening)
                alerted = alerted or happening.kind == "alert"
        if self.outcome is None:
            self._take_fixes(now)
            self._world.time = now
        return alerted

    def _take_fixes(self, until: float) -> None:
        """Note the positions that fall due before the UAVs leave their present legs."""
        while self._next_fix <= until:
            self.fixes += [
                (self._next_fix, name, *flight.position(self._next_fix))
                for name, flight in self._world.flights.items()
                if not flight.lost
            ]
            self._next_fix += FIX_INTERVAL

    def _record(self, kind: Kind, label: str, uav: str | None = None, fuel: float = 0.0) -> None:
        self.events.append(
            Event(self.play_time, self._world.time, kind, self._speed, self._mode, label, uav, fuel)
        )
        if kind == "end":
            self.outcome = label
        elif kind == "loss" and uav == self._selected:
            self._selected = None

    def _select(self, uav: str | None) -> None:
        flying = [name for name, flight in self._world.flights.items() if not flight.lost]
        if uav is not None and uav not in flying:
            choices = listed(map(quoted, flying), last="or")
            raise InputError(f"No UAV named {quoted(uav)} is flying. Select {choices}.")
        self._selected = uav

    def _set_speed(self, speed: int) -> None:
        if not isinstance(speed, int) or not 1 <= speed <= TOP_SPEED:
            raise InputError(
                f"The simulation speed cannot be {quoted(speed)}. "
                f"Give a whole number from 1 to {TOP_SPEED}."
            )
        self._speed = speed

    def _set_mode(self, mode: Mode) -> None:
        if mode not in get_args(Mode):
            choices = listed(get_args(Mode), last="or")
            raise InputError(f"There is no control mode {quoted(mode)}. Use {choices}.")
        self._mode = mode

    def _set_uav_speed(self, speed: float) -> None:
        flight = self._selected_flight()
        slowest, fastest = flight.uav.speed * 0.5, flight.uav.speed * 1.5
        if not slowest <= speed <= fastest:
            raise InputError(
                f"{quoted(flight.uav.name)} cannot fly at {speed} km/h. "
                f"Give a speed from {slowest:g} to {fastest:g}."
            )
        self._world.steer(flight, flight.route, speed)

    def _edit(self, edit: Edit) -> None:
        flight = self._selected_flight()
        if edit.needs not in (None, self._mode):
            raise InputError(f"Cannot {edit.kind} in {self._mode} mode. Use {edit.needs} mode.")
        route = list(flight.route)
        match edit:
            case inputs.MoveWaypoint():
                self._check_route([edit.position], len(route))
                x, y = edit.position
                route[_index(flight, edit.waypoint)] = Waypoint(edit.waypoint, (x, y))
            case inputs.AddWaypoint():
                self._check_route([edit.position], len(route) + 1)
                index = len(route) if edit.before is None else _index(flight, edit.before)
                route.insert(index, self._world.new_waypoint(edit.position))
            case inputs.DeleteWaypoint():
                del route[_index(flight, edit.waypoint)]
            case inputs.ReplacePath():
                self._check_route(edit.positions, len(edit.positions))
                route = [self._world.new_waypoint(position) for position in edit.positions]
            case inputs.UndoEdit():
                if not flight.edits:
                    raise InputError(f"The route of {quoted(flight.uav.name)} has no edit to undo.")
                route = list(flight.take_back_edit())
        if not isinstance(edit, inputs.UndoEdit):
            flight.note_edit(tuple(route))
        self._world.steer(flight, tuple(route), flight.speed)

    def _selected_flight(self) -> Flight:
        if self._selected is None:
            raise InputError("No UAV is selected. Select one first.")
        return self._world.flights[self._selected]

    def _check_route(self, new_positions: Iterable[Point], length: int) -> None:
        if length > MOST_WAYPOINTS:
            raise InputError(f"A route holds at most {MOST_WAYPOINTS} waypoints. Use fewer.")
        for position in new_positions:
            if not self.mission.holds(position):
                raise InputError(
                    f"The point {position} is off the map. "
                    f"Keep it between (0, 0) and {self.mission.size}."
                )


def _index(flight: Flight, waypoint: int) -> int:
    ids = [each.id for each in flight.route]
    if waypoint not in ids:
        raise InputError(
            f"{quoted(flight.uav.name)} has no waypoint {quoted(waypoint)}. "
            f"Its waypoints are: {listed(ids) or 'none'}."
        )
    return ids.index(waypoint)


def replay(mission: Mission, history: Iterable[tuple[int, Input]], *, until: int) -> Engine:
    """Fly recorded inputs again, up to and including the tick ``until``."""
    engine = Engine(mission)
    engine.follow(history, until=until)
    return engine
