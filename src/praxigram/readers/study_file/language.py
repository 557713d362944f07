"""What a `study.toml` may say, and where in the file it says it.

The file is data: it is parsed as TOML, checked against these models, and never evaluated.
"""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Self

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from pydantic_core import PydanticCustomError

from praxigram.errors import InputError
from praxigram.readers.study_file.conditions import Condition
from praxigram.readers.study_file.patterns import check_file_pattern
from praxigram.readers.tabular import read_text
from praxigram.study.areas import Area
from praxigram.study.measure import Direction, Role
from praxigram.study.options import Checked
from praxigram.study.requirements import split_requirement
from praxigram.study.schema import SCHEMAS
from praxigram.study.standard import Standard
from praxigram.wording import did_you_mean, listed, quoted

FILE_NAME = "study.toml"
IGNORED = "ignore"
"""The `table` of files that are not to be read."""

SECONDS = {
    **dict.fromkeys(("ns", "nanoseconds"), 1e-9),
    **dict.fromkeys(("us", "µs", "μs", "microseconds"), 1e-6),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("min", "mins", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hours"), 3600.0),
    "days": 86_400.0,
}
"""Each unit of time, in seconds."""

SUMMARIES = ("mean", "median", "sd", "min", "max", "sum", "first", "last")
DETECTIONS = ("response", "hits", "misses", "false_alarms", "hit_rate")
RULES = ("count", "rate", "share", "time_in", "time_share", *DETECTIONS, *SUMMARIES, "column")

_MOST_BYTES = 2**20
_MOST_PROBLEMS = 5
_KEY = re.compile(r'"([^"]*+)"|\'([^\']*+)\'|([\w-]++)')
_STATEMENT = re.compile(r"""\s*+(\[{0,2}+)((?:"[^"]*+"|'[^']*+'|[\w\-. \t])++)([]=])""")

Keys = tuple[str | int, ...]


@dataclass(frozen=True)
class Place:
    """A key of a study file, which prints as its line. Divide it by a key to go further in.

    Examples
    --------
    >>> print(Place.of("study.toml", "[events]\\nalert = []") / "events" / "alert")
    study.toml, line 2
    """

    file: str
    lines: Mapping[Keys, int] = field(default_factory=dict)
    keys: Keys = ()

    @classmethod
    def of(cls, file: str, text: str) -> "Place":
        """The top of a text. TOML's parser keeps no positions, so the keys are looked for."""
        lines: dict[Keys, int] = {}
        latest: dict[Keys, int] = {}
        table: Keys = ()
        for number, line in enumerate(text.split("\n"), 1):
            found = _STATEMENT.match(line)
            if not found or bool(found[1]) != (found[3] == "]"):
                continue
            words = ["".join(spellings) for spellings in _KEY.findall(found[2])]
            keys = () if found[1] else table
            for at, word in enumerate(words, 1):
                keys = (*keys, word)
                if found[1] == "[[" and at == len(words):
                    latest[keys] = latest.get(keys, -1) + 1
                lines.setdefault(keys, number)
                keys = (*keys, latest[keys]) if keys in latest else keys
            lines.setdefault(keys, number)
            table = keys if found[1] else table
        return cls(file, lines)

    def __truediv__(self, key: str | int) -> "Place":
        return replace(self, keys=(*self.keys, key))

    def __str__(self) -> str:
        starts = [self.keys[:length] for length in range(len(self.keys), 0, -1)]
        # A lone table stands for a list of one, and has no number in the text.
        starts = [own for keys in starts for own in (keys, tuple(k for k in keys if k != 0))]
        line = next((self.lines[keys] for keys in starts if keys in self.lines), None)
        return f"{self.file}, line {line}" if line else self.file

    def error(self, problem: str) -> InputError:
        """The error for a problem here."""
        return InputError(f"{self}: {problem}")


def _refusal(message: str, key: str | None = None) -> PydanticCustomError:
    return PydanticCustomError("refused", "{message}", {"message": message, "key": key})


def _as_text(value: Any) -> Any:
    """An event or a code may be written as the number that it is in the file."""
    return str(value).lower() if isinstance(value, int | float) else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _one_of(noun: str, choices: Iterable[str]) -> AfterValidator:
    known = list(choices)

    def check(word: str) -> str:
        if word not in known:
            raise _refusal(f"there is no {noun} {quoted(word)}. {did_you_mean(word, known)}")
        return word

    return AfterValidator(check)


def _condition(text: str) -> str:
    Condition.parse(text)
    return text


def _unit(unit: str | float) -> str | float:
    if isinstance(unit, str) and unit not in SECONDS and "%" not in unit:
        advice = did_you_mean(unit, ["ns", "us", "ms", "s", "min", "h", "days", "seconds"])
        raise _refusal(f"there is no unit {quoted(unit)}. {advice}")
    if not isinstance(unit, str) and not 0 < abs(unit) < 1e30:
        raise _refusal("a number to multiply by cannot be 0, or beyond 1e30.")
    return unit


Text = Annotated[str, BeforeValidator(_as_text)]
Names = Annotated[tuple[Text, ...], BeforeValidator(_as_list)]
Some = Annotated[Names, Field(min_length=1)]
Conditions = Annotated[
    tuple[Annotated[str, AfterValidator(_condition)], ...], BeforeValidator(_as_list)
]


class Section(Checked):
    """A table of the file. A key that it does not have is refused, with the nearest that it has."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        keys = [spec.alias or name for name, spec in cls.model_fields.items()]
        for key in values if isinstance(values, dict) else ():
            if key not in keys:
                raise _refusal(
                    f"there is no key {quoted(key)} here. {did_you_mean(key, keys)}", key
                )
        return values


class Choice(Section):
    """In each row, the `first` of these columns that is filled. A plain name is a choice of one.

    With `names`, that value is an id, and is shown by the name that those columns give it.
    """

    first: Some
    names: Names = ()


def _choices(value: Any) -> Any:
    return [{"first": one} if isinstance(one, str) else one for one in _as_list(value)]


Choices = Annotated[tuple[Choice, ...], BeforeValidator(_choices)]


class Pair(Section):
    """A `column` says whether a row is the start or the stop of a step. Both agree in `by`."""

    column: Annotated[Choices, Field(min_length=1, max_length=1)]
    start: Some
    stop: Some
    by: Names = ()


class Retract(Section):
    """The rows that meet `where` withdraw those whose `key` they have in the column `target`."""

    where: Conditions
    target: str


class Source(Section):
    """Some files, and how they make rows of one native table."""

    files: Annotated[
        tuple[Annotated[str, AfterValidator(check_file_pattern)], ...], BeforeValidator(_as_list)
    ] = ()
    match: Choices = ()
    sheet: Text | None = None
    rows: str | None = None
    table: Annotated[str, _one_of("table", [*SCHEMAS, IGNORED])]
    columns: dict[str, Annotated[Choices, Field(min_length=1)]] = Field(default_factory=dict)
    constants: dict[str, Text] = Field(default_factory=dict)
    ignore: Names = ()
    missing: dict[str, Names] = Field(default_factory=dict)
    where: Conditions = ()
    values: dict[str, dict[str, Text]] = Field(default_factory=dict)
    units: dict[str, Annotated[str | float, AfterValidator(_unit)]] = Field(default_factory=dict)
    order: dict[str, Some] = Field(default_factory=dict)
    factors: Names = ()
    pair: Pair | None = None
    key: str | None = None
    retract: Retract | None = None

    @pydantic.field_validator("missing", mode="before")
    @classmethod
    def _for_all_columns(cls, codes: Any) -> Any:
        return codes if isinstance(codes, dict) else {"*": codes}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.files and not self.match:
            raise _refusal('this source names no files. Add files = "logs/*.csv".')
        if self.pair and self.table != "steps":
            raise _refusal('a start and a stop make a step, so write table = "steps".', "pair")
        if self.retract and not self.key:
            raise _refusal("retract needs key, the column that identifies a row.", "retract")
        return self


class Kinds(Section):
    """The user's names for the events of each kind."""

    alert: Names = ()
    interaction: Names = ()
    waypoint: Names = ()
    other: Names = ()

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        kinds: dict[str, str] = {}
        for kind, names in self:
            for name in names:
                if (earlier := kinds.setdefault(name, kind)) != kind:
                    raise _refusal(f"{quoted(name)} is under {earlier} too. Keep one.", kind)
        return self


class Span(Section):
    """From one event to a later one, at most `within` seconds after it, that agrees in `by`."""

    start: Some = Field(alias="from")
    to: Some
    within: float | None = Field(None, gt=0)
    by: Names = ()


Spans = Annotated[tuple[Span, ...], BeforeValidator(_as_list), Field(min_length=1)]


class State(Section):
    """Steps of these `names`, or the time between two events."""

    names: Names = ()
    spans: tuple[Span, ...] = ()


def _state(value: Any) -> Any:
    given = _as_list(value)
    return {"spans" if given and isinstance(given[0], dict) else "names": given}


class OwnMeasure(Section):
    """A measure of each run: at most one of the `RULES`, and what it means."""

    count: Some | None = None
    rate: Some | None = None
    share: Some | None = None
    among: Names = ()
    time_in: Annotated[State, BeforeValidator(_state)] | None = None
    time_share: Annotated[State, BeforeValidator(_state)] | None = None
    response: Spans | None = None
    hits: Spans | None = None
    misses: Spans | None = None
    false_alarms: Spans | None = None
    hit_rate: Spans | None = None
    mean: str | None = None
    median: str | None = None
    sd: str | None = None
    min: str | None = None
    max: str | None = None
    sum: str | None = None
    first: str | None = None
    last: str | None = None
    column: str | None = None
    where: Conditions = ()
    table: Annotated[str, _one_of("table", SCHEMAS)] | None = None
    better: Annotated[Direction, BeforeValidator(lambda word: _direction(word))] = "neither"
    role: Role | None = None
    unit: str | None = None
    title: str = ""
    meaning: str = ""
    high: str = ""
    low: str = ""
    baseline: float | None = None
    target: float | None = None

    @property
    def rule(self) -> str | None:
        """The key that defines it. With none, it is the column of its name."""
        return next((rule for rule in RULES if getattr(self, rule) is not None), None)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        rules = [rule for rule in RULES if getattr(self, rule) is not None]
        if len(rules) > 1:
            raise _refusal(f"{listed(rules)} are separate measures. Give each a table.", rules[1])
        if self.among and not self.share:
            raise _refusal("among goes with share.", "among")
        if (self.baseline is None) != (self.target is None):
            raise _refusal("give both baseline and target, or neither.")
        if self.baseline is not None and self.target is not None:
            wanted = "higher" if self.target > self.baseline else "lower"
            if self.target == self.baseline or self.better != wanted:
                raise _refusal("the target must lie at the better end of the baseline.", "target")
        return self


def _direction(word: Any) -> Any:
    ends = ("higher", "lower", "neither")
    if isinstance(word, str) and word not in ends:
        raise _refusal(f"better cannot be {quoted(word)}. {did_you_mean(word, ends)}")
    return word


def _requirement(text: str) -> str:
    try:
        split_requirement(text)
    except InputError:
        raise _refusal(f'{quoted(text)} is no requirement. Write it as "accuracy >= 80".') from None
    return text


class StatedStandard(Section, Standard):
    """The `[standard]` table."""

    require: Annotated[
        tuple[Annotated[str, AfterValidator(_requirement)], ...], BeforeValidator(_as_list)
    ]


class StatedArea(Section, Area):
    """An `[areas.NAME]` table."""

    task: Names = ()
    surface: Text | None = None


class Statements(Section):
    """A whole study file, or a preset."""

    source: Annotated[tuple[Source, ...], BeforeValidator(_as_list)] = ()
    events: Kinds = Kinds()
    measures: dict[str, OwnMeasure] = Field(default_factory=dict)
    standard: StatedStandard | None = None
    areas: dict[str, Annotated[tuple[StatedArea, ...], BeforeValidator(_as_list)]] = Field(
        default_factory=dict
    )


@dataclass(frozen=True)
class StudyFile:
    """What a study file or a preset says, with its text and the place of its top."""

    says: Statements
    place: Place
    text: str


def load(path: Path) -> StudyFile:
    """Read and check a study file."""
    if not path.is_file():
        raise InputError(f"There is no study file {path}. `praxigram describe` writes a draft.")
    return parse(read_text(path, most=_MOST_BYTES), path.name)


def parse(text: str, name: str) -> StudyFile:
    """Check the text of a study file. An `InputError` has the line of each problem."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    place = Place.of(name, text)
    try:
        return StudyFile(Statements.model_validate(tomllib.loads(text)), place, text)
    except pydantic.ValidationError as error:
        problems = (_in_words(problem, place) for problem in error.errors())
        raise InputError("\n".join(list(dict.fromkeys(problems))[:_MOST_PROBLEMS])) from None
    except (ValueError, RecursionError) as error:
        raise _not_toml(str(error), text, name) from None


def _not_toml(cause: str, text: str, name: str) -> InputError:
    cause, _, position = cause.partition(" (at ")
    number = re.match(r"line (\d+)", position)
    line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().split("\n")[-1]
    advice = 'Put text in plain quotes, as in table = "events", and close every bracket.'
    if "\\" in line:
        advice = "Write / in paths, and not \\."
    elif any(letter.isspace() and not letter.isascii() for letter in line):
        advice = "It has a special space, as text that is pasted can. Type the line again."
    elif "twice" in cause or "overwrite" in cause:
        advice = "Give each key and table once. Each source begins with [[source]]."
    where = f"{name}, line {number[1]}" if number else name
    return InputError(f"{where} is not valid TOML ({cause}): {quoted(line.strip())}. {advice}")


def _in_words(problem: Mapping[str, Any], top: Place) -> str:
    context = problem.get("ctx", {})
    keys = (*problem["loc"], *filter(None, [context.get("key")]))
    place = replace(top, keys=keys)
    name = next((key for key in reversed(keys) if key not in ("first", "str", "float")), "it")
    name = name if isinstance(name, str) else next(k for k in reversed(keys) if isinstance(k, str))
    if problem["type"] in ("refused", "value_error"):
        return f"{place}: {context.get('message') or context['error']}"
    if problem["type"] == "missing":
        return f"{place}: the key {quoted(name)} is missing."
    wanted = {
        "model_type": "a table, such as { key = value }",
        "dict_type": "a table, such as { key = value }",
        "too_short": "a list of at least one",
        "string_type": "text, in quotes",
    }.get(problem["type"], str(problem["msg"]).partition(" should be ")[2].partition(", unable")[0])
    return f"{place}: {name} is {quoted(problem['input'])}, but should be {wanted or 'shorter'}."
