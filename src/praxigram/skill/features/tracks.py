"""One run's samples, as a clean track for each channel."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.skill.features.loops import LAG, TOLERANCE, nearest
from praxigram.study import Study
from praxigram.wording import counted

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
_MENDED = {
    SORTED: "samples out of time order were sorted",
    REPEATS: "samples with the same time were averaged",
    ZEROS: "positions of exactly (0, 0) were taken for lost samples",
}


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

    @cached_property
    def step(self) -> float:
        """The usual seconds between samples."""
        return float(np.median(np.diff(self.time))) if len(self.time) > 1 else 0.0

    def windows(self, spans: Floats) -> Ints:
        """The range of samples in each span, both of shape (2, n). Empty if an end is unknown."""
        found = np.searchsorted(self.time, spans)
        found[:, np.isnan(spans[0] + spans[1])] = 0
        return found


@dataclass(frozen=True)
class Samples:
    """One run's rows as recorded, valid or not: their times, and each channel's x and y."""

    time: Floats
    channels: dict[str, list[Floats]]

    def clock(self, span: Floats) -> Floats:
        """The distinct times, rising, of the rows on the clock that `span` is on."""
        return np.unique(self.time[_on_one_clock(self.time, span)])

    def tracks(self, span: Floats) -> tuple[dict[str, Track], set[str]]:
        """The channels that the run has, and what had to be mended. `span` is that of its steps."""
        tracks = {}
        mended: set[str] = set()
        for channel, (x, y) in self.channels.items():
            valid = ~np.isnan(x + y)
            # A head at rest is real, but trackers write (0, 0) for a position that they lost.
            if channel != "head" and (zeros := (x == 0) & (y == 0)).any():
                valid &= ~zeros
                mended.add(ZEROS)
            if valid.any():
                track = Track(self.time[valid], np.array([x[valid], y[valid]]))
                tracks[channel] = _rising(track, span, mended)
        return {name: track for name, track in tracks.items() if len(track.time)}, mended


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

    def samples(self, run: int) -> Samples:
        """Those of the run in this row of the study's runs."""
        rows: slice | Ints = slice(self._edges[run], self._edges[run + 1])
        rows = rows if self._order is None else self._order[rows]
        channels = {name: [axis[rows] for axis in axes] for name, axes in self._channels.items()}
        return Samples(self._time[rows], channels)


def mending_notes(faults: Sequence[set[str]]) -> list[str]:
    """Say what was mended in how many runs, given the faults of each."""
    counts = {remedy: sum(fault in own for own in faults) for fault, remedy in _MENDED.items()}
    return [f"In {counted(count, 'run')}, {remedy}." for remedy, count in counts.items() if count]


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
