"""DeepLabCut's CSV files: rows of scorer, individuals, bodyparts and coords, then one per frame."""

import csv
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats
from praxigram.readers.positions import as_tracks, run_names
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.tabular import Table, peek, read_text
from praxigram.readers.tabular.content import unix_lines
from praxigram.readers.tabular.delimited import open_text, read_delimited
from praxigram.study.omission import Omission
from praxigram.wording import percent, quoted

__all__ = ["claim", "read"]

CONFIDENT = 0.6
"""The least likelihood of a body part that is used: DeepLabCut's own default `pcutoff`."""

_SUFFIXES = {".csv", ".tsv", ".txt", ".gz", ""}
_SECOND_ROW = re.compile(
    r'^[ "]*scorer[ "]*([,;\t|]).*\n[\s,;|"]*(?:individuals|bodyparts)[ "]*\1', re.I | re.M
)
_UNIQUE = "single"  # the individual under which DeepLabCut puts parts that belong to no animal
_HEAD_BYTES = 2**19

_Part = dict[str, str]
"""The columns of one body part, by coordinate."""


@dataclass(frozen=True)
class _Sheet:
    table: Table
    animals: dict[str, dict[str, _Part]]


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out the text files with DeepLabCut's rows of headers."""
    return [
        path
        for path in files
        if path.suffix.lower() in _SUFFIXES
        and "scorer" in peek(path, 1024).lower()
        and _SECOND_ROW.search(unix_lines(peek(path, _HEAD_BYTES)))
    ]


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Make `tracks`, with a run for each file.

    An animal is at the mean of its confident body parts. One animal alone is no group, so there
    each body part is followed as an individual, and the outline is that of its body.
    """
    given = set(files)
    raw = [path for path in files if path.with_stem(f"{path.stem}_filtered") in given]
    reason = "its filtered copy is read instead"
    omissions = (
        [Omission("file", reason, tuple(map(options.name, raw)), "filtered_copy")] if raw else []
    )
    parts, notes = [], []
    for path, run in run_names([path for path in files if path not in raw], options).items():
        sheet = _load(path, options.name(path))
        tracks, left_out = _tracks(sheet, run)
        parts.append(tracks)
        omissions += [*sheet.table.omissions, *left_out]
        if (tracks["role"] == "body part").any():
            notes.append("DeepLabCut followed one animal, so its body parts make up the group.")
    tracks = pl.concat(parts)
    notes.append(
        f"DeepLabCut's body parts count where their likelihood is {CONFIDENT} or more. That leaves "
        f"{percent(tracks['x'].null_count() / tracks.height)} of the positions as gaps."
    )
    return Reading({"tracks": tracks}, tuple(omissions), tuple(notes), frozenset(raw))


def _load(path: Path, name: str) -> _Sheet:
    text = unix_lines(read_text(path))
    opening = _SECOND_ROW.search(text)
    last = opening and re.compile(r'^[ "]*coords.*\n', re.I | re.M).search(text, opening.end())
    if not opening or not last:
        raise _damaged(name)
    separator = opening[1]
    columns = _columns(text[opening.start() : last.end()], separator, name)
    # Under one plain header on the same line, the rest is a table like any other.
    plain = [f"c{index}" for index in range(len(columns) + 1)]
    above = f"sep={separator}" + "\n" * text.count("\n", 0, last.start())
    body = f"{above}{separator.join(plain)}\n{text[last.end() :]}"
    table = read_delimited(open_text(path, name, body.encode()))
    if table.frame.is_empty() or table.frame.columns != plain:
        raise InputError(f"{name} has DeepLabCut's header but no frames. Save it in full.")
    names = {"c0": "frame"}
    animals: dict[str, dict[str, _Part]] = defaultdict(lambda: defaultdict(dict))
    for old, (animal, part, coordinate) in zip(plain[1:], columns, strict=True):
        if part:
            names[old] = animals[animal][part][coordinate] = f"{animal} {part} {coordinate}".strip()
    complete = all({"x", "y"} <= set(part) for parts in animals.values() for part in parts.values())
    if not animals or not complete or len(set(names.values())) < len(names):
        raise _damaged(name)
    return _Sheet(replace(table, frame=table.frame.select(*names).rename(names)), animals)


def _columns(header: str, separator: str, name: str) -> list[tuple[str, str, str]]:
    """The animal, body part and coordinate of each column after the first."""
    try:
        rows = list(csv.reader(header.split("\n"), delimiter=separator, skipinitialspace=True))
        levels = {row[0].strip().lower(): [cell.strip() for cell in row[1:]] for row in rows if row}
        coordinates = [cell.lower() for cell in levels["coords"]]
        animals = levels.get("individuals", [""] * len(coordinates))
        return list(zip(animals, levels["bodyparts"], coordinates, strict=True))
    except (csv.Error, KeyError, ValueError) as error:
        raise _damaged(name) from error


def _damaged(name: str) -> InputError:
    return InputError(
        f"{name} begins like a DeepLabCut file, but its rows of bodyparts and coords do not give "
        "each part one x and one y. Export it again."
    )


def _tracks(sheet: _Sheet, run: str) -> tuple[pl.DataFrame, list[Omission]]:
    table, animals, omissions = sheet.table, dict(sheet.animals), []
    unique = animals.pop(_UNIQUE, {}) if len(animals) > 1 else {}
    if len(animals) == 1:
        [parts] = animals.values()
        cast = {name: ("body part", [part]) for name, part in parts.items()}
    else:
        cast = {name: ("animal", list(parts.values())) for name, parts in animals.items()}
    # A few may be a driver. Many are the corners of the arena, and would pass for the group.
    if len(unique) < len(cast) and not set(unique) & set(cast):
        cast |= {name: ("unique part", [part]) for name, part in unique.items()}
    elif unique:
        columns = tuple(f"{table.name}, {name}" for name in unique)
        omissions.append(
            Omission("column", "a part that belongs to no animal", columns, "no_individual")
        )
    places = np.stack([_position(table, parts) for _, parts in cast.values()], axis=1)
    roles = {name: role for name, (role, _) in cast.items()}
    tracks = as_tracks(run, _frames(table), list(cast), places)
    return tracks.with_columns(role=pl.col("id").replace_strict(roles)), omissions


def _frames(table: Table) -> Floats:
    frames, is_text = table.split_numbers("frame")
    if is_text.any():
        row = is_text.arg_true()[0]
        raise InputError(
            f"{table.place(row)}: {quoted(table.texts('frame')[row])} is not a frame number. Give "
            "the file that DeepLabCut wrote for a video, rather than its labelled images."
        )
    return frames.to_numpy()


def _position(table: Table, parts: Sequence[_Part]) -> Floats:
    """(frames, 2): the mean of the confident parts, and NaN where there is none."""
    total, count = np.zeros((table.frame.height, 2)), np.zeros((table.frame.height, 1))
    for part in parts:
        place = np.column_stack([table.numbers(part[axis]).to_numpy() for axis in "xy"])
        seen = np.isfinite(place).all(axis=1)
        if "likelihood" in part:
            seen &= table.numbers(part["likelihood"]).to_numpy() >= CONFIDENT
        total[seen] += place[seen]
        count[seen] += 1
    return total / np.where(count > 0, count, np.nan)
