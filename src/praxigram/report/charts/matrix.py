"""The matrix of correlations."""

from collections.abc import Sequence
from typing import NamedTuple

from praxigram.report.blocks import Spec
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import DIVERGING, INK, WHITE
from praxigram.report.formatting import number, shortened


class Pair(NamedTuple):
    """Two measures, by their places among the titles."""

    first: int
    second: int
    correlation: float | None
    marked: bool


def correlation_matrix(titles: Sequence[str], pairs: Sequence[Pair]) -> Spec:
    """The lower triangle, with each value written in its cell and marked pairs framed."""
    side, font = (42, 12) if len(titles) <= 10 else (32, 10)
    names = [shortened(title, 24) for title in titles]
    cells, frames, values = [], [], []
    for pair in pairs:
        column, row = sorted((pair.first, pair.second))
        x, y = side * column, side * (row - 1)
        square = {"x": x + 1, "x2": x + side - 1, "y": y + 1, "y2": y + side - 1}
        text = number(pair.correlation, 2)
        tooltip = f"{names[column]} with {names[row]}: {text}"
        cells.append(square | {"color": pair.correlation or 0, "tooltip": tooltip})
        values.append({"x": x + side / 2, "y": y + side / 2, "text": text, "tooltip": tooltip})
        if pair.marked:
            frames.append(square)

    shaded = layer("rect", cells, stroke=WHITE)
    scale = {"domain": [-1, 0, 1], "range": list(DIVERGING), "interpolate": "rgb"}
    shaded["encoding"]["color"] |= {"type": "quantitative", "scale": scale, "legend": None}
    size = side * (len(titles) - 1)
    left = [{"x": -6, "y": side * (at + 0.5), "text": name} for at, name in enumerate(names[1:])]
    foot = [{"x": side * (at + 0.5), "y": size + 8, "text": n} for at, n in enumerate(names[:-1])]
    layers = [
        shaded,
        layer("rect", frames, filled=False, stroke=INK, strokeWidth=2),
        layer("text", values, fontSize=font),
        layer("text", left, align="right"),
        layer("text", foot, align="right", angle=315),
    ]
    return canvas(size, size, layers)
