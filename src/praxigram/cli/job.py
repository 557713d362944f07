"""What every command that analyses input does: read, analyse, save, and tell."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from importlib import import_module
from inspect import Signature, signature
from typing import TYPE_CHECKING

import typer

from praxigram.cli import options
from praxigram.cli.telling import tell
from praxigram.cli.terminal import say, working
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
class Job:
    """The arguments and options that all these commands share."""

    inputs: options.Inputs
    output: options.Output = options.DEFAULT_OUTPUT
    no_report: options.NoReport = False
    jobs: options.Jobs = None
    scheduler: options.Scheduler = None
    format: options.Format = None
    column: options.ColumnChoices = None
    names: options.Names = None
    study: options.StudyFile = None

    def run(
        self,
        analyse: Callable[["Study"], "Analysis"],
        *,
        prefer: str | None = None,
        factors: Sequence[str] = (),
    ) -> None:
        """Read the input, analyse it, write the results and print the findings.

        `prefer` is the table that a file is taken for when its name does not say. `factors` are
        columns whose levels are to be runs of their own, where they vary within one.
        """
        with self._preparing() as warm_up, working(self.scheduler, self.jobs):
            warm_up(prefer == "scores")
            from praxigram.numerics.progress import stage
            from praxigram.readers import read

            # Reading a large file leaves a core idle, which can load the rest of the program.
            with stage("Reading"), ThreadPoolExecutor(1) as pool:
                loading = pool.submit(import_module, "praxigram.output.saving")
                study = read(
                    *self.inputs,
                    format=self.format,
                    columns=options.column_choices(self.column),
                    names=self.names,
                    study=self.study,
                    factors=factors,
                    prefer=prefer,
                    jobs=self.jobs,
                )
            warm_up(prefer is None and study.has("scores"))
            say([f"Input: {study.summary}", ""])
            with stage("Analysing"), _pointing_elsewhere(study, prefer):
                analysis = analyse(study)
            write = loading.result().write
            from praxigram.analyze import with_operators

            joined = with_operators(analysis)
            written, moved = write(joined, self.output, report=not self.no_report, jobs=self.jobs)
        tell(
            replace(analysis, skipped=written.skipped), moved, self.output, no_report=self.no_report
        )
        if written.failed:
            raise typer.Exit(1)

    @contextmanager
    def _preparing(self) -> Iterator[Callable[[bool], None]]:
        """Have other processes get ready to draw, while this one imports, reads and analyses.

        The block calls what it is given with whether it expects pictures.
        """
        from praxigram.report.bundle import chart_libraries
        from praxigram.report.converter import starting_early

        def warm_up(pictures: bool) -> None:
            if pictures and not self.no_report:
                stack.enter_context(starting_early())

        with ExitStack() as stack:
            if not self.no_report:
                # A failure is met again, and reported, when the page asks for them.
                stack.enter_context(ThreadPoolExecutor(1)).submit(chart_libraries)
            yield warm_up


def with_job(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `Job` in place of a command's parameter `job`."""
    own, shared = list(signature(command).parameters.values()), signature(Job).parameters
    at = [parameter.name for parameter in own].index("job")
    inputs, output, *common = shared.values()
    parameters = [*own[:at], inputs, output, *own[at + 1 :], *common]

    @wraps(command)
    def spelled_out(**given: object) -> None:
        job = Job(**{name: given.pop(name) for name in shared})  # type: ignore[arg-type]
        command(job=job, **given)

    spelled_out.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    spelled_out.__annotations__ = {each.name: each.annotation for each in parameters}
    return spelled_out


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
