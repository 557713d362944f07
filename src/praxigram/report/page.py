"""Set sections in a page that needs nothing from the network."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from functools import cache, partial
from importlib.resources import files

import jinja2

from praxigram._version import __version__
from praxigram.analyze import Analysis
from praxigram.report.blocks import View, Widget
from praxigram.report.bundle import vega_bundle
from praxigram.report.charts.theme import THEME
from praxigram.report.contents import report_title, report_views
from praxigram.report.overview import SIMULATED, study_name, what_was_read
from praxigram.report.run_store import run_store
from praxigram.report.template_cache import TemplateCache
from praxigram.study.attempts import Attempts

_SCRIPTS = ("address", "saving", "charts", "tables", "runs", "choosing", "page")


def render_report(
    analysis: Analysis,
    attempt: Attempts | None = None,
    saved: Mapping[str, Sequence[str]] | None = None,
) -> str:
    """Give the report of an analysis, as one HTML document that works offline.

    The same analysis always gives the same text. Long tables are cut short, and say so.

    Parameters
    ----------
    attempt
        Gathers the parts that could not be drawn. The page names all that it holds.
    saved
        The files to list, under what each came from.
    """
    attempt = attempt or Attempts()
    store = attempt("pages for the runs", partial(run_store, analysis))
    return render_views(
        report_views(analysis, attempt, store, saved),
        study=study_name(analysis),
        question=report_title(analysis),
        read=what_was_read(analysis),
        simulated=SIMULATED if analysis.simulated else None,
        runs=store.packed if store else "",
    )


def render_views(views: Sequence[View], **content: object) -> str:
    """Set views in a page, with the scripts that their blocks need."""
    kinds = {block.kind for view in views for block in view.blocks if isinstance(block, Widget)}
    own = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    vega = f"(() => {{{vega_bundle()}\n}})();"  # Its short names would otherwise be global.
    scripts = [vega, own, *(_asset(f"{kind}.js") for kind in sorted(kinds))]
    return render_page("report.html", scripts=scripts, views=views, theme=THEME, **content)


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
        bytecode_cache=TemplateCache(),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["kind"] = lambda value: type(value).__name__.lower()
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment
