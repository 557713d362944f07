"""Layers placed in pixels, for the charts that Vega-Lite has no mark for."""

import math
from collections.abc import Sequence
from itertools import count
from typing import Any

from praxigram.report.blocks import Spec

_UNSCALED = {
    "x": "quantitative",
    "y": "quantitative",
    "opacity": "quantitative",
    "color": "nominal",
}
_PLAIN = {"text": "nominal", "tooltip": "nominal", "detail": "nominal", "order": "quantitative"}


def layer(mark: str, rows: Sequence[dict[str, Any]], **style: Any) -> Spec:
    """Draw a mark for each row. A row's keys are encoding channels, and its values are final."""
    encoding: Spec = {}
    for channel in rows[0] if rows else ():
        encoding[channel] = {"field": channel}
        if channel in _UNSCALED:
            encoding[channel] |= {"type": _UNSCALED[channel], "scale": None}
        elif channel in _PLAIN:
            encoding[channel] |= {"type": _PLAIN[channel]}
    values = [
        {key: round(value, 2) if isinstance(value, float) else value for key, value in row.items()}
        for row in rows
    ]
    return {"data": {"values": values}, "mark": {"type": mark, **style}, "encoding": encoding}


def spread_out(places: Sequence[tuple[float, float]], gap: float) -> list[tuple[float, float]]:
    """Move each place that would cover an earlier one to a free place nearby, upwards first.

    >>> spread_out([(50, 50), (52, 50), (90, 50)], 10)
    [(50, 50), (52.0, 40.0), (90, 50)]
    """
    taken: list[tuple[float, float]] = []
    for x, y in places:
        around = (
            (x + gap * ring * math.sin(turn), y - gap * ring * math.cos(turn)) if ring else (x, y)
            for ring in count()
            for turn in (math.tau * eighth / 8 for eighth in range(8))
        )
        taken.append(next(at for at in around if all(math.dist(at, to) >= gap for to in taken)))
    return taken


def canvas(width: float, height: float, layers: Sequence[Spec]) -> Spec:
    """Stack layers, the first lowest. The picture grows to hold any label that sticks out."""
    drawn = [one for one in layers if one["data"]["values"]]
    return {"width": width, "height": height, "layer": drawn}
