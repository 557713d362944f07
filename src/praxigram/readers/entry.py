"""The entry point: from paths to a Study."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.parallel import worker_count
from praxigram.readers.description import Description, description_of
from praxigram.readers.formats import FORMATS, NATIVE
from praxigram.readers.intake import Intake
from praxigram.readers.protocol import ReadOptions
from praxigram.readers.study_file.formats import presets
from praxigram.study import Study
from praxigram.study.columns import plain_name
from praxigram.study.schema import SCHEMAS
from praxigram.study.values import as_polars
from praxigram.wording import listed, quoted

Input = str | Path | Sequence[str | Path] | pl.DataFrame | Any


def read(
    *paths: Input,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    names: str | Path | None = None,
    study: str | Path | None = None,
    factors: Sequence[str] = (),
    prefer: str | None = None,
    jobs: int | None = None,
) -> Study:
    """Read files and folders into a Study.

    Parameters
    ----------
    paths
        Files and folders, or one list of them. Folders are searched to any depth. A Polars or
        pandas frame is read as a file of those columns would be.
    format
        One of the formats in docs/input.md, such as "dwr", "boris" or "native", or a plug-in's.
        By default each file is recognised from its content.
    columns
        Native column name to the name that it has in the files: ``{"operator": "Pilot"}``.
    names
        A table that puts operators' names in place of pseudonyms.
    study
        A study file, which says what the files mean. By default the input's own `study.toml`.
    factors
        Columns that vary within runs, such as the condition of each trial. Each level makes a run
        of its own, as with `factors` in a study file. A name that no such table has is passed over.
    prefer
        The table to take a file for when its name does not say which it is.
    jobs
        How many log files to read at once. By default, one for each core.

    Returns
    -------
    Study
        Its `omissions` list every file, sheet, row and column that was passed over.

    Raises
    ------
    InputError
        If the input holds nothing usable, or a file that is needed cannot be read or understood.
    """
    factors = [factors] if isinstance(factors, str) else factors
    options = ReadOptions(dict(columns or {}), prefer, jobs=jobs, factors=tuple(factors))
    return _intake(paths, format, options, names, study).study()


def describe(
    *paths: Input,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    names: str | Path | None = None,
    study: str | Path | None = None,
    jobs: int | None = None,
) -> Description:
    """Say how each file and column would be read, and draft a `study.toml`. Nothing is analysed.

    It takes what `read` takes. An input that is not understood is no error here.

    Examples
    --------
    >>> log = pl.DataFrame({"Time (s)": [1.5, 8.0, 9.5], "Event": ["Alarm", "Ack", "Alarm"]})
    >>> describe(log).columns.select("table", "column", "becomes").rows()
    [('events', 'Time (s)', 'time'), ('events', 'Event', 'label')]
    """
    options = ReadOptions(dict(columns or {}), jobs=jobs)
    return description_of(_intake(paths, format, options, names, study))


def _intake(
    paths: Iterable[Input],
    format: str | None,
    options: ReadOptions,
    names: str | Path | None,
    study: str | Path | None,
) -> Intake:
    format = format.lower() if format else None
    given, frames = _sort_inputs(paths)
    if not given and not frames:
        raise InputError("There is nothing to read. Give at least one file or folder.")
    if frames and format in FORMATS:
        raise InputError(f"A frame is not in the {format} format. Leave out the format.")
    options = replace(options, paths=given)
    _check_options(format, options)
    return Intake(options, frames, format, None if names is None else Path(names), study)


def _sort_inputs(inputs: Iterable[Any]) -> tuple[list[Path], list[pl.DataFrame]]:
    paths, frames = [], []
    for item in inputs:
        if isinstance(item, str | PathLike):
            paths.append(Path(item))
        elif isinstance(item, pl.DataFrame | pl.LazyFrame) or hasattr(item, "reset_index"):
            frames.append(as_polars(item, "given"))
        elif isinstance(item, Iterable) and not isinstance(item, Mapping | bytes):
            more_paths, more_frames = _sort_inputs(item)
            paths += more_paths
            frames += more_frames
        else:
            raise InputError(
                f"A value of type {type(item).__name__} cannot be read. Give files, folders or "
                "frames, or name the frames as in Study(runs=..., events=...)."
            )
    return paths, frames


def _check_options(format: str | None, options: ReadOptions) -> None:
    worker_count(options.jobs)
    if format is not None and format not in (formats := [*FORMATS, *presets(), NATIVE]):
        choices = listed(formats, most=40, last="or")
        raise InputError(f"There is no format {quoted(format)}. Use {choices}.")
    if options.prefer is not None and options.prefer not in SCHEMAS:
        raise InputError(
            f"There is no table {quoted(options.prefer)}. Use {listed(SCHEMAS, last='or')}."
        )
    known = dict.fromkeys(column.name for schema in SCHEMAS.values() for column in schema.columns)
    targets: dict[str, str] = {}
    for target, name in options.columns.items():
        if (other := targets.setdefault(name, target)) != target:
            raise InputError(
                f"--column makes {quoted(name)} both the {other} and the {target}. "
                "Choose one, or copy the column under another name."
            )
        if plain_name(target) not in known:
            raise InputError(
                f"--column {target}={name}: no table has a column {quoted(target)}. Put the "
                f"native name first, such as {listed(list(known)[:3], last='or')}, then yours."
            )
