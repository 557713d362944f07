"""Put names from a table of the user's in place of pseudonyms."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from praxigram.errors import InputError
from praxigram.readers import pseudonyms
from praxigram.readers.dwr.operators import renumber_trials
from praxigram.readers.folder_names import stem
from praxigram.readers.protocol import Reading
from praxigram.readers.tabular import Table, read_table
from praxigram.study import Study
from praxigram.study.columns import plain_name
from praxigram.study.omission import Omission
from praxigram.study.schema import RUN_KEYS
from praxigram.wording import counted, quoted

_RUN_HEADERS = ("run", "simulation", "file")
_NAME = "__name"


@dataclass(frozen=True)
class _Layout:
    """The header that holds the names, and those that say whom they name, by native column."""

    name: str
    keys: Mapping[str, str]


def apply_names(reading: Reading, path: Path) -> Reading:
    """Rename operators throughout a reading.

    Parameters
    ----------
    reading
        The tables. DWR's runs must be in time order, as their reader leaves them, because
        their trials are numbered afresh.
    path
        A table keyed by run (`run`, `simulation` or `file`, then `operator` or `name`) or by
        pseudonym (`pseudonym` or `operator`, then `name`). Rows with no name change nothing.

    Raises
    ------
    InputError
        If the table lacks those columns, gives one run or pseudonym two names, or would make
        two runs indistinguishable.
    """
    table = read_table(path)
    layout = _find_layout(table, path)
    known = _known_runs(reading.tables)
    names = _load_names(table, layout, known)
    keys = list(layout.keys)
    _refuse_contradictions(names, keys, table)
    named = known.join(names.unique(keys).drop("row"), on=keys, how="left", maintain_order="left")
    _refuse_collisions(named, path)

    omissions = [*reading.omissions, *table.omissions]
    unused = names.join(known, on=keys, how="anti").sort("row")
    if unused.height:
        reason = f"it names no {' and '.join(keys)} of the input"
        rows = unused.select("row", _NAME, pl.col(keys[0]).fill_null("nobody")).rows()
        items = (f"{table.place(row)}, {quoted(name)} for {key}" for row, name, key in rows)
        omissions.append(Omission("row", reason, tuple(items), "unused_name"))
    tables = {
        title: _rename(
            frame, named, holds_operators=title == "runs" or "runs" not in reading.tables
        )
        for title, frame in reading.tables.items()
    }
    if "runs" in tables:
        tables["runs"] = renumber_trials(tables["runs"])
    given = counted(named[_NAME].drop_nulls().n_unique(), "operator")
    kept = named.filter(pl.col(_NAME).is_null())["operator"].drop_nulls().n_unique()
    note = f"{path.name} names {given}" + (f", and leaves {kept:,} as logged." if kept else ".")
    notes = (earlier.removesuffix(pseudonyms.HOW_TO_NAME) for earlier in reading.notes)
    return Reading(tables, tuple(omissions), (*notes, note))


def names_template(study: Study) -> pl.DataFrame | None:
    """A table for `--names` with the names left to fill in; None if nobody has a pseudonym.

    It has a row for each pseudonym, earliest first: `pseudonym`, `first_start` (UTC, and empty if
    the logs give no date), `first_run`, the number of `runs`, and `name`.
    """
    runs = study.runs.filter(pl.col("operator").str.contains(pseudonyms.PATTERN))
    if runs.is_empty():
        return None
    started = pl.col("started") if "started" in runs.columns else pl.lit(None)
    start = started.cast(pl.String).str.replace(r"T(\d\d:\d\d:\d\d)[.\d]*\+00:00$", " $1 UTC")
    return (
        runs.select("run", pseudonym="operator", start=start)
        .sort("start", nulls_last=True, maintain_order=True)
        .group_by("pseudonym", maintain_order=True)
        .agg(first_start=pl.col("start").first(), first_run=pl.col("run").first(), runs=pl.len())
        .with_columns(name=pl.lit(None, pl.String))
    )


def is_names_table(columns: Iterable[str]) -> bool:
    """Whether these columns can only be those of a table of names."""
    headers = set(map(plain_name, columns))
    others = headers - {"operator", "name", "simulation", "file"}
    return {"pseudonym", "name"} <= headers or (len(headers) > 1 and not others)


def _find_layout(table: Table, path: Path) -> _Layout:
    headers = {plain_name(header): header for header in table.frame.columns}
    run = next((headers[header] for header in _RUN_HEADERS if header in headers), None)
    # Of two such columns, the first holds the operator as read and the second the new name.
    people = [headers[header] for header in ("pseudonym", "operator", "name") if header in headers]
    keys = {"run": run} if run else {}
    if len(people) > 1:
        keys["operator"] = people[0]
    if not keys or not headers.keys() & {"operator", "name"}:
        raise InputError(
            f"{path.name} is not a table of names. Head its columns run and name, or pseudonym "
            "and name."
        )
    return _Layout(people[-1], keys)


def _identity(frame: pl.DataFrame) -> list[str]:
    return [key for key in RUN_KEYS if key in frame.columns]


def _known_runs(tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Every combination of run, operator and task in the tables."""
    columns = pl.DataFrame(schema=dict.fromkeys(RUN_KEYS, pl.String))
    parts = [
        frame.select(pl.col(_identity(frame)).cast(pl.String)).unique()
        for frame in tables.values()
        if _identity(frame)
    ]
    known = pl.concat([columns, *parts], how="diagonal").unique()
    # A table that gives only the run adds nothing to one that gives its operator too.
    described = pl.col("operator").is_not_null()
    return known.filter(described | ~described.any().over("run")).sort(pl.all())


