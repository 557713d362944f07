"""Where a row came from, so that a message can point at it.

A reader may add the columns below to any table. The Study removes them after its checks.
"""

import polars as pl

FILE = "__file__"
"""The name of the row's file."""

LINE = "__line__"
"""The row's line in that file, from 1."""

CLOCK = "__clock__"
"""In tracks, the time as it was written: seconds since 1970, or since midnight."""


def with_clock(tracks: pl.DataFrame) -> pl.DataFrame:
    """Keep times of day, before they are counted from the start of their run."""
    return tracks.with_columns(pl.col("time").cast(pl.Float64).alias(CLOCK))


def with_origin(frame: pl.DataFrame) -> pl.DataFrame:
    """Give rows that came from no file their position in the table."""
    if LINE in frame.columns and FILE in frame.columns:
        return frame
    return frame.with_columns(
        pl.lit(None, pl.String).alias(FILE), pl.int_range(1, pl.len() + 1).alias(LINE)
    )


def places(rows: pl.DataFrame, table: str) -> tuple[str, ...]:
    """Name each row as the user would look for it: "runs.csv, line 12"."""
    in_file = pl.format("{}, line {}", pl.col(FILE).cast(pl.String), LINE)
    in_frame = pl.lit(f"the {table} table") + pl.format(", row {}", LINE).fill_null("")
    return tuple(rows.select(pl.coalesce(in_file, in_frame)).to_series())


def source_name(frame: pl.DataFrame, table: str) -> str:
    """Name a whole table by its first file."""
    file = frame[FILE][0] if FILE in frame.columns and frame.height else None
    return str(file or f"the {table} table")
