"""Set sections in a page that needs nothing from the network."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import jinja2

from praxigram._version import __version__
from praxigram.analyze import Analysis
from praxigram.report.blocks import Section, Widget, within
from praxigram.report.bundle import vega_bundle
from praxigram.report.charts.theme import THEME
from praxigram.report.contents import report_sections, report_title
from praxigram.report.formatting import shortened
from praxigram.study.attempts import Attempts
from praxigram.wording import counted, listed, named

_SCRIPTS = ("charts.js", "tables.js", "page.js")
_MOST_NAMED = 3


def render_report(analysis: Analysis, attempt: Attempts | None = None) -> str:
    """Give the report of an analysis, as one HTML document that works offline.

    The same analysis always gives the same text. Long tables are cut short, and say so. `attempt`
    gathers the parts that could not be drawn, and the page names all that it holds.
    """
    return render_sections(
        report_sections(analysis, attempt), _inputs(analysis), heading=report_title(analysis)
    )


def render_sections(sections: Sequence[Section], inputs: str = "", heading: str = "Report") -> str:
    """Set sections in one HTML document, with the scripts of the widgets that they hold."""
    blocks = within([block for section in sections for block in section.blocks])
    kinds = sorted({block.kind for block in blocks if isinstance(block, Widget)})
    widgets = [_asset(f"{kind}.js") for kind in kinds]
    return render_page(
        "report.html",
        scripts=[vega_bundle(), "\n".join(map(_asset, _SCRIPTS)), *widgets],
        sections=sections,
        inputs=inputs,
        theme=THEME,
        heading=heading,
    )


def _inputs(analysis: Analysis) -> str:
    """The files by name, or many of them by the last folder that they share."""
    names = analysis.inputs
    if len(names) <= _MOST_NAMED:
        return listed(shortened(name, 80) for name in names)
    shared = analysis.study.files[0].absolute().parents[names[0].count("/")].name
    return counted(len(names), "file") + (f" in {named(shortened(shared, 80))}" if shared else "")


def render_page(template: str, *, scripts: list[str], **content: object) -> str:
    """Fill a template, and allow the page only these scripts."""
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
