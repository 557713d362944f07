"""The hotspots that touches share, their names, and the user's corrections of single touches."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy.cluster.hierarchy import fcluster, linkage

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats, Ints
from praxigram.readers.tabular import read_table
from praxigram.study import Omission
from praxigram.study.columns import plain_name
from praxigram.wording import quoted

HOTSPOT_SPAN = 0.035
"""How far apart the touches of one hotspot may lie, as a share of the map's width."""
_REACH = 0.04
"""How far a named place may lie from its hotspot, in the same unit."""
_VERDICTS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


def find_hotspots(touches: pl.DataFrame, *, map_width: float) -> tuple[Ints, pl.DataFrame]:
    """Group the touches of all recordings of a machine into hotspots, by average linkage.

    Parameters
    ----------
    touches
        With x and y in pixels of the map.
    map_width
        In pixels.

    Returns
    -------
    numbers
        The hotspot of each touch. They count from 1, left to right.
    hotspots
        hotspot, x, y (the median of its touches) and touches.

    Examples
    --------
    >>> touches = pl.DataFrame({"x": [500.0, 100.0, 504.0], "y": [80.0, 90.0, 80.0]})
    >>> numbers, hotspots = find_hotspots(touches, map_width=800)
    >>> numbers.tolist(), hotspots.rows()
    ([2, 1, 2], [(1, 100.0, 90.0, 1), (2, 502.0, 80.0, 2)])
    """
    points = touches.select(pl.col("x", "y").cast(pl.Float64))
    grouped = points.with_columns(group=_groups(points.to_numpy(), HOTSPOT_SPAN * map_width))
    hotspots = (
        grouped.group_by("group")
        .agg(pl.col("x", "y").median(), touches=pl.len().cast(pl.Int64))
        .sort("x", "y", "group")
        .with_columns(hotspot=pl.int_range(1, pl.len() + 1))
    )
    numbers = grouped.join(hotspots, on="group", maintain_order="left")["hotspot"].to_numpy()
    return numbers, hotspots.select("hotspot", "x", "y", "touches")


def _groups(points: Floats, span: float) -> Ints:
    # Linkage needs memory for every pair, so it sees only the occupied cells of a fine grid.
    cell = span / 4
    cells, member = np.unique(np.round(points / cell), axis=0, return_inverse=True)
    if len(cells) < 2:
        return np.zeros(len(points), dtype=np.int64)
    labels = fcluster(linkage(cells * cell, "average"), span, "distance")
    return np.asarray(labels[member.ravel()], dtype=np.int64)


@dataclass(frozen=True)
class Name:
    """One row of the table: a name for a place (x, y) or, failing that, for a hotspot's number."""

    text: str
    x: float | None
    y: float | None
    hotspot: float | None
    row: str


def read_names(path: Path) -> list[Name]:
    """The rows that give a name, from a table with name, and x and y or hotspot."""
    table = read_table(path)
    headers = {plain_name(header): header for header in table.frame.columns}
    if "name" not in headers or not ({"x", "y"} <= headers.keys() or "hotspot" in headers):
        raise InputError(
            f"{path.name} needs the column name, and either x and y or hotspot. Copy hotspots.csv, "
            "and fill in its names."
        )
    absent = [None] * table.frame.height
    numbers = [table.numbers(headers[n]) if n in headers else absent for n in ("x", "y", "hotspot")]
    rows = enumerate(zip(table.texts(headers["name"]), *numbers, strict=True))
    return [
        Name(text, x, y, number, table.place(row)) for row, (text, x, y, number) in rows if text
    ]


def name_hotspots(
    hotspots: pl.DataFrame, names: list[Name], *, map_width: int
) -> tuple[pl.DataFrame, list[Omission]]:
    """Add the column `name`. A place outranks a number, since numbers shift with new recordings."""
    claims = sorted(
        ((*claim, name) for name in names if (claim := _claim(name, hotspots, map_width))),
        key=lambda claim: claim[1],
    )
    given: dict[int, tuple[float, Name]] = {}
    for number, distance, name in claims:
        nearest, first = given.setdefault(number, (distance, name))
        if distance == nearest and first.text != name.text:
            raise InputError(
                f"{name.row}: hotspot {number} is named both {quoted(first.text)} and "
                f"{quoted(name.text)}. Keep one of the two."
            )
    texts = {number: name.text for number, (_, name) in given.items()}
    used = {name for number, _, name in claims if texts[number] == name.text}
    unused = tuple(f"{name.row} ({quoted(name.text)})" for name in names if name not in used)
    column = pl.Series([texts.get(number) for number in hotspots["hotspot"]], dtype=pl.String)
    omission = Omission("row", "no hotspot was found for this name", unused, "no_hotspot")
    return hotspots.with_columns(name=column), [omission] if unused else []


