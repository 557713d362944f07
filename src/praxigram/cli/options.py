"""Options that several commands share, and the parsing of their text."""

import csv
import os
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from praxigram.errors import InputError
from praxigram.wording import quoted

DEFAULT_OUTPUT = Path("praxigram-results")

Inputs = Annotated[
    list[Path], typer.Argument(metavar="INPUT", help="Files or folders of logs or tables.")
]
Output = Annotated[
    Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to write the results.")
]
NoReport = Annotated[bool, typer.Option("--no-report", help="Leave out the page and pictures.")]
Seed = Annotated[
    int, typer.Option(min=0, metavar="N", help="The same seed gives the same results.")
]
Jobs = Annotated[
    int | None,
    typer.Option(metavar="N", show_default="one per core", help="How many workers to use."),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help="Do the parallel work on this Dask cluster (extra `cluster`)."
    ),
]
Format = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help="The input's format, if its content does not show it.",
    ),
]
ColumnChoices = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="NATIVE=YOURS",
        help="Say which of your columns is a native one: operator=Pilot. Repeatable.",
    ),
]
Names = Annotated[
    Path | None,
    typer.Option(
        "--names",
        metavar="FILE",
        help="A table that gives operators' names, by run or by pseudonym.",
    ),
]
StudyFile = Annotated[
    Path | None,
    typer.Option(
        "--study",
        metavar="FILE",
        show_default="the input's study.toml",
        help="A file that says what your files, events and measures mean.",
    ),
]
Constants = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="Change a constant of the metrics. Repeatable. The constants are max_speed (1000), "
        "alert_window (15 s), response_window (15 s), manual_weight (1), add_weight (0.5), "
        "monitor_weight (0.15), min_duration (20 s), min_alerts (1), min_inputs (0) "
        "and redundant_above (0.75).",
    ),
]
References = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table of each task's baseline and target.")
]
Label = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN",
        show_default="grade",
        help="A column to hold out of the profiles, and to compare with them and the measures.",
    ),
]
SuiteName = Annotated[
    str | None,
    typer.Option(
        "--suite",
        metavar="NAME|FILE",
        show_default="the input's suite.toml, or crew-wildfire for its levels",
        help="What to score: crew-wildfire, crew-wildfire-script, operator-metrics or a TOML file.",
    ),
]


def files_among(*values: str | Path | None) -> tuple[Path, ...]:
    """The option values that name files, which the output must then leave alone."""
    return tuple(Path(value) for value in values if value and os.path.isfile(value))  # noqa: PTH113


def model_file(path: Path, name: str) -> Path:
    """The model that a user means by a file, or by the folder of results that holds it."""
    return path / name if os.path.isdir(path) else path  # noqa: PTH112


def settings(given: list[str] | None) -> dict[str, Any]:
    """The values of `--set`, as keywords."""
    named = pairs(given or [], "--set", "name=value")
    return {name.replace("-", "_"): value for name, value in named.items()}


def column_choices(given: list[str] | None) -> dict[str, str]:
    """The values of `--column`."""
    return pairs(given or [], "--column", "operator=Pilot")


def comma_list(text: str) -> list[str]:
    """Split "a, b" into its items. One that holds a comma stands in double quotes, as in CSV.

    >>> comma_list('time, "weight, kg",')
    ['time', 'weight, kg']
    """
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [item.strip() for row in rows for item in row if item.strip()]


def pairs(items: list[str], option: str, example: str) -> dict[str, str]:
    """Split each "name=value"."""
    parts = [item.partition("=") for item in items]
    for item, (name, _, value) in zip(items, parts, strict=True):
        if not name.strip() or not value.strip():
            raise InputError(f"{option} {quoted(item)} is not of the form {example}.")
    return {name.strip(): value.strip() for name, _, value in parts}


def whole_numbers(text: str, option: str) -> list[int]:
    """Expand numbers and ranges.

    >>> whole_numbers("2,4-6", "--k")
    [2, 4, 5, 6]
    """
    numbers: list[int] = []
    for item in comma_list(text) or [text]:
        match = re.fullmatch(r"(\d{1,3})(?:\s*(?:-|–|\.\.)\s*(\d{1,3}))?", item)
        if not match or int(match[1]) > int(match[2] or match[1]):
            raise InputError(f"{option} {quoted(text)} is not a number or a range such as 3-8.")
        numbers += range(int(match[1]), int(match[2] or match[1]) + 1)
    return sorted(set(numbers))
