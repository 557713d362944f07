"""Tell a run's events that were pasted or exported twice from events that merely coincide."""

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
    cells = events.drop(FILE, LINE)
    if cells.hash_rows().n_unique() == cells.height:
        return Reading({"events": events})
    run = [key for key in RUN_KEYS if key in cells.columns]
    size, nth, fewest = pl.col("size"), pl.col("nth"), pl.col("size").min().over(run)
    rows = cells.select(
        *run,
        "time",
        size=pl.len().over(cells.columns),
        nth=pl.int_range(pl.len()).over(cells.columns),
    ).with_columns(fewest=fewest, spread=pl.col("time").n_unique().over(run) > 1)
    copied = (size % pl.col("fewest") == 0).all().over(run) & pl.col("spread")
    surplus = rows.select(copied & (nth >= size // pl.col("fewest"))).to_series()

    copies = places(events.filter(surplus), "events")
    omissions = (Omission("row", "part of a second copy of its run", copies),) if copies else ()
    twins = events.filter(~surplus & (rows["nth"] > 0))
    notes = tuple(
        f"Each repeat of an earlier row counts as a separate event: {counted(twins.height, 'row')}"
        f", from {first}. Remove any that are copies."
        for first in places(twins.head(1), "events")
    )
    return Reading({"events": events.filter(~surplus)}, omissions, notes)
