"""Tying the user's own steps to the recordings."""

from dataclasses import replace

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.protocol import Reading
from praxigram.study.origin import FILE
from praxigram.study.schema import RUN_KEYS
from praxigram.wording import listed, quoted

_RUN = pl.col("run")


def join_steps(logs: Reading, own: Reading) -> tuple[Reading, Reading]:
    """Make the recordings among `logs` and the user's tables agree on runs and operators.

    Raises
    ------
    InputError
        If the user's steps belong to no recording, nor to any other signals or log.
    """
    runs = logs.tables.get("runs")
    if runs is None or "gaze_space" not in runs.columns:
        return logs, own
    if "steps" in own.tables:
        logs, own = _match(logs, own, runs.drop_nulls("gaze_space")["run"].to_list())
    named = [
        run
        for frame in own.tables.values()
        if {"run", "operator"} <= set(frame.columns)
        for run in frame.drop_nulls("operator")["run"].unique().drop_nulls()
    ]
    # One run under two operators would be two runs, so the user's name replaces the export's.
    renamed = _RUN.is_in(pl.Series(named, dtype=pl.String).implode())
    operator = pl.when(~renamed | pl.col("gaze_space").is_null()).then("operator")
    tables = {**logs.tables, "runs": logs.tables["runs"].with_columns(operator)}
    return replace(logs, tables=tables), own


def _match(logs: Reading, own: Reading, recorded: list[str]) -> tuple[Reading, Reading]:
    steps = own.tables["steps"].drop_nulls("run")
    given = steps["run"].unique(maintain_order=True).to_list()
    known = _ids(logs, "runs") | _ids(own, "signals")
    strays = [run for run in given if run not in known]
    ids = listed(map(quoted, recorded), most=20)
    notes = []
    if strays and len(recorded) == steps.n_unique([k for k in RUN_KEYS if k in steps.columns]) == 1:
        notes.append(f"The steps of run {quoted(given[0])} are joined to the one recording, {ids}.")
        # Keep whichever id the user's table of runs has.
        if recorded[0] in _ids(own, "runs"):
            own = _renamed(own, given[0], recorded[0])
        else:
            logs = _renamed(logs, recorded[0], given[0])
    elif strays:
        problem = f"no recording has the id {listed(map(quoted, strays), last='or')}"
        if strays == given:
            raise InputError(
                f"{steps[FILE][0]}: {problem}. In its run column, use the recordings' ids: {ids}."
            )
        notes.append(f"Some steps have no gaze: {problem}. The recordings' ids are {ids}.")
    if "steps" in logs.tables:
        notes.append("The table of steps is used in place of the steps marked in the recordings.")
    tables = {name: frame for name, frame in logs.tables.items() if name != "steps"}
    return replace(logs, tables=tables, notes=(*logs.notes, *notes)), own


def _ids(reading: Reading, table: str) -> set[str]:
    return set(reading.tables[table]["run"].unique()) if table in reading.tables else set()


def _renamed(reading: Reading, old: str, new: str) -> Reading:
    tables = {
        name: frame.with_columns(_RUN.replace(old, new)) if "run" in frame.columns else frame
        for name, frame in reading.tables.items()
    }
    return replace(reading, tables=tables)
