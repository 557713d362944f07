"""The learned simulator: start a group, move the driver, and see what the group does."""

import math
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats
from praxigram.shapes.motion.course import Course, Number, Size, first_surge, travel
from praxigram.shapes.motion.form import Form, causes, polygon_area, turned
from praxigram.study.options import Checked

_LARGEST = 1e100
_MOST_STEPS = 1_000_000


@dataclass(frozen=True)
class State:
    """A group and its driver at one moment, in the field.

    Attributes
    ----------
    centre, velocity, driver
        (2,).
    surge
        (2,): the velocity that is gained in a step. It follows the driver's push with a delay.
    facing
        The angle of the outline's x axis, which turns to point away from a near driver.
    scores
        (modes,): the outline's principal components.
    outline
        (points, 2).
    """

    time: float
    centre: Floats
    velocity: Floats
    surge: Floats
    driver: Floats
    facing: float
    scores: Floats
    outline: Floats

    @property
    def speed(self) -> float:
        return math.hypot(*self.velocity)

    @property
    def area(self) -> float:
        return polygon_area(self.outline - self.centre)


class Dynamics(Checked):
    """How a group responds to its driver, in the units of the tracks that it was learned from.

    Attributes
    ----------
    course, form
        The rules of the centre and of the outline. `course.step` is the time that a step takes.
    walls
        The boundary, or nothing if it is not used: each side's outward normal, and how far along
        that the side lies.
    home, distance
        The group's median position, and the driver's median distance from it.
    """

    course: Course
    form: Form
    walls: Annotated[tuple[tuple[Number, Number, Number], ...], Field(max_length=64)]
    home: tuple[Number, Number]
    distance: Size

    @model_validator(mode="after")
    def _unit_normals(self) -> Self:
        if any(abs(math.hypot(x, y) - 1) > 1e-6 for x, y, _ in self.walls):
            raise ValueError("the normal of each wall must have a length of 1")
        return self

    def start(
        self,
        *,
        centre: ArrayLike | None = None,
        velocity: ArrayLike = (0, 0),
        trend: ArrayLike | None = None,
        driver: ArrayLike | None = None,
        outline: ArrayLike | None = None,
    ) -> State:
        """Place a group and its driver.

        By default the group rests at `home` with its mean outline, and the driver stands at its
        usual distance, towards negative x. `trend` is the mean velocity over the last five steps,
        by default `velocity`. An `outline` (points, 2) is laid out as in `Frames`.
        """
        place = _points("centre", self.home if centre is None else centre)
        behind = place - (self.distance, 0)
        chaser = _points("driver", behind if driver is None else driver)
        motion = _points("velocity", velocity)
        shape = self.form.mean if outline is None else outline
        scores = self.form.scores(_points("outline", shape, rows=(len(self.form.mean),)))
        facing = math.atan2(*(place - chaser)[::-1])
        points = place + turned(self.form.outline(scores), facing)
        recent = motion if trend is None else _points("trend", trend)
        surge = first_surge(self.course.constants(), motion, recent)
        return State(0.0, place, motion, surge, chaser, facing, scores, points)

    def step(self, state: State, driver: ArrayLike) -> State:
        """The state `course.step` later, when the driver has moved to `driver` (x, y)."""
        course, chaser = self.course, _points("driver", driver)
        start = np.concatenate([state.centre, state.velocity, state.surge, state.driver])
        walls = np.array(self.walls, dtype=float).reshape(-1, 3)
        moved = travel(course.constants(), walls, start[None], chaser[None, None])
        centre, velocity, surge = moved.reshape(3, 2)

        away, facing = centre - chaser, state.facing
        if math.hypot(*away) < course.reach:
            swing = math.remainder(math.atan2(away[1], away[0]) - facing, math.tau)
            facing += min(max(swing, -self.form.turn), self.form.turn)
        scores = self.form.settled(state.scores, causes(course, away, velocity, facing))
        outline = centre + turned(self.form.outline(scores), facing)
        time = state.time + course.step
        return State(time, centre, velocity, surge, chaser, facing, scores, outline)

    def roll(
        self, path: ArrayLike, *, times: ArrayLike | None = None, start: State | None = None
    ) -> pl.DataFrame:
        """Roll the group forward while the driver follows a planned path.

        Parameters
        ----------
        path
            (n, 2): the driver's position at each step or, with `times`, its waypoints.
        times
            (n,): when it reaches each waypoint, counted from the start. It goes straight from one
            to the next.
        start
            By default, a group at rest at `home`, with the driver at the head of the path.

        Returns
        -------
        One row after each step: time, driver_x, driver_y, x, y, vx, vy, speed, area, and the
        outline as a list of points.
        """
        places = _points("path", path, rows=(-1,))
        state = start or self.start(driver=places[0])
        if times is not None:
            places = _at_steps(places, times, state.driver, self.course.step)
        states = []
        for place in places:
            states.append(state := self.step(state, place))
        rows = [(s.time, *s.driver, *s.centre, *s.velocity, s.speed, s.area) for s in states]
        names = ["time", "driver_x", "driver_y", "x", "y", "vx", "vy", "speed", "area"]
        outlines = pl.Series("outline", np.array([s.outline for s in states]))
        return pl.DataFrame(np.array(rows), names, orient="row").with_columns(outlines)


def _at_steps(waypoints: Floats, times: ArrayLike, origin: Floats, step: float) -> Floats:
    when = _numbers("times", times)
    if when.shape != (len(waypoints),) or when[0] < 0 or (np.diff(when) <= 0).any():
        raise InputError("times must give one time for each point of the path, rising from 0 on.")
    if when[-1] > _MOST_STEPS * step:
        raise InputError(f"times spans more than {_MOST_STEPS:,} steps. Roll a shorter path.")
    if when[0] > 0:
        when, waypoints = np.r_[0, when], np.vstack([origin, waypoints])
    ticks = step * np.arange(1, max(math.ceil(when[-1] / step - 1e-9), 1) + 1)
    return np.column_stack([np.interp(ticks, when, column) for column in waypoints.T])


def _points(name: str, values: ArrayLike, rows: tuple[int, ...] = ()) -> Floats:
    """One point or, with `rows`, that many. -1 allows any number but none."""
    points = _numbers(name, values)
    count = points.shape[:1] if rows == (-1,) else rows
    if points.shape != (*count, 2) or not points.size:
        wanted = str((*rows, 2)).replace("-1", "n")
        raise InputError(f"{name} has the shape {points.shape}. Give x and y, shaped {wanted}.")
    return points


def _numbers(name: str, values: ArrayLike) -> Floats:
    try:
        numbers = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers.") from None
    if not (np.abs(numbers) <= _LARGEST).all():
        raise InputError(f"{name} holds a missing or endless value. Give finite numbers.")
    return numbers
