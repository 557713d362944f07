"""TPS files of landmarks, as tpsDig and geomorph write them.

Each specimen is a line ``LM=n`` or ``LM3=n``, n lines of coordinates, and lines ``KEY=value``.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.specimens import IMAGE
from praxigram.readers.tabular import peek, read_text
from praxigram.study.omission import Omission
from praxigram.study.schema import SIZE
from praxigram.wording import counted, quoted

__all__ = ["claim", "read"]

_OPENING = re.compile(r"\s*LM3?\s*=\s*\d+\s+[-+.\dN]", re.IGNORECASE)
_NAME = re.compile(r"\.tps(\.gz)?$", re.IGNORECASE)
_AXES = {"LM": 2, "LM3": 3}
_MISSING = -1
# On a grid with more steps than this, a real point seldom falls on -1 in every axis.
_COARSE_GRID = 50
_MOST_REPLICATES = 10

_Lines = Iterator[tuple[int, str]]


@dataclass
class _Specimen:
    file: str
    line: int
    points: Floats
    curves: list[Floats] = field(default_factory=list)
    keys: dict[str, str] = field(default_factory=dict)
    scale: float | None = None

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}"

    @property
    def image(self) -> str:
        return PureWindowsPath(self.keys.get("IMAGE", "")).stem.strip()


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out the files that open with a specimen, or are named as TPS."""
    return [path for path in files if _NAME.search(path.name) or _OPENING.match(peek(path, 256))]


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Make `landmarks`, numbered from 1. Several files give each specimen a column `file`."""
    specimens, notes = [], []
    labels = {options.name(path): options.label(path) for path in files}
    for path in files:
        found = _parse(read_text(path), options.name(path))
        notes += [*_use_curves(found), *_mark_missing(found)]
        specimens += found
    omissions = []
    if curves := tuple(each.place for each in specimens if each.curves):
        omissions.append(
            Omission("value", "points on curves, which are not landmarks", curves, "curve_points")
        )
    specimens, odd = _alike(specimens)
    columns, scaling = _apply_scales(specimens)
    columns |= _individuals(specimens) | {IMAGE: [each.image or None for each in specimens]}
    sources = [labels[each.file] for each in specimens]
    names, naming = _names(specimens, sources)
    count, axes = specimens[0].points.shape
    owner = np.repeat(np.arange(len(specimens)), count)
    points = np.concatenate([each.points for each in specimens])
    landmarks = {
        "specimen": pl.Series(names).gather(owner),
        "landmark": pl.Series(np.tile(np.arange(1, count + 1), len(specimens))).cast(pl.String),
        **dict(zip("xyz"[:axes], points.T, strict=True)),
        **{name: pl.Series(values).gather(owner) for name, values in columns.items()},
    }
    if len(files) > 1:
        landmarks["file"] = pl.Series(sources).gather(owner)
    table = pl.DataFrame(landmarks, nan_to_null=True)
    return Reading({"landmarks": table}, (*omissions, *odd), (*notes, *scaling, *naming))


def _parse(text: str, file: str) -> list[_Specimen]:
    numbered = enumerate(map(str.strip, text.removesuffix("\x1a").splitlines()), 1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith("#"))
    specimens: list[_Specimen] = []
    key = ""
    for number, line in lines:
        place = f"{file}, line {number}"
        if "=" not in line:
            if key in (*_AXES, "POINTS") and _coordinates(line):
                raise InputError(f"{place} has a point more than {key}= says. Correct the count.")
            continue  # A title, or the numbers of a key that is not used, such as CHAIN=.
        key, value = (part.strip() for part in line.split("=", 1))
        key = key.upper()
        if key in _AXES:
            specimens.append(_Specimen(file, number, _block(lines, value, _AXES[key], file, place)))
        elif specimens and key == "POINTS":
            axes = specimens[-1].points.shape[1]
            specimens[-1].curves.append(_block(lines, value, axes, file, place))
        elif specimens and key == "SCALE":
            specimens[-1].scale = _scale(value, place)
        elif specimens:
            specimens[-1].keys[key] = value
    if not specimens:
        raise InputError(f"{file} has no specimen. In a TPS file, each begins with LM= or LM3=.")
    return specimens


def _block(lines: _Lines, count: str, axes: int, file: str, opening: str) -> Floats:
    """The points below a line that counts them."""
    if not re.fullmatch(r"[0-9]{1,9}", count):
        raise InputError(f"{opening}: {quoted(count)} is not a count of points. Correct it.")
    points = []
    for number, line in islice(lines, int(count)):
        if "=" in line:
            break
        if len(point := _coordinates(line)) != axes:
            raise InputError(
                f"{file}, line {number}: {quoted(line)} is not {axes} numbers. Give a point two "
                "coordinates under LM= and three under LM3=, with spaces between."
            )
        points.append(point)
    if len(points) < int(count):
        raise InputError(
            f"{opening} announces {counted(int(count), 'point')}, but is followed by "
            f"{len(points):,}. Correct the count, or write NA for each missing coordinate."
        )
    return np.array(points, np.float64).reshape(-1, axes)


def _coordinates(line: str) -> list[float]:
    """The numbers on a line; none if it holds anything else."""
    try:
        return [_number(cell.removesuffix(",")) for cell in line.replace(";", " ").split()]
    except ValueError:
        return []


def _number(cell: str) -> float:
    number = math.nan if cell.upper() == "NA" else float(cell.replace(",", ".").replace("−", "-"))
    if math.isinf(number):
        raise ValueError(cell)
    return number


def _scale(value: str, place: str) -> float | None:
    match _coordinates(value or "NA"):
        case [scale] if not scale < 0:
            return scale if scale > 0 else None
    raise InputError(
        f"{place}: the scale {quoted(value)} is not a positive number. Correct or remove it."
    )


def _use_curves(specimens: Sequence[_Specimen]) -> Iterator[str]:
    """In a file of curves alone, their points are all that there is to compare."""
    if not any(len(each.points) for each in specimens):
        for each in specimens:
            each.points, each.curves = np.concatenate([each.points, *each.curves]), []
        yield f"{specimens[0].file} has only curves, so their points serve as landmarks, in order."


def _mark_missing(specimens: Sequence[_Specimen]) -> Iterator[str]:
    """tpsDig writes a missing landmark as -1 -1, which in aligned data is a real place."""
    marked = [(each.points == _MISSING).all(axis=1) for each in specimens]
    if not (count := sum(int(marks.sum()) for marks in marked)):
        return
    pairs = list(zip(specimens, marked, strict=True))
    opening = f"{specimens[0].file} has {counted(count, 'landmark')} at -1 on every axis, taken as"
    values = np.unique(np.concatenate([each.points[~marks].ravel() for each, marks in pairs]))
    values = values[~np.isnan(values)]
    coarse = len(values) > 1 and np.ptp(values) < _COARSE_GRID * np.diff(values).min()
    [(_, most)] = Counter(at for marks in marked for at in np.flatnonzero(marks)).most_common(1)
    if (values < 0).any() and (coarse or 2 * most > len(specimens)):
        yield f"{opening} real, because the others are like them. Write NA if they are missing."
        return
    for each, marks in pairs:
        each.points[marks] = np.nan
    yield f"{opening} missing, as tpsDig marks them."


def _alike(specimens: Sequence[_Specimen]) -> tuple[list[_Specimen], list[Omission]]:
    """Keep those with the usual number of landmarks: in the others, none can be told apart."""
    digitised = [each for each in specimens if len(each.points)]
    if not digitised:
        raise InputError(f"{specimens[0].file} has no landmarks yet. Digitise its specimens.")
    [(usual, most)] = Counter(each.points.shape for each in digitised).most_common(1)
    kept = [each for each in digitised if each.points.shape == usual]
    size = f"{counted(usual[0], 'landmark')} in {usual[1]}-D"
    if 2 * most <= len(digitised):
        other = next(each for each in digitised if each.points.shape != usual)
        raise InputError(
            f"The specimen at {kept[0].place} has {size}, and that at {other.place} does not. "
            + (
                "Give specimens with the same landmarks, writing NA for a missing coordinate."
                if other.file == kept[0].file
                else "They look like separate data sets, so give one of the files at a time."
            )
        )
    odd = tuple(each.place for each in specimens if each.points.shape != usual)
    return kept, [
        Omission("row", f"a specimen without the usual {size}", odd, "other_landmark_count")
    ] if odd else []


def _apply_scales(specimens: Sequence[_Specimen]) -> tuple[dict[str, list[Any]], list[str]]:
    """Scale the specimens. If a few have no scale, a column of sizes leaves theirs open."""
    lacking = [each.place for each in specimens if each.scale is None]
    if len(lacking) == len(specimens):
        return {}, []
    missing = f"SCALE is missing for {counted(len(lacking), 'specimen')}"
    missing += "".join(f" (first at {place})" for place in lacking[:1])
    if 2 * len(lacking) >= len(specimens):
        unscaled = "so none was scaled. Shapes are unaffected, but sizes may not be comparable."
        return {}, [f"{missing}, {unscaled}"]
    with np.errstate(over="ignore", invalid="ignore"):
        for each in specimens:
            each.points *= each.scale or 1
        if not lacking:
            return {}, ["Each specimen's coordinates were multiplied by its SCALE."]
        sizes = [np.linalg.norm(each.points - each.points.mean(axis=0)) for each in specimens]
    known = [
        float(s) if each.scale and s >= 0 else None
        for s, each in zip(sizes, specimens, strict=True)
    ]
    return {SIZE: known}, [
        f"{missing}, whose shape is used but not its size. The others were scaled."
    ]


def _individuals(specimens: Sequence[_Specimen]) -> dict[str, list[Any]]:
    """An ID that comes a few times is one individual, digitised again.

    Plain numbers are left alone, since each file that tpsUtil makes counts from 0.
    """
    ids = [each.keys.get("ID") or None for each in specimens]
    counts = Counter(filter(None, ids))
    named = len(counts) > 2 and not all(name.isdecimal() for name in counts)
    return {"individual": ids} if named and 1 < max(counts.values()) <= _MOST_REPLICATES else {}


def _names(specimens: Sequence[_Specimen], files: Sequence[str]) -> tuple[list[str], list[str]]:
    """The first way of naming that tells all the specimens apart, and any note on it."""
    ids = [each.keys.get("ID", "") for each in specimens]
    images = [each.image for each in specimens]
    in_files = [name and f"{file} {name}" for file, name in zip(files, ids, strict=True)]
    ways = {"ID": ids, "IMAGE": images, "file and ID": in_files}
    way = next((w for w, names in ways.items() if len({*names} - {""}) == len(names)), "order")
    names = ways.get(way) or [str(number + 1) for number in range(len(specimens))]
    note = f"The specimens do not each have an ID of their own, so they are named by {way}."
    return names, [] if way == "ID" else [note]
