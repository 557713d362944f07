"""What an operator can see: no unfound target, and nothing still to come."""

from dataclasses import dataclass

from praxigram.simulation.uav.flight import Waypoint
from praxigram.simulation.uav.geometry import Point
from praxigram.simulation.uav.inputs import Mode
from praxigram.simulation.uav.world import MINUTE, World


@dataclass(frozen=True)
class UavView:
    """A UAV in the air. Speeds are km/h and fuel is litres."""

    name: str
    position: Point
    route: tuple[Waypoint, ...]
    speed: float
    cruising_speed: float
    fuel: float
    capacity: float
    low_on_fuel: bool
    sensor_range: float
    sensor_works: bool
    can_undo: bool


@dataclass(frozen=True)
class StationView:
    """A refuelling station and the litres left in it."""

    position: Point
    radius: float
    fuel: float


@dataclass(frozen=True)
class DangerView:
    """A danger area. It is not yet ``deadly`` while its warning runs."""

    centre: Point
    radius: float
    deadly: bool


@dataclass(frozen=True)
class AreaView:
    """An area that holds a target, and the target's position once it is found."""

    centre: Point
    radius: float
    target: Point | None


@dataclass(frozen=True)
class View:
    """The screen at one moment. Times are seconds, and ``outcome`` is None during the run."""

    play_time: float
    mission_time: float
    time_limit: float
    size: Point
    speed: int
    mode: Mode
    selected: str | None
    outcome: str | None
    uavs: tuple[UavView, ...]
    stations: tuple[StationView, ...]
    dangers: tuple[DangerView, ...]
    areas: tuple[AreaView, ...]


def visible_uavs(world: World) -> tuple[UavView, ...]:
    """Show the UAVs that are not lost."""
    return tuple(
        UavView(
            name=name,
            position=flight.position(world.time),
            route=flight.route,
            speed=flight.speed,
            cruising_speed=flight.uav.speed,
            fuel=flight.fuel(world.time),
            capacity=flight.uav.capacity,
            low_on_fuel=flight.warned,
            sensor_range=flight.uav.sensor_range,
            sensor_works=world.sensor_ready(name, world.time) == world.time,
            can_undo=bool(flight.edits),
        )
        for name, flight in world.flights.items()
        if not flight.lost
    )


def visible_stations(world: World) -> tuple[StationView, ...]:
    """Show every station, empty or not."""
    return tuple(
        StationView(station.position, station.radius, fuel)
        for station, fuel in zip(world.mission.stations, world.station_fuel, strict=True)
    )


def visible_dangers(world: World) -> tuple[DangerView, ...]:
    """Show the danger areas that have appeared and not expired."""
    return tuple(
        DangerView(each.centre, each.radius, world.time >= (each.start + each.warning) * MINUTE)
        for each in world.mission.dangers
        if each.start * MINUTE <= world.time < each.end * MINUTE
    )


def visible_areas(world: World) -> tuple[AreaView, ...]:
    """Show the search areas reported so far."""
    return tuple(
        AreaView(target.area, target.radius, target.position if index in world.found else None)
        for index, target in enumerate(world.mission.targets)
        if target.start * MINUTE <= world.time
    )
