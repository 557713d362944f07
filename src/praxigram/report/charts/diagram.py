"""What the diagrams of a task share: one width, wrapped names, and lines with arrowheads."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from praxigram.report.blocks import Spec
from praxigram.report.charts.axes import text_width
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import PALETTE
from praxigram.report.formatting import shortened

WIDTH = 370
"""About the widest that a phone shows at full size."""

LINE = 14
BLUE, ORANGE, GREY = PALETTE[0][0], PALETTE[5][0], "#8a939d"
PALE_BLUE, PALE_ORANGE = "#e3f0f8", "#fdeee0"

_MOST_LINES = 4

Point: TypeAlias = tuple[float, float]


@dataclass(frozen=True)
class Line:
    """A line through `points`, in pixels."""

    points: Sequence[Point]
    colour: str
    weight: float
    dashed: bool = False
    tooltip: str = ""


def wrapped(text: str, pixels: float) -> list[str]:
    """Break a name into at most four lines, cutting out its middle if it needs more.

    >>> wrapped("Add the salt to the bowl", 80)
    ['Add the salt', 'to the bowl']
    """
    text = shortened(" ".join(text.split()))
    letters = max(int(pixels / 4), 1)
    while letters > 1 and any(text_width(one) > pixels for one in textwrap.wrap(text, letters)):
        letters -= 1
    lines = textwrap.wrap(text, letters) or [""]
    if len(lines) > _MOST_LINES:
        return wrapped(shortened(text, sum(map(len, lines[:_MOST_LINES])) - 2), pixels)
    return lines


def text_rows(lines: Sequence[str], x: float, middle: float, tooltip: str) -> list[Spec]:
    """The rows of a text layer that centre these lines on a height."""
    top = middle - LINE * (len(lines) - 1) / 2
    return [
        {"x": x, "y": top + LINE * n, "text": line, "tooltip": shortened(tooltip)}
        for n, line in enumerate(lines)
    ]


def line_layers(lines: Iterable[Line]) -> list[Spec]:
    """One layer for each look of line, with the heaviest on top."""
    looks: dict[tuple[float, str, bool], list[Spec]] = {}
    for number, line in enumerate(lines):
        looks.setdefault((line.weight, line.colour, line.dashed), []).extend(
            {"x": x, "y": y, "detail": number, "order": n}
            | ({"tooltip": line.tooltip} if line.tooltip else {})
            for n, (x, y) in enumerate(line.points)
        )
    return [
        layer(
            "line",
            rows,
            color=colour,
            strokeWidth=weight,
            strokeJoin="round",
            strokeDash=[3, 3] if dashed else [1, 0],
        )
        for (weight, colour, dashed), rows in sorted(looks.items())
    ]


def arrowheads(tips: Iterable[tuple[Point, str, str]]) -> list[Spec]:
    """Arrowheads, each given as its centre, its colour, and "down", "left" or "right"."""
    ways: dict[str, list[Spec]] = {}
    for (x, y), colour, way in dict.fromkeys(tips):
        ways.setdefault(way, []).append({"x": x, "y": y, "color": colour})
    style = {"filled": True, "opacity": 1, "size": 85}
    return [layer("point", rows, shape=f"triangle-{way}", **style) for way, rows in ways.items()]


def diagram(height: float, layers: Sequence[Spec]) -> Spec:
    """A canvas of the shared width, so that all diagrams have letters of one size."""
    return canvas(WIDTH, round(height), layers)
