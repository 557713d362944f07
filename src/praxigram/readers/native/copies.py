"""Tell a run's events that were pasted or exported twice from events that merely coincide."""

import numpy as np
import polars as pl

from praxigram.readers.protocol import Reading
from praxigram.study.omission import Omission
from praxigram.study.origin import FILE, LINE, places
from praxigram.study.schema import RUN_KEYS
from praxigram.wording import counted


def count_copies_once(events: pl.DataFrame) -> Reading:
    """Leave out the further copies of a run all of whose events repeat.

    Other equal rows stay, with a note: two clicks can fall in one tick of the clock.
    """
    suspect = _may_repeat(events.drop(FILE, LINE))
    if not suspect.any():
        return Reading({"events": events})
    rows = events.filter(suspect)
    repeat = ~rows.select(pl.struct(pl.exclude(FILE, LINE)).is_first_distinct()).to_series()
    whole = _in_wholly_suspect_runs(events, suspect)
    surplus = pl.repeat(False, rows.height, eager=True)
    surplus.scatter(whole, _surplus(rows[whole].drop(FILE, LINE)))

    twins = rows.filter(repeat & ~surplus)
    notes = tuple(
        f"Each repeat of an earlier row counts as a separate event: {counted(twins.height, 'row')}"
        f", from {first}. Remove any that are copies."
        for first in places(twins.head(1), "events")
    )
    if not surplus.any():
        return Reading({"events": events}, (), notes)
    copies = places(rows.filter(surplus), "events")
    kept = pl.repeat(True, events.height, eager=True).scatter(suspect.arg_true(), ~surplus)
    omission = Omission("row", "part of a second copy of its run", copies, "duplicate")
    return Reading({"events": events.filter(kept)}, (omission,), notes)


def _may_repeat(cells: pl.DataFrame) -> pl.Series:
    """Which rows share their hash with another. Only these few need comparing cell by cell."""
    hashes = cells.hash_rows()
    ordered = np.sort(hashes.to_numpy())
    shared = np.extract(ordered[1:] == ordered[:-1], ordered[1:])
    return hashes.is_in(pl.Series(shared).implode())


def _in_wholly_suspect_runs(events: pl.DataFrame, suspect: pl.Series) -> pl.Series:
    """The positions, among the suspect rows, of those whose run has no other rows."""
    keys = events.select(key for key in RUN_KEYS if key in events.columns)
    rows = keys.filter(suspect)
    nearby = keys["run"].is_in(rows["run"].unique().implode(), nulls_equal=True)
    cleared = keys.filter(nearby & ~suspect).lazy().unique()
    whole = rows.lazy().with_row_index().join(cleared, keys.columns, "anti", nulls_equal=True)
    return whole.collect(engine="streaming")["index"].sort()


def _surplus(cells: pl.DataFrame) -> pl.Series:
    """Which rows belong to a further copy of their run."""
    run = [key for key in RUN_KEYS if key in cells.columns]
    size, nth, fewest = pl.col("size"), pl.col("nth"), pl.col("size").min().over(run)
    rows = cells.select(
        *run,
        "time",
        size=pl.len().over(cells.columns),
        nth=pl.int_range(pl.len()).over(cells.columns),
    ).with_columns(fewest=fewest, spread=pl.col("time").n_unique().over(run) > 1)
    copied = (size % pl.col("fewest") == 0).all().over(run) & pl.col("spread")
    return rows.select(copied & (nth >= size // pl.col("fewest"))).to_series()
