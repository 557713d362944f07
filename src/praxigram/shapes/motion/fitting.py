"""Fit the simulator: the centre to whole roll-outs, and the outline by autoregression."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import scipy

from praxigram.numerics.arrays import Floats
from praxigram.numerics.pca import principal_components
from praxigram.shapes.motion.dynamics import (
    Behaviour,
    CentreRule,
    Mode,
    OutlineRule,
    predictors,
)
from praxigram.shapes.motion.episodes import HORIZONS, STEPS, Clock, Episodes, evenly_spaced
from praxigram.shapes.tracking.frames import Frames
from praxigram.stats.arrays import lengths

DRIVER_VELOCITY = "driver_velocity"
BOUNDARY = "boundary"

_PUSHED = ("push", "startle", "steer", "reach")
_FITTED: dict[Behaviour, tuple[str, ...]] = {
    "steady": (),
    "slowing": ("drag", "response", "persistence"),
    "coasting": ("drag", "response", "momentum", "persistence", "memory"),
    "resting": ("drag", "response", "momentum", *_PUSHED),
    "travelling": (
        *("drag", "response", "momentum", *_PUSHED),
        *("memory", "adapt", "settle", "pace", "caution"),
    ),
    "following": ("drag", "response", "momentum", "match", "pull", "gap"),
}
_OF_TERMS = {DRIVER_VELOCITY: "rush", BOUNDARY: "brake"}
_SWITCHED_OFF = {"drag": 1.0, "response": 1.0} | dict.fromkeys(
    ("momentum", "push", "startle", "steer", "rush", "brake"), 0.0
)

_MOST_FITTED = 800
# Of 0.4 and 0.6, this lost less on simulated walkers who ignore the driver, in four runs of 11 s.
_SHRUNK_WEIGHT = 0.4
_WALLS = 12
_TINY = 1e-50

_MODES = 6
_MOST_PAIRS = 20_000
_MOST_KEPT = 0.9
_RIDGE = 1e-3


@dataclass(frozen=True)
class Fit:
    """A rule, and the walls (sides, 3) that it brakes at."""

    course: CentreRule
    walls: Floats

    def centres(self, episodes: Episodes, path: Floats) -> Floats:
        """Where each episode's group goes, (n, STEPS, 2), if the driver takes `path`."""
        return episodes.roll(self.course.constants(), self.walls, path)


def fit_centre_rule(
    episodes: Episodes, behaviour: Behaviour, terms: Collection[str] = (), *, shrink: bool = False
) -> Fit:
    """Find the constants with the least mean centre error at the three horizons.

    Each horizon's error counts relative to that of constant velocity. The bounds make any
    result safe: the driver's push ends with its reach, and no velocity can grow without limit.

    With `shrink`, a travelling form is fitted to a weighted mean of the true centres and the
    slowing form's forecasts. That acts as an average of the two forms, and is still one rule.
    """
    if shrink and behaviour == "travelling":
        simple = fit_centre_rule(episodes, "slowing").centres(episodes, episodes.path)
        episodes = replace(episodes, centres=simple + _SHRUNK_WEIGHT * (episodes.centres - simple))
    walls = _walls(episodes) if BOUNDARY in terms else np.empty((0, 3))
    measured = _measured(episodes)
    if behaviour != "resting":
        # A group that is not pushed along may well be faster than any in the training tracks.
        measured["top_speed"] *= 2
    ranges = _ranges(episodes, measured, behaviour, terms)
    fixed = _SWITCHED_OFF | measured | {"persistence": float(behaviour in ("travelling", "steady"))}
    base = CentreRule(**fixed | {name: values[1] for name, values in ranges.items()})
    if not ranges:
        return Fit(base, walls)
    free = [list(CentreRule.model_fields).index(name) for name in ranges]
    low, first, high = np.array(list(ranges.values())).T

    some = episodes[evenly_spaced(len(episodes), _MOST_FITTED)]
    truth, constants = some.centres[:, HORIZONS - 1], base.constants()
    coasting = some.centre[:, None] + some.velocity[:, None] * (some.step * HORIZONS)[:, None]
    least = 1e-3 * base.top_speed * some.step * HORIZONS
    usual = np.maximum(lengths(coasting - truth).mean(axis=0), least)[:, None, None]
    rolled, truth = some.rolling(walls, some.path), np.moveaxis(truth, 0, -1).copy()

    def residuals(shares: Floats) -> Floats:
        constants[free] = low + shares * (high - low)
        miss = (rolled(constants)[HORIZONS - 1] - truth) / usual
        # The squares of these add up to the distances, rounded off near zero.
        return np.ravel(miss / np.sqrt(np.sqrt((miss**2).sum(axis=1, keepdims=True)) + 0.2))

    start = (first - low) / (high - low)
    found = scipy.optimize.least_squares(
        residuals, start, bounds=(0, 1), x_scale=start, ftol=1e-3, max_nfev=20
    )
    learned = dict(zip(ranges, low + found.x * (high - low), strict=True))
    return Fit(CentreRule(**base.model_dump() | learned), walls)


