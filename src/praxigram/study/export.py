"""A table as text to paste into a paper or a page."""

import re

import polars as pl

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "−": "$-$",
        "–": "--",
    }
)
_MARKDOWN = re.compile(r"([\\`*_\[\]<>|&~$])")
_MISSING = "–"


def as_latex(table: pl.DataFrame, *, caption: str) -> str:
    """A floating table that needs no package. The first column is set left, the rest right.

    Every cell is written as it stands, so round numbers first.
    """
    # After a rule or a line break, LaTeX would take a leading [ or * for an argument.
    header, *body = (
        "{}" * row[0].startswith(("[", "*"))
        + " & ".join(cell.translate(_LATEX) for cell in row)
        + r" \\"
        for row in _cells(table)
    )
    lines = [
        "".join(rf"\providecommand{{\{rule}rule}}{{\hline}}" for rule in ("top", "mid", "bottom"))
        + " % Finer with booktabs",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_one_line(caption).translate(_LATEX)}}}",
        rf"\begin{{tabular}}{{l{'r' * (table.width - 1)}}}",
        r"\toprule",
        header,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def as_markdown(table: pl.DataFrame, *, caption: str) -> str:
    """A pipe table under its caption. The first column is set left, the rest right.

    >>> print(as_markdown(pl.DataFrame({"who": ["a|b"], "score": [None]}), caption="Scores."))
    Scores.
    <BLANKLINE>
    | who | score |
    |:--|--:|
    | a\\|b | – |
    <BLANKLINE>
    """
    header, *body = (f"| {' | '.join(map(_escaped, row))} |" for row in _cells(table))
    rule = "|:--|" + "--:|" * (table.width - 1)
    return "\n".join([_escaped(_one_line(caption)), "", header, rule, *body]) + "\n"


def _cells(table: pl.DataFrame) -> list[list[str]]:
    rows = [table.columns, *table.iter_rows()]
    return [[_MISSING if cell is None else _one_line(str(cell)) for cell in row] for row in rows]


def _one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _escaped(text: str) -> str:
    return _MARKDOWN.sub(r"\\\1", text)
