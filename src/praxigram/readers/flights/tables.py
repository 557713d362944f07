"""From UAV flights to native tables, alike for journals and for simulated classes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from praxigram.readers.flights.lines import Fix, State

EventRow = tuple[float, str, int, str, str]
"""Time, kind, speed, mode and label."""

_STUDY_KINDS = ("interaction", "waypoint", "alert")
_TEXT, _NUMBER = pl.String(), pl.Float64()
_EVENTS = pl.Schema(
    {"run": _TEXT, "time": _NUMBER, "kind": _TEXT, "speed": _NUMBER, "mode": _TEXT, "label": _TEXT}
)
_FIXES = pl.Schema({"run": _TEXT, "time": _NUMBER, "id": _TEXT, "x": _NUMBER, "y": _NUMBER})


def totals(first: State, last: State, duration: float) -> dict[str, Any]:
    """The columns of `runs` that Score and Consumption need."""
    return {
        "duration": duration,
        "targets": len(first.found),
        "targets_detected": sum(last.found),
        "vehicles": len(first.uavs),
        "vehicles_lost": len(first.uavs) - len(last.uavs),
        "fuel_start": float(first.fuel),
        "fuel_end": float(last.fuel),
    }


def flight_tables(
    flights: Iterable[tuple[Mapping[str, Any], Sequence[EventRow], Sequence[Fix]]],
) -> dict[str, pl.DataFrame]:
    """Make `runs`, `events` and `tracks` from each flight's row of `runs`, events and fixes."""
    runs, events, fixes = [], [], []
    for row, own_events, own_fixes in flights:
        runs.append(row)
        events += [(row["run"], *event) for event in own_events if event[1] in _STUDY_KINDS]
        fixes += [(row["run"], *fix) for fix in own_fixes]
    tables = {"runs": pl.DataFrame(runs), "events": pl.DataFrame(events, _EVENTS, orient="row")}
    if fixes:
        tracks = pl.DataFrame(fixes, _FIXES, orient="row")
        tables["tracks"] = tracks.with_columns(pl.col("x", "y").round(2), role=pl.lit("uav"))
    return tables
