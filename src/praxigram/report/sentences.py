"""Findings in words.

The finding "learning.no_change" has its Jinja template under `no_change` in
`findings/learning.toml`. A template sees the finding's values by name, and its `subject`. Every run
of white space in a template counts as one space, so that long ones can be wrapped. Users' names
are only ever values, and are never read as templates.
"""

import tomllib
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
import jinja2.runtime

from praxigram import wording
from praxigram.report.template_cache import TemplateCache
from praxigram.study import Finding, Omission
from praxigram.study.finding import TEMPLATES

AT_TERMINAL = ContextVar("at_terminal", default=True)
"""Whether the reader ran a command, and so can be told of others. Templates ask `at_terminal()`."""


def sentence(finding: Finding) -> str:
    """A finding in plain words."""
    return _render(finding.code, {"subject": finding.subject, **finding.values})


def worded(template: str, finding: Finding, **more: Any) -> str:
    """A finding in other words than its own template's, which may see `more` values."""
    return _compiled(template).render(more | {"subject": finding.subject, **finding.values}).strip()


def amount(omission: Omission) -> str:
    """How many things were left out, in words: "3 runs"."""
    plural = "analyses" if omission.kind == "analysis" else None
    return wording.counted(len(omission.items), omission.kind, plural)


def omission_sentence(omission: Omission) -> str:
    """What was left out and why, with the first few by name."""
    said = f"{amount(omission)} left out: {omission.reason}"
    items = wording.listed(omission.items, most=3)
    # The reason for a damaged file is its reader's error, which names the file.
    if (omission.kind, omission.code, len(omission.items)) == ("file", "unreadable", 1):
        return said
    return f"{said}; see {items}" if "(" in items else f"{said} ({items})"


def gap_figures(kind: str, own: float, others: float) -> tuple[str, str]:
    """An operator's figure and the others', with enough digits to tell them apart.

    >>> gap_figures("pace", 6.71, 5.3), gap_figures("measure", 0.501, 0.499)
    (('6.7 s', '5.3 s'), ('0.501', '0.499'))
    """
    size = max(abs(own), abs(others))
    if kind in ("pace", "step"):
        decimals = 2 if min(own, others) < 1 else 1 if min(own, others) < 20 else 0
        return f"{own:,.{decimals}f} s", f"{others:,.{decimals}f} s"
    shown = wording.figure(own, like=size), wording.figure(others, like=size)
    return (f"{own:.3g}", f"{others:.3g}") if shown[0] == shown[1] else shown


@cache
def built_in_templates(analysis: str) -> Mapping[str, str]:
    """The templates of one file in `findings`, by name."""
    for file in files("praxigram.report").joinpath("findings").iterdir():
        if file.name == f"{analysis}.toml":
            return tomllib.loads(file.read_text(encoding="utf-8"))
    return {}


def _render(code: str, values: Mapping[str, Any]) -> str:
    analysis, _, name = code.partition(".")
    source = built_in_templates(analysis).get(name) or TEMPLATES.get(code)
    if source is None:
        raise LookupError(f"No template says the finding {code!r} in words.")
    return _compiled(source).render(values).strip()


def _each(rows: Iterable[Mapping[str, Any]], code: str, **shared: Any) -> list[str]:
    """Say each row by another template."""
    return [_render(code, {**shared, **row}) for row in rows]


@jinja2.pass_context
def _part(context: jinja2.runtime.Context, code: str) -> str:
    """Say the same values by another template, which several findings share."""
    return _render(code, context.get_all())


def _agree(number: int | list[Any], one: str, many: str) -> str:
    """The word that agrees with a number, or with a list of that length."""
    return one if (len(number) if isinstance(number, list) else number) == 1 else many


def _roughly(value: float, size: float) -> str:
    """A figure to the two or three digits that suit a size.

    >>> _roughly(58.16, 58.16), _roughly(3.14, 8), _roughly(0.171, 0.59)
    ('58', '3.1', '0.17')
    """
    if size < 2:
        return wording.figure(value, like=size)
    return f"{value:z,.{int(size < 20)}f}".replace("-", "−")


@cache
def _compiled(source: str) -> jinja2.Template:
    return _environment().get_template(" ".join(source.split()).encode().hex())


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        # A sentence is its own name, in hex, since Jinja writes names into its code unescaped.
        loader=jinja2.FunctionLoader(lambda name: bytes.fromhex(name).decode()),
        bytecode_cache=TemplateCache(),
        undefined=jinja2.StrictUndefined,
    )
    environment.globals |= {
        "part": _part,
        "gap_figures": gap_figures,
        "at_terminal": AT_TERMINAL.get,
    }
    environment.filters |= {
        "against": wording.against,
        "agree": _agree,
        "counted": wording.counted,
        "each": _each,
        "figure": wording.figure,
        "listed": wording.listed,
        "named": wording.named,
        "number": "{:,.0f}".format,
        "percent": wording.percent,
        "roughly": _roughly,
        "uncapitalised": wording.uncapitalised,
        "with_interval": wording.with_interval,
    }
    return environment
