"""Estimates with their intervals, one to a row."""

from collections.abc import Sequence
from dataclasses import dataclass

from praxigram.report.blocks import Spec
from praxigram.report.charts.axes import axis_for, fitted, text_width
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.sheet import Look, names_within
from praxigram.report.charts.theme import INK, MUTED, RULE
from praxigram.report.formatting import shortened

_WIDTH, _ROW, _TOP = 335, 22, 22
_WIDEST_NAME = 162


@dataclass(frozen=True)
class Estimate:
    """One row: a name on the left, a point and its interval, and a `note` on the right.

    A `tag`, such as the operator's kind, follows the name and is never cut.
    """

    name: str
    value: float
    low: float | None
    high: float | None
    colour: str
    note: str
    tag: str = ""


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
    tags = [f" ({fitted(row.tag, 100)})" if row.tag else "" for row in rows]
    room = max(_WIDEST_NAME - max(map(text_width, tags)) / 2, 90)
    cut_names = names_within([Look(row.name, place) for place, row in enumerate(rows)], room)
    names = [name + tag for name, tag in zip(cut_names, tags, strict=True)]
    left = 12 + max(map(text_width, names))
    right = _WIDTH - 16 - max(text_width(row.note) for row in rows)
    ends = [end for row in rows for end in (row.low, row.value, row.high) if end is not None]
    ruler = axis_for(span or ends, ticks=max(int(right - left) // 34, 3), whole=False)

    def x(value: float) -> float:
        return ruler.at(value, left, right)

    foot = _TOP + _ROW * len(rows)
    labels, bars, points, remarks = [], [], [], []
    for place, (name, row) in enumerate(zip(names, rows, strict=True)):
        y = _TOP + _ROW * (place + 0.5)
        labels.append({"x": 0, "y": y, "text": name, "tooltip": shortened(row.name)})
        points.append({"x": x(row.value), "y": y, "color": row.colour})
        remarks.append({"x": _WIDTH, "y": y, "text": row.note})
        if row.low is not None and row.high is not None:
            bars.append({"x": x(row.low), "x2": x(row.high), "y": y, "color": row.colour})
    scale = [{"x": x(tick), "y": foot + 10, "text": label} for tick, label in ruler.ticks]
    scale.append({"x": (left + right) / 2, "y": foot + 26, "text": shortened(axis, 44)})
    cut = [{"x": 0, "x2": _WIDTH, "y": _TOP + _ROW * line_after}] if line_after else []
    marked = [] if mark is None else [{"x": x(mark), "y": _TOP, "y2": foot}]
    layers = [
        layer(
            "rule", [{"x": x(tick), "y": _TOP, "y2": foot} for tick, _ in ruler.ticks], color=RULE
        ),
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
