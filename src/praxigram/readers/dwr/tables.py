"""From DWR's snapshots to the native tables: events, each run's outcome, and the UAVs' tracks."""

import polars as pl

from praxigram.readers.dwr import codes
from praxigram.readers.dwr.export import Export
from praxigram.wording import counted, listed

_UNKNOWN = -1


def replay_events(snapshots: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Make the `events` table, and notes on what it lacks, from snapshots in order."""
    kind = (
        pl.when(codes.PATH_CHANGED)
        .then(pl.lit("waypoint"))
        .when(codes.INPUT)
        .then(pl.lit("interaction"))
        .when(codes.ALERT_BEGAN)
        .then(pl.lit("alert"))
    )
    label = (
        pl.when(codes.INPUT)
        .then(pl.col("input").replace_strict(codes.INPUT_LABELS, default="other input"))
        .otherwise(pl.col("incident").replace_strict(codes.ALERT_LABELS, default="alert"))
    )
    events = (
        _replay_modes(snapshots)
        .select("run", codes.seconds("time"), kind.alias("kind"), "speed", "mode", label=label)
        .drop_nulls("kind")
    )
    costs = {
        "speed": "simulationSpeed, so their Agility is unknown",
        "mode": "the control mode (cause.params.controlMode.id and cause.params.droneId), "
        "so their Aggressiveness is unknown",
    }
    notes = [
        f"In {counted(lacking, 'DWR run')}, snapshots lack {cost}."
        for column, cost in costs.items()
        if (lacking := events.filter(pl.col(column).is_null())["run"].n_unique())
    ]
    return events, notes


def _replay_modes(snapshots: pl.DataFrame) -> pl.DataFrame:
    """Replace `mode` by the mode in force, which a path change does not carry.

    A run starts in monitor mode. It returns to it when a UAV is selected and, with no record
    of that in the log, when the selected UAV reaches a waypoint.
    """
    selection = pl.when(codes.UAV_SELECTED).then(pl.col("uav").fill_null(""))
    arrived = codes.WAYPOINT_REACHED & (pl.col("uav") == pl.col("selected"))
    change = (
        pl.when(codes.MODE_SET)
        .then(pl.col("mode").fill_null(_UNKNOWN))
        .when(codes.UAV_SELECTED | arrived)
        .then(0)
    )
    mode = pl.col("mode").replace_strict(codes.MODES, default=None, return_dtype=pl.String)
    # The modes that survive a gap are mostly "monitor", so keeping them would bias the run.
    known = (pl.col("knows_mode") & mode.is_not_null()).all().over("run")
    return (
        snapshots.with_columns(selected=selection.forward_fill().over("run"))
        .with_columns(mode=change.forward_fill().over("run").fill_null(0))
        .with_columns(mode=pl.when(known).then(mode))
    )


def measure_outcomes(export: Export, missions: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Give every run its duration (s), targets, vehicles and fuel (L), or null where unknown."""
    # DWR writes no end-of-run record, so a run lasts until its last event.
    spans = export.snapshots.group_by("run").agg(
        first=pl.col("snapshot").first(),
        last=pl.col("snapshot").last(),
        end=pl.col("time").last(),
        targets_detected=codes.TARGET_DETECTED.sum().cast(pl.Int64),
        knows_refuelling=pl.col("knows_refuelling").all(),
    )
    fleet = _follow_uavs(export, spans)
    runs = (
        missions.join(spans, on="run", how="left")
        .join(fleet, on="run", how="left")
        .join(_fuel_drawn(export, spans, missions), on="run", how="left")
        .sort("run")
    )
    drawn = pl.when(pl.col("refuelled").is_null()).then(0.0).otherwise("drawn")
    in_stations = pl.when("knows_refuelling").then((pl.col("stations") - drawn).clip(0))
    runs = runs.with_columns(
        duration=codes.seconds("end"),
        vehicles=pl.coalesce("seen", pl.col("uav").list.len()).cast(pl.Int64),
        vehicles_lost=pl.col("lost").cast(pl.Int64),
        fuel_start=pl.col("aboard_start") + pl.col("stations"),
        fuel_end=pl.col("aboard_end") + in_stations,
    )
    columns = ["targets", "targets_detected", "vehicles", "vehicles_lost", "fuel_start", "fuel_end"]
    return runs.select("run", "duration", *columns), _notes(runs)


def _total(values: pl.Expr) -> pl.Expr:
    """A sum that is unknown if any of its terms is."""
    return pl.when(values.is_not_null().all()).then(values.sum())


def _follow_uavs(export: Export, spans: pl.DataFrame) -> pl.DataFrame:
    """Count each run's UAVs and losses, and add up the fuel aboard at its start and end.

    A UAV that runs dry just stops appearing, so one absent from the last snapshot is lost,
    even if that snapshot has no UAV at all. A destroyed one still shows its fuel on the tick
    it dies, which does not count.
    """
    crashes = export.snapshots.filter(codes.UAV_DESTROYED).select("run", "uav", crashed=True)
    uavs = (
        export.drones.join(spans, on="run", maintain_order="left")
        .group_by("run", "uav", maintain_order=True)
        .agg(
            pl.col("status", "fuel").last(),
            opening_fuel=pl.col("fuel").first(),
            at_start=(pl.col("snapshot") == pl.col("first")).any(),
            at_end=(pl.col("snapshot") == pl.col("last")).any(),
        )
        .join(crashes.unique(), on=["run", "uav"], how="left", maintain_order="left")
    )
    anonymous = crashes.filter(pl.col("uav").is_null())["run"].implode()
    by_cause = pl.when(~pl.col("run").is_in(anonymous)).then(pl.col("crashed").is_not_null())
    destroyed = pl.col("crashed").is_not_null() | pl.coalesce(
        pl.col("status") == codes.STATUS_DESTROYED, by_cause
    )
    lost = pl.col("destroyed") | ~pl.col("at_end")
    vanished = ~pl.col("destroyed") & ~pl.col("at_end")
    return (
        uavs.with_columns(destroyed=destroyed)
        .group_by("run")
        .agg(
            seen=pl.len(),
            lost=_total(lost),
            aboard_start=_total(pl.when("at_start").then("opening_fuel")),
            aboard_end=_total(pl.when(lost).then(0.0).when(~lost).then("fuel")),
            unexplained=(vanished & (pl.col("fuel") > codes.LOW_FUEL)).any(),
        )
    )


def _fuel_drawn(export: Export, spans: pl.DataFrame, missions: pl.DataFrame) -> pl.DataFrame:
    """Add up what each run took from the stations.

    A refuelling often begins and ends within one tick, and then both rows show the old level.
    So each draws the tank's capacity less the level at its start. One begun on the last tick
    has not yet reached the tank, and draws nothing.
    """
    tanks = missions.select("run", "uav", "capacity").explode(
        "uav", "capacity", empty_as_null=False
    )
    activity = pl.col("activity")
    refuelling = codes.TASK_BEGAN & (activity == "refueling").fill_null(True)
    draw = pl.when(activity.is_not_null()).then((pl.col("capacity") - pl.col("fuel")).clip(0))
    return (
        export.snapshots.filter(refuelling)
        .join(spans.select("run", "end"), on="run")
        .filter(pl.col("time") < pl.col("end"))
        .join(export.drones.select("snapshot", "uav", "fuel"), on=["snapshot", "uav"], how="left")
        .join(tanks, on=["run", "uav"], how="left")
        .sort("run", "time", "snapshot")
        .group_by("run")
        .agg(drawn=_total(draw), refuelled=pl.len())
    )


def _notes(runs: pl.DataFrame) -> list[str]:
    played, tracked = pl.col("duration").is_not_null(), pl.col("seen").is_not_null()
    no_fuel = pl.col("fuel_start").is_null() | pl.col("fuel_end").is_null()
    gaps = {
        "There are no snapshots for {}, so nothing is known of the flying.": ~played,
        "There are no droneSnapshots for {}. Losses and fuel are unknown, so there is no Score "
        "or Consumption.": played & ~tracked,
        "The status of UAVs is missing for {}. Losses are unknown, so there is no Score.": (
            tracked & pl.col("lost").is_null()
        ),
        "Fuel cannot be followed in {}, so there is no Consumption. It needs remainingFuel, "
        "cause.params.type, cause.params.droneId and every UAV's tank in the mission file.": (
            tracked & pl.col("stations").is_not_null() & no_fuel
        ),
        "In {}, a UAV stops appearing with fuel to spare and counts as lost. "
        "Check that droneSnapshots was exported in full.": pl.col("unexplained"),
    }
    return [
        note.format(f"{counted(len(ids), 'DWR run')} ({listed(ids, most=2)})")
        for note, gap in gaps.items()
        if (ids := runs.filter(gap)["run"].to_list())
    ]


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