def _load_names(table: Table, layout: _Layout, known: pl.DataFrame) -> pl.DataFrame:
    columns = {key: table.texts(header) for key, header in layout.keys.items()}
    if "run" in columns:
        runs = set(known["run"])
        matched = [cell and _match_run(cell, runs) for cell in columns["run"]]
        columns["run"] = pl.Series(matched, dtype=pl.String)
    # One name typed twice may differ in its spaces, or in how an accent is encoded.
    columns[_NAME] = table.texts(layout.name).str.normalize().str.replace_all(r"\s+", " ")
    return pl.DataFrame(columns).with_row_index("row").filter(pl.col(_NAME) != "")


def _match_run(cell: str, runs: set[str]) -> str:
    """Find the run that a cell means, be it an id, an ``ObjectID(...)`` or the path of a log."""
    if cell in runs:
        return cell
    *folders, file = cell.replace("\\", "/").split("/")
    parts = [*folders, stem(Path(file))]
    spellings = ["/".join(parts[start:]) for start in range(len(parts))]
    spellings.append(cell.lower().removeprefix("objectid(").strip("\"')"))
    return next((spelling for spelling in spellings if spelling in runs), cell)


def _refuse_contradictions(names: pl.DataFrame, keys: list[str], table: Table) -> None:
    distinct = names.drop_nulls(keys).unique([*keys, _NAME], keep="first", maintain_order=True)
    clashes = (
        distinct.group_by(keys, maintain_order=True).agg("row").filter(pl.col("row").list.len() > 1)
    )
    if clashes.height:
        first, second, *_ = clashes["row"][0]
        raise InputError(
            f"{table.place(first)} and {table.place(second)} give the same {keys[0]} different "
            "names. Keep one of them."
        )


def _refuse_collisions(named: pl.DataFrame, path: Path) -> None:
    """A run id is unique only within its operator and task, so renaming could merge two runs."""
    renamed = named.drop_nulls("run").select("run", "task", pl.coalesce(_NAME, "operator"))
    clashes = renamed.filter(renamed.is_duplicated())
    if clashes.height:
        raise InputError(
            f"{path.name} gives one name to two operators who both have a run "
            f"{quoted(clashes['run'][0])}. Name them apart, or give their runs different ids."
        )


def _rename(frame: pl.DataFrame, named: pl.DataFrame, *, holds_operators: bool) -> pl.DataFrame:
    keys = [column for column in ("run", "operator") if column in frame.columns]
    if "operator" not in keys and not (keys and holds_operators):
        return frame
    # A table without runs can follow only those operators who have one name in all their runs.
    if "run" not in keys:
        has_run = pl.col("run").is_not_null()
        named = named.filter(has_run | ~has_run.any().over("operator"))
    lookup = named.select(*keys, _NAME).unique()
    lookup = lookup.filter(pl.len().over(keys) == 1)
    joined = frame.with_columns(pl.col(keys).cast(pl.String)).join(
        lookup, on=keys, how="left", nulls_equal=True, maintain_order="left"
    )
    if joined[_NAME].is_null().all():
        return frame
    return joined.with_columns(operator=pl.coalesce(_NAME, *({"operator"} & {*keys}))).drop(_NAME)
