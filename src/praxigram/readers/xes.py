"""XES event logs (IEEE 1849). A trace is a run, and each activity in it a step."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.parsers import expat

import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile, read_each
from praxigram.readers.merge import stack
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.tabular import Table, content, layout, limits, peek, times
from praxigram.readers.tabular.markup import xml_parser
from praxigram.study.columns import literal_name, plain_name
from praxigram.study.omission import Omission
from praxigram.study.origin import FILE, LINE, places
from praxigram.study.schema import SCHEMAS
from praxigram.wording import counted, listed, quoted

_FILE_NAME = re.compile(r"\.xes(\.gz)?$", re.IGNORECASE)
_ROOT = re.compile(r"<(\w+:)?log[\s>]")
_SIGN = re.compile(r"xes[.-](version|standard)|\.xesext|key=[\"']concept:name")
_TYPES = {"int": pl.Int64, "float": pl.Float64, "boolean": pl.Boolean}
_NAME, _TIME, _INSTANCE = "concept:name", "time:timestamp", "concept:instance"
_TRANSITION, _RESOURCE = "lifecycle:transition", "org:resource"
_START = "start_timestamp"  # as pm4py writes an activity and its length in one event
# The transitions of the standard lifecycle in which nobody begins or ends any work.
_NO_WORK = [
    *("schedule", "assign", "reassign", "suspend", "resume"),
    *("withdraw", "autoskip", "manualskip"),
]
_ABORTS = ["ate_abort", "pi_abort"]
_TRACE, _ROW = "__trace__", "__row__"


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out the files that are named as XES, or open as it does."""
    return [path for path in files if _FILE_NAME.search(path.name) or _opens_as_xes(path)]


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Turn logs into `steps`, timed from each trace's first event, and `runs`.

    A trace's attributes become columns of `runs`, and an event's of `steps`.
    """
    omissions: list[Omission] = []
    logs: dict[Path, _Log] = {}
    for path, log in read_each(_read_log, dict.fromkeys(files), options, omissions).items():
        if twin := next((other for other in logs if logs[other].equals(log)), None):
            reason = f"a copy of {options.name(twin)}"
            omissions.append(Omission("file", reason, (options.name(path),), "duplicate"))
        else:
            logs[path] = log
    ids, notes = _run_ids({options.label(path): log.runs["run"] for path, log in logs.items()})
    runs = [log.runs.with_columns(own) for log, own in zip(logs.values(), ids, strict=True)]
    steps = [
        log.steps.select(own.gather(log.steps[_TRACE]), pl.exclude(_TRACE))
        for log, own in zip(logs.values(), ids, strict=True)
    ]
    if any("start" in log.steps for log in logs.values()):
        notes.append("The times in XES logs are counted from each trace's earliest.")
    return Reading({"runs": stack(runs), "steps": stack(steps)}, tuple(omissions), tuple(notes))


def _opens_as_xes(path: Path) -> bool:
    if b"<" not in content.first_bytes(path, 64):
        return False
    head = peek(path)
    return head.lstrip().startswith("<") and bool(_ROOT.search(head) and _SIGN.search(head))


@dataclass(frozen=True)
class _Log:
    """One file's runs, under their traces' names, and its steps, with their traces' numbers."""

    runs: pl.DataFrame
    steps: pl.DataFrame

    def equals(self, other: "_Log") -> bool:
        pairs = ((self.runs, other.runs), (self.steps, other.steps))
        return all(a.drop(FILE, LINE).equals(b.drop(FILE, LINE)) for a, b in pairs)


@dataclass
class _Elements:
    """The traces or the events of a log. Their attributes are packed into frames piece by piece."""

    lines: list[int] = field(default_factory=list)
    cells: list[object] = field(default_factory=list)
    """For each attribute in turn: its element's number, its type, its key and its value."""
    packed: list[pl.DataFrame] = field(default_factory=list)

    def pack(self) -> None:
        kinds = {_ROW: pl.UInt32, "type": pl.String, "key": pl.String, "value": pl.String}
        columns = {name: self.cells[at :: len(kinds)] for at, name in enumerate(kinds)}
        frame = pl.DataFrame(columns, kinds)
        self.packed.append(frame.cast({"type": pl.Categorical, "key": pl.Categorical}))
        self.cells.clear()


