"""A recording's clock: its usual step, restarts and pauses, and the time that a channel lost."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from praxigram.stats.arrays import Bools, Floats, Ints

ALL_TIME = np.array([-1e300, 1e300])
"""A span that no stretch covers, so that the first is kept where a clock restarts."""

# A clock has restarted if it falls back by more than so many seconds, for so many samples.
_RESTART, _STEADY = 1.0, 5
# A skipped sample doubles a step. Fast trackers' clocks jitter by up to so many seconds.
_SKIPPED, _JITTER = 1.6, 0.025


def usual_step(time: Floats) -> float:
    """The usual seconds between samples: the mean of the steps that skip none."""
    at = np.arange(0, len(time) - 1, len(time) // 1000 * 2 + 1)
    steps = np.sort(time[at + 1] - time[at])
    return float(steps[steps <= _longest_step(steps[len(steps) * 6 // 10])].mean())


def _longest_step(step: float) -> float:
    return max(_SKIPPED * step, _JITTER)


def on_one_clock(time: Floats, span: Floats = ALL_TIME, seen: Bools | None = None) -> Ints:
    """The rows to keep, if the clock restarts.

    Of two stretches that claim the same time, the earlier is kept, unless the later alone covers
    the `span` of the steps, as after a false start. Stretches that merely lie in the wrong order
    are all kept, and so are those with no `seen` row, which are another sensor's.

    Examples
    --------
    >>> len(on_one_clock(np.append(np.arange(100), np.arange(60)) / 10))
    100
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
        if seen is not None and not seen[first:stop].any():
            kept[first:stop] = True
        elif free and low <= span[1] and high >= span[0]:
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


def distinct_rows(time: Floats, seen: Bools, span: Floats = ALL_TIME) -> tuple[Ints, bool]:
    """The rows of one clock in order of time, and whether a restart cost any.

    Of rows that share a time, the first that is `seen` is kept.
    """
    if (time[1:] > time[:-1]).all():
        return np.arange(len(time)), False
    kept = on_one_clock(time, span, seen)
    rows = kept[np.lexsort((~seen[kept], time[kept]))]
    return rows[np.diff(time[rows], prepend=-np.inf) > 0], len(kept) < len(time)


class Loss(NamedTuple):
    """The share of the recorded time that was lost, and the longest gap's seconds and start.

    `rate` is the channel's samples a second while it was not lost.
    """

    share: float
    longest: float
    longest_start: float
    rate: float


@dataclass(frozen=True)
class Clock:
    """The strictly rising times of a recording's rows, whatever they hold.

    Attributes
    ----------
    section
        A code for each row. Where it changes, the recording was paused.

    Examples
    --------
    >>> clock = Clock(np.array([0.0, 1, 2, 3, 60, 61, 62, 63]), np.repeat([0, 1], 4))
    >>> clock.length, clock.loss(clock.time != 61)
    (7.0, Loss(share=0.125, longest=1.0, longest_start=61.0, rate=1.0))
    """

    time: Floats
    section: Ints

    @cached_property
    def step(self) -> float:
        """The usual seconds between rows, or NaN if there are under two."""
        return usual_step(self.time) if len(self.time) > 1 else np.nan

    @cached_property
    def resumed(self) -> Ints:
        """The rows that follow a pause."""
        changes = np.flatnonzero(self.section[1:] != self.section[:-1]) + 1
        return changes[self.time[changes] - self.time[changes - 1] > _longest_step(self.step)]

    @cached_property
    def _recorded(self) -> Floats:
        """The seconds recorded before each row. A pause takes one step."""
        paused = np.zeros(len(self.time))
        paused[self.resumed] = self.time[self.resumed] - self.time[self.resumed - 1] - self.step
        return np.asarray(self.time - self.time[0] - paused.cumsum())

    @property
    def length(self) -> float:
        """The seconds from the first row to the last, without the pauses."""
        return float(self._recorded[-1])

    def loss(self, seen: Bools) -> Loss:
        """How much of a channel is missing, given the rows that have it. Needs two rows.

        A row holds until the next, or for one step if rows are absent, so those count as lost too.
        """
        time, total = self._recorded, self.length + self.step
        held, rows = np.diff(time, append=total), np.flatnonzero(seen)
        held[held > _longest_step(self.step)] = self.step
        held, time = held[rows], time[rows]
        if len(steps := np.diff(time)) >= _STEADY:
            # Rows between two of the channel's own beats belong to another sensor.
            some = np.sort(steps[:: len(steps) // 1000 * 2 + 1])
            own = some[(len(some) - 1) // 10]
            held[:-1] = np.where(steps <= _SKIPPED * own, steps, held[:-1])
        gaps = (np.append(time, total) - np.append(0, time + held)).round(6)
        worst = int(gaps.argmax())
        start = self.time[rows[worst - 1]] + held[worst - 1] if worst else self.time[0]
        return Loss(
            float(np.clip(gaps.sum() / total, 0, 1)),
            float(gaps[worst]),
            float(start) if gaps[worst] else np.nan,
            float(1 / held.mean()) if len(held) else np.nan,
        )
