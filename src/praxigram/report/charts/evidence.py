"""Charts that set a figure against what it has to beat."""

from collections.abc import Mapping, Sequence
from statistics import median

from praxigram.report.blocks import Badge, Spec
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import INK, MUTED, PALETTE, RULE
from praxigram.report.formatting import number

_WIDTH = 310
_STRIP, _BAR = 54, 24
_BARS_FROM, _BARS_TO = 24, 268


def against_chance(observed: float, references: Mapping[str, Sequence[float]]) -> Spec:
    """A strip of dots for each kind of random data, and a line at the observed value.

    A freak draw, far beyond both that value and the typical draws, is drawn at the end.
    """
    usual = max(observed, *map(median, references.values()))
    highest = min(max(observed, *map(max, references.values())) * 1.04, 1.5 * usual) or 1.0
    foot = 20 + _STRIP * len(references)

    def x(value: float) -> float:
        return _WIDTH * min(value / highest, 1)

    titles, dots = [], []
    for row, (title, draws) in enumerate(references.items()):
        top = 28 + _STRIP * row
        titles.append({"x": 0, "y": top, "text": title})
        dots += [
            {"x": x(value), "y": top + 13 + 3 * (place % 7), "tooltip": number(value, 1)}
            for place, value in enumerate(draws)
        ]
    at, colour = x(observed), PALETTE[0][0]
    label = {"x": at, "y": 5, "text": f"These runs: {number(observed, 1)}"}
    ticks = [{"x": x(tick), "y": foot + 12, "text": number(tick)} for tick in _ticks(highest)]
    layers = [
        layer("rule", [{"x": 0, "x2": _WIDTH, "y": foot}], color=RULE),
        layer("rule", [{"x": t["x"], "y": foot, "y2": foot + 4} for t in ticks], color=MUTED),
        layer("text", ticks, color=MUTED, fontSize=11),
        layer("circle", dots, color=MUTED, size=20, opacity=0.6),
        layer("rule", [{"x": at, "y": 14, "y2": foot}], color=colour, strokeWidth=2.5),
        layer("text", titles, align="left"),
        layer(
            "text", [label], align="right" if at > 100 else "left", color=colour, fontWeight="bold"
        ),
    ]
    return canvas(_WIDTH, foot + 20, layers)


def _ticks(highest: float) -> range:
    """At most six whole numbers from 0, in steps of 1, 2 or 5 times a power of ten."""
    power = 10 ** (len(str(int(highest / 6))) - 1)
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor > highest / 6)
    return range(0, int(highest) + 1, step)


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
