"""How each DWR run ended: its length, targets, UAVs and fuel."""

import polars as pl

from praxigram.readers.dwr import codes
from praxigram.readers.dwr.export import Export
from praxigram.wording import counted, listed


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
