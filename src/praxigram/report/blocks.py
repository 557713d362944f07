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


@dataclass(frozen=True)
class Link:
    """Text that leads to a file, by its path from the report."""

    text: str
    path: str


Cell: TypeAlias = str | Strong | Choice | Link | Badge | tuple[Badge, ...]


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
    """One titled Operator, Task or Run links its rows to the rest of the page, by its cells' text.

    If that text is cut short, `ids` has the whole names.
    """

    title: str | Badge
    cells: Sequence[Cell]
    numeric: bool = False
    ids: Sequence[str | None] = ()


@dataclass(frozen=True)
class Table:
    """Columns of equal length. If `sortable`, one longer than a `page` is paged and searched."""

    title: str
    columns: Sequence[Column]
    note: str = ""
    sortable: bool = False
    page: int = 25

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
class RunLinks:
    """Some words, and then links that open runs. Each has its text, run, operator and task."""

    text: str
    runs: Sequence[tuple[str, str, str | None, str | None]]


@dataclass(frozen=True)
class Answer:
    """A question and its answer, with the id of the view or section that has the details."""

    question: str
    text: str
    view: str


@dataclass(frozen=True)
class Glance:
    """Answers, a chart and a table, set to share one screen."""

    answers: Sequence[Answer]
    chart: Chart | None
    table: Table | None


@dataclass(frozen=True)
class Picker:
    """Panels, of which the reader sees one at a time.

    One labelled Operator or Task follows the reader's choice of those, by its panels' names.
    """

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
    | Widget
    | Table
    | Cards
    | Details
    | RunLinks
    | Glance
    | Picker
)


def within(blocks: Sequence[Block]) -> Iterator[Block]:
    """Each block, followed by those that it holds."""
    for block in blocks:
        yield block
        if isinstance(block, Details):
            yield from within(block.blocks)
        elif isinstance(block, Glance):
            yield from filter(None, (block.chart, block.table))
        elif isinstance(block, Cards):
            yield from within([inner for card in block.cards for inner in card.blocks])
        elif isinstance(block, Picker):
            yield from within([inner for _, panel in block.panels for inner in panel])


class Place(IntEnum):
    """Where a section stands. Those up to METHOD are in their result's view, in this order."""

    RESULTS = auto()
    CROSSED = auto()
    """After the main results."""
    MEASURES = auto()
    """Folded away, unless the view has nothing before it."""
    METHOD = auto()
    """Folded away."""
    SHEET = auto()
    """In a view of its own, which is printed without the report's header."""
    RUNS = auto()
    """In the view of the runs."""
    APPENDIX = auto()


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    place: Place
    blocks: Sequence[Block]


@dataclass(frozen=True)
class View:
    """What the page shows at one address: some opening blocks, and then sections.

    `label` names it in the navigation.
    """

    id: str
    label: str
    opening: Sequence[Block] = ()
    sections: Sequence[Section] = ()
    folded: Sequence[Section] = ()

    @property
    def blocks(self) -> list[Block]:
        """All its blocks, however deep."""
        held = (block for section in (*self.sections, *self.folded) for block in section.blocks)
        return list(within([*self.opening, *held]))
