"""The radar chart."""

import math
from collections.abc import Sequence
from functools import partial

from praxigram.report.blocks import Spec
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import MUTED, RULE
from praxigram.report.formatting import label_lines

FEWEST_AXES = 3

_WIDTH, _HEIGHT, _RADIUS = 330, 250, 82
_LINE = 14


def radar(axes: Sequence[str], values: Sequence[float], notes: Sequence[str], colour: str) -> Spec:
    """Draw an outline on three or more axes, clockwise from the top, with a dashed ring halfway.

    Parameters
    ----------
    values
        From 0 (the centre) to 1 (the rim). Any beyond are drawn at the limit.
    notes
        A line to put under each axis's name, such as its value.
    """
    count = len(axes)
    centre = {"x2": _WIDTH / 2, "y2": _HEIGHT / 2}
    layers = [
        layer("rule", [_point(axis, count, 1) | centre for axis in range(count)], color=RULE),
        _ring([1] * count, stroke=RULE, strokeWidth=1),
        _ring(values, stroke=colour, fill=colour, fillOpacity=0.22),
        layer("circle", _corners(values), color=colour, opacity=1, size=28),
        _ring([0.5] * count, stroke=MUTED, strokeWidth=1.2, strokeDash=[3, 3]),
    ]
    for axis, (name, note) in enumerate(zip(axes, notes, strict=True)):
        layers += spoke_label(axis, count, _point(axis, count, 1.09), name, note)
    return canvas(_WIDTH, _HEIGHT, layers)


def spoke_point(
    axis: int, count: int, reach: float, *, centre: tuple[float, float], radius: float
) -> dict[str, float]:
    """The x and y at `reach` (1 at the rim) along one of `count` axes, clockwise from the top."""
    angle = math.tau * axis / count
    return {
        "x": centre[0] + radius * reach * math.sin(angle),
        "y": centre[1] - radius * reach * math.cos(angle),
    }


def spoke_label(
    axis: int, count: int, anchor: dict[str, float], name: str, note: str = ""
) -> list[Spec]:
    """An axis's name and note, as one block of text that leans away from the rim."""
    lines = label_lines(name, 14)
    across, down = math.sin(math.tau * axis / count), -math.cos(math.tau * axis / count)
    align = "center" if abs(across) < 0.1 else "left" if across > 0 else "right"
    top = anchor["y"] - _LINE * (len(lines) + bool(note)) * (1 - down) / 2
    below = [anchor | {"y": top + _LINE * len(lines), "text": note}] if note else []
    return [
        layer("text", [anchor | {"y": top, "text": lines}], align=align, baseline="top"),
        layer("text", below, align=align, baseline="top", color=MUTED),
    ]


_point = partial(spoke_point, centre=(_WIDTH / 2, _HEIGHT / 2), radius=_RADIUS)


def _corners(values: Sequence[float]) -> list[dict[str, float]]:
    return [
        _point(axis, len(values), min(max(value, 0), 1)) | {"order": axis}
        for axis, value in enumerate(values)
    ]


def _ring(values: Sequence[float], **style: object) -> Spec:
    return layer("line", _corners(values), interpolate="linear-closed", **style)
