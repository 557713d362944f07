"""Lines with their intervals as bands, one for each operator."""

from collections.abc import Sequence
from dataclasses import dataclass

from praxigram.report.blocks import Spec
from praxigram.report.charts.theme import RULE

_WIDTH, _HEIGHT = 340, 220


@dataclass(frozen=True)
class Band:
    """A line through (x, y, low, high) points. The ends are None where there is no interval."""

    name: str
    points: Sequence[tuple[float, float, float | None, float | None]]
    colour: str
    dash: Sequence[int]


def band_plot(bands: Sequence[Band], *, across: str, up: str) -> Spec:
    """Draw the bands on one pair of axes with these titles, over a legend."""
    rows = [
        {"name": band.name}
        | {
            field: None if value is None else float(f"{value:.6g}")
            for field, value in zip(("x", "y", "low", "high"), point, strict=True)
        }
        for band in bands
        for point in band.points
    ]
    names = [band.name for band in bands]
    legend = {"title": None, "columns": 2, "labelLimit": 160, "symbolType": "stroke"}
    style = {"symbolSize": 400, "symbolOpacity": 1, "symbolStrokeWidth": 2}
    by_name = {"field": "name", "type": "nominal"}
    colours = {"domain": names, "range": [band.colour for band in bands]}
    dashes = {"domain": names, "range": [list(band.dash) or [1, 0] for band in bands]}
    x = {"field": "x", "type": "quantitative", "title": across}
    x_style = {"scale": {"zero": False, "nice": False}, "axis": {"tickCount": 5}}
    y = {"field": "y", "type": "quantitative", "title": up}
    y_style = {"axis": {"grid": True, "gridColor": RULE, "tickCount": 5}}
    colour = by_name | {"scale": colours, "legend": legend | style}
    area = {
        "y": y | y_style | {"field": "low"},
        "y2": {"field": "high"},
        "color": colour,
    }
    line = {
        "y": y | y_style,
        "color": colour,
        "strokeDash": by_name | {"scale": dashes, "legend": legend},
        "tooltip": [by_name | {"title": "Operator"}],
    }
    layers = [{"mark": {"type": "line", "strokeWidth": 1.6}, "encoding": line}]
    if any(row["low"] is not None for row in rows):
        layers.insert(0, {"mark": {"type": "area", "opacity": 0.16}, "encoding": area})
    return {
        "width": _WIDTH,
        "height": _HEIGHT,
        "data": {"values": rows},
        "encoding": {"x": x | x_style},
        "layer": layers,
    }
