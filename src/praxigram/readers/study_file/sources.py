"""Make the rows of a native table out of a stack of files, as one source says."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl
from polars import col
from rapidfuzz.distance import OSA

from praxigram.readers.accounts import SAMPLE_ROWS, UNUSED, Account
from praxigram.readers.merge import stack_typed
from praxigram.readers.study_file.cells import (
    MOMENTS,
    in_order,
    is_among,
    meets,
    typed_cells,
    without,
)
from praxigram.readers.study_file.conditions import Condition
from praxigram.readers.study_file.fields import Columns, Field, matching, texts_of, wide_rows
from praxigram.readers.study_file.kinds import check_values
from praxigram.readers.study_file.language import Choice, Place, Source
from praxigram.readers.study_file.pairing import (
    BY,
    KEY,
    MARK,
    VOIDS,
    check_marks,
    paired_steps,
    without_withdrawn,
)
from praxigram.readers.study_file.patterns import placeholders
from praxigram.readers.tabular import Table, limits
from praxigram.study.columns import literal_name, match_columns, plain_name
from praxigram.study.geography import named_as_degrees
from praxigram.study.omission import Omission
from praxigram.study.origin import LINE
from praxigram.study.schema import RUN_KEYS, SCHEMAS
from praxigram.wording import counted, listed, quoted

OWN = "_original"
"""Ends the name of a column that is called like a native one, and is not that one."""

_WHO = (*RUN_KEYS, "trial")
# A simulator's own speed or mode is seldom the one that the paper's metrics mean.
_ONLY_IF_STATED = {"events": ("speed", "mode")}
# Words of their own, although they are one letter from a native name.
_NO_SLIPS = {"model", "seed", "grader", "code", "node", "move", "mood", "mask", "core", "tile"}
# Nobody responds within 100 ms, and few trials take 100 s.
_SLOWEST_RT = 100


@dataclass(frozen=True)
class Job:
    """A source, with what it needs to know of its files.

    Attributes
    ----------
    how
        What chose this source, for the account.
    taken
        For each file, the values that its path gives.
    lenient
        The source is for files of several versions, and passes over the columns that they lack.
    factors
        Further factors that the caller asked for, which these files need not have.
    """

    source: Source
    place: Place
    how: str
    taken: Mapping[Path, Mapping[str, str]] = field(default_factory=dict)
    lenient: bool = False
    factors: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Part:
    """Rows of one native table, with native names, types and origins.

    Attributes
    ----------
    stack
        The files. The column `PART` of `frame` says which of them each row is from.
    stated
        The further columns that the source named.
    by_path
        The columns that the files' paths give.
    clock
        Its times are times of day, and are yet to be counted from the start of each run.
    """

    job: Job
    stack: Table
    frame: pl.DataFrame
    account: Account
    stated: tuple[str, ...]
    factors: tuple[str, ...]
    by_path: tuple[str, ...]
    clock: bool
    omissions: tuple[Omission, ...]
    notes: tuple[str, ...]

    @property
    def table(self) -> str:
        """The native table."""
        return self.job.source.table


PART = "__part__"


def read_stack(job: Job, stack: Table) -> Part:
    """Apply a source to files that have the same columns.

    Raises
    ------
    InputError
        If it names a column or value that they lack, with its place and the nearest that they have.
    """
    return _Reader(job, stack).part()


def restarts(frame: pl.DataFrame, time: str, within: Sequence[str]) -> bool:
    """Whether a clock ever falls back by more than half its range, as when another run begins."""
    clock = col(time).cast(pl.Float64)
    fall = (-clock.diff() > (clock.max() - clock.min()) / 2).over(within)
    return bool(frame.drop_nulls(time).select(fall.any()).item())


def _is_above(cells: pl.Series, limit: float) -> bool:
    return bool(2 * (cells > limit).sum() > cells.count())


class _Reader:
    def __init__(self, job: Job, stack: Table) -> None:
        self.job, self.source, self.place, self.stack = job, job.source, job.place, stack
        self.schema = SCHEMAS[job.source.table]
        self.native = {column.name: column for column in self.schema.columns}
        self.columns = Columns(stack, job.source.rows)
        self.became = dict.fromkeys(stack.frame.columns, UNUSED)
        self.added: dict[str, str] = {}
        self.stated: dict[str, None] = {}
        self.filtered: dict[str, int] = {}
        self.omissions, self.notes = [*stack.omissions], [*stack.notes]
        self.factors: dict[str, None] = {}
        self.roles: dict[str, str] = {}
        self.clock = False

    def part(self) -> Part:
        rules = {
            self._name(name, self.place / "columns" / name): (name, choices)
            for name, choices in self.source.columns.items()
        }
        wide = {
            name: choices[0].first[0]
            for name, (_, choices) in rules.items()
            if placeholders(choices[0].first[0]) and choices[0].first[0] not in self.columns.names
        }
        if not self.job.lenient:
            for name, (key, choices) in rules.items():
                if name not in self._constants or self.columns.field(name, choices):
                    self.columns.require(choices, self.place / "columns" / key)
        found = (self.columns.field(n, c) for n, (_, c) in rules.items() if n not in wide)
        fields = self._with_outside({one.name: one for one in found if one})
        plain = [name for name in self.columns.names if not any(name in f.headers for f in fields)]
        variants = wide_rows(wide, plain, self.place / "columns")
        spread = {header for headers in variants.values() for header in headers.values()}
        marker = self.columns.field(MARK, self.source.pair.column) if self.source.pair else None
        rest = [
            name for name in plain if name not in (*spread, *(marker.headers if marker else ()))
        ]
        size = (self.stack.frame.height * len(variants), len(rest) + len(fields))
        limits.check_shape(self.stack.name, *size)
        frames = [
            self._rows(
                self._with_rest([*fields, *self._of_variant(values, headers)], rest), headers
            )
            for values, headers in variants.items()
        ]
        frame = stack_typed(frames)
        if len(frames) > 1:
            frame = frame.sort(PART, LINE, maintain_order=True)
        frame, withdrawn = without_withdrawn(frame)
        self.omissions += withdrawn
        frame = self._paired(self._with_runs_settled(frame))
        if self.schema.name == "tracks":
            frame = frame.rename(degrees := named_as_degrees(frame, self.became))
            self.became = {header: degrees.get(new, new) for header, new in self.became.items()}
        self._report(frame, list(wide))
        account = Account(
            tuple(part.name for part in self.stack.parts),
            self.job.how,
            self.source.table,
            self.became,
            self.added,
            sample=self.stack.frame.head(SAMPLE_ROWS),
        )
        by_path = tuple(name for name, where in self.added.items() if where == "the path")
        stated = tuple(name for name in self.stated if name not in self.native and name in frame)
        remarks = (tuple(self.omissions), tuple(self.notes))
        return Part(
            self.job,
            self.stack,
            frame,
            account,
            stated,
            tuple(self.factors),
            by_path,
            self.clock,
            *remarks,
        )

    def _name(self, name: str, place: Place) -> str:
        """The native column that the user means by a name, or else a column of their own."""
        plain = plain_name(name)
        for column in self.schema.columns:
            if plain in (column.name, *column.synonyms):
                return column.name
        slips = (known for known in self.native if len(known) > 3 and plain not in _NO_SLIPS)
        if slip := next((known for known in slips if OSA.distance(plain, known) == 1), None):
            raise place.error(
                f"the {self.schema.name} table has no column {quoted(name)}. Did you mean "
                f"{quoted(slip)}? For a column of your own, choose a name less like that."
            )
        if not plain or name.startswith("__"):
            raise place.error(f"{quoted(name)} cannot name a column. Begin it with a letter.")
        return literal_name(name)

    @property
    def _constants(self) -> dict[str, str]:
        place = self.place / "constants"
        return {self._name(key, place / key): text for key, text in self.source.constants.items()}

    def _with_outside(self, fields: dict[str, Field]) -> list[Field]:
        """Add what the paths and the constants give. They also fill a named column's gaps."""
        taken = [self.job.taken.get(part.path, {}) for part in self.stack.parts]
        outside: list[tuple[str, str, pl.Series]] = []
        for key in dict.fromkeys(key for values in taken for key in values):
            each = pl.Series([values.get(key) for values in taken], dtype=pl.String)
            outside.append(
                (self._name(key, self.place / "files"), "the path", self.stack.spread(each))
            )
        for name, text in self._constants.items():
            each = pl.repeat(text, self.stack.frame.height, eager=True)
            outside.append((name, "a constant", each))
        for name, where, cells in outside:
            if name in fields:
                filled = texts_of(self.stack, fields[name].cells).fill_null(cells)
                fields[name] = replace(fields[name], cells=filled)
            else:
                fields[name], self.added[name] = Field(name, cells), where
        return list(fields.values())

    def _of_variant(
        self, values: Sequence[tuple[str, str]], headers: Mapping[str, str]
    ) -> Iterator[Field]:
        for key, value in values:
            name = self._name(key, self.place / "columns")
            self.added[name] = "the headers"
            yield Field(name, pl.repeat(value, self.stack.frame.height, eager=True))
        for name, header in headers.items():
            yield Field(name, self.stack.frame[header], (header,))

    def _with_rest(self, fields: list[Field], rest: Sequence[str]) -> list[Field]:
        """Add the columns that the source does not name. Their headers may be native names."""
        stated = {one.name: one for one in fields}
        self.stated |= dict.fromkeys(stated)
        ignored = set()
        for name in self.source.ignore:
            if not (found := matching(name, self.columns.names)) and not self.job.lenient:
                raise self.columns.absent(name, self.place / "ignore")
            ignored |= set(found)
        closed = {*stated, *_ONLY_IF_STATED.get(self.schema.name, ())}
        free = replace(
            self.schema, columns=tuple(c for c in self.schema.columns if c.name not in closed)
        )
        offered = [name for name in rest if name not in ignored]
        renames = match_columns(offered, free, source=self.stack.name).renames
        for header in offered:
            name = renames.get(header, header)
            if header not in renames and (name in stated or self._is_native(name)):
                name += OWN
            stated.setdefault(name, Field(name, self.stack.frame[header], (header,), stated=False))
        return list(stated.values())

    def _is_native(self, name: str) -> bool:
        return any(plain_name(name) in (c.name, *c.synonyms) for c in self.schema.columns)

    def _field(self, name: str, fields: Sequence[Field], place: Place) -> Field | None:
        """The field that a further key names, by its new name or by its header."""
        by_name = {one.name: one for one in fields}
        by_header = {one.header: one for one in fields}
        for known in (by_header, by_name) if name in by_header else (by_name, by_header):
            if "*" not in name and (found := matching(name, list(known))):
                return known[found[0]]
        other = self.columns.field(name, [Choice(first=(name,))])
        if other is None and not self.job.lenient:
            raise self.columns.absent(name, place, by_name)
        return other

    def _each(self, key: str, fields: Sequence[Field]) -> Iterator[tuple[str, Field]]:
        """The fields that a key of the source names, each with its name there."""
        for name in getattr(self.source, key):
            if name != "*" and (found := self._field(name, fields, self.place / key / name)):
                yield name, found

    def _rows(self, fields: list[Field], wide: Mapping[str, str]) -> pl.DataFrame:
        """The typed rows that are kept. `wide` has the fields of which a row must fill one."""
        fields = self._without_missing(fields)
        keep = self._kept(fields, wide)
        renamed = {f.name: self.source.values[name] for name, f in self._each("values", fields)}
        units = {f.name: self.source.units[name] for name, f in self._each("units", fields)}
        orders = {f.name: name for name, f in self._each("order", fields)}
        factors = {f.name for _, f in self._each("factors", fields)} | set(orders) - set(_WHO)
        asked = set(map(plain_name, self.job.factors))
        factors |= {f.name for f in fields if asked & {plain_name(f.name), plain_name(f.header)}}
        self.factors |= dict.fromkeys(
            f.name for f in fields if f.name in factors - set(self.native)
        )
        columns = []
        for one in fields:
            cells = without(one.cells, ~keep)
            if one.name in renamed:
                cells = texts_of(self.stack, cells).replace(renamed[one.name])
            if one.name in orders:
                order, texts = self.source.order[orders[one.name]], texts_of(self.stack, cells)
                place = self.place / "order" / orders[one.name]
                cells = in_order(texts.alias(one.name), order, place)
                if one.name == "trial":
                    columns.append(cells.alias("trial_name"))
                    self.factors["trial_name"] = None
                    cells = cells.to_physical().cast(pl.Int64) + 1
            elif one.name in self.factors or (not one.headers and one.name not in self.native):
                cells = texts_of(self.stack, cells)
                self.factors[one.name] = None
            else:
                cells = self._typed(replace(one, cells=cells), units.get(one.name))
            columns.append(cells.alias(one.name))
            self.became |= {h: one.name for h in one.headers if h in self.became}
        numbers = pl.int_range(len(self.stack.parts), dtype=pl.UInt32, eager=True)
        frame = pl.DataFrame([*columns, *self._helpers(fields), *self.stack.origin()])
        return frame.with_columns(self.stack.spread(numbers).alias(PART)).filter(keep)

    def _typed(self, one: Field, unit: str | float | None) -> pl.Series:
        column = self.native.get(one.name)
        if column and column.kind == "text" and unit is not None:
            raise (self.place / "units").error(f"the {one.name} is text, and has no unit.")
        cells, is_clock = typed_cells(self.stack, one, column, unit)
        if one.name == "rt" and column and unit is None and _is_above(cells, _SLOWEST_RT):
            cells /= 1000
            self.notes.append(
                f"In {self.stack.name}, {quoted(one.header)} is taken to be milliseconds. If it is "
                'not, write units = { rt = "s" }.'
            )
        self.clock |= is_clock and one.name in MOMENTS
        return cells

    def _without_missing(self, fields: list[Field]) -> list[Field]:
        codes = {f.name: self.source.missing[name] for name, f in self._each("missing", fields)}
        # A code such as 99 is as likely to be somebody's number, or a moment.
        spared = {*_WHO, "id", "specimen", "landmark", *MOMENTS}
        for at, one in enumerate(fields):
            shared = self.source.missing.get("*", ()) if one.name not in spared else ()
            if one.headers and (own := codes.get(one.name, shared)):
                gaps = is_among(self.stack, one.cells, own)
                fields[at] = replace(one, cells=without(one.cells, gaps))
        return fields

    def _kept(self, fields: Sequence[Field], wide: Mapping[str, str]) -> pl.Series:
        keep = pl.repeat(True, self.stack.frame.height, eager=True)
        answers = [f for f in fields if f.name in (wide or ("rt", "correct")) and f.headers]
        if answers and (wide or self.schema.name == "trials"):
            filled = Condition("", "is not empty")
            masks = [meets(self.stack, one, filled, keep) for one in answers]
            keep = pl.select(pl.any_horizontal(masks)).to_series()
            if not wide:
                self._count("it has no response", ~keep)
        for text in self.source.where:
            condition = Condition.parse(text)
            if one := self._field(condition.column, fields, self.place / "where"):
                before, keep = keep, meets(self.stack, one, condition, keep)
                self._count(f"it does not meet the condition {quoted(text)}", before & ~keep)
                self._use(one, "a filter")
                if not self.job.lenient:
                    texts = texts_of(self.stack, one.cells).alias(one.header)
                    check_values(condition, texts, self.place / "where")
        return keep

    def _count(self, reason: str, rows: pl.Series) -> None:
        self.filtered[reason] = self.filtered.get(reason, 0) + int(rows.sum())

    def _use(self, one: Field, role: str) -> None:
        """Record that a column that nothing else takes has a part in the reading."""
        if not one.stated or one.name not in self.stated:
            self.roles |= dict.fromkeys((h for h in one.headers if h in self.became), f"({role})")

    def _helpers(self, fields: Sequence[Field]) -> Iterator[pl.Series]:
        """The columns by which rows are paired or withdrawn."""
        source, place = self.source, self.place
        if source.pair:
            if not self.job.lenient:
                self.columns.require(source.pair.column, place / "pair")
            if mark := self.columns.field(MARK, source.pair.column):
                self._use(mark, "start or stop")
                yield texts_of(self.stack, mark.cells).alias(MARK)
            by = [self._field(name, fields, place / "pair") for name in source.pair.by]
            if same := self.columns.field(
                BY, [Choice(first=f.headers) for f in by if f and f.headers]
            ):
                yield texts_of(self.stack, same.cells).alias(BY)
        if source.key and (key := self._field(source.key, fields, place / "key")):
            self._use(key, "the row's key")
            yield texts_of(self.stack, key.cells).alias(KEY)
            if source.retract and (
                target := self._field(source.retract.target, fields, place / "retract")
            ):
                voids = pl.repeat(True, self.stack.frame.height, eager=True)
                for condition in map(Condition.parse, source.retract.where):
                    one = self._field(condition.column, fields, place / "retract")
                    voids = meets(self.stack, one, condition, voids) if one else voids & False
                yield without(texts_of(self.stack, target.cells), ~voids).alias(VOIDS)

    def _with_runs_settled(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A column that is merely called task or trial divides runs only if the clock agrees."""
        if self.schema.name in ("runs", "scores", "references", "landmarks"):
            return frame
        run = [name for name in _WHO if name in frame and (name in self.stated or name in _WHO[:2])]
        run = run if "run" in run else [PART, *run]
        loose = [name for name in ("task", "trial") if name in frame and name not in run]
        varying = [n for n in loose if frame.select((col(n).n_unique().over(run) > 1).any()).item()]
        time = next((name for name in MOMENTS if name in frame), None)
        if (
            varying
            and time
            and restarts(frame, time, run)
            and not restarts(frame, time, [*run, *varying])
        ):
            return frame
        self.became |= {h: n + OWN for h, n in self.became.items() if n in varying}
        return frame.rename({name: name + OWN for name in varying})

    def _paired(self, frame: pl.DataFrame) -> pl.DataFrame:
        pair = self.source.pair
        has_ends = {"start", "end"} <= set(frame.columns) and not frame["end"].equals(
            frame["start"]
        )
        if pair and {MARK, "start", "step"} <= set(frame.columns) and not has_ends:
            if not self.job.lenient:
                check_marks(frame[MARK], pair, self.place / "pair")
            run = [name for name in _WHO if name in frame.columns]
            frame, lone = paired_steps(frame, pair, run if "run" in run else [PART, *run])
            self.omissions += lone
        return frame.drop(MARK, BY, strict=False)

    def _report(self, frame: pl.DataFrame, wide: Sequence[str]) -> None:
        """Refuse rows that lack what their table needs, and record what was left out."""
        self.became |= self.roles
        # A file can stand for its run, or for the one individual whose track it holds.
        needed = self.schema.missing({*frame.columns, "run", "id"})
        if self.schema.name == "events":
            needed = [n for n in needed if n != "kind"] + ["label"] * (
                "kind" in needed and "label" not in frame
            )
        if needed:
            raise (self.place / "columns").error(
                f"the {self.schema.name} of {self.stack.name} need {listed(needed)}. Say which of "
                f"{listed(map(quoted, self.columns.names), most=12, last='or')} that is, as in "
                f'columns = {{ {needed[0]} = "NAME" }}.'
            )
        if wide:
            rows = (
                pl.DataFrame(self.stack.origin()).n_unique() - frame.select(PART, LINE).n_unique()
            )
            failing = " or fails a condition" * any(self.filtered.values())
            self.filtered = {f"it has no {listed(wide, last='or')}{failing}": rows}
        self.notes += (
            f"{counted(rows, 'row')} of {self.stack.name} left out: {reason}."
            for reason, rows in self.filtered.items()
            if rows
        )
        filled = set(frame[PART].unique())
        if empty := tuple(p.name for at, p in enumerate(self.stack.parts) if at not in filled):
            self.omissions.append(Omission("file", "it has no row to read", empty, "no_rows"))
