"""Charts as still pictures, for pages that run no script."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from praxigram.report.blocks import Block, Cards, Chart, Picker, Section
from praxigram.report.charts.svg import drawing


@dataclass(frozen=True)
class Still:
    """A chart, with the names of the panel and the card that it stands in."""

    title: str
    chart: Chart

    @property
    def uri(self) -> str:
        svg = drawing(self.chart.spec).encode()
        return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def stills(sections: Sequence[Section]) -> Iterator[Still]:
    """The charts that a reader of these sections sees without opening or choosing anything."""
    for section in sections:
        yield from _in_view(section.blocks, "")


def _in_view(blocks: Sequence[Block], title: str) -> Iterator[Still]:
    for block in blocks:
        if isinstance(block, Chart):
            yield Still(title, block)
        elif isinstance(block, Cards):
            for card in block.cards:
                name = card.title if isinstance(card.title, str) else card.title.text
                yield from _in_view(card.blocks, f"{title}: {name}" if title else name)
        elif isinstance(block, Picker):
            for name, panel in block.panels[:1]:
                yield from _in_view(panel, name)
