"""The native format: tidy tables, named or recognised as runs, events and so on."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.merge import merge
from praxigram.readers.native.combine import combine
from praxigram.readers.native.linking import from_run_starts, link_whole_numbers
from praxigram.readers.native.recognition import Candidate, table_named
from praxigram.readers.native.selection import not_a_table, select
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.tabular import read_tables
from praxigram.readers.tabular.layout import typed_table
from praxigram.readers.walk import Source
from praxigram.study.columns import plain_name
from praxigram.study.omission import Omission
from praxigram.study.schema import SCHEMAS
from praxigram.wording import listed, quoted

__all__ = ["read"]

_TABLE_SUFFIXES = {
    ".csv",
    ".tsv",
    ".tab",
    ".parquet",
    ".jsonl",
    ".ndjson",
    ".xlsx",
    ".xlsm",
    ".xls",
}
_LOOSE_SUFFIXES = {"", ".txt", ".dat", ".json"}


def read(
    sources: Sequence[Source],
    options: ReadOptions,
    *,
    logs: Reading,
    frames: Sequence[pl.DataFrame],
) -> tuple[Reading, set[Source]]:
    """Read the native tables among the files, and list the other files. Gives the files used too.

    `logs` is what other formats made of the rest of the input.
    """
    candidates: list[Candidate] = []
    omissions = []
    for source in sources:
        found = _load(source, options)
        if isinstance(found, Omission):
            omissions.append(found)
        else:
            candidates += found
    for number, frame in enumerate(frames, 1):
        name = f"frame {number}" if len(frames) > 1 else "the frame"
        table = typed_table(Path(name), name, frame)
        source = Source(Path(name), name, name, direct=True)
        candidates.append(Candidate(table, source, name, options.columns, alone=True))
    _check_chosen_columns(candidates, options, logs)
    chosen, passed_over = select(candidates, options.prefer, logs)
    omissions += passed_over
    chosen = link_whole_numbers(chosen, logs)
    alone = len(chosen) == 1 and not logs.tables
    reading = merge(
        [combine(chosen[name], SCHEMAS[name], alone=alone) for name in SCHEMAS if name in chosen]
    )
    reading = from_run_starts(reading, chosen, logs)
    used = {item.source for items in chosen.values() for item in items}
    return replace(reading, omissions=(*omissions, *reading.omissions)), used


def _load(source: Source, options: ReadOptions) -> list[Candidate] | Omission:
    """The tables in a file, or why a file that nothing depends on was passed over."""
    path = source.path.with_suffix("") if source.path.suffix.lower() == ".gz" else source.path
    suffix = path.suffix.lower()
    if not source.direct and suffix not in _TABLE_SUFFIXES | _LOOSE_SUFFIXES:
        return not_a_table(source.name)
    try:
        tables = read_tables(source.path, name=source.name)
    except InputError as error:
        if source.direct or table_named(path.stem):
            raise
        if suffix not in _TABLE_SUFFIXES:
            return not_a_table(source.name)
        return Omission("file", str(error).rstrip("."), (source.name,), "unreadable")
    return [
        Candidate(table, source, path.stem, options.columns, alone=len(tables) == 1)
        for table in tables
    ]


def _check_chosen_columns(
    candidates: Sequence[Candidate], options: ReadOptions, logs: Reading
) -> None:
    names = dict.fromkeys(name for item in candidates for name in item.table.frame.columns)
    for target, name in options.columns.items():
        if plain_name(target) == "score" and ("scores" in logs.tables or logs.omissions):
            continue  # Agents' logs take this option themselves, and say which runs lack it.
        if plain_name(name) not in map(plain_name, names):
            found = f"They have {listed(map(quoted, names), most=12)}." if names else ""
            raise InputError(
                f"--column {target}={name}: none of the input's tables has a column "
                f"{quoted(name)}. {found or 'The option does not apply to logs.'}"
            )
