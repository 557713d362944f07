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
from praxigram.readers.merge import stack
from praxigram.readers.positions import ANIMAL, BODY_PART, as_tracks, body_centre, run_names
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.tabular import Table, peek, read_text
from praxigram.readers.tabular.content import unix_lines
from praxigram.readers.tabular.delimited import open_text, read_delimited
from praxigram.study.omission import Omission
from praxigram.study.ordering import by_name
from praxigram.study.schema import UNIQUE_PART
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
_TRAINING = re.compile(r"labeled-data|training-datasets|(dlc-models|evaluation-results)(-pytorch)?")
_NETWORK = re.compile(r"(?:DLC|DeepCut)_(?!3D)")
_PASSED_OVER = {
    "side_file": "a part of the DeepLabCut project that holds no video's tracks",
    "filtered_copy": "its filtered copy is read instead",
    "other_network": "another analysis of the same video is read; give this file itself to read it",
    "single_camera": "one camera's view; the tracks in 3-D are read instead",
}

_Part = dict[str, str]
"""The columns of one body part, by coordinate."""


@dataclass(frozen=True)
class _Sheet:
    table: Table
    animals: dict[str, dict[str, _Part]]


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out the text files with DeepLabCut's rows of headers, and the rest of a project."""
    sheets = {
        path
        for path in files
        if path.suffix.lower() in _SUFFIXES
        and "scorer" in peek(path, 1024).lower()
        and _SECOND_ROW.search(unix_lines(peek(path, _HEAD_BYTES)))
    }
    if not sheets:
        return []
    folders = {folder for path in sheets for folder in path.parents}
    return [
        path
        for path in files
        if path in sheets
        or (path.stem.endswith("_skeleton") and path.parent in folders)
        or any(_TRAINING.fullmatch(one.name) and one.parent in folders for one in path.parents)
    ]


def _passed_over(files: Sequence[Path], options: ReadOptions) -> dict[Path, str]:
    """The files that would add nothing, or count a video twice, each with its reason's code."""
    given = set(files)
    codes = {p: "filtered_copy" for p in files if p.with_stem(f"{p.stem}_filtered") in given}
    found = [path for path in files if path not in options.paths and path not in codes]
    for path in found:
        training = any(map(_TRAINING.fullmatch, options.name(path).split("/")[:-1]))
        if training or path.stem.endswith("_skeleton") or path.name.startswith("CollectedData_"):
            codes[path] = "side_file"
    solid = {path.parent for path in files if path.stem.endswith("DLC_3D")}
    analyses = {str(p): p for p in found if p not in codes and _NETWORK.search(p.name)}
    latest: dict[tuple[Path, str], Path] = {}
    # The name ends in the shuffle and the snapshot, so the last is the most trained.
    for name in by_name(pl.DataFrame({"path": list(analyses)}, {"path": pl.String}), "path")[
        "path"
    ]:
        path = analyses[name]
        video = path.parent, _NETWORK.split(path.name)[0]
        if path.parent in solid:
            codes[path] = "single_camera"
        elif video in latest and video[1]:
            codes[latest[video]] = "other_network"
        latest[video] = path
    return codes


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Make `tracks`, with a run for each file.

    An animal is at the mean of its confident body parts. One animal alone is no group, so there
    each body part is followed as an individual, and the outline is that of its body.
    """
    raw = _passed_over(files, options)
    omissions = [Omission("file", _PASSED_OVER[c], (options.name(p),), c) for p, c in raw.items()]
    if len(raw) == len(files):
        return Reading({}, tuple(omissions), unread=frozenset(raw))
    parts, notes = [], []
    for path, run in run_names([path for path in files if path not in raw], options).items():
        sheet = _load(path, options.name(path))
        tracks = _tracks(sheet, run)
        parts.append(tracks)
        omissions += sheet.table.omissions
        if (tracks["role"] == BODY_PART).any():
            notes.append("DeepLabCut followed one animal, so its body parts make up the group.")
    tracks = stack(parts)
    notes.append(
        f"DeepLabCut's body parts count where their likelihood is {CONFIDENT} or more, and a "
        "hidden one moves with the rest of its animal. That leaves "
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


def _tracks(sheet: _Sheet, run: str) -> pl.DataFrame:
    table, animals = sheet.table, dict(sheet.animals)
    unique = animals.pop(_UNIQUE, {}) if len(animals) > 1 else {}
    if len(animals) == 1:
        [parts] = animals.values()
        cast = {name: (BODY_PART, [part]) for name, part in parts.items()}
    else:
        cast = {name: (ANIMAL, list(parts.values())) for name, parts in animals.items()}
    for name, part in unique.items():
        cast[f"{_UNIQUE} {name}" if name in cast else name] = (UNIQUE_PART, [part])
    solid = all("z" in part for _, parts in cast.values() for part in parts)
    frames, axes = _frames(table), "xyz" if solid else "xy"
    bodies = (
        np.stack([_place(table, one, axes) for one in parts], 1) for _, parts in cast.values()
    )
    places = np.stack([body_centre(frames, body) for body in bodies], axis=1)
    roles = {name: role for name, (role, _) in cast.items()}
    tracks = as_tracks(run, frames, list(cast), places, table)
    return tracks.with_columns(role=pl.col("id").replace_strict(roles))


def _frames(table: Table) -> Floats:
    frames, is_text = table.split_numbers("frame")
    if is_text.any():
        row = is_text.arg_true()[0]
        raise InputError(
            f"{table.place(row)}: {quoted(table.texts('frame')[row])} is not a frame number. Give "
            "the file that DeepLabCut wrote for a video, rather than its labelled images."
        )
    return frames.to_numpy()


def _place(table: Table, part: _Part, axes: str) -> Floats:
    """(frames, axes): where a body part is, and NaN where DeepLabCut is not confident."""
    place = np.column_stack([table.numbers(part[axis]).to_numpy() for axis in axes])
    if "likelihood" in part:
        place[~(table.numbers(part["likelihood"]).to_numpy() >= CONFIDENT)] = np.nan
    return place
