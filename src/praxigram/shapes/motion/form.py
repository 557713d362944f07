"""How the group's outline settles towards the shape that its motion and the driver call for."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from praxigram.numerics.arrays import Floats
from praxigram.numerics.pca import principal_components
from praxigram.shapes.frames import Frames
from praxigram.shapes.motion.course import Amount, Course, Number, Share, influence
from praxigram.shapes.motion.episodes import HORIZONS, Clock, lengths, spread_rows
from praxigram.study.options import Checked

_MODES = 6
_MOST_PAIRS = 20_000
_MOST_KEPT = 0.9
_RIDGE = 1e-3


class Mode(Checked):
    """One principal component of the outline, and how its score changes.

    Attributes
    ----------
    axis
        How each point moves with the score.
    rate
        The share of the way to its target that the score goes in a step.
    target
        The weight of each of the `causes` in that target.
    limit
        The score stays within this of zero.
    """

    axis: tuple[tuple[Number, Number], ...]
    rate: Share
    target: tuple[Number, Number, Number, Number, Number]
    limit: Amount


class Form(Checked):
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

    def settled(self, scores: Floats, causes: Floats) -> Floats:
        """The scores one step later."""
        rates, limits = np.array([(mode.rate, mode.limit) for mode in self.modes]).T
        targets = np.array([mode.target for mode in self.modes]) @ causes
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


def turned(vectors: Floats, angle: Floats | float) -> Floats:
    """Vectors (..., 2), turned anticlockwise."""
    x, y, cos, sin = vectors[..., 0], vectors[..., 1], np.cos(angle), np.sin(angle)
    return np.stack([x * cos - y * sin, x * sin + y * cos], axis=-1)


def causes(course: Course, away: Floats, velocity: Floats, facing: Floats | float) -> Floats:
    """(..., 5): one, the driver's influence, the velocity along and across, and the speed."""
    felt = influence(lengths(away), course.reach)
    own = turned(velocity / course.top_speed, -facing)
    return np.stack([np.ones_like(felt), felt, own[..., 0], own[..., 1], lengths(own)], axis=-1)


def fit_form(frames: Frames, driver: Floats, clock: Clock, course: Course) -> Form:
    """Regress each score on its value one horizon earlier, and on the causes then.

    Over a single step, the jitter of the tracks would pass for quick settling. Every pair is
    also used in mirror image, so the model has no left or right of its own.
    """
    lag = HORIZONS[0] * course.step
    now = np.flatnonzero(clock.left >= lag)
    now = now[spread_rows(len(now), _MOST_PAIRS)]
    later = np.searchsorted(clock.time, clock.time[now] + lag - 1e-3 * clock.interval)
    steps = float(np.mean(clock.time[later] - clock.time[now])) / course.step

    before, after = _with_mirror(frames.outline[now]), _with_mirror(frames.outline[later])
    why = causes(course, frames.centre[now] - driver[now], frames.velocity[now], frames.facing[now])
    why = np.vstack([why, why * [1, 1, 1, -1, 1]])
    space = principal_components(before)
    pairs = zip(space.axes[:_MODES], space.project(before).T, space.project(after).T, strict=False)
    swing = np.abs(np.angle(np.exp(1j * (frames.facing[later] - frames.facing[now]))))
    return Form(
        mean=_points(space.mean),
        modes=tuple(_fit_mode(*pair, why, steps) for pair in pairs),
        areas=np.quantile(frames.area, [0.01, 0.99]).tolist(),
        turn=float(np.quantile(swing, 0.99)) / steps,
    )


def _points(flat: Floats) -> tuple[tuple[float, float], ...]:
    return tuple((x, y) for x, y in flat.reshape(-1, 2).tolist())


def _with_mirror(outlines: Floats) -> Floats:
    """Flat outlines, then their reflections in the x axis, still anticlockwise from that axis."""
    mirrored = np.roll(outlines[:, ::-1], 1, axis=1) * [1, -1]
    return np.concatenate([outlines, mirrored]).reshape(2 * len(outlines), -1)


def _fit_mode(axis: Floats, before: Floats, after: Floats, why: Floats, steps: float) -> Mode:
    kept = np.linalg.lstsq(np.column_stack([before, why]), after)[0][0]
    kept = float(np.clip(kept, 0, _MOST_KEPT))
    gram = why.T @ why + _RIDGE * len(why) * np.diag([0, 1, 1, 1, 1])
    return Mode(
        axis=_points(axis),
        rate=1 - kept ** (1 / steps),
        target=(np.linalg.solve(gram, why.T @ (after - kept * before)) / (1 - kept)).tolist(),
        limit=float(np.quantile(np.abs(before), 0.95)),
    )
