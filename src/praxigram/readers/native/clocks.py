"""Turn times of day into seconds from the start of each run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.native.recognition import Candidate
from praxigram.readers.protocol import Reading
from praxigram.readers.tabular.times import is_written_time
from praxigram.study.origin import FILE, LINE, places
from praxigram.study.schema import RUN_KEYS
from praxigram.wording import listed

_MOMENTS = {
    "events": ("time",),
    "steps": ("start", "end"),
    "signals": ("time",),
    "tracks": ("time",),
}
_HOUR, _DAY = 3_600, 86_400
_START = "__start__"


def from_run_starts(
    reading: Reading, chosen: Mapping[str, Sequence[Candidate]], logs: Reading
) -> Reading:
    """Count times of day from each run's earliest, in all tables alike.

    Times written with colons are times of day if most runs have none in their first hour.
    """
    columns = list(_time_columns(chosen))
    written = {name: item.table.name for name, item, is_written in columns if is_written}
    if not written:
        return reading
    frames = {name: reading.tables[name] for name in written}
    keys = [key for key in RUN_KEYS if all(key in frame.columns for frame in frames.values())]
    run = pl.struct(pl.lit(0).alias("all"), *keys).alias("run")
    moments = pl.concat(
        frame.select(run, FILE, LINE, time=column)
        for name, frame in frames.items()
        for column in _MOMENTS[name]
        if column in frame.columns
    )
    _refuse_midnight(moments)
    starts = moments.group_by("run").agg(pl.col("time").min().alias(_START))
    counted = [item.table.name for _, item, is_written in columns if not is_written]
    late = (starts[_START] >= _HOUR).mean()
    if not isinstance(late, float) or late <= 0.5:
        return reading
    if counted or "signals" in logs.tables:
        raise InputError(
            f"{listed(written.values())} gives times of day, which cannot be set against the "
            f"seconds in {listed(dict.fromkeys(counted)) or 'the recordings'}. Count every time "
            "from the start of its run."
        )
    tables = dict(reading.tables)
    for name, frame in frames.items():
        start = frame.select(run).join(starts, on="run", how="left", maintain_order="left")[_START]
        present = (column for column in _MOMENTS[name] if column in frame.columns)
        tables[name] = frame.with_columns((pl.col(column) - start).round(6) for column in present)
    note = f"The times of day in {listed(written.values())} are counted from each run's earliest."
    return replace(reading, tables=tables, notes=(*reading.notes, note))


def _time_columns(
    chosen: Mapping[str, Sequence[Candidate]],
) -> Iterator[tuple[str, Candidate, bool]]:
    for name, moments in _MOMENTS.items():
        for item in chosen.get(name, ()):
            for native, column in item.natives(name).items():
                if native in moments and item.table.frame[column].count():
                    yield name, item, is_written_time(item.table, column)


def _refuse_midnight(moments: pl.DataFrame) -> None:
    time = pl.col("time")
    wrapped = moments.filter(
        ((time.max() < _DAY) & (time.sort().diff().max() > _DAY / 2)).over("run")
    )
    if wrapped.height:
        raise InputError(
            f"{places(wrapped.head(1), 'events')[0]}: this run seems to go past midnight. Write "
            "its times with their dates, like 2025-03-01 23:59:30."
        )
