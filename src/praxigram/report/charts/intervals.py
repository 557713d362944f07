"""Estimates with their intervals, one to a row."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from praxigram.report.blocks import Spec
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import INK, MUTED, RULE
from praxigram.report.formatting import decimals_for, number, shortened

_WIDTH, _ROW, _TOP = 335, 22, 22


@dataclass(frozen=True)
class Estimate:
    """One row: a name on the left, a point and its interval, and a `note` on the right."""

    name: str
    value: float
    low: float | None
    high: float | None
    colour: str
    note: str


def interval_plot(
    rows: Sequence[Estimate],
    *,
    axis: str,
    notes: str,
    line_after: int | None = None,
    span: tuple[float, float] | None = None,
    mark: float | None = None,
) -> Spec:
    """Draw the rows from the top, on one axis.

    Parameters
    ----------
    axis, notes
        The titles of the axis and of the notes.
    line_after
        The number of rows above a dashed line.
    span
        The ends of the axis. By default those of the rows.
    mark
        A value to mark with a dashed line, such as an even chance.
    """
    names = [shortened(row.name, 17) for row in rows]
    left, right = 14 + 6.2 * max(map(len, names)), _WIDTH - 64
    ends = [end for row in rows for end in (row.low, row.value, row.high) if end is not None]
    least, most = span or (min(ends), max(ends))

    def x(value: float) -> float:
        return left + (right - left) * ((value - least) / (most - least) if most > least else 0.5)

    foot = _TOP + _ROW * len(rows)
    labels, bars, points, remarks = [], [], [], []
    for place, (name, row) in enumerate(zip(names, rows, strict=True)):
        y = _TOP + _ROW * (place + 0.5)
        labels.append({"x": 0, "y": y, "text": name, "tooltip": shortened(row.name)})
        points.append({"x": x(row.value), "y": y, "color": row.colour})
        remarks.append({"x": _WIDTH, "y": y, "text": row.note})
        if row.low is not None and row.high is not None:
            bars.append({"x": x(row.low), "x2": x(row.high), "y": y, "color": row.colour})
    ticks = _ticks(least, most)
    decimals = _decimals(ticks)
    scale = [{"x": x(tick), "y": foot + 10, "text": number(tick, decimals)} for tick in ticks]
    scale.append({"x": (left + right) / 2, "y": foot + 26, "text": shortened(axis, 44)})
    cut = [{"x": 0, "x2": _WIDTH, "y": _TOP + _ROW * line_after}] if line_after else []
    marked = [] if mark is None else [{"x": x(mark), "y": _TOP, "y2": foot}]
    layers = [
        layer("rule", [{"x": x(tick), "y": _TOP, "y2": foot} for tick in ticks], color=RULE),
        layer("rule", marked, color=MUTED, strokeDash=[4, 3]),
        layer("rule", cut, color=INK, strokeDash=[4, 3]),
        layer("rule", bars, strokeWidth=2),
        layer("circle", points, size=70, opacity=1),
        layer("text", labels, align="left"),
        layer("text", remarks, align="right"),
        layer("text", [{"x": _WIDTH, "y": 10, "text": notes}], align="right", color=MUTED),
        layer("text", scale, color=MUTED, fontSize=11),
    ]
    return canvas(_WIDTH, foot + 34, layers)


def _ticks(least: float, most: float) -> list[float]:
    """Up to five round values in a range.

    >>> _ticks(-0.7, 2.4)
    [0.0, 1.0, 2.0]
    """
    if most <= least:
        return [least]
    power = 10.0 ** math.floor(math.log10((most - least) / 4.5))
    step = next(m * power for m in (1, 2, 5, 10) if (most - least) / (m * power) <= 4.5)
    return [step * at for at in range(math.ceil(least / step), math.floor(most / step) + 1)]


def _decimals(ticks: list[float]) -> int:
    if len(ticks) < 2:
        return decimals_for(ticks)
    return max(-math.floor(math.log10(1.01 * (ticks[1] - ticks[0]))), 0)
