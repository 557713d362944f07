"""A step's difficulty over trials, and grids of shaded numbers."""

from collections.abc import Sequence

from praxigram.report.blocks import Spec
from praxigram.report.charts.axes import Axis, fitted, text_width
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import DIVERGING, MUTED, RULE, WHITE
from praxigram.report.formatting import label_lines, number

_WIDTH = 330
_COLUMNS, _PANEL, _PLOT, _GAP, _LEFT = 3, 92, 62, 10, 30
_HEAD, _FOOT = 36, 26
_ROW = 22

Curve = tuple[str, str, str, Sequence[tuple[int, float]]]
"""A step's name, its class in words, its colour, and its value at each attempt."""


def step_curves(curves: Sequence[Curve], axis: Axis, threshold: float) -> Spec:
    """A small panel for each step, all on one `axis`, with the threshold of hardness dashed."""
    last = max(2, *(attempt for *_, points in curves for attempt, _ in points))
    names, kinds, ticks, trials, bases, bars, dots = [], [], [], [], [], [], []
    for place, (name, kind, colour, points) in enumerate(curves):
        row, column = divmod(place, _COLUMNS)
        left, top = _LEFT + column * (_PANEL + _GAP), row * (_HEAD + _PLOT + _FOOT) + _HEAD
        right, foot = left + _PANEL, top + _PLOT
        names.append({"x": left, "y": top - 27, "text": fitted(name, _PANEL), "tooltip": name})
        kinds.append({"x": left, "y": top - 13, "text": kind})
        bases.append({"x": left, "x2": right, "y": foot})
        bars.append({"x": left, "x2": right, "y": axis.at(threshold, foot, top)})
        trials += [
            {"x": x, "y": foot + 10, "text": str(n)} for x, n in ((left + 4, 1), (right - 4, last))
        ]
        if column == 0:
            ticks += [
                {"x": left - 6, "y": axis.at(at, foot, top), "text": t} for at, t in axis.ticks
            ]
        dots += [
            {
                "x": left + 4 + (_PANEL - 8) * (attempt - 1) / (last - 1),
                "y": axis.at(value, foot, top),
                "color": colour,
                "detail": place,
                "tooltip": f"Trial {attempt}: {number(value, 2)}",
            }
            for attempt, value in points
        ]
    lines = [{key: dot[key] for key in ("x", "y", "color", "detail")} for dot in dots]
    layers = [
        layer("rule", bases, color=RULE),
        layer("rule", bars, color=MUTED, strokeDash=[3, 3]),
        layer("line", lines, strokeWidth=2),
        layer("circle", dots, size=22, opacity=1),
        layer("text", names, align="left", fontWeight="bold"),
        layer("text", kinds, align="left", color=MUTED, fontSize=11),
        layer("text", ticks, align="right", color=MUTED, fontSize=11),
        layer("text", trials, color=MUTED, fontSize=11),
    ]
    return canvas(_WIDTH, -(-len(curves) // _COLUMNS) * (_HEAD + _PLOT + _FOOT), layers)


def shaded_grid(
    titles: Sequence[str],
    rows: Sequence[tuple[str, Sequence[float | None]]],
    middles: Sequence[float],
) -> Spec:
    """Named rows of positive numbers: orange at twice their column's middle, and blue at half."""
    left = min(120, 10 + max(text_width(name) for name, _ in rows))
    side = min(70, (_WIDTH - left) / len(titles))
    heads = [
        {"x": left + side * (column + 0.5), "y": 22 - 13 * up, "text": line}
        for column, title in enumerate(titles)
        for up, line in enumerate(reversed(label_lines(title, 9)))
    ]
    names, cells, figures = [], [], []
    for row, (name, values) in enumerate(rows):
        y = 32 + _ROW * row
        names.append({"x": 0, "y": y + _ROW / 2, "text": fitted(name, left - 8), "tooltip": name})
        for column, (value, middle) in enumerate(zip(values, middles, strict=True)):
            x = left + side * column
            ratio = 1.0 if value is None or middle <= 0 else min(max(value / middle, 0.5), 2.0)
            cells.append({"x": x, "x2": x + side, "y": y, "y2": y + _ROW, "color": ratio})
            figures.append({"x": x + side / 2, "y": y + _ROW / 2, "text": number(value, 2)})
    shaded = layer("rect", cells, stroke=WHITE, strokeWidth=2)
    scale = {
        "type": "log",
        "domain": [0.5, 1, 2],
        "range": list(DIVERGING[::-1]),
        "interpolate": "rgb",
    }
    shaded["encoding"]["color"] |= {"type": "quantitative", "scale": scale, "legend": None}
    layers = [
        shaded,
        layer("text", figures),
        layer("text", names, align="left"),
        layer("text", heads, color=MUTED, fontSize=11),
    ]
    return canvas(left + side * len(titles), 32 + _ROW * len(rows), layers)
