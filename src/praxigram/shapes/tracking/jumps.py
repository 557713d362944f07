"""Steps that an individual cannot have made: wild fixes, and jumps such as a swap of identities.

Nothing is known of the species or the unit, so a step is judged by the others of its run. Wild
fixes are found by a Hampel filter, applied only beside such a step.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.shapes.tracking.trajectory import BRIDGED_STEPS, Samples
from praxigram.stats.arrays import lengths

FOUND = {"row": pl.Int64, "time": pl.Float64, "reason": pl.String, "distance": pl.Float64}

# A step is suspect at this many times the speed that 80% of steps stay under. That quantile stands
# wild fixes up to a tenth of all. The factor was set on simulated walks with heavy-tailed steps.
_TOO_FAST, _USUAL = 15, 0.8
_HALF_WINDOW = 5
# A single long step may be a flight between two fixes, so it must also dwarf nearly all others.
_BEYOND_FASTEST, _FASTEST = 5, 0.98
# m/s. Few animals sustain more, so a slower step is never a jump where the unit is known.
_FLIGHT_SPEED = 30
# m/s. Nor is a slower trip there and back wild, unless it leaves the group far behind.
# Oystercatchers with a fix every five minutes made such trips at up to 6 m/s.
_TRIP_SPEED = 10
# In radii of the group, at a moment for which this many of its fixes stand.
_FAR_FROM_GROUP, _GROUP_FIXES = 10, 60


def without_jumps(samples: Samples, *, in_metres: bool) -> tuple[Samples, pl.DataFrame | None]:
    """Make gaps of the wild fixes, and break each track where it jumps and does not come back.

    Parameters
    ----------
    in_metres
        Whether lengths are known to be metres, and times seconds.

    Returns
    -------
    The samples, and the columns `FOUND` for any wild fixes and jumps. The distance is that of a fix
    from its track, or the length of a jump.
    """
    at = samples.located()
    seen, step = samples.take(at), samples.step()
    speed = _speeds(seen, step)
    limit = _TOO_FAST * _usual_speed(seen)
    if not (speed > limit).any():
        return samples, None
    spikes, track = _spikes(seen, speed, step, limit)
    centre, reach = _group_at(seen, spikes)
    offsets, apart = (lengths(seen.place[spikes] - one) for one in (track, centre))
    # A fix that is with the group is right, even if those around it are not.
    wild = (apart > reach) | (lengths(track - centre) <= reach)
    if in_metres:
        wild &= (apart > reach) | (offsets > _TRIP_SPEED * step)
    spikes, offsets = spikes[wild], offsets[wild]
    found = [_found(seen, spikes, "wild_fix", offsets)]
    place, breaks = samples.place.copy(), np.zeros(len(samples.time), np.bool_)
    place[at[spikes]] = np.nan

    at = np.delete(at, spikes)
    seen = samples.take(at)
    jumps = _jumps(_speeds(seen, step), max(limit, _FLIGHT_SPEED * in_metres))
    strays, offsets, explained = _strays(seen, jumps)
    place[at[strays]] = np.nan
    jumps = jumps[~explained]
    breaks[at[jumps]] = True
    found += [
        _found(seen, strays, "wild_fix", offsets),
        _found(seen, jumps, "jump", lengths(seen.place[jumps] - seen.place[jumps - 1])),
    ]
    return replace(samples, place=place, breaks=breaks), pl.concat(found)


def _found(seen: Samples, at: Ints, reason: str, distance: Floats) -> pl.DataFrame:
    return pl.DataFrame(
        [seen.row[at], seen.time[at], [reason] * len(at), distance], FOUND, orient="col"
    )


def _speeds(seen: Samples, step: float) -> Floats:
    """The speed at which each fix was reached, and NaN for an individual's first.

    No step counts as briefer than usual, since that would magnify the noise of two close fixes.
    """
    speed = np.full(len(seen.time), np.nan)
    np.divide(
        lengths(np.diff(seen.place, axis=0)),
        np.maximum(np.diff(seen.time), step),
        out=speed[1:],
        where=seen.who[1:] == seen.who[:-1],
    )
    return speed


def _usual_speed(seen: Samples) -> float:
    """Where most steps are of no length, as when a vehicle is parked, the others give the scale."""
    speed = _speeds(seen, 0)
    known = speed[~np.isnan(speed)]
    moves = known[known > 0]
    # A few moves in a group that is otherwise still may be the very faults that are sought.
    if 100 * len(moves) <= len(known):
        return 0.0
    usual = np.quantile(known, _USUAL)
    return float(max(usual, np.median(moves)) if 2 * len(moves) < len(known) else usual)


def _windows(who: Ints, at: Ints) -> Ints:
    """The fixes around each of some, moved or stretched to lie within its individual's track."""
    first, end = (np.searchsorted(who, who[at], side) for side in ("left", "right"))
    width = 2 * _HALF_WINDOW + 1
    start = np.maximum(np.minimum(at - _HALF_WINDOW, end - width), first)
    count = np.minimum(end - start, width)
    return np.asarray(start[:, None] + np.arange(width) * count[:, None] // width)


def _spikes(seen: Samples, speed: Floats, step: float, limit: float) -> tuple[Ints, Floats]:
    """The fixes of brief excursions, and the running median of the track at each."""
    fast = np.flatnonzero(speed > limit)
    # One that runs while the others rest is judged by the slower quarter of its own steps.
    pace = np.sort(speed[_windows(seen.who, fast)], axis=1)[:, _HALF_WINDOW // 2 + 1]
    sudden = np.zeros(len(speed) + 1, np.bool_)
    sudden[fast[speed[fast] > _TOO_FAST * pace]] = True
    after_gap = np.diff(seen.time, prepend=-np.inf) > (BRIDGED_STEPS + 0.5) * step
    bounds = np.flatnonzero(np.r_[np.isnan(speed) | after_gap, True] | sudden)
    sizes = np.diff(bounds)
    brief = (sizes <= _HALF_WINDOW) & (sudden[bounds[:-1]] | sudden[bounds[1:]])
    at = np.flatnonzero(np.repeat(brief, sizes))
    # A running median follows a dash from one place to another, and not one there and back.
    track = np.median(seen.place[_windows(seen.who, at)], axis=1)
    offsets = lengths(seen.place[at] - track)
    edges = np.where(sudden, np.r_[speed, np.nan], np.nan)[bounds]
    jump = np.fmin(edges[:-1], edges[1:])
    wild = offsets > np.maximum(limit, np.repeat(jump[brief], sizes[brief]) / 2) * step
    return at[wild], track[wild]


def _jumps(speed: Floats, limit: float) -> Ints:
    """The fixes that were reached by one step far longer than those before and after it."""
    fast = np.flatnonzero(speed > limit)
    if not len(fast):
        return fast
    fastest = np.nanquantile(speed, _FASTEST, method="lower")
    beside = np.fmax(speed[fast - 1], np.r_[speed, np.nan][fast + 1])
    return np.compress(speed[fast] > _BEYOND_FASTEST * np.fmax(fastest, beside), fast)


def _strays(seen: Samples, jumps: Ints) -> tuple[Ints, Floats, Bools]:
    """The fixes of stretches that a jump took far from the group, and how far it took them.

    Also gives which of the jumps lead to such a stretch, or from one.
    """
    # Each end is set against the group on its own side of the jump, which all may have made.
    (earlier, reach), (later, _) = _group_at(seen, jumps - 1, before=True), _group_at(seen, jumps)
    before, after = lengths(seen.place[jumps - 1] - earlier), lengths(seen.place[jumps] - later)
    far = np.maximum(before, after)
    explained = far > np.maximum(reach, 2 * np.minimum(before, after))
    starts = np.union1d(np.flatnonzero(np.diff(seen.who, prepend=-1)), jumps)
    offsets = np.zeros(len(starts))
    offsets[(np.searchsorted(starts, jumps) - (before > after))[explained]] = far[explained]
    each = np.repeat(offsets, np.diff(starts, append=len(seen.who)))
    return np.flatnonzero(each), each[each > 0], explained


def _group_at(seen: Samples, at: Ints, *, before: bool = False) -> tuple[Floats, Floats]:
    """The group's median place just after some fixes, or `before`, and what is far from it.

    Nothing is far from a group of two, since either may be the one that left.
    """
    individuals = int(np.count_nonzero(np.diff(seen.who, prepend=-1)))
    if individuals < 3 or not len(at):
        return seen.place[at], np.full(len(at), np.inf)
    order = np.argsort(seen.time, kind="stable")
    width = min(3 * individuals, _GROUP_FIXES, len(order))
    start = np.searchsorted(seen.time[order], seen.time[at], "right" if before else "left")
    start -= width * before
    group = seen.place[order[np.clip(start, 0, len(order) - width)[:, None] + np.arange(width)]]
    centre = np.median(group, axis=1)
    return centre, _FAR_FROM_GROUP * np.median(lengths(group - centre[:, None]), axis=1)
