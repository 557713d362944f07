"""Where a UAV's route leads."""

import math
from collections.abc import Sequence
from itertools import pairwise

from praxigram.simulation.uav.geometry import Point, crosses
from praxigram.simulation.uav.mission import Danger, Target
from praxigram.simulation.uav.view import StationView, UavView, View


def runs_into(uav: UavView, danger: Danger) -> bool:
    """Whether the route meets a danger area. Flying out of one for good does not count."""
    leaving = bool(uav.route) and math.dist(uav.position, danger.centre) <= danger.radius
    return _meets(_lap(uav)[leaving:], danger.centre, danger.radius)


def visits(uav: UavView, target: Target) -> bool:
    """Whether the route passes through a target's search area."""
    return _meets(_lap(uav), target.area, target.radius)


def waypoints_in(uav: UavView, target: Target) -> set[Point]:
    """The waypoints that lie in a target's search area."""
    points = (waypoint.position for waypoint in uav.route)
    return {point for point in points if math.dist(point, target.area) <= target.radius}


def nearest_searcher(view: View, target: Target) -> str | None:
    """The nearest UAV to a search area that has a working sensor and enough fuel."""
    fit = [uav for uav in view.uavs if uav.sensor_works and not uav.low_on_fuel]
    return min(fit, key=lambda uav: math.dist(uav.position, target.area)).name if fit else None


def way_to_fuel(uav: UavView, stations: Sequence[StationView]) -> float:
    """Kilometres along the route to a waypoint on a station with fuel. Infinite if none is."""
    flown = 0.0
    for here, there in pairwise([uav.position, *(each.position for each in uav.route)]):
        flown += math.dist(here, there)
        if any(s.fuel > 0 and math.dist(there, s.position) <= s.radius for s in stations):
            return flown
    return math.inf


def _lap(uav: UavView) -> list[Point]:
    points = [waypoint.position for waypoint in uav.route] or [uav.position]
    return [uav.position, *points, points[0]]


def _meets(points: list[Point], centre: Point, radius: float) -> bool:
    return any(crosses(start, end, centre, radius) for start, end in pairwise(points))
