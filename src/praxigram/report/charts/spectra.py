"""Eigenvalue spectra, and the eigen-entropy as scales change."""

import numpy as np

from praxigram.numerics.arrays import Floats
from praxigram.report.blocks import Spec
from praxigram.report.charts.axes import axis_for
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import INK, MUTED, PALETTE, RULE, WHITE

_LEFT, _WIDTH, _TOP, _FOOT = 38, 300, 8, 140
_BLUE = PALETTE[0][0]
_MULTIPLES = ((0.01, "÷100"), (0.1, "÷10"), (1, "as used"), (10, "×10"), (100, "×100"))
_SHADES = ("#f4f7fa", "#dce9f3", "#bdd7ea", "#95bfde", "#69a3cd", "#3f86ba", "#1d69a3", "#084a7e")


def spectrum(fractions: Floats, *, slots: int, highest: float) -> Spec:
    """A bar for each of the first `slots` modes, on an axis that reaches the share `highest`."""
    up, side = axis_for([0, 100 * highest], ticks=4), (_WIDTH - _LEFT) / slots
    bars = [
        {
            "x": _LEFT + side * (at + 0.12),
            "x2": _LEFT + side * (at + 0.88),
            "y": up.at(100 * share, _FOOT, _TOP),
            "y2": _FOOT,
            "tooltip": f"Mode {at + 1}: {share:.1%}",
        }
        for at, share in enumerate(fractions[:slots].tolist())
    ]
    across = [(_LEFT + side * (at + 0.5), str(at + 1)) for at in range(slots)]
    levels = [(up.at(value, _FOOT, _TOP), f"{label}%") for value, label in up.ticks]
    layers = [*_levels(levels), layer("rect", bars, color=_BLUE), *_foot(across, "mode", _FOOT)]
    return canvas(_WIDTH, _FOOT + 34, layers)


def entropy_curve(factors: Floats, entropies: Floats, *, highest: float) -> Spec:
    """The entropy against multiples of one scale, from a hundredth to a hundred, marked at 1."""
    up = axis_for([0, max(highest, 0.1)], ticks=4)
    line = [
        {"x": _place(factor, _LEFT, _WIDTH - 14), "y": up.at(entropy, _FOOT, _TOP)}
        for factor, entropy in zip(factors.tolist(), entropies.tolist(), strict=True)
    ]
    across = [(_place(factor, _LEFT, _WIDTH - 14), label) for factor, label in _MULTIPLES]
    layers = [
        *_levels([(up.at(value, _FOOT, _TOP), label) for value, label in up.ticks]),
        layer("line", line, color=_BLUE, strokeWidth=2),
        layer("circle", [line[int(np.abs(factors - 1).argmin())]], color=INK, size=60, opacity=1),
        *_foot(across, "scale", _FOOT),
    ]
    return canvas(_WIDTH, _FOOT + 34, layers)


def entropy_surface(factors: Floats, entropies: Floats, across: str, up: str) -> Spec:
    """The entropy (across, up) as two scales change, in bands of shade."""
    left, right, top, foot = 50, 290, 22, 262
    side = (right - left) / len(factors)
    # Bands of equal height would hide the peak, whose top is broad and nearly flat.
    drops = np.sqrt((entropies.max() - entropies) / max(np.ptp(entropies), 1e-12))
    bands = np.minimum((len(_SHADES) * (1 - drops)).astype(int), len(_SHADES) - 1)
    cells = [
        {
            "x": left + side * column,
            "x2": left + side * (column + 1) + 0.5,
            "y": foot - side * row,
            "y2": foot - side * (row + 1) - 0.5,
            "color": _SHADES[band],
            "tooltip": f"{entropies[column, row]:.3f} nats",
        }
        for (column, row), band in np.ndenumerate(bands)
    ]
    xs = [(_place(f, left + side / 2, right - side / 2), label) for f, label in _MULTIPLES]
    ys = [(_place(f, foot - side / 2, top + side / 2), label) for f, label in _MULTIPLES]
    names = [{"x": left - 5, "y": y, "text": label} for y, label in ys]
    used = [{"x": (left + right) / 2, "y": (top + foot) / 2}]
    layers = [
        layer("rect", cells),
        layer("circle", used, color=WHITE, size=50, opacity=1),
        layer("text", names, align="right", color=MUTED, fontSize=11),
        layer("text", [{"x": 0, "y": 8, "text": f"scale of {up}"}], align="left", color=MUTED),
        *_foot(xs, f"scale of {across}", foot),
    ]
    return canvas(_WIDTH, foot + 34, layers)


def _place(factor: float, start: float, end: float) -> float:
    return float(start + (end - start) * (np.log10(factor) + 2) / 4)


def _levels(ticks: list[tuple[float, str]]) -> list[Spec]:
    labels = [{"x": _LEFT - 5, "y": y, "text": label} for y, label in ticks]
    return [
        layer("rule", [{"x": _LEFT, "x2": _WIDTH, "y": y} for y, _ in ticks], color=RULE),
        layer("text", labels, align="right", color=MUTED, fontSize=11),
    ]


def _foot(ticks: list[tuple[float, str]], title: str, y: float) -> list[Spec]:
    labels = [{"x": x, "y": y + 11, "text": label} for x, label in ticks]
    middle = (ticks[0][0] + ticks[-1][0]) / 2
    return [
        layer("text", labels, color=MUTED, fontSize=11),
        layer("text", [{"x": middle, "y": y + 27, "text": title}], color=MUTED),
    ]
