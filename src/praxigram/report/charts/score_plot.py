"""Specimens by their scores on the first two modes."""

from collections.abc import Mapping, Sequence

import numpy as np

from praxigram.numerics.arrays import Floats
from praxigram.report.blocks import Spec
from praxigram.report.charts.axes import axis_for, fitted
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import MUTED, PALETTE, RULE

MOST_GROUPS = len(PALETTE)
_LEFT, _RIGHT, _TOP, _FOOT = 44, 315, 24, 250
_SYMBOLS = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down")


def score_plot(
    scores: Floats,
    groups: Mapping[str, Floats],
    rest: Floats,
    paths: Sequence[Floats],
    titles: Sequence[str],
) -> Spec:
    """Axes that hold `scores` (n, 2), a symbol for each group, grey dots and grey paths."""
    across, up = (axis_for(one.tolist(), ticks=5, margin=0.05, whole=False) for one in scores.T)

    def placed(points: Floats) -> list[dict[str, float]]:
        return [
            {"x": across.at(x, _LEFT, _RIGHT), "y": up.at(y, _FOOT, _TOP)}
            for x, y in np.asarray(points).tolist()
        ]

    xs = [{"x": across.at(at, _LEFT, _RIGHT), "text": text} for at, text in across.ticks]
    ys = [{"y": up.at(at, _FOOT, _TOP), "text": text} for at, text in up.ticks]
    lines = [
        point | {"detail": number, "order": place}
        for number, path in enumerate(paths)
        for place, point in enumerate(placed(path))
    ]
    small = {"color": MUTED, "fontSize": 11}
    layers = [
        layer("rule", [{"x": x["x"], "y": _TOP, "y2": _FOOT} for x in xs], color=RULE),
        layer("rule", [{"y": y["y"], "x": _LEFT, "x2": _RIGHT} for y in ys], color=RULE),
        layer("text", [x | {"y": _FOOT + 11} for x in xs], **small),
        layer("text", [y | {"x": _LEFT - 5} for y in ys], align="right", **small),
        layer("text", [{"x": (_LEFT + _RIGHT) / 2, "y": _FOOT + 27, "text": titles[0]}], **small),
        layer("text", [{"x": 0, "y": 8, "text": titles[1]}], align="left", **small),
        layer("line", lines, color=MUTED, strokeWidth=0.7, opacity=0.35),
        layer("circle", placed(rest), color=MUTED if groups else PALETTE[0][0], size=22),
    ]
    for number, (name, points) in enumerate(groups.items()):
        x, y = 10 + 155 * (number % 2), _FOOT + 50 + 18 * (number // 2)
        look = {"color": PALETTE[number][0], "shape": _SYMBOLS[number % len(_SYMBOLS)]}
        layers += [
            layer("point", [*placed(points), {"x": x, "y": y}], filled=True, size=40, **look),
            layer("text", [{"x": x + 10, "y": y, "text": fitted(name, 135)}], align="left"),
        ]
    return canvas(_RIGHT + 5, _FOOT + 40 + 18 * -(-len(groups) // 2), layers)
