"""The lines of the trainer's journal. `docs/logs.md` describes the format."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AwareDatetime, Field

from praxigram.readers.journals import Id, Name, Numbered, Opening, Part, read_lines

FORMAT = "praxigram flight"
VERSION = 2

Point = tuple[float, float]
Fix = tuple[float, str, float, float]
Count = Annotated[int, Field(ge=0, le=10**9)]
Amount = Annotated[float, Field(ge=0)]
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


class UavState(Part):
    """A UAV in the air. Checkpoints leave out its `route` of waypoint ids and positions."""

    name: str
    position: Point
    fuel: Amount
    speed: Amount
    sensor_works: bool
    route: tuple[tuple[int, Point], ...] | None = None


class State(Part):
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


class Header(Opening):
    """The first line: whose run it is, the whole mission, and the state at the start."""

    run: Id
    operator: Name
    task: Name
    trial: Count
    started: AwareDatetime = Field(
        ge=datetime(1900, 1, 1, tzinfo=UTC), le=datetime(9000, 1, 1, tzinfo=UTC)
    )
    simulated: bool
    mission: dict[str, Any]
    state: State


class Line(Numbered):
    """An event, a checkpoint, or either end of a pause, which has the time of day `at`."""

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


def read_journal(path: Path) -> Contents:
    """Read and check one journal. Only its last line may be damaged, by being cut short."""
    return Contents(*read_lines(path, Header, Line, name=FORMAT, version=VERSION, follows=_follows))


def _follows(before: Line | None, line: Line) -> bool:
    return before is None or (before.kind != "end" and line.tick >= before.tick)
