"""A result as a notebook shows it: still pictures and plain tables, which need no script."""

from html import escape
from itertools import islice

import polars as pl

from praxigram.analyze import Analysis
from praxigram.report.contents import result_sections
from praxigram.report.stills import Still, stills
from praxigram.study import Result, Study
from praxigram.wording import listed

_MOST_CHARTS = 8
_MOST_OMISSIONS = 8


def notebook_html(result: Result) -> str:
    """A result's findings, its first charts and its main table."""
    study = result.source or Study(runs=pl.DataFrame(schema={"run": pl.String}))
    sections = sorted(result_sections(result, Analysis(study, (result,))), key=lambda s: s.place)
    lines = [*result.findings, *map(str, result.omissions[:_MOST_OMISSIONS])]
    tables = result.tables()
    return "".join(
        [
            f"<h4>{escape(result.heading)}{' (simulated data)' * study.simulated}</h4>",
            f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>",
            '<div style="display:flex;flex-wrap:wrap;gap:1em;align-items:start">',
            *map(_figure, stills(sections, _MOST_CHARTS)),
            "</div>",
            *(table._repr_html_() for table in islice(tables.values(), 1)),
            f"<p><code>.tables()</code> gives {escape(listed(tables, most=30))}. ",
            "<code>praxigram.save</code> writes them with the whole report.</p>",
        ]
    )


def _figure(still: Still) -> str:
    return (
        f'<figure style="margin:0;display:table"><b>{escape(still.title)}</b>'
        f'<img alt="{escape(still.chart.description)}" style="display:block;max-width:100%" '
        f'src="{still.uri}">'
        '<figcaption style="display:table-caption;caption-side:bottom;font-size:smaller">'
        f"{escape(still.chart.caption)}</figcaption></figure>"
    )
