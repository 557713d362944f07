"""The radar chart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from praxigram.report.blocks import Spec
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import MUTED, RULE
from praxigram.report.formatting import label_lines

FEWEST_AXES = 3

_WIDTH, _HEIGHT, _RADIUS = 330, 250, 82
_LINE = 14
_DASHES: tuple[list[int], ...] = ([], [7, 3], [2, 2], [8, 3, 2, 3])


@dataclass(frozen=True)
class Series:
    """One outline: on each axis a value from 0 (the centre) to 1 (the rim), or None.

    A `reference` is what the others are compared with: thin, dashed and unfilled.
    """

    name: str
    values: Sequence[float | None]
    colour: str = MUTED
    reference: bool = False


def radar(axes: Sequence[str], series: Sequence[Series], *, notes: Sequence[str] = ()) -> Spec:
    """Draw outlines on three or more axes, clockwise from the top.

    Values beyond 0..1 are drawn at the limit. Several outlines get a dash each, and a legend.

    Parameters
    ----------
    notes
        A line to put under each axis's name, such as its value.
    """
    count = len(axes)
    rim = [_point(axis, count, 1) for axis in range(count)]
    layers = [
        layer("rule", [end | {"x2": _WIDTH / 2, "y2": _HEIGHT / 2} for end in rim], color=RULE),
        _ring([1] * count, stroke=RULE, strokeWidth=1),
    ]
    outlines = [one for one in series if not one.reference]
    for place, one in enumerate(outlines):
        dash = _DASHES[place % len(_DASHES)]
        layers += _outline(one, dash, opacity=0.22 / len(outlines))
        if len(outlines) > 1:
            layers += _legend_entry(one, dash, _HEIGHT + 10 + 18 * place)
    for one in series:
        if one.reference:
            layers.append(_ring(one.values, stroke=one.colour, strokeWidth=1.2, strokeDash=[3, 3]))
    for axis, name in enumerate(axes):
        layers += _label(axis, count, label_lines(name, 14), notes[axis] if notes else "")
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


_point = partial(spoke_point, centre=(_WIDTH / 2, _HEIGHT / 2), radius=_RADIUS)


def _corners(values: Sequence[float | None]) -> list[dict[str, float]]:
    return [
        _point(axis, len(values), min(max(value, 0), 1)) | {"order": axis}
        for axis, value in enumerate(values)
        if value is not None
    ]


def _ring(values: Sequence[float | None], **style: object) -> Spec:
    return layer("line", _corners(values), interpolate="linear-closed", **style)


def _outline(series: Series, dash: list[int], *, opacity: float) -> list[Spec]:
    colour = series.colour
    return [
        _ring(series.values, stroke=colour, strokeDash=dash, fill=colour, fillOpacity=opacity),
        layer("circle", _corners(series.values), color=colour, opacity=1, size=28),
    ]


def _legend_entry(series: Series, dash: list[int], y: float) -> list[Spec]:
    line = {"x": 20, "x2": 48, "y": y}
    name = {"x": 56, "y": y, "text": " ".join(label_lines(series.name, 20))}
    return [
        layer("rule", [line], color=series.colour, strokeWidth=2, strokeDash=dash),
        layer("text", [name], align="left"),
    ]


def _label(axis: int, count: int, lines: list[str], note: str) -> list[Spec]:
    """An axis's name and note, as one block of text that leans away from the rim."""
    anchor = _point(axis, count, 1.09)
    across, down = math.sin(math.tau * axis / count), -math.cos(math.tau * axis / count)
    align = "center" if abs(across) < 0.1 else "left" if across > 0 else "right"
    top = anchor["y"] - _LINE * (len(lines) + bool(note)) * (1 - down) / 2
    name = anchor | {"y": top, "text": lines}
    below = [anchor | {"y": top + _LINE * len(lines), "text": note}] if note else []
    return [
        layer("text", [name], align=align, baseline="top"),
        layer("text", below, align=align, baseline="top", color=MUTED),
    ]
