"""SOM: a self-organising map of k units on a line, with the settings of R's kohonen 3."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.distances import pairwise_distances
from praxigram.numerics.kernels import kernel
from praxigram.profiles.algorithms.protocol import Space

_STEPS_PER_ROW = 100
_FIRST_RATE = 0.05
_LAST_RATE = 0.01
_STEPS_PER_DRAW = 1 << 16


def fit(space: Space, ks: Sequence[int], rng: np.random.Generator) -> list[Ints]:
    """Train a map for each k, and label each point by its nearest unit. Units may stay empty.

    The maps see the same random rows, so their units lie side by side in one array and are
    trained in one loop. No map affects another.
    """
    points = space.points
    starts = points[rng.permutation(len(points))[: max(ks)]]
    bounds = np.cumsum([0, *ks], dtype=np.int64)
    units = np.vstack([starts[:k] for k in ks]).T.copy()
    radii = np.array([_first_radius(k) for k in ks])
    rates, squares = np.zeros((2, units.shape[1]))
    steps = _STEPS_PER_ROW * len(points)
    for done in range(0, steps, _STEPS_PER_DRAW):
        rows = rng.integers(len(points), size=min(_STEPS_PER_DRAW, steps - done))
        _train(points, rows, done, steps, units, bounds, radii, rates, squares)
    distances = pairwise_distances(units.T, points)
    return [part.argmin(axis=0) for part in np.split(distances, bounds[1:-1])]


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
    rates: Floats,
    squares: Floats,
) -> None:
    """Take a step for each of `rows`. `units` is (d, units). The last two are work space."""
    # One sweep moves the units towards the last row and measures them against the next. So there
    # is one more sweep than rows: the first moves nothing, and the last only moves.
    d, width = units.shape
    last = rows[0]
    rates[:] = 0.0
    for step in range(len(rows) + 1):
        row = rows[min(step, len(rows) - 1)]
        for unit in range(width):
            squares[unit] = 0.0
        for axis in range(d):
            target, value = points[last, axis], points[row, axis]
            for unit in range(width):
                moved = units[axis, unit] + rates[unit] * (target - units[axis, unit])
                units[axis, unit] = moved
                squares[unit] += (value - moved) * (value - moved)
        last, left = row, 1.0 - (done + step) / steps
        rate = _LAST_RATE + (_FIRST_RATE - _LAST_RATE) * left
        for number in range(len(radii)):
            own = slice(bounds[number], bounds[number + 1])
            own_squares, own_rates = squares[own], rates[own]
            winner, least = 0, math.inf
            for unit in range(len(own_squares)):
                if own_squares[unit] < least:
                    winner, least = unit, own_squares[unit]
            for unit in range(len(own_rates)):
                own_rates[unit] = rate if abs(unit - winner) <= radii[number] * left else 0.0
