"""Touches from the fingertip's path, the hotspots that they share, and their names."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from scipy.cluster.hierarchy import fcluster, linkage

from praxigram.errors import InputError
from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.readers.tabular import read_table
from praxigram.study import Omission
from praxigram.study.columns import plain_name
from praxigram.wording import quoted

Indices = NDArray[np.intp]

# Heights in metres. A finger 2 cm up is hovering, so both lie well below that.
DOWN = 0.010
UP = 0.015
# Durations in seconds.
LONGEST_DROPOUT = 0.25
SHORTEST_LIFT = 0.08
SHORTEST_TOUCH = 0.1
SHORTEST_DWELL = 0.3
# Distances as shares of the map's width.
STILL = 0.015
HOTSPOT_SPAN = 0.035

_COLUMNS = pl.Schema(
    {"start": pl.Float64, "end": pl.Float64, "x": pl.Float64, "y": pl.Float64}
    | {"inferred": pl.Boolean}
)

_REACH = 0.04
"""How far a named place may lie from its hotspot, as a share of the map's width."""


def find_touches(
    times: ArrayLike, tips_on_map: ArrayLike, heights: ArrayLike, *, map_width: float
) -> pl.DataFrame:
    """Find when and where the fingertip rests on the machine.

    Parameters
    ----------
    times
        (n,) seconds, rising, not necessarily evenly.
    tips_on_map
        (n, 2) in pixels of the map; NaN where the frame has no hand or is not registered.
    heights
        (n,) metres between the fingertip and the surface; NaN where unknown.
    map_width
        In pixels.

    Returns
    -------
    polars.DataFrame
        start, end, x, y and inferred, in order of time. A touch is inferred if the fingertip
        dwelt there but no height was measured meanwhile, so it may have been hovering.

    Examples
    --------
    >>> heights = [0.05, 0.0, 0.0, 0.0, 0.05]
    >>> find_touches([0, 0.1, 0.2, 0.3, 0.4], [(40, 30)] * 5, heights, map_width=800).rows()
    [(0.1, 0.3, 40.0, 30.0, False)]
    """
    time = np.asarray(times, dtype=np.float64)
    tip = np.asarray(tips_on_map, dtype=np.float64).reshape(-1, 2)
    height = np.asarray(heights, dtype=np.float64)
    seen = np.isfinite(tip).all(axis=1) & np.isfinite(time)
    time, tip, height = time[seen], tip[seen], height[seen]
    measured = np.isfinite(height)
    # Slow video has long gaps between all its frames, and those are no dropouts.
    dropout = max(LONGEST_DROPOUT, 1.5 * float(np.median(np.diff(time)))) if len(time) > 1 else 0
    kinds = [
        (False, SHORTEST_TOUCH, _contacts(np.flatnonzero(measured), time, height, dropout)),
        (True, SHORTEST_DWELL, _unmeasured(time, measured, dropout)),
    ]
    rows = [
        (time[stay[0]], time[stay[-1]], *np.median(tip[stay], axis=0), inferred)
        for inferred, shortest, spells in kinds
        for spell in spells
        for stay in _stays(spell, time, tip, STILL * map_width, shortest)
    ]
    return pl.DataFrame(sorted(rows), schema=_COLUMNS, orient="row")


def _contacts(frames: Indices, time: Floats, height: Floats, dropout: float) -> Iterator[Indices]:
    """Yield the frames of each spell on the surface, by hysteresis on the height."""
    spell: list[int] = []
    lifted = 0.0
    for frame in frames:
        if spell and (time[frame] - time[spell[-1]] > dropout or lifted >= SHORTEST_LIFT):
            yield from _confirmed(spell, height)
            spell, lifted = [], 0.0
        if height[frame] < (UP if spell else DOWN):
            spell.append(int(frame))
            lifted = 0.0
        elif spell:
            lifted = time[frame] - time[spell[-1]]
    yield from _confirmed(spell, height)


def _confirmed(spell: list[int], height: Floats) -> Iterator[Indices]:
    """Yield a spell without its lift-off, unless only a stray low reading began it."""
    frames = np.array(spell, dtype=np.intp)
    down = np.flatnonzero(height[frames] < DOWN)
    if len(down) > len(frames) / 3:
        yield frames[: down[-1] + 1]


def _unmeasured(time: Floats, measured: Bools, dropout: float) -> list[Indices]:
    """Give the frames of each spell in which the hand is seen, well away from any known height."""
    known = np.concatenate([[-np.inf], time[measured], [np.inf]])
    after = np.searchsorted(known, time)
    frames = np.flatnonzero(np.minimum(known[after] - time, time - known[after - 1]) > dropout)
    return np.split(frames, np.flatnonzero(np.diff(time[frames]) > dropout) + 1)


def _stays(
    spell: Indices, time: Floats, tip: Floats, radius: float, shortest: float
) -> list[Indices]:
    """Give the parts of a spell in which the fingertip stays put for long enough."""
    stays: list[Indices] = []
    for rest in _rests(spell, tip, radius):
        # Stray positions and slow drift cut one stay into pieces, which are joined again.
        for back in range(len(stays) - 1, -1, -1):
            if time[rest[0]] - time[stays[back][-1]] > LONGEST_DROPOUT:
                break
            if np.hypot(*(tip[rest].mean(axis=0) - tip[stays[back]].mean(axis=0))) < 1.5 * radius:
                rest = np.concatenate([stays[back], rest])
                del stays[back:]
                break
        stays.append(rest)
    return [stay for stay in stays if time[stay[-1]] - time[stay[0]] >= shortest - 1e-3]


def _rests(spell: Indices, tip: Floats, radius: float) -> Iterator[Indices]:
    """Cut a spell wherever the fingertip leaves its mean position, and drop lone frames."""
    first, total = 0, np.zeros(2)
    for place, frame in enumerate(spell):
        if place > first and np.hypot(*(tip[frame] - total / (place - first))) > radius:
            if place - first > 1:
                yield spell[first:place]
            first, total = place, np.zeros(2)
        total += tip[frame]
    if len(spell) - first > 1:
        yield spell[first:]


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