class _Parser:
    """Gathers the attributes of a log's traces and events, without building a tree."""

    def __init__(self, name: str) -> None:
        self.traces, self.events = _Elements(), _Elements()
        self.trace_of_event: list[int] = []
        self.classifier: list[str] = []
        self.strays: list[int] = []
        self.nested: dict[str, None] = {}
        self.size = 0
        self._name = name
        self._expat = xml_parser(name)
        self._open = [""]

    def parse(self, pieces: Iterator[bytes]) -> None:
        parser, open_tags, events = self._expat, self._open, self.events
        add, lines, close = events.cells.extend, events.lines, open_tags.pop

        def start(tag: str, attributes: dict[str, str]) -> None:
            # Nearly every element is an attribute of an event, so that case comes first.
            if open_tags[-1] == "an event":
                add((len(lines), tag, attributes.get("key"), attributes.get("value")))
                open_tags.append("an event's attribute")
            else:
                open_tags.append(self._start(tag.rpartition(":")[2], attributes))

        parser.StartElementHandler, parser.EndElementHandler = start, lambda _: close()
        try:
            for piece in pieces:
                parser.Parse(piece, False)
                self.size += len(piece)
                self._check_limits()
                self.traces.pack()
                events.pack()
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise InputError(
                f"{self._name}, line {error.lineno} is not valid XML "
                f"({expat.ErrorString(error.code)}). Correct it, or export the log again."
            ) from error
        except InputError:
            raise
        except (LookupError, ValueError) as error:
            raise InputError(f"{self._name} has an unusual encoding. Save it in UTF-8.") from error

    def _start(self, tag: str, attributes: dict[str, str]) -> str:
        """Take any other element, and say what it is."""
        line = self._expat.CurrentLineNumber
        match self._open[-1], tag:
            case "a trace", "event":
                self.events.lines.append(line)
                self.trace_of_event.append(len(self.traces.lines) - 1)
                return "an event"
            case "a trace", _:
                key, value = attributes.get("key"), attributes.get("value")
                self.traces.cells.extend((len(self.traces.lines), tag, key, value))
                return "a trace's attribute"
            case "the log", "trace":
                self.traces.lines.append(line)
                return "a trace"
            case "the log", "event":
                self.strays.append(line)
            case "the log", "classifier" if not self.classifier:
                keys = re.findall(r"'([^']+)'|(\S+)", attributes.get("keys", ""))
                self.classifier = ["".join(key) for key in keys]
            case "", "log":
                return "the log"
            case "", _:
                raise InputError(
                    f"{self._name} is XML, but no XES log: it opens with {quoted(tag)}."
                )
            case ("an event's attribute" | "a trace's attribute") as parent, _:
                owner = self.events if "event" in parent else self.traces
                self.nested[str(owner.cells[-2] if owner.cells else self._last_key(owner))] = None
        if len(self._open) > limits.MAX_NESTING:
            raise InputError(f"{self._name} nests XML more than {limits.MAX_NESTING} levels deep.")
        return "other"

    @staticmethod
    def _last_key(owner: _Elements) -> object:
        return next(frame["key"][-1] for frame in reversed(owner.packed) if frame.height)

    def _check_limits(self) -> None:
        if self.size - max(self._expat.CurrentByteIndex, 0) > limits.MAX_TAG_BYTES:
            raise InputError(
                f"{self._name}, line {self._expat.CurrentLineNumber} has a tag or comment of more "
                f"than {limits.MAX_TAG_BYTES // 2**20} MB. Remove it."
            )
        limits.check_shape(self._name, 0, len(self._expat.intern))
        if (
            len(self.events.lines) + len(self.traces.lines) + len(self.strays)
            > limits.MAX_XES_EVENTS
        ):
            raise InputError(
                f"{self._name} has more than {limits.MAX_XES_EVENTS:,} events and traces, which is "
                "the limit. Split it into several logs."
            )


def _read_log(file: LogFile[None]) -> _Log:
    parser = _Parser(file.name)
    parser.parse(content.read_pieces(file.path, file.name))
    if not parser.events.lines:
        raise InputError(
            f"{file.name} has no events inside a trace. Export the log with its cases."
        )
    if strays := tuple(f"{file.name}, line {line}" for line in parser.strays):
        file.omissions.append(Omission("row", "an event outside any trace", strays, "unknown_run"))
    if nested := tuple(f"{file.name}, {quoted(key)}" for key in parser.nested):
        reason = "the attributes nested in another"
        file.omissions.append(Omission("column", reason, nested, "nested_attribute"))
    traces, events = (_table(file, each, parser.size) for each in (parser.traces, parser.events))
    steps = _events(events, pl.Series(_TRACE, parser.trace_of_event, pl.UInt32), parser.classifier)
    return _Log(_runs(traces), _as_steps(steps, file.omissions))


