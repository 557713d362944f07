"""A chart that sets figures against what they have to beat."""

from collections.abc import Sequence

from praxigram.report.blocks import Badge, Spec
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import INK
from praxigram.report.formatting import number

_WIDTH = 310
_BAR = 24
_BARS_FROM, _BARS_TO = 24, 268


def bars_to_mark(
    bars: Sequence[tuple[Badge, float]], *, mark: float, label: str, most: float, decimals: int
) -> Spec:
    """A bar from 0 for each badge, cut off at `most`, and a dashed line at `mark`."""

    def x(value: float) -> float:
        return _BARS_FROM + (_BARS_TO - _BARS_FROM) * min(value, most) / most

    bodies, discs, marks, values = [], [], [], []
    for row, (badge, value) in enumerate(bars):
        y = 30 + _BAR * row
        bodies.append(
            {"x": _BARS_FROM, "x2": x(value), "y": y - 5, "y2": y + 5, "color": badge.colour}
        )
        discs.append({"x": 9, "y": y, "color": badge.colour})
        marks.append({"x": 9, "y": y, "color": badge.ink, "text": badge.mark})
        values.append({"x": _WIDTH, "y": y, "text": number(value, decimals)})
    foot = 20 + _BAR * len(bars)
    layers = [
        layer("rect", bodies),
        layer("circle", discs, size=330, opacity=1),
        layer("text", marks, fontSize=11, fontWeight="bold", dy=1),
        layer("text", values, align="right"),
        layer("rule", [{"x": x(mark), "y": 14, "y2": foot}], color=INK, strokeDash=[3, 3]),
        layer("text", [{"x": x(mark), "y": 5, "text": label}]),
    ]
    return canvas(_WIDTH, foot, layers)
