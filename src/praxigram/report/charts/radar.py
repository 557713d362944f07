"""The radar chart."""

import math
from collections.abc import Mapping, Sequence

import polars as pl
from polars import col

from praxigram.report.blocks import Spec
from praxigram.report.charts.base import DASHED, at, chart, grouped, layer, printable, values
from praxigram.report.charts.theme import MUTED, RULE, WHITE, Look
from praxigram.report.formatting import label_lines

FEWEST_AXES = 3

_LINE = 14
_PLACE = {name: at(name) | {"scale": {"domain": [-1, 1]}, "axis": None} for name in ("x", "y")}
_SPAN = _PLACE | {"x2": {"field": "x2"}, "y2": {"field": "y2"}}
_BESIDE = 150  # The room that the labels at both sides take together.


def radar(axes: Sequence[str], values: Sequence[float], notes: Sequence[str], colour: str) -> Spec:
    """Draw an outline on three or more axes, clockwise from the top, with a dashed ring halfway.

    Parameters
    ----------
    values
        From 0 (the centre) to 1 (the rim). Any beyond are drawn at the limit.
    notes
        A line to put under each axis's name, such as its value.
    """
    count = len(axes)
    frame = _placed(pl.DataFrame({"axis": range(count), "value": values}, strict=False), count)
    fill = {"stroke": colour, "fill": colour, "fillOpacity": 0.22}
    layers = [
        *_web(count, [1]),
        layer(
            frame,
            {"type": "line", "interpolate": "linear-closed"} | fill,
            order=at("axis"),
            **_PLACE,
        ),
        layer(frame, {"type": "circle", "color": colour, "opacity": 1, "size": 28}, **_PLACE),
        _rings(count, [0.5], color=MUTED, strokeDash=DASHED),
        *_labels(axes, notes),
    ]
    return chart(frame, layers, height=160, width=160)


def radars(
    frame: pl.DataFrame, axes: Sequence[str], *, looks: Mapping[str, Look] | None = None
) -> Spec:
    """An outline for each `group` through its `value`s, from 0 to 1, on a scale of rings.

    `axis` is a place among the `axes`. A missing value leaves a gap, and is never drawn as 0.
    """
    count = len(axes)
    style = {"symbolType": "stroke", "symbolSize": 300, "offset": 48}
    frame, paint = grouped(frame.drop_nulls("value"), looks, "strokeDash", **style)
    frame = _placed(frame, count)
    ends = frame.select("group", axis=(col("axis") - 1) % count, x2="x", y2="y")
    # The first is drawn last, so that it lies on top.
    frame = frame.join(ends, on=["group", "axis"], how="left", maintain_order="left").reverse()
    sides = layer(frame, {"type": "rule", "strokeWidth": 1.8}, **_SPAN, **paint)
    colour = {"color": paint["color"]} if paint else {}
    scale = pl.DataFrame({"x": 0.0, "y": [0, 0.5, 1], "text": ["0", "0.5", "1"]}, strict=False)
    small = {"type": "text", "align": "right", "dx": -5, "dy": 4, "fontSize": 11}
    layers = [
        *_web(count, [0.25, 0.5, 0.75, 1]),
        sides | {"transform": [{"filter": "isValid(datum.x2)"}]},
        layer(frame, {"type": "circle", "opacity": 1, "size": 30}, **_PLACE, **colour),
        _own(scale, small | {"color": WHITE, "stroke": WHITE, "strokeWidth": 3}),
        _own(scale, small | {"color": MUTED}),
        *_labels(axes, [""] * count),
    ]
    return chart(frame, layers, height=200, width=200, beside=_BESIDE)


def _placed(frame: pl.DataFrame, count: int, most: float = 1) -> pl.DataFrame:
    angle, reach = col("axis") * math.tau / count, col("value").cast(pl.Float64).clip(0, most)
    return frame.with_columns(x=(reach * angle.sin()).round(4), y=(reach * angle.cos()).round(4))


def _ring(count: int, reach: float) -> pl.DataFrame:
    return _placed(pl.DataFrame({"axis": range(count), "value": reach}), count, 2).select("x", "y")


def _own(frame: pl.DataFrame, mark: Spec) -> Spec:
    """A layer with data of its own."""
    encoding = _SPAN if "x2" in frame.columns else _PLACE
    text = {"text": {"field": "text"}} if "text" in frame.columns else {}
    return layer(frame, mark, **encoding, **text) | {"data": values(frame)}


def _rings(count: int, reaches: Sequence[float], **style: object) -> Spec:
    after = (pl.int_range(count) + 1) % count
    ends = {"x2": col("x").gather(after), "y2": col("y").gather(after)}
    sides = pl.concat(_ring(count, reach).with_columns(**ends) for reach in reaches)
    return _own(sides, {"type": "rule", **style})


def _web(count: int, reaches: Sequence[float]) -> list[Spec]:
    spokes = _ring(count, 1).with_columns(x2=0, y2=0)
    return [_own(spokes, {"type": "rule", "color": RULE}), _rings(count, reaches, color=RULE)]


def _labels(axes: Sequence[str], notes: Sequence[str]) -> list[Spec]:
    """Each axis's name over its note, as a block of text that leans away from the rim."""
    names, below = [], []
    for name, note, (x, y) in zip(axes, notes, _ring(len(axes), 1.09).rows(), strict=True):
        lines = label_lines(printable(name, 200), 14)
        align = "center" if abs(x) < 0.1 else "left" if x > 0 else "right"
        top = -_LINE * (len(lines) + bool(note)) * (1 + y / 1.09) / 2
        names.append({"x": x, "y": y, "align": align, "dy": top, "text": "\n".join(lines)})
        below.append(names[-1] | {"dy": top + _LINE * len(lines), "text": note})
    style = {"type": "text", "baseline": "top", "lineBreak": "\n"}
    style_of_row = style | {name: {"expr": f"datum.{name}"} for name in ("align", "dy")}
    noted = [_own(pl.DataFrame(below), style_of_row | {"color": MUTED})] * any(notes)
    return [_own(pl.DataFrame(names), style_of_row), *noted]
