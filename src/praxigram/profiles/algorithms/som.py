"""SOM: a self-organising map of k units on a line, with the settings of R's kohonen 3."""

from collections.abc import Sequence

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

    The maps lie side by side in one array and see the same random rows, so that a step is one
    vectorised sweep over all their units. No map affects another.
    """
    points = space.points
    shuffled = rng.permutation(len(points))
    units = points[np.concatenate([shuffled[:k] for k in ks])].T.copy()
    bounds = np.cumsum([0, *ks], dtype=np.int64)
    radii = np.array([_first_radius(k) for k in ks])
    steps = _STEPS_PER_ROW * len(points)
    for done in range(0, steps, _STEPS_PER_DRAW):
        rows = rng.integers(len(points), size=min(_STEPS_PER_DRAW, steps - done))
        squares, rates = np.zeros((2, bounds[-1]))
        _train(points, rows, done, steps, units, bounds, radii, squares, rates)
    maps = np.split(units.T, bounds[1:-1])
    return [pairwise_distances(points, one).argmin(axis=1) for one in maps]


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
    squares: Floats,
    rates: Floats,
) -> None:
    """Take a step for each of `rows`. `squares` and `rates` are work space, and start as zeros."""
    # One sweep moves the units towards the last row and measures them against the next. So there
    # is one more sweep than rows: the first moves nothing, and the last only moves.
    last = rows[0]
    for step in range(len(rows) + 1):
        row = rows[step] if step < len(rows) else last
        for axis in range(len(units)):
            target, value = points[last, axis], points[row, axis]
            for unit in range(len(squares)):
                moved = units[axis, unit] + rates[unit] * (target - units[axis, unit])
                units[axis, unit] = moved
                squares[unit] += (value - moved) * (value - moved)
        left = 1.0 - (done + step) / steps
        rate = _LAST_RATE + (_FIRST_RATE - _LAST_RATE) * left
        for line in range(len(radii)):
            _set_rates(squares, bounds[line], bounds[line + 1], radii[line] * left, rate, rates)
        for unit in range(len(squares)):
            squares[unit] = 0.0
        last = row


@kernel
def _set_rates(
    squares: Floats, start: int, stop: int, radius: float, rate: float, rates: Floats
) -> None:
    """Give `rate` to the units of one map within `radius` of its winner, and 0 to the others."""
    winner, least = start, squares[start]
    for unit in range(start + 1, stop):
        nearer = squares[unit] < least
        winner = unit if nearer else winner
        least = squares[unit] if nearer else least
    reach = int(radius)
    for unit in range(start, stop):
        rates[unit] = rate * (abs(unit - winner) <= reach)
