"""A mean shape among the shapes that it was made from."""

from collections.abc import Sequence

import numpy as np

from praxigram.numerics.arrays import Floats
from praxigram.report.blocks import Spec
from praxigram.report.charts.axes import fitted
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import INK, PALETTE

_WIDTH, _MOST_HEIGHT, _MARGIN = 335, 300, 16
_MOST_LABELS = 30
_BLUE = PALETTE[0][0]


def landmark_cloud(shapes: Floats, mean: Floats, labels: Sequence[str], *, span: float) -> Spec:
    """Dots for shapes (n, points, 2), and their mean. A length of `span` fills the picture."""
    shapes, mean, height = _in_pixels(shapes, mean, span)
    dots = [{"x": x, "y": y} for x, y in shapes.reshape(-1, 2).tolist()]
    means = [{"x": x, "y": y} for x, y in mean.tolist()]
    names = [at | {"text": fitted(label, 70)} for at, label in zip(means, labels, strict=True)]
    few = len(labels) <= _MOST_LABELS
    layers = [
        layer("circle", dots, color=_BLUE, size=12, opacity=0.35),
        layer("circle", means, color=INK, size=24 if few else 10, opacity=1),
        layer("text", names if few else [], dx=9, dy=-9, align="left"),
    ]
    return canvas(_WIDTH, height, layers)


def outline_cloud(shapes: Floats, mean: Floats) -> Spec:
    """Faint outlines (n, points, 2) under their mean."""
    shapes, mean, height = _in_pixels(shapes, mean, float(np.ptp(shapes, axis=(0, 1)).max()))
    layers = [
        layer("line", _rings(shapes), color=_BLUE, strokeWidth=0.8, opacity=0.25),
        layer("line", _rings(mean[None]), color=INK, strokeWidth=2.5),
    ]
    return canvas(_WIDTH, height, layers)


def _in_pixels(shapes: Floats, mean: Floats, span: float) -> tuple[Floats, Floats, float]:
    low, high = shapes.min(axis=(0, 1)), shapes.max(axis=(0, 1))
    zoom = _MOST_HEIGHT / span * np.array([1, -1])
    height = round(float(-zoom[1] * (high - low)[1]) + 2 * _MARGIN)
    shift = np.array([_WIDTH, height]) / 2 - zoom * (low + high) / 2
    return shapes * zoom + shift, mean * zoom + shift, height


def _rings(shapes: Floats) -> list[dict[str, float]]:
    return [
        {"x": x, "y": y, "detail": number, "order": place}
        for number, ring in enumerate(shapes.tolist())
        for place, (x, y) in enumerate([*ring, ring[0]])
    ]
