"""Tie the rows of every table to their runs.

A run id is unique only within its operator and task, and any table may leave those two out.
A row belongs to the run that agrees with all that the row says.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Ints
from praxigram.study.origin import FILE, LINE, places
from praxigram.study.schema import RUN_KEYS
from praxigram.study.values import as_ordinal
from praxigram.wording import quoted

_OWNERS = ("operator", "task")
_SAID = (*RUN_KEYS, "trial")
_ROW = "__row__"
_MENTION = "__mention__"

# Which of operator and task a row gives: the fullest first, since they define the runs.
_PATTERNS = [
    [name for name, given in zip(_OWNERS, pattern, strict=True) if given]
    for pattern in product((True, False), repeat=2)
]


@dataclass(frozen=True)
class Links:
    """Every run that any table mentions, and for each table the run of each of its rows."""

    runs: pl.DataFrame
    rows: Mapping[str, Ints]


def link_runs(runs: pl.DataFrame | None, tables: Mapping[str, pl.DataFrame]) -> Links:
    """Complete `runs` with what the other tables say, and find each row's run."""
    if runs is None:
        runs = pl.DataFrame(schema={"run": pl.String, FILE: pl.String, LINE: pl.Int64})
    runs = _with_keys(runs)
    known = _said(runs).with_row_index(_ROW)
    rows = {}
    for name in sorted(tables, key=lambda name: -len(set(_OWNERS) & set(tables[name].columns))):
        mentions, stretches, lengths = _mentions(tables[name])
        run_of_mention = np.zeros(mentions.height, np.int64)
        for given in _PATTERNS:
            group = _giving(mentions, given)
            if group.height:
                known, found = _link_group(known, group, given, name)
                run_of_mention[found[_MENTION].to_numpy()] = found[_ROW].to_numpy()
        rows[name] = np.repeat(run_of_mention[stretches], lengths)
    _require_one_spelling(known)
    if not tables:
        return Links(runs.select(*RUN_KEYS, pl.exclude(RUN_KEYS)), rows)
    return Links(_completed(runs, known), rows)


def _with_keys(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(
        pl.lit(None, pl.String).alias(name) for name in _OWNERS if name not in frame.columns
    )


def _said(frame: pl.DataFrame) -> pl.DataFrame:
    """What each row says of its run, all as text."""
    trial = pl.col("trial") if "trial" in frame.columns else pl.lit(None).alias("trial")
    return _with_keys(frame).select(*RUN_KEYS, trial.cast(pl.String))


def _giving(frame: pl.DataFrame, given: list[str]) -> pl.DataFrame:
    return frame.filter(pl.col(name).is_not_null() == (name in given) for name in _OWNERS)


def _mentions(frame: pl.DataFrame) -> tuple[pl.DataFrame, Ints, Ints]:
    """The distinct things that rows say of their runs, and each stretch's mention and length.

    A run's rows mostly lie together, so only the first of each stretch is hashed.
    """
    present = [name for name in _SAID if name in frame.columns]
    changed = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in present)
    starts = frame.lazy().select(changed).collect(engine="streaming").to_series()
    heads = frame.lazy().with_columns(starts.alias(_MENTION)).with_row_index(_ROW).filter(_MENTION)
    firsts = (
        heads.group_by(present).agg(pl.col(_ROW).min()).collect(engine="streaming")[_ROW].sort()
    )
    said = frame.lazy().with_row_index(_ROW).filter(pl.col(_ROW).is_in(firsts.implode()))
    mentions = said.select(*present, FILE, LINE).collect(engine="streaming")
    keys = ["run"] if mentions["run"].is_unique().all() else present
    numbers = mentions.lazy().select(keys).with_row_index(_MENTION)
    found = heads.select(keys).join(
        numbers, on=keys, how="left", nulls_equal=True, maintain_order="left"
    )
    of_heads = found.select(_MENTION).collect(engine="streaming").to_series()
    lengths = starts.arg_true().extend_constant(frame.height, 1).diff(null_behavior="drop")
    mentions = _said(mentions).hstack(mentions.select(FILE, LINE)).with_row_index(_MENTION)
    return mentions, of_heads.to_numpy(), lengths.to_numpy()


