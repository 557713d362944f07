"""Charts of features, whose names are too long to stand beside their marks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from praxigram.report.blocks import Spec
from praxigram.report.charts.axes import axis_for, fitted, text_width
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import INK, MUTED, RULE

_WIDTH, _INSET = 335, 10
_LINE, _LABEL, _BAR, _GAP = 14, 17, 9, 6
# Text of 12 px is measured as if it were this size, so that it fits in a broad font too.
_BROAD = 13
_LEFT, _TOP, _FOOT = 44, 24, 166


@dataclass(frozen=True)
class Bar:
    """A bar from zero, and its interval if it has one."""

    value: float | None
    colour: str
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Row:
    """A name and a `note` on one line, over their bars."""

    name: str
    note: str
    bars: Sequence[Bar]


@dataclass(frozen=True)
class Line:
    """A line through (x, y) points."""

    name: str
    colour: str
    points: Sequence[tuple[float, float]]


def bar_rows(
    rows: Sequence[Row],
    *,
    title: str,
    key: Sequence[tuple[str, str]] = (),
    span: Sequence[float] = (),
) -> Spec:
    """Draw rows on an axis that holds zero, `span` and every bar. `key` has (name, colour)."""
    values = [bar.value for row in rows for bar in row.bars if bar.value is not None]
    axis = axis_for([0, *span, *values], ticks=5)

    def x(value: float) -> float:
        return axis.at(value, _INSET, _WIDTH - _INSET)

    names, notes, bars, intervals = [], [], [], []
    grid: list[dict[str, Any]] = []
    y = 0.0
    for row in rows:
        for line in _lines(row.name, _WIDTH - _INSET - text_width(row.note, _BROAD)):
            names.append({"x": 0, "y": y + 8, "text": line, "tooltip": row.name})
            y += _LINE
        notes.append({"x": _WIDTH, "y": y + 8 - _LINE, "text": row.note})
        y += _LABEL - _LINE
        foot = y + _BAR * len(row.bars)
        grid += [{"x": x(tick), "y": y - 2, "y2": foot + 1} for tick, _ in axis.ticks]
        for bar in row.bars:
            if bar.value is not None:
                ends = {"x": x(0), "x2": x(bar.value), "y": y, "y2": y + _BAR - 1}
                bars.append(ends | {"color": bar.colour})
            if bar.low is not None and bar.high is not None:
                intervals.append({"x": x(bar.low), "x2": x(bar.high), "y": y + _BAR / 2 - 0.5})
            y += _BAR
        y += _GAP
    scale = [{"x": x(tick), "y": y + 6, "text": text} for tick, text in axis.ticks]
    scale.append({"x": _WIDTH / 2, "y": y + 22, "text": title})
    layers = [
        layer("rule", grid, color=RULE),
        layer("rect", bars),
        layer("rule", intervals, color=INK, strokeWidth=1.5),
        layer("text", names, align="left"),
        layer("text", notes, align="right", color=MUTED),
        layer("text", scale, color=MUTED, fontSize=11),
    ]
    return _keyed(layers, y + 30, key)


def _lines(name: str, width: float) -> list[str]:
    """A name on one line or, broken between words, on two. An axis keeps its "along"."""
    words = re.split(r" (?![xy]$)", name)
    fits = (n for n in range(len(words), 0, -1) if text_width(" ".join(words[:n]), _BROAD) <= width)
    first = next(fits, len(words))
    parts = (" ".join(words[:first]), " ".join(words[first:]))
    return [fitted(part, width, _BROAD) for part in parts if part] or [""]


def trial_lines(lines: Sequence[Line], unit: str = "") -> Spec:
    """Draw lines over the trials, on an axis that holds zero and is headed by its `unit`."""
    across = axis_for((x for line in lines for x, _ in line.points), ticks=7, margin=0.04)
    up = axis_for([0, *(y for line in lines for _, y in line.points)], ticks=5)
    points = [
        {"x": across.at(x, _LEFT, _WIDTH), "y": up.at(y, _FOOT, _TOP), "color": line.colour}
        for line in lines
        for x, y in line.points
    ]
    heights = [(up.at(tick, _FOOT, _TOP), text) for tick, text in up.ticks]
    scale = [
        {"x": across.at(tick, _LEFT, _WIDTH), "y": _FOOT + 11, "text": text}
        for tick, text in across.ticks
    ]
    scale.append({"x": (_LEFT + _WIDTH) / 2, "y": _FOOT + 26, "text": "trial"})
    labels = [{"x": _LEFT - 5, "y": y, "text": text} for y, text in heights]
    layers = [
        layer("rule", [{"x": _LEFT, "x2": _WIDTH, "y": y} for y, _ in heights], color=RULE),
        layer("line", points, strokeWidth=1.8),
        layer("circle", points, size=22, opacity=1),
        layer("text", scale, color=MUTED, fontSize=11),
        layer("text", labels, color=MUTED, fontSize=11, align="right"),
        layer("text", [{"x": 0, "y": 7, "text": unit}], color=MUTED, fontSize=11, align="left"),
    ]
    return _keyed(layers, _FOOT + 34, [(line.name, line.colour) for line in lines])


def _keyed(layers: list[Spec], height: float, key: Sequence[tuple[str, str]]) -> Spec:
    """Finish a chart with a key beneath it, on as many lines as that needs."""
    swatches, names = [], []
    x, y = 0.0, height + 8
    for name, colour in key:
        width = 22 + text_width(name)
        if x + width > _WIDTH:
            x, y = 0, y + 16
        swatches.append({"x": x + 5, "y": y, "color": colour})
        names.append({"x": x + 13, "y": y, "text": name})
        x += width
    legend = [
        layer("square", swatches, size=90, opacity=1),
        layer("text", names, align="left", fontSize=11),
    ]
    return canvas(_WIDTH, y + 8 if key else height, [*layers, *legend])
