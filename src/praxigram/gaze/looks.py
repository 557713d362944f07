"""Looks, which are fixations joined across small saccades, and visits to areas of interest."""

from dataclasses import dataclass

import numpy as np

from praxigram.gaze.detection import FIXATION, MAX_BLINK, PURSUIT, RESOLVED, Events
from praxigram.gaze.recordings import ELSEWHERE, Gaze, Recording
from praxigram.stats.arrays import Bools, Floats, Ints

MIN_VISIT = 0.08
"""Seconds. Gaze that is in an area for less is passing through, or is noise at its border."""

_MOSTLY = 0.75  # The share of a visit's first moments that noise must leave inside the area.
_MIN_LOOK = 0.06  # Hooge et al. (2022). A slow tracker cannot show a shorter one.
_MIN_QUIET_EYE = 0.1  # Vickers (2007).
_MAX_SHIFT = 0.25  # Seconds: longer than two saccades with their oscillations.
_EDGE = 0.05  # The seconds at each end of a fixation that say where it is then.
_BLOCKS = 10


@dataclass(frozen=True)
class Looks:
    """The times that gaze stays within `RESOLVED` degrees, or follows something.

    Attributes
    ----------
    amplitude
        The degrees of the saccade from each look to the next, or NaN if that was not seen.
    """

    start: Floats
    end: Floats
    amplitude: Floats

    def before(self, times: Floats, gaze: Gaze) -> tuple[Ints, Bools]:
        """The quiet eye: the last look to begin before each time, and whether it was seen whole.

        It is -1 where a gap, which may hide a later look, lies between it and that time.
        """
        lasting = np.flatnonzero(self.end - self.start >= _MIN_QUIET_EYE)
        if not len(lasting):
            return np.full(len(times), -1), np.zeros(len(times), np.bool_)
        look = lasting[np.maximum(np.searchsorted(self.start[lasting], times) - 1, 0)]
        seen_until = gaze.time[gaze.bounds[1:] - 1][gaze.stretch_of(self.start[look])]
        found = (self.start[look] < times) & (times <= seen_until + gaze.step)
        bounded = ~np.isnan(np.concatenate([[np.nan], self.amplitude, [np.nan]]))
        return np.where(found, look, -1), found & bounded[look] & bounded[look + 1]


def find_looks(events: Events, gaze: Gaze) -> Looks:
    """Join fixations and pursuit across the saccades that only a fine tracker would show."""
    steady = np.isin(events.kind, (FIXATION, PURSUIT)) & (events.end - events.start >= _MIN_LOOK)
    start, end, kind = events.start[steady], events.end[steady], events.kind[steady]
    if not len(start):
        return Looks(start, end, np.empty(0))
    left, reached, edge = end[:-1], start[1:], max(_EDGE, 1.1 * gaze.step)
    ends = gaze.means(
        gaze.degrees, np.append(left - edge, reached), np.append(left, reached + edge)
    )
    amplitude = np.hypot(*(ends[:, len(left) :] - ends[:, : len(left)]))
    amplitude[(reached <= left) & (kind[1:] != kind[:-1])] = 0
    hidden = (reached - left > _MAX_SHIFT) | (gaze.stretch_of(left) != gaze.stretch_of(reached))
    amplitude[hidden] = np.nan
    parted = ~(amplitude < RESOLVED)
    return Looks(start[np.append(True, parted)], end[np.append(parted, True)], amplitude[parted])


@dataclass(frozen=True)
class Visits:
    """The stays in areas of interest, in order.

    Attributes
    ----------
    follows
        Whether no long gap, which may hide other visits, lies between it and the visit before.
    """

    area: Ints
    start: Floats
    follows: Bools

    @property
    def transitions(self) -> tuple[Ints, Ints]:
        """The area that was left, and the next that was visited, for each change of area."""
        seen = self.follows[1:] & (self.area[1:] != self.area[:-1])
        return self.area[:-1][seen], self.area[1:][seen]


def find_visits(recording: Recording) -> Visits:
    """A visit lasts through a blink, and through a moment spent outside the area."""
    seen, area = recording.seen, recording.area
    cuts = np.union1d(np.flatnonzero(area[1:] != area[:-1]) + 1, seen.bounds)
    first, last = cuts[:-1], cuts[1:] - 1
    start, end = seen.time[first], seen.time[last] + seen.held[last]
    long_gaps = np.append(0, np.cumsum(start[1:] - end[:-1] > MAX_BLINK))
    kept = _time_to_gather(area[first], start, end) <= MIN_VISIT / _MOSTLY
    area, start, long_gaps = area[first][kept], start[kept], long_gaps[kept]
    new = (np.diff(area, prepend=ELSEWHERE) != 0) | (np.diff(long_gaps, prepend=0) != 0)
    new &= area != ELSEWHERE
    return Visits(area[new], start[new], np.diff(long_gaps[new], prepend=-1) == 0)


def _time_to_gather(area: Ints, start: Floats, end: Floats) -> Floats:
    """From the start of each spell, how long its area takes to gather `MIN_VISIT` of gaze."""
    order = np.argsort(area, kind="stable")
    area, start, end = area[order], start[order], end[order]
    gathered = np.cumsum(end - start)
    goal = gathered - (end - start) + MIN_VISIT - 1e-6
    at = np.searchsorted(gathered[:-1], goal)
    reached = (area[at] == area) & (gathered[at] >= goal)
    return np.where(reached, end[at] - (gathered[at] - goal) - start, np.inf)[np.argsort(order)]


def entropy(states: Ints) -> float:
    """The Shannon entropy of a sequence's states, in bits.

    A short sequence misses rare states, so the jackknife over ten blocks removes that bias.

    Examples
    --------
    >>> round(entropy(np.arange(400) % 4), 6)
    2.0
    """
    blocks = min(_BLOCKS, len(states))
    codes = states - states.min()
    if codes.max() > 10_000:
        codes = np.unique(codes, return_inverse=True)[1]
    cells = codes * blocks + np.arange(len(states)) * blocks // len(states)
    counts = np.bincount(cells, minlength=(codes.max() + 1) * blocks).reshape(-1, blocks)
    total = counts.sum(axis=1, keepdims=True)
    counts = np.hstack([total, total - counts])
    shares = counts / counts.sum(axis=0)
    bits = -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=0)
    return float(blocks * bits[0] - (blocks - 1) * bits[1:].mean())
