"""The trajectory of a group through one run.

Its individuals are resampled to a common clock, with their short gaps interpolated. Its centre,
velocity and orientation follow from those.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.numerics.kernels import counted_kernel, linear_kernel

BRIDGED_STEPS = 5
"""A gap is short if it is within this many sampling steps, or within `BRIDGED_SECONDS`."""

BRIDGED_SECONDS = 0.5

# An individual sampled more slowly than the rest is bridged too, up to this many of their steps.
_SLOWEST = 30

VELOCITY_SECONDS = 0.2

# When a member comes or goes, the centre takes about this many frames to reach the new mean.
_EASING_FRAMES = 50


@dataclass(frozen=True)
class Samples:
    """Rows of one run, individual after individual in time order.

    Attributes
    ----------
    place
        (n, 2), or (n, 3) with heights. A gap's place is NaN.
    row
        Each one's row of the tracks.
    breaks
        Whether it was reached by a jump, and so is not joined to the one before.
    """

    who: Ints
    time: Floats
    place: Floats
    row: Ints
    breaks: Bools

    def take(self, at: Ints) -> "Samples":
        """Some of the samples, by their rising positions."""
        if len(at) == len(self.who):
            return self
        return Samples(self.who[at], self.time[at], self.place[at], self.row[at], self.breaks[at])

    def located(self) -> Ints:
        """The positions of those that are no gaps."""
        return np.flatnonzero(~np.isnan(sum(self.place.T)))

    def step(self) -> float:
        """The usual time between one individual's samples, or 0 if none has two."""
        return _usual(np.diff(self.time)[self.who[1:] == self.who[:-1]])


@dataclass(frozen=True)
class Placed:
    """Where everyone is at each of a clock's n ticks.

    Attributes
    ----------
    bounds
        (n + 1,): those present at tick i are ``who[bounds[i]:bounds[i + 1]]``, and so for `place`.
    stayed, moved
        (n,) and (n, axes): how many were followed from the tick before, and their summed movement.
    bridged
        How many of the places lie in gaps.
    spans, slots
        (pieces, 2) and (places,): the first and the end tick of each unbroken piece of track, and
        its rows of `place`, piece after piece.
    """

    bounds: Ints
    who: Ints
    place: Floats
    stayed: Ints
    moved: Floats
    bridged: int
    spans: Ints
    slots: Ints


def in_order(rows: Ints, who: Ints, time: Floats, x: Floats, y: Floats) -> Samples:
    """Take some rows of a table's columns, sorted by individual and time."""
    times = time[rows]
    if (times[1:] < times[:-1]).any():
        rows = rows[np.argsort(times, kind="stable")]
    counts = np.bincount(who[rows])
    ids = np.flatnonzero(counts)
    place, origin = np.empty((len(rows), 2)), np.empty(len(rows), np.int64)
    _counting_sort(rows, who, time, x, y, counts.cumsum() - counts, times, place, origin)
    return Samples(np.repeat(ids, counts[ids]), times, place, origin, np.zeros(len(rows), np.bool_))


def merge_repeats(samples: Samples) -> tuple[Samples, Floats, int]:
    """Average rows of one individual and time. Also gives their times, and how many disagree."""
    again = (samples.who[1:] == samples.who[:-1]) & (samples.time[1:] == samples.time[:-1])
    if not again.any():
        return samples, np.empty(0), 0
    firsts = np.flatnonzero(np.r_[True, ~again])
    low, high = (extreme.reduceat(samples.place, firsts) for extreme in (np.fmin, np.fmax))
    merged = replace(samples.take(firsts), place=(low + high) / 2)
    return merged, samples.time[1:][again], int((low < high).any(axis=1).sum())


def common_clock(samples: Samples, step: float) -> Floats:
    """The times of the frames: a new one begins when an individual is sampled again.

    Individuals sampled together keep their times, and those sampled in turn share a frame.
    """
    before = np.r_[-np.inf, samples.time[:-1]]
    before[1:][samples.who[1:] != samples.who[:-1]] = -np.inf
    order = np.argsort(samples.time, kind="stable")
    ticks = np.empty(len(order))
    return ticks[: _tick(samples.time, before, order, 0.99 * step, ticks)].copy()


