"""Charts of cells: a table of shades, a map of a surface, and columns that may be stacked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl
from polars import col

from praxigram.report.blocks import Spec
from praxigram.report.charts.base import (
    LETTER,
    Axis,
    at,
    chart,
    column_axis,
    first_of,
    grouped,
    layer,
    position,
    present,
    printable,
)
from praxigram.report.charts.rows import MOST_ROWS, label_axis, label_room, labelled, row_height
from praxigram.report.charts.theme import INK, WHITE, Look

MOST_COLUMNS = 30
"""The columns that a chart draws. If there are more, it says so."""


@dataclass(frozen=True)
class Shading:
    """A scale of colour, on which each of `stops` has one of `colours`, and its legend.

    `kind` is Vega-Lite's type of scale, and `format` that of the legend's numbers.
    """

    title: str
    stops: Sequence[float]
    colours: Sequence[str]
    kind: str = "linear"
    format: str = ".3~g"

    @property
    def encoding(self) -> Spec:
        scale = {"type": self.kind, "domain": list(self.stops), "range": list(self.colours)}
        legend = {
            "title": printable(self.title, 50),
            "titleLimit": 280,
            "values": list(self.stops if len(self.stops) < 4 else (self.stops[0], self.stops[-1])),
            "format": self.format,
            "gradientLength": 150,
        }
        exact = {"interpolate": "rgb", "clamp": True}
        return at("value") | {"scale": scale | exact, "legend": legend}


def heatmap(
    frame: pl.DataFrame,
    shading: Shading | None = None,
    *,
    columns: Sequence[str] = (),
    title: str = "",
    looks: Mapping[str, Look] | None = None,
) -> Spec:
    """A cell at each `label` and `column`, shaded by its `value` or painted as its `group`.

    A cell shows its `text`, in any `ink`, where there is room. One that is `framed` stands out.

    Parameters
    ----------
    columns, title
        The order of the columns, by default that of the frame, and the title of their axis.
    """
    frame, cut = first_of(frame, "label", MOST_ROWS, "rows")
    frame, narrowed = first_of(frame, "column", MOST_COLUMNS, "columns")
    frame, paint = grouped(labelled(frame, "label"), looks, symbolType="square")
    labels = frame["label"].unique(maintain_order=True).to_list()
    frame, x = column_axis(frame, "column", title, columns, label_room(labels))
    y = label_axis("label", labels)
    for one in (x, y):
        one["scale"] |= {"type": "band", "paddingInner": 0.07}
    paint = {"color": shading.encoding} if shading else paint
    layers = [layer(frame, {"type": "rect", "cornerRadius": 2}, x=x, y=y, **paint)]
    if present(frame, "framed") and frame["framed"].any():
        outline = {"type": "rect", "filled": False, "stroke": INK, "strokeWidth": 1.5}
        layers.append(layer(frame, outline, x=x, y=y) | {"transform": [{"filter": "datum.framed"}]})
    if present(frame, "text"):
        needed = 0.85 * LETTER * max(map(len, frame["text"].drop_nulls())) + 2
        fits = f"width/{len(x['scale']['domain'])}>{needed:.0f}&&isValid(datum.text)"
        words = {"type": "text", "fontSize": 11, "text": {"expr": f"{fits}?datum.text:''"}}
        ink = {"color": {"expr": f"datum.ink||'{INK}'"}}
        layers.append(layer(frame, words | ink, x=x, y=y))
    height = row_height(labels) * max(len(labels), 1)
    return chart(frame, layers, height=height, note=f"{cut} {narrowed}".strip())


def surface(
    frame: pl.DataFrame,
    x: Axis,
    y: Axis,
    shading: Shading,
    *,
    over: Sequence[Spec] = (),
    height: int = 240,
    width: int | None = None,
) -> Spec:
    """A rectangle from each `x` and `y` to its `x2` and `y2`, shaded by its `value`.

    `over` holds further layers, from `plots.overlay`.
    """
    across, up = position("x", x, frame, "x", "x2"), position("y", y, frame, "y", "y2")
    for one in (across, up):
        one["scale"]["nice"] = False
    ends = {"x2": {"field": "x2"}, "y2": {"field": "y2"}}
    # Cells that only touch would show seams.
    cell = {"type": "rect", "x2Offset": 0.5, "y2Offset": 0.5 if y.reverse else -0.5}
    cells = layer(frame, cell, x=across, y=up, color=shading.encoding, **ends)
    return chart(frame, [cells, *over], height=height, width=width)


def stacks(
    frame: pl.DataFrame,
    axis: Axis,
    *,
    columns: Sequence[str] = (),
    title: str = "",
    looks: Mapping[str, Look] | None = None,
    height: int = 180,
) -> Spec:
    """An upright bar for each `column`, in which its rows' `value`s stand on one another.

    A part that has room shows its `text`, in any `ink`. `columns` and `title` are as in `heatmap`.
    """
    frame, cut = first_of(frame, "column", MOST_COLUMNS, "columns")
    frame, x = column_axis(frame, "column", title, columns)
    x["scale"] |= {"type": "band", "paddingInner": 0.15}
    frame, paint = grouped(frame, looks, symbolType="square")
    top = col("value").cum_sum().over("column")
    frame = frame.with_columns(top=top, foot=top - col("value"), middle=top - col("value") / 2)
    y = position("y", replace(axis, zero=True), frame, "top")
    bar = {"type": "bar", "stroke": WHITE, "strokeWidth": 0.5}
    layers = [layer(frame, bar, x=x, y=y, y2={"field": "foot"}, **paint)]
    if present(frame, "text"):
        fits = "scale('y',datum.foot)-scale('y',datum.top)>12?datum.text:''"
        words = {"type": "text", "fontSize": 11, "text": {"expr": fits}}
        ink = {"color": {"expr": f"datum.ink||'{INK}'"}}
        layers.append(layer(frame, words | ink, x=x, y=at("middle")))
    return chart(frame, layers, height=height, note=cut)
