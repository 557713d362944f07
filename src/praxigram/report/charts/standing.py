"""One operator against the others: gap by gap, and trial by trial."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from praxigram.report.blocks import Spec
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import INK, MUTED, RULE, WASH
from praxigram.report.formatting import decimals_for, number, shortened

_WIDTH, _ROW, _TOP = 340, 34, 20
# Gaps beyond this many standard deviations are drawn at the edge, so all pages share one scale.
_REACH = 3.0
_TONES = {"behind": "#a33400", "ahead": "#00694d"}
_LEFT, _HEIGHT = 44, 110
_MOST_TICKS = 8


class Gap(NamedTuple):
    """A row: `lead` and its interval are in standard deviations, and positive is better."""

    title: str
    figures: str
    lead: float
    low: float | None
    high: float | None
    verdict: str


def gap_plot(gaps: Sequence[Gap]) -> Spec:
    """Each gap as a dot and a bar on a line, whose middle is the level of the others."""

    def x(lead: float) -> float:
        return _WIDTH / 2 + (_WIDTH / 2 - 5) * max(-1.0, min(lead / _REACH, 1.0))

    titles, notes, lines, ticks, bars, dots = [], [], [], [], [], []
    for place, gap in enumerate(gaps):
        y, colour = _TOP + _ROW * place + 24, _TONES.get(gap.verdict, MUTED)
        note = f"{gap.verdict}, {gap.figures}" if gap.verdict in _TONES else gap.figures
        titles.append({"x": 0, "y": y - 13, "text": shortened(gap.title, max(50 - len(note), 12))})
        notes.append({"x": _WIDTH, "y": y - 13, "text": note, "color": colour})
        lines.append({"x": 0, "x2": _WIDTH, "y": y})
        ticks.append({"x": x(0), "y": y - 5, "y2": y + 5})
        dots.append({"x": x(gap.lead), "y": y, "color": colour})
        if gap.low is not None and gap.high is not None:
            bars.append({"x": x(gap.low), "x2": x(gap.high), "y": y, "color": colour})
    heads = [
        (0, "← worse", "left"),
        (_WIDTH / 2, "the others", "center"),
        (_WIDTH, "better →", "right"),
    ]
    layers = [
        layer("rule", lines, color=WASH, strokeWidth=6),
        layer("rule", ticks, color=INK),
        layer("rule", bars, strokeWidth=2),
        layer("circle", dots, size=80, opacity=1),
        layer("text", titles, align="left"),
        layer("text", notes, align="right", fontSize=11),
        *(
            layer("text", [{"x": at, "y": 8, "text": text}], align=side, color=MUTED, fontSize=11)
            for at, text, side in heads
        ),
    ]
    return canvas(_WIDTH, _TOP + _ROW * len(gaps), layers)


def trial_plot(points: Sequence[tuple[float, float, float | None]], title: str) -> Spec:
    """Draw trial, own value and the others' mean, for two or more trials in their order."""
    first, last = points[0][0], points[-1][0]
    values = [value for _, *pair in points for value in pair if value is not None]
    low, high = min(values), max(values)

    def place(trial: float, value: float) -> dict[str, float]:
        rise = (value - low) / (high - low) if high > low else 0.5
        along = (trial - first) / (last - first)
        return {"x": _LEFT + 8 + (_WIDTH - _LEFT - 16) * along, "y": _TOP + _HEIGHT * (1 - rise)}

    own = [place(trial, value) for trial, value, _ in points]
    others = [place(trial, value) for trial, _, value in points if value is not None]
    decimals, foot = decimals_for([low, high]), _TOP + _HEIGHT
    levels = [(place(first, end)["y"], number(end, decimals)) for end in sorted({low, high})]
    ticks = [trial for trial, *_ in points]
    crowded = min(b - a for a, b in pairwise(ticks)) * _MOST_TICKS < last - first
    trials = [
        {"x": place(trial, low)["x"], "y": foot + 15, "text": f"{trial:g}"}
        for trial in ((first, last) if crowded else ticks)
    ]
    trials.append({"x": (_LEFT + _WIDTH) / 2, "y": foot + 30, "text": "Trial"})
    scale = [{"x": _LEFT - 4, "y": y, "text": text} for y, text in levels]
    layers = [
        layer("rule", [{"x": _LEFT, "x2": _WIDTH, "y": y} for y, _ in levels], color=RULE),
        layer("line", others, color=MUTED, strokeDash=[4, 3], strokeWidth=1.5),
        layer("line", own, color=INK, strokeWidth=2),
        layer("circle", own, color=INK, size=40, opacity=1),
        layer("text", scale, align="right", color=MUTED, fontSize=11),
        layer("text", trials, color=MUTED, fontSize=11),
        layer("text", [{"x": 0, "y": 2, "text": shortened(title, 40)}], align="left"),
    ]
    return canvas(_WIDTH, foot + 38, layers)