def _measured(episodes: Episodes) -> dict[str, float]:
    """The constants that are read off the tracks. Quantiles keep tracking faults out of them."""
    top_speed = max(float(np.quantile(lengths(episodes.velocity), 0.995)), _TINY)
    return {
        "step": episodes.step,
        "core": _distance(episodes, 0.5) / 4,
        "margin": max(float(lengths(episodes.velocity).mean()) * STEPS * episodes.step, _TINY),
        "top_speed": top_speed,
        "pace": max(float(np.median(lengths(episodes.trend))), top_speed / 100),
        "reach": 1.2 * _distance(episodes, 0.99),
        "driver_speed": float(np.quantile(lengths(episodes.driver_velocity), 0.995)),
    }


def _distance(episodes: Episodes, quantile: float) -> float:
    return max(float(np.quantile(lengths(episodes.centre - episodes.driver), quantile)), _TINY)


def _ranges(
    episodes: Episodes, measured: dict[str, float], behaviour: Behaviour, terms: Collection[str]
) -> dict[str, tuple[float, float, float]]:
    """The least value, first guess and greatest value of each constant to be fitted."""
    near, far = _distance(episodes, 0.1), _distance(episodes, 0.99)
    speed, pace, step = measured["top_speed"], measured["pace"], episodes.step
    ranges = {
        "drag": (1 / STEPS, 0.06, 1),
        "response": (0.1, 0.4, 1),
        "momentum": (0, 0.2, 1),
        "push": (0, 0.02 * speed, speed),
        "startle": (0, 0.02 * speed, speed),
        "steer": (0, 0.02, 1),
        "reach": (near, 1.2 * far, 2 * far),
        "rush": (0, 0.02, 1),
        "brake": (0, 0.05, 1),
        "persistence": (0, 0.8, 1),
        "memory": (0, 0.5, 1),
        "adapt": (0, 0.1, 1),
        "settle": (0, 0.05, 1),
        "pace": (pace / 2, pace, 2 * pace),
        "caution": (0, 0.1, 1),
        "match": (0, 0.5, 1),
        "pull": (0, 0.02 / step, 0.5 / step),
        "gap": (0, _distance(episodes, 0.5) / 2, 2 * far),
    }
    if behaviour != "resting":
        # Here the drag only says how soon a group reaches the velocity that it wants.
        ranges["drag"] = (1 / STEPS, 0.2, 1)
    return {
        name: ranges[name] for name in (*_FITTED[behaviour], *map(_OF_TERMS.__getitem__, terms))
    }


def _walls(episodes: Episodes) -> Floats:
    """The twelve-sided fence about everywhere the centre went, square to its longest axis."""
    places = episodes.centres.reshape(-1, 2)
    (xx, xy), (_, yy) = np.cov(places.T)
    angles = np.arctan2(2 * xy, xx - yy) / 2 + np.arange(_WALLS) * 2 * np.pi / _WALLS
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.column_stack([normals, (places @ normals.T).max(axis=0)])


def fit_outline_rule(
    frames: Frames, driver: Floats, clock: Clock, course: CentreRule
) -> OutlineRule:
    """Regress each score on its value one horizon earlier, and on the predictors then.

    Over a single step, the jitter of the tracks would pass for quick settling. Every pair is
    also used in mirror image, so the model has no left or right of its own.
    """
    lag = HORIZONS[0] * course.step
    now = np.flatnonzero(clock.left >= lag)
    now = now[evenly_spaced(len(now), _MOST_PAIRS)]
    later = np.searchsorted(clock.time, clock.time[now] + lag - 1e-3 * clock.interval)
    steps = float(np.mean(clock.time[later] - clock.time[now])) / course.step

    before, after = _with_mirror(frames.outline[now]), _with_mirror(frames.outline[later])
    why = predictors(
        course, frames.centre[now] - driver[now], frames.velocity[now], frames.facing[now]
    )
    why = np.vstack([why, why * [1, 1, 1, -1, 1]])
    space = principal_components(before)
    pairs = zip(space.axes[:_MODES], space.project(before).T, space.project(after).T, strict=False)
    swing = np.abs(np.angle(np.exp(1j * (frames.facing[later] - frames.facing[now]))))
    return OutlineRule(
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
