"""The simulator of a group beside a driver: how its centre moves, and how its outline follows.

The forecasts, the roll-outs and the report's page all use these rules.
"""

import math
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats
from praxigram.numerics.kernels import kernel
from praxigram.stats.arrays import lengths
from praxigram.study.options import Checked

Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0, le=1e100)]
Size = Annotated[float, Field(ge=1e-100, le=1e100)]
Number = Annotated[float, Field(ge=-1e100, le=1e100)]

Behaviour = Literal["resting", "travelling", "following", "coasting", "slowing", "steady"]
"""The forms of the rule. Each fits some of its constants, and switches the others off."""

_LARGEST = 1e100
_TINY = 1e-150
_MOST_STEPS = 1_000_000


class CentreRule(Checked):
    """The constants of the rule. Shares and gains of speed are per step.

    Attributes
    ----------
    drag
        The share of its velocity that a group loses.
    response
        How far the surge, which is the velocity gained in a step, moves towards the driver's push.
    momentum
        How much of its lead over its recent mean velocity a group starts with as surge.
    push, startle
        The speed gained away from the driver: across its reach, and close to it.
    steer
        The share of the sideways velocity that a near driver takes away.
    reach
        The distance at which the driver's influence has faded to nothing.
    rush
        The share of the driver's speed of approach that the group gains.
    brake
        The share of its outward velocity that the group loses at the boundary.
    step
        The time that one step takes.
    core
        Within about this distance the driver is among the members, and has no clear direction.
    margin
        The distance from the boundary at which braking starts.
    top_speed, driver_speed
        The most that the group may reach, and the most of the driver's speed that counts.
    persistence, memory
        The cruise, the velocity that a group keeps up by itself, starts as the share `persistence`
        of its velocity. With a `memory` of 1, its recent mean velocity is taken instead.
    adapt
        How far the cruise moves towards the present velocity.
    settle, pace
        How far the cruise moves towards the group's own speed, and that speed.
    caution
        The share of the cruise that the group gives up beside the driver.
    match
        The share of the driver's velocity that a following group takes up.
    pull, gap
        Its speed towards the driver for each length beyond the `gap` that it keeps.
    """

    drag: Annotated[float, Field(gt=0, le=1)]
    response: Annotated[float, Field(gt=0, le=1)]
    momentum: Share
    push: Amount
    startle: Amount
    steer: Share
    reach: Size
    rush: Share
    brake: Share
    step: Size
    core: Size
    margin: Size
    top_speed: Size
    driver_speed: Amount
    persistence: Share = 0
    memory: Share = 0
    adapt: Share = 0
    settle: Share = 0
    pace: Size = 1
    caution: Share = 0
    match: Share = 0
    pull: Amount = 0
    gap: Amount = 0

    def constants(self) -> Floats:
        """The fields in order, as `travel` takes them."""
        return np.array(list(self.model_dump().values()))


def travel(constants: Floats, walls: Floats, states: Floats, paths: Floats) -> Floats:
    """Roll n groups along the driver's `paths` (steps, 2, n), and give their centres likewise.

    `states` (10, n) holds the centre, velocity, surge, cruise and driver of each, and the first
    four are moved on in place. Each row of `walls` holds an outward normal, and how far along it
    the boundary lies.
    """
    centres = np.empty(paths.shape)
    _travel(constants, walls, states, np.ascontiguousarray(paths), centres)
    return centres


def first_surge(constants: Floats, velocity: Floats, trend: Floats) -> Floats:
    """The surge that keeps up a velocity, plus some of its lead over the recent mean `trend`."""
    drag, _, momentum = constants[:3].tolist()
    return np.asarray(drag * velocity + momentum * (velocity - trend))


def first_cruise(constants: Floats, velocity: Floats, trend: Floats) -> Floats:
    """The velocity that a group sets out to keep up by itself."""
    persistence, memory = constants[14:16].tolist()
    return np.asarray(persistence * (velocity + memory * (trend - velocity)))


def influence(distance: Floats, reach: float) -> Floats:
    """How strongly the driver is felt: 1 at the centre, fading smoothly to 0 at `reach`."""
    return np.asarray((1 - np.minimum(distance / reach, 1) ** 2) ** 2)


