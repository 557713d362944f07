"""One recording as a tracker's files give it, before it becomes rows of a study."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from unicodedata import normalize

import polars as pl

from praxigram.readers.folder_names import printable, stem
from praxigram.readers.tabular import read_json_documents
from praxigram.readers.tabular.documents import whole_characters

SECOND = 10**9
Space = Literal["surface", "screen", "scene"]

_FILING = re.compile(r"/exports/[\d_-]+(?=/|$)", re.IGNORECASE)


@dataclass(frozen=True)
class View:
    """What gaze positions refer to. Only a surface has a name."""

    space: Space
    name: str = ""


@dataclass
class Recording:
    """The streams of one recording. Every stamp is in whole nanoseconds on the tracker's clock.

    Attributes
    ----------
    names
        Ids for its run, the best first. The first that no other recording has is used.
    start
        The stamp of time zero, if the export gives it.
    gaze
        For each view, frames of `stamp`, `x`, `y` (null where unusable), `file` and `line`.
    head
        Frames of `stamp`, `head_vx` and `head_vy`.
    blinks
        Frames of `stamp` and `until`.
    marks
        The stamp and name of each event or annotation.
    files
        The files that any of this came from.
    """

    names: list[str]
    operator: str | None = None
    start: int | None = None
    gaze: dict[View, list[pl.DataFrame]] = field(default_factory=dict)
    head: list[pl.DataFrame] = field(default_factory=list)
    blinks: list[pl.DataFrame] = field(default_factory=list)
    marks: list[tuple[int, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: set[Path] = field(default_factory=set)

    def add_gaze(self, view: View, rows: pl.DataFrame) -> None:
        """Add samples, keeping a position only where both its coordinates are finite."""
        whole = pl.col("x").is_finite() & pl.col("y").is_finite()
        if rows.height:
            self.gaze.setdefault(view, []).append(
                rows.select("stamp", pl.when(whole).then(pl.col("x", "y")), "file", "line")
            )


def home(path: Path, usual: str) -> Path:
    """What the files of one recording share: their folder, and any label added to their names.

    `usual` is a pattern of the names that the tracker's software gives them.

    >>> home(Path("/a/surfaces/gaze.csv"), "gaze").name, home(Path("/a/p1_gaze.csv"), "gaze").name
    ('a', 'p1')
    """
    folder = Path(os.path.normpath(path.absolute())).parent
    if folder.name.lower() == "surfaces":
        folder = folder.parent
    return folder / re.sub(usual, "", stem(path), flags=re.IGNORECASE).strip(" _-.")


def names_from(place: Path) -> list[str]:
    """Ever longer ends of a path, as ids for a run.

    >>> names_from(Path("/anna/exports/000"))
    ['anna', '000', 'exports/000', 'anna/exports/000']
    """
    text = printable(place.as_posix())
    whole, short = text.strip("/").split("/"), _FILING.sub("", text).strip("/").split("/")
    ends = ("/".join(parts[-n:]) for parts in (short, whole) for n in range(1, len(parts) + 1))
    return [name for name in dict.fromkeys(ends) if name] or ["recording"]


def fact(path: Path, *keys: str) -> object:
    """The value under these nested keys of a JSON file; None if there is none."""
    value = next(iter(read_json_documents(path)), None)
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def person(path: Path, *keys: str) -> str | None:
    """A person's name in a JSON file."""
    name = fact(path, *keys)
    if not isinstance(name, str):
        return None
    return normalize("NFC", whole_characters(name)).strip() or None
