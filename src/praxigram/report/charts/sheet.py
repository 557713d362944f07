"""What the charts that compare operators share: their looks, title, axes and legend."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonprefix

from praxigram.report.blocks import Spec
from praxigram.report.charts.axes import Axis, fitted, text_width
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import MUTED, PALETTE, RULE

MARGIN = 10
_DASHES = ((), (7, 3), (2, 2), (9, 3, 2, 3), (4, 6))
LOOKS = len(PALETTE) * len(_DASHES)
"""How many operators can be told apart by colour and dash."""


@dataclass(frozen=True)
class Look:
    """How one operator is drawn everywhere. `place` counts from 0."""

    name: str
    place: int

    @property
    def colour(self) -> str:
        return PALETTE[self.place % len(PALETTE)][0]

    @property
    def ink(self) -> str:
        return PALETTE[self.place % len(PALETTE)][1]

    @property
    def dash(self) -> tuple[int, ...]:
        return _DASHES[self.place // len(PALETTE) % len(_DASHES)]

    @property
    def stroke(self) -> Spec:
        """The style of its lines."""
        dash = self.dash
        return {"color": self.colour, "strokeWidth": 2} | ({"strokeDash": [*dash]} if dash else {})


def names_within(looks: Sequence[Look], width: float) -> list[str]:
    """The operators' names, cut to a width so that no two read the same.

    >>> names_within([Look(f"one-long-name-{n}-and-its-long-end", n) for n in (7, 8)], 150)
    ['…me-7-and-its-long-end', '…me-8-and-its-long-end']
    """
    names = [fitted(look.name, width) for look in looks]
    for twins in (name for name, count in Counter(names).items() if count > 1):
        places = [place for place, name in enumerate(names) if name == twins]
        shared = commonprefix([looks[place].name for place in places])  # noqa: RUF071 (no paths)
        start = max(len(shared) - 3, 0)
        for place in places:
            names[place] = fitted("…" * (start > 0) + looks[place].name[start:], width)
    counts = Counter(names)
    return [
        name if counts[name] == 1 else f"{fitted(look.name, width - 30)} #{look.place + 1}"
        for name, look in zip(names, looks, strict=True)
    ]


@dataclass(frozen=True)
class Sheet:
    """The width of a chart, the height of its plot, and the words that head it, if any."""

    width: int
    plot_height: int
    title: str = ""
    subtitle: str = ""

    @property
    def top(self) -> int:
        """The first pixel below the heading."""
        return 58 if self.title else MARGIN

    def chart(self, bottom: float, layers: Sequence[Spec]) -> Spec:
        """Put the heading over some layers, in a picture of a fixed size."""
        heading = [
            layer(
                "text",
                [{"x": MARGIN, "y": y, "text": fitted(text, self.width - 2 * MARGIN, room)}],
                align="left",
                **style,
            )
            for text, y, room, style in (
                (self.title, 18, 16, {"fontSize": 15, "fontWeight": "bold"}),
                (self.subtitle, 38, 12, {"color": MUTED}),
            )
            if text
        ]
        fixed = {"autosize": "none", "padding": 0}
        return canvas(self.width, round(bottom), [*heading, *layers]) | fixed


@dataclass(frozen=True)
class Plot:
    """Two axes, and the pixels that they span."""

    across: Axis
    up: Axis
    left: float
    right: float
    top: float
    bottom: float

    def x(self, value: float) -> float:
        return self.across.at(value, self.left, self.right)

    def y(self, value: float) -> float:
        return self.up.at(value, self.bottom, self.top)

    def axes(self, across: str, up: str) -> list[Spec]:
        """The grid, the ticks' labels and the two titles."""
        levels = [(self.y(value), label) for value, label in self.up.ticks]
        grid = [{"x": self.left, "x2": self.right, "y": y} for y, _ in levels]
        labels = [{"x": self.left - 6, "y": y, "text": label} for y, label in levels]
        title = {"x": MARGIN + 2, "y": (self.top + self.bottom) / 2, "text": up}
        span = (self.left, self.right, self.top, self.bottom)
        return [
            layer("rule", grid, color=RULE, strokeWidth=0.6),
            layer("text", labels, align="right", color=MUTED, fontSize=11),
            layer("text", [title], angle=270, color=MUTED),
            *bottom_axis(self.across, across, *span),
        ]


def plot_on(sheet: Sheet, across: Axis, up: Axis) -> Plot:
    """Lay out two axes under a sheet's heading, leaving room for their labels."""
    left = MARGIN + 18 + max((text_width(label, 11) for _, label in up.ticks), default=0)
    bottom = sheet.top + sheet.plot_height
    return Plot(across, up, round(left), sheet.width - 2 * MARGIN, sheet.top, bottom)


def bottom_axis(
    axis: Axis, title: str, left: float, right: float, top: float, bottom: float
) -> list[Spec]:
    """Upright grid lines, with their labels and a title in the 40 pixels below them."""
    ticks = [(axis.at(value, left, right), label) for value, label in axis.ticks]
    grid = [{"x": x, "y": top, "y2": bottom + 3} for x, _ in ticks]
    labels = [{"x": x, "y": bottom + 12, "text": label} for x, label in ticks]
    return [
        layer("rule", grid, color=RULE, strokeWidth=0.6),
        layer("text", labels, color=MUTED, fontSize=11),
        layer("text", [{"x": (left + right) / 2, "y": bottom + 29, "text": title}], color=MUTED),
    ]


def legend_places(
    looks: Sequence[Look], sheet: Sheet, top: float, key_width: float
) -> tuple[list[tuple[float, float]], Spec, float]:
    """Flow the operators' names into rows.

    Returns
    -------
    Where each one's key begins, the layer of the names, and the chart's lowest pixel.
    """
    places, names = [], []
    x, y = float(MARGIN), top + 10
    for look, name in zip(looks, names_within(looks, 255), strict=True):
        room = key_width + 5 + round(text_width(name))
        if x > MARGIN and x + room > sheet.width - MARGIN:
            x, y = MARGIN, y + 19
        places.append((x, y))
        names.append({"x": x + key_width + 5, "y": y, "text": name, "tooltip": tip(look)})
        x += room + 14
    return places, layer("text", names, align="left"), y + 16


def tip(look: Look, text: str = "") -> str:
    """A tooltip about one operator."""
    name = look.name if len(look.name) <= 120 else fitted(look.name, 800)
    return f"{name}: {text}" if text else name
