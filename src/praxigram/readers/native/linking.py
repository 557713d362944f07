"""Bring the tables of one input into agreement: ids spelled 1.0 and 1, and times of day."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.merge import stack
from praxigram.readers.native.recognition import Candidate
from praxigram.readers.protocol import Reading
from praxigram.readers.tabular.times import TICKS, tick_digits, written_parts
from praxigram.study.origin import FILE, LINE, places, with_clock
from praxigram.study.schema import RUN_KEYS
from praxigram.wording import listed, quoted

_MOMENTS = {
    "events": ("time",),
    "steps": ("start", "end"),
    "signals": ("time",),
    "tracker_events": ("start", "end"),
    "tracks": ("time",),
}
_HOUR, _DAY = 3_600, 86_400


def link_whole_numbers(
    chosen: Mapping[str, Sequence[Candidate]], logs: Reading
) -> dict[str, list[Candidate]]:
    """Respell a run, operator or task 1.0 as 1 where another table has it so, with a note.

    An id may be a version, so it stays as typed otherwise, and if any table has both spellings.
    """
    parts = [(name, item) for name, items in chosen.items() for item in items]
    groups = [_group(name, item) for name, item in parts]
    items = [item for _, item in parts]
    if len(set(groups)) + len(logs.tables) > 1:
        natives = [item.natives(name) for name, item in parts]
        for key in RUN_KEYS:
            columns = {at: names[key] for at, names in enumerate(natives) if key in names}
            if not any(_has_point(items[at].table.frame[name]) for at, name in columns.items()):
                continue
            ids: dict[Hashable, set[str]] = defaultdict(set)
            for at, name in columns.items():
                ids[groups[at]].update(items[at].table.texts(name).unique().drop_nulls())
            for frame in (frame for frame in logs.tables.values() if key in frame):
                ids[None].update(frame[key].unique().drop_nulls())
            spellings = _spellings(list(ids.values()))
            for at, name in columns.items():
                items[at] = _respelled(items[at], name, key, spellings)
    linked = defaultdict(list)
    for (name, _), item in zip(parts, items, strict=True):
        linked[name].append(item)
    return dict(linked)


def _group(name: str, item: Candidate) -> Hashable:
    """Files of one table are stacked, not linked, except tables of runs with other columns."""
    return frozenset(item.table.frame.columns) if name == "runs" else name


def _has_point(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and cells.str.ends_with(".0").any()


def _spellings(tables: Sequence[set[str]]) -> dict[str, str]:
    known = set[str]().union(*tables)
    return {
        typed: whole
        for whole in known
        if whole.isdecimal()
        and (typed := f"{whole}.0") in known
        and not any(typed in ids and whole in ids for ids in tables)
    }


def _respelled(item: Candidate, column: str, key: str, spellings: dict[str, str]) -> Candidate:
    table = item.table
    cells = table.texts(column)
    changed = cells.filter(cells.is_in(pl.Series(list(spellings), dtype=pl.String).implode()))
    if changed.is_empty():
        return item
    note = (
        f"In {table.name}, {key}s such as {quoted(changed[0])} are read as "
        f"{quoted(spellings[changed[0]])} where another table spells them so."
    )
    frame = table.frame.with_columns(cells.replace(spellings))
    return replace(item, table=replace(table, frame=frame, notes=(*table.notes, note)))


def from_run_starts(
    reading: Reading, chosen: Mapping[str, Sequence[Candidate]], logs: Reading
) -> Reading:
    """Count times of day from each run's earliest, in all tables alike.

    Times written with colons are times of day if most runs have none in their first hour, and so
    are ticks since 1970.
    """
    columns = list(_time_columns(chosen))
    written = {name: file for name, file, is_written in columns if is_written}
    if not written:
        return reading
    frames = {name: reading.tables[name] for name in written}
    frames |= {name: with_clock(frames[name]) for name in frames.keys() & {"tracks"}}
    starts, counted_on = since_run_starts(list(frames.values()), [_MOMENTS[n] for n in frames])
    counted = [file for _, file, is_written in columns if not is_written]
    late = (~starts.cast(pl.Float64).is_between(0, _HOUR, closed="left")).mean()
    if not isinstance(late, float) or late <= 0.5:
        return reading
    if counted or "signals" in logs.tables:
        raise InputError(
            f"{listed(written.values())} gives times of day, which cannot be set against the "
            f"seconds in {listed(dict.fromkeys(counted)) or 'the recordings'}. Count every time "
            "from the start of its run."
        )
    tables = {**reading.tables, **dict(zip(frames, counted_on, strict=True))}
    note = f"The times of day in {listed(written.values())} are counted from each run's earliest."
    return replace(reading, tables=tables, notes=(*reading.notes, *_tick_notes(chosen), note))


def since_run_starts(
    frames: Sequence[pl.DataFrame], moments: Sequence[Sequence[str]]
) -> tuple[pl.Series, list[pl.DataFrame]]:
    """Each run's earliest time in any frame, and the frames with `moments` counted from it."""
    keys = [key for key in RUN_KEYS if all(key in frame.columns for frame in frames)]
    run = pl.struct(pl.repeat(0, pl.len()).alias("all"), *keys).alias("run")
    present = [[name for name in own if name in f] for f, own in zip(frames, moments, strict=True)]
    pairs = list(zip(frames, present, strict=True))
    times = stack([f.select(run, FILE, LINE, time=name) for f, names in pairs for name in names])
    _refuse_midnight(times.cast({"time": pl.Float64}))
    starts = times.group_by("run").agg(pl.col("time").min())
    counted = []
    for frame, names in pairs:
        start = frame.select(run).join(starts, on="run", how="left", maintain_order="left")["time"]
        counted.append(frame.with_columns(_since(frame[name], start) for name in names))
    return starts["time"], counted


