"""What the diagrams of a task share, and the simplest of them: runs as rows of steps.

Vega-Lite has no layout for a graph, so a diagram's marks are placed in pixels.
"""

import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NamedTuple, TypeAlias

from praxigram.report.blocks import Spec
from praxigram.report.charts.base import CHOICES
from praxigram.report.charts.theme import GREY, MUTED, ORANGE, WHITE
from praxigram.report.formatting import shortened

WIDTH = 370
"""About the widest that a phone shows at full size."""

LINE = 14
PALE_BLUE, PALE_ORANGE = "#e3f0f8", "#fdeee0"

_MOST_LINES = 4
_CHIP, _GAP = 19, 3
_CHANNELS: dict[str, Spec] = {
    "x": {"type": "quantitative", "scale": None},
    "y": {"type": "quantitative", "scale": None},
    "color": {"type": "nominal", "scale": None},
    "detail": {"type": "nominal"},
    "order": {"type": "quantitative"},
}

Point: TypeAlias = tuple[float, float]


@dataclass(frozen=True)
class Line:
    """A line through `points`, in pixels."""

    points: Sequence[Point]
    colour: str
    weight: float
    dashed: bool = False
    tooltip: str = ""


class Chip(NamedTuple):
    """One step of a sequence."""

    text: str
    tooltip: str
    look: Literal["plain", "marked", "missing"] = "plain"


def layer(mark: str, rows: Sequence[dict[str, Any]], **style: Any) -> Spec:
    """Draw a mark for each row. A row's keys are encoding channels, and its values are final."""
    encoding = {
        name: {"field": name, **_CHANNELS.get(name, {})} for row in rows[:1] for name in row
    }
    values = [
        {key: round(value, 2) if isinstance(value, float) else value for key, value in row.items()}
        for row in rows
    ]
    return {"data": {"values": values}, "mark": {"type": mark, **style}, "encoding": encoding}


def text_width(text: str) -> float:
    """A generous guess at the width of a name, in pixels."""
    return 12 * sum(map(_letter_width, text))


@cache
def _letter_width(letter: str) -> float:
    if letter in "MWmw…@%" or unicodedata.east_asian_width(letter) in "WF":
        return 1
    if letter in "iljtfrI.,:;' ()-":
        return 0.35
    return 0.73 if letter.isupper() else 0.62


def wrapped(text: str, pixels: float) -> list[str]:
    """Break a name into at most four lines, cutting out its middle if it needs more.

    >>> wrapped("Add the salt to the bowl", 80)
    ['Add the salt', 'to the bowl']
    """
    text = shortened(" ".join(text.split()))
    letters = max(int(pixels / 4), 1)
    lines = textwrap.wrap(text, letters) or [""]
    while letters > 1 and any(text_width(one) > pixels for one in lines):
        letters = max(*map(len, lines), 2) - 1
        lines = textwrap.wrap(text, letters)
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
    """Stack layers at the shared width, so that all diagrams have letters of one size."""
    drawn = [one for one in layers if one["data"]["values"]]
    return {"width": WIDTH, "height": round(height), "params": CHOICES, "layer": drawn}


def _struck(box: Spec) -> Spec:
    """A line through a box, from corner to corner."""
    return box | {"y": box["y2"], "y2": box["y"]}


def sequence_rows(sequences: Sequence[tuple[str, Sequence[Chip]]]) -> Spec:
    """Each sequence under its title, read like words on a page."""
    titles, texts, y = [], [], 0.0
    boxes: dict[str, list[Spec]] = {"plain": [], "marked": [], "missing": []}
    for title, chips in sequences:
        lines = wrapped(title, WIDTH)
        titles += text_rows(lines, 0, y + LINE * len(lines) / 2, title)
        x, y = 0.0, y + LINE * len(lines) + _GAP
        for chip in chips:
            width = max(text_width(chip.text) + 6, _CHIP + 1)
            if x + width > WIDTH:
                x, y = 0, y + _CHIP + _GAP
            box = {"x": x, "x2": x + width, "y": y, "y2": y + _CHIP}
            boxes[chip.look].append(box)
            texts += text_rows([chip.text], x + width / 2, y + _CHIP / 2, shortened(chip.tooltip))
            x += width + _GAP
        y += _CHIP + 12
    return diagram(
        y - 12,
        [
            layer("rect", boxes["plain"], color=PALE_BLUE, cornerRadius=3),
            layer("rect", boxes["marked"], color=PALE_ORANGE, stroke=ORANGE, cornerRadius=3),
            layer("rect", boxes["missing"], color=WHITE, stroke=GREY, strokeDash=[2, 2]),
            layer("rule", [_struck(box) for box in boxes["missing"]], color=ORANGE),
            layer("text", titles, align="left", color=MUTED),
            layer("text", texts, fontSize=11.5),
        ],
    )
