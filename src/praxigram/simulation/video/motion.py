"""Where the simulated fingertip, gaze and head are at each moment.

Space is in metres from the map's origin: x to the right, y down the map and z into the panel,
so that a height over the panel is a negative z.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from praxigram.numerics.arrays import Floats
from praxigram.simulation.video.panel import (
    HOTSPOTS,
    MAP_HEIGHT,
    MAP_WIDTH,
    PIXELS_PER_METRE,
    Panel,
)

_CENTRE = np.array([MAP_WIDTH, MAP_HEIGHT]) / 2 / PIXELS_PER_METRE
_GAZE_LEAD = 0.15
_LEAVING_CHANCE = 0.15


@dataclass(frozen=True)
class Stop:
    """A stay of the fingertip's underside at `place`, from `start` to `end` in seconds."""

    kind: str
    hotspot: int | None
    start: float
    end: float
    place: Floats


def plan_stops(
    steps: Sequence[int], hovers: int, panel: Panel, rng: np.random.Generator
) -> list[Stop]:
    """Plan a run: show the hand, touch each step's hotspot with hovers between, and withdraw."""
    places = panel.hotspots / np.array([PIXELS_PER_METRE, PIXELS_PER_METRE, -1])
    shown = np.array([rng.uniform(0.2, 0.3), rng.uniform(0.17, 0.21), -0.09])
    away = np.array([0.32, 0.52, -0.08])
    stops = [Stop("shown", None, 0.0, 0.8, shown)]

    def go(kind: str, hotspot: int | None, place: Floats, stay: float) -> None:
        distance = float(np.linalg.norm(place - stops[-1].place))
        start = stops[-1].end + rng.uniform(0.4, 0.55) + distance
        stops.append(Stop(kind, hotspot, start, start + stay, place))

    hovers_before = np.bincount(rng.integers(len(steps), size=hovers), minlength=len(steps))
    for position, step in enumerate(steps):
        if position and rng.random() < _LEAVING_CHANCE:
            go("away", None, away, 0.3)
        for _ in range(hovers_before[position]):
            others = [n for n in range(HOTSPOTS) if n not in (step, stops[-1].hotspot)]
            over = int(rng.choice(others))
            lift = np.array([0, 0, rng.uniform(0.02, 0.04)])
            go("hover", over, places[over] - lift, rng.uniform(0.5, 1.0))
        miss = np.append(rng.normal(0, 0.001, 2), 0)
        go("touch", step, places[step] + miss, rng.uniform(0.5, 1.2))
    go("away", None, away, 0.2)
    return stops


def _progress(stops: Sequence[Stop], times: Floats) -> tuple[Floats, Floats]:
    """Return the place on the straight path between stops, and the share of that leg done."""
    knots = [time for stop in stops for time in (stop.start, stop.end)]
    legs = np.interp(times, knots, np.repeat(np.arange(len(stops)), 2))
    share = legs % 1
    # The minimum-jerk profile of a reach (Flash and Hogan, 1985).
    eased = np.floor(legs) + share**3 * (10 - 15 * share + 6 * share**2)
    places = np.array([stop.place for stop in stops])
    path = [np.interp(eased, np.arange(len(stops)), axis) for axis in places.T]
    return np.column_stack(path), share


def _wander(times: Floats, rng: np.random.Generator, low: float, high: float) -> Floats:
    """Return three smooth signals of unit spread, between two frequencies in hertz."""
    rates, phases = rng.uniform(low, high, (3, 4)), rng.uniform(0, 1, (3, 4))
    waves = np.sin(2 * np.pi * (times[:, None, None] * rates + phases))
    return np.asarray(waves.sum(axis=2) / np.sqrt(2))


def fingertip_path(stops: Sequence[Stop], times: Floats, rng: np.random.Generator) -> Floats:
    """Return the underside of the fingertip, (times, 3). It trembles except while it touches."""
    path, share = _progress(stops, times)
    path[:, 2] -= 0.045 * np.sin(np.pi * share)
    knots = [time for stop in stops for time in (stop.start, stop.end)]
    free = np.interp(times, knots, np.repeat([stop.kind != "touch" for stop in stops], 2))
    return np.asarray(
        path + free[:, None] * _wander(times, rng, 0.5, 2.5) * np.array([1e-3, 1e-3, 5e-4])
    )


def _targets(stops: Sequence[Stop]) -> list[Stop]:
    """Return the stops that the eyes follow: they stay on the panel when the hand leaves."""
    return [stop for stop in stops if stop.kind != "away"]


def gaze_path(stops: Sequence[Stop], times: Floats, rng: np.random.Generator) -> Floats:
    """Return the point looked at, (times, 3). It jumps to each stop ahead of the hand."""
    targets = _targets(stops)
    jumps = [stop.end - _GAZE_LEAD for stop in targets[:-1]]
    places = np.array([stop.place for stop in targets])[np.searchsorted(jumps, times)]
    return np.asarray((places + 0.0015 * _wander(times, rng, 0.5, 4)) * np.array([1, 1, 0]))


def head_path(
    stops: Sequence[Stop], times: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return the camera's positions, (times, 3), and its turns from its own axes, (times, 3, 3)."""
    rest = np.array([*(_CENTRE + np.array([0, 0.1])), -rng.uniform(0.51, 0.57)])
    positions = rest + rng.normal(0, 0.008, 3) + 0.005 * _wander(times, rng, 0.08, 0.3)
    followed, _ = _progress(_targets(stops), times + _GAZE_LEAD)
    aim = _CENTRE + 0.3 * (followed[:, :2] - _CENTRE) - rest[:2]
    shake = np.radians(0.8 * _wander(times, rng, 0.15, 0.8) + 0.06 * _wander(times, rng, 1.5, 3))
    yaw, pitch = (np.arctan2(aim, -rest[2]) + shake[:, :2]).T
    return positions, _turn(yaw, 2, 0) @ _turn(pitch, 2, 1) @ _turn(shake[:, 2], 0, 1)


def _turn(angles: Floats, axis: int, towards: int) -> Floats:
    matrices = np.tile(np.eye(3), (len(angles), 1, 1))
    matrices[:, axis, axis] = matrices[:, towards, towards] = np.cos(angles)
    matrices[:, towards, axis] = np.sin(angles)
    matrices[:, axis, towards] = -np.sin(angles)
    return matrices


def head_velocity(turns: Floats, fps: float) -> Floats:
    """Return degrees a second to the right and down since the frame before; NaN at the first."""
    ahead = np.einsum("nji,nj->ni", turns[:-1], turns[1:, :, 2])
    rates = np.degrees(np.arctan2(ahead[:, :2], ahead[:, 2:])) * fps
    return np.vstack([[np.nan, np.nan], rates])
