"""One run's samples, as a clean track for each channel."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.skill.features.loops import LAG, TOLERANCE, nearest
from praxigram.study import Study

_COLUMNS = {
    "gaze": ("gaze_x", "gaze_y"),
    "hand": ("hand_x", "hand_y"),
    "head": ("head_vx", "head_vy"),
}
# A clock has restarted if it falls back by more than so many seconds, for so many samples.
_RESTART, _STEADY = 1.0, 5

SORTED = "sorted"
REPEATS = "repeats"
RESTARTED = "restarted"
ZEROS = "zeros"


@dataclass(frozen=True)
class Track:
    """Valid samples in strictly rising time. `points` has the shape (2, samples)."""

    time: Floats
    points: Floats

    def near(self, times: Floats, tolerance: float) -> Ints:
        """The sample nearest each of some rising times, or -1 where none is so near."""
        found = np.empty(len(times), np.int64)
        nearest(self.time, times, tolerance, found)
        return found

    @cached_property
    def partner(self) -> Ints:
        """For each sample, the one a lag later, or -1."""
        return self.near(self.time + LAG, TOLERANCE)

    def windows(self, spans: Floats) -> Ints:
        """The range of samples in each span, both of shape (2, n). Empty if an end is unknown."""
        found = np.searchsorted(self.time, spans)
        found[:, np.isnan(spans[0] + spans[1])] = 0
        return found


class Recordings:
    """A study's signals, run by run."""

    def __init__(self, study: Study) -> None:
        signals, rows = study.table("signals"), study.run_rows("signals")
        self._order = np.argsort(rows, kind="stable") if (rows[1:] < rows[:-1]).any() else None
        self._edges = np.append(0, np.bincount(rows, minlength=study.runs.height).cumsum())
        self._time = signals["time"].to_numpy()
        self._channels = {
            channel: [signals[name].to_numpy() for name in names]
            for channel, names in _COLUMNS.items()
            if all(name in signals.columns for name in names)
        }

    def times(self, run: int) -> Floats:
        """The time of each of a run's rows, valid or not, as recorded."""
        return self._time[self._rows(run)]

    def tracks(self, run: int, span: Floats) -> tuple[dict[str, Track], set[str]]:
        """The channels that a run has, and what had to be mended. `span` is that of its steps."""
        rows = self._rows(run)
        time = self._time[rows]
        tracks = {}
        mended: set[str] = set()
        for channel, (xs, ys) in self._channels.items():
            x, y = xs[rows], ys[rows]
            valid = ~np.isnan(x + y)
            # A head at rest is real, but trackers write (0, 0) for a position that they lost.
            if channel != "head" and (zeros := (x == 0) & (y == 0)).any():
                valid &= ~zeros
                mended.add(ZEROS)
            if valid.any():
                track = Track(time[valid], np.array([x[valid], y[valid]]))
                tracks[channel] = _rising(track, span, mended)
        return {name: track for name, track in tracks.items() if len(track.time)}, mended

    def _rows(self, run: int) -> slice | Ints:
        rows = slice(self._edges[run], self._edges[run + 1])
        return rows if self._order is None else self._order[rows]


def _rising(track: Track, span: Floats, mended: set[str]) -> Track:
    """Keep one clock, sort by it, and average the samples that share a time."""
    time = track.time
    if (time[1:] > time[:-1]).all():
        return track
    kept = _on_one_clock(time, span)
    if len(kept) < len(time):
        mended.add(RESTARTED)
    if (np.diff(time[kept]) < 0).any():
        mended.add(SORTED)
    distinct, group, counts = np.unique(time[kept], return_inverse=True, return_counts=True)
    if len(distinct) < len(kept):
        mended.add(REPEATS)
    return Track(distinct, np.array([np.bincount(group, p[kept]) / counts for p in track.points]))


def _on_one_clock(time: Floats, span: Floats) -> Ints:
    """The samples to keep, if the clock restarts.

    Of two stretches that claim the same time, the earlier is on the steps' clock, unless the later
    alone covers all the steps, as after a false start. Stretches that merely lie in the wrong
    order are all kept.
    """
    cuts = [0, *_restarts(time), len(time)]
    if len(cuts) == 2:
        return np.arange(len(time))
    stretches = [
        (np.median(time[a:b][:_STEADY]), np.median(time[a:b][-_STEADY:]), a, b)
        for a, b in pairwise(cuts)
    ]
    stretches.sort(key=lambda s: s[0] > span[0] + _RESTART or s[1] < span[1] - _RESTART)
    taken = np.empty((0, 2))
    kept = np.zeros(len(time), np.bool_)
    for low, high, first, stop in stretches:
        free = (np.minimum(taken[:, 1], high) <= np.maximum(taken[:, 0], low)).all()
        if free and low <= span[1] and high >= span[0]:
            taken = np.vstack([taken, (low, high)])
            kept[first:stop] = True
    return np.flatnonzero(kept)


def _restarts(time: Floats) -> Iterator[int]:
    falls = np.flatnonzero(np.diff(time) < -_RESTART) + 1
    if len(falls) > max(1, len(time) / (4 * _STEADY)):
        return  # Rows in no order at all.
    for fall in falls[(falls >= _STEADY) & (falls <= len(time) - _STEADY)]:
        before, after = time[fall - _STEADY : fall], time[fall : fall + _STEADY]
        if after.max() < before.min() - _RESTART:
            yield int(fall)
