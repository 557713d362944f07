"""Simulated gaze whose events are known."""

from typing import NamedTuple

import numpy as np
import polars as pl

from praxigram import Study

PIXEL = 0.025
CORNERS = np.array([(4.0, 4.0), (14.0, 4.0), (14.0, 12.0), (4.0, 12.0)])
SACCADE = 0.04


class Scan(NamedTuple):
    time: np.ndarray
    x: np.ndarray
    y: np.ndarray
    shifts: np.ndarray


def scan(seconds=30.0, rate=250, *, look=0.4, noise=0.02, seed=0, order=None):
    """Gaze in degrees that goes round four corners, or through an `order` of them."""
    random = np.random.default_rng(seed)
    shifts = np.cumsum(random.uniform(0.5 * look, 1.5 * look, int(3 * seconds / look)) + SACCADE)
    shifts = shifts[shifts < seconds - 0.2]
    places = CORNERS[np.resize(range(4) if order is None else order, len(shifts) + 1)]
    time = np.arange(int(seconds * rate)) / rate
    knots = np.column_stack([shifts - SACCADE / 2, shifts + SACCADE / 2]).ravel()
    x, y = (np.interp(time, knots, np.repeat(axis, 2)[1:-1]) for axis in places.T)
    return Scan(time, *(np.array([x, y]) + random.normal(0, noise, (2, len(time)))), shifts)


def samples(one, run="r", **more):
    """As rows of signals, in pixels."""
    pixels = {"gaze_x": one.x / PIXEL, "gaze_y": one.y / PIXEL}
    return pl.DataFrame({"run": run, "time": one.time} | pixels | more)


def corner_names(one):
    return np.array([["map", "fuel"], ["radio", "alarm"]])[(one.y > 8) * 1, (one.x > 9) * 1]


def study_of(*signals, pixel=PIXEL, runs=None, **tables):
    signals = pl.concat(signals, how="diagonal_relaxed")
    runs = signals.select(pl.col("run").unique(maintain_order=True)).with_columns(**runs or {})
    scale = pl.lit(pixel, pl.Float64)
    return Study(signals=signals, runs=runs.with_columns(degrees_per_pixel=scale), **tables)


def without(signals, *spans):
    lost = pl.any_horizontal(pl.col("time").is_between(*span) for span in spans)
    return signals.with_columns(pl.when(~lost).then(pl.exclude("run", "time")))
