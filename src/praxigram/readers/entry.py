"""The entry point: from paths to a Study."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.parallel import worker_count
from praxigram.readers import native
from praxigram.readers.eye_trackers import join_steps
from praxigram.readers.formats import FORMATS, NATIVE
from praxigram.readers.merge import merge, overlay
from praxigram.readers.names import apply_names
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.stand_ins import with_stand_ins
from praxigram.readers.tabular import remembering_heads
from praxigram.readers.walk import Source, find_sources
from praxigram.study import Omission, Study
from praxigram.study.columns import plain_name
from praxigram.study.schema import SCHEMAS
from praxigram.study.values import as_polars
from praxigram.suites import FILE_NAME
from praxigram.wording import listed, quoted


@remembering_heads()
def read(
    *paths: str | Path | Sequence[str | Path] | pl.DataFrame | Any,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    names: str | Path | None = None,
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
        "trainer", "dwr", "openmatb", "crew", "marl-eval", "monitor", "eye-tracker", "tps",
        "deeplabcut", "npy", "native", or a plug-in's. By default each file is recognised from its
        content.
    columns
        Native column name to the name that it has in the files: ``{"operator": "Pilot"}``.
    names
        A table that puts operators' names in place of pseudonyms.
    prefer
        The table to take a file for when its name does not say which it is.
    jobs
        How many log files to read at once. By default, one for each core.

    Returns
    -------
    Study
        Its `omissions` list every file, sheet and row that was passed over.

    Raises
    ------
    InputError
        If the input holds nothing usable, or a file that is needed cannot be read.
    """
    format = format.lower() if format else None
    given, frames = _sort_inputs(paths)
    if not given and not frames:
        raise InputError("There is nothing to read. Give at least one file or folder.")
    if frames and format not in (None, NATIVE):
        raise InputError(f"A frame is not in the {format} format. Leave out the format.")
    options = ReadOptions(dict(columns or {}), prefer, given, jobs)
    _check_options(format, options)
    sources, passed_over = find_sources(given)
    if names is not None:
        sources = [source for source in sources if source.path.resolve() != Path(names).resolve()]

    # A suite is no table. It stays among the study's files, where the analyses find it.
    data = [source for source in sources if source.path.name.lower() != FILE_NAME]
    logs, rest = _read_logs(data, format, options)
    if format is not None and format in FORMATS:
        own, used = _refuse_others(rest, format), set[Source]()
    else:
        own, used = native.read(rest, options, logs=logs, frames=frames)
    unread = {source.path for source in rest if source not in used} | logs.unread
    files = [source.path for source in sources if source.path not in unread]
    reading = with_stand_ins(overlay(*join_steps(logs, own)))
    if not reading.tables:
        raise _nothing_usable(given, format, [*passed_over, *reading.omissions])
    if names is not None:
        reading = apply_names(reading, Path(names))
        files.append(Path(names))
    omissions = _grouped([*passed_over, *reading.omissions])
    return Study(**reading.tables, omissions=omissions, notes=reading.notes, files=files)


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
    if format not in (None, NATIVE, *FORMATS):
        choices = listed([*FORMATS, NATIVE], most=40, last="or")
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


def _read_logs(
    sources: Sequence[Source], format: str | None, options: ReadOptions
) -> tuple[Reading, list[Source]]:
    """Read what the log formats claim, and give back the files that are left."""
    readings, rest = [], list(sources)
    for name, reader in FORMATS.items():
        if format in (None, name) and (claimed := reader.claim([source.path for source in rest])):
            readings.append(reader.read(claimed, options))
            taken = set(claimed)
            rest = [source for source in rest if source.path not in taken]
    return merge(readings), rest


def _refuse_others(rest: Sequence[Source], format: str) -> Reading:
    for source in rest:
        if source.direct:
            raise InputError(
                f"{source.name} is not in the {format} format. Leave out --format, and each "
                "file is recognised from its content."
            )
    names = tuple(source.name for source in rest)
    return Reading(
        {},
        (Omission("file", f"not in the {format} format", names, "other_format"),) if names else (),
    )


def _nothing_usable(
    given: Sequence[Path], format: str | None, omissions: Sequence[Omission]
) -> InputError:
    wanted = (
        "the trainer's journals, DWR's export, OpenMATB or agents' logs, an eye tracker's export, "
        "TPS, DeepLabCut or .npy files, or tables named runs, events and so on"
    )
    if format not in (None, NATIVE):
        wanted = f"files in the {format} format"
    found = " ".join(f"{omission}." for omission in _grouped(omissions)[:4]) or "It has no files."
    return InputError(f"Nothing in {listed(given)} can be read. {found} Give {wanted}.")


def _grouped(omissions: Sequence[Omission]) -> list[Omission]:
    """Make one record of all that was left out for one reason."""
    groups: dict[Omission, list[str]] = {}
    for omission in omissions:
        groups.setdefault(replace(omission, items=()), []).extend(omission.items)
    return [replace(key, items=tuple(items)) for key, items in groups.items()]
