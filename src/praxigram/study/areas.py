"""Areas of interest that are drawn as shapes."""

from typing import Self

import numpy as np
from pydantic import model_validator

from praxigram.stats.arrays import Bools, Floats
from praxigram.study.options import Checked

_CIRCLE_CORNERS = 48


class Area(Checked):
    """One shape, in the coordinates of the gaze.

    Attributes
    ----------
    rectangle
        x and y of one corner, and then of the opposite one.
    circle
        x and y of the centre, and the radius.
    polygon
        x and y of each corner.
    task, surface
        Where the shape holds. By default, everywhere.

    Examples
    --------
    >>> Area(circle=(0, 0, 2)).contains(np.array([1.0, 2.0]), np.array([1.0, 2.0])).tolist()
    [True, False]
    """

    rectangle: tuple[float, ...] | None = None
    circle: tuple[float, ...] | None = None
    polygon: tuple[tuple[float, ...], ...] | None = None
    task: tuple[str, ...] = ()
    surface: str | None = None

    @model_validator(mode="after")
    def _is_one_shape(self) -> Self:
        box, circle, corners = self.rectangle, self.circle, self.polygon
        if [box, circle, corners].count(None) != 2:
            raise ValueError("give the area one of rectangle, circle and polygon.")
        if box is not None and (len(box) != 4 or box[0] >= box[2] or box[1] >= box[3]):
            raise ValueError(
                "a rectangle is [x1, y1, x2, y2]: two opposite corners, the lower x and y first."
            )
        if circle is not None and (len(circle) != 3 or circle[2] <= 0):
            raise ValueError("a circle is [x, y, radius], with a radius above 0.")
        if corners is not None and (len(corners) < 3 or set(map(len, corners)) != {2}):
            raise ValueError("a polygon is three or more corners: [[x, y], [x, y], [x, y]].")
        return self

    @property
    def outline(self) -> Floats:
        """Its corners, of shape (corners, 2). A circle has many."""
        if self.circle:
            turn = np.linspace(0, 2 * np.pi, _CIRCLE_CORNERS, endpoint=False)
            x, y, radius = self.circle
            return np.column_stack([x + radius * np.cos(turn), y + radius * np.sin(turn)])
        if self.rectangle:
            x1, y1, x2, y2 = self.rectangle
            return np.array([(x1, y1), (x2, y1), (x2, y2), (x1, y2)])
        return np.array(self.polygon)

    def contains(self, x: Floats, y: Floats) -> Bools:
        """Whether each point lies inside, by the even-odd rule. One with a NaN does not."""
        if self.circle:
            return np.asarray(np.hypot(x - self.circle[0], y - self.circle[1]) <= self.circle[2])
        inside, corners = np.zeros(len(x), np.bool_), self.outline
        for (x1, y1), (x2, y2) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
            if y1 != y2:
                inside ^= ((y1 > y) != (y2 > y)) & (x < x1 + (y - y1) * (x2 - x1) / (y2 - y1))
        return inside
