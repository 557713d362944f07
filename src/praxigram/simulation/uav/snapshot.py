"""The state of a run, as journals and tables take it."""

from praxigram.readers.flights.lines import State, UavState
from praxigram.simulation.uav.engine import Engine


def snapshot(engine: Engine, *, routes: bool = True) -> State:
    """Note what can change in a mission, other than by its schedule."""
    view = engine.view()
    return State(
        mission_time=view.mission_time,
        selected=view.selected,
        found=engine.found,
        stations=tuple(station.fuel for station in view.stations),
        uavs=tuple(
            UavState(
                name=uav.name,
                position=uav.position,
                fuel=uav.fuel,
                speed=uav.speed,
                sensor_works=uav.sensor_works,
                route=uav.route if routes else None,
            )
            for uav in view.uavs
        ),
    )
