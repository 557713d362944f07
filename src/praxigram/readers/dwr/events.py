"""Turn DWR's snapshots into interactions, path changes and alerts."""

import polars as pl

from praxigram.readers.dwr import codes
from praxigram.wording import counted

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