def _table(file: LogFile[None], elements: _Elements, size: int) -> Table:
    """A row for each element, and a column for each key."""
    cells = pl.concat(elements.packed).drop_nulls(["key", "value"])
    elements.packed.clear()
    lines, height = pl.Series(elements.lines, dtype=pl.UInt32), len(elements.lines)
    limits.check_shape(file.name, height, cells["key"].n_unique(), cells=limits.cell_limit(size))
    columns = []
    for (key,), own in cells.partition_by("key", as_dict=True).items():
        rows, values = own[_ROW] - 1, own["value"].alias(literal_name(key))
        if (again := (rows == rows.shift()) & (values != values.shift())).any():
            raise InputError(
                f"{file.name}, line {lines[rows[again.arg_true()[0]]]}: the key {quoted(key)} has "
                "two values. Keep one of them."
            )
        if len(rows) != height or not rows.is_unique().all():
            at = pl.repeat(None, height, dtype=pl.UInt32, eager=True)
            values = values.gather(at.scatter(rows, pl.int_range(len(rows), eager=True)))
        values = layout.clean_cells(values.to_frame()).to_series()
        types = {kind.rpartition(":")[2] for kind in own["type"].unique()}
        columns.append(values if key in (_NAME, _RESOURCE) else _typed(values, types))
    return Table(file.path, file.name, pl.DataFrame(columns or None, height=height), lines)


def _typed(texts: pl.Series, types: set[str]) -> pl.Series:
    """A column in its declared type, unless it has several or some value is not of it."""
    if types == {"boolean"}:
        words = {"true": True, "1": True, "false": False, "0": False}
        values = texts.str.to_lowercase().replace_strict(words, default=None)
    elif types <= {"int", "float"}:
        values = texts.cast(pl.Float64 if "float" in types else pl.Int64, strict=False)
    else:
        return texts
    if values.null_count() > texts.null_count():
        return texts
    return values.fill_nan(None) if values.dtype.is_float() else values


def _runs(traces: Table) -> pl.DataFrame:
    """A trace's operator, task or grade is that of its run. It may hold any other column too."""
    taken = {"run", "run_id", FILE, LINE}
    numbers = SCHEMAS["runs"].names("number")
    own = (
        cells.alias(f"case:{cells.name}")
        if {cells.name, plain_name(cells.name)} & taken
        or (plain_name(cells.name) in numbers and not cells.dtype.is_numeric())
        else cells
        for cells in traces.frame.drop(_NAME, strict=False)
    )
    position = pl.int_range(1, len(traces.lines) + 1, eager=True).cast(pl.String)
    names = traces.frame.get_column(_NAME, default=position).fill_null(position)
    return pl.DataFrame([names.alias("run"), *own, *_origin(traces)])


def _origin(table: Table) -> tuple[pl.Series, pl.Series]:
    return replace(table, frame=table.lines.to_frame()).origin()


def _events(events: Table, trace: pl.Series, classifier: Sequence[str]) -> pl.DataFrame:
    """Each event's trace, step, start and end, and its further attributes."""
    frame = events.frame
    keys = [_NAME] if _NAME in frame else [key for key in classifier if key in frame]
    if not keys:
        raise InputError(
            f"The events of {events.name} have no {_NAME} and no classifier, so nothing names "
            f"their steps. They have {listed(map(quoted, frame.columns)) or 'no attributes'}."
        )
    step = pl.concat_str(col(keys).cast(pl.String), separator="+")
    schema = SCHEMAS["steps"]
    native = {word for column in schema.columns for word in (column.name, *column.synonyms)}
    renames = {
        name: f"event:{name}"
        for name in frame.columns
        if plain_name(name) in native or name in ("resource", "lifecycle") or name.startswith("__")
    }
    renames |= {_RESOURCE: "resource", _TRANSITION: "lifecycle"}
    moments = {
        name: times.clock_times(replace(events, frame=_with_time_of_day(events, key)), key)
        for name, key in (("start", _START), ("end", _TIME))
        if key in frame
    }
    rest = frame.drop(_NAME, _TIME, _START, strict=False).rename(renames, strict=False)
    own = frame.select(trace, step=step, **moments)
    return own.hstack([*rest, *_origin(events)])


def _with_time_of_day(events: Table, key: str) -> pl.DataFrame:
    cells = col(key).str.replace(r"^(\d{4}-\d\d-\d\d)$", "${1}T00:00:00")
    return events.texts(key).to_frame().select(cells)


def _as_steps(events: pl.DataFrame, omissions: list[Omission]) -> pl.DataFrame:
    """Make one step of each start and its end, and count the times from each trace's earliest.

    Any other event is an instant. Where all are, the steps have a start alone.
    """
    if moments := [name for name in ("start", "end") if name in events]:
        earliest = pl.min_horizontal(moments).min().over(_TRACE)
        events = events.with_columns((col(moments) - earliest).cast(pl.Float64))
    if "lifecycle" in events:
        events = _without_idle(events, omissions)
        if (events["lifecycle"] == "start").any():
            events = _paired(events, omissions)
        if (events["lifecycle"] == "complete").all():
            events = events.drop("lifecycle")
    return events.rename({"end": "start"}, strict=False) if "start" not in events else events


