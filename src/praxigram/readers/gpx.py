"""GPX 1.0 and 1.1: the timed points of tracks (trk, trkseg, trkpt), in degrees of WGS 84."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.native.linking import since_run_starts
from praxigram.readers.positions import by_individual, run_names
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.tabular import Table, content, peek, read_text, times
from praxigram.readers.tabular.markup import xml_parser
from praxigram.study.omission import Omission
from praxigram.study.origin import with_clock

__all__ = ["claim", "read"]

_FILE_NAME = re.compile(r"\.gpx(\.gz)?$", re.IGNORECASE)
_ROOT = re.compile(r"<(\w+:)?gpx[\s>]")
_COLUMNS = {"track": pl.Int64, "line": pl.Int64} | dict.fromkeys(("lat", "lon", "time"), pl.String)


@dataclass
class _File:
    """What one file holds. A point has the values of `_COLUMNS`."""

    names: list[str] = field(default_factory=list)
    points: list[list[int | str | None]] = field(default_factory=list)
    others: list[int] = field(default_factory=list)
    has_height: bool = False


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out the files that are named as GPX, or open as it does."""
    return [
        path
        for path in files
        if _FILE_NAME.search(path.name)
        or (b"<" in content.first_bytes(path, 8) and _ROOT.search(peek(path, 1024)))
    ]


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Make `tracks`. A file is an individual, or several if its tracks overlap in time."""
    parts, omissions, unread = [], [], set()
    labels = run_names(files, options)
    for path, (run, animal) in zip(files, by_individual(list(labels.values())), strict=True):
        name = options.name(path)
        found = _parse(path, name)
        if not any(point[-1] for point in found.points):
            reason = "it has no track points with times"
            omissions.append(Omission("file", reason, (name,), "no_rows"))
            unread.add(path)
            continue
        points = _points(found, path, name)
        prefix = f"{animal} " * (len(files) > 1)
        ids = pl.Series(_track_ids(points, found.names, prefix) or [animal] * len(found.names))
        parts.append(points.with_columns(run=pl.lit(run), id=ids[points["track"]]).drop("track"))
        if others := tuple(f"{name}, line {line}" for line in found.others):
            reason = "a waypoint or a point of a route, and not of a track"
            omissions.append(Omission("row", reason, others, "no_individual"))
        if found.has_height:
            reason = "heights from GPS are too rough to add to a speed"
            omissions.append(Omission("column", reason, (f"{name}, ele",), "unused_column"))
    if not parts:
        return Reading({}, tuple(omissions), unread=frozenset(unread))
    _, [tracks] = since_run_starts([with_clock(pl.concat(parts))], [["time"]])
    note = "The GPX files of a folder make one run, whose times count from its earliest."
    return Reading({"tracks": tracks}, tuple(omissions), (note,), frozenset(unread))


def _parse(path: Path, name: str) -> _File:
    found, parser, inside, text = _File(), xml_parser(name), [""], list[str]()

    def start(tag: str, attributes: dict[str, str]) -> None:
        inside.append(tag := tag.rpartition(":")[2])
        text.clear()
        if tag == "trk":
            found.names.append("")
        elif tag == "trkpt" and found.names:
            place = (attributes.get("lat"), attributes.get("lon"))
            found.points.append([len(found.names) - 1, parser.CurrentLineNumber, *place, None])
        elif tag in ("wpt", "rtept"):
            found.others.append(parser.CurrentLineNumber)

    def end(_: str) -> None:
        match inside.pop(), inside[-1]:
            case "time", "trkpt" if found.points:
                found.points[-1][-1] = "".join(text).strip() or None
            case "ele", "trkpt":
                found.has_height = True
            case "name", "trk":
                found.names[-1] = "".join(text).strip()

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = text.append
    try:
        parser.Parse(read_text(path, name=name).lstrip(), True)
    except expat.ExpatError as error:
        raise InputError(
            f"{name}, line {error.lineno}: the GPX is damaged or cut short "
            f"({expat.ErrorString(error.code)}). Export it again."
        ) from error
    return found


def _points(found: _File, path: Path, name: str) -> pl.DataFrame:
    rows = pl.DataFrame(found.points, _COLUMNS, orient="row")
    table = Table(path, name, rows.select("lat", "lon", "time"), rows["line"], "line")
    return rows.select(
        "track",
        *table.origin(),
        time=times.clock_times(table, "time"),
        latitude=table.numbers("lat"),
        longitude=table.numbers("lon"),
    )


def _track_ids(points: pl.DataFrame, names: Sequence[str], prefix: str) -> list[str]:
    """An id for each track. There are none if they follow each other, as one logger's do."""
    time = pl.col("time")
    spans = points.group_by("track").agg(start=time.min(), end=time.max()).sort("start")
    if not (spans["start"] < spans["end"].shift()).any():
        return []
    if "" in names or len(set(names)) < 2:
        return [f"{prefix}{number + 1}" for number in range(len(names))]
    return [prefix + name for name in names]
