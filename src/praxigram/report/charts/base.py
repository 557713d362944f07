"""What every form of chart is built from: its data, axes, legends, size and links to the page."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from praxigram.report.blocks import Spec
from praxigram.report.charts.theme import INK, MUTED, RULE, Look, look_at
from praxigram.report.formatting import label_lines, shortened
from praxigram.stats.arrays import Floats

IDS = {"operator": "chosen_operators", "task": "chosen_tasks", "run": "chosen_runs"}
"""The fields that the page can choose by, and the param that holds each choice."""

CHOICES = [{"name": name, "value": []} for name in IDS.values()]

STILL_WIDTH = 420
"""The width of a chart that has no container, as in a notebook."""

LETTER = 6.5
"""The mean width of a letter in a label, in pixels, which only chooses between layouts."""

DASHED = [4, 3]
_FADED = 0.15
_DIGITS = 5  # A hundredth of a pixel, on the widest axis.
_LONGEST_ENTRY = 60
# Vega looks some texts up in an object, and would find what every object inherits.
_INHERITED = {"__proto__", "constructor", "toString", "valueOf"}

# The whole width, axes included. Naming `width` has it worked out again when that changes.
_ROOM = {"name": "room", "expr": f"max(containerSize()[0] || {STILL_WIDTH}, width)"}

_SYMBOLS = {
    "dot": "M-.5,0a.5,.5 0 1 0 1,0a.5,.5 0 1 0-1,0",
    "ring": "M-.6,0a.6,.6 0 1 0 1.2,0a.6,.6 0 1 0-1.2,0M-.33,0a.33,.33 0 1 1 .66,0"
    "a.33,.33 0 1 1-.66,0",
    "diamond": "M-.8,0L0,-.8 .8,0 0,.8z",
    "hollow diamond": "M-.85,0L0,-.85 .85,0 0,.85zM-.48,0L0,.48 .48,0 0,-.48z",
    "line": "M-1,-.13h2v.26h-2z",
    "dashes": "M-1,-.09h.8v.18h-.8zM.2,-.09h.8v.18h-.8z",
    "tick": "M-.13,-.8h.26v1.6h-.26z",
    "area": "M-1,-.6h2v1.2h-2z",
}


@dataclass(frozen=True)
class Axis:
    """A numerical axis.

    Attributes
    ----------
    title
        What it measures, with the unit.
    domain
        Its ends, beyond which a mark is drawn at the edge. By default it holds all marks.
    zero
        Whether it reaches to zero.
    percent
        Whether its values are shares, to be written as percentages.
    numbered
        Whether it has numbers and a grid. A map without units has neither.
    """

    title: str
    domain: tuple[float, float] | None = None
    zero: bool = False
    percent: bool = False
    log: bool = False
    reverse: bool = False
    numbered: bool = True


class Reference(NamedTuple):
    """A value to mark with a dashed line, such as a pass mark, and its name in the legend."""

    value: float
    name: str


class Entry(NamedTuple):
    """What one kind of mark means, for the legend. One without a name is left out."""

    name: str
    symbol: Literal["dot", "ring", "diamond", "hollow diamond", "line", "dashes", "tick", "area"]
    colour: str = MUTED


def chart(
    frame: pl.DataFrame,
    layers: Sequence[Spec],
    *,
    height: float | Spec,
    width: float | None = None,
    beside: int = 0,
    key: Sequence[Entry] = (),
    note: str = "",
) -> Spec:
    """Stack layers over some data, the first lowest.

    Parameters
    ----------
    width
        That of the plot. By default the whole chart is as wide as its container.
    beside
        What labels add to that width.
    key
        What the kinds of mark mean.
    note
        Small print above the plot, such as what is left out.
    """
    spec: Spec = {
        "width": width or "container",
        "height": height,
        "params": [
            _ROOM if width is None else {"name": "room", "value": width + beside},
            *CHOICES,
        ],
        "data": values(frame),
        "layer": list(layers),
    }
    if entries := [entry for entry in key if entry.name]:
        spec["layer"] = [{"layer": spec["layer"]}, _key(entries)]
        spec["resolve"] = {"scale": dict.fromkeys(("color", "shape", "strokeDash"), "independent")}
    return titled(spec, "", note) if note else spec


def layer(frame: pl.DataFrame, mark: Spec, **encoding: Any) -> Spec:
    """Marks for the rows of `frame`, which follow the page's choice and show the column `tip`."""
    ids = [name for name in IDS if present(frame, name)]
    # A chart of one task does not fade as a whole when another is chosen.
    if varied := [name for name in ids if frame[name].drop_nulls().n_unique() > 1]:
        test = "||".join(
            f"length({IDS[name]})&&isValid(datum.{name})&&indexof({IDS[name]},datum.{name})<0"
            for name in varied
        )
        usual = encoding.get("opacity", {"value": mark.get("opacity", 1)})
        faded = round(_FADED * usual.get("value", 1), 3)
        encoding["opacity"] = usual | {"condition": {"test": test, "value": faded}}
    if {"operator", "run"} & set(ids):
        mark = mark | {"cursor": "pointer"}
    if "tip" in frame.columns:
        encoding.setdefault("tooltip", {"field": "tip"})
    return {"mark": mark, "encoding": {name: one for name, one in encoding.items() if one}}


