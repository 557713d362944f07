"""What a command prints when it has finished."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from praxigram.cli.terminal import say
from praxigram.wording import counted

if TYPE_CHECKING:
    from praxigram.analyze import Analysis

_MOST_SUGGESTIONS = 3
_MOST_OMISSIONS = 8


def tell(analysis: "Analysis", moved: list[Path], output: Path, *, no_report: bool) -> None:
    """Print the findings, what was left out or moved, and where the results are."""
    if analysis.simulated:
        say(["This data is simulated.", ""])
    say(_findings(analysis))
    say(_listing("Notes", list(_notes(analysis)), _MOST_OMISSIONS))
    say(_listing("With more data", analysis.suggestions, _MOST_SUGGESTIONS))
    if moved:
        say([f"{counted(len(moved), 'earlier file')} moved to {output / 'earlier'}"])
    say(whereabouts(output, no_report=no_report))


def whereabouts(output: Path, *, no_report: bool) -> list[str]:
    """The closing lines: where to look."""
    if no_report:
        return [f"Tables: {output}"]
    pictures = sum(1 for _ in output.glob("*.png"))
    beside = f"Tables and {counted(pictures, 'picture')}" if pictures else "Tables"
    return [f"{beside}: {output}", f"Report: {output / 'report.html'}"]


def _findings(analysis: "Analysis") -> Iterator[str]:
    leads = analysis.leads
    for result, most in leads:
        if len(leads) > 1:
            yield result.heading
        yield from (f"- {finding}" for finding in result.findings[:most])
        yield ""


def _notes(analysis: "Analysis") -> Iterator[str]:
    """How the input was read, and what the main results left out."""
    from praxigram.study.omission import NOT_DATA

    yield from analysis.notes
    yield from (f"No {name}. {each.reason}" for each in analysis.skipped for name in each.items)
    yield from (str(each) for each in analysis.input_omissions if each.code != NOT_DATA)
    several, told = len(analysis.results) > 1, set()
    for result in analysis.reading_order:
        if analysis.is_secondary(result) or analysis.is_aside(result):
            continue
        for omission in result.omissions:
            if omission not in told:
                told.add(omission)
                yield f"{result.heading}: {omission}" if several else str(omission)


def _listing(title: str, lines: Sequence[str], most: int) -> list[str]:
    rest = [f"  ... and {len(lines) - most:,} more, in results.json"] * (len(lines) > most)
    return [title, *(f"  {line}" for line in lines[:most]), *rest, ""] if lines else []
