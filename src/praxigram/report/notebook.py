"""A result as a notebook shows it: still pictures and plain tables, which need no script."""

import base64
from collections.abc import Iterator, Sequence
from html import escape
from itertools import islice

import polars as pl

from praxigram.analyze import Analysis
from praxigram.report.blocks import Block, Cards, Chart, Picker
from praxigram.report.charts.svg import is_placed, svg_of
from praxigram.report.charts.theme import themed
from praxigram.report.contents import result_sections
from praxigram.study import Result, Study
from praxigram.wording import listed

_MOST_CHARTS = 8
_MOST_OMISSIONS = 8


def notebook_html(result: Result) -> str:
    """A result's findings, its first charts and its main table."""
    study = result.source or Study(runs=pl.DataFrame(schema={"run": pl.String}))
    sections = sorted(result_sections(result, Analysis(study, (result,))), key=lambda s: s.place)
    charts = (chart for section in sections for chart in _charts(section.blocks))
    lines = [*result.findings, *map(str, result.omissions[:_MOST_OMISSIONS])]
    tables = result.tables()
    return "".join(
        [
            f"<h4>{escape(result.heading)}{' (simulated data)' * study.simulated}</h4>",
            f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>",
            '<div style="display:flex;flex-wrap:wrap;gap:1em;align-items:start">',
            *(_figure(title, chart) for title, chart in islice(charts, _MOST_CHARTS)),
            "</div>",
            *(table._repr_html_() for table in islice(tables.values(), 1)),
            f"<p><code>.tables()</code> gives {escape(listed(tables, most=30))}. ",
            "<code>praxigram.save</code> writes them with the whole report.</p>",
        ]
    )


def _charts(blocks: Sequence[Block], title: str = "") -> Iterator[tuple[str, Chart]]:
    """The charts that a reader of the report sees at first, each with its card's title."""
    for block in blocks:
        if isinstance(block, Chart):
            yield title, block
        elif isinstance(block, Cards):
            for card in block.cards:
                name = card.title if isinstance(card.title, str) else card.title.text
                yield from _charts(card.blocks, name)
        elif isinstance(block, Picker):
            for name, panel in block.panels[:1]:
                yield from _charts(panel, name)


def _figure(title: str, chart: Chart) -> str:
    import vl_convert

    spec = chart.spec
    svg = (
        svg_of(spec)
        if is_placed(spec)
        else vl_convert.vegalite_to_svg(themed(spec), allowed_base_urls=[])
    )
    return (
        f'<figure style="margin:0;display:table"><b>{escape(title)}</b>'
        f'<img alt="{escape(chart.description)}" style="display:block;max-width:100%" '
        f'src="data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}">'
        '<figcaption style="display:table-caption;caption-side:bottom;font-size:smaller">'
        f"{escape(chart.caption)}</figcaption></figure>"
    )
