"""The compiled loops over one run's samples.

A track holds valid samples only, in strictly rising time. Movement is always measured between a
sample and its partner, the one nearest `LAG` later, so neither the rate nor random loss matters.
"""

import math

import numpy as np

from praxigram.numerics.kernels import kernel
from praxigram.stats.arrays import Floats, Ints

LAG = 0.2
"""Seconds between partners: about one fixation."""
TOLERANCE = 0.07
"""Seconds by which a partner may miss the lag."""
SLOWEST_RATE = 7.5
"""Samples a second, from which every rate has partners."""
FEWEST_SAMPLES = 3
FEWEST_PAIRS = 2

LEAST_DISPERSION = 0.25
"""The least share of a window's variance that its samples must be placed to show."""

MEAN, VELOCITY, VARIANCE, FREQUENCY = range(4)


@kernel
def nearest(time: Floats, wanted: Floats, tolerance: float, found: Ints) -> None:
    """For each of the rising `wanted` times, the nearest sample within the tolerance, or -1."""
    j = 0
    for i in range(len(wanted)):
        while j + 1 < len(time) and time[j + 1] - wanted[i] < wanted[i] - time[j]:
            j += 1
        found[i] = j if len(time) > 0 and abs(time[j] - wanted[i]) <= tolerance else -1


@kernel
def summarise(
    time: Floats,
    points: Floats,
    partner: Ints,
    windows: Ints,
    centres: Floats,
    distances: bool,
    out: Floats,
) -> None:
    """Describe a track in each window, in the plane and along each axis.

    Parameters
    ----------
    points
        Shape (axes, samples), of which the first two count.
    windows, centres
        Shape (2, windows): the first sample and the one after the last; the point to measure from.
    distances
        Whether to follow the distance from the centre, or else the position itself.
    out
        Shape (4 statistics, 3 axes, windows), filled with NaN, which stays where samples are few.
    """
    for w in range(windows.shape[1]):
        first, stop = windows[0, w], windows[1, w]
        if stop - first < FEWEST_SAMPLES or math.isnan(centres[0, w] + centres[1, w]):
            continue
        for axis in range(3):
            size = mean_u = mean_v = squares = moved = elapsed = 0.0
            pairs = triples = reversals = 0
            u0 = v0 = du = dv = last_u = last_v = 0.0
            for i in range(first, stop):
                j = before = i
                for link in range(3):
                    u = points[0, j] - centres[0, w] if axis != 2 else 0.0
                    v = points[1, j] - centres[1, w] if axis != 1 else 0.0
                    if distances:
                        u, v = math.sqrt(u * u + v * v), 0.0
                    if link == 0:
                        size += math.sqrt(u * u + v * v)
                        off_u, off_v = u - mean_u, v - mean_v
                        mean_u += off_u / (i - first + 1)
                        mean_v += off_v / (i - first + 1)
                        squares += off_u * (u - mean_u) + off_v * (v - mean_v)
                    else:
                        seconds = time[j] - time[before]
                        du, dv = (u - u0) / seconds, (v - v0) / seconds
                        speed = math.sqrt(du * du + dv * dv)
                        if link == 1:
                            pairs += 1
                            moved += speed * seconds
                            elapsed += seconds
                        else:
                            triples += 1
                            reversals += du * last_u + dv * last_v < 0
                    u0, v0, last_u, last_v, before, j = u, v, du, dv, j, partner[j]
                    if j < 0 or j >= stop:
                        break
            out[MEAN, axis, w] = size / (stop - first)
            if pairs >= FEWEST_PAIRS:
                out[VELOCITY, axis, w] = moved / elapsed
                out[VARIANCE, axis, w] = squares / (stop - first - 1)
            if triples >= FEWEST_PAIRS:
                out[FREQUENCY, axis, w] = reversals / triples / LAG


@kernel
def dispersions(
    time: Floats, windows: Ints, lengths: Floats, step: float, memory: float, out: Floats
) -> None:
    """The variance expected of each window's samples, as a share of that without any gap.

    Samples that survive in bursts lie close in time, and so vary too little. Under an exponential
    autocorrelation, a sample variance is expected to be 1 less its mean over all pairs (Krige's
    relation). `lengths` are the windows' seconds, `step` those between samples without a gap, and
    `memory` is the time constant. `out` stays as it is where no sample is missing.
    """
    r = math.exp(-step / memory)
    for w in range(windows.shape[1]):
        n, full = windows[1, w] - windows[0, w], np.floor(lengths[w] / step)
        if n < 2 or not n < full - 1:
            continue
        earlier = alike = 0.0
        for i in range(windows[0, w] + 1, windows[1, w]):
            earlier = (earlier + 1) * math.exp((time[i - 1] - time[i]) / memory)
            alike += earlier
        even = r * (full * (1 - r) - (1 - r**full)) / (1 - r) ** 2
        out[w] = (1 - 2 * alike / (n * (n - 1))) / (1 - 2 * even / (full * (full - 1)))
