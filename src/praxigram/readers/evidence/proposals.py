"""The likeliest source for some files, from the evidence of their rows."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from praxigram.readers.accounts import Account
from praxigram.readers.evidence.survey import Layout, layout_of, numeric_columns, who_columns
from praxigram.readers.native.recognition import Candidate
from praxigram.readers.study_file.drafts import Draft, first_names
from praxigram.readers.study_file.fields import exploded, stacks
from praxigram.readers.tabular import Table
from praxigram.study.columns import is_id_name, plain_name
from praxigram.study.schema import SCHEMAS
from praxigram.wording import listed

_TABLES = {"samples": "signals"}
_SIGNALS = set(SCHEMAS["signals"].names("number")) - {"time"}
_MOST_MEASURED = 6
_OCCASION = re.compile(r"(?i)(.*?[\s_.-]?)(\d{1,3}|pre|post|before|after|baseline|retention)")


def draft_of(stack: Table, layout: Layout, paths: Sequence[str], first: Candidate) -> Draft:
    """The likeliest source for files whose rows are no runs."""
    if layout.rows == "records":
        return _draft_of_records(stack, layout, paths, first)
    table = _TABLES.get(layout.rows, layout.rows)
    columns: dict[str, Any] = dict(layout.columns)
    plain = {plain_name(name): name for name in stack.frame.columns}
    if table == "signals" and {"x", "y"} <= plain.keys() and not _SIGNALS & plain.keys():
        ids = [
            own for name, own in plain.items() if is_id_name(name) and own not in columns.values()
        ]
        if ids or len(paths) > 1:
            table, columns = "tracks", columns | ({"id": ids[0]} if ids else {})
    moment = "start" if table == "steps" else "time"
    if layout.date and moment in columns:
        columns[moment] = [layout.date, columns[moment]]
    for needed in {
        "events": ("time", "label"),
        "steps": ("step",),
        "signals": ("time",),
        "tracks": ("time",),
    }.get(table, ()):
        columns.setdefault(needed, "NAME")
    keys: dict[str, Any] = {"table": table, "columns": columns}
    keys |= {"sheet": stack.sheet} if stack.sheet and not first.alone else {}
    optional: dict[str, Any] = {}
    remarks = {"constants": "the same for all these files"}
    if layout.unit or layout.form:
        times = (name for name in (moment, "end") if name in columns)
        keys["units"] = dict.fromkeys(times, layout.unit or layout.form)
        remarks["units"] = "a guess from the values"
    elif moment in columns and not layout.has_unit:
        optional["units"], remarks["units"] = {moment: "ms"}, "if the times are not seconds"
    if layout.marker:
        keys["pair"] = dict(zip(("column", "start", "stop"), layout.marker, strict=True))
    optional["constants"] = {"task": "NAME"}
    numbers = numeric_columns(
        stack, [*layout.columns.values(), *(plain.get(n, "") for n in ("x", "y"))]
    )
    measures = {}
    if table == "signals" and not _SIGNALS & plain.keys():
        measures = {f"mean_{plain_name(name)}": {"mean": name} for name in numbers[:_MOST_MEASURED]}
        measures = measures or {"samples": {"count": "*"}}
    about = f"The rows look like {layout.rows}, and not like runs: {layout.why}."
    if layout.doubts:
        about += f" The columns do not settle {listed(layout.doubts, last='or')}."
    names = first_names(stack.frame, layout.columns.get("label") or layout.columns.get("step"))
    offered = [name for name in numbers if f"mean_{plain_name(name)}" not in measures]
    return Draft(keys, paths, about, remarks, optional, names, measures, offered)


def _draft_of_records(
    stack: Table, layout: Layout, paths: Sequence[str], first: Candidate
) -> Draft:
    path = layout.columns["rows"]
    opened = (exploded(part, path) for part in stack.parts[:50])
    rows = next(iter(stacks(part for part in opened if part and part.frame.height)), None)
    inner = layout_of(rows, {}) if rows else None
    about = f"Each file is one record, and no table of runs: {layout.why}."
    if rows is None or inner is None or inner.rows == "records":
        return Draft({"rows": path, "table": "runs"}, paths, about, {"rows": "each item is a row"})
    draft = draft_of(rows, inner, paths, first)
    about += draft.about.replace("The rows", " Its items", 1)
    return replace(draft, keys={"rows": path, **draft.keys}, about=about)


def with_draft(account: Account, paths: Sequence[str]) -> Account:
    """The account of a native table, with a source that says the same or a little more."""
    if account.table is None or account.draft or account.sample.is_empty():
        return account
    table = Table(Path(), "", account.sample, pl.int_range(account.sample.height, eager=True))
    native = {column.name for column in SCHEMAS[account.table].columns}
    columns = {new: own for own, new in account.columns.items() if new in native}
    keys: dict[str, Any] = {"table": account.table, "columns": columns}
    optional, remarks, about = {}, {}, f"A table of {account.table}, which needs no source."
    if account.table == "runs":
        free = {k: own for k, own in who_columns(table).items() if k not in columns and k != "run"}
        free = {k: own for k, own in free.items() if own not in columns.values()}
        keys["columns"] = columns | free
        about = "A table with one row for each run." if free else about
        if "trial" not in keys["columns"] and (wide := _occasions(account.sample.columns)):
            optional["columns"] = {k: v for k, v in keys["columns"].items() if k != "run"} | wide
            remarks["columns"] = "in place of the line above, if each trial has a column"
    numbers = numeric_columns(table, list(keys["columns"].values()))
    needed = keys["columns"] != columns
    return replace(
        account, draft=Draft(keys, paths, about, remarks, optional, columns=numbers, needed=needed)
    )


def _occasions(columns: Sequence[str]) -> dict[str, str]:
    """Patterns for the columns whose names differ only in a number, or in pre and post."""
    stems: dict[str, int] = defaultdict(int)
    for name in columns:
        if found := _OCCASION.fullmatch(name[-200:]):
            stems[found[1]] += 1
    return {
        "value" if plain_name(stem) in ("", "trial") else plain_name(stem): f"{stem}{{trial}}"
        for stem, count in stems.items()
        if count > 1 and stem
    }
