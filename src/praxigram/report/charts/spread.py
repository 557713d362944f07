"""Charts of how a measure is spread over the runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from praxigram.report.blocks import Badge, Spec
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import INK, MUTED, WASH, WHITE
from praxigram.report.formatting import number, shortened

_WIDTH = 320
_ROW = 50


@dataclass(frozen=True)
class Box:
    """The five numbers of a box plot, and the decimals to write them with."""

    title: str
    low: float
    q1: float
    median: float
    q3: float
    high: float
    decimals: int

    def x(self, value: float) -> float:
        """Where a value lies, in pixels, on a line from the lowest run to the highest."""
        span = self.high / 2 - self.low / 2
        return _WIDTH * ((value / 2 - self.low / 2) / span if span else 0.5)


def box_plot(box: Box) -> Spec:
    """One measure, with its ends labelled below and its median above."""
    middle = box.x(box.median)
    word = "median" if box.low < box.high else "always"
    label = {"x": middle, "y": 6, "text": f"{word} {number(box.median, box.decimals)}"}
    align = "left" if middle < 50 else "right" if middle > _WIDTH - 50 else "center"
    ends = [
        layer("text", [_end(box, value, 44)], align=side, color=MUTED)
        for value, side in ((box.low, "left"), (box.high, "right"))
        if box.low < box.high
    ]
    return canvas(_WIDTH, 50, [*_boxes([box], [25]), *ends, layer("text", [label], align=align)])


def runs_on_boxes(
    boxes: Sequence[Box], runs: Sequence[tuple[Badge, Sequence[float | None]]]
) -> Spec:
    """Some runs, each a badge and a value for each box, against the spread of all runs."""
    ys = [_ROW * row + 29 for row in range(len(boxes))]
    titles, ranges, discs, marks = [], [], [], []
    for row, (box, y) in enumerate(zip(boxes, ys, strict=True)):
        ends = " to ".join(number(end, box.decimals) for end in sorted({box.low, box.high}))
        titles.append({"x": 0, "y": y - 21, "text": shortened(box.title, 30)})
        ranges.append({"x": _WIDTH, "y": y - 21, "text": ends})
        placed = [(box.x(x), badge) for badge, values in runs if (x := values[row]) is not None]
        dodged = _dodged(placed)
        discs += [{"x": x, "y": y + shift, "color": badge.colour} for x, shift, badge in dodged]
        marks += [
            {"x": x, "y": y + shift, "color": badge.ink, "text": badge.mark}
            for x, shift, badge in _uncovered(dodged)
        ]
    layers = [
        *_boxes(boxes, ys),
        layer("text", titles, align="left"),
        layer("text", ranges, align="right", color=MUTED, fontSize=11),
        layer("circle", discs, size=200, opacity=1, stroke=WHITE, strokeWidth=1),
        layer("text", marks, fontSize=10, fontWeight="bold", dy=1),
    ]
    return canvas(_WIDTH, _ROW * len(boxes), layers)


def _dodged(placed: list[tuple[float, Badge]]) -> list[tuple[float, int, Badge]]:
    """Set discs that would touch above and below the line, in turn."""
    ordered = sorted(placed, key=lambda one: one[0])
    dodged = []
    for place, (x, badge) in enumerate(ordered):
        around = ordered[max(place - 1, 0) : place + 2]
        crowded = sum(abs(other - x) < 13 for other, _ in around) > 1
        dodged.append((x, (-6, 6)[place % 2] if crowded else 0, badge))
    return dodged


def _uncovered(discs: list[tuple[float, int, Badge]]) -> list[tuple[float, int, Badge]]:
    """The discs whose number no later disc lies on."""
    return [
        (x, shift, badge)
        for place, (x, shift, badge) in enumerate(discs)
        if not any(lane == shift and other - x < 9 for other, lane, _ in discs[place + 1 :][:2])
    ]


def _end(box: Box, value: float, y: float) -> dict[str, Any]:
    return {"x": box.x(value), "y": y, "text": number(value, box.decimals)}


def _boxes(boxes: Sequence[Box], ys: Sequence[float]) -> list[Spec]:
    lines, bodies, medians = [], [], []
    for box, y in zip(boxes, ys, strict=True):
        tall = {"y": y - 9, "y2": y + 9}
        lines.append({"x": 0, "x2": _WIDTH, "y": y})
        bodies.append({"x": box.x(box.q1), "x2": box.x(box.q3), **tall})
        medians.append({"x": box.x(box.median), **tall})
    return [
        layer("rule", lines, color=MUTED),
        layer("rect", bodies, fill=WASH, stroke=MUTED, strokeWidth=0.75),
        layer("rule", medians, color=INK, strokeWidth=2),
    ]
