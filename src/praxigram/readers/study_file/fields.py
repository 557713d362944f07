"""Find the columns that a source names: by spelling, by pattern, and inside JSON."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from praxigram.readers.study_file.language import Choice, Place
from praxigram.readers.study_file.patterns import captures, placeholders
from praxigram.readers.tabular import Table, limits, stack_tables
from praxigram.readers.tabular.documents import json_frame
from praxigram.study.columns import plain_name
from praxigram.study.omission import Omission
from praxigram.wording import did_you_mean, listed, quoted

# A workbook gives a date its midnight, and a time of day its day zero.
_MIDNIGHT = r"^(\d{4}-\d\d-\d\d)[T ]00:00:00(\.0+)?$"
_DAY_ZERO = r"^(1899-12-3[01]|1904-01-01)[T ]"


@dataclass(frozen=True, eq=False)
class Field:
    """One column on its way into a native table.

    Attributes
    ----------
    headers
        The file's columns that it is made of. It has none if it is from the path or a constant.
    stated
        The source gave it its name, and did not leave that to its header.
    """

    name: str
    cells: pl.Series
    headers: tuple[str, ...] = ()
    stated: bool = True

    @property
    def header(self) -> str:
        """What messages call it."""
        return self.headers[0] if len(self.headers) == 1 else " + ".join(self.headers) or self.name


def matching(name: str, columns: Sequence[str]) -> list[str]:
    """The column of this name in any spelling, or else all that it matches with its `*`."""
    if name in columns:
        return [name]
    if "*" in name or placeholders(name):
        return list(captures(name, columns, paths=False))
    return [column for column in columns if plain_name(column) == plain_name(name)][:1]


def has_all(choices: Iterable[Choice], columns: Sequence[str]) -> bool:
    """Whether a table with these columns has something for each choice."""
    return all(any(matching(name, columns) for name in choice.first) for choice in choices)


class Columns:
    """The columns of a stack of files, as a source names them."""

    def __init__(self, table: Table, rows: str | None) -> None:
        self.table, self.names = table, table.frame.columns
        self._prefix = f"{rows}." if rows else ""

    def find(self, name: str) -> list[pl.Series]:
        """The cells of each column that a name stands for."""
        for spelling in dict.fromkeys([name, name.removeprefix(self._prefix)]):
            if found := matching(spelling, self.names):
                return [self.table.frame[column] for column in found]
            if (inner := self._inside_json(spelling)) is not None:
                return [inner]
        return []

    def field(self, name: str, choices: Sequence[Choice]) -> Field | None:
        """The chosen columns, joined by spaces if they are several. None if there is none."""
        parts = [part for choice in choices if (part := self._chosen(name, choice))]
        if len(parts) < 2:
            return parts[0] if parts else None
        texts = (
            pl.lit(texts_of(self.table, part.cells))
            .str.replace(_MIDNIGHT, "${1}")
            .str.replace(_DAY_ZERO, "")
            for part in parts
        )
        joined = pl.select(pl.concat_str(texts, separator=" ", ignore_nulls=True).replace("", None))
        return Field(name, joined.to_series(), tuple(h for part in parts for h in part.headers))

    def require(self, choices: Iterable[Choice], place: Place) -> None:
        """Refuse a choice of which the files have no column."""
        for choice in choices:
            if not any(map(self.find, choice.first)):
                raise self.absent(choice.first[0], place)

    def absent(self, name: str, place: Place, more: Iterable[str] = ()) -> Exception:
        """The error for a name that stands for no column."""
        remedy = did_you_mean(name, dict.fromkeys([*self.names, *more]))
        return place.error(f"{self.table.name} has no column {quoted(name)}. {remedy}")

    def _chosen(self, name: str, choice: Choice) -> Field | None:
        ids, names = (self._first(name, spellings) for spellings in (choice.first, choice.names))
        if ids is None or names is None:
            return ids or names
        rows = pl.DataFrame(
            {"id": texts_of(self.table, ids.cells), "name": texts_of(self.table, names.cells)}
        )
        label = pl.col("name").min().over("id")
        shared = pl.col("id").drop_nulls().n_unique().over("name") > 1
        rows = rows.with_columns(name=pl.when(pl.col("id").is_null()).then("name").otherwise(label))
        shown = pl.when(shared).then(pl.format("{} ({})", "name", "id")).otherwise("name")
        cells = rows.select(pl.coalesce(shown, "id")).to_series()
        return Field(name, cells, (*ids.headers, *names.headers))

    def _first(self, name: str, spellings: Sequence[str]) -> Field | None:
        found = {cells.name: cells for spelling in spellings for cells in self.find(spelling)}
        if len(found) < 2:
            return next((Field(name, cells, (header,)) for header, cells in found.items()), None)
        texts = [texts_of(self.table, cells).replace("NA", None) for cells in found.values()]
        return Field(name, pl.select(pl.coalesce(texts)).to_series(), tuple(found))

    def _inside_json(self, name: str) -> pl.Series | None:
        """Follow the rest of a dotted path through a column of JSON text, as in "parent.0.id"."""
        outer = [column for column in self.names if name.startswith(f"{column}.")]
        if not outer or (cells := self.table.frame[max(outer, key=len)]).dtype != pl.String:
            return None
        path, texts = name[len(cells.name) + 1 :].split("."), cells.unique().drop_nulls()
        found = json_frame(
            [{name: _follow(_parsed(text), path)} for text in texts], self.table.name
        )
        if name not in found or not found[name].count():
            return None
        return cells.replace_strict(texts, found[name], default=None).alias(name)


def texts_of(table: Table, cells: pl.Series) -> pl.Series:
    """Any cells of a table as text, in the way of `Table.texts`."""
    if cells.dtype == pl.String:
        return cells
    return replace(table, frame=cells.to_frame()).texts(cells.name)


def wide_rows(
    rules: Mapping[str, str], columns: Sequence[str], place: Place
) -> dict[tuple[tuple[str, str], ...], dict[str, str]]:
    """The rows that one wide row makes: their placeholders' values, and their columns' headers."""
    rows: dict[tuple[tuple[str, str], ...], dict[str, str]] = defaultdict(dict)
    if len({frozenset(placeholders(pattern)) for pattern in rules.values()}) > 1:
        raise place.error(f"{listed(rules)} must have the same names in braces.")
    for name, pattern in rules.items():
        for header, values in captures(pattern, columns, paths=False).items():
            rows[tuple(sorted(values.items()))][name] = header
    return dict(rows) or {(): {}}


def stacks(tables: Iterable[Table], *, loosely: bool = True) -> list[Table]:
    """Stack the tables that have the same columns. `loosely`, most will do for JSON."""
    alike: dict[object, list[Table]] = defaultdict(list)
    typed = []
    for table in tables:
        if table.separator is not None or table.sheet is not None:
            alike[tuple(table.frame.columns)].append(table)
        elif not loosely or table.unit != "line":
            alike[*table.frame.columns, *table.frame.dtypes].append(table)
        else:
            typed.append(table)
    return [stack_tables(group) for group in (*alike.values(), *_harmonised(typed))]


def _harmonised(tables: Sequence[Table]) -> Iterator[list[Table]]:
    """A key that one JSON file lacks is an empty column in it, and 1 beside 1.5 is 1.0."""
    groups: list[tuple[set[str], list[Table]]] = []
    for table in tables:
        own = set(table.frame.columns)
        group = next((g for keys, g in groups if 2 * len(own & keys) >= len(own | keys)), None)
        if group is None:
            groups.append((own, group := []))
        group.append(table)
    for _, group in groups:
        if len(group) == 1:
            yield group
            continue
        width = len({name for table in group for name in table.frame.columns})
        limits.check_shape(group[0].name, sum(table.frame.height for table in group), width)
        try:
            whole, start = pl.concat((t.frame for t in group), how="diagonal_relaxed"), 0
        except pl.exceptions.PolarsError:
            yield from ([table] for table in group)
            continue
        for at, table in enumerate(group):
            group[at] = replace(table, frame=whole.slice(start, table.frame.height))
            start += table.frame.height
        yield group


def list_columns(table: Table) -> list[str]:
    """The columns whose cells are JSON lists: those of objects first, and then the longest."""
    heads = (cells.head(10) for cells in table.frame.select(pl.col(pl.String)))
    merits = {
        cells.name: (cells.str.contains(r"^\[\s*\{").any(), cells.str.len_bytes().sum())
        for cells in heads
        if cells.str.contains(r'(?s)^\[\s*(\{\s*"|[-0-9]).*\]$').any()
    }
    return sorted(merits, key=merits.__getitem__, reverse=True)


def exploded(table: Table, path: str) -> Table | None:
    """A row for each item of the lists along a dotted path. None if it leads to no list.

    The item's keys are named without the path, unless its parent has a key of the same name.
    """
    lists = [name for name in table.frame.columns if f"{path}.".startswith(f"{name}.")]
    if not lists or table.frame[name := max(lists, key=len)].dtype != pl.String:
        return None
    cells: list[Any] = [_parsed(text) if text else [] for text in table.frame[name]]
    if not all(isinstance(cell, list) for cell in cells):
        return None
    parents = [row for row, cell in enumerate(cells) for _ in cell]
    items = [{name: item} for cell in cells for item in cell]
    outer = table.frame.drop(name)
    limits.check_shape(table.name, len(items), outer.width, cells=limits.MAX_SHEET_CELLS)
    inner = json_frame(items, table.name)
    frame = pl.DataFrame([*outer[parents], *(c for c in inner if c.name not in outer.columns)])
    empty = tuple(table.place(row) for row, cell in enumerate(cells) if not cell)
    lost = [Omission("row", f"its {quoted(name)} is empty", empty, "no_rows")] * bool(empty)
    table = replace(
        table, frame=frame, lines=table.lines.gather(parents), omissions=(*table.omissions, *lost)
    )
    if name != path and items:
        return exploded(table, path)
    short = {old: old.removeprefix(f"{path}.") for old in inner.columns}
    uses = Counter([*short.values(), *outer.columns])
    return replace(table, frame=frame.rename({o: n for o, n in short.items() if uses[n] == 1}))


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _follow(node: Any, path: Sequence[str]) -> Any:
    for key in path:
        if isinstance(node, list):
            at = int(key) if key.removeprefix("-").isdecimal() and len(key) < 10 else len(node)
            node = node[at] if -len(node) <= at < len(node) else None
        else:
            node = node.get(key) if isinstance(node, dict) else None
    return node
