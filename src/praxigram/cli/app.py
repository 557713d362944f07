"""The `praxigram` command."""

import signal
import sys
from typing import Annotated

import typer

from praxigram._version import __version__
from praxigram.cli import (
    benchmarks,
    capture,
    general,
    learning,
    live,
    operators,
    procedures,
    shapes,
)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

for command in (
    general.demo,
    general.analyze,
    operators.metrics,
    operators.profile,
    operators.assign,
    learning.learning,
    benchmarks.performance,
    benchmarks.competency,
    procedures.skill,
    procedures.task,
    procedures.check,
    live.guide,
    live.fly,
    capture.capture,
    shapes.shape,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"praxigram {__version__}")
        raise typer.Exit


@app.callback()
def _praxigram(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Turn records of people and AI agents doing tasks into answers.

    New here? Try `praxigram demo`, then `praxigram analyze` on your own logs.
    """


def main() -> None:
    """Run the command line."""
    # Being told to stop then tidies up as Ctrl+C does.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    app(prog_name="praxigram")
