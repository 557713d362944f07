"""Check one table: its columns, their types, and rows that cannot be true."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from praxigram.errors import InputError
from praxigram.study.columns import literal_name, match_columns
from praxigram.study.geography import projected
from praxigram.study.omission import Omission
from praxigram.study.origin import FILE, LINE, places, source_name, with_origin
from praxigram.study.ratings import merge_ratings
from praxigram.study.schema import RUN_KEYS, UNLABELLED, Column, Schema
from praxigram.study.spellings import plain_word
from praxigram.study.values import (
    LARGEST_VALUE,
    as_numbers,
    as_ordinal,
    as_text,
    huge_rows,
    without_huge,
)
from praxigram.wording import counted, listed, quoted

# Past this share of rows an unknown word is no slip: leaving its rows out would falsify the runs.
_MOST_UNKNOWN_WORDS = 0.01

_HUGE = f"infinite or beyond {LARGEST_VALUE:g}".replace("+", "")

_IMPOSSIBLE = {
    "events": [("the speed is negative", pl.col("speed") < 0)],
    "steps": [("the step ends before it starts", pl.col("end") < pl.col("start"))],
    "tracker_events": [("the event ends before it starts", pl.col("end") < pl.col("start"))],
    "tracks": [
        (
            "the latitude is beyond 90 degrees, or the longitude beyond 360",
            (pl.col("latitude").abs() > 90) | (pl.col("longitude").abs() > 360),
        ),
        (
            "the latitude and the longitude are 0, as a receiver writes when it has no fix",
            (pl.col("latitude") == 0) & (pl.col("longitude") == 0),
        ),
    ],
}

_UNIQUE_BY = {"runs": RUN_KEYS, "references": ("task",), "landmarks": ("specimen", "landmark")}


@dataclass(frozen=True)
class CheckedTable:
    """A table with native names and types, still with its origin columns."""

    frame: pl.DataFrame
    omissions: tuple[Omission, ...]
    notes: tuple[str, ...]
    ratings: pl.DataFrame | None = None
    projected: bool = False


def check_table(frame: pl.DataFrame, schema: Schema) -> CheckedTable:
    """Name and type the native columns, and leave out the rows that cannot be used."""
    source = source_name(frame, schema.name)
    match = match_columns(frame.columns, schema, source=source)
    frame = frame.rename(lambda name: match.renames.get(name) or literal_name(name))
    _require_columns(frame, schema, source)
    frame = with_origin(frame)
    present = [column for column in schema.columns if column.name in frame.columns]
    frame = frame.with_columns(_typed(frame, column, schema.name) for column in present)
    frame, omissions = _without_huge_values(frame, schema)
    if schema.name == "steps" and {"start", "duration"} <= {*frame.columns} and "end" not in frame:
        frame = frame.with_columns(end=pl.col("start") + pl.col("duration"))
    if schema.name == "steps":
        frame, unlabelled = _with_unlabelled_steps(frame)
        omissions += unlabelled

    for code, reason, fault in _faults(frame, schema, present):
        rows = frame.select(fault.fill_null(False)).to_series()
        if not rows.any():
            continue
        if rows.all():
            raise InputError(f"{source}: no row can be used, because in each {reason}.")
        omissions.append(Omission("row", reason, places(frame.filter(rows), schema.name), code))
        frame = frame.filter(~rows)
    rows_given, notes = frame.height, match.notes
    frame, ratings = merge_ratings(frame) if schema.name in ("runs", "scores") else (frame, None)
    if ratings is not None:
        notes += (
            f"{source} has {counted(rows_given, 'rating')} of {counted(frame.height, 'run')}, by "
            "several raters. A run's value is the mean of its raters'.",
        )
    frame, projection = projected(frame) if schema.name == "tracks" else (frame, ())
    frame, repeats = _without_repeats(frame, schema.name)
    return CheckedTable(
        frame, (*omissions, *repeats), notes + projection, ratings, bool(projection)
    )


def _with_unlabelled_steps(frame: pl.DataFrame) -> tuple[pl.DataFrame, list[Omission]]:
    """Keep the timed steps that have neither label nor place, or they would pass for skips."""
    times = [name for name in ("start", "end") if name in frame.columns]
    if not times or "step" not in frame.columns or not 0 < frame["step"].count() < frame.height:
        return frame, []
    blank = pl.col("step").is_null() & pl.any_horizontal(pl.col(times).is_not_null())
    if {"x", "y"} <= set(frame.columns):
        blank &= pl.any_horizontal(pl.col("x", "y").is_null())
    if not (where := places(frame.filter(blank), "steps")):
        return frame, []
    named = frame.with_columns(step=pl.when(blank).then(pl.lit(UNLABELLED)).otherwise("step"))
    reason = "the step has no label, so it may be any step"
    return named, [Omission("value", reason, where, "unlabelled_step")]


def _without_huge_values(
    frame: pl.DataFrame, schema: Schema
) -> tuple[pl.DataFrame, list[Omission]]:
    """Make them missing, in the user's own columns too. A row that needs one is left out."""
    needed = {column.name for column in schema.columns if column.required and not column.gaps}
    omissions = []
    for name in frame.columns:
        if not len(rows := huge_rows(frame[name])):
            continue
        where = places(frame[rows], schema.name)
        if name not in needed:
            cells = tuple(f"{place}, column {quoted(name)}" for place in where)
            omissions.append(
                Omission("value", f"{_HUGE}, so taken as missing", cells, "huge_value")
            )
            frame = frame.with_columns(without_huge(frame[name]))
        elif len(rows) == frame.height:
            source = source_name(frame, schema.name)
            raise InputError(
                f"{source}: no row can be used, because in each the {name} is {_HUGE}."
            )
        else:
            omissions.append(Omission("row", f"the {name} is {_HUGE}", where, "huge_value"))
            frame = frame.remove(pl.col(name).abs() > LARGEST_VALUE)
    return frame, omissions


