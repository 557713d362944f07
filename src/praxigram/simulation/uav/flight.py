"""One UAV in the air. Times are seconds of mission time."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from praxigram.simulation.uav.geometry import Point, time_inside
from praxigram.simulation.uav.mission import Uav

# A route that stays this near (km) is held rather than flown, or laps could be endlessly short.
HOLDING_RADIUS = 1.0
MOST_UNDONE = 50


class Waypoint(NamedTuple):
    """A point of a route. Its id stays valid while the UAV flies on, as an index would not."""

    id: int
    position: Point


class Flight:
    """A UAV's route and its present straight leg.

    Position and fuel are worked out from the start of the leg, never summed step by step,
    so they do not depend on how often anyone looks.
    """

    def __init__(self, uav: Uav, route: Iterable[Waypoint]) -> None:
        self.uav = uav
        self.route = tuple(route)
        self.speed = uav.speed
        self.lost = False
        self.warned = False
        # For each edit that can be undone: the route before it, and the next waypoint after it.
        self.edits: tuple[tuple[tuple[Waypoint, ...], tuple[Waypoint, ...]], ...] = ()
        self._begin_leg(0.0, uav.position, uav.fuel, hold=not self.route)

    def position(self, time: float) -> Point:
        """Where the UAV is at a time on this leg."""
        flown = time - self._since
        return (
            self._origin[0] + self._velocity[0] * flown,
            self._origin[1] + self._velocity[1] * flown,
        )

    def fuel(self, time: float) -> float:
        """Litres on board at a time on this leg."""
        return max(0.0, self._fuel - self._burn * (time - self._since))

    def time_of_fuel(self, litres: float) -> float:
        """When the fuel falls to a level, if the leg lasts that long."""
        return self._since + (self._fuel - litres) / self._burn

    def time_within(self, centre: Point, radius: float) -> tuple[float, float] | None:
        """When the UAV enters and leaves a circle, if the leg lasts that long."""
        inside = time_inside(self._origin, self._velocity, centre, radius)
        return None if inside is None else (self._since + inside[0], self._since + inside[1])

    def steer(self, time: float, route: tuple[Waypoint, ...], speed: float) -> None:
        """Take up a new route or speed."""
        self.route, self.speed = route, speed
        self._begin_leg(time, self.position(time), self.fuel(time), hold=not route)

    def note_edit(self, route: tuple[Waypoint, ...]) -> None:
        """Remember the present route, which is about to give way to this one."""
        self.edits = (*self.edits, (self.route, route[:1]))[-MOST_UNDONE:]

    def take_back_edit(self) -> tuple[Waypoint, ...]:
        """The route before the latest edit, without a return to waypoints passed since."""
        (earlier, heading), self.edits = self.edits[-1], self.edits[:-1]
        ids = [each.id for each in earlier]
        shared = [ids.index(each.id) for each in self.route if each.id in ids]
        start = shared[0] if shared and self.route[:1] != heading else 0
        return earlier[start:] + earlier[:start]

    def arrive(self, fuel_drawn: float) -> None:
        """Reach the first waypoint, which goes to the back of the route."""
        here = self.route[0].position
        self.route = (*self.route[1:], self.route[0])
        fuel = self.fuel(self.arrival) + fuel_drawn
        self.warned = self.warned and fuel <= self.uav.low_fuel
        hold = all(math.dist(here, each.position) < HOLDING_RADIUS for each in self.route)
        self._begin_leg(self.arrival, here, fuel, hold=hold)

    def lose(self, time: float) -> None:
        """Come down, with the loss of any fuel on board."""
        self.lost, self.route = True, ()
        self._begin_leg(time, self.position(time), 0.0, hold=True)

    def _begin_leg(self, time: float, origin: Point, fuel: float, *, hold: bool) -> None:
        self._since, self._origin, self._fuel = time, origin, fuel
        # Half the burn is fixed and half grows with drag, so cruising speed goes farthest.
        self._burn = self.uav.burn / 3600 * (1 + (self.speed / self.uav.speed) ** 2) / 2
        goal = origin if hold else self.route[0].position
        distance = math.dist(origin, goal)
        pace = self.speed / 3600
        self.arrival = math.inf if hold else time + distance / pace
        self._velocity = (0.0, 0.0)
        if distance > 0:
            east, north = (goal[0] - origin[0]) / distance, (goal[1] - origin[1]) / distance
            self._velocity = (east * pace, north * pace)
