"""All that an operator can do. Inputs about a UAV apply to the selected one."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from pydantic import Field, TypeAdapter, ValidationError

from praxigram.errors import InputError
from praxigram.simulation.uav.geometry import Point
from praxigram.simulation.uav.mission import describe_problems

Mode = Literal["monitor", "add", "manual"]


@dataclass(frozen=True)
class SelectUav:
    """Take control of a UAV by name, or of none."""

    uav: str | None
    kind: Literal["select UAV"] = "select UAV"


@dataclass(frozen=True)
class SetUavSpeed:
    """Fly at so many km/h: from half to one and a half times the UAV's cruising speed."""

    speed: float
    kind: Literal["set UAV speed"] = "set UAV speed"


@dataclass(frozen=True)
class SetSimulationSpeed:
    """Run mission time at 1 to 1000 times play time."""

    speed: int
    kind: Literal["set simulation speed"] = "set simulation speed"


@dataclass(frozen=True)
class SetMode:
    """Choose the control mode, which decides how routes may be edited."""

    mode: Mode
    kind: Literal["set mode"] = "set mode"


@dataclass(frozen=True)
class MoveWaypoint:
    """Move the waypoint with this id."""

    needs: ClassVar[Mode] = "monitor"
    waypoint: int
    position: Point
    kind: Literal["move waypoint"] = "move waypoint"


@dataclass(frozen=True)
class AddWaypoint:
    """Add a waypoint before the one with this id, or at the end of the route."""

    needs: ClassVar[Mode] = "add"
    position: Point
    before: int | None = None
    kind: Literal["add waypoint"] = "add waypoint"


@dataclass(frozen=True)
class DeleteWaypoint:
    """Delete the waypoint with this id."""

    needs: ClassVar[Mode] = "add"
    waypoint: int
    kind: Literal["delete waypoint"] = "delete waypoint"


@dataclass(frozen=True)
class ReplacePath:
    """Drop the whole route for a new one."""

    needs: ClassVar[Mode] = "manual"
    positions: tuple[Point, ...]
    kind: Literal["replace path"] = "replace path"


@dataclass(frozen=True)
class UndoEdit:
    """Take back the latest edit of the route, in any mode. The UAV stays where it has got to."""

    needs: ClassVar[None] = None
    kind: Literal["undo"] = "undo"


@dataclass(frozen=True)
class Abort:
    """End the run now."""

    kind: Literal["abort"] = "abort"


Edit = MoveWaypoint | AddWaypoint | DeleteWaypoint | ReplacePath | UndoEdit
Input = SelectUav | SetUavSpeed | SetSimulationSpeed | SetMode | Edit | Abort

_ADAPTER: TypeAdapter[Input] = TypeAdapter(Annotated[Input, Field(discriminator="kind")])


def parse_input(message: str | bytes) -> Input:
    """Read an input from JSON, as ``json.dumps(dataclasses.asdict(input))`` writes it.

    >>> parse_input('{"kind": "set mode", "mode": "add"}')
    SetMode(mode='add', kind='set mode')
    """
    try:
        return _ADAPTER.validate_json(message, strict=True)
    except ValidationError as error:
        raise InputError(f"Not a simulator input: {describe_problems(error)}.") from error
