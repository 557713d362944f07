"""Straight-line motion against circles. Distances are kilometres."""

import math

Point = tuple[float, float]


def time_inside(
    origin: Point, velocity: Point, centre: Point, radius: float
) -> tuple[float, float] | None:
    """Find when a point in steady motion enters and leaves a circle.

    Returns
    -------
    The two times, negative if past and infinite for a point at rest inside, or None if the
    point is never inside.

    Examples
    --------
    >>> time_inside((0, 0), (2, 0), centre=(10, 3), radius=5)
    (3.0, 7.0)
    """
    x, y = centre[0] - origin[0], centre[1] - origin[1]
    speed = math.hypot(*velocity)
    if speed == 0:
        return (-math.inf, math.inf) if math.hypot(x, y) <= radius else None
    aside = (x * velocity[1] - y * velocity[0]) / speed
    if abs(aside) > radius:
        return None
    ahead = (x * velocity[0] + y * velocity[1]) / speed
    half_chord = math.sqrt(radius * radius - aside * aside)
    return (ahead - half_chord) / speed, (ahead + half_chord) / speed


def crosses(start: Point, end: Point, centre: Point, radius: float) -> bool:
    """Say whether any part of a segment lies within a circle.

    >>> crosses((0, 0), (20, 0), (10, 3), 5), crosses((0, 0), (5, 0), (10, 3), 5)
    (True, False)
    """
    inside = time_inside(start, (end[0] - start[0], end[1] - start[1]), centre, radius)
    return inside is not None and inside[0] <= 1 and inside[1] >= 0


def offset(centre: Point, angle: float, distance: float) -> Point:
    """Step away from a point, at an angle in radians anticlockwise from east."""
    return centre[0] + distance * math.cos(angle), centre[1] + distance * math.sin(angle)


def bearing(start: Point, end: Point) -> float:
    """Give the direction between two points, in radians anticlockwise from east."""
    return math.atan2(end[1] - start[1], end[0] - start[0])