@kernel
def _travel(
    constants: Floats, walls: Floats, states: Floats, paths: Floats, centres: Floats
) -> None:
    # Each inner loop runs over the groups and has few arrays, so that it compiles to SIMD.
    drag, response, _, push, startle, steer, reach, rush, brake = constants[:9]
    step, core, margin, top_speed, driver_speed = constants[9:14]
    adapt, settle, pace, caution, match, pull, gap = constants[16:]
    x, y, vx, vy, sx, sy = states[0], states[1], states[2], states[3], states[4], states[5]
    cx, cy, last_x, last_y = states[6], states[7], states[8], states[9]
    groups = range(len(x))
    for k in range(len(paths)):
        driver_x, driver_y = paths[k, 0], paths[k, 1]
        for i in groups:
            a, b = cx[i] + adapt * (vx[i] - cx[i]), cy[i] + adapt * (vy[i] - cy[i])
            if settle > 0:
                kept = pace / ((1 - settle) * pace + settle * math.sqrt(a * a + b * b) + _TINY)
                a, b = kept * a, kept * b
            cx[i], cy[i] = a, b
        for i in groups:
            away_x, away_y, u, v = x[i] - driver_x[i], y[i] - driver_y[i], vx[i], vy[i]
            square = away_x**2 + away_y**2
            felt = max(1 - square / reach**2, 0.0) ** 2
            soft = 1 / math.sqrt(square + core**2)
            ux, uy = away_x * soft, away_y * soft
            dx, dy = (driver_x[i] - last_x[i]) / step, (driver_y[i] - last_y[i]) / step
            approach = dx * ux + dy * uy
            gain = felt * (push + startle * felt**3 + rush * min(max(approach, 0.0), driver_speed))
            wish_x, wish_y = (1 - caution * felt) * cx[i], (1 - caution * felt) * cy[i]
            if match > 0 or pull > 0:
                taken = match * min(driver_speed / (math.sqrt(dx * dx + dy * dy) + _TINY), 1.0)
                drawn = min(pull * (1 / soft - gap), 2 * top_speed)
                wish_x, wish_y = wish_x + taken * dx - drawn * ux, wish_y + taken * dy - drawn * uy
            a = sx[i] + response * (gain * ux + drag * wish_x - sx[i])
            b = sy[i] + response * (gain * uy + drag * wish_y - sy[i])
            sideways = steer * felt * (v * ux - u * uy)
            vx[i], vy[i] = (
                (1 - drag) * (u + sideways * uy) + a,
                (1 - drag) * (v - sideways * ux) + b,
            )
            sx[i], sy[i] = a, b
        for w in range(len(walls)):
            out_x, out_y, side = walls[w, 0], walls[w, 1], walls[w, 2]
            for i in groups:
                near = min(max(1 - (side - x[i] * out_x - y[i] * out_y) / margin, 0.0), 1.0)
                lost = brake * near * max(vx[i] * out_x + vy[i] * out_y, 0.0)
                vx[i], vy[i] = vx[i] - lost * out_x, vy[i] - lost * out_y
        for i in groups:
            most, square = max(top_speed**2, cx[i] ** 2 + cy[i] ** 2), vx[i] ** 2 + vy[i] ** 2
            cut = math.sqrt(most / square) if square > most else 1.0
            u, v = vx[i] * cut, vy[i] * cut
            vx[i], vy[i], x[i], y[i] = u, v, x[i] + step * u, y[i] + step * v
        for i in groups:
            centres[k, 0, i], centres[k, 1, i] = x[i], y[i]
        last_x, last_y = driver_x, driver_y


class Mode(Checked):
    """One principal component of the outline, and how its score changes.

    Attributes
    ----------
    axis
        How each point moves with the score.
    rate
        The share of the way to its target that the score goes in a step.
    target
        The weight of each of the `predictors` in that target.
    limit
        The score stays within this of zero.
    """

    axis: tuple[tuple[Number, Number], ...]
    rate: Share
    target: tuple[Number, Number, Number, Number, Number]
    limit: Amount