def _claim(name: Name, hotspots: pl.DataFrame, map_width: int) -> tuple[int, float] | None:
    """The hotspot that a row means, and how far off it is."""
    if name.x is None or name.y is None:
        known = name.hotspot is not None and name.hotspot in hotspots["hotspot"].to_list()
        return (int(name.hotspot or 0), 0) if known else None
    distances = np.hypot(*(hotspots.select("x", "y").to_numpy() - (name.x, name.y)).T)
    if not (distances <= _REACH * map_width).any():
        return None
    return hotspots["hotspot"][int(distances.argmin())], float(distances.min())


@dataclass(frozen=True)
class Correction:
    """One row of a corrections file: a touch, by a moment within it, and what the user says of it.

    `keep` is None where only the name is corrected, and `hand` is None to mean either.
    """

    run: str
    hand: str | None
    time: float
    keep: bool | None
    name: str | None
    row: str


def read_corrections(path: Path) -> list[Correction]:
    """The rows of a table with run and time, keep or name, and perhaps hand.

    A copy of touches.csv does as well, whose start and end stand for the time.
    """
    table = read_table(path)
    headers = {plain_name(header): header for header in table.frame.columns}
    clocks = ["time"] if "time" in headers else ["start", "end"]
    if not {"run", *clocks} <= headers.keys() or not {"keep", "name"} & headers.keys():
        raise InputError(
            f"{path.name} needs the columns run and time, and keep or name. Save it from the "
            "touches in the report."
        )
    absent = [None] * table.frame.height
    texts = [
        table.texts(headers[n]) if n in headers else absent for n in ("run", "hand", "keep", "name")
    ]
    corrections = []
    first, last = (table.numbers(headers[clocks[end]]) for end in (0, -1))
    for row, (time, run, hand, keep, name) in enumerate(
        zip((first + last) / 2, *texts, strict=True)
    ):
        if keep is None and name is None:
            continue
        place = table.place(row)
        if name and re.fullmatch(r"hotspot-\d+", name):
            raise InputError(
                f"{place}: {quoted(name)} may come to mean another place, since corrections "
                "renumber the hotspots. Name that hotspot with --names, and use its name here."
            )
        if run is None or time is None:
            raise InputError(f"{place} needs a run and a time, to say which touch it corrects.")
        if keep is not None and keep.lower() not in _VERDICTS:
            raise InputError(
                f"{place}: keep is {quoted(keep)}. Write yes or no, or leave it empty."
            )
        verdict = None if keep is None else _VERDICTS[keep.lower()]
        corrections.append(Correction(run, hand and hand.lower(), time, verdict, name, place))
    return corrections


def correct(
    touches: pl.DataFrame, corrections: list[Correction]
) -> tuple[pl.DataFrame, list[Omission]]:
    """Add the columns `keep` and `name`, which are null where the user said nothing."""
    given: dict[int, Correction] = {}
    unused = []
    for each in corrections:
        meant = (pl.col("run") == each.run) & pl.lit(each.time).is_between("start", "end")
        meant &= pl.col("hand") == each.hand if each.hand else pl.lit(True)
        rows = touches.select(pl.arg_where(meant)).to_series().to_list()
        unused += [] if rows else [each.row]
        for row in rows:
            first = given.setdefault(row, each)
            if (first.keep, first.name) != (each.keep, each.name):
                raise InputError(
                    f"{each.row} and {first.row} correct the same touch differently. Keep one."
                )
    said = [given.get(row) for row in range(touches.height)]
    corrected = touches.with_columns(
        keep=pl.Series([each and each.keep for each in said], dtype=pl.Boolean),
        name=pl.Series([each and each.name for each in said], dtype=pl.String),
    )
    omission = Omission("row", "no touch was found for this correction", tuple(unused), "no_touch")
    return corrected, [omission] if unused else []
