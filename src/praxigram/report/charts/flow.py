"""A task's states and the moves between them, reading downwards.

Every state has a row of its own, so names of any length fit and no line passes behind a box.
Moves that skip rows go round the right, and moves back round the left.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from praxigram.report.blocks import Spec
from praxigram.report.charts.diagram import (
    LINE,
    PALE_BLUE,
    WIDTH,
    Line,
    Point,
    arrowheads,
    diagram,
    layer,
    line_layers,
    text_rows,
    text_width,
    wrapped,
)
from praxigram.report.charts.theme import BLUE, GREY, INK, MUTED, ORANGE, WHITE

_INDENT, _GAP, _HEAD = 34, 16, 5
_LANE, _WIDEST_MARGIN = 9, 56
_NARROWEST, _NOTE, _MARK = 170, 50, 14
_HARD = "#a33400"


class Node(NamedTuple):
    """A state. Its `note`, such as its time, stands at its right."""

    label: str
    kind: Literal["main", "side", "end"]
    note: str = ""
    hard: bool = False
    tooltip: str = ""


class Move(NamedTuple):
    """A move between two rows, and how common it is, from 0 to 1."""

    source: int
    target: int
    share: float
    tooltip: str


class _Box(NamedTuple):
    x: float
    x2: float
    y: float
    y2: float

    @property
    def middle(self) -> float:
        return (self.y + self.y2) / 2


def flow_chart(nodes: Sequence[Node], moves: Sequence[Move]) -> Spec:
    """Draw the nodes from top to bottom, with the main path at the left."""
    spine = [row for row, node in enumerate(nodes) if node.kind != "side"]
    following = dict(pairwise(spine))
    direct = [m for m in moves if m.target in (m.source + 1, following.get(m.source))]
    back = lanes_of([move for move in moves if move.target <= move.source])
    ahead = lanes_of([m for m in moves if m.target > m.source and m not in direct])
    counts = [max(lanes.values(), default=0) + 1 for lanes in (back, ahead)]
    left, right = (min(_LANE * count, _WIDEST_MARGIN) + 12 for count in counts)
    indent = _INDENT if len(spine) < len(nodes) else 0
    room = WIDTH - left - right - indent
    width = min(max(_NARROWEST, *(text_width(n.label) + _beside(n) + 1 for n in nodes)), room)
    start = left + (room - width) / 2
    boxes, drawn = _boxes(nodes, start, width)

    lines, tips = [], []
    for move in direct:
        on_path = following.get(move.source) == move.target
        x, colour = (start + _INDENT / 2, BLUE) if on_path else (start + _INDENT + 18, GREY)
        tip = (x, boxes[move.target].y - _HEAD)
        lines.append(_line([(x, boxes[move.source].y2), tip], colour, move))
        tips.append((tip, colour, "down"))
    for way, lanes, edge, spacing in (
        (-1, back, start, (left - 12) / counts[0]),
        (1, ahead, start + indent + width, (right - 12) / counts[1]),
    ):
        for move, lane in lanes.items():
            x = edge + way * (10 + spacing * (lane + 1))
            points = _detour(boxes[move.source], boxes[move.target], x, way)
            lines.append(_line(points, GREY if way > 0 else ORANGE, move))
            tips.append((points[-1], lines[-1].colour, "left" if way > 0 else "right"))
    return diagram(boxes[-1].y2, [*line_layers(lines), *arrowheads(tips), *drawn])


def lanes_of(moves: Sequence[Move]) -> dict[Move, int]:
    """Give moves that pass the same rows different lanes, with the shortest innermost."""
    lanes: dict[Move, int] = {}
    for move in sorted(moves, key=lambda move: abs(move.target - move.source)):
        low, high = sorted(move[:2])
        taken = {
            n for other, n in lanes.items() if min(other[:2]) <= high and low <= max(other[:2])
        }
        lanes[move] = min(set(range(len(taken) + 1)) - taken)
    return lanes


def _beside(node: Node) -> float:
    """The width of a box that its label cannot have."""
    return 14 + _NOTE * bool(node.note) + _MARK * node.hard


def _boxes(nodes: Sequence[Node], start: float, width: float) -> tuple[list[_Box], list[Spec]]:
    boxes, names, notes, hard, y = [], [], [], [], 0.0
    kinds: dict[str, list[Spec]] = {"main": [], "side": [], "end": []}
    for node in nodes:
        lines = wrapped(node.label, width - _beside(node))
        x = start + (_INDENT if node.kind == "side" else 0)
        box = _Box(x, x + width, y, y + LINE * len(lines) + 9)
        tooltip = node.tooltip or node.label
        kinds[node.kind].append(box._asdict())
        names += [
            row | {"color": WHITE if node.kind == "end" else INK}
            for row in text_rows(lines, x + 8, box.middle, tooltip)
        ]
        if node.note:
            notes.append({"x": box.x2 - 6, "y": box.middle, "text": node.note})
        if node.hard:
            hard.append({"x": box.x2 - 6 - _NOTE * bool(node.note), "y": box.middle, "text": "▲"})
        boxes.append(box)
        y = box.y2 + _GAP
    return boxes, [
        layer("rect", kinds["main"], color=PALE_BLUE, stroke=BLUE, cornerRadius=4),
        layer("rect", kinds["side"], color=WHITE, stroke=GREY, strokeDash=[3, 2], cornerRadius=4),
        layer("rect", kinds["end"], color=MUTED, cornerRadius=11),
        layer("text", names, align="left"),
        layer("text", notes, align="right", color=MUTED, fontSize=11),
        layer("text", hard, align="right", color=_HARD),
    ]


def _detour(source: _Box, target: _Box, x: float, way: int) -> list[Point]:
    """Out of the side of one box, along the lane at `x`, and into the side of another."""
    out, into = (source.x2, target.x2) if way > 0 else (source.x, target.x)
    # Leaving and arriving at different heights keeps the two apart at a box that has both.
    leaves, arrives = source.middle + 5 * way, target.middle - 5 * way
    if source == target:
        leaves, arrives = source.middle + 5, source.middle - 5
    bend = 4 if arrives > leaves else -4
    return [
        (out, leaves),
        (x - 4 * way, leaves),
        (x, leaves + bend),
        (x, arrives - bend),
        (x - 4 * way, arrives),
        (into + _HEAD * way, arrives),
    ]


def _line(points: Sequence[Point], colour: str, move: Move) -> Line:
    weight = 0.75 + round(8 * min(move.share, 1)) / 2
    return Line(points, colour, weight, tooltip=move.tooltip)
