"""One recording as a tracker's files give it, before it becomes rows of a study."""

import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from unicodedata import normalize

import polars as pl

from praxigram.readers.batches import LogFile, read_each
from praxigram.readers.folder_names import printable, stem
from praxigram.readers.protocol import ReadOptions
from praxigram.readers.tabular import read_json_documents
from praxigram.readers.tabular.documents import whole_characters
from praxigram.study.omission import Omission

SECOND, MILLISECOND = 10**9, 10**6
EYES = ("left", "right")
Space = Literal["surface", "screen", "scene"]

_FILING = re.compile(r"(/neon_player)?/exports/[\d_-]+(?=/|$)", re.IGNORECASE)
_STAMP = pl.col("stamp")
_GAP_STEPS = 3
# Position and angle are one direction in two units, so only a lens or a fault parts them.
_LEAST_AGREEMENT = 0.95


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
        Frames of `stamp`, `head_vx`, `head_vy` and any of the head's pose.
    pupils
        For each eye, frames of `stamp` and `size`.
    areas
        Frames of `stamp` and `aoi`, at the stamps of gaze.
    events
        The tracker's own: frames of `kind`, `stamp`, `until` and, if they are one eye's, `eye`.
    marks
        The stamp and name of each message or annotation.
    sections
        The name, start and end of each stretch to which the export was cut.
    scale
        Degrees for one unit of x and of y, on the screen or in the scene.
    video_zero
        The stamp at which the clock of the scene video's file reads zero, if the export gives it.
    folder
        Where its files lie, if they may be one of several exports of the same recording.
    session
        What the recordings share that are the parts of one sitting.
    files
        The files that any of this came from.
    """

    names: list[str]
    operator: str | None = None
    task: str | None = None
    trial: int | None = None
    start: int | None = None
    gaze: dict[View, list[pl.DataFrame]] = field(default_factory=dict)
    head: list[pl.DataFrame] = field(default_factory=list)
    pupils: dict[str, list[pl.DataFrame]] = field(default_factory=dict)
    areas: list[pl.DataFrame] = field(default_factory=list)
    events: list[pl.DataFrame] = field(default_factory=list)
    marks: list[tuple[int, str]] = field(default_factory=list)
    sections: list[tuple[str, int, int]] = field(default_factory=list)
    scale: tuple[float, float] | None = None
    video_zero: int | None = None
    folder: Path | None = None
    session: Path | None = None
    notes: list[str] = field(default_factory=list)
    files: set[Path] = field(default_factory=set)

    def add_gaze(self, view: View, rows: pl.DataFrame) -> None:
        """Add samples, keeping a position only where both its coordinates are finite."""
        whole = pl.col("x").is_finite() & pl.col("y").is_finite()
        if rows.height:
            self.gaze.setdefault(view, []).append(
                rows.select("stamp", pl.when(whole).then(pl.col("x", "y")), "file", "line")
            )

    def add_pupils(self, rows: pl.DataFrame) -> None:
        """Add the sizes in any columns `left` and `right`. Trackers write 0 or -1 for none."""
        for eye in (eye for eye in EYES if eye in rows.columns):
            size = pl.col(eye).cast(pl.Float64)
            sizes = rows.select("stamp", size=pl.when(size.is_finite() & (size > 0)).then(size))
            if sizes["size"].count():
                self.pupils.setdefault(eye, []).append(sizes)

    def add_spells(self, samples: pl.DataFrame, kind: pl.Expr, number: pl.Expr) -> None:
        """Add an event for each spell of samples of one `kind` and `number`, neither of them null.

        It lasts until the next sample or, before a gap, for one usual step after its last.
        """
        step = _STAMP.diff().shift(-1)
        usual = step.filter(step > 0).median().fill_null(0).cast(pl.Int64)
        until = _STAMP + pl.when(step <= _GAP_STEPS * usual).then(step).otherwise(usual)
        rows = samples.sort("stamp").select("stamp", until=until, kind=kind, number=number)
        spells = rows.with_columns(spell=pl.struct("kind", "number").rle_id()).drop_nulls()
        self.events.append(
            spells.group_by("spell", "kind").agg(_STAMP.min(), pl.max("until")).drop("spell")
        )


def from_each_file(
    function: Callable[[LogFile[str]], list[Recording]],
    files: Mapping[Path, str],
    options: ReadOptions,
    omissions: list[Omission],
) -> list[Recording]:
    """Read the files that hold gaze, in a format in which each has whole recordings."""
    needed = {path: str(path) for path, holds in files.items() if holds == "gaze"}
    found = read_each(function, needed, options, omissions)
    return [recording for recordings in found.values() for recording in recordings]


def annotation_marks(rows: pl.DataFrame) -> list[tuple[int, str]]:
    """Rows of `stamp`, `label` and `length` as marks. One that lasts gives a start and an end."""
    marks: list[tuple[int, str]] = []
    for stamp, label, length in rows.select("stamp", "label", "length").drop_nulls().iter_rows():
        lasting = [(stamp, f"{label} start"), (stamp + length, f"{label} end")]
        marks += lasting if length > 0 else [(stamp, label)]
    return marks


def mean_of_eyes(left: pl.Expr, right: pl.Expr) -> pl.Expr:
    """The mean of two eyes, which does not jump when one of them is lost.

    Their difference is interpolated through the loss (Kret and Sjak-Shie, 2019).

    >>> eyes = pl.DataFrame({"l": [3.0, None, 3.0], "r": [4.0, 4.25, 4.0]})
    >>> eyes.select(mean_of_eyes(pl.col("l"), pl.col("r"))).to_series().to_list()
    [3.5, 3.75, 3.5]
    """
    half = ((left - right) / 2).interpolate().forward_fill().backward_fill().fill_null(0)
    return pl.coalesce(left - half, right + half)


def angular_scale(rows: pl.DataFrame, across: pl.Expr, down: pl.Expr) -> tuple[float, float] | None:
    """Degrees for one unit of `x` and of `y`, from the same gaze given as angles.

    Each is a ratio of spreads, which stray samples do not move. None if the two do not agree.
    """
    scale = []
    for axis, angle in (("x", across), ("y", down)):
        pairs = rows.select(axis, angle=angle).filter(pl.all_horizontal(pl.all().is_finite()))
        if pairs.height < 2:
            return None
        units, degrees = pairs.select(pl.all().quantile(0.9) - pl.all().quantile(0.1)).row(0)
        agreement = pairs.select(pl.corr(axis, "angle", method="spearman")).item()
        if not (units and 0 < degrees / units < math.inf and abs(agreement) >= _LEAST_AGREEMENT):
            return None
        scale.append(degrees / units)
    return scale[0], scale[1]


def scale_of_rays(rows: pl.DataFrame) -> tuple[float, float] | None:
    """The same, from the point of gaze in space: `ray_x`, `ray_y` and, forwards, `ray_z`."""
    across, down = ((pl.col(f"ray_{axis}") / pl.col("ray_z")).arctan().degrees() for axis in "xy")
    return angular_scale(rows, across, down)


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


def recorded_in(place: Path) -> Path:
    """The folder of the recording that a player exported to this one.

    >>> recorded_in(Path("/anna/neon_player/exports/000")).name
    'anna'
    """
    return Path(_FILING.sub("", place.as_posix()))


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
