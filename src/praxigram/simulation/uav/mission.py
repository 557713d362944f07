"""Mission files: what they may hold, and how they are read.

Distances are kilometres, fuel is litres, speeds are km/h and times are minutes of mission time.
"""

import math
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, ValidationError, model_validator

from praxigram.errors import InputError
from praxigram.simulation.uav.geometry import Point
from praxigram.study.options import Checked
from praxigram.wording import listed, quoted

MOST_WAYPOINTS = 50
MOST_OF_A_KIND = 100
MOST_BYTES = 1_000_000

Positive = Annotated[float, Field(gt=0, le=100_000)]
NotNegative = Annotated[float, Field(ge=0, le=100_000)]
Name = Annotated[str, Field(min_length=1, max_length=80)]


class Uav(Checked):
    """An aircraft at the start. ``burn`` is litres an hour at its cruising ``speed``."""

    name: Name
    position: Point
    fuel: Positive
    capacity: Positive = 200
    speed: float = Field(100, ge=1, le=1000)
    burn: Positive = 30
    low_fuel: NotNegative = 60
    sensor_range: Positive = 12
    route: tuple[Point, ...] = Field((), max_length=MOST_WAYPOINTS)

    @model_validator(mode="after")
    def _check_fuel(self) -> Self:
        if self.fuel > self.capacity:
            raise ValueError(f"fuel must not exceed the capacity, {self.capacity:g}")
        return self


class Station(Checked):
    """A store of fuel, drawn on by a UAV that reaches a waypoint within ``radius`` of it."""

    position: Point
    fuel: NotNegative
    radius: Positive = 6


class Target(Checked):
    """Something to find from ``start`` on. The operator is told only the area that holds it."""

    position: Point
    area: Point
    radius: Positive = 20
    start: NotNegative = 0

    @model_validator(mode="after")
    def _check_area(self) -> Self:
        if math.dist(self.position, self.area) > self.radius:
            raise ValueError(f"position must lie within {self.radius:g} km of area")
        return self


class Danger(Checked):
    """A circle shown at ``start``, deadly ``warning`` minutes later and gone at ``end``."""

    centre: Point
    radius: Positive
    start: NotNegative
    end: Positive
    warning: NotNegative = 30

    @model_validator(mode="after")
    def _check_times(self) -> Self:
        if self.end <= self.start + self.warning:
            raise ValueError(f"end must come after start plus warning ({self.warning:g} minutes)")
        return self


class Fault(Checked):
    """A spell in which one UAV's sensor finds nothing."""

    uav: Name
    start: NotNegative
    end: Positive

    @model_validator(mode="after")
    def _check_times(self) -> Self:
        if self.end <= self.start:
            raise ValueError("end must come after start")
        return self


class Mission(Checked):
    """A whole mission. The map runs from (0, 0) to ``size``."""

    name: Name
    briefing: str = ""
    size: tuple[Positive, Positive]
    time_limit: float = Field(gt=0, le=48 * 60)
    uavs: tuple[Uav, ...] = Field(min_length=1, max_length=MOST_OF_A_KIND)
    targets: tuple[Target, ...] = Field(min_length=1, max_length=MOST_OF_A_KIND)
    stations: tuple[Station, ...] = Field((), max_length=MOST_OF_A_KIND)
    dangers: tuple[Danger, ...] = Field((), max_length=MOST_OF_A_KIND)
    faults: tuple[Fault, ...] = Field((), max_length=MOST_OF_A_KIND)

    @property
    def fuel(self) -> float:
        """Litres in all UAVs and stations at the start."""
        return sum(uav.fuel for uav in self.uavs) + sum(each.fuel for each in self.stations)

    def holds(self, point: Point) -> bool:
        """Say whether a point is on the map."""
        return 0 <= point[0] <= self.size[0] and 0 <= point[1] <= self.size[1]

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        names = [uav.name for uav in self.uavs]
        if len(set(names)) < len(names):
            raise ValueError("each UAV needs a name of its own")
        for fault in self.faults:
            if fault.uav not in names:
                choices = listed(map(quoted, names), last="or")
                raise ValueError(f"a fault names the UAV {quoted(fault.uav)}; use {choices}")
        return self

    @model_validator(mode="after")
    def _check_places(self) -> Self:
        places = [point for uav in self.uavs for point in (uav.position, *uav.route)]
        places += [point for target in self.targets for point in (target.position, target.area)]
        places += [station.position for station in self.stations]
        places += [danger.centre for danger in self.dangers]
        if outside := [point for point in places if not self.holds(point)]:
            raise ValueError(f"off the map: {listed(outside)}; keep points within size {self.size}")
        return self


def load_mission(path: str | Path) -> Mission:
    """Read a mission from a TOML file.

    Raises
    ------
    InputError
        If the file cannot be read or breaks a rule. Entries are counted from 1.
    """
    try:
        with Path(path).open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a mission file.") from error
    if len(content) > MOST_BYTES:
        raise InputError(
            f"{path}: a mission file may hold at most {MOST_BYTES:,} bytes. Check the path."
        )
    try:
        return Mission.model_validate(tomllib.loads(content.decode("utf-8-sig")))
    except ValidationError as error:
        raise InputError(f"{path}: {describe_problems(error)}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}. Save the mission as TOML in UTF-8.") from error


def describe_problems(error: ValidationError) -> str:
    """Word a failed validation as places and remedies: "uavs 2 fuel: Field required"."""
    problems = []
    for problem in error.errors()[:8]:
        place = " ".join(str(key + 1) if isinstance(key, int) else key for key in problem["loc"])
        message = problem["msg"].removeprefix("Value error, ")
        problems.append(f"{place}: {message}" if place else message)
    return "; ".join(problems)


@cache
def shipped_missions() -> tuple[Mission, ...]:
    """Give the missions that come with Praxigram, easiest first."""
    files = Path(__file__).with_name("missions").glob("*.toml")
    return tuple(load_mission(path) for path in sorted(files))
