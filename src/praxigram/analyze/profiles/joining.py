"""Join what an analysis measured to the rest of the runs table."""

from collections.abc import Iterable

import polars as pl

from praxigram.study import RUN_KEYS, Study
from praxigram.study.columns import plain_name

FEWEST_RUNS = 12
"""With fewer, `analyze` does not look for profiles in scores or skill features."""


def with_run_columns(
    table: pl.DataFrame, study: Study, wanted: Iterable[str] | None = None
) -> pl.DataFrame:
    """`table`, with the wanted columns of the runs table that it lacks. By default, all."""
    runs = study.runs
    lacking = set(map(plain_name, runs.columns if wanted is None else wanted))
    lacking -= set(map(plain_name, table.columns))
    if not (others := [name for name in runs.columns if plain_name(name) in lacking]):
        return table
    return table.join(
        runs[[*RUN_KEYS, *others]], on=RUN_KEYS, how="left", nulls_equal=True, maintain_order="left"
    )
