"""What every command that analyses input does: read, analyse, save, and tell."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from praxigram.cli.options import pairs
from praxigram.cli.telling import tell
from praxigram.cli.terminal import working
from praxigram.errors import InputError

if TYPE_CHECKING:
    from praxigram.analyze import Analysis
    from praxigram.study import Study

_COMMANDS = {
    "events": "metrics",
    "scores": "competency",
    "steps": "skill",
    "tracks": "shape",
    "landmarks": "shape",
}


@dataclass(frozen=True)
class Source:
    """The input, as the user described it, and the table that the command prefers."""

    paths: list[Path]
    format: str | None
    columns: list[str] | None
    names: Path | None = None
    prefer: str | None = None


def run_analysis(
    source: Source,
    analyse: Callable[["Study"], "Analysis"],
    output: Path,
    *,
    no_report: bool,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> None:
    """Read the source, analyse it, write the results and print the findings."""
    with working(scheduler):
        from praxigram.numerics.progress import stage
        from praxigram.readers import read

        # Reading a large file leaves a core idle, which can load the rest of the program.
        with stage("Reading"), ThreadPoolExecutor(1) as pool:
            loading = pool.submit(import_module, "praxigram.output")
            study = read(
                *source.paths,
                format=source.format,
                columns=pairs(source.columns or [], "--column", "operator=Pilot"),
                names=source.names,
                prefer=source.prefer,
                jobs=jobs,
            )
        with stage("Analysing"), _pointing_elsewhere(study, source.prefer):
            analysis = analyse(study)
        moved = loading.result().save(analysis, output, report=not no_report, jobs=jobs)
    tell(analysis, moved, output, no_report=no_report)


@contextmanager
def _pointing_elsewhere(study: "Study", wanted: str | None) -> Iterator[None]:
    """Add the right command to the error of one that was given another's kind of input."""
    try:
        yield
    except InputError as error:
        fitting = [command for table, command in _COMMANDS.items() if study.has(table)]
        suits = wanted in (None, "runs") or study.has(wanted) or _COMMANDS.get(wanted) in fitting
        if suits or not fitting:
            raise
        raise InputError(
            f"{error} For this input, try `praxigram {fitting[0]}` or `praxigram analyze`."
        ) from error
