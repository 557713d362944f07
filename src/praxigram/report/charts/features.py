"""Charts of features, whose names are too long to stand beside their marks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from praxigram.report.blocks import Spec
from praxigram.report.charts.axes import axis_for, fitted, text_width
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import INK, MUTED, RULE

_WIDTH, _INSET = 335, 10
_LABEL, _BAR, _GAP = 17, 9, 6
_LEFT, _TOP, _FOOT = 44, 8, 150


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
        name = fitted(row.name, _WIDTH - _INSET - text_width(row.note), 11)
        names.append({"x": 0, "y": y + 8, "text": name, "tooltip": row.name})
        notes.append({"x": _WIDTH, "y": y + 8, "text": row.note})
        y += _LABEL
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


def trial_lines(lines: Sequence[Line]) -> Spec:
    """Draw lines over the trials, on an axis that holds zero."""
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
    ]
    return _keyed(layers, _FOOT + 34, [(line.name, line.colour) for line in lines])


def _keyed(layers: list[Spec], height: float, key: Sequence[tuple[str, str]]) -> Spec:
    """Finish a chart with a key beneath it, on as many lines as that needs."""
    swatches, names = [], []
    x, y = 0.0, height + 8
    for name, colour in key:
        width = 22 + text_width(name, 11)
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
