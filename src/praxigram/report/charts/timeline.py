"""The operational units of one run, along its clock."""

from typing import Any

import polars as pl

from praxigram.report.blocks import Spec
from praxigram.report.charts.theme import PALETTE, RULE
from praxigram.report.formatting import shortened

_COLOURS = {
    "Gazing": PALETTE[4][0],
    "Approach": PALETTE[1][0],
    "Before the touch": "#a9b4bf",
    "Operating": PALETTE[6][0],
    "Since the previous step": PALETTE[2][0],
}


def unit_timeline(units: pl.DataFrame) -> Spec:
    """A row for each unit, with a bar for each of its periods whose two ends are known."""
    origin = units.select(pl.min_horizontal("begin", "start", "end").min()).item() or 0
    bars, labels = [], []
    for unit in units.iter_rows(named=True):
        labels.append(f"{unit['unit']}. {shortened(unit['step'] or '', 20)}")
        bars += [
            {
                "unit": labels[-1],
                "period": name,
                "from": round(a - origin, 2),
                "to": round(b - origin, 2),
            }
            for name, a, b in _periods(unit)
            if a is not None and b is not None
        ]
    present = [name for name in _COLOURS if any(bar["period"] == name for bar in bars)]
    seconds = {"title": "Seconds into the run", "grid": True, "gridColor": RULE, "tickCount": 6}
    return {
        "width": 390,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "height": 18 * len(labels),
        "data": {"values": bars},
        "mark": {"type": "bar", "height": 12, "tooltip": True},
        "encoding": {
            "y": {
                "field": "unit",
                "type": "nominal",
                "scale": {"domain": labels},
                "axis": {"title": None, "ticks": False, "labelPadding": 6},
            },
            "x": {"field": "from", "type": "quantitative", "axis": seconds},
            "x2": {"field": "to"},
            "color": {
                "field": "period",
                "type": "nominal",
                "scale": {"domain": present, "range": [_COLOURS[name] for name in present]},
                "legend": {"title": None, "orient": "top"},
            },
        },
    }


def _periods(unit: dict[str, Any]) -> list[tuple[str, float | None, float | None]]:
    begin, approach, start, end = (unit[name] for name in ("begin", "approach", "start", "end"))
    if unit["duration"] is not None and None in (start, end):
        return [("Since the previous step", begin, begin + unit["duration"])]
    if approach is None:
        return [("Before the touch", begin, start), ("Operating", start, end)]
    return [("Gazing", begin, approach), ("Approach", approach, start), ("Operating", start, end)]
