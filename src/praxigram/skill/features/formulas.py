"""The features of one run's units, from its tracks.

Each function takes spans of shape (2, periods × units), in seconds, and gives for each quantity an
array of shape (3, periods × units): in the plane, along x and along y. NaN is unknown.
"""

import math

import numpy as np

from praxigram.numerics.kernels import kernel, subkernel
from praxigram.skill.features import loops
from praxigram.skill.features.motion import Motion
from praxigram.skill.features.tracks import Track
from praxigram.stats.arrays import Floats, Ints

Values = dict[str, Floats]

# Seconds within which samples of two channels count as simultaneous, and the share of the
# hand's usual step that narrows this at high rates.
_TOGETHER, _OF_A_STEP = 0.035, 0.75
_FEWEST_TO_CORRELATE = 5

BRIDGE = 0.35
"""Seconds. A hand that is lost for no longer than this has not left the view."""
# Shares of the fastest closing speed: that which marks a reach, and that at which it begins.
_REACHING, _SETTING_OUT = 0.3, 0.15
# The gaze's move cannot be timed if it falls in a longer gap than this, in seconds, or if under
# this share of the time around it is seen: a glance would then pass for it.
_LONGEST_GAP, _LEAST_SEEN = 0.5, 1 / 3


def movement_features(tracks: dict[str, Track], hand: Motion | None, spans: Floats) -> Values:
    """All that these channels give without a hotspot."""
    gaze, head = map(tracks.get, ("gaze", "head"))
    values: Values = {}
    if gaze:
        values |= _gaze_features(gaze, spans)
    if hand:
        values |= {f"hand_{name}": found for name, found in hand.in_spans(spans).items()}
    if head:
        values |= _head_features(head, spans)
    if gaze and head:
        values |= _gaze_head_features(gaze, head, spans)
    return values


def distance_features(name: str, track: Track, spans: Floats, centres: Floats) -> Values:
    """Equation 1 for the distance between a track and each span's centre."""
    summary = _summary(track, spans, centres)
    return {
        f"{name}_distance": summary[loops.MEAN],
        f"{name}_velocity": summary[loops.VELOCITY],
        f"{name}_variance": summary[loops.VARIANCE],
        f"{name}_frequency": summary[loops.FREQUENCY],
    }


def gaze_hand_features(gaze: Track, hand: Track, spans: Floats) -> Values:
    """Equation 1 for the distance between gaze and hand, when both are seen."""
    # A wider reach would add samples where the hand is not yet in view, more at higher rates.
    match = hand.near(gaze.time, min(_TOGETHER, _OF_A_STEP * hand.step or _TOGETHER))
    both = match >= 0
    offsets = np.ascontiguousarray(gaze.points[:, both] - hand.points[:2, match[both]])
    return distance_features(
        "gaze_hand", Track(gaze.time[both], offsets), spans, np.zeros(spans.shape)
    )


def _gaze_features(gaze: Track, spans: Floats) -> Values:
    """How fast and how widely the gaze moves."""
    summary = _summary(gaze, spans)
    return {"gaze_velocity": summary[loops.VELOCITY], "gaze_variance": summary[loops.VARIANCE]}


def _head_features(head: Track, spans: Floats) -> Values:
    """The mean size and the variance of the head's velocity, which is what its track holds."""
    summary = _summary(head, spans)
    return {"head_velocity": summary[loops.MEAN], "head_variance": summary[loops.VARIANCE]}


def _gaze_head_features(gaze: Track, head: Track, spans: Floats) -> Values:
    """Pearson's r between the gaze's velocity over a lag and the head's mean velocity over it."""
    out = np.full((3, spans.shape[1]), np.nan)
    totals = np.zeros((2, len(head.time) + 1))
    np.cumsum(head.points, axis=1, out=totals[:, 1:])
    earlier = np.searchsorted(head.time, gaze.time)
    _correlate(gaze.time, gaze.points, gaze.partner, gaze.windows(spans), earlier, totals, out)
    return {"gaze_head_correlation": out}


@kernel
def _correlate(
    time: Floats,
    points: Floats,
    partner: Ints,
    windows: Ints,
    earlier: Ints,
    totals: Floats,
    out: Floats,
) -> None:
    for w in range(windows.shape[1]):
        for axis in range(2):
            n = a = b = aa = bb = ab = 0.0
            for i in range(windows[0, w], windows[1, w]):
                j = partner[i]
                if 0 <= j < windows[1, w] and earlier[j] > earlier[i]:
                    eye = (points[axis, j] - points[axis, i]) / (time[j] - time[i])
                    turn = totals[axis, earlier[j]] - totals[axis, earlier[i]]
                    turn /= earlier[j] - earlier[i]
                    n, a, b = n + 1, a + eye, b + turn
                    aa, bb, ab = aa + eye * eye, bb + turn * turn, ab + eye * turn
            of_eye, of_turn = n * aa - a * a, n * bb - b * b
            # A constant velocity leaves only rounding error, which correlates with nothing.
            if n >= _FEWEST_TO_CORRELATE and of_eye > 1e-9 * n * aa and of_turn > 1e-9 * n * bb:
                out[axis + 1, w] = (n * ab - a * b) / np.sqrt(of_eye * of_turn)


def _summary(track: Track, spans: Floats, centres: Floats | None = None) -> Floats:
    out = np.full((4, 3, spans.shape[1]), np.nan)
    origins = np.zeros(spans.shape) if centres is None else centres
    windows = track.windows(spans)
    loops.summarise(
        track.time, track.points, track.partner, windows, origins, centres is not None, out
    )
    if track.step:
        shown, within = np.ones(spans.shape[1]), spans.clip(track.time[0], track.time[-1])
        lengths = within[1] - within[0]
        loops.dispersions(track.time, windows, lengths, track.step, track.memory, shown)
        out[loops.VARIANCE] /= np.where(shown >= loops.LEAST_DISPERSION, shown, np.nan)
    return out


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
    spans = np.array([start[:-1], start[1:]])
    _departures(gaze.time, gaze.points, gaze.windows(spans), hotspots, leaves)
    leaves[:-1][gaze.seen(spans) < _LEAST_SEEN * (spans[1] - spans[0])] = np.nan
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