def _link_group(
    known: pl.DataFrame, group: pl.DataFrame, given: list[str], table: str
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Find or add the run of each mention in a group whose rows all give the same keys."""
    keys = ["run", *given]
    wanted = group.unique(keys, keep="first", maintain_order=True)
    matches = _matches(known, wanted, given, table)
    new = wanted.join(matches, on=keys, how="anti", maintain_order="left")
    new = new.select(_SAID).with_row_index(_ROW, offset=known.height)
    known = pl.concat([known, new])
    matches = pl.concat([matches, new.select(*keys, _ROW)])
    found = group.join(matches, on=keys, maintain_order="left")
    _require_one_trial(known, found, table)
    said = found.group_by(_ROW).agg(pl.col(*_OWNERS, "trial").drop_nulls().first())
    return known.update(said, on=_ROW, maintain_order="left"), found


def _matches(
    known: pl.DataFrame, wanted: pl.DataFrame, given: list[str], table: str
) -> pl.DataFrame:
    """The one known run that agrees with each wanted key, for those that have one."""
    keys = ["run", *given]
    parts = []
    # A run that gives exactly the same keys is the one meant, whatever else would agree.
    for theirs in sorted(_PATTERNS, key=lambda pattern: pattern != given):
        shared = ["run", *(name for name in given if name in theirs)]
        offered = _giving(known, theirs).group_by(shared).agg(pl.col(_ROW).first(), pl.len())
        parts.append(wanted.join(offered, on=shared, maintain_order="left"))
        if theirs == given:
            wanted = wanted.join(offered, on=shared, how="anti", maintain_order="left")
    matches = pl.concat(parts)
    unclear = matches.filter(
        (pl.col("len") > 1) | pl.col(_MENTION).is_duplicated() | pl.col(_ROW).is_duplicated()
    )
    if unclear.height:
        raise InputError(
            f"{places(unclear.head(1), table)[0]}: several operators or tasks have a run "
            f"{quoted(unclear['run'][0])}, and not every table says which is meant. "
            "Give each table the operator and task columns, or give each run its own id."
        )
    return matches.select(*keys, _ROW)


def _require_one_trial(known: pl.DataFrame, found: pl.DataFrame, table: str) -> None:
    trials = found.drop_nulls("trial").join(
        known.select(_ROW, earlier="trial"), on=_ROW, maintain_order="left"
    )
    earlier = pl.coalesce("earlier", pl.col("trial").first().over(_ROW))
    clashes = trials.with_columns(earlier=earlier).filter(pl.col("trial") != pl.col("earlier"))
    if clashes.height:
        clash = clashes.row(0, named=True)
        raise InputError(
            f"{places(clashes.head(1), table)[0]}: run {quoted(clash['run'])} is trial "
            f"{quoted(clash['trial'])} here and trial {quoted(clash['earlier'])} elsewhere. "
            "Give each trial its own run id."
        )


def _require_one_spelling(known: pl.DataFrame) -> None:
    """Refuse a run that is split in two because a name was typed in two ways."""
    for owner in _OWNERS:
        names = known[owner].drop_nulls()
        if names.str.to_lowercase().n_unique() == names.n_unique():
            continue
        plain = [pl.col(name).str.to_lowercase() for name in _OWNERS]
        spellings = known.group_by("run", *plain, maintain_order=True).agg(
            spellings=pl.col(owner).unique(maintain_order=True)
        )
        split = spellings.filter(pl.col("spellings").list.len() > 1)
        if split.height:
            raise InputError(
                f"Run {quoted(split['run'][0])} has the {owner} "
                f"{' and '.join(map(quoted, split['spellings'][0]))}. Spell the name one way, "
                "or, if they are two, let their names differ by more than letter case."
            )


def _completed(runs: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """All runs with their keys and trials, beside whatever else the runs table held."""
    keys = known.select(RUN_KEYS)
    if known["trial"].count():
        keys = keys.with_columns(as_ordinal(known["trial"]))
    others = runs.drop(_SAID, strict=False)
    return keys.hstack(pl.concat([others, others.clear(known.height - runs.height)]))
