"""What happens in a mission, in seconds of mission time.

The world jumps from one happening to the next, each found exactly from the UAVs' straight legs.
Nothing is sampled, so nothing can slip between two ticks.
"""

import copy
import math
from collections.abc import Iterator
from typing import Literal, NamedTuple, Self

from praxigram.simulation.uav.flight import Flight, Waypoint
from praxigram.simulation.uav.geometry import Point
from praxigram.simulation.uav.mission import Mission, Target

MINUTE = 60.0


class Happening(NamedTuple):
    """Something that no input caused. ``fuel`` is the litres drawn, or lost with a UAV."""

    kind: Literal["alert", "detection", "refuel", "loss", "end"]
    label: str
    uav: str | None = None
    fuel: float = 0.0


class _Due(NamedTuple):
    """What a UAV meets next. Of two at one instant, the earlier in the alphabet comes first."""

    time: float
    what: Literal["danger", "detection", "empty", "low fuel", "waypoint"]
    target: int = 0


class World:
    """The UAVs, stations and targets of one run."""

    def __init__(self, mission: Mission) -> None:
        self.mission = mission
        self.time = 0.0
        self._waypoints = 0
        self.flights = {
            uav.name: Flight(uav, map(self.new_waypoint, uav.route)) for uav in mission.uavs
        }
        self.station_fuel = [station.fuel for station in mission.stations]
        self.found: set[int] = set()
        self._faults = sorted((f.start * MINUTE, f.end * MINUTE, f.uav) for f in mission.faults)
        self._schedule = sorted(_scheduled(mission), key=lambda entry: entry[0])
        self._due = {name: self._foresee(flight) for name, flight in self.flights.items()}

    @property
    def next_time(self) -> float:
        """When the next thing happens, unless an input comes first."""
        return min([self._schedule[0][0], *(due.time for due in self._due.values())])

    def copy(self) -> Self:
        """Make a world that goes on from here by itself."""
        other = copy.copy(self)
        other.flights = {name: copy.copy(flight) for name, flight in self.flights.items()}
        other.station_fuel, other.found = self.station_fuel.copy(), self.found.copy()
        other._schedule, other._due = self._schedule.copy(), self._due.copy()
        return other

    def new_waypoint(self, position: Point) -> Waypoint:
        """Make a waypoint with an id never used before."""
        self._waypoints += 1
        return Waypoint(self._waypoints, (position[0], position[1]))

    def sensor_ready(self, uav: str, time: float) -> float:
        """The first moment, from a time on, at which a UAV's sensor works."""
        for start, end, name in self._faults:
            if name == uav and start <= time < end:
                time = end
        return time

    def steer(self, flight: Flight, route: tuple[Waypoint, ...], speed: float) -> None:
        """Give a UAV a new route or speed, from now."""
        flight.steer(self.time, route, speed)
        self._due[flight.uav.name] = self._foresee(flight)

    def step(self) -> Iterator[Happening]:
        """Jump to ``next_time`` and let one thing happen. Do not step on after an end."""
        name = min(self._due, key=self._due.__getitem__)
        if self._schedule[0][0] < self._due[name].time:
            self.time, happening = self._schedule.pop(0)
            if happening.uav is None or not self.flights[happening.uav].lost:
                yield happening
            return
        due, flight = self._due.pop(name), self.flights[name]
        self.time = due.time
        yield from self._meet(flight, due)
        if not flight.lost:
            self._due[name] = self._foresee(flight)
        if len(self.found) == len(self.mission.targets):
            yield Happening("end", "complete")
        elif not self._due:
            yield Happening("end", "fleet lost")

    def _meet(self, flight: Flight, due: _Due) -> Iterator[Happening]:
        name = flight.uav.name
        if due.what == "waypoint":
            drawn = self._draw_fuel(flight)
            flight.arrive(drawn)
            if drawn > 0:
                yield Happening("refuel", "refuelled", name, drawn)
        elif due.what == "low fuel":
            flight.warned = True
            yield Happening("alert", "low fuel", name)
        elif due.what == "detection":
            if due.target not in self.found:  # Another UAV may have got there first.
                self.found.add(due.target)
                yield Happening("detection", f"target {due.target + 1}", name)
        else:
            label = "destroyed" if due.what == "danger" else "out of fuel"
            spilt = flight.fuel(self.time) if due.what == "danger" else 0.0
            flight.lose(self.time)
            yield Happening("loss", label, name, spilt)

    def _draw_fuel(self, flight: Flight) -> float:
        here = flight.route[0].position
        for index, station in enumerate(self.mission.stations):
            if self.station_fuel[index] > 0 and math.dist(here, station.position) <= station.radius:
                room = max(0.0, flight.uav.capacity - flight.fuel(self.time))
                drawn = min(room, self.station_fuel[index])
                self.station_fuel[index] -= drawn
                return drawn
        return 0.0

    def _foresee(self, flight: Flight) -> _Due:
        now = self.time
        dues = [_Due(flight.arrival, "waypoint"), _Due(max(now, flight.time_of_fuel(0)), "empty")]
        if not flight.warned:
            dues.append(_Due(max(now, flight.time_of_fuel(flight.uav.low_fuel)), "low fuel"))
        horizon = min(dues).time
        for danger in self.mission.dangers:
            deadly, end = (danger.start + danger.warning) * MINUTE, danger.end * MINUTE
            if deadly > horizon or end <= now:
                continue
            if inside := flight.time_within(danger.centre, danger.radius):
                time = max(now, deadly, inside[0])
                if time <= inside[1] and time < end:
                    dues.append(_Due(time, "danger"))
        for index, target in enumerate(self.mission.targets):
            if index not in self.found and target.start * MINUTE <= horizon:
                dues.append(_Due(self._detection_time(flight, target), "detection", index))
        return min(dues)

    def _detection_time(self, flight: Flight, target: Target) -> float:
        inside = flight.time_within(target.position, flight.uav.sensor_range)
        if inside is None:
            return math.inf
        time = self.sensor_ready(flight.uav.name, max(self.time, target.start * MINUTE, inside[0]))
        return time if time <= inside[1] else math.inf


def _scheduled(mission: Mission) -> Iterator[tuple[float, Happening]]:
    yield mission.time_limit * MINUTE, Happening("end", "time limit")
    for danger in mission.dangers:
        yield danger.start * MINUTE, Happening("alert", "danger area")
    for fault in mission.faults:
        yield fault.start * MINUTE, Happening("alert", "sensor fault", fault.uav)
    for target in mission.targets:
        if target.start > 0:
            yield target.start * MINUTE, Happening("alert", "search area")
