"""The features of one run's units, from its tracks.

Each function takes spans of shape (2, periods × units), in seconds, and gives for each quantity an
array of shape (3, periods × units): in the plane, along x and along y. NaN is unknown.
"""

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.kernels import kernel
from praxigram.skill.features import loops
from praxigram.skill.features.moments import BRIDGE
from praxigram.skill.features.tracks import Track

Values = dict[str, Floats]

# Seconds within which samples of two channels count as simultaneous, and the share of the
# hand's usual step that narrows this at high rates.
_TOGETHER, _OF_A_STEP = 0.035, 0.75
_FEWEST_TO_CORRELATE = 5


def movement_features(tracks: dict[str, Track], spans: Floats) -> Values:
    """All that these channels give without a hotspot."""
    gaze, hand, head = map(tracks.get, ("gaze", "hand", "head"))
    values: Values = {}
    if gaze:
        values |= _gaze_features(gaze, spans)
    if hand:
        values |= _hand_features(hand, spans)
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
    offsets = np.ascontiguousarray(gaze.points[:, both] - hand.points[:, match[both]])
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


def _hand_features(hand: Track, spans: Floats) -> Values:
    """The hand's speed and smoothness, and its path: the speed times the time in view."""
    summary = _summary(hand, spans)
    gaps = np.diff(hand.time, prepend=hand.time[0])
    first, last = np.interp(spans, hand.time, np.cumsum(gaps * (gaps <= BRIDGE)))
    return {
        "hand_speed": summary[loops.VELOCITY],
        "hand_path": summary[loops.VELOCITY] * (last - first),
        "hand_smoothness": summary[loops.SMOOTHNESS],
    }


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
    out = np.full((5, 3, spans.shape[1]), np.nan)
    origins = np.zeros(spans.shape) if centres is None else centres
    windows = track.windows(spans)
    loops.summarise(
        track.time, track.points, track.partner, windows, origins, centres is not None, out
    )
    return out
