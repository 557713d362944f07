"""Fixations, saccades, pursuit and blinks in one recording.

Saccades are peaks of speed above a threshold that follows the noise (Engbert and Kliegl 2003;
Nyström and Holmqvist 2010). What lies between them is pursuit if it travels far in a consistent
direction (Larsson et al. 2015). docs/methods/gaze.md says which recordings each constant was
chosen on. Time and memory grow with the number of samples.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from praxigram.numerics.kernels import linear_kernel, subkernel
from praxigram.numerics.sampling import usual_step
from praxigram.stats.arrays import Floats, Ints

KINDS = ("fixation", "saccade", "pursuit", "blink")
FIXATION, SACCADE, PURSUIT, BLINK, _UNCLASSIFIED, _BESIDE_GAP = range(6)
_Labels = NDArray[np.int8]

# All are in degrees and seconds. These come from the literature.
MAX_FILLED_GAP = 0.075  # Tobii's I-VT filter (Olsen 2012), as is the next.
_PEAK_SPEED = 30.0
_PEAK_NOISE = 6.0  # Times the median speed, and half that at a saccade's edge. Nyström and
_MIN_FIXATION = 0.04  # Holmqvist have these multiples, of the standard deviation, and this time.
_MAX_TURN = np.pi / 4  # Larsson et al.
MAX_BLINK = 0.5  # A longer closure counts as a microsleep.
_MAX_BLINK_RATE = 1.0  # Several times what people blink at.
# These round values were chosen on seven of the thirteen people in Lund 2013.
_WINDOW = 0.006
_MAX_THRESHOLD = 100.0
_EDGE_PEAK = 0.05
_MIN_AMPLITUDE = 0.3
_OSCILLATION = 0.03
# These were set by reasoning, and never varied.
_COARSE_NOISE, _COARSE = 4.0, 0.015  # Over longer spans, noise has fewer chances to peak.
_MIN_STEP = 0.4  # From one sample to the next, so that slow trackers see a saccade of 1 degree.
_MAX_WINDOW = 0.05  # Half of a short fixation.
_BLOCK, _PROBES = 0.1, 11  # Medians span two blocks, of which a saccade fills less than half.
_FASTEST_PURSUIT = 100.0
_BEND = 1.0  # More than a fixation drifts by.
_CLEAR_TREND = 4.0  # Standard errors, with noise taken as independent after 20 ms.
_INDEPENDENT = 0.02

RESOLVED = 2.0
"""The size, in degrees, of a saccade that every usable recording shows."""


@dataclass(frozen=True)
class Events:
    """A recording's events in order of time, each with its place in `KINDS`.

    Attributes
    ----------
    resolution
        The smallest saccade, in degrees, that stands out from the recording's noise.
    """

    kind: Ints
    start: Floats
    end: Floats
    resolution: float = np.nan


class PursuitRule(NamedTuple):
    """What makes slow movement pursuit. The defaults were picked from a grid on Lund 2013.

    Attributes
    ----------
    speed, extent
        It is faster than this, and travels further than this in all.
    chain_speed
        Above this speed, the travel adds up across saccades.
    piece
        The longest time that one straight line is fitted to.
    settling
        The time after a saccade that is left out of the fit.
    resolution
        The coarsest at which pursuit is looked for, since a missed saccade resembles it.
    """

    speed: float = 1.0
    extent: float = 1.25
    chain_speed: float = 2.0
    piece: float = 2.0
    settling: float = 0.02
    resolution: float = 4.0


PURSUIT_RULE = PursuitRule()


class _Limits(NamedTuple):
    block: int
    smear: int
    peak_speed: float
    peak_noise: float


def detect_events(
    time: Floats, x: Floats, y: Floats, *, pursuit: PursuitRule | None = PURSUIT_RULE
) -> Events:
    """Find the events in gaze that is given in degrees, at strictly rising times in seconds.

    Lost samples are simply absent. Events meet halfway between samples. The oscillation that
    follows a saccade belongs to no event.

    Parameters
    ----------
    pursuit
        None if slow movement may be the head's, which then counts as fixation.

    Examples
    --------
    >>> time = np.arange(100) / 100
    >>> events = detect_events(time, np.where(time < 0.5, 0.0, 8.0), np.zeros(100))
    >>> [KINDS[kind] for kind in events.kind], events.end.round(3).tolist()
    (['fixation', 'saccade', 'fixation'], [0.495, 0.505, 0.995])
    """
    if len(time) < 3:
        return Events(np.empty(0, np.int64), np.empty(0), np.empty(0))
    time, x, y = (np.require(one, np.float64, ["C", "W"]) for one in (time, x, y))
    step = usual_step(time)
    bounds = stretches(time, step)
    moves, resolution = _find_saccades(time, x, y, bounds, step)
    labels = np.full(len(time), FIXATION, np.int8)
    _mark_saccades(time, x, y, moves, bounds, step, labels)
    if pursuit and resolution <= pursuit.resolution:
        _mark_pursuit(time, x, y, _parts(labels, bounds), pursuit, max(_BEND, resolution), labels)
    return Events(*_events(time, labels, bounds, step), resolution)


def stretches(time: Floats, step: float) -> Ints:
    """The first sample of each stretch without a gap, and then the number of samples."""
    gaps = np.flatnonzero(np.diff(time) > MAX_FILLED_GAP + step)
    return np.concatenate([[0], gaps + 1, [len(time)]])


def _find_saccades(
    time: Floats, x: Floats, y: Floats, bounds: Ints, step: float
) -> tuple[Ints, float]:
    """The rows of `_saccades` and the resolution, with no more smoothing than the noise needs."""
    window = finest = max(round(_WINDOW / step), 1)
    block = max(round(_BLOCK / step), 1)
    velocity, noise = np.empty((2, len(time))), np.empty(-(-len(time) // block))
    while True:
        _velocity(time, x, y, bounds, window, step, velocity)
        _detrend(velocity, block, max(block // 5, window), noise)
        usual = float(np.partition(noise, len(noise) // 2)[len(noise) // 2])
        span = window * step
        multiple = _PEAK_NOISE if span < _COARSE else _COARSE_NOISE
        fine = multiple * usual <= min(_MAX_THRESHOLD, RESOLVED / 2 / span)
        if fine or 2 * span > _MAX_WINDOW:
            break
        window *= 2
    limits = _Limits(block, (window - finest) // 2, min(_PEAK_SPEED, _MIN_STEP / span), multiple)
    moves = np.empty((len(time), 3), np.int64)
    found = _saccades(time, x, y, velocity, bounds, np.maximum(noise, usual), limits, moves)
    # The smallest saccades take some 20 ms, which adds to the span of the smoothing.
    return moves[:found], max(limits.peak_speed, multiple * usual) * (span + 0.01)


@linear_kernel
def _velocity(
    time: Floats, x: Floats, y: Floats, bounds: Ints, window: int, step: float, out: Floats
) -> None:
    """From each sample to the next: the mean of `window` samples after, less that before."""
    for stretch in range(len(bounds) - 1):
        first, last = bounds[stretch], bounds[stretch + 1] - 1
        dt = dx = dy = 0.0
        for lag in range(1, window):
            ahead = min(first + lag, last)
            dt += time[ahead] - time[first]
            dx += x[ahead] - x[first]
            dy += y[ahead] - y[first]
        least = 0.75 * window * window * step
        for i in range(first, last):
            ahead, behind = min(i + window, last), max(i - window, first)
            dt += (time[ahead] - time[i]) - (time[i] - time[behind])
            dx += (x[ahead] - x[i]) - (x[i] - x[behind])
            dy += (y[ahead] - y[i]) - (y[i] - y[behind])
            per = 1 / max(dt, least)
            out[0, i], out[1, i] = dx * per, dy * per
        out[0, last] = out[1, last] = 0.0


@subkernel
def _median(values: Floats, count: int) -> float:
    """The middle of the first few values, found by rank, which needs no branch."""
    middle = -np.inf
    for i in range(count):
        below = 0
        for j in range(count):
            below += values[j] < values[i]
        middle = max(middle, values[i] if below <= count // 2 else -np.inf)
    return float(middle)


@linear_kernel
def _detrend(velocity: Floats, block: int, stride: int, noise: Floats) -> None:
    """Take the local median off each block's velocity, and note the median speed that is left."""
    size = velocity.shape[1]
    across, up = np.empty(_PROBES), np.empty(_PROBES)
    trend, own = np.empty((2, len(noise))), np.empty(len(noise))
    for at in range(len(noise)):
        first = at * block + block // 2 - _PROBES // 2 * stride
        first = max(min(first, size - 1 - (_PROBES - 1) * stride), 0)
        count = min(_PROBES, (size - 1 - first) // stride + 1)
        for k in range(count):
            across[k], up[k] = velocity[0, first + k * stride], velocity[1, first + k * stride]
        trend[0, at], trend[1, at] = _median(across, count), _median(up, count)
        for k in range(count):
            across[k] = (across[k] - trend[0, at]) ** 2 + (up[k] - trend[1, at]) ** 2
        own[at] = np.sqrt(_median(across, count))
    for at in range(len(noise)):
        near = own[max(at - 2, 0) : at + 3]
        noise[at] = _median(near, len(near))
        for i in range(at * block, min((at + 1) * block, size)):
            velocity[0, i] -= trend[0, at]
            velocity[1, i] -= trend[1, at]


@subkernel
def _square(velocity: Floats, i: int) -> float:
    return float(velocity[0, i] * velocity[0, i] + velocity[1, i] * velocity[1, i])


@subkernel
def _edge(velocity: Floats, peak: int, way: int, stop: int, least: float) -> int:
    """The last step, going one `way` from the peak, that still moves fast in its direction."""
    least *= np.sqrt(_square(velocity, peak))
    across, up, i = velocity[0, peak], velocity[1, peak], peak
    while i != stop and velocity[0, i + way] * across + velocity[1, i + way] * up > least:
        i += way
    return i


@linear_kernel
def _saccades(
    time: Floats,
    x: Floats,
    y: Floats,
    velocity: Floats,
    bounds: Ints,
    noise: Floats,
    limits: _Limits,
    out: Ints,
) -> int:
    """Fill rows of: first sample, last sample, and the sample at which the eye has settled."""
    found, block = 0, limits.block
    for stretch in range(len(bounds) - 1):
        i = free = bounds[stretch]
        last = bounds[stretch + 1] - 1
        while i < last:
            local = noise[i // block]
            high = max(limits.peak_speed, limits.peak_noise * local) ** 2
            stop = min((i // block + 1) * block, last)
            while i < stop and _square(velocity, i) <= high:
                i += 1
            if i == stop:
                continue
            low = max(limits.peak_speed / 2, limits.peak_noise / 2 * local)
            peak = i
            for j in range(i, _edge(velocity, i, 1, last - 1, low) + 1):
                peak = j if _square(velocity, j) > _square(velocity, peak) else peak
            least = max(low, _EDGE_PEAK * np.sqrt(_square(velocity, peak)))
            start = _edge(velocity, peak, -1, free, least)
            end = _edge(velocity, peak, 1, last - 1, least) + 1
            i = end
            # At a stretch's ends, too few samples are averaged to quiet the noise.
            inside = bounds[stretch] + limits.smear <= peak < last - limits.smear
            if not inside or np.hypot(x[end] - x[start], y[end] - y[start]) < _MIN_AMPLITUDE:
                continue
            settled, j = end, end
            while j < last and time[j + 1] - time[end] <= _OSCILLATION:
                settled = j + 1 if _square(velocity, j) > low * low else settled
                j += 1
            start, end = min(start + limits.smear, peak), max(end - limits.smear, peak + 1)
            out[found, 0], out[found, 1] = start, end
            out[found, 2] = max(settled - limits.smear, end)
            found += 1
            i = free = settled
    return found


@linear_kernel
def _mark_saccades(
    time: Floats, x: Floats, y: Floats, moves: Ints, bounds: Ints, step: float, labels: _Labels
) -> None:
    """Judge together the fast movements that have no fixation between them.

    Beside a gap they are the eyelid's. If they end where they began, they are a blink or a spike.
    """
    at = stretch = 0
    while at < len(moves):
        start, stop = moves[at, 0], at + 1
        while bounds[stretch + 1] <= start:
            stretch += 1
        first, last = bounds[stretch], bounds[stretch + 1] - 1
        while stop < len(moves) and moves[stop, 0] < last:
            if time[moves[stop, 0]] - time[moves[stop - 1, 2]] + step > 1.25 * _MIN_FIXATION:
                break
            stop += 1
        end = moves[stop - 1, 2]
        farthest = hole = 0.0
        for i in range(start + 1, end + 1):
            farthest = max(farthest, (x[i] - x[start]) ** 2 + (y[i] - y[start]) ** 2)
            hole = max(hole, time[i] - time[i - 1] - step)
        if first > 0 and time[start] - time[first] < _MIN_FIXATION:
            labels[first : end + 1] = _BESIDE_GAP
        elif last < len(time) - 1 and time[last] - time[end] < _MIN_FIXATION:
            labels[start + 1 : last + 1] = _BESIDE_GAP
        elif np.hypot(x[end] - x[start], y[end] - y[start]) > np.sqrt(farthest) / 3:
            for move in moves[at:stop]:
                labels[move[0] + 1 : move[1] + 1] = SACCADE
                labels[move[1] + 1 : move[2] + 1] = _UNCLASSIFIED
        elif farthest > RESOLVED**2:
            labels[start + 1 : end] = BLINK if hole > max(step, _INDEPENDENT) else _UNCLASSIFIED
        at = stop


def _parts(labels: _Labels, bounds: Ints) -> Ints:
    """Like `stretches`, with a further cut wherever the label changes."""
    cut = np.ones(len(labels) + 1, np.bool_)
    np.not_equal(labels[1:], labels[:-1], out=cut[1:-1])
    cut[bounds] = True
    return np.flatnonzero(cut)


@subkernel
def _drift(time: Floats, x: Floats, y: Floats, first: int, stop: int) -> tuple[float, float]:
    """The slope of a line through some samples, or zeros if it is not clearly that of pursuit."""
    if stop - first < 3:
        return 0.0, 0.0
    t = tt = u = tu = v = tv = squares = 0.0
    for i in range(first, stop):
        dt, du, dv = time[i] - time[first], x[i] - x[first], y[i] - y[first]
        t, u, v = t + dt, u + du, v + dv
        tt, tu, tv = tt + dt * dt, tu + dt * du, tv + dt * dv
        squares += du * du + dv * dv
    count = stop - first
    spread = tt - t * t / count
    across, up = (tu - t * u / count) / spread, (tv - t * v / count) / spread
    speed = np.hypot(across, up)
    explained = speed * speed * spread
    left = squares - (u * u + v * v) / count - explained
    freedom = 2 * (min(count, (time[stop - 1] - time[first]) / _INDEPENDENT + 1) - 2)
    clear = explained * freedom > _CLEAR_TREND**2 * left and freedom > 0
    return (across, up) if clear and speed < _FASTEST_PURSUIT else (0.0, 0.0)


@subkernel
def _straight(time: Floats, x: Floats, y: Floats, first: int, stop: int, bend: float) -> int:
    """Cut some samples short where they stray most from a steady course (Douglas and Peucker)."""
    while True:
        last, worst, cut = stop - 1, bend * bend, stop
        span = time[last] - time[first]
        across, up = (x[last] - x[first]) / span, (y[last] - y[first]) / span
        for i in range(first + 1, last, (stop - first) // 50 + 1):
            dt = time[i] - time[first]
            off = (x[i] - x[first] - across * dt) ** 2 + (y[i] - y[first] - up * dt) ** 2
            if off > worst and _BLOCK < dt < span - _BLOCK:
                worst, cut = off, i
        if cut == stop:
            return stop
        stop = cut


@linear_kernel
def _mark_pursuit(
    time: Floats, x: Floats, y: Floats, parts: Ints, rule: PursuitRule, bend: float, labels: _Labels
) -> None:
    """Chain the drifting pieces, across saccades if they keep their direction."""
    travelled = across = up = 0.0
    unmarked = latest = 0
    for part in range(len(parts) - 1):
        begin, end = parts[part], parts[part + 1]
        if labels[begin] != FIXATION or time[end - 1] - time[begin] < _MIN_FIXATION:
            continue
        first = steady = begin
        while steady < end - 1 and time[steady] - time[begin] < rule.settling:
            steady += 1
        while first < end:
            pieces = int((time[end - 1] - time[steady]) / rule.piece) + 1
            stop = _straight(time, x, y, steady, steady + max((end - steady) // pieces, 1), bend)
            u, v = _drift(time, x, y, steady, stop)
            speed = np.hypot(u, v) if np.hypot(u, v) > rule.speed else 0.0
            before = np.hypot(across, up)
            follows = u * across + v * up > np.cos(_MAX_TURN) * speed * before
            follows &= min(speed, before) > rule.chain_speed
            follows &= time[first] - time[latest] < MAX_BLINK
            if not speed or not (follows or first > begin):
                travelled, unmarked = 0.0, first if speed else stop
            travelled += speed * (time[stop - 1] - time[steady])
            if travelled > rule.extent:
                for i in range(unmarked, stop):
                    labels[i] = PURSUIT if labels[i] == FIXATION else labels[i]
                unmarked = stop
            across, up, latest = u, v, stop - 1
            first = steady = stop


def _events(
    time: Floats, labels: _Labels, bounds: Ints, step: float
) -> tuple[Ints, Floats, Floats]:
    """The kinds, starts and ends. A short gap is a blink, unless gaps come too often to be that."""
    parts = _parts(labels, bounds)
    first, last = parts[:-1], parts[1:] - 1
    kind = labels[first].astype(np.int64)
    start, end = time[first], time[last] + step / 2
    start[1:] = end[:-1] = (time[last[:-1]] + start[1:]) / 2
    after = np.searchsorted(first, bounds[1:-1])
    before = after - 1
    end[before], start[after] = time[last[before]] + step / 2, time[first[after]] - step / 2
    brief = ((kind == FIXATION) | (kind == PURSUIT)) & (end - start < _MIN_FIXATION)
    kept = (kind <= BLINK) & ~brief
    if not len(after):
        return kind[kept], start[kept], end[kept]
    gaps = start[after] - end[before]
    blink = gaps <= MAX_BLINK
    blink &= len(gaps) <= 3 + _MAX_BLINK_RATE * (time[-1] - time[0] - gaps.sum())
    closes = np.where(kind[before] == _BESIDE_GAP, start[before], end[before])[blink]
    opens = np.where(kind[after] == _BESIDE_GAP, end[after], start[after])[blink]
    closes[1:] = np.maximum(closes[1:], opens[:-1])
    kind, start, end = (
        np.append(own[kept], more)
        for own, more in ((kind, np.full(len(opens), BLINK)), (start, closes), (end, opens))
    )
    order = np.argsort(start, kind="stable")
    return kind[order], start[order], end[order]
