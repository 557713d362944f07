"""Link a table that spells an id 1.0, as pandas may, to one that spells it 1."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import polars as pl

from praxigram.readers.native.recognition import Candidate
from praxigram.readers.protocol import Reading
from praxigram.study.schema import RUN_KEYS
from praxigram.wording import quoted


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