def _require_columns(frame: pl.DataFrame, schema: Schema, source: str) -> None:
    if missing := schema.missing(set(frame.columns)):
        found = [quoted(name) for name in frame.columns if name not in (FILE, LINE)]
        raise InputError(
            f"{source} lacks the {'column' if len(missing) == 1 else 'columns'} "
            f"{listed(map(quoted, missing))}, which every {schema.name} table needs. "
            f"It has {listed(found, most=12) or 'no columns'}. Add or rename a column, "
            f"or say which it is with --column {missing[0]}=NAME."
        )


def _typed(frame: pl.DataFrame, column: Column, table: str) -> pl.Series:
    if column.kind == "number":
        return as_numbers(frame, column.name, table)
    if column.kind == "ordinal":
        return as_ordinal(frame[column.name])
    text = as_text(frame[column.name])
    return _chosen_words(text, frame, column, table) if column.choices else text


def _chosen_words(text: pl.Series, frame: pl.DataFrame, column: Column, table: str) -> pl.Series:
    """Respell a column of fixed words. A few unknown ones stay, to be left out with their rows."""
    words = _words(column)
    if not text.to_frame().select(_is_other_word(column).any()).item():
        return text
    spelled = {word: plain_word(word) for word in text.drop_nulls().unique()}
    text = text.replace({word: column.choices.get(plain, word) for word, plain in spelled.items()})
    unknown = ~text.is_in(words)
    if unknown.sum() > max(1, _MOST_UNKNOWN_WORDS * len(text)):
        if unknown.all():
            raise _wrong_column(text, column, source_name(frame, table))
        raise InputError(
            f"{places(frame.filter(unknown).head(1), table)[0]}: the {column.name} must be "
            f"{listed(words, last='or')}, but in {counted(int(unknown.sum()), 'row')} it is "
            f"{listed(map(quoted, text.filter(unknown).unique(maintain_order=True)), last='or')}. "
            "Correct those rows, or remove them."
        )
    return text


def _wrong_column(text: pl.Series, column: Column, source: str) -> InputError:
    held = listed(map(quoted, text.drop_nulls().unique(maintain_order=True)), most=4)
    steps = (
        " If each row is a step or action, give that column as --column step=NAME, and the "
        "time as --column start=NAME."
    )
    return InputError(
        f"{source}: the column taken as the {column.name} is the wrong one. The {column.name} must "
        f"be {listed(_words(column), last='or')}, but it holds only {held}. Leave out any "
        f"--column {column.name}=, or rename the column." + steps * (column.name == "kind")
    )


def _words(column: Column) -> list[str]:
    return list(dict.fromkeys(column.choices.values()))


def _is_other_word(column: Column) -> pl.Expr:
    """For so few words, comparing is faster than looking up. Null where the cell is empty."""
    return pl.all_horizontal(pl.col(column.name) != word for word in _words(column))


def _faults(
    frame: pl.DataFrame, schema: Schema, present: list[Column]
) -> Iterator[tuple[str, str, pl.Expr]]:
    """Each code and reason to leave a row out, with the rows it applies to."""
    for column in present:
        cell = pl.col(column.name)
        if column.required and not column.gaps:
            stand_ins = schema.stand_ins.get(column.name, ())
            empty = cell.is_null()
            if stand_ins and set(stand_ins) <= set(frame.columns):
                empty &= pl.any_horizontal(pl.col(stand_ins).is_null())
            yield "missing_value", f"the {column.name} is empty", empty
        if column.choices:
            words = listed(_words(column), last="or")
            yield "unknown_keyword", f"the {column.name} is not {words}", _is_other_word(column)
    for reason, fault in _IMPOSSIBLE.get(schema.name, []):
        if set(fault.meta.root_names()) <= set(frame.columns):
            if schema.name == "tracks" and "x" in frame.columns:
                fault &= pl.col("x").is_null()  # Beside lengths, degrees are not used.
            yield "impossible_value", reason, fault


def _without_repeats(frame: pl.DataFrame, table: str) -> tuple[pl.DataFrame, list[Omission]]:
    """In a table of one row per thing, drop exact copies and refuse rows that disagree."""
    keys = [name for name in _UNIQUE_BY.get(table, ()) if name in frame.columns]
    if not keys or frame.select(keys).n_unique() == frame.height:
        return frame, []
    first = frame.select(pl.struct(pl.exclude(FILE, LINE)).is_first_distinct()).to_series()
    kept = frame.filter(first)
    rivals = kept.filter(pl.struct(keys).is_duplicated())
    if rivals.height:
        rivals = rivals.join(rivals.head(1), on=keys, how="semi", nulls_equal=True)
        named = ", ".join(f"{key} {quoted(rivals[key][0])}" for key in keys if rivals[key][0])
        if table == "landmarks" and rivals[FILE][0] != rivals[FILE][1]:
            raise InputError(
                f"{rivals[FILE][0]} and {rivals[FILE][1]} both have a specimen "
                f"{quoted(rivals['specimen'][0])}, so they look like separate data sets. Give one "
                "file at a time or, to compare them, give each specimen an id of its own."
            )
        raise InputError(
            f"{' and '.join(places(rivals.head(2), table))} give different values for {named}. "
            f"Remove one of the rows, or give each its own {keys[0]}."
            + (" If a column says whose run it is, add --column operator=NAME." * (table == "runs"))
        )
    copies = places(frame.filter(~first), table)
    return kept, [Omission("row", "an exact duplicate of an earlier row", copies, "duplicate")]