def values(frame: pl.DataFrame, *, packing: Sequence[str] = ()) -> Spec:
    """A frame as inline data, without its missing values and its needless digits.

    Rows that differ only in the columns of `packing` become one with lists, for Vega to flatten.
    """
    columns = {column.name: _cells(column) for column in frame}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if packing:
        alike = defaultdict(list)
        for row in rows:
            alike[tuple(cell for name, cell in row.items() if name not in packing)].append(row)
        rows = [
            own[0] | {name: [row[name] for row in own] for name in packing}
            for own in alike.values()
        ]
    return {
        "values": [{name: cell for name, cell in row.items() if cell is not None} for row in rows]
    }


def _cells(column: pl.Series) -> list[Any]:
    """Keep the digits that a chart can show, and no number that JSON cannot hold."""
    if not column.dtype.is_float():
        return (column.cast(pl.String) if column.name in IDS else column).to_list()
    low, high = extent(column)
    shared = math.log10(max(-low, high) / (high - low)) if 0 < high - low < math.inf else 0
    form = f".{min(_DIGITS + max(math.ceil(shared), 0), 17)}g"
    return [
        None if cell is None or not math.isfinite(cell) else float(format(cell, form))
        for cell in column.to_list()
    ]


def extent(*columns: Iterable[float | None]) -> tuple[float, float]:
    """The lowest and the highest of some values, or 0 and 0 if there are none."""
    series = (pl.Series(column, dtype=pl.Float64, strict=False) for column in columns)
    every = np.concatenate([column.to_numpy() for column in series])
    known = every[np.isfinite(every)]
    return (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)


def present(frame: pl.DataFrame, *names: str) -> bool:
    """Whether a frame has these columns, each with some value."""
    return all(name in frame.columns and frame[name].count() for name in names)


def at(field: str) -> Spec:
    """A position on a numerical axis that another layer defines."""
    return {"field": field, "type": "quantitative"}


def position(channel: str, axis: Axis, frame: pl.DataFrame, *fields: str, padding: int = 0) -> Spec:
    """The encoding that defines the axis x or y, by the first of the `fields` that lie on it."""
    columns = [frame[name].cast(pl.Float64) for name in fields if name in frame.columns]
    low, high = axis.domain or extent(*columns)
    scale: Spec = {"type": "log"} if axis.log else {"zero": axis.zero}
    if axis.domain or (low == high and not axis.log):
        reach = 0 if low < high else max(abs(high) / 10, 1)
        ends = [low - reach if low else 0, high + reach]
        scale |= {"domain": ends, "clamp": bool(axis.domain), "nice": False}
    if padding:
        scale |= {"padding": padding, "nice": False}
    if axis.reverse:
        scale["reverse"] = True
    guide: Spec = {"title": printable(axis.title, 70) or None, **_numbers(axis, max(-low, high))}
    if channel == "x":
        guide |= {"tickCount": {"expr": "max(2,width/70)"}, "titleLimit": {"expr": "room-50"}}
        # A label near an end moves inwards, and one that would still be cut is left out.
        guide |= {"labelFlush": 9, "labelBound": 4}
    else:
        guide |= {
            "tickCount": {"expr": "max(4,height/45)"},
            "titleLimit": {"expr": "room-60"},
            **_TITLE_ON_TOP,
        }
    if high - low > 1 and all(_is_whole(one.to_numpy()) for one in columns):
        guide |= {} if axis.percent else {"tickMinStep": 1}
    if axis.log and 0 < 100 * low <= high:
        powers = range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1)
        guide["values"] = [10.0**power for power in powers]
    if not axis.numbered:
        guide |= {"labels": False, "grid": False, "domain": bool(axis.title), "domainColor": RULE}
        guide |= {"titleAnchor": "middle"} if channel == "x" else {}
    return at(fields[0]) | {"scale": scale, "axis": guide}


