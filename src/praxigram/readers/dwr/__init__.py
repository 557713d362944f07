"""Logs of the Drone Watch And Rescue simulator (DWR), as `mongoexport` writes them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.dwr.export import load_export, uses
from praxigram.readers.dwr.missions import match_missions
from praxigram.readers.dwr.operators import identify_operators, number_trials
from praxigram.readers.dwr.records import mask_addresses, sort_files
from praxigram.readers.dwr.tables import follow_fleet, measure_outcomes, replay_events
from praxigram.readers.protocol import Reading, ReadOptions

__all__ = ["claim", "read", "uses"]


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out exported DWR collections, and the mission files that come with them."""
    claimed = {path for paths in sort_files(files).values() for path in paths}
    return [path for path in files if path in claimed]


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Turn one or more DWR exports into `runs`, in time order, `events` and `tracks`.

    Times are seconds of play, but of the mission in `tracks`, and fuel is in litres. What the
    export does not tell is null, and a note says why. No network address appears in the result
    or in an error.
    """
    try:
        reading = _read_exports(files, options)
    except InputError as error:
        # A message about a damaged row may quote it, and so may the error that caused it.
        raise InputError(mask_addresses(str(error))) from None
    omissions = tuple(
        replace(
            omission,
            reason=mask_addresses(omission.reason),
            items=tuple(map(mask_addresses, omission.items)),
        )
        for omission in reading.omissions
    )
    return Reading(reading.tables, omissions, tuple(map(mask_addresses, reading.notes)))


def _read_exports(files: Sequence[Path], options: ReadOptions) -> Reading:
    kinds = sort_files(files)
    export = load_export(kinds)
    runs, operator_notes = identify_operators(export.simulations)
    missions, mission_notes = match_missions(export, kinds["mission"], options)
    outcomes, outcome_notes = measure_outcomes(export, missions)
    events, event_notes = replay_events(export.snapshots)
    started = pl.from_epoch("started", "ms").dt.strftime("%Y-%m-%dT%H:%M:%S+00:00")
    runs = (
        runs.select("run", "operator", "task", trial=number_trials(), started=started)
        .join(outcomes, on="run", how="left", maintain_order="left")
        .with_columns(log_format=pl.lit("dwr"))
    )
    notes = (*export.notes, *operator_notes, *mission_notes, *outcome_notes, *event_notes)
    fleet, fleet_notes = follow_fleet(export)
    tables = {"runs": runs, "events": events, **fleet}
    return Reading(tables, export.omissions, (*notes, *fleet_notes))
