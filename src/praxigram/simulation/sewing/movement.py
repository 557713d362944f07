"""Gaze, hand and head as functions of time, which a sensor may sample at any rate."""

import numpy as np

from praxigram.numerics.arrays import Floats
from praxigram.simulation.sewing.behaviour import Operator, Unit
from praxigram.simulation.sewing.machine import HAND_ENTRY, HOTSPOTS, WORKPIECE

_SACCADE = 0.04
_FIXATION = (0.18, 0.45)
_SWAY_EVERY = 0.25
_HEAD_LAG = 0.3
_MEAN_BURST = 0.25
_TRACKER_NOISE = 0.15


def gaze_path(
    units: list[Unit], operator: Operator, skill: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The corners of the gaze's path, two for each fixation: times (n,) and places (n, 2)."""
    lack = 1 - skill
    begin, approach, start, end, strain = _columns(units)
    # The skilled look ahead to the next hotspot before they let go of this one.
    lead = np.minimum((0.05 + 0.6 * skill) * rng.lognormal(0, 0.2, len(units)), (end - start) / 2)
    lead[-1] = 0
    edges = np.column_stack([begin, approach, start, end - lead]).ravel()
    free = np.cumsum(rng.uniform(*_FIXATION, int(end[-1] / _FIXATION[0]) + 1))
    onsets = np.unique(np.concatenate([edges, free[free < end[-1]]]))
    unit, period = np.divmod(np.searchsorted(edges, onsets, side="right") - 1, 4)

    search = (1.2 + 3 * lack + 3.5 * strain) * (1.7 if operator.searches else 1)
    watch = 0.6 + 1.2 * lack + 1.6 * strain
    spread = np.column_stack([search, 0.45 * search, watch, np.full(len(units), 1.0)])
    places = _places(units)[np.minimum(unit + (period == 3), len(units) - 1)]
    checking = (period == 2) & (rng.random(len(onsets)) < (0.35 if operator.checks else 0.03))
    places[checking] += _towards_workpiece(places[checking])
    places += rng.normal(size=places.shape) * spread[unit, period, None] * (1, 0.7)

    lasts = np.diff(onsets, append=end[-1] + 1)
    times = np.column_stack([onsets, onsets + lasts - np.minimum(_SACCADE, lasts / 2)])
    return times.ravel(), np.repeat(places, 2, axis=0)


def track_gaze(
    time: Floats, path: tuple[Floats, Floats], loss: float, rng: np.random.Generator
) -> Floats:
    """What a noisy tracker reports, (n, 2) in cm, with NaN in bursts for a share `loss`."""
    bursts = np.cumsum(rng.exponential(_MEAN_BURST, int(2 * path[0][-1] / _MEAN_BURST) + 1))
    lost = rng.random(len(bursts) + 1) < loss
    gaze = _along(time, *path) + rng.normal(0, _TRACKER_NOISE, (len(time), 2))
    gaze[lost[np.searchsorted(bursts, time)]] = np.nan
    return gaze


def hand_track(
    time: Floats, units: list[Unit], operator: Operator, rng: np.random.Generator
) -> Floats:
    """The hand, (n, 2) in cm: NaN while gazing, then a minimum-jerk reach, then a tremor."""
    begin, approach, start, _, _ = _columns(units)
    unit = np.searchsorted(begin, time, side="right") - 1
    part = np.clip((time - approach[unit]) / (start - approach)[unit], 0, 1)[:, None]
    done = part**3 * (10 - 15 * part + 6 * part**2)
    entry = rng.normal(HAND_ENTRY, (3, 0.5), (len(units), 2))[unit]
    bend = rng.normal(0, 1.5, (len(units), 2))[unit]
    hand: Floats = entry + done * (_places(units)[unit] - entry) + 4 * done * (1 - done) * bend
    size = 0.15 * operator.tremor * rng.lognormal(0, 0.2)
    hand += size * np.sin(2 * np.pi * (time[:, None] * rng.uniform(2.5, 4.5, 2) + rng.random(2)))
    hand[time < approach[unit]] = np.nan
    return hand


def head_velocity(
    time: Floats,
    path: tuple[Floats, Floats],
    operator: Operator,
    skill: float,
    rng: np.random.Generator,
) -> Floats:
    """The head's turning, (n, 2) in degrees a second: it sways, and follows the gaze sideways."""
    lack = 1 - skill
    knots = np.arange(0, path[0][-1] + _SWAY_EVERY, _SWAY_EVERY)
    size = (2 + 8 * lack) * rng.lognormal(0, 0.12)
    velocity = _along(time, knots, rng.normal(0, size, (len(knots), 2))) * (1, 0.6)
    turn = _along(time, *path) - _along(time - _HEAD_LAG, *path)
    velocity[:, 0] += (0.05 + 0.2 * lack) * turn[:, 0] / _HEAD_LAG
    return operator.restlessness * velocity


def _towards_workpiece(places: Floats) -> Floats:
    """A glance of 9 cm in the direction of the stitches."""
    way = WORKPIECE - places
    return np.asarray(9 * way / np.linalg.norm(way, axis=1, keepdims=True))


def _columns(units: list[Unit]) -> Floats:
    return np.array([(u.begin, u.approach, u.start, u.end, u.strain) for u in units]).T


def _places(units: list[Unit]) -> Floats:
    return np.array([HOTSPOTS[unit.step].place for unit in units], dtype=float)


def _along(time: Floats, knots: Floats, values: Floats) -> Floats:
    return np.column_stack([np.interp(time, knots, axis) for axis in values.T])
