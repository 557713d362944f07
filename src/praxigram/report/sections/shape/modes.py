"""The mean shape, and a slider for each leading mode."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from praxigram.numerics.arrays import Floats
from praxigram.numerics.pca import principal_components
from praxigram.report.blocks import (
    Block,
    Card,
    Cards,
    Chart,
    Note,
    Paragraph,
    Place,
    Section,
    Widget,
)
from praxigram.report.charts.presets.shapes import (
    MOST_LABELS,
    label_directions,
    landmark_cloud,
    outline_cloud,
    ring_order,
)
from praxigram.report.formatting import cap_note, decimals_for, sentences, shortened
from praxigram.shapes import ShapeModel, ShapeResult
from praxigram.wording import percent

_REACH = 2
_MOST_POINTS = 300
_MOST_DOTS = 3000
_MOST_OUTLINES = 75
_MOST_EXTRAS = 8
_STRAY = 2
_VIEWS = {"Widest view": [0, 1], "From the edge": [0, 2]}


def sections(result: ShapeResult) -> Iterator[Section]:
    """What the shape is like on average, and how it varies."""
    yield Section("mean-shape", "The mean shape", Place.RESULTS, list(_mean_shape(result)))
    yield Section("modes", "How the shape varies", Place.RESULTS, list(_modes(result)))


def drawn(model: ShapeModel, vectors: Floats) -> Floats:
    """The points (n, points, dimensions) to draw. Landmarks are turned to show most."""
    layout = (len(model.labels), model.dimensions)
    points = vectors[:, : model.width].reshape(-1, *layout)[:, :: _step(model)]
    mean = np.reshape(model.mean[: model.width], layout)
    if model.dimensions == 2:
        width, height = np.ptp(mean, axis=0)
        return points[..., ::-1] * [-1, 1] if model.alignment and height > 1.3 * width else points
    axes = principal_components(mean).axes
    return np.asarray(points @ (axes.T * [1, 1, np.sign(np.linalg.det(axes))]))


def _step(model: ShapeModel) -> int:
    return -(-len(model.labels) // _MOST_POINTS)


def _mean_shape(result: ShapeResult) -> Iterator[Block]:
    model, total = result.model, result.scores.height
    mean = drawn(model, np.array([model.mean]))[0]
    shapes = drawn(model, result.aligned.reshape(-1, model.width))
    most = _MOST_DOTS // len(mean) if model.alignment else _MOST_OUTLINES
    shapes = shapes[:: -(-len(shapes) // most)]
    reach = np.abs(shapes).max(axis=(1, 2))
    strays = (reach > _STRAY * np.median(reach)) & (not model.alignment)
    shapes = shapes[~strays]
    shown = f"{len(shapes):,} of the {total:,}" if len(shapes) < total else f"the {total:,}"
    if not model.alignment:
        way = "from the driver to the group" if _driven(result) else "the way that the group moves"
        yield Paragraph(
            "The outline is a band drawn tight around the group. Each frame is centred, and "
            f"turned so that left to right is {way}. Its size is kept."
        )
        caption = f"The mean outline in black, and {shown} frames in blue."
        caption += " Outlines over twice the usual size are not drawn." * bool(strays.any())
        yield Chart(outline_cloud(shapes, mean), "The group’s outline", caption, large=True)
        if result.remarks:
            yield Note(sentences(*map(str, result.remarks)))
        return
    yield Paragraph(
        "Each specimen is moved, resized and turned to lie as close to the others as it can "
        "(Procrustes alignment). What still differs is shape."
    )
    labels, span = model.labels[:: _step(model)], float(np.ptp(shapes, axis=(0, 1)).max())
    caption = f"The mean of each landmark in black, and {shown} specimens in blue."
    caption += " The line only guides the eye." * (len(labels) <= MOST_LABELS)
    if model.dimensions == 2:
        yield Chart(
            landmark_cloud(shapes, mean, labels, span=span),
            "The aligned specimens",
            caption,
            large=True,
        )
    else:
        clouds = {
            name: landmark_cloud(shapes[..., view], mean[:, view], labels, span=span)
            for name, view in _VIEWS.items()
        }
        yield Cards([Card(name, "", [Chart(spec, caption)]) for name, spec in clouds.items()])
        yield Note(caption)
    if note := cap_note(len(labels), len(model.labels), "landmark", "shape.json"):
        yield Note(note)


def _driven(result: ShapeResult) -> bool:
    return result.settings["driver"] is not None


def _modes(result: ShapeResult) -> Iterator[Block]:
    model = result.model
    yield Paragraph(
        "A mode is one way of varying, and every example is the mean plus some amount of each "
        f"mode. Drag a slider to add or take away up to {_REACH} standard deviations, which covers "
        "most examples."
        + " A mode can mix things that have nothing to do with each other, so the words join only "
        "those that go together in the data." * bool(result.links.height)
    )
    yield Note(
        sentences(
            f"Orange and dashed is −{_REACH}, blue is +{_REACH}, and black follows the slider.",
            "Solid shapes are seen twice: at their widest, and from the edge."
            * (model.dimensions == 3),
            "The arrow is the group’s velocity." * _has_arrow(result),
            "The diamond is the driver, whose distance is not to scale."
            * (_driven(result) and "distance" in model.names),
            "Heading is in radians, anticlockwise from straight away from the driver."
            * (_driven(result) and "heading" in model.names),
            "≤ and ≥ mark where a mode passes the range of the data." * bool(model.extras),
        )
    )
    cards = [
        Card(
            f"Mode {meaning.mode}",
            f"{percent(result.modes['fraction'][meaning.mode - 1])} of the variation",
            [
                Widget("modes", _slider(result, meaning.mode), f"Mode {meaning.mode}"),
                Paragraph(shortened(meaning.text, 600)),
            ],
        )
        for meaning in result.meanings
    ]
    yield Cards(cards)
    if note := sentences(
        cap_note(len(cards), len(model.modes), "mode", "modes.csv"),
        cap_note(_MOST_EXTRAS, len(model.extras), "extra", "shape.json"),
    ):
        yield Note(note)


def _has_arrow(result: ShapeResult) -> bool:
    return not result.model.alignment and "speed" in result.model.names


def _slider(result: ShapeResult, mode: int) -> dict[str, Any]:
    """What `assets/modes.js` draws. Lengths are in units of the mean shape's span."""
    model = result.model
    vectors = np.array([model.mean, model.modes[mode - 1].change])
    mean, change = drawn(model, vectors)
    span = float(np.ptp(mean, axis=0).max())
    moved = _REACH * np.linalg.norm(change, axis=1).max() / span
    # Real differences between skulls or wings are often too small to see.
    zoom = next((z for z in (10, 5, 3, 2) if model.alignment and z * moved <= 0.15), 1)
    extras = []
    for name, (middle, step) in zip(model.names, vectors[:, model.width :].T.tolist(), strict=True):
        low, high = map(float, result.ranges[name])
        extras.append(
            {
                "name": shortened(name, 24),
                "mean": middle,
                "change": step,
                "range": [low, high],
                "decimals": min(decimals_for([middle, (high - low) / 10]), 12),
            }
        )
    extras = extras[:_MOST_EXTRAS]
    views = list(_VIEWS.values())[: model.dimensions - 1]
    labelled = model.alignment and len(mean) <= MOST_LABELS
    places = {name: at for at, name in enumerate(model.names[:_MOST_EXTRAS]) if not model.alignment}
    return {
        "mode": mode,
        "reach": _REACH,
        "closed": not model.alignment,
        "views": views,
        "mean": (mean / span).round(4).tolist(),
        "change": (zoom * change / span).round(5).tolist(),
        "labels": [shortened(label, 9) for label in model.labels] if labelled else [],
        "sides": [label_directions(mean[:, v]).round(2).tolist() for v in views if labelled],
        "rings": [ring_order(mean[:, v]).tolist() for v in views if labelled],
        "zoom": zoom,
        "extras": extras,
        "speed": places.get("speed"),
        "heading": places.get("heading") if _driven(result) else None,
        "distance": places.get("distance") if _driven(result) else None,
    }
