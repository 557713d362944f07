"""What the ways of measuring runs for profiles share."""

from collections.abc import Iterable

import polars as pl

from praxigram.study import RUN_KEYS, Study
from praxigram.study.columns import plain_name

FEWEST_RUNS = 12
"""With fewer, `analyze` does not look for profiles in scores or skill features."""


def holds_logs(study: Study) -> bool:
    """Logs in which nothing happened are still logs: their runs table holds only ingredients."""
    return study.has("events") or ("events" in study.tables and "log_format" in study.runs.columns)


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
