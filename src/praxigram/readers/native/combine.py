"""Make one native table of all the files that hold a part of it."""

from collections.abc import Sequence

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.merge import join_runs, stack
from praxigram.readers.native.recognition import Candidate
from praxigram.readers.native.typed import typed
from praxigram.readers.protocol import Reading
from praxigram.study.checks import check_table
from praxigram.study.columns import is_id_name
from praxigram.study.omission import Omission
from praxigram.study.origin import FILE, LINE
from praxigram.study.schema import RUN_KEYS, Schema
from praxigram.wording import quoted


def combine(candidates: Sequence[Candidate], schema: Schema) -> Reading:
    """Type each part and stack them. Runs tables that add columns to each other are joined."""
    parts: dict[Candidate, pl.DataFrame] = {}
    omissions: list[Omission] = []
    notes: list[str] = []
    for item in candidates:
        twin = next((other for other in parts if _is_copy(item, other)), None)
        if twin is not None:
            omissions.append(Omission("file", f"a copy of {twin.table.name}", (item.table.name,)))
            continue
        parts[item], remarks = _native_frame(item, schema, several=len(candidates) > 1)
        omissions += item.table.omissions
        notes += remarks
    if not any(frame.height for frame in parts.values()):
        name = candidates[0].table.name
        raise InputError(f"{name} has a header but no rows. Check that it was saved in full.")
    if schema.name == "runs":
        frame = _join_or_stack(list(parts.values()), schema, omissions)
    else:
        _refuse_shared_runs(parts)
        frame = stack(list(parts.values()))
    return Reading({schema.name: frame}, tuple(omissions), tuple(notes))


def _is_copy(item: Candidate, other: Candidate) -> bool:
    frame, earlier = item.table.frame, other.table.frame
    return frame.shape == earlier.shape and frame.equals(earlier)


def _native_frame(
    item: Candidate, schema: Schema, *, several: bool
) -> tuple[pl.DataFrame, list[str]]:
    table, match = item.table, item.match(schema)
    names = {name: match.renames.get(name, name) for name in table.frame.columns}
    notes = [*table.notes, *match.notes]
    if len({*names.values(), FILE, LINE}) < len(names) + 2:
        raise InputError(f"{table.name} has two columns that would take one name. Rename one.")
    if schema.name == "runs" and "run" not in names.values():
        notes.append(_choose_run_column(item, names))
    elif schema.missing(set(names.values())):
        # Checked file by file, because stacking would fill the missing column with empty cells.
        check_table(pl.DataFrame({**dict.fromkeys(names.values()), FILE: table.name}), schema)
    native = {column.name: column for column in schema.columns}
    frame = pl.DataFrame(
        [typed(table, old, native.get(new)).alias(new) for old, new in names.items()]
    )
    if schema.name == "runs" and "run" not in frame.columns:
        number = pl.int_range(1, pl.len() + 1).cast(pl.String)
        frame = frame.with_columns(run=pl.lit(f"{table.name} ") + number if several else number)
    origin = pl.lit(table.name, pl.Categorical).alias(FILE), table.lines.alias(LINE)
    return frame.with_columns(origin), notes


def _choose_run_column(item: Candidate, names: dict[str, str]) -> str:
    """Let a column that identifies the rows be the run, if there is one. Gives the note on it."""
    table = item.table
    for old, new in names.items():
        if is_id_name(new):
            ids = table.texts(old)
            distinct = ids.n_unique()
            if not ids.has_nulls() and (distinct == len(ids) or distinct == table.frame.n_unique()):
                names[old] = "run"
                return f"{table.name} has no run column, so {quoted(old)} names its runs."
    return f"{table.name} has no run column, so its runs are numbered by row, from 1."


def _join_or_stack(
    frames: Sequence[pl.DataFrame], schema: Schema, omissions: list[Omission]
) -> pl.DataFrame:
    alike: dict[frozenset[str], list[pl.DataFrame]] = {}
    for frame in frames:
        alike.setdefault(frozenset(frame.columns), []).append(frame)
    runs, *others = map(stack, alike.values())
    for other in others:
        shared = set(runs.columns) & set(other.columns) - {FILE, LINE}
        keys = [key for key in RUN_KEYS if key in shared]
        if shared == set(keys) and not runs.select(keys).is_duplicated().any():
            checked = check_table(other, schema)
            omissions += checked.omissions
            runs = join_runs(runs, checked.frame, keys)
        else:
            runs = stack([runs, other])
    return runs


def _refuse_shared_runs(parts: dict[Candidate, pl.DataFrame]) -> None:
    """Files of one name that share a run are two copies, or two runs under one id."""
    if len(parts) < 2:
        return
    first_seen: dict[tuple[object, ...], Candidate] = {}
    for item, frame in parts.items():
        if "run" not in frame.columns:
            continue
        keys = (key if key in frame.columns else pl.lit(None).alias(key) for key in RUN_KEYS)
        for run in frame.select(keys).drop_nulls("run").unique(maintain_order=True).rows():
            other = first_seen.setdefault((item.stem.casefold(), *run), item)
            if other is not item:
                raise InputError(
                    f"{other.table.name} and {item.table.name} both have a run {quoted(run[0])}. "
                    "If these are two runs, give each its own id or add an operator column. "
                    "If they are one, remove a file or join the two."
                )
