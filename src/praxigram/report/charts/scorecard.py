"""Scores from 0 to 1 on several behaviours: a radar with a scale, or bars for one or two."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from praxigram.report.blocks import Spec
from praxigram.report.charts.axes import text_width
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.radar import FEWEST_AXES, spoke_label, spoke_point
from praxigram.report.charts.theme import MUTED, RULE, WHITE
from praxigram.report.formatting import number, shortened

_WIDTH, _HEIGHT, _RADIUS = 400, 330, 120
_ROW = 20
_TICKS = (0, 0.25, 0.5, 0.75, 1)


@dataclass(frozen=True)
class Outline:
    """One operator's score on each behaviour, or None where it has none."""

    name: str
    scores: Sequence[float | None]
    colour: str
    dash: Sequence[int]


def scorecard(behaviours: Sequence[str], outlines: Sequence[Outline]) -> Spec:
    """Draw the scores. A missing one leaves a gap, and is never drawn as 0."""
    if len(behaviours) < FEWEST_AXES:
        return _bars(behaviours, outlines)
    count = len(behaviours)
    centre = {"x2": _WIDTH / 2, "y2": _HEIGHT / 2}
    rings = [side for tick in _TICKS[1:] for side in _sides([tick] * count)]
    spokes = [_point(axis, count, 1) | centre for axis in range(count)]
    layers = [layer("rule", rings + spokes, color=RULE)]
    # The first is drawn last, so that it lies on top.
    for place, outline in reversed(list(enumerate(outlines))):
        layers += _outline(outline, behaviours, place)
    scale = [_point(0, count, tick) | {"text": f"{tick:g}"} for tick in _TICKS[::2]]
    style = {"align": "right", "dx": -5, "dy": 3, "fontSize": 11}
    layers.append(layer("text", scale, color=WHITE, stroke=WHITE, strokeWidth=3, **style))
    layers.append(layer("text", scale, color=MUTED, **style))
    for axis, name in enumerate(behaviours):
        layers += spoke_label(axis, count, _point(axis, count, 1.08), name)
    return canvas(_WIDTH, _HEIGHT + _ROW * math.ceil(len(outlines) / 2), layers)


def _point(axis: int, count: int, reach: float) -> dict[str, Any]:
    return spoke_point(axis, count, reach, centre=(_WIDTH / 2, _HEIGHT / 2), radius=_RADIUS)


def _sides(scores: Sequence[float | None]) -> list[dict[str, Any]]:
    """A line between each two neighbours that both have a score."""
    sides = []
    for axis, score in enumerate(scores):
        if score is not None and (before := scores[axis - 1]) is not None:
            end = _point(axis - 1, len(scores), before)
            sides.append(_point(axis, len(scores), score) | {"x2": end["x"], "y2": end["y"]})
    return sides


def _outline(outline: Outline, behaviours: Sequence[str], place: int) -> list[Spec]:
    """Its lines and corners, and its entry in a legend of two columns."""
    x, y = 10 + _WIDTH / 2 * (place % 2), _HEIGHT + _ROW * (place // 2 + 0.5)
    lines = [*_sides(outline.scores), {"x": x, "y": y, "x2": x + 26, "y2": y}]
    corners = [
        _point(axis, len(behaviours), score)
        | {"tooltip": shortened(f"{outline.name}, {behaviours[axis]}: {score:.2f}")}
        for axis, score in enumerate(outline.scores)
        if score is not None
    ]
    return [
        layer("rule", lines, color=outline.colour, strokeWidth=1.8, strokeDash=list(outline.dash)),
        layer("circle", corners, color=outline.colour, opacity=1, size=30),
        layer("text", [{"x": x + 32, "y": y, "text": shortened(outline.name, 25)}], align="left"),
    ]


def _bars(behaviours: Sequence[str], outlines: Sequence[Outline]) -> Spec:
    left = 12 + max(text_width(shortened(outline.name, 25)) for outline in outlines)
    span = _WIDTH - 34 - left
    titles, names, bars, values, grid = [], [], [], [], []
    y = 0.0
    for axis, behaviour in enumerate(behaviours):
        titles.append({"x": 0, "y": y + _ROW / 2, "text": shortened(behaviour, 50)})
        top = y = y + _ROW
        for outline in outlines:
            score, middle = outline.scores[axis], y + _ROW / 2
            end = left + span * (score or 0)
            names.append({"x": 0, "y": middle, "text": shortened(outline.name, 25)})
            bars.append({"x": left, "x2": end, "y": middle, "color": outline.colour})
            text = "no runs" if score is None else number(score, 2)
            values.append({"x": end + 5, "y": middle, "text": text})
            y += _ROW
        grid += [{"x": left + span * tick, "y": top, "y2": y} for tick in _TICKS]
    scale = [{"x": left + span * tick, "y": y + 10, "text": f"{tick:g}"} for tick in _TICKS[::2]]
    layers = [
        layer("rule", grid, color=RULE),
        layer("rule", bars, strokeWidth=12),
        layer("text", titles, align="left", fontWeight="bold"),
        layer("text", names + values, align="left"),
        layer("text", scale, color=MUTED, fontSize=11),
    ]
    return canvas(_WIDTH, y + _ROW, layers)