def _is_whole(values: Floats) -> bool:
    return not ((values != np.round(values)) & ~np.isnan(values)).any()


_TITLE_ON_TOP = {"titleAngle": 0, "titleAlign": "left", "titleX": 0, "titleY": -9}


def _numbers(axis: Axis, size: float) -> Spec:
    if axis.percent:
        return {"format": "~%"}
    if axis.log or size >= 1e12 or 0 < size < 1e-4:
        return {"format": "~g"}
    if size >= 1e4:
        return {"format": "~s", "labelExpr": "datum.value?replace(datum.label,'G','bn'):'0'"}
    return {}


def column_axis(
    frame: pl.DataFrame, column: str, title: str, order: Sequence[str] = (), beside: str = "45"
) -> tuple[pl.DataFrame, Spec]:
    """Set the names of a column side by side: level where they fit, and else at a slant.

    `beside` is an expression for the room that the other axis takes. Vega settles a chart's height
    before its plot's width, so the slant must not depend on that.

    Returns
    -------
    The frame with those names cut short, and the encoding of x.
    """
    found = frame[column].cast(pl.String).fill_null("–")
    names = short_names(dict.fromkeys([*order, *found]), 24)
    lines = {name: label_lines(text, 12 if len(names) < 4 else 10) for name, text in names.items()}
    # Only a break between words is made.
    lines = {n: two if " ".join(two) == names[n] else [names[n]] for n, two in lines.items()}
    longest = max((len(line) for each in lines.values() for line in each), default=0)
    step = f"(room-{beside})/{max(len(names), 1)}"
    # Numbers stay level, and Vega leaves out those that would touch.
    level = "true" if longest <= 3 else f"{step}>{LETTER * longest + 2}"
    guide: Spec = {
        "title": printable(title, 70) or None,
        "titleLimit": {"expr": "room-50"},
        "labelColor": INK,
        "labelAngle": {"expr": f"{level}?0:{step}>18?315:270"},
        "labelAlign": {"expr": f"{level}?'center':'right'"},
        "labelBaseline": {"expr": f"{level}?'top':'middle'"},
        "labelExpr": f"{level}?split(datum.value,'\\n'):replace(datum.value,'\\n',' ')",
        "labelOverlap": longest <= 3,
    }
    shown = {name: "\n".join(each) for name, each in lines.items()}
    scale = {"domain": list(shown.values())}
    encoding = {"field": column, "type": "nominal", "scale": scale, "axis": guide}
    return frame.with_columns(found.replace(shown)), encoding


def with_unit(title: str, unit: str) -> str:
    """The title of an axis.

    >>> with_unit("Time", "s"), with_unit("Time (s)", "s"), with_unit("Score", "")
    ('Time (s)', 'Time (s)', 'Score')
    """
    return title if not unit or title.endswith(f"({unit})") else f"{title} ({unit})"


def first_of(frame: pl.DataFrame, column: str, most: int, noun: str) -> tuple[pl.DataFrame, str]:
    """The rows of the first `most` names in a column, and a note if that leaves some out."""
    names = frame[column] if frame.height <= most else frame[column].unique(maintain_order=True)
    if len(names) <= most:
        return frame, ""
    kept = frame.filter(pl.col(column).is_in(names.head(most).implode(), nulls_equal=True))
    return kept, f"The first {most} of {len(names):,} {noun}."


def references(channel: str, marked: Sequence[Reference]) -> tuple[list[Spec], list[Entry]]:
    """The layer of some dashed lines across the axis x or y, and their entries in the legend."""
    if not marked:
        return [], []
    rules = {
        "data": {"values": [{"value": one.value} for one in marked]},
        "mark": {"type": "rule", "color": MUTED, "strokeDash": DASHED},
        "encoding": {channel: at("value")},
    }
    return [rules], [Entry(one.name, "dashes") for one in marked]


