"""The native format: tidy tables, named or recognised as runs, events and so on."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.accounts import Account
from praxigram.readers.merge import merge
from praxigram.readers.native.combine import combine
from praxigram.readers.native.linking import from_run_starts, link_whole_numbers
from praxigram.readers.native.recognition import Candidate, table_named
from praxigram.readers.native.selection import not_a_table, select
from praxigram.readers.native.stacks import stack_alike
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.tabular import Table, read_many
from praxigram.readers.tabular.layout import typed_table
from praxigram.readers.walk import Source
from praxigram.study.columns import plain_name
from praxigram.study.omission import Omission
from praxigram.study.schema import SCHEMAS
from praxigram.wording import listed, quoted

__all__ = ["check_chosen_columns", "load", "read"]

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
_SUFFIXES = _TABLE_SUFFIXES | _LOOSE_SUFFIXES


def load(
    sources: Sequence[Source], options: ReadOptions, frames: Sequence[pl.DataFrame]
) -> tuple[list[Candidate], list[Omission]]:
    """The tables among the files and frames, and the files that hold none."""
    candidates: list[Candidate] = []
    omissions = []
    named = {source: _stem_and_suffix(source) for source in sources}
    loaded = read_many(
        {
            source.path: source.name
            for source, (_, suffix) in named.items()
            if source.direct or suffix in _SUFFIXES
        }
    )
    for source, (stem, suffix) in named.items():
        found = _candidates(source, stem, suffix, loaded.get(source.path), options)
        if isinstance(found, Omission):
            omissions.append(found)
        else:
            candidates += found
    for number, frame in enumerate(frames, 1):
        name = f"frame {number}" if len(frames) > 1 else "the frame"
        table = typed_table(Path(name), name, frame)
        source = Source(Path(name), name, name, direct=True)
        candidates.append(Candidate(table, source, name, options.columns, alone=True))
    return candidates, omissions


def read(
    candidates: Sequence[Candidate], options: ReadOptions, *, logs: Reading
) -> tuple[Reading, set[Source], list[Account]]:
    """Read the native tables among some, and list the others. Gives the files used, and how.

    `logs` is what was made of the rest of the input.
    """
    accounts: list[Account] = []
    chosen, omissions = select(candidates, options.prefer, logs)
    used = {item.source for items in chosen.values() for item in items}
    stacks = {name: stack_alike(items) for name, items in chosen.items()}
    linked = link_whole_numbers({name: each.candidates for name, each in stacks.items()}, logs)
    alone = len(chosen) == 1 and not logs.tables
    reading = merge(
        [
            combine(
                replace(stacks[name], candidates=linked[name]), SCHEMAS[name], accounts, alone=alone
            )
            for name in SCHEMAS
            if name in chosen
        ]
    )
    reading = from_run_starts(reading, linked, logs)
    every = tuple(dict.fromkeys((*omissions, *reading.omissions)))
    return replace(reading, omissions=every), used, accounts


def _stem_and_suffix(source: Source) -> tuple[str, str]:
    path = source.path.with_suffix("") if source.path.suffix.lower() == ".gz" else source.path
    return path.stem, path.suffix.lower()


def _candidates(
    source: Source,
    stem: str,
    suffix: str,
    loaded: list[Table] | InputError | None,
    options: ReadOptions,
) -> list[Candidate] | Omission:
    """The tables in a file, or why a file that nothing depends on was passed over."""
    if isinstance(loaded, list):
        alone = len(loaded) == 1
        return [Candidate(table, source, stem, options.columns, alone) for table in loaded]
    if loaded is not None and (source.direct or table_named(stem)):
        raise loaded
    if suffix not in _TABLE_SUFFIXES:
        return not_a_table(source.name)
    return Omission("file", str(loaded).rstrip("."), (source.name,), "unreadable")


def check_chosen_columns(
    candidates: Sequence[Candidate], options: ReadOptions, logs: Reading, others: Sequence[str]
) -> None:
    """Refuse a `--column` that names no column of these tables, nor any of the `others`."""
    own = (name for item in candidates for name in item.table.frame.columns)
    names = dict.fromkeys([*others, *own] if options.columns else [])
    for target, name in options.columns.items():
        if plain_name(target) == "score" and ("scores" in logs.tables or logs.omissions):
            continue  # Agents' logs take this option themselves, and say which runs lack it.
        if plain_name(name) not in map(plain_name, names):
            found = f"They have {listed(map(quoted, names), most=12)}." if names else ""
            raise InputError(
                f"--column {target}={name}: none of the input's tables has a column "
                f"{quoted(name)}. {found or 'The option does not apply to logs.'}"
            )
