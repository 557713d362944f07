"""One learning curve, small enough to stand beside others."""

from collections.abc import Sequence

from praxigram.report.blocks import Spec
from praxigram.report.charts.axes import Axis, text_width
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import MUTED, PALETTE, RULE

_WIDTH, _TOP, _FOOT = 250, 18, 130
_MANY_DOTS = 40


def learning_plot(
    points: Sequence[tuple[float, float | None, float | None]],
    *,
    across: Axis,
    up: Axis,
    plateau: float | None,
    band: Sequence[tuple[float, float, float]] = (),
    title: str = "Skill",
) -> Spec:
    """Draw (trial, value, fitted) points as dots and a line, over a (trial, low, high) band.

    The level `plateau` is a dashed line, and `title` names the upright axis.
    """
    left = max([26, *(text_width(text, 11) + 5 for _, text in up.ticks)])

    def x(trial: float) -> float:
        return across.at(trial, left, _WIDTH)

    def y(value: float) -> float:
        return up.at(value, _FOOT, _TOP)

    def level(value: float) -> dict[str, float]:
        return {"x": left, "x2": _WIDTH, "y": y(value)}

    colour = PALETTE[0][0]
    shade = [{"x": x(trial), "y": y(low), "y2": y(high)} for trial, low, high in band]
    line = [{"x": x(trial), "y": y(fitted)} for trial, _, fitted in points if fitted is not None]
    dots = [{"x": x(trial), "y": y(value)} for trial, value, _ in points if value is not None]
    below = [{"x": x(tick), "y": _FOOT + 11, "text": text} for tick, text in across.ticks]
    below.append({"x": (left + _WIDTH) / 2, "y": _FOOT + 26, "text": "Trial"})
    beside = [{"x": left - 5, "y": y(tick), "text": text} for tick, text in up.ticks]
    beside += [{"x": left - 5, "y": 6, "text": title}] if title else []
    layers = [
        layer("rule", [level(tick) for tick, _ in up.ticks], color=RULE),
        layer("area", shade, color=colour, opacity=0.15),
        layer("rule", [] if plateau is None else [level(plateau)], color=MUTED, strokeDash=[4, 3]),
        layer("line", line, color=colour, strokeWidth=2),
        layer("circle", dots, color=colour, size=36 if len(dots) < _MANY_DOTS else 10, opacity=0.7),
        layer("text", below, color=MUTED, fontSize=11),
        layer("text", beside, color=MUTED, fontSize=11, align="right"),
    ]
    return canvas(_WIDTH, _FOOT + 34, layers)
