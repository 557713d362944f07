"""A mean shape among the shapes that it was made from."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from praxigram.numerics.arrays import Floats, Ints
from praxigram.report.blocks import Spec
from praxigram.report.charts.axes import fitted, text_width
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import INK, MUTED, PALETTE

_WIDTH, _MOST_HEIGHT, _MARGIN = 335, 300, 24
MOST_LABELS = 30
_LABEL_GAP = 0.045
_BLUE = PALETTE[0][0]


def landmark_cloud(shapes: Floats, mean: Floats, labels: Sequence[str], *, span: float) -> Spec:
    """Dots for shapes (n, points, 2), and their mean. A length of `span` fills the picture."""
    few = len(labels) <= MOST_LABELS
    shapes, mean, height = _in_pixels(shapes, mean, span)
    dots = [{"x": x, "y": y} for x, y in shapes.reshape(-1, 2).tolist()]
    means = [{"x": x, "y": y} for x, y in mean.tolist()]
    layers = [
        layer("circle", dots, color=_BLUE, size=12, opacity=0.35),
        layer("circle", means, color=INK, size=24 if few else 10, opacity=1),
    ]
    if few:
        ways = label_directions(mean)
        names = []
        for (x, y), (across, up), label in zip(mean.tolist(), ways.tolist(), labels, strict=True):
            text = fitted(label, 70)
            names.append(
                {"x": x + across * (12 + text_width(text) / 2), "y": y + 16 * up, "text": text}
            )
        ring = _rings(mean[None, ring_order(mean)])
        layers = [layer("line", ring, color=MUTED, strokeWidth=0.8), *layers, layer("text", names)]
    return canvas(_WIDTH, height, layers)


def ring_order(points: Floats) -> Ints:
    """An order in which to join points (n, 2) so that the line never crosses itself."""
    centred = points - points.mean(axis=0)
    return np.argsort(np.arctan2(centred[:, 1], centred[:, 0]), kind="stable")


def label_directions(points: Floats) -> Floats:
    """For each point (n, 2), the way to its label that is clearest of other points and labels."""
    gap = _LABEL_GAP * np.ptp(points, axis=0).max()
    angles = np.arange(12) * np.pi / 6
    ways = np.column_stack([np.cos(angles), np.sin(angles)])
    chosen = np.empty_like(points)
    for at, point in enumerate(points):
        taken = np.vstack([np.delete(points, at, axis=0), points[:at] + gap * chosen[:at]])
        room = np.minimum(cdist(point + gap * ways, taken).min(axis=1), 1.5 * gap)
        chosen[at] = ways[np.argmax(room + 0.02 * ways @ (point - points.mean(axis=0)))]
    return chosen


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
