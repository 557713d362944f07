"""The `praxigram` command."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from praxigram._version import __version__
from praxigram.cli import (
    benchmarks,
    capture,
    compare,
    general,
    learning,
    live,
    operators,
    procedures,
    shapes,
)

_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

_COMMANDS: dict[Callable[..., None], str] = {
    general.demo: "See it all, on simulated studies",
    general.describe: "How would my files be read?",
    general.analyze: "Everything that the data allows, in one report",
    operators.metrics: "How did each run go?",
    operators.profile: "What kinds of operator are there?",
    operators.assign: "Which profile does a new run belong to?",
    learning.learning: "Do operators improve with practice?",
    compare.compare: "Did a condition make a difference?",
    learning.standard: "Who has passed, and how long will the rest need?",
    learning.reliability: "Can a measure or a rater be trusted?",
    benchmarks.performance: "A benchmark's curves, scores and costs",
    benchmarks.competency: "What is each person or agent good at?",
    procedures.skill: "Who is skilled, and which steps are hard?",
    procedures.gaze: "Where did people look, and how?",
    procedures.task: "How is the task done?",
    procedures.check: "What went wrong in a new run?",
    shapes.shape: "How does a shape vary, or a group answer its driver?",
    capture.capture: "Turn head-mounted video into a study",
    live.guide: "Guide someone through a task, live",
    live.fly: "Train UAV operators in a browser, and record them",
}

for command, summary in _COMMANDS.items():
    app.command(short_help=summary)(command)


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
    # On Windows a pipe or a file has a code page, which lacks most of what a name may hold.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # All that imports make lives on, so searching it for cycles again and again, and once more
    # at the exit, is lost time.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # The analyses have threads of their own, and small matrices. OpenBLAS's threads would spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    app(prog_name="praxigram")
