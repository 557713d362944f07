"""A manual: the right orders of each task's steps, or rules of which comes before which."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.readers.tabular import Table, peek, read_table, read_text
from praxigram.study.columns import match_columns
from praxigram.study.schema import SCHEMAS, Column, Schema
from praxigram.study.spellings import plain_word, plain_words
from praxigram.wording import listed, quoted

_SHARED = tuple(column for column in SCHEMAS["steps"].columns if column.name in ("task", "step"))
_SCHEMA = Schema("manual", (*_SHARED, Column("variant", "text", synonyms=("variant_id", "method"))))
_NAMES = ("task", "variant", "step")
_PAIR = ("before", "after")
_RULES = Schema(
    "manual",
    (
        *(column for column in _SHARED if column.name == "task"),
        Column("before", "text", synonyms=("first", "prerequisite")),
        Column("after", "text", synonyms=("then",)),
    ),
)
_BULLET = re.compile(r"(?:[-*•]|\d{1,4}[.)])\s+")
_ARROW = re.compile(r"-+>|→|=>")
_WORD = re.compile(r"\s(?:>|(?:(?:must come|comes) )?before)\s", re.IGNORECASE)
_MOST_TEXT = 10_000_000


def read_manual(path: str | Path, recorded: Collection[str] = ()) -> pl.DataFrame:
    """Read a table with a row for each step of each right order or for each rule, or a plain list.

    `recorded` has the steps of the runs, which tell a rule from a step whose name reads like one.

    Returns
    -------
    polars.DataFrame
        task, variant and step, as text and in the file's order. Without a task column, task is
        null. Without a variant column, each task has the one variant "1". An empty task or variant
        cell continues the one above it, as merged cells in a workbook do. Rules come as task,
        before and after.

    Raises
    ------
    InputError
        If there is no step column, a row has no step, or one row misspells its task.
    """
    path = Path(path)
    if _is_plain(path):
        return manual_of_lines(read_text(path, most=_MOST_TEXT).splitlines(), path.name, recorded)
    table = read_table(path)
    rules = match_columns(table.frame.columns, _RULES, source=table.name).renames
    return _rules(table, rules) if set(_PAIR) <= set(rules.values()) else _orders(table)


def _is_plain(path: Path) -> bool:
    """Whether a file is a list with no header: prose, or one column of a spreadsheet."""
    lines = peek(path).splitlines()
    cells = {plain_word(cell.strip('" ')) for line in lines for cell in re.split("[,;\t|]", line)}
    headings = {name for c in _SCHEMA.columns if c.name == "step" for name in (c.name, *c.synonyms)}
    if not lines or "step" in cells or set(_PAIR) <= cells or plain_word(lines[0]) in headings:
        return False
    one_column = not re.search("[,;\t|]", "".join(lines))
    return path.suffix.lower() in (".txt", ".md", *[".csv", ".tsv"] * one_column)


def manual_of_lines(lines: Sequence[str], name: str, recorded: Collection[str]) -> pl.DataFrame:
    """Read steps or rules, one to a line, as `read_manual` gives them. "# NAME" begins a task.

    >>> manual_of_lines(["1. boil", "2. pour"], "m", ()).rows()
    [(None, '1', 'boil'), (None, '1', 'pour')]
    >>> manual_of_lines(["# tea", "boil before pour", "pour -> steep"], "m", ()).rows()
    [('tea', 'boil', 'pour'), ('tea', 'pour', 'steep')]
    """
    known = {plain_word(step) for step in recorded}
    task, entries = None, []
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.startswith("#") and plain_word(line) not in known:
            task = line.lstrip("# ") or None
        elif line:
            entries.append((number, task, _steps_of_line(line, known)))
    if not entries:
        raise InputError(f"{name} has no steps. Give one step, or one rule, on each line.")
    for number, _, steps in entries:
        if not all(steps):
            raise InputError(f"{name}, line {number}: a rule needs a step on each side.")
        if (len(steps) > 1) != (len(entries[0][2]) > 1):
            raise InputError(
                f"{name} mixes steps and rules (lines {entries[0][0]} and {number}). Give either "
                "one step on each line, or one rule such as “boil before pour”."
            )
    if len(entries[0][2]) == 1:
        rows = [(task, "1", steps[0]) for _, task, steps in entries]
        return pl.DataFrame(rows, dict.fromkeys(_NAMES, pl.String), orient="row")
    rules = [(task, *pair) for _, task, steps in entries for pair in pairwise(steps)]
    return pl.DataFrame(rules, dict.fromkeys(("task", *_PAIR), pl.String), orient="row")


def _steps_of_line(line: str, known: set[str]) -> list[str]:
    bullet = _BULLET.match(line)
    text = line[bullet.end() :] if bullet and plain_word(line) not in known else line
    if plain_word(text) in known:
        return [text]
    if _ARROW.search(text):
        return [step.strip() for step in _ARROW.split(text)]
    steps = [step.strip() for step in _WORD.split(text)]
    return steps if not known or known & set(map(plain_word, steps)) else [text]


def _rules(table: Table, renames: Mapping[str, str]) -> pl.DataFrame:
    frame = pl.DataFrame({name: table.texts(header) for header, name in renames.items()})
    task = col("task").forward_fill() if "task" in frame.columns else pl.lit(None, pl.String)
    frame = frame.select(task.alias("task"), *_PAIR)
    if len(rows := (frame["before"].is_null() != frame["after"].is_null()).arg_true()):
        raise InputError(f"{table.place(rows[0])}: a rule needs a step on each side.")
    if (frame := frame.drop_nulls("before")).is_empty():
        raise InputError(
            f"{table.name} has a header but no rules. Check that it was saved in full."
        )
    return frame


def _orders(table: Table) -> pl.DataFrame:
    frame = _columns(table)
    filled = pl.any_horizontal(pl.all().is_not_null())
    if len(rows := frame.select((filled & col("step").is_null()).arg_true()).to_series()):
        raise InputError(f"{table.place(rows[0])}: the step is empty. Name it, or remove the row.")
    frame = frame.with_row_index().drop_nulls("step").with_columns(col("task").forward_fill())
    if frame.is_empty():
        raise InputError(
            f"{table.name} has a header but no steps. Check that it was saved in full."
        )
    _refuse_stray_spellings(frame, table)
    frame = frame.with_columns(col("variant").forward_fill().over("task"))
    for name, named in (
        ("task", col("task").count()),
        ("variant", col("variant").count().over("task")),
    ):
        if len(rows := frame.filter(col(name).is_null(), named > 0)["index"]):
            raise InputError(f"{table.place(rows[0])}: the {name} is empty, unlike below. Name it.")
    return frame.select("task", col("variant").fill_null("1"), "step")


def _refuse_stray_spellings(frame: pl.DataFrame, table: Table) -> None:
    """A slip in one row's task would take that step out of its right order."""
    task = col("task")
    twins = frame.drop_nulls("task").filter(task.n_unique().over(plain_words(task)) > 1)
    strays = twins.filter(task.is_unique())
    if strays.height:
        raise InputError(
            f"{table.place(strays['index'][0])}: the task {quoted(strays['task'][0])} has only "
            "this step, and is spelled almost like another. Spell each task one way."
        )


def _columns(table: Table) -> pl.DataFrame:
    renames = match_columns(table.frame.columns, _SCHEMA, source=table.name).renames
    if "step" not in renames.values():
        raise InputError(
            f"{table.name} has no step column; it has {listed(map(quoted, table.frame.columns))}. "
            "Give one row for each step, in order, under the headings task, variant and step, "
            "or one for each rule, under before and after."
        )
    frame = pl.DataFrame({name: table.texts(header) for header, name in renames.items()})
    absent = (pl.lit(None, pl.String).alias(name) for name in _NAMES if name not in frame.columns)
    return frame.with_columns(absent).select(_NAMES)