def place_on(clock: Floats, samples: Samples, step: float, shortest_limit: float) -> Placed:
    """Interpolate each individual at the ticks that its samples and short gaps cover."""
    seen = samples.take(samples.located())
    joined = _joined(seen, step, shortest_limit)
    heads = np.flatnonzero(~np.r_[False, joined][: len(joined)])
    tails = np.flatnonzero(~joined)
    # One sampled just after a tick belongs to that frame, although nothing of it comes earlier.
    first = np.searchsorted(clock, seen.time[heads], side="right") - 1
    lead = seen.time[heads] - clock[first]
    first += (first < 0) | ((lead > 0) & (lead >= 0.99 * step))
    end = np.searchsorted(clock, seen.time[tails], side="right")
    size, axes = len(clock), seen.place.shape[1]
    change = np.bincount(first, minlength=size + 1) - np.bincount(end, minlength=size + 1)
    bounds = np.r_[0, change.cumsum()[:-1].cumsum()]
    who, place = np.empty(bounds[-1], np.int64), np.empty((bounds[-1], axes))
    stayed, moved = np.zeros(size, np.int64), np.zeros((size, axes))
    pieces = np.column_stack([seen.who[heads], heads, tails, first, end])
    slots = np.empty_like(who)
    _fill(clock, seen.time, seen.place, pieces, bounds.copy(), who, place, stayed, moved, slots)
    bridged = int(np.maximum(end - first - (tails - heads + 1), 0).sum())
    return Placed(bounds, who, place, stayed, moved, bridged, np.column_stack([first, end]), slots)


def _usual(steps: Floats) -> float:
    """The upper quartile, since bursts of samples pull the median of an irregular log down."""
    rank = 3 * (len(steps) - 1) // 4
    return float(np.partition(steps, rank)[rank]) if len(steps) else 0.0


def _joined(samples: Samples, step: float, shortest_limit: float) -> Bools:
    """Whether each sample is followed soon enough by another of the same individual."""
    joined = np.zeros(len(samples.time), np.bool_)
    limit = max((BRIDGED_STEPS + 0.5) * step, shortest_limit)
    starts = np.flatnonzero(np.diff(samples.who, prepend=-1, append=-1))
    each = [np.diff(samples.time[start:end]) for start, end in pairwise(starts.tolist())]
    # One fast logger can give most of the samples, so the individuals count alike here.
    slowest = _SLOWEST * max(step, np.median([_usual(steps) for steps in each] or [0]))
    for (start, end), steps in zip(pairwise(starts.tolist()), each, strict=True):
        short = steps <= limit
        if not short.all():
            short |= steps <= min(1.5 * _usual(steps), slowest)
        joined[start : end - 1] = short & ~samples.breaks[start + 1 : end]
    return joined


@counted_kernel(lambda rows, *_: 5 * len(rows))
def _counting_sort(
    rows: Ints,
    who: Ints,
    time: Floats,
    x: Floats,
    y: Floats,
    free: Ints,
    times: Floats,
    place: Floats,
    origin: Ints,
) -> None:
    """A counting sort, which reads the table once instead of once for each individual."""
    for row in rows:
        slot = free[who[row]]
        free[who[row]] += 1
        times[slot], place[slot, 0], place[slot, 1] = time[row], x[row], y[row]
        origin[slot] = row


@linear_kernel
def _tick(time: Floats, before: Floats, order: Ints, longest: float, ticks: Floats) -> int:
    count, tick = 0, -np.inf
    for row in order:
        if time[row] > tick and (before[row] >= tick or time[row] - tick >= longest):
            tick = ticks[count] = time[row]
            count += 1
    return count


@linear_kernel
def _fill(
    clock: Floats,
    time: Floats,
    seen: Floats,
    pieces: Ints,
    free: Ints,
    who: Ints,
    place: Floats,
    stayed: Ints,
    moved: Floats,
    slots: Ints,
) -> None:
    """Walk each unbroken piece of track: its individual, first and last row, and ticks."""
    filled = 0
    for piece in range(len(pieces)):
        row, tail, first = pieces[piece, 1], pieces[piece, 2], pieces[piece, 3]
        previous = 0
        for tick in range(first, pieces[piece, 4]):
            while row < tail and time[row + 1] <= clock[tick]:
                row += 1
            after = min(row + 1, tail)
            share = (clock[tick] - time[row]) / (time[after] - time[row]) if after > row else 0.0
            # Reaching back further than one step would magnify the noise of two close samples.
            share = max(share, -1.0)
            slot = free[tick]
            free[tick] += 1
            slots[filled], filled = slot, filled + 1
            who[slot] = pieces[piece, 0]
            stayed[tick] += tick > first
            for axis in range(place.shape[1]):
                place[slot, axis] = seen[row, axis] + share * (seen[after, axis] - seen[row, axis])
                if tick > first:
                    moved[tick, axis] += place[slot, axis] - place[previous, axis]
            previous = slot


@dataclass(frozen=True)
class Trajectory:
    """The usable frames of one run. `bounds` (n, 2) says which of the placed members each has."""

    stretch: Ints
    time: Floats
    centre: Floats
    velocity: Floats
    climb: Floats
    facing: Floats
    driver: Floats | None
    bounds: Ints


