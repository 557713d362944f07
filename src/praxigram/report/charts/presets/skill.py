"""Charts of steps and recordings: timelines, traces, heat maps and a step's course over trials."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from polars import col

from praxigram.numerics.arrays import Floats
from praxigram.report.blocks import Spec
from praxigram.report.charts.base import Axis, Reference, extent, titled
from praxigram.report.charts.grids import Shading, heatmap, surface
from praxigram.report.charts.plots import in_panels, lines, overlay, panels
from praxigram.report.charts.rows import timeline
from praxigram.report.charts.theme import (
    AMBER,
    BLUE,
    DIVERGING,
    GREEN,
    HEAT,
    INDIGO,
    INK,
    ORANGE,
    RULE,
    SKY,
    WHITE,
    Look,
)
from praxigram.report.formatting import number, shortened

_PERIODS = {
    "Gazing": Look(SKY),
    "Approach": Look(AMBER),
    "Before the touch": Look("#a9b4bf"),
    "Operating": Look(INDIGO),
    "Since the previous step": Look(GREEN),
}
# Cells with less than this share of the hottest would be drawn all but white.
_FAINTEST = 0.004
_NOTABLE = 0.05

Curve = tuple[str, str, str, Sequence[tuple[int, float]]]
"""A step's name, its class in words, its colour, and its value at each attempt."""


def unit_timeline(units: pl.DataFrame) -> Spec:
    """A row for each unit, with a bar for each of its periods whose two ends are known."""
    origin = extent(units["begin"], units["start"], units["end"])[0]
    bars = [
        (
            f"{unit['unit']}. {unit['step'] or ''}",
            name,
            round(a - origin, 2),
            round(b - origin, 2),
            f"{b - a:,.2f} s",
        )
        for unit in units.iter_rows(named=True)
        for name, a, b in _periods(unit)
        if a is not None and b is not None
    ]
    schema = {"label": str, "group": str, "start": float, "end": float, "tip": str}
    frame = pl.DataFrame(bars, schema, orient="row")
    return timeline(frame, Axis("Time into the run (s)", zero=True), looks=_PERIODS)


def _periods(unit: dict[str, Any]) -> list[tuple[str, float | None, float | None]]:
    begin, approach, start, end = (unit[name] for name in ("begin", "approach", "start", "end"))
    if unit["duration"] is not None and None in (start, end):
        return [("Since the previous step", begin, begin + unit["duration"])]
    if approach is None:
        return [("Before the touch", begin, start), ("Operating", start, end)]
    return [("Gazing", begin, approach), ("Approach", approach, start), ("Operating", start, end)]


def trace_plot(trace: pl.DataFrame, *, start: float, end: float, titles: tuple[str, str]) -> Spec:
    """A line each for the columns x and y over time. Where they are null, it is shaded."""
    half = (end - start) / trace.height / 2
    trace = trace.with_columns(stretch=col("x").is_null().rle_id())
    gaps = trace.filter(col("x").is_null()).group_by("stretch", maintain_order=True)
    holes = gaps.agg(left=col("time").min() - half, right=col("time").max() + half)
    alone = pl.len().over("stretch") == 1
    frame = pl.concat(
        trace.select(group=pl.lit(title), x="time", y=name, observed=pl.when(alone).then(name))
        for name, title in zip("xy", titles, strict=True)
    )
    return lines(
        frame,
        Axis("Time (s)", (start, end)),
        Axis("In the recording’s own unit"),
        looks=dict(zip(titles, (Look(BLUE), Look(ORANGE)), strict=True)),
        shaded=holes.select("left", "right").rows(),
        shade="Nothing usable",
        height=150,
    )


def gaze_maps(maps: Sequence[tuple[str, Floats]]) -> Spec:
    """Titled square maps side by side, on one colour scale, with the hotspot at each centre."""
    hottest = float(max(shares.max() for _, shares in maps)) or 1
    side, parts, lost = len(maps[0][1]), [], []
    for title, shares in maps:
        shown = shares > _FAINTEST * hottest
        shown[side // 2, side // 2] = True  # A map without a cell would have no panel.
        y, x = np.nonzero(shown)
        cells = {"x": x, "x2": x + 1, "y": y, "y2": y + 1, "value": shares[shown].round(5)}
        parts.append(pl.DataFrame({"panel": title, **cells}))
        lost.append(1 - shares.sum())
    stops = [hottest * share**2 for share in (0, 1 / 3, 2 / 3, 1)]
    centre = pl.DataFrame({"x": side / 2, "y": side / 2})
    cross = {"shape": "cross", "size": 70, "fill": WHITE, "stroke": INK, "strokeWidth": 1}
    spec = surface(
        in_panels(pl.concat(parts), 30),
        Axis("", (0, side), numbered=False),
        Axis("", (0, side), numbered=False, reverse=True),
        Shading("Share of the gaze in a cell", stops, HEAT, "sqrt", ".0%"),
        over=[overlay(centre, "point", opacity=1, **cross)],
        height=140,
        width=140,
    )
    if max(lost) >= _NOTABLE:
        spec = titled(spec, "", f"Off the map: {' and '.join(f'{one:z.0%}' for one in lost)}")
    spec = panels(spec, 2)
    spec["spec"]["view"] = {"stroke": RULE}
    return spec


def step_curves(curves: Sequence[Curve], axis: Axis, threshold: float) -> Spec:
    """A small panel for each step, all on one `axis`, with the threshold of hardness dashed."""
    frame = pl.DataFrame(
        [(name, kind, *point) for name, kind, _, points in curves for point in points],
        {"panel": str, "group": str, "x": int, "y": float},
        orient="row",
    )
    spec = lines(
        in_panels(frame, 16),
        Axis("Trial"),
        Axis("", axis.domain),
        looks={kind: Look(colour) for _, kind, colour, _ in curves},
        marked=[Reference(threshold, "")],
        height=64,
        width=88,
    )
    return panels(titled(spec, "", f"{axis.title}. Hard from the dashed line up."), 3)


def shaded_grid(
    titles: Sequence[str],
    rows: Sequence[tuple[str, Sequence[float | None]]],
    middles: Sequence[float],
    *,
    of_operators: bool = False,
) -> Spec:
    """Named rows of positive numbers: orange at twice their column's middle, and blue at half."""
    frame = pl.DataFrame(
        {
            "label": name,
            "column": title,
            "value": 1.0 if value is None or middle <= 0 else min(max(value / middle, 0.5), 2.0),
            "text": number(value, 2),
            "tip": f"{shortened(name)}: {number(value, 2)}",
        }
        | ({"operator": name} if of_operators else {})
        for name, values in rows
        for title, value, middle in zip(titles, values, middles, strict=True)
    )
    return heatmap(frame, Shading("Multiple of the usual", (0.5, 1, 2), DIVERGING[::-1], "log"))
