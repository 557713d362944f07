"""The course of the group through one run: its centre, velocity and facing."""

from dataclasses import dataclass

import numpy as np

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.numerics.kernels import kernel
from praxigram.shapes.tracking.sampling import Placed

VELOCITY_SECONDS = 0.2

# When a member comes or goes, the centre takes about this many frames to reach the new mean.
_EASING_FRAMES = 50

FEW_MEMBERS = "too few of the group are in view"
NO_DRIVER = "the driver is not in view"


@dataclass(frozen=True)
class Course:
    """The usable frames of one run. `bounds` (n, 2) says which of the placed members each has."""

    stretch: Ints
    time: Floats
    centre: Floats
    velocity: Floats
    facing: Floats
    driver: Floats | None
    bounds: Ints


def unusable(members: Placed, drivers: Placed | None) -> dict[str, Bools]:
    """Each reason to leave a frame out, with the ticks that it applies to."""
    count = np.diff(members.bounds)
    usual = np.median(count[count > 0]) if count.any() else 0
    few = count < max(2, usual / 2)
    if drivers is None:
        return {FEW_MEMBERS: few}
    return {FEW_MEMBERS: few, NO_DRIVER: ~few & (np.diff(drivers.bounds) == 0)}


def follow(
    clock: Floats, members: Placed, drivers: Placed | None, usable: Bools, span: float
) -> Course:
    """Follow the group over the usable ticks, taking its velocity over about `span`.

    Only members seen at both ends of a step count towards it, so one that drops out or returns
    does not move the group. The first frames of a stretch have no velocity, and are not kept.
    """
    count = np.diff(members.bounds)
    mean = np.zeros((len(clock), 2))
    mean[count > 0] = np.add.reduceat(members.place, members.bounds[:-1][count > 0])
    mean /= np.maximum(count, 1)[:, None]
    follows = usable & np.r_[False, usable[:-1]] & (members.stayed > 0)
    driver = None
    if drivers is not None:
        driver, same = _nearest(drivers, mean)
        follows &= same
    steps = members.moved / np.maximum(members.stayed, 1)[:, None]
    changed = (members.stayed != count) | (members.stayed != np.roll(count, 1))
    offset = np.zeros_like(mean)
    _ease((mean - np.roll(mean, 1, axis=0) - steps) * changed[:, None], follows, count, offset)

    stretch = np.cumsum(~follows) - 1
    kept, earlier = _look_back(clock, follows, stretch, span)
    travelled = np.cumsum(steps, axis=0)
    velocity = (travelled[kept] - travelled[earlier]) / (clock[kept] - clock[earlier])[:, None]
    centre, stretch = (mean + offset)[kept], np.unique(stretch[kept], return_inverse=True)[1]
    driver = None if driver is None else driver[kept]
    facing = _angles(velocity if driver is None else centre - driver, stretch)
    bounds = np.column_stack([members.bounds[kept], members.bounds[kept + 1]])
    return Course(stretch, clock[kept], centre, velocity, facing, driver, bounds)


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


@kernel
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
