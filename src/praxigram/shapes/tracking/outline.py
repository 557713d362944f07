"""The convex hull of each frame, resampled to corresponding points."""

import math

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.kernels import counted_kernel, subkernel

# A hull thinner than this share of its length is a line, whatever rounding has made of it.
_FLAT = 1e-9


def trace_outlines(
    places: Floats, bounds: Ints, centre: Floats, facing: Floats, outline: Floats, area: Floats
) -> None:
    """Fill in `outline` (n, points, 2) and `area` (n,) for n frames.

    Frame i has the members ``places[bounds[i, 0]:bounds[i, 1]]``. Its outline is given about
    ``centre[i]``, with its x axis at the angle ``facing[i]``. It starts where that axis, drawn from
    the members' mean, leaves the hull. Members in a line give an outline that goes there and back.
    """
    most = int((bounds[:, 1] - bounds[:, 0]).max())
    scratch = np.empty((most, 2)), np.empty((2 * most, 2)), np.empty(2 * most)
    way = np.column_stack([np.cos(facing), np.sin(facing)])
    _trace(places, bounds, centre, way, outline, area, *scratch)


@counted_kernel(lambda places, bounds, *_: 10 * len(places) + 60 * len(bounds))
def _trace(
    places: Floats,
    bounds: Ints,
    centre: Floats,
    way: Floats,
    outline: Floats,
    area: Floats,
    rotated: Floats,
    hull: Floats,
    along: Floats,
) -> None:
    for frame in range(len(bounds)):
        first, count = bounds[frame, 0], bounds[frame, 1] - bounds[frame, 0]
        cos, sin = way[frame, 0], way[frame, 1]
        middle_x = middle_y = 0.0
        for i in range(count):
            x, y = places[first + i, 0] - centre[frame, 0], places[first + i, 1] - centre[frame, 1]
            rotated[i, 0], rotated[i, 1] = cos * x + sin * y, cos * y - sin * x
            middle_x += rotated[i, 0] / count
            middle_y += rotated[i, 1] / count
        sort_points(rotated, count)
        sides = _convex_hull(rotated, count, hull)
        area[frame] = _measure(hull, sides, along)
        if area[frame] > _FLAT * along[sides] * along[sides]:
            start = _crossing(hull, sides, along, middle_y)
        else:
            area[frame] = 0.0
            sides = _flatten(hull, sides, along)
            start = _length(middle_x - hull[0, 0], middle_y - hull[0, 1])
        _resample(hull, sides, along, start, outline[frame])


@subkernel
def _length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@subkernel
def sort_points(points: Floats, count: int) -> None:
    """Shell's sort by x, then y: in place, and quick for a handful as for thousands."""
    gap = count
    while gap > 1:
        gap = max(1, gap * 4 // 11)
        for i in range(gap, count):
            x, y, j = points[i, 0], points[i, 1], i
            while j >= gap and (
                points[j - gap, 0] > x or (points[j - gap, 0] == x and points[j - gap, 1] > y)
            ):
                points[j, 0], points[j, 1] = points[j - gap, 0], points[j - gap, 1]
                j -= gap
            points[j, 0], points[j, 1] = x, y


@subkernel
def _convex_hull(points: Floats, count: int, hull: Floats) -> int:
    """Andrew's monotone chain, anticlockwise and closed. Gives the number of sides."""
    size, least = 0, 2
    for visit in range(2 * count - 1):
        if visit == count:
            least = size + 1
        i = visit if visit < count else 2 * count - 2 - visit
        x, y = points[i, 0], points[i, 1]
        while size >= least:
            x0, y0 = hull[size - 2, 0], hull[size - 2, 1]
            if (hull[size - 1, 0] - x0) * (y - y0) > (hull[size - 1, 1] - y0) * (x - x0):
                break
            size -= 1
        hull[size, 0], hull[size, 1] = x, y
        size += 1
    return size - 1


@subkernel
def _measure(hull: Floats, sides: int, along: Floats) -> float:
    """Note how far along the hull each corner is, and give the area."""
    along[0] = area = 0.0
    for i in range(sides):
        x, y = hull[i + 1, 0] - hull[i, 0], hull[i + 1, 1] - hull[i, 1]
        along[i + 1] = along[i] + _length(x, y)
        area += (hull[i, 0] * y - hull[i, 1] * x) / 2
    return area


@subkernel
def _crossing(hull: Floats, sides: int, along: Floats, level: float) -> float:
    """How far along the hull it rises through y = level, which it does once, on its right."""
    for i in range(sides):
        if hull[i, 1] <= level < hull[i + 1, 1]:
            share = (level - hull[i, 1]) / (hull[i + 1, 1] - hull[i, 1])
            return float(along[i] + share * (along[i + 1] - along[i]))
    return 0.0


@subkernel
def _flatten(hull: Floats, sides: int, along: Floats) -> int:
    """Make a flat hull two sides, from its lower end to its upper one and back.

    That is the limit of a thin hull, so the points correspond as members pass through a line.
    """
    x = y = far_x = far_y = 0.0
    for _ in range(2):
        x, y, reach = far_x, far_y, -1.0
        for i in range(sides):
            distance = _length(hull[i, 0] - x, hull[i, 1] - y)
            if distance > reach:
                reach, far_x, far_y = distance, hull[i, 0], hull[i, 1]
    if far_y < y or (far_y == y and far_x < x):
        x, y, far_x, far_y = far_x, far_y, x, y
    hull[0, 0], hull[0, 1], hull[1, 0], hull[1, 1] = x, y, far_x, far_y
    hull[2, 0], hull[2, 1] = x, y
    along[1] = _length(far_x - x, far_y - y)
    along[2] = 2 * along[1]
    return 2


@subkernel
def _resample(hull: Floats, sides: int, along: Floats, start: float, outline: Floats) -> None:
    side, length = 0, along[sides]
    for point in range(len(outline)):
        reach = start + length * point / len(outline)
        if reach >= length:
            reach -= length
        if reach < along[side]:
            side = 0
        while side < sides - 1 and along[side + 1] <= reach:
            side += 1
        span = along[side + 1] - along[side]
        share = (reach - along[side]) / span if span > 0 else 0.0
        for axis in range(2):
            outline[point, axis] = (1 - share) * hull[side, axis] + share * hull[side + 1, axis]
