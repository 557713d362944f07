"""SOM: a self-organising map of k units on a line, with the settings of R's kohonen 3."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.distances import pairwise_distances
from praxigram.numerics.kernels import kernel
from praxigram.numerics.lanes import LANES, if_less, load, spread, store
from praxigram.profiles.algorithms.protocol import Space

_STEPS_PER_ROW = 100
_FIRST_RATE = 0.05
_LAST_RATE = 0.01
_STEPS_PER_DRAW = 1 << 16


def fit(space: Space, ks: Sequence[int], rng: np.random.Generator) -> list[Ints]:
    """Train a map for each k, and label each point by its nearest unit. Units may stay empty.

    The maps see the same random rows, so they are trained in bundles of four, one in each lane.
    No map affects another.
    """
    points = space.points
    n, d = points.shape
    starts = points[rng.permutation(n)[: max(ks)]]
    # Maps of like size share a bundle. Its units come in pairs, padded with NaN, which never wins.
    sizes = sorted(ks, reverse=True)
    bounds = np.cumsum([0, *(k + k % 2 for k in sizes[::LANES])], dtype=np.int64)
    units = np.full((bounds[-1], d, LANES), np.nan)
    radii, winners = np.zeros((2, len(bounds) - 1, LANES))
    maps = {}
    for number, k in enumerate(sizes):
        bundle, lane = divmod(number, LANES)
        maps[k] = units[bounds[bundle] : bounds[bundle] + k, :, lane]
        maps[k][:] = starts[:k]
        radii[bundle, lane] = _first_radius(k)
    steps = _STEPS_PER_ROW * n
    for done in range(0, steps, _STEPS_PER_DRAW):
        rows = rng.integers(n, size=min(_STEPS_PER_DRAW, steps - done))
        _train(points, rows, done, steps, units, bounds, radii, winners)
    return [pairwise_distances(maps[k], points).argmin(axis=0) for k in ks]


@cache
def _first_radius(k: int) -> float:
    """The 2/3 quantile of the distances between units.

    >>> [round(_first_radius(k), 2) for k in range(3, 9)]
    [1.0, 2.0, 2.0, 2.33, 3.0, 3.0]
    """
    places = np.arange(k)
    return float(np.quantile(np.abs(places[:, None] - places), 2 / 3))


@kernel
def _train(
    points: Floats,
    rows: Ints,
    done: int,
    steps: int,
    units: Floats,
    bounds: Ints,
    radii: Floats,
    winners: Floats,
) -> None:
    """Take a step for each of `rows`. `winners` is work space."""
    # One sweep moves the units towards the last row and measures them against the next. So there
    # is one more sweep than rows: the first moves nothing, and the last only moves.
    d = points.shape[1]
    zero, one = spread(0.0), spread(1.0)
    last, left, rate = rows[0], 0.0, zero
    for step in range(len(rows) + 1):
        row = rows[step] if step < len(rows) else last
        for bundle in range(len(radii)):
            radius = load(radii, bundle * LANES) * spread(left)
            reach = radius * radius
            away = zero - load(winners, bundle * LANES)
            place, winner, least = zero, zero, spread(math.inf)
            for unit in range(bounds[bundle], bounds[bundle + 1], 2):
                rate_a = if_less(reach, away * away, zero, rate)
                away = away + one
                rate_b = if_less(reach, away * away, zero, rate)
                away = away + one
                square_a = square_b = zero
                for axis in range(d):
                    target, value = spread(points[last, axis]), spread(points[row, axis])
                    at = (unit * d + axis) * LANES
                    a, b = load(units, at), load(units, at + d * LANES)
                    a, b = a + rate_a * (target - a), b + rate_b * (target - b)
                    store(units, at, a)
                    store(units, at + d * LANES, b)
                    square_a = square_a + (value - a) * (value - a)
                    square_b = square_b + (value - b) * (value - b)
                nearer = if_less(square_b, square_a, place + one, place)
                square = if_less(square_b, square_a, square_b, square_a)
                winner = if_less(square, least, nearer, winner)
                least = if_less(square, least, square, least)
                place = place + spread(2.0)
            store(winners, bundle * LANES, winner)
        last, left = row, 1.0 - (done + step) / steps
        rate = spread(_LAST_RATE + (_FIRST_RATE - _LAST_RATE) * left)
