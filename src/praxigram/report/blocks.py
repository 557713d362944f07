"""What a report is made of. Every string here is plain text, never markup.

Each block is drawn by the macro of its name in `templates/blocks.html`.
"""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Any, Literal, TypeAlias

Spec: TypeAlias = dict[str, Any]
"""A Vega-Lite specification, with its data and without the theme."""


@dataclass(frozen=True)
class Badge:
    """A number on a coloured disc, so that colour never stands alone, and the words beside it."""

    mark: str
    colour: str
    ink: str
    text: str = ""


@dataclass(frozen=True)
class Choice:
    """Text that opens one panel of a picker."""

    text: str
    picker: str
    panel: int


@dataclass(frozen=True)
class Strong:
    """Text that stands out, such as a winner."""

    text: str


Cell: TypeAlias = str | Strong | Choice | Badge | tuple[Badge, ...]


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Note:
    """Small print."""

    text: str


@dataclass(frozen=True)
class Banner:
    """What no reader may miss."""

    title: str
    text: str


@dataclass(frozen=True)
class Verdict:
    """The conclusion that leads a report. Its `level` sets its sign and its colour."""

    level: Literal["clear", "weak", "none"]
    title: str
    text: str


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Terms:
    """Terms, each with its meaning or value, in `columns` where there is room."""

    items: Sequence[tuple[str, str]]
    columns: bool = False


@dataclass(frozen=True)
class Key:
    """What each badge stands for."""

    badges: Sequence[Badge]


@dataclass(frozen=True)
class Chart:
    """A chart, and a `description` for those who cannot see it. A `large` one grows to fit."""

    spec: Spec
    description: str
    caption: str = ""
    large: bool = False


@dataclass(frozen=True)
class Mark:
    """A short label on a picture, at shares of its width and height from the top left."""

    text: str
    left: float
    top: float


@dataclass(frozen=True)
class Picture:
    """A JPEG, and a `description` for those who cannot see it."""

    jpeg: bytes
    description: str
    caption: str
    marks: Sequence[Mark] = ()

    @property
    def uri(self) -> str:
        return f"data:image/jpeg;base64,{base64.b64encode(self.jpeg).decode()}"


@dataclass(frozen=True)
class Gallery:
    """Small pictures side by side, as many as fit."""

    pictures: Sequence[Picture]


@dataclass(frozen=True)
class Widget:
    """Something to play with, and a `description` for those who cannot see it.

    The page then carries `assets/<kind>.js`. That script fills each element that matches
    `.widget[data-kind="<kind>"]`, whose first child holds `data` as JSON. It runs once, so a
    widget cannot stand in a picker.
    """

    kind: str
    data: dict[str, Any]
    description: str


@dataclass(frozen=True)
class Column:
    title: str | Badge
    cells: Sequence[Cell]
    numeric: bool = False


@dataclass(frozen=True)
class Table:
    """Columns of equal length. If `sortable`, a long one can also be filtered and folded."""

    title: str
    columns: Sequence[Column]
    note: str = ""
    sortable: bool = False

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


@dataclass(frozen=True)
class Card:
    title: str | Badge
    subtitle: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Cards:
    """Cards side by side, as many as fit."""

    cards: Sequence[Card]


@dataclass(frozen=True)
class Details:
    """Blocks that are folded away on a screen, and open in print."""

    summary: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Topic:
    """Blocks with a heading at their side, which leads to a section if it names one."""

    title: str
    blocks: Sequence["Block"]
    section: str = ""


@dataclass(frozen=True)
class Picker:
    """Panels, of which the reader sees one at a time."""

    id: str
    label: str
    panels: Sequence[tuple[str, Sequence["Block"]]]


Block: TypeAlias = (
    Paragraph
    | Note
    | Banner
    | Verdict
    | Heading
    | Bullets
    | Terms
    | Key
    | Chart
    | Picture
    | Gallery
    | Widget
    | Table
    | Cards
    | Details
    | Topic
    | Picker
)


def within(blocks: Sequence[Block]) -> Iterator[Block]:
    """Each block, followed by those that it holds."""
    for block in blocks:
        yield block
        if isinstance(block, Details | Topic):
            yield from within(block.blocks)
        elif isinstance(block, Cards):
            yield from within([inner for card in block.cards for inner in card.blocks])
        elif isinstance(block, Picker):
            yield from within([inner for _, panel in block.panels for inner in panel])


class Place(IntEnum):
    """Where a section stands in the report, whichever analysis it comes from."""

    FINDINGS = auto()
    LEAD = auto()
    RESULTS = auto()
    OPERATORS = auto()
    CROSSED = auto()
    MEASURES = auto()
    RUNS = auto()
    METHOD = auto()
    ASIDE = auto()
    TERMS = auto()
    APPENDIX = auto()


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    place: Place
    blocks: Sequence[Block]
