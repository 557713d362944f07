"""What every command that analyses input does: read, analyse, save, and tell."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from praxigram.cli.options import pairs
from praxigram.cli.terminal import say, working
from praxigram.wording import counted

if TYPE_CHECKING:
    from praxigram.analyze import Analysis
    from praxigram.study import Study

_MOST_OMISSIONS_SHOWN = 8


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
) -> None:
    """Read the source, analyse it, write the results and print the findings."""
    with working():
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
            )
        with stage("Analysing"):
            analysis = analyse(study)
        moved = loading.result().save(analysis, output, report=not no_report, jobs=jobs)
    tell(analysis, moved, output, no_report=no_report)


def tell(analysis: "Analysis", moved: list[Path], output: Path, *, no_report: bool) -> None:
    """Print the findings, what was left out or moved, and where the results are."""
    if analysis.simulated:
        say(["This data is simulated."])
    say(f"- {finding}" for finding in analysis.findings)
    _tell_omissions(analysis)
    if moved:
        say([f"{counted(len(moved), 'earlier file')} moved to {output / 'earlier'}"])
    say(["", whereabouts(output, no_report=no_report)])


def whereabouts(output: Path, *, no_report: bool) -> str:
    """The closing line: where to look."""
    return f"Tables: {output}" if no_report else f"Report: {output / 'report.html'}"


def _tell_omissions(analysis: "Analysis") -> None:
    omissions = [*analysis.omissions, *(o for result in analysis.results for o in result.omissions)]
    lines = [*analysis.notes, *map(str, omissions)]
    if len(lines) > _MOST_OMISSIONS_SHOWN:
        rest = len(lines) - _MOST_OMISSIONS_SHOWN
        lines[_MOST_OMISSIONS_SHOWN:] = [f"... and {rest:,} more, in results.json"]
    if lines:
        say(["", *(f"  {line}" for line in lines)])