def _without_idle(events: pl.DataFrame, omissions: list[Omission]) -> pl.DataFrame:
    transition = col("lifecycle").cast(pl.String).str.to_lowercase().fill_null("complete")
    events = events.with_columns(transition)
    idle = events["lifecycle"].is_in(_NO_WORK)
    if idle.all():
        raise InputError(f"No event of {events[FILE][0]} starts or completes an activity.")
    if idle.any():
        reason = "a transition, such as schedule or suspend, that neither starts nor ends a step"
        omissions.append(Omission("row", reason, places(events.filter(idle), ""), "no_work"))
    return events.filter(~idle)


def _paired(events: pl.DataFrame, omissions: list[Omission]) -> pl.DataFrame:
    """Give each start the time of its end, and the attributes, which win over its own."""
    partners = _partners(events)
    ends = events.select(pl.all().gather(partners))
    is_start = events["lifecycle"] == "start"
    kept = [_TRACE, "step", "start", "end", FILE, LINE]
    steps = events.with_columns(
        ends[name].fill_null(events[name]) for name in events.columns if name not in kept
    )
    if "end" in events:
        start = pl.coalesce(name for name in ("start", "end") if name in events)
        steps = steps.with_columns(start=start, end=ends["end"].zip_with(is_start, events["end"]))
    if (unended := is_start & partners.is_null()).any():
        reason = "a start that nothing ends, so its step has no end"
        omissions.append(
            Omission("value", reason, places(events.filter(unended), ""), "unpaired_event")
        )
    rows = pl.int_range(events.height, dtype=pl.UInt32, eager=True)
    is_end = rows.is_in(partners.drop_nulls().implode())
    if (unbegun := ~is_end & events["lifecycle"].is_in(_ABORTS)).any():
        reason = "the abort of an activity that nobody started"
        omissions.append(Omission("row", reason, places(events.filter(unbegun), ""), "no_work"))
    return steps.filter(~is_end & ~unbegun)


def _partners(events: pl.DataFrame) -> pl.Series:
    """For each start, the row that completes or aborts that instance of its activity.

    Instances that overlap are told apart by their resources, or else end in the order of their
    starts. A start that nothing ends is found as an open bracket is, so it shifts no later pair.
    """
    instance = [name for name in (_TRACE, "step", _INSTANCE) if name in events]
    rows = events.with_row_index(_ROW).filter(
        col("lifecycle").is_in(["start", "complete", *_ABORTS])
    )
    rows = rows.sort("end", maintain_order=True) if "end" in rows else rows
    who = col("resource") if "resource" in rows else pl.lit(None)
    marks = rows.select(_ROW, col("lifecycle") == "start", who, *instance).rows()
    brackets: dict[object, list[int]] = defaultdict(list)
    for row, starts, _, *key in marks:
        if starts:
            brackets[*key].append(row)
        elif brackets[*key]:
            brackets[*key].pop()
    unended = {row for left in brackets.values() for row in left}
    partners: list[int | None] = [None] * events.height
    under_way: dict[object, dict[object, deque[int]]] = defaultdict(dict)
    for row, starts, resource, *key in marks:
        queues = under_way[*key]
        if starts and row not in unended:
            queues.setdefault(resource, deque()).append(row)
        elif not starts and queues:
            whose = resource if resource in queues else next(iter(queues))
            partners[queues[whose].popleft()] = row
            if not queues[whose]:
                del queues[whose]
    return pl.Series(partners, dtype=pl.UInt32)


def _run_ids(names: dict[str, pl.Series]) -> tuple[list[pl.Series], list[str]]:
    """Each file's run ids: its traces' names, with what it takes to tell namesakes apart."""
    ids, notes = list(names.values()), []
    if sum(own.n_unique() for own in ids) > pl.concat(ids).n_unique():
        ids = [(f"{label} " + own).alias("run") for label, own in names.items()]
        notes.append(
            "Traces of several XES logs share a name, so each run's id has its file's too."
        )
    repeats = sum(len(own) - own.n_unique() for own in ids)
    if repeats:
        nth = pl.int_range(1, pl.len() + 1).over("run")
        numbered = pl.when(nth > 1).then(
            pl.format("{} (trace {})", "run", pl.int_range(1, pl.len() + 1))
        )
        ids = [own.to_frame().select(run=numbered.otherwise("run")).to_series() for own in ids]
        notes.append(
            "Each trace is a run of its own. One with the name of an earlier trace has its place "
            f"in the log added to it ({counted(repeats, 'trace')})."
        )
    return ids, notes
