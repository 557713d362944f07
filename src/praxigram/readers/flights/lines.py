"""The lines of the trainer's journal. `docs/logs.md` describes the format."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from praxigram.errors import InputError
from praxigram.readers.tabular import read_text
from praxigram.readers.tabular.content import unix_lines

FORMAT = "praxigram flight"
VERSION = 2

Point = tuple[float, float]
Fix = tuple[float, str, float, float]
Count = Annotated[int, Field(ge=0, le=10**9)]
Amount = Annotated[float, Field(ge=0)]
Name = Annotated[str, Field(min_length=1)]
Kind = Literal[
    "interaction",
    "waypoint",
    "alert",
    "detection",
    "refuel",
    "loss",
    "end",
    "checkpoint",
    "pause",
    "resume",
]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class UavState(_Part):
    """A UAV in the air. Checkpoints leave out its `route` of waypoint ids and positions."""

    name: str
    position: Point
    fuel: Amount
    speed: Amount
    sensor_works: bool
    route: tuple[tuple[int, Point], ...] | None = None


class State(_Part):
    """A snapshot: whether each target is `found`, and the litres in each of the `stations`."""

    mission_time: Amount
    selected: str | None
    found: tuple[bool, ...]
    stations: tuple[Amount, ...]
    uavs: tuple[UavState, ...]

    @property
    def fuel(self) -> float:
        """Litres in all UAVs and stations."""
        return sum(uav.fuel for uav in self.uavs) + sum(self.stations)


class Header(_Part):
    """The first line: whose run it is, the whole mission, and the state at the start."""

    format: str
    version: int
    praxigram: str
    run: str = Field(pattern=r"^[A-Za-z0-9_-]{1,80}$")
    operator: Name
    task: Name
    trial: Count
    started: AwareDatetime = Field(
        ge=datetime(1900, 1, 1, tzinfo=UTC), le=datetime(9000, 1, 1, tzinfo=UTC)
    )
    simulated: bool
    mission: dict[str, Any]
    state: State


class Line(_Part):
    """An event, a checkpoint, or either end of a pause, which has the time of day `at`.

    Its number, `line`, shows up a lost or repeated one.
    """

    line: Count
    tick: Count
    time: Amount
    mission_time: Amount
    kind: Kind
    speed: Count
    mode: Literal["monitor", "add", "manual"]
    label: str = ""
    uav: str | None = None
    fuel: Amount = 0.0
    input: dict[str, Any] | None = None
    fixes: tuple[Fix, ...] = ()
    at: AwareDatetime | None = None
    state: State

    @property
    def is_event(self) -> bool:
        """Whether it tells of something in the mission, and not only of the record."""
        return self.kind not in ("checkpoint", "pause", "resume")


class Contents(NamedTuple):
    """A whole journal. `torn` is the number of its last line, if that was cut short."""

    header: Header
    lines: list[Line]
    torn: int | None


def encode(line: Header | Line) -> bytes:
    """A line as it is stored: in ASCII, so that no cut can fall inside a character."""
    return line.model_dump_json(exclude_defaults=True, ensure_ascii=True).encode() + b"\n"


def read_journal(path: Path) -> Contents:
    """Read and check one journal.

    Raises
    ------
    InputError
        If it is too large, of a later version, or damaged anywhere but in its last line.
    """
    texts = unix_lines(read_text(path)).split("\n")
    rows = [(number, text) for number, text in enumerate(texts, 1) if text.strip()]
    header = _header(path, rows[0][1] if rows else "")
    lines: list[Line] = []
    for number, text in rows[1:]:
        try:
            line = Line.model_validate_json(text)
        except ValidationError as error:
            if number == rows[-1][0] and error.errors()[0]["type"] == "json_invalid":
                return Contents(header, lines, number)
            raise _damaged(path, number, _cause(error)) from error
        if line.line != len(lines) + 2:
            raise _damaged(path, number, "a line is missing, repeated or out of order")
        if lines and (lines[-1].kind == "end" or line.tick < lines[-1].tick):
            raise _damaged(path, number, "it does not follow from the line before")
        lines.append(line)
    return Contents(header, lines, None)


def _header(path: Path, text: str) -> Header:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _damaged(path, 1, "not a whole line of JSON") from error
    match fields:
        case {"format": name, "version": int(version)} if name == FORMAT and version >= 1:
            if version > VERSION:
                raise InputError(
                    f"{path.name} has format version {version}, from a later Praxigram. Upgrade."
                )
        case _:
            raise _damaged(path, 1, "not the line that starts a journal")
    try:
        return Header.model_validate_json(text)
    except ValidationError as error:
        raise _damaged(path, 1, _cause(error)) from error


def _cause(error: ValidationError) -> str:
    problem = error.errors()[0]
    if problem["type"] == "json_invalid":
        return "not a whole line of JSON"
    return f"{'.'.join(map(str, problem['loc'])) or 'the line'}: {problem['msg']}"


def _damaged(path: Path, number: int, cause: str) -> InputError:
    return InputError(f"{path.name} is damaged at line {number} ({cause}). Restore it from a copy.")
