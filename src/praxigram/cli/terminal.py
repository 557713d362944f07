"""Progress, findings and errors, as the terminal shows them."""

import errno
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

import typer

from praxigram.errors import ClusterError, FailureError, InputError

# Findings quote users' names, which must not be able to steer the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(lines: Iterable[str], *, error: bool = False) -> None:
    """Print lines as plain text. If nobody reads them, as after `| head`, the work goes on."""
    try:
        for line in lines:
            typer.echo(_CONTROLS.sub("?", line), err=error)
    except OSError as problem:
        if problem.errno not in (errno.EPIPE, errno.EINVAL):  # Windows gives the second.
            raise
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), (sys.stderr if error else sys.stdout).fileno())


@contextmanager
def working(scheduler: str | None = None, jobs: int | None = None) -> Iterator[None]:
    """Show the progress of the block's work, and end with status 2 if its input is bad."""
    from praxigram.numerics.parallel import on_cluster, on_threads

    try:
        workers = on_cluster(scheduler) if scheduler else nullcontext()
        bars = _progress_bars() if sys.stderr.isatty() else nullcontext()
        with bars, workers, on_threads(jobs) if jobs else nullcontext():
            yield
    except (InputError, ClusterError, FailureError) as error:
        say([f"Error: {error}"], error=True)
        raise typer.Exit(1 if isinstance(error, FailureError) else 2) from None


@contextmanager
def _progress_bars() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    from praxigram.numerics.progress import listening

    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )

    @contextmanager
    def show(label: str, steps: int | None) -> Iterator[partial[None]]:
        task = bars.add_task(label, total=steps)
        try:
            yield partial(bars.advance, task)
        finally:
            bars.remove_task(task)
            if not bars.tasks:
                bars.refresh()  # What is printed next must find the line empty.

    with bars, listening(show):
        yield