def grouped(
    frame: pl.DataFrame, looks: Mapping[str, Look] | None, *channels: str, **style: Any
) -> tuple[pl.DataFrame, Spec]:
    """Tell the rows apart by their `group`, with a legend, or else paint them their `colour`.

    Parameters
    ----------
    looks
        Each group's look, in the legend's order. By default groups take the looks in turn.
    channels
        `shape` or `strokeDash`, if that too is to differ.
    style
        Properties of the legend.

    Returns
    -------
    The frame with its groups' names as the legend has them, and the encodings.
    """
    if not present(frame, "group"):
        painted = {"field": "colour", "type": "nominal", "scale": None}
        return frame, {"color": painted} if present(frame, "colour") else {}
    groups = frame["group"].cast(pl.String).to_list()
    found = dict.fromkeys(name for name in groups if name is not None)
    given = {name: look for name, look in (looks or {}).items() if name in found}
    rest = (name for name in found if name not in given)
    given |= {name: look_at(place) for place, name in enumerate(rest, len(given))}
    names = short_names(given, _LONGEST_ENTRY)
    ranges = {
        "color": [look.colour for look in given.values()],
        "shape": [look.shape for look in given.values()],
        "strokeDash": [list(look.dash) or [1, 0] for look in given.values()],
    }
    domain = list(names.values())
    encodings = {
        channel: {
            "field": "group",
            "type": "nominal",
            "scale": {"domain": domain, "range": ranges[channel]},
            "legend": _legend(domain) | style,
        }
        for channel in ("color", *channels)
    }
    return with_texts(frame, "group", map(names.get, groups)), encodings


def with_texts(frame: pl.DataFrame, column: str, texts: Iterable[str | None]) -> pl.DataFrame:
    """A frame with other texts in a column. A report has hundreds of charts, so no query is run."""
    new = pl.Series(column, list(texts), pl.String)
    return frame.clone().replace_column(frame.get_column_index(column), new)


def _legend(names: Sequence[str]) -> Spec:
    """Set the entries in as many columns as suit their lengths. Vega cuts what still sticks out."""
    sizes = [len(name) + 5 for name in names]
    # A column takes the width of its longest entry, and 7 pixels do for a letter in any font.
    needs = {
        count: 7 * sum(max(sizes[column::count]) for column in range(count)) + 40
        for count in range(min(len(names), 6), 1, -1)
    }
    columns = "".join(f"room>{need}?{count}:" for count, need in needs.items()) + "1"
    return {"title": None, "columns": {"expr": columns}, "labelLimit": {"expr": "room-75"}}


def _key(entries: Sequence[Entry]) -> Spec:
    names = [printable(entry.name, 60) for entry in entries]
    ranges = {
        "color": [entry.colour for entry in entries],
        "shape": [_SYMBOLS[entry.symbol] for entry in entries],
    }
    legend = _legend(names) | {"symbolSize": 200, "symbolStrokeWidth": 0}
    return {
        "data": {"values": []},
        "mark": {"type": "point", "filled": True},
        "encoding": {
            channel: {
                "field": "key",
                "type": "nominal",
                "scale": {"domain": names, "range": shown},
                "legend": legend,
            }
            for channel, shown in ranges.items()
        },
    }


def printable(text: str, most: int) -> str:
    """Text of at most so many letters, without the control characters that SVG cannot hold."""
    text = "".join(c if c.isprintable() else " " for c in shortened(text, most)).strip()
    return text + "\N{HAIR SPACE}" * (text in _INHERITED)


def short_names(names: Iterable[str], most: int) -> dict[str, str]:
    """Each name, cut to about `most` letters so that no two read the same.

    >>> list(short_names([f"one-long-name-{n}-and-its-long-end" for n in (7, 8)], 23).values())
    ['…me-7-and-its-long-end', '…me-8-and-its-long-end']
    """
    short = {name: printable(name, most) for name in names}
    twins: dict[str, list[str]] = {}
    for name, text in short.items():
        twins.setdefault(text, []).append(name)
    for alike in (alike for alike in twins.values() if len(alike) > 1):
        start = max(len(commonprefix(alike)) - 3, 0)  # noqa: RUF071 (no paths)
        short |= {name: printable("…" * (start > 0) + name[start:], most) for name in alike}
    counts = Counter(short.values())
    return {
        name: text if counts[text] == 1 else f"#{place} {text}"
        for place, (name, text) in enumerate(short.items(), 1)
    }


def titled(spec: Spec, title: str, *subtitle: str) -> Spec:
    """Head a chart, above any small print that it has."""
    lines = [printable(line, 200) for line in subtitle if line]
    lines += spec.get("title", {}).get("subtitle", [])
    heading = {"text": printable(title, 200), "subtitle": lines, "limit": {"expr": "room-10"}}
    return spec | {"title": heading if title else heading | {"text": " ", "fontSize": 0}}


def sized(spec: Spec, width: int) -> Spec:
    """Give a chart that would fill its container a width of its own, axes included."""
    if spec.get("width") != "container":
        return spec
    room = {"name": "room", "value": width - 2 * spec.get("padding", 0)}
    return spec | {
        "width": width,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "params": [room if one == _ROOM else one for one in spec.get("params", [])],
    }
