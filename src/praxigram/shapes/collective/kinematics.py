"""Each individual's speed, heading and nearest neighbour, and the order parameters of the group."""

import math
from dataclasses import dataclass

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.kernels import counted_kernel, linear_kernel
from praxigram.shapes.tracking.outline import sort_points
from praxigram.shapes.tracking.trajectory import Placed

# Nearer to the centre than this share of the group's radius, a member has no direction from it.
_AT_CENTRE = 1e-6


@dataclass(frozen=True)
class Movement:
    """How each of the n places of a `Placed` was reached. Without heights, z is 0.

    Attributes
    ----------
    speed
        (n,): NaN at the start of a piece of track.
    heading
        (n, 3): the unit velocity, or zero where there is no movement.
    midpoint
        (n, 3): the place half way along that movement, which is where the heading holds.
    """

    speed: Floats
    heading: Floats
    midpoint: Floats


@dataclass(frozen=True)
class Order:
    """The group at each tick. A measure is NaN if too few members have a value.

    Attributes
    ----------
    headings, moving
        (ticks, 3) and (ticks,): the sum of the members' headings, and how many have one.
    """

    polarisation: Floats
    rotation: Floats
    member_speed: Floats
    headings: Floats
    moving: Ints


def find_movement(clock: Floats, placed: Placed, lag: int) -> Movement:
    """Take backward differences over `lag` ticks, or as many as a piece of track has so far."""
    count = len(placed.who)
    found = Movement(np.full(count, np.nan), np.zeros((count, 3)), np.zeros((count, 3)))
    arrays = found.speed, found.heading, found.midpoint
    _differences(clock, placed.place, placed.spans, placed.slots, lag, *arrays)
    return found


def find_order(bounds: Ints, movement: Movement) -> Order:
    """Polarisation and rotation, as defined by Couzin et al. (2002, J. theor. Biol. 218:1)."""
    ticks = len(bounds) - 1
    values = np.full((3, ticks), np.nan)
    headings, moving = np.zeros((ticks, 3)), np.zeros(ticks, np.int64)
    _order(bounds, movement.speed, movement.heading, movement.midpoint, values, headings, moving)
    return Order(values[0], values[1], values[2], headings, moving)


def nearest_neighbours(placed: Placed) -> Floats:
    """(n,): the distance from each place to the nearest other at its tick. Infinite if alone."""
    squares = np.empty(len(placed.who))
    _sweep(placed.bounds, placed.place, np.empty((np.diff(placed.bounds).max(), 2)), squares)
    return np.sqrt(squares, out=squares)


@linear_kernel
def _differences(
    clock: Floats,
    place: Floats,
    spans: Ints,
    slots: Ints,
    lag: int,
    speed: Floats,
    heading: Floats,
    midpoint: Floats,
) -> None:
    start = 0
    for piece in range(len(spans)):
        first, length = spans[piece, 0], spans[piece, 1] - spans[piece, 0]
        for age in range(1, length):
            then = max(age - lag, 0)
            slot, earlier = slots[start + age], slots[start + then]
            square = 0.0
            for axis in range(place.shape[1]):
                move = place[slot, axis] - place[earlier, axis]
                heading[slot, axis], midpoint[slot, axis] = move, place[slot, axis] - move / 2
                square += move * move
            moved = math.sqrt(square)
            speed[slot] = moved / (clock[first + age] - clock[first + then])
            for axis in range(3):
                heading[slot, axis] = heading[slot, axis] / moved if moved > 0 else 0.0
        start += length


@linear_kernel
def _order(
    bounds: Ints,
    speed: Floats,
    heading: Floats,
    midpoint: Floats,
    values: Floats,
    headings: Floats,
    moving: Ints,
) -> None:
    for tick in range(len(moving)):
        known, total, x, y, z = 0, 0.0, 0.0, 0.0, 0.0
        for i in range(bounds[tick], bounds[tick + 1]):
            if speed[i] >= 0:
                known, total = known + 1, total + speed[i]
                x, y, z = x + midpoint[i, 0], y + midpoint[i, 1], z + midpoint[i, 2]
            if speed[i] > 0:
                moving[tick] += 1
                for axis in range(3):
                    headings[tick, axis] += heading[i, axis]
        if known:
            values[2, tick] = total / known
        if moving[tick] < 2:
            continue
        x, y, z, spread = x / known, y / known, z / known, 0.0
        for i in range(bounds[tick], bounds[tick + 1]):
            if speed[i] >= 0:
                rx, ry, rz = midpoint[i, 0] - x, midpoint[i, 1] - y, midpoint[i, 2] - z
                spread += math.sqrt(rx * rx + ry * ry + rz * rz) / known
        mx = my = mz = 0.0
        for i in range(bounds[tick], bounds[tick + 1]):
            rx, ry, rz = midpoint[i, 0] - x, midpoint[i, 1] - y, midpoint[i, 2] - z
            radius = math.sqrt(rx * rx + ry * ry + rz * rz)
            if speed[i] > 0 and radius > _AT_CENTRE * spread:
                mx += (ry * heading[i, 2] - rz * heading[i, 1]) / radius
                my += (rz * heading[i, 0] - rx * heading[i, 2]) / radius
                mz += (rx * heading[i, 1] - ry * heading[i, 0]) / radius
        x, y, z = headings[tick, 0], headings[tick, 1], headings[tick, 2]
        values[0, tick] = min(math.sqrt(x * x + y * y + z * z) / moving[tick], 1.0)
        values[1, tick] = min(math.sqrt(mx * mx + my * my + mz * mz) / moving[tick], 1.0)


@counted_kernel(lambda bounds, *_: int(3 * (np.diff(bounds) ** 2).sum()))
def _sweep(bounds: Ints, place: Floats, ranked: Floats, squares: Floats) -> None:
    """Sort each tick along its widest axis, and look each way until that axis alone is too far."""
    for tick in range(len(bounds) - 1):
        first, count = bounds[tick], bounds[tick + 1] - bounds[tick]
        widest, width = 0, 0.0
        for axis in range(place.shape[1]):
            low, high = np.inf, -np.inf
            for i in range(first, first + count):
                low, high = min(low, place[i, axis]), max(high, place[i, axis])
            if high - low > width:
                widest, width = axis, high - low
        for rank in range(count):
            ranked[rank, 0], ranked[rank, 1] = place[first + rank, widest], first + rank
        sort_points(ranked, count)
        for rank in range(count):
            i, best = int(ranked[rank, 1]), np.inf
            for way in (-1, 1):
                other = rank + way
                while 0 <= other < count:
                    apart = ranked[other, 0] - ranked[rank, 0]
                    if apart * apart >= best:
                        break
                    j, square = int(ranked[other, 1]), 0.0
                    for axis in range(place.shape[1]):
                        apart = place[j, axis] - place[i, axis]
                        square += apart * apart
                    best, other = min(best, square), other + way
            squares[i] = best
