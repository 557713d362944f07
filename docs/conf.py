"""Build the manual as a searchable site: `python -m sphinx docs build/site`.

The reference of the commands and of the top level is made here, from the code.
"""

import inspect
import re

import typer

import praxigram
from praxigram.cli.app import app

project, release = "Praxigram", praxigram.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 4
autodoc_typehints = "none"
napoleon_use_ivar = True
default_role = "code"
smartquotes_action = "q"  # Dashes stay as they are, since options begin with two.
html_theme, html_title = "furo", "Praxigram"
html_show_copyright = html_copy_source = False

# The methods and properties that are meant for users.
_MEMBERS = {
    "Analysis": "by_name, findings, headlines, failed, suggestions",
    "Priority": "ALERT, ANSWER, DETAIL, LIMIT, HINT",
    "Result": "findings, tables, figures",
    "Study": "runs, events, table, tables, has, omissions, notes, files, summary, simulated",
}


def _commands():
    lines = []
    for name, command in typer.main.get_command(app).commands.items():
        context = typer.Context(command, info_name=f"praxigram {name}")
        usage = " ".join(command.get_usage(context).split()[1:])
        lines += [f"## {name}\n", f"```text\n{usage}\n```\n", f"{inspect.cleandoc(command.help)}\n"]
        lines.append("| Argument or option | Meaning |\n|---|---|")
        records = filter(None, (each.get_help_record(context) for each in command.params))
        for flag, meaning in records:
            shown = re.sub(r" <(list\[Path\]|path)>", "", flag).replace("|", ", ")
            lines.append(f"| `{shown}` | {meaning.replace('|', 'or')} |")
        lines.append("")
    return "\n".join(lines)


def _entry(kind, name):
    members = f"   :members: {_MEMBERS[name]}\n   :undoc-members:\n" if name in _MEMBERS else ""
    return f".. auto{kind}:: praxigram.{name}\n{members}"


def _python():
    found = {name: getattr(praxigram, name) for name in praxigram.__all__}
    lines = []
    for heading, kind, test in (
        ("Functions", "function", inspect.isfunction),
        ("Classes", "class", inspect.isclass),
    ):
        entries = (_entry(kind, name) for name in found if test(found[name]))
        lines += [f"## {heading}\n", "```{eval-rst}", *entries, "```\n"]
    return "\n".join(lines)


def _fill_in(_app, name, source):
    if generate := {"reference/commands": _commands, "reference/python": _python}.get(name):
        source[0] += "\n" + generate()


def setup(sphinx):
    """Have Sphinx complete the two pages of reference as it reads them."""
    sphinx.connect("source-read", _fill_in)
