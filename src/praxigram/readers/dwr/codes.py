"""The numbers by which DWR logs causes, inputs, states and times."""

import polars as pl

INPUT = pl.col("cause") == 0
WAYPOINT_REACHED = pl.col("cause") == 1
ALERT_BEGAN = pl.col("cause") == 2
TARGET_DETECTED = pl.col("cause") == 4
UAV_DESTROYED = pl.col("cause") == 5
TASK_BEGAN = pl.col("cause") == 6

UAV_SELECTED = INPUT & (pl.col("input") == 0)
PATH_CHANGED = INPUT & pl.col("input").is_in([3, 4])
MODE_SET = INPUT & (pl.col("input") == 6)

STATUS_DESTROYED = 3
LOW_FUEL = 50.0  # litres at which DWR raises its fuel alert

MODES = {0: "monitor", 1: "add", 2: "manual"}
MODE_KEYS = {"monitoring": 0, "adding waypoints": 1, "manual": 2}
INPUT_LABELS = {
    0: "select UAV",
    1: "set UAV speed",
    2: "set simulation speed",
    3: "add waypoint",
    4: "change path",
    5: "select waypoint",
    6: "set control mode",
}
ALERT_LABELS = {
    "dangerareaincident": "danger area",
    "payloadincident": "sensor fault",
    "fuelincident": "low fuel",
}
ACTIVITIES = ("refueling", "land", "surveillance", "loiter")


def seconds(milliseconds: str) -> pl.Expr:
    """A column of DWR's times in seconds, rounded so that 3,050 ms is exactly 3.05."""
    return (pl.col(milliseconds) / 1000).round(6)
