"""Two moments in a unit: when the hand sets out, and when the gaze moves on."""

import math

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.kernels import kernel, subkernel
from praxigram.skill.features.tracks import Track

BRIDGE = 0.35
"""Seconds. A hand that is lost for no longer than this has not left the view."""
# Shares of the fastest closing speed: that which marks a reach, and that at which it begins.
_REACHING, _SETTING_OUT = 0.3, 0.15
# The gaze's move cannot be timed if it falls in a longer gap than this, in seconds.
_LONGEST_GAP = 0.5


def approach_times(hand: Track, begin: Floats, start: Floats) -> Floats:
    """When each approach begins: as the hand comes into view for good, or else as it sets out.

    NaN if the unit's beginning is unknown, or the hand is not seen about the start of the touch.
    """
    out = np.full(len(start), np.nan)
    windows = hand.windows(np.array([begin, start]))
    _approaches(
        hand.time, hand.points, hand.partner, windows, begin, start, np.empty(len(hand.time)), out
    )
    return out


@kernel
def _approaches(
    time: Floats,
    points: Floats,
    partner: Ints,
    windows: Ints,
    begin: Floats,
    start: Floats,
    closing: Floats,
    out: Floats,
) -> None:
    for w in range(len(start)):
        first, stop = windows[0, w], windows[1, w]
        if math.isnan(begin[w] + start[w]):
            continue
        if stop == first or start[w] - time[stop - 1] > BRIDGE:
            if begin[w] == start[w] or (stop < len(time) and time[stop] - start[w] <= BRIDGE):
                out[w] = start[w]
            continue
        seen = stop - 1
        while seen > first and time[seen] - time[seen - 1] <= BRIDGE:
            seen -= 1
        if seen > first or time[first] - begin[w] > BRIDGE:
            out[w] = time[seen]
        else:
            fastest = _closing_speeds(time, points, partner, first, stop, closing)
            i = _last_at_rest(closing, first, stop, fastest)
            moving = begin[w] if i < 0 else (time[i] + time[partner[i]]) / 2
            out[w] = moving if fastest > 0 else start[w]


@subkernel
def _closing_speeds(
    time: Floats, points: Floats, partner: Ints, first: int, stop: int, closing: Floats
) -> float:
    """Fill in how fast the hand nears the place where it arrives, and return the fastest."""
    x, y = points[0, stop - 1], points[1, stop - 1]
    fastest = 0.0
    for i in range(first, stop):
        j = partner[i]
        closing[i] = np.nan
        if 0 <= j < stop:
            far = math.sqrt((points[0, i] - x) ** 2 + (points[1, i] - y) ** 2)
            near = math.sqrt((points[0, j] - x) ** 2 + (points[1, j] - y) ** 2)
            closing[i] = (far - near) / (time[j] - time[i])
            if closing[i] > fastest:
                fastest = closing[i]
    return fastest


@subkernel
def _last_at_rest(closing: Floats, first: int, stop: int, fastest: float) -> int:
    """The sample just before the last reach, or -1 if the hand was reaching all along."""
    peak = 0.0
    for i in range(stop - 1, first - 1, -1):
        if closing[i] > peak and closing[i] >= _REACHING * fastest:
            peak = closing[i]
        elif peak > 0 and closing[i] < _SETTING_OUT * peak:
            return i
    return -1


def gaze_leads(gaze: Track, hotspots: Floats, start: Floats, end: Floats) -> Floats:
    """Seconds from the gaze's leaving for the next hotspot to the end of each touch.

    The gaze leaves at the moment that best parts the samples nearer this hotspot from those nearer
    the next, between the starts of the two touches. Negative if it leaves after the touch ends.
    """
    leaves = np.full(len(start), np.nan)
    windows = gaze.windows(np.array([start[:-1], start[1:]]))
    _departures(gaze.time, gaze.points, windows, hotspots, leaves)
    return np.asarray(end - leaves)


@kernel
def _departures(time: Floats, points: Floats, windows: Ints, spots: Floats, out: Floats) -> None:
    for w in range(windows.shape[1]):
        votes = most = 0
        last = -1
        for i in range(windows[0, w], windows[1, w]):
            here = (points[0, i] - spots[0, w]) ** 2 + (points[1, i] - spots[1, w]) ** 2
            there = (points[0, i] - spots[0, w + 1]) ** 2 + (points[1, i] - spots[1, w + 1]) ** 2
            votes += 1 if here < there else -1
            if votes > most:
                most, last = votes, i
        if most >= 2 and most - votes >= 2 and time[last + 1] - time[last] <= _LONGEST_GAP:
            out[w] = (time[last] + time[last + 1]) / 2
