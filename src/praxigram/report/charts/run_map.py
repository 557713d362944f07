"""The map of the runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from praxigram.numerics.arrays import Floats
from praxigram.report.blocks import Badge, Spec
from praxigram.report.charts.canvas import canvas, layer, spread_out
from praxigram.report.charts.theme import INK, MUTED, RULE, WHITE
from praxigram.report.formatting import shortened

_WIDTH, _LOWEST, _TALLEST, _INSET = 380, 170, 330, 12
_MARGIN = 0.35
"""How far the frame may reach beyond the bulk of the profiles, as a share of their extent."""
_FEWEST_TO_FRAME = 3
_CENTRE_GAP = 13
_AXIS = {"color": MUTED, "fontSize": 11}
_CROSS = "M-1,-1L1,1M1,-1L-1,1"
_SHAPES = (
    "circle",
    "square",
    "triangle-up",
    "diamond",
    "triangle-down",
    "cross",
    "triangle-right",
    "triangle-left",
)


@dataclass(frozen=True)
class Dots:
    """The runs of one profile, or the strays: places (n, 2), firmness (n,) and n tooltips."""

    badge: Badge
    places: Floats
    firmness: Floats
    tooltips: Sequence[str]
    strays: bool = False


@dataclass(frozen=True)
class Frame:
    """The corners of the part of the plane that is shown."""

    low: Floats
    high: Floats

    def outside(self, places: Floats) -> int:
        """How many places lie beyond it."""
        return int(((places < self.low) | (places > self.high)).any(axis=1).sum())


def frame_of(groups: Sequence[Dots]) -> Frame:
    """Hold every run, except those so far from all profiles that they would squash the rest."""
    every = np.vstack([group.places for group in groups])
    solid = [g.places for g in groups if not g.strays and len(g.places) >= _FEWEST_TO_FRAME]
    bulk = np.vstack(
        [np.quantile(places, [0.05, 0.95], axis=0, method="nearest") for places in solid or [every]]
    )
    margin = _MARGIN * np.ptp(bulk, axis=0).max()
    return Frame(
        np.maximum(every.min(axis=0), bulk.min(axis=0) - margin),
        np.minimum(every.max(axis=0), bulk.max(axis=0) + margin),
    )


def run_map(groups: Sequence[Dots], frame: Frame, *, across: str, up: str) -> Spec:
    """Draw both axes to one scale. A run beyond the frame is drawn at the map's edge."""
    spans = frame.high - frame.low
    scale = 1 / (float((spans / (np.array([_WIDTH, _TALLEST]) - 2 * _INSET)).max()) or 1.0)
    height = max(_LOWEST, round(spans[1] * scale) + 2 * _INSET)
    corner = np.array([_WIDTH, height])

    def pixels(places: Floats) -> list[dict[str, float]]:
        moved = (places - (frame.low + frame.high) / 2) * [scale, -scale] + corner / 2
        return [{"x": x, "y": y} for x, y in np.clip(moved, 4, corner - 4).tolist()]

    size = 34 if sum(len(group.places) for group in groups) <= 500 else 13
    border = {"x": 0, "x2": _WIDTH, "y": 0, "y2": height}
    layers = [
        layer("rect", [border], filled=False, stroke=RULE, strokeWidth=1),
        layer("text", [{"x": _WIDTH / 2, "y": height + 12, "text": across}], **_AXIS),
        layer("text", [{"x": -10, "y": height / 2, "text": up}], angle=270, **_AXIS),
    ]
    for place, group in enumerate(groups):
        dots = [
            at | {"opacity": 1.0 if group.strays else 0.2 + 0.7 * firmness, "tooltip": tooltip}
            for at, firmness, tooltip in zip(
                pixels(group.places), group.firmness.tolist(), group.tooltips, strict=True
            )
        ]
        layers.append(layer("point", dots, size=size, **_style(group, place)))
        layers += _legend_entry(group, place, height + 36 + 16 * place)
    solid = [group for group in groups if not group.strays]
    if len(solid) == 1:
        return canvas(_WIDTH, height, layers)
    middles = [pixels(np.median(group.places, axis=0, keepdims=True))[0] for group in solid]
    apart = spread_out([(at["x"], at["y"]) for at in middles], _CENTRE_GAP)
    for group, (x, y) in zip(solid, apart, strict=True):
        layers += _centre(group, {"x": x, "y": y})
    return canvas(_WIDTH, height, layers)


def _style(group: Dots, place: int) -> Spec:
    if group.strays:
        return {"shape": _CROSS, "stroke": INK, "strokeWidth": 1.3, "fill": "transparent"}
    return {"shape": _SHAPES[place % len(_SHAPES)], "filled": True, "color": group.badge.colour}


def _legend_entry(group: Dots, place: int, y: float) -> list[Spec]:
    name = shortened(group.badge.text, 52)
    text = name if group.strays else f"{group.badge.mark}. {name}"
    return [
        layer("point", [{"x": 6, "y": y}], size=55, opacity=1, **_style(group, place)),
        layer("text", [{"x": 18, "y": y, "text": text}], align="left", fontSize=11),
    ]


def _centre(group: Dots, at: dict[str, float]) -> list[Spec]:
    # Beside a profile of one or two runs, so as not to hide them.
    if len(group.places) < _FEWEST_TO_FRAME:
        at = at | {"x": at["x"] + (14 if at["x"] < _WIDTH / 2 else -14)}
    number = at | {"text": group.badge.mark}
    return [
        layer("point", [at], size=230, opacity=0.9, fill=WHITE, stroke=group.badge.colour),
        layer("text", [number], fontSize=11, fontWeight="bold", dy=1),
    ]
