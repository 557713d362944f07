"""Charts of gaze: heat maps, scan paths, and eye movements over time."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from polars import col

from praxigram.gaze.result import HeatMap
from praxigram.numerics.arrays import Floats
from praxigram.report.blocks import Spec
from praxigram.report.charts.base import Axis, at
from praxigram.report.charts.grids import Shading, surface
from praxigram.report.charts.plots import overlay, points
from praxigram.report.charts.rows import timeline
from praxigram.report.charts.theme import AMBER, BLUE, GREEN, GREY, HEAT, INK, PINK, Look
from praxigram.report.formatting import shortened

Outlines = Sequence[tuple[str, Floats]]
"""Areas of interest, each with its corners."""

_LOOKS = {
    "Fixation": Look(BLUE),
    "Saccade": Look(AMBER),
    "Pursuit": Look(GREEN),
    "Blink": Look(PINK),
}
_FAINTEST = 0.02  # Of the hottest cell. Anything less would be drawn all but white.
_SIDE = 270  # Pixels, which a phone has room for.
_LARGEST_DOT, _LONGEST_DOT = 700, 1.5


def heat_map(heat: HeatMap, outlines: Outlines) -> Spec:
    """The share of the gaze in square cells, with y downwards as in a picture."""
    hottest = float(heat.shares.max()) or 1.0
    row, column = np.nonzero(heat.shares >= _FAINTEST * heat.shares.max())
    cells = {"x": heat.x[column], "x2": heat.x[column + 1], "y": heat.y[row], "y2": heat.y[row + 1]}
    corners = np.vstack(
        [(heat.x[0], heat.y[0]), (heat.x[-1], heat.y[-1]), *(c for _, c in outlines)]
    )
    low, high = corners.min(axis=0), corners.max(axis=0)
    width, height = np.maximum((high - low) / (high - low).max() * _SIDE, 60).round().tolist()
    stops = [share**2 for share in (0, 1 / 3, 2 / 3, 1)]
    return surface(
        pl.DataFrame(cells | {"value": (heat.shares[row, column] / hottest).round(2)}),
        Axis("x", (float(low[0]), float(high[0]))),
        Axis("y", (float(low[1]), float(high[1])), reverse=True),
        Shading("Gaze, against the most watched place", stops, HEAT, "sqrt", ".0%"),
        over=_drawn(outlines),
        height=int(height),
        width=int(width),
    )


def scan_path(events: pl.DataFrame, outlines: Outlines) -> Spec:
    """Fixations and pursuit, joined in their order. A longer one is larger."""
    frame = events.with_row_index("n", 1).select(
        *("n", "x", "y"),
        group=col("kind").str.to_titlecase(),
        seconds=col("duration").round(2),
        tip=pl.format("{}: {} s at {} s", "n", col("duration").round(2), col("start").round(2)),
    )
    corners = np.vstack([frame.select("x", "y").to_numpy(), *(c for _, c in outlines)])
    low, high = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    ends = frame[[0, -1]].select("x", "y", text=pl.Series(["first", "last"])).head(frame.height)
    kinds = set(frame["group"])
    spec = points(
        frame.drop("n"),
        Axis("x", (low[0], high[0])),
        Axis("y", (low[1], high[1])),
        looks={name: _LOOKS[name] for name in _LOOKS if name in kinds},
        equal=True,
        under=[overlay(frame.select("x", "y"), "line", color=GREY, strokeWidth=1)],
        over=[*_drawn(outlines), overlay(ends, "text", color=INK, fontWeight="bold", dy=-15)],
        height=360,
    )
    dots = next(one for one in spec["layer"] if one["mark"]["type"] == "point")
    area = {"domain": [0, _LONGEST_DOT], "range": [10, _LARGEST_DOT], "clamp": True}
    dots["encoding"]["size"] = at("seconds") | {"scale": area, "legend": None}
    dots["encoding"]["y"]["scale"]["reverse"] = True
    dots["mark"]["opacity"] = 0.6
    return spec


def event_timeline(events: pl.DataFrame) -> Spec:
    """A row for each kind of event, with a bar for each event."""
    kind = col("kind").str.to_titlecase()
    frame = events.select(
        col("start", "end").round(3),
        label=kind,
        colour=kind.replace_strict({name: look.colour for name, look in _LOOKS.items()}),
        tip=pl.format("{} s", col("duration").round(3)),
    )
    order = col("label").replace_strict(list(_LOOKS), range(len(_LOOKS)))
    return timeline(frame.sort(order, maintain_order=True), Axis("Time (s)"))


def _drawn(outlines: Outlines) -> list[Spec]:
    if not outlines:
        return []
    edges = pl.concat(
        pl.DataFrame(np.vstack([corners, corners[:1]]), ["x", "y"], orient="row").with_columns(
            path=n
        )
        for n, (_, corners) in enumerate(outlines)
    )
    names = pl.DataFrame(
        [(*corners.min(axis=0), shortened(name, 24)) for name, corners in outlines],
        {"x": float, "y": float, "text": str},
        orient="row",
    )
    return [
        overlay(edges, "line", color=INK, strokeWidth=1),
        overlay(names, "text", color=INK, align="left", baseline="top", dx=3, dy=3),
    ]
