"""The compiled loops.

A resample is held as the number of times each run was drawn, so scores are sorted only once.
`counts` has shape (runs, resamples): the innermost loops go along resamples, and vectorise.
"""

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.kernels import kernel

# SplitMix64 (Steele, Lea and Flood 2014).
_STEP = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)
_27, _30, _32 = np.uint64(27), np.uint64(30), np.uint64(32)


@kernel
def draw_runs(sizes: Ints, state: np.uint64, counts: Floats) -> None:
    """Add to each column of `counts` as many draws from every task as the task has runs."""
    start = 0
    for size in sizes:
        first, choices = np.uint64(start), np.uint64(size)
        for _ in range(size):
            for column in range(counts.shape[1]):
                state += _STEP
                bits = (state ^ (state >> _30)) * _MIX_1
                bits = (bits ^ (bits >> _27)) * _MIX_2
                counts[first + (((bits >> _32) * choices) >> _32), column] += 1.0
        start += size


@kernel
def add_rows(table: Floats, sources: Ints, targets: Ints, weights: Floats, sums: Floats) -> None:
    """Add each source row of `table`, times its weight, to its target row of `sums`."""
    for entry in range(len(sources)):
        source, target, weight = sources[entry], targets[entry], weights[entry]
        for column in range(table.shape[1]):
            sums[target, column] += weight * table[source, column]


@kernel
def add_middle(
    counts: Floats, order: Ints, values: Floats, weights: Floats, cut: float, sums: Floats
) -> None:
    """Sum the weighted values, leaving out a weight of `cut` at each end of `order`.

    `sums` has shape (2, resamples) and starts at zero. Row 0 gets the sum, row 1 the whole weight.
    """
    top = len(order) - cut
    middle, seen = sums[0], sums[1]
    for run in order:
        value, weight = values[run], weights[run]
        for column in range(counts.shape[1]):
            before = seen[column]
            after = before + weight * counts[run, column]
            kept = (after if after < top else top) - (before if before > cut else cut)
            middle[column] += value * (kept if kept > 0.0 else 0.0)
            seen[column] = after


@kernel
def accumulate(counts: Floats, order: Ints, totals: Floats) -> None:
    """Fill row i + 1 of `totals` with the sum of the first i + 1 rows in `order`."""
    for place in range(len(order)):
        run = order[place]
        for column in range(counts.shape[1]):
            totals[place + 1, column] = totals[place, column] + counts[run, column]


@kernel
def add_wins(counts: Floats, totals: Floats, places: Ints, wins: Floats) -> None:
    """Count, per task, the pairs in which a drawn run beats a drawn rival. A tie counts half.

    Each run has a row of `places`: its task, then the rows of the rivals' `totals` at which that
    task starts, at which the lower scores end, and at which the equal scores end.
    """
    for run in range(len(places)):
        task, start, lower, equal = places[run, 0], places[run, 1], places[run, 2], places[run, 3]
        for column in range(counts.shape[1]):
            beaten = 0.5 * (totals[lower, column] + totals[equal, column]) - start
            wins[task, column] += counts[run, column] * beaten