def _since(times: pl.Series, start: pl.Series) -> pl.Series:
    if times.dtype == start.dtype == pl.Decimal:
        return (times - start).cast(pl.Float64)
    return (times.cast(pl.Float64) - start.cast(pl.Float64)).round(6)


def _tick_notes(chosen: Mapping[str, Sequence[Candidate]]) -> Iterator[str]:
    for name, item, column in _columns_of_moments(chosen):
        if digits := tick_digits(item.table, column):
            said = f"{quoted(column)} in {item.table.name} counts {TICKS[digits]} since 1970"
            length = item.natives(name).get("duration", "")
            if length.lower() == "duration" and not written_parts(item.table, length).any():
                raise InputError(
                    f"{said}, so {quoted(length)} may not be in seconds either. Give it in "
                    f"seconds, and head it {quoted(length + ' (s)')}."
                )
            yield f"{said}."


def _columns_of_moments(
    chosen: Mapping[str, Sequence[Candidate]],
) -> Iterator[tuple[str, Candidate, str]]:
    for name, moments in _MOMENTS.items():
        for item in chosen.get(name, ()):
            yield from ((name, item, own) for n, own in item.natives(name).items() if n in moments)


def _time_columns(
    chosen: Mapping[str, Sequence[Candidate]],
) -> Iterator[tuple[str, str, bool]]:
    """The table and file of each column of times, and whether a clock wrote them."""
    for name, item, column in _columns_of_moments(chosen):
        table = item.table
        clock = written_parts(table, column) | bool(tick_digits(table, column))
        for part in table.sums(table.frame[column].is_not_null()).nonzero()[0]:
            yield name, table.parts[part].name, bool(clock[part])


def _refuse_midnight(moments: pl.DataFrame) -> None:
    time = pl.col("time")
    wrapped = moments.filter(
        ((time.min() >= 0) & (time.max() < _DAY) & (time.sort().diff().max() > _DAY / 2)).over(
            "run"
        )
    )
    if wrapped.height:
        raise InputError(
            f"{places(wrapped.head(1), 'events')[0]}: this run seems to go past midnight. Write "
            "its times with their dates, like 2025-03-01 23:59:30."
        )
