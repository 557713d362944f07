"""Write a chart as SVG.

One whose marks are already placed in pixels is written without running Vega, which would spend
several times as long on it as it takes to rasterise it.
"""

import math
from collections.abc import Iterator
from html import escape
from typing import Any

from praxigram.report.blocks import Spec
from praxigram.report.charts.theme import THEME

_MARKS = {"rule", "rect", "circle", "text", "line", "area"}
_STYLES = {"type", "color", "opacity", "size", "stroke", "strokeWidth", "strokeDash", "orient"}
_STYLES |= {"align", "angle", "fontSize", "fontWeight"}
_CHANNELS = {"x", "x2", "y", "y2", "color", "text", "tooltip"}
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}


def is_placed(spec: Spec) -> bool:
    """Whether `svg_of` can draw a chart: a `canvas` of a fixed size, with plain marks only."""
    return (
        spec.keys() == {"width", "height", "layer", "autosize", "padding"}
        and (spec["autosize"], spec["padding"]) == ("none", 0)
        and all(
            one["mark"]["type"] in _MARKS
            and one["mark"].keys() <= _STYLES
            and one["encoding"].keys() <= _CHANNELS
            for one in spec["layer"]
        )
    )


def svg_of(spec: Spec) -> str:
    """The picture that Vega draws of a chart for which `is_placed` holds."""
    shapes = "".join(shape for one in spec["layer"] for shape in _shapes(one))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{spec["width"]}" '
        f'height="{spec["height"]}" font-family="{THEME["font"]}">'
        f'<rect width="100%" height="100%" fill="{THEME["background"]}"/>{shapes}</svg>'
    )


def _shapes(layer: Spec) -> Iterator[str]:
    style, rows = THEME["text"] | layer["mark"], layer["data"]["values"]
    if style.get("opacity") == 0:
        return
    if style["type"] == "line":
        yield f'<polyline points="{_points(rows, "y")}" fill="none" {_stroke(style)}/>'
    elif style["type"] == "area":
        outline = f"{_points(rows, 'y')} {_points(rows[::-1], 'y2')}"
        yield f'<polygon points="{outline}" {_fill(style)}/>'
    else:
        yield from (_shape(style | row) for row in rows)


def _shape(mark: dict[str, Any]) -> str:
    x, y = mark["x"], mark["y"]
    x2, y2 = mark.get("x2", x), mark.get("y2", y)
    if mark["type"] == "rule":
        return f'<path d="M{x} {y}L{x2} {y2}" {_stroke(mark)}/>'
    if mark["type"] == "rect":
        return f'<path d="M{x} {y}H{x2}V{y2}H{x}Z" {_fill(mark)}/>'
    if mark["type"] == "circle":
        rim = _stroke(mark | {"color": mark["stroke"]}) if "stroke" in mark else ""
        return f'<circle cx="{x}" cy="{y}" r="{math.sqrt(mark["size"]) / 2}" {_fill(mark)} {rim}/>'
    anchor = _ANCHORS[mark.get("align", "center")]
    return (
        f'<text transform="translate({x} {y}) rotate({mark.get("angle", 0)})" '
        f'y="{round(0.3 * mark["fontSize"])}" text-anchor="{anchor}" '
        f'font-size="{mark["fontSize"]}" font-weight="{mark.get("fontWeight", "normal")}" '
        f"{_fill(mark)}>{escape(mark['text'])}</text>"
    )


def _points(rows: list[dict[str, Any]], height: str) -> str:
    return " ".join(f"{row['x']},{row[height]}" for row in rows)


def _fill(mark: dict[str, Any]) -> str:
    return f'fill="{mark["color"]}" fill-opacity="{mark.get("opacity", 1)}"'


def _stroke(mark: dict[str, Any]) -> str:
    dash = " ".join(map(str, mark.get("strokeDash", ["none"])))
    width = mark.get("strokeWidth", 1)
    return f'stroke="{mark["color"]}" stroke-width="{width}" stroke-dasharray="{dash}"'
