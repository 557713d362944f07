"""One learning curve, small enough to stand beside others on the same axes."""

from collections.abc import Sequence

from praxigram.report.blocks import Spec
from praxigram.report.charts.axes import Axis
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import MUTED, PALETTE, RULE

_WIDTH, _LEFT, _TOP, _FOOT = 250, 26, 18, 130


def learning_plot(
    points: Sequence[tuple[float, float, float | None]],
    *,
    across: Axis,
    up: Axis,
    plateau: float | None,
) -> Spec:
    """Draw (trial, score, fitted) points as dots and a line, and the plateau as a dashed one."""

    def x(trial: float) -> float:
        return across.at(trial, _LEFT, _WIDTH)

    def y(score: float) -> float:
        return up.at(score, _FOOT, _TOP)

    def level(score: float) -> dict[str, float]:
        return {"x": _LEFT, "x2": _WIDTH, "y": y(score)}

    colour = PALETTE[0][0]
    line = [{"x": x(trial), "y": y(fitted)} for trial, _, fitted in points if fitted is not None]
    dots = [{"x": x(trial), "y": y(score)} for trial, score, _ in points]
    below = [{"x": x(tick), "y": _FOOT + 11, "text": text} for tick, text in across.ticks]
    below.append({"x": (_LEFT + _WIDTH) / 2, "y": _FOOT + 26, "text": "Trial"})
    beside = [{"x": _LEFT - 5, "y": y(tick), "text": text} for tick, text in up.ticks]
    beside.append({"x": _LEFT - 5, "y": 6, "text": "Skill"})
    layers = [
        layer("rule", [level(tick) for tick, _ in up.ticks], color=RULE),
        layer("rule", [] if plateau is None else [level(plateau)], color=MUTED, strokeDash=[4, 3]),
        layer("line", line, color=colour, strokeWidth=2),
        layer("circle", dots, color=colour, size=36, opacity=0.7),
        layer("text", below, color=MUTED, fontSize=11),
        layer("text", beside, color=MUTED, fontSize=11, align="right"),
    ]
    return canvas(_WIDTH, _FOOT + 34, layers)
