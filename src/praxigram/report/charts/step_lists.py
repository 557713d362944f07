"""Steps as bars of how common they are, and runs as rows of steps."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from praxigram.report.blocks import Spec
from praxigram.report.charts.axes import text_width
from praxigram.report.charts.canvas import layer
from praxigram.report.charts.diagram import (
    BLUE,
    GREY,
    LINE,
    ORANGE,
    PALE_BLUE,
    PALE_ORANGE,
    WIDTH,
    diagram,
    text_rows,
    wrapped,
)
from praxigram.report.charts.theme import INK, MUTED, WHITE
from praxigram.report.formatting import shortened
from praxigram.wording import percent

_WIDEST_NAME = 210
_CHIP, _GAP = 19, 3


class Bar(NamedTuple):
    """A step, and the share of runs that have it."""

    label: str
    share: float
    essential: bool


class Chip(NamedTuple):
    """One step of a sequence."""

    text: str
    tooltip: str
    look: Literal["plain", "marked", "missing"] = "plain"


def share_bars(bars: Sequence[Bar]) -> Spec:
    """The essential steps above the others, against a line at half of the runs."""
    left = min(max(text_width(bar.label) for bar in bars), _WIDEST_NAME) + 10
    span = WIDTH - left - 58
    titles, names, rects, shares, y = [], [], [], [], 0.0
    for essential, title in ((True, "Essential"), (False, "Unessential")):
        if group := [bar for bar in bars if bar.essential == essential]:
            titles.append({"x": 0, "y": y + 8, "text": title})
            y += 20
        for bar in group:
            lines = wrapped(bar.label, _WIDEST_NAME)
            middle, end = y + LINE * len(lines) / 2, left + max(span * bar.share, 1)
            names += text_rows(lines, 0, middle, bar.label)
            box = {"x": left, "x2": end, "y": middle - 6, "y2": middle + 6}
            rects.append(box | {"color": BLUE if essential else GREY})
            shares.append({"x": WIDTH, "y": middle, "text": percent(bar.share)})
            y += LINE * len(lines) + 6
        y += 8 if group else 0
    half = left + span / 2
    return diagram(
        y - 8,
        [
            layer("rect", rects),
            layer("rule", [{"x": half, "y": 16, "y2": y - 10}], color=INK, strokeDash=[3, 3]),
            layer("text", [{"x": half, "y": 8, "text": "half of the runs"}], color=MUTED),
            layer("text", titles, align="left", fontWeight="bold"),
            layer("text", names, align="left"),
            layer("text", shares, align="right", color=MUTED),
        ],
    )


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