class OutlineRule(Checked):
    """The outline about the centre, with x pointing away from the driver.

    Attributes
    ----------
    areas
        The least and greatest area that an outline is given.
    turn
        The most, in radians a step, that the outline turns to follow the driver.
    """

    mean: Annotated[tuple[tuple[Number, Number], ...], Field(min_length=3)]
    modes: Annotated[tuple[Mode, ...], Field(min_length=1)]
    areas: tuple[Amount, Amount]
    turn: Amount

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if any(len(mode.axis) != len(self.mean) for mode in self.modes):
            raise ValueError("every mode must have as many points as the mean outline")
        if self.areas[0] > self.areas[1]:
            raise ValueError("the least area must come first")
        return self

    def scores(self, outline: Floats) -> Floats:
        """The scores of an outline (points, 2) in the driver's frame."""
        return np.tensordot([mode.axis for mode in self.modes], outline - self.mean, axes=2)

    def settled(self, scores: Floats, predictors: Floats) -> Floats:
        """The scores one step later."""
        rates, limits = np.array([(mode.rate, mode.limit) for mode in self.modes]).T
        targets = np.array([mode.target for mode in self.modes]) @ predictors
        return np.asarray(np.clip(scores + rates * (targets - scores), -limits, limits))

    def outline(self, scores: Floats) -> Floats:
        """The outline (points, 2) in the driver's frame, with its area held within `areas`."""
        points = self.mean + np.tensordot(scores, [mode.axis for mode in self.modes], axes=1)
        area = polygon_area(points)
        return points * float(np.sqrt(np.clip(area, *self.areas) / area)) if area else points


def polygon_area(points: Floats) -> float:
    """The area within points (n, 2), by the shoelace formula.

    >>> polygon_area(np.array([[0.0, 0], [4, 0], [0, 3]]))
    6.0
    """
    x, y = points.T
    return abs(float(x @ np.roll(y, -1) - y @ np.roll(x, -1))) / 2


def rotated(vectors: Floats, angle: Floats | float) -> Floats:
    """Vectors (..., 2), turned anticlockwise."""
    x, y, cos, sin = vectors[..., 0], vectors[..., 1], np.cos(angle), np.sin(angle)
    return np.stack([x * cos - y * sin, x * sin + y * cos], axis=-1)


def predictors(
    course: CentreRule, away: Floats, velocity: Floats, facing: Floats | float
) -> Floats:
    """(..., 5): one, the driver's influence, the velocity along and across, and the speed."""
    felt = influence(lengths(away), course.reach)
    own = rotated(velocity / course.top_speed, -facing)
    return np.stack([np.ones_like(felt), felt, own[..., 0], own[..., 1], lengths(own)], axis=-1)


def directions(vectors: Floats) -> Floats:
    """Vectors (..., 2) at unit length. Zero stays zero."""
    size = lengths(vectors)[..., None]
    return vectors / np.where(size > 0, size, 1)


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
    cruise
        (2,): the velocity that the group keeps up by itself.
    """

    time: float
    centre: Floats
    velocity: Floats
    surge: Floats
    driver: Floats
    facing: float
    scores: Floats
    outline: Floats
    cruise: Floats = field(default_factory=lambda: np.zeros(2))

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
    behaviour
        The form of `course`. A resting group moves only when pushed, a travelling one keeps its own
        course, and a following one goes after the driver. The rest ignore the driver: a steady
        group keeps its velocity, a slowing one a share of it, and a coasting one also goes by how
        it has just moved.
    """

    course: CentreRule
    form: OutlineRule
    walls: Annotated[tuple[tuple[Number, Number, Number], ...], Field(max_length=64)]
    home: tuple[Number, Number]
    distance: Size
    behaviour: Behaviour = "resting"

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
        points = place + rotated(self.form.outline(scores), facing)
        recent = motion if trend is None else _points("trend", trend)
        surge = first_surge(self.course.constants(), motion, recent)
        cruise = first_cruise(self.course.constants(), motion, recent)
        return State(0.0, place, motion, surge, chaser, facing, scores, points, cruise)

    def step(self, state: State, driver: ArrayLike) -> State:
        """The state `course.step` later, when the driver has moved to `driver` (x, y)."""
        course, chaser = self.course, _points("driver", driver)
        moved = np.concatenate(
            [state.centre, state.velocity, state.surge, state.cruise, state.driver]
        )
        walls = np.array(self.walls, dtype=float).reshape(-1, 3)
        travel(course.constants(), walls, moved[:, None], chaser[None, :, None])
        centre, velocity, surge, cruise, _ = moved.reshape(5, 2)

        away, facing = centre - chaser, state.facing
        if math.hypot(*away) < course.reach:
            swing = math.remainder(math.atan2(away[1], away[0]) - facing, math.tau)
            facing += min(max(swing, -self.form.turn), self.form.turn)
        scores = self.form.settled(state.scores, predictors(course, away, velocity, facing))
        outline = centre + rotated(self.form.outline(scores), facing)
        time = state.time + course.step
        return State(time, centre, velocity, surge, chaser, facing, scores, outline, cruise)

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
