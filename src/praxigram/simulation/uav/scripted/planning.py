"""Where a scripted operator wants each UAV to go, judged from the view alone."""

import math
from collections.abc import Sequence
from itertools import pairwise

from praxigram.simulation.uav.geometry import Point, bearing, crosses, offset
from praxigram.simulation.uav.view import AreaView, DangerView, UavView, View

ROUTE_LENGTH = 5
MARGIN = 3.0  # The least gap to a danger area that looks safe, in km.


def planned(uav: UavView) -> list[Point]:
    """List the points of a UAV's present route."""
    return [waypoint.position for waypoint in uav.route]


def errands(view: View) -> dict[str, list[Point]]:
    """Choose new routes for UAVs that should refuel, and for areas that nobody is searching."""
    routes = {uav.name: route for uav in view.uavs if (route := _to_station(uav, view))}
    free = [uav for uav in view.uavs if uav.sensor_works and not uav.low_on_fuel]
    unsearched = []
    for area in (area for area in view.areas if area.target is None):
        if searcher := next((uav for uav in free if _is_searching(uav, area)), None):
            free.remove(searcher)
        else:
            unsearched.append(area)
    for area in unsearched[: len(free)]:
        nearest = min(free, key=lambda uav: math.dist(uav.position, area.centre))
        free.remove(nearest)
        routes[nearest.name] = _search_pattern(nearest, area)
    return routes


def is_safe(start: Point, route: Sequence[Point], dangers: Sequence[DangerView]) -> bool:
    """Say whether a whole lap of a route keeps clear of the danger areas."""
    stops = [start, *route, *route[:1]] if route else [start, start]
    return not any(
        crosses(here, there, danger.centre, danger.radius + MARGIN)
        for danger in dangers
        for here, there in pairwise(stops)
    )


def made_safe(start: Point, route: Sequence[Point], dangers: Sequence[DangerView]) -> list[Point]:
    """Bend a route round the danger areas, first leaving any that the UAV is in."""
    route = list(route)
    for danger in dangers:
        if is_safe(start, route, [danger]):
            continue
        near = danger.radius + MARGIN
        stops = [_outside(point, danger) for point in route]
        if math.dist(start, danger.centre) <= near:
            stops.insert(0, _outside(start, danger))
        route = []
        for here, there in zip([start, *stops], [*stops, stops[0]], strict=True):
            if math.dist(here, danger.centre) > near and crosses(here, there, danger.centre, near):
                route.append(_way_round(here, there, danger))
            route.append(there)
        route.pop()  # The lap was closed only to check its last leg.
    return route


def _to_station(uav: UavView, view: View) -> list[Point] | None:
    """Refuel when warned, or to make use of the time while the sensor is out."""
    idle = not uav.sensor_works and uav.fuel < 0.9 * uav.capacity
    stations = [station for station in view.stations if station.fuel > 0]
    if not stations or not (uav.low_on_fuel or idle):
        return None
    station = min(stations, key=lambda each: math.dist(each.position, uav.position))
    route = planned(uav)
    if any(math.dist(point, station.position) <= station.radius for point in route[:2]):
        return None
    return [station.position, *route[:ROUTE_LENGTH][1:]]


def _is_searching(uav: UavView, area: AreaView) -> bool:
    return sum(math.dist(point, area.centre) <= area.radius for point in planned(uav)) >= 2


def _search_pattern(uav: UavView, area: AreaView) -> list[Point]:
    """A triangle within the area, entered at the near corner, and then back to the old route."""
    near_side = bearing(area.centre, uav.position)
    corners = [
        offset(area.centre, near_side + turn * math.tau / 3, 0.7 * area.radius) for turn in range(3)
    ]
    return [*corners, *planned(uav)[3:ROUTE_LENGTH]]


def _outside(point: Point, danger: DangerView) -> Point:
    if math.dist(point, danger.centre) > danger.radius + MARGIN:
        return point
    return offset(danger.centre, bearing(danger.centre, point), danger.radius + 4 * MARGIN)


def _way_round(here: Point, there: Point, danger: DangerView) -> Point:
    """A point abeam of the danger, on the side that the leg already favours."""
    heading = bearing(here, there)
    side = -1 if math.sin(bearing(here, danger.centre) - heading) > 0 else 1
    return offset(danger.centre, heading + side * math.pi / 2, 1.6 * danger.radius + 3 * MARGIN)