def unusable(members: Placed, drivers: Placed | None) -> dict[str, Bools]:
    """The code of each reason to leave a frame out, with the ticks that it applies to."""
    count = np.diff(members.bounds)
    usual = np.median(count[count > 0]) if count.any() else 0
    few = count < max(2, usual / 2)
    if drivers is None:
        return {"few_members": few}
    return {"few_members": few, "no_driver": ~few & (np.diff(drivers.bounds) == 0)}


def follow(
    clock: Floats, members: Placed, drivers: Placed | None, usable: Bools, span: float
) -> Trajectory:
    """Follow the group over the usable ticks, taking its velocity over about `span`.

    Only members seen at both ends of a step count towards it, so one that drops out or returns
    does not move the group. The first frames of a stretch have no velocity, and are not kept.
    """
    count = np.diff(members.bounds)
    mean = np.zeros((len(clock), 2))
    mean[count > 0] = np.add.reduceat(members.place[:, :2], members.bounds[:-1][count > 0])
    mean /= np.maximum(count, 1)[:, None]
    follows = usable & np.r_[False, usable[:-1]] & (members.stayed > 0)
    driver = None
    if drivers is not None:
        driver, same = _nearest(drivers, mean)
        follows &= same
    steps = members.moved / np.maximum(members.stayed, 1)[:, None]
    changed = (members.stayed != count) | (members.stayed != np.roll(count, 1))
    offset = np.zeros_like(mean)
    _ease(
        (mean - np.roll(mean, 1, axis=0) - steps[:, :2]) * changed[:, None], follows, count, offset
    )

    stretch = np.cumsum(~follows) - 1
    kept, earlier = _look_back(clock, follows, stretch, span)
    travelled = np.cumsum(steps, axis=0)
    velocity = (travelled[kept] - travelled[earlier]) / (clock[kept] - clock[earlier])[:, None]
    velocity, climb = velocity[:, :2].copy(), velocity[:, 2:].sum(axis=1)
    centre, stretch = (mean + offset)[kept], np.unique(stretch[kept], return_inverse=True)[1]
    driver = None if driver is None else driver[kept]
    facing = _angles(velocity if driver is None else centre - driver, stretch)
    bounds = np.column_stack([members.bounds[kept], members.bounds[kept + 1]])
    return Trajectory(stretch, clock[kept], centre, velocity, climb, facing, driver, bounds)


def _nearest(drivers: Placed, mean: Floats) -> tuple[Floats, Bools]:
    """The driver nearest the group at each tick, and whether it was followed from the last."""
    count = np.diff(drivers.bounds)
    rows = drivers.bounds[:-1][count > 0]
    if count.max() > 1:
        tick = np.repeat(np.arange(len(count)), count)
        rows = np.lexsort((np.hypot(*(drivers.place - mean[tick]).T), tick))[rows]
    place, who = np.zeros_like(mean), np.full(len(count), -1)
    place[count > 0], who[count > 0] = drivers.place[rows], drivers.who[rows]
    return place, (who == np.roll(who, 1)) & (drivers.stayed > 0)


def _look_back(clock: Floats, follows: Bools, stretch: Ints, span: float) -> tuple[Ints, Ints]:
    """The ticks far enough into their stretch, and for each the earlier one nearest `span` ago."""
    ticks = np.flatnonzero(follows)
    # The nudge settles a span of exactly so many steps and a half, whatever the rounding.
    wanted = clock[ticks] - span * (1 - 1e-4)
    earlier = np.minimum(np.searchsorted((clock[:-1] + clock[1:]) / 2, wanted), ticks - 1)
    start = np.flatnonzero(~follows)[stretch[ticks]]
    ready = wanted >= clock[start] - (clock[start + 1] - clock[start]) / 2
    return ticks[ready], np.maximum(earlier, start)[ready]


def _angles(direction: Floats, stretch: Ints) -> Floats:
    """Where there is no direction, as at a standstill, the last one of the stretch holds."""
    known = direction.any(axis=1) | (np.diff(stretch, prepend=-1) != 0)
    last = np.maximum.accumulate(np.where(known, np.arange(len(known)), 0))
    angles: Floats = np.arctan2(direction[last, 1], direction[last, 0])
    return angles


@linear_kernel
def _ease(jumps: Floats, follows: Bools, count: Ints, offset: Floats) -> None:
    """Cancel each jump of the mean that a change of members causes, then let it in gradually.

    Each stretch is worked outwards from its fullest frame, where the mean is truest.
    """
    fading, start = 1 - 1 / _EASING_FRAMES, 0
    while start < len(count):
        fullest, end = start, start + 1
        while end < len(count) and follows[end]:
            if count[end] > count[fullest]:
                fullest = end
            end += 1
        for axis in range(2):
            for tick in range(fullest + 1, end):
                offset[tick, axis] = fading * offset[tick - 1, axis] - jumps[tick, axis]
            for tick in range(fullest, start, -1):
                offset[tick - 1, axis] = fading * offset[tick, axis] + jumps[tick, axis]
        start = end
