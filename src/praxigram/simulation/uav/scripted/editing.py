"""The clicks that turn one route into another, in each control mode."""

from collections.abc import Callable, Iterator, Sequence

from praxigram.simulation.uav import inputs
from praxigram.simulation.uav.flight import Waypoint
from praxigram.simulation.uav.geometry import Point


def edits(
    route: Sequence[Waypoint],
    wanted: Sequence[Point],
    mode: inputs.Mode,
    click: Callable[[Point], Point],
) -> Iterator[inputs.Edit]:
    """Give the edits towards a wanted route. ``click`` says where an aimed-at point lands.

    Monitor mode cannot lengthen a route, so there the last wanted points may be left off.
    """
    ids = {waypoint.position: waypoint.id for waypoint in route}
    if mode == "manual":
        yield inputs.ReplacePath(tuple(point if point in ids else click(point) for point in wanted))
    elif mode == "monitor":
        for waypoint, point in zip(route, wanted, strict=False):
            if point != waypoint.position:
                yield inputs.MoveWaypoint(waypoint.id, click(point))
    else:
        kept = {ids[point] for point in wanted if point in ids}
        yield from (inputs.DeleteWaypoint(each.id) for each in route if each.id not in kept)
        for index, point in enumerate(wanted):
            if point not in ids:
                following = (ids[later] for later in wanted[index:] if later in ids)
                yield inputs.AddWaypoint(click(point), before=next(following, None))
