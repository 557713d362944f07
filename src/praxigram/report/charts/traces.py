"""A recorded channel along its clock."""

import polars as pl

from praxigram.report.blocks import Spec
from praxigram.report.charts.axes import axis_for
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import MUTED, PALETTE, RULE, WASH

_WIDTH, _LEFT, _HEAD, _PLOT = 335, 46, 22, 70
_COLOURS = {"x": PALETTE[0][0], "y": PALETTE[5][0]}


def trace_plot(trace: pl.DataFrame, *, start: float, end: float, titles: tuple[str, str]) -> Spec:
    """A panel each for the columns x and y over time. Where they are null, it is shaded."""
    across = axis_for([start, end], ticks=9 if max(-start, end) < 1000 else 4)
    half = (_WIDTH - _LEFT) / trace.height / 2
    trace = trace.with_columns(
        at=pl.Series([across.at(time, _LEFT, _WIDTH) for time in trace["time"]]),
        stretch=pl.col("x").is_null().rle_id(),
    )
    seen = trace.drop_nulls("x").with_columns(alone=pl.len().over("stretch") == 1)
    gaps = trace.filter(pl.col("x").is_null()).group_by("stretch", maintain_order=True)
    holes = gaps.agg(left=pl.col("at").min() - half, right=pl.col("at").max() + half)
    times = [(across.at(tick, _LEFT, _WIDTH), text) for tick, text in across.ticks]
    names, labels, shades, grid, lines = [], [], [], [], []
    foot = 0
    for (axis, colour), title in zip(_COLOURS.items(), titles, strict=True):
        top, foot = foot + _HEAD, foot + _HEAD + _PLOT
        up = axis_for(seen[axis], ticks=4, margin=0.05)
        names.append({"x": _LEFT, "y": top - 9, "text": title})
        labels += [{"x": _LEFT - 5, "y": up.at(at, foot, top), "text": t} for at, t in up.ticks]
        shades += [{"x": a, "x2": b, "y": top, "y2": foot} for _, a, b in holes.rows()]
        grid += [{"x": x, "y": top, "y2": foot} for x, _ in times]
        points = [
            {"x": at, "y": up.at(value, foot, top), "detail": stretch}
            for at, value, stretch in seen.select("at", axis, "stretch").rows()
        ]
        dots = [point for point, alone in zip(points, seen["alone"], strict=True) if alone]
        lines += [
            layer("line", points, color=colour, strokeWidth=1.2),
            layer("circle", dots, color=colour, size=6, opacity=1),
        ]
    scale = [{"x": x, "y": foot + 11, "text": text} for x, text in times]
    scale.append({"x": (_LEFT + _WIDTH) / 2, "y": foot + 26, "text": "seconds"})
    layers = [
        layer("rect", shades, color=WASH),
        layer("rule", grid, color=RULE),
        *lines,
        layer("text", names, align="left", fontSize=11),
        layer("text", labels, align="right", color=MUTED, fontSize=11),
        layer("text", scale, color=MUTED, fontSize=11),
    ]
    return canvas(_WIDTH, foot + 34, layers)
