"""Where each UAV was, snapshot by snapshot."""

import polars as pl

from praxigram.readers.dwr import codes
from praxigram.readers.dwr.export import Export


def follow_fleet(export: Export) -> tuple[dict[str, pl.DataFrame], list[str]]:
    """The table `tracks` in km, if positions were exported, and any note on it.

    Its clock is mission time, in which a UAV's speed does not depend on the simulation speed.
    """
    placed = export.drones.drop_nulls(["x", "y"])
    if placed.is_empty():
        return {}, []
    clock, notes = "mission_time", []
    if placed[clock].has_nulls():
        clock = "time"
        notes.append(
            "DWR's elapsedSimulationTime is missing, so the UAVs' tracks are in seconds of play."
        )
    tracks = placed.select(
        "run", "x", "y", id="uav", role=pl.lit("uav"), time=codes.seconds(clock)
    ).unique(["run", "id", "time"], keep="last", maintain_order=True)
    return {"tracks": tracks.select("run", "id", "role", "time", "x", "y")}, notes
