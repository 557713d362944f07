"""Charts as still pictures, for pages that run no script."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from praxigram.report.blocks import Block, Cards, Chart, Picker, Section
from praxigram.report.charts.base import STILL_WIDTH, sized
from praxigram.report.charts.theme import themed
from praxigram.report.converter import ConverterStoppedError, converter


@dataclass(frozen=True)
class Still:
    """A chart, the names of the panel and the card that it stands in, and its picture."""

    title: str
    chart: Chart
    uri: str


def stills(sections: Sequence[Section], most: int) -> list[Still]:
    """The first charts that a reader of these sections sees without opening or choosing anything.

    There are none where vl-convert cannot run.
    """
    found = (one for section in sections for one in _in_view(section.blocks, ""))
    drawn = []
    with suppress(ConverterStoppedError), converter() as convert:
        for title, chart in islice(found, most):
            spec = themed(sized(chart.spec, STILL_WIDTH))
            svg = base64.b64encode(convert("vegalite_to_svg", spec, allowed_base_urls=[]).encode())
            drawn.append(Still(title, chart, f"data:image/svg+xml;base64,{svg.decode()}"))
    return drawn


def _in_view(blocks: Sequence[Block], title: str) -> Iterator[tuple[str, Chart]]:
    for block in blocks:
        if isinstance(block, Chart):
            yield title, block
        elif isinstance(block, Cards):
            for card in block.cards:
                name = card.title if isinstance(card.title, str) else card.title.text
                yield from _in_view(card.blocks, f"{title}: {name}" if title else name)
        elif isinstance(block, Picker):
            for name, panel in block.panels[:1]:
                yield from _in_view(panel, name)
