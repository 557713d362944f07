"""Bars, lines and points that compare operators, each a mean with the range of its runs."""

from collections.abc import Sequence
from dataclasses import dataclass

from praxigram.report.blocks import Spec
from praxigram.report.charts.axes import axis_for, text_width
from praxigram.report.charts.canvas import layer, spread_out
from praxigram.report.charts.sheet import (
    MARGIN,
    Look,
    Sheet,
    bottom_axis,
    legend_places,
    names_within,
    plot_on,
    tip,
)
from praxigram.report.charts.theme import INK, MUTED, PALETTE, WHITE
from praxigram.report.formatting import decimals_for, number
from praxigram.wording import counted

_TIPS_ON_A_LINE = 12
_MOST_DOTS = 20
_DISC_GAP = 13


@dataclass(frozen=True)
class Spread:
    """One measure over one operator's runs."""

    look: Look
    runs: int
    mean: float
    low: float
    high: float

    def words(self, decimals: int) -> str:
        """The mean, and the range if there is one."""
        return _ranged(self.mean, self.low, self.high, decimals)


@dataclass(frozen=True)
class Line:
    """One operator's points, from left to right: x, and the mean, lowest and highest there."""

    look: Look
    points: Sequence[tuple[float, float, float, float]]


def bar_chart(spreads: Sequence[Spread], sheet: Sheet, *, axis: str) -> Spec:
    """A named bar from zero to each mean, with a whisker over the range."""
    decimals = _decimals(spreads)
    names = names_within([spread.look for spread in spreads], 0.41 * sheet.width)
    means = [number(spread.mean, decimals) for spread in spreads]
    left = round(MARGIN + 12 + max(map(text_width, ["Operator", *names])))
    right = round(sheet.width - MARGIN - 12 - max(map(text_width, ["Mean", *means])))
    ends = [0, *(end for spread in spreads for end in (spread.low, spread.mean, spread.high))]
    scale = axis_for(ends, ticks=max((right - left) // 44, 3))
    step = min(max(sheet.plot_height // len(spreads), 20), sheet.width // 13)
    top = sheet.top + 14
    bottom, zero = top + step * len(spreads), scale.at(0, left, right)
    bars, whiskers, insides, caps = [], [], [], []
    labels = [{"x": MARGIN, "y": sheet.top + 4.0, "text": "Operator", "color": MUTED}]
    figures = [{"x": sheet.width - MARGIN, "y": sheet.top + 4.0, "text": "Mean", "color": MUTED}]
    for row, spread in enumerate(spreads):
        y = top + step * (row + 0.5)
        low, mean, high = (scale.at(v, left, right) for v in (spread.low, spread.mean, spread.high))
        said = tip(spread.look, f"{spread.words(decimals)}, {counted(spread.runs, 'run')}")
        box = {"x": zero, "x2": mean, "y": y - 0.35 * step, "y2": y + 0.35 * step}
        bars.append(box | {"color": spread.look.colour, "tooltip": said})
        if low < high:
            whiskers.append({"x": low, "x2": high, "y": y, "tooltip": said})
            # On the bar, the whisker takes the ink that can be seen there.
            ink, near = spread.look.ink, min(max(zero, low), high)
            insides.append({"x": near, "x2": mean, "y": y, "color": ink, "tooltip": said})
            caps += [
                {"x": x, "y": y - 4, "y2": y + 4, "color": ink if x == near != zero else INK}
                for x in (low, high)
            ]
        labels.append(labels[0] | {"y": y, "text": names[row], "color": INK})
        figures.append(figures[0] | {"y": y, "text": means[row], "color": INK})
    layers = [
        *bottom_axis(scale, axis, left, right, top, bottom),
        layer("rect", bars),
        layer("rule", [{"x": zero, "y": top, "y2": bottom}], color=MUTED),
        layer("rule", whiskers, color=INK),
        layer("rule", insides, strokeWidth=1.4),
        layer("rule", caps),
        layer("text", labels, align="left"),
        layer("text", figures, align="right"),
    ]
    return sheet.chart(bottom + 42, layers)


def line_chart(
    lines: Sequence[Line], sheet: Sheet, *, across: str, up: str, bands: bool = True
) -> Spec:
    """A line through each operator's means, over a band from the lowest to the highest."""
    points = [point for line in lines for point in line.points]
    heights = [value for point in points for value in (point[1:] if bands else point[1:2])]
    plot = plot_on(
        sheet,
        axis_for((point[0] for point in points), ticks=sheet.width // 60),
        axis_for(heights, ticks=6, margin=0.03),
    )
    decimals = decimals_for(point[1] for point in points)
    shade = 0.14 if len(lines) <= len(PALETTE) else 0.05
    areas, strokes, dots, spots = [], [], [], []
    for line in lines:
        colour, xs = line.look.colour, [plot.x(point[0]) for point in line.points]
        placed = list(zip(xs, line.points, strict=True))
        if bands and any(low < high for _, _, low, high in line.points):
            band = [{"x": x, "y": plot.y(p[2]), "y2": plot.y(p[3])} for x, p in placed]
            areas.append(layer("area", band, color=colour, opacity=shade, orient="vertical"))
        path = [{"x": x, "y": plot.y(point[1])} for x, point in placed]
        strokes.append(layer("line", path, **line.look.stroke))
        if len(path) == 1 or (not bands and len(path) <= _MOST_DOTS):
            dots += [point | {"color": colour} for point in path]
        for at in evenly(len(path), _TIPS_ON_A_LINE):
            x, *values = line.points[at]
            where = f"{across.lower()} {number(x, decimals_for([x]))}"
            said = tip(line.look, f"{_ranged(values[0], values[1], values[2], decimals)}, {where}")
            spots.append(path[at] | {"tooltip": said})
    looks = [line.look for line in lines]
    places, names, bottom = legend_places(looks, sheet, plot.bottom + 42, 24)
    keys = [
        layer("rule", [{"x": x, "x2": x + 24, "y": y}], **look.stroke)
        for look, (x, y) in zip(looks, places, strict=True)
    ]
    marks = [layer("circle", dots, size=45, opacity=1), layer("circle", spots, size=500, opacity=0)]
    return sheet.chart(bottom, [*plot.axes(across, up), *areas, *strokes, *marks, *keys, names])


def point_chart(
    pairs: Sequence[tuple[Spread, Spread]], sheet: Sheet, *, across: str, up: str
) -> Spec:
    """A numbered disc at each operator's two means, on a cross over the two ranges.

    A disc that would hide another stands aside, on a line from its means.
    """
    sides = list(zip(*pairs, strict=True))
    ends = [[end for spread in side for end in (spread.low, spread.high)] for side in sides]
    plot = plot_on(
        sheet,
        axis_for(ends[0], ticks=sheet.width // 60, margin=0.05),
        axis_for(ends[1], ticks=6, margin=0.06),
    )
    looks = [spread.look for spread in sides[0]]
    places, names, bottom = legend_places(looks, sheet, plot.bottom + 42, 16)
    decimals = [_decimals(side) for side in sides]
    apart = spread_out([(plot.x(a.mean), plot.y(b.mean)) for a, b in pairs], _DISC_GAP)
    flat, upright, leaders, discs, numbers = [], [], [], [], []
    for look, (a, b), (key_x, key_y), aside in zip(looks, pairs, places, apart, strict=True):
        x, y, colour = plot.x(a.mean), plot.y(b.mean), look.colour
        flat.append({"x": plot.x(a.low), "x2": plot.x(a.high), "y": y, "color": colour})
        upright.append({"x": x, "y": plot.y(b.low), "y2": plot.y(b.high), "color": colour})
        said = f"{up} {b.words(decimals[1])}. {across} {a.words(decimals[0])}."
        if aside != (x, y):
            leaders.append({"x": x, "y": y, "x2": aside[0], "y2": aside[1], "color": colour})
        for spot in ({"x": aside[0], "y": aside[1]}, {"x": key_x + 8, "y": key_y}):
            told = spot | {"tooltip": tip(look, said)}
            discs.append(told | {"color": colour})
            numbers.append(told | {"color": look.ink, "text": str(look.place + 1)})
    layers = [
        *plot.axes(across, up),
        layer("rule", flat, strokeWidth=1.5),
        layer("rule", upright, strokeWidth=1.5),
        layer("rule", leaders),
        layer("circle", discs, size=256, opacity=1, stroke=WHITE, strokeWidth=1),
        layer("text", numbers, fontSize=10, fontWeight="bold"),
        names,
    ]
    return sheet.chart(bottom, layers)


def evenly(count: int, most: int) -> list[int]:
    """Up to `most` evenly spaced places among `count`, with the first and the last.

    >>> evenly(11, 3), evenly(2, 5)
    ([0, 5, 10], [0, 1])
    """
    if count <= most:
        return list(range(count))
    return [round(place * (count - 1) / (most - 1)) for place in range(most)]


def _decimals(spreads: Sequence[Spread]) -> int:
    return decimals_for(spread.mean for spread in spreads)


def _ranged(mean: float, low: float, high: float, decimals: int) -> str:
    middle, least, most = (number(value, decimals) for value in (mean, low, high))
    return f"{middle} ({least} to {most})" if low < high else middle
