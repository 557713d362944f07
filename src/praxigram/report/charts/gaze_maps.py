"""Heat maps of the gaze around a hotspot."""

from collections.abc import Sequence

import numpy as np

from praxigram.numerics.arrays import Floats
from praxigram.report.blocks import Spec
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import INK, MUTED, RULE, WHITE

_CELL, _GAP, _TOP = 10, 14, 18
_HEAT = ("#fffbe6", "#fdc45a", "#e8590c", "#8a1c0a")
# Cells with less than this share of the hottest would be drawn all but white.
_FAINTEST = 0.004
_NOTABLE = 0.05


def gaze_maps(maps: Sequence[tuple[str, Floats]]) -> Spec:
    """Titled square maps side by side, on one colour scale, with the hotspot at each centre."""
    hottest = max(shares.max() for _, shares in maps) or 1
    side = _CELL * len(maps[0][1])
    cells, frames, centres, titles, feet = [], [], [], [], []
    for place, (title, shares) in enumerate(maps):
        left = place * (side + _GAP)
        for row, column in np.argwhere(shares > _FAINTEST * hottest).tolist():
            x, y = left + _CELL * column, _TOP + _CELL * row
            heat = float(np.sqrt(shares[row, column] / hottest))
            cells.append({"x": x, "x2": x + _CELL, "y": y, "y2": y + _CELL, "color": heat})
        frames.append({"x": left, "x2": left + side, "y": _TOP, "y2": _TOP + side})
        centres.append({"x": left + side / 2, "y": _TOP + side / 2})
        titles.append({"x": left, "y": 8, "text": title})
        if (outside := 1 - shares.sum()) >= _NOTABLE:
            feet.append(
                {"x": left, "y": _TOP + side + 11, "text": f"{outside:.0%} lies off the map"}
            )
    shaded = layer("rect", cells)
    if cells:
        scale = {"domain": [0, 0.33, 0.67, 1], "range": list(_HEAT), "interpolate": "rgb"}
        shaded["encoding"]["color"] |= {"type": "quantitative", "scale": scale, "legend": None}
    layers = [
        shaded,
        layer("rect", frames, filled=False, stroke=RULE),
        layer(
            "point",
            centres,
            shape="cross",
            size=70,
            fill=WHITE,
            stroke=INK,
            strokeWidth=1,
            opacity=1,
        ),
        layer("text", titles, align="left"),
        layer("text", feet, align="left", color=MUTED, fontSize=11),
    ]
    return canvas(len(maps) * (side + _GAP) - _GAP, _TOP + side + 18, layers)
