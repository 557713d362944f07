"""Set sections in a page that needs nothing from the network."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import jinja2

from praxigram._version import __version__
from praxigram.analyze import Analysis
from praxigram.report.blocks import Block, Cards, Details, Section, Widget
from praxigram.report.bundle import vega_bundle
from praxigram.report.charts.theme import THEME
from praxigram.report.contents import report_sections, report_title
from praxigram.report.formatting import shortened
from praxigram.wording import counted, listed

_SCRIPTS = ("charts.js", "tables.js", "page.js")


@dataclass(frozen=True)
class IndexEntry:
    """One report on the demo's front page. `href` is its path from that page."""

    title: str
    summary: str
    href: str
    findings: Sequence[str]


def render_report(analysis: Analysis) -> str:
    """Give the report of an analysis, as one HTML document that works offline.

    The same analysis always gives the same text. Long tables are cut short, and say so.
    """
    return render_sections(
        report_sections(analysis), analysis.inputs, heading=report_title(analysis)
    )


def render_sections(
    sections: Sequence[Section], inputs: Sequence[str] = (), heading: str = "Report"
) -> str:
    """Set sections in one HTML document, with the scripts of the widgets that they hold."""
    kinds = sorted({kind for section in sections for kind in _widget_kinds(section.blocks)})
    widgets = [_asset(f"{kind}.js") for kind in kinds]
    return _render(
        "report.html",
        scripts=[vega_bundle(), "\n".join(map(_asset, _SCRIPTS)), *widgets],
        sections=sections,
        inputs=_inputs(inputs),
        theme=THEME,
        heading=heading,
    )


def _widget_kinds(blocks: Sequence[Block]) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, Widget):
            yield block.kind
        elif isinstance(block, Details):
            yield from _widget_kinds(block.blocks)
        elif isinstance(block, Cards):
            for card in block.cards:
                yield from _widget_kinds(card.blocks)


def _inputs(names: Sequence[str]) -> str:
    if len(names) > 3 and any("/" in name for name in names):
        return counted(len(names), "file")
    return listed((shortened(name, 80) for name in names), most=3)


def render_index(entries: Sequence[IndexEntry]) -> str:
    """Give the demo's front page, which leads to the report of each simulated study."""
    return _render("index.html", scripts=[], entries=entries)


def _render(template: str, *, scripts: list[str], **content: object) -> str:
    page = _templates().get_template(template)
    text = page.render(
        policy=_policy(scripts),
        scripts=scripts,
        styles=_asset("report.css"),
        version=__version__,
        **content,
    )
    # A file's name can hold bytes that are no character, and UTF-8 cannot write those.
    return text.encode(errors="replace").decode()


def _policy(scripts: list[str]) -> str:
    """Forbid all network use, and every script but these."""
    digests = (base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests) or "'none'"
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )


def _asset(name: str) -> str:
    return files("praxigram.report").joinpath("assets", name).read_text(encoding="utf-8")


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("praxigram.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["kind"] = lambda value: type(value).__name__.lower()
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment
