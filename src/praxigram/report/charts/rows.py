"""Charts with a named row for each thing: dots with intervals, bars, strips and timelines.

Each takes a frame with the column `label`, and draws the labels from the top in the order in which
they first come. These columns are optional in all of them.

- `group`, which gets a look and an entry in the legend, or else `colour`.
- `tip`, the tooltip.
- `operator`, `task` and `run`, which link a mark to the page.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

import polars as pl
from polars import col

from praxigram.report.blocks import Spec
from praxigram.report.charts.base import (
    DASHED,
    LETTER,
    Axis,
    Entry,
    Reference,
    at,
    chart,
    first_of,
    grouped,
    layer,
    position,
    present,
    references,
    short_names,
    with_texts,
)
from praxigram.report.charts.theme import BLUE, INK, MUTED, RULE, WASH, WHITE, Look
from praxigram.report.formatting import decimals_for, number, shortened

MOST_ROWS = 60
"""The rows that a chart draws. If there are more, it says so."""

_LETTERS, _LONGEST_LABEL = 22, 55
_LABELS_SHARE = 0.48  # Of the width. On a phone, it holds a line of a label.
_ROW, _STRIP, _LANE, _LINE = 22, 30, 12, 13


def dots(
    frame: pl.DataFrame,
    axis: Axis,
    *,
    dot: str = "",
    interval: str = "",
    fitted: bool = False,
    notes: str = "",
    looks: Mapping[str, Look] | None = None,
    marked: Sequence[Reference] = (),
    line_after: int | None = None,
) -> Spec:
    """A dot at each `value`, on a line from `low` to `high`, with any `note` at the right.

    Rows of the frame that share a label stand close together under it.

    Parameters
    ----------
    dot, interval
        What the legend calls the dots and the lines.
    fitted
        Whether the values come from a model. Their dots are then hollow.
    notes
        The heading of the notes.
    line_after
        The number of labels above a dashed line.
    """
    rows = _Rows(_with_tips(frame), looks, side_by_side=True)
    x = position("x", axis, rows.frame, "value", "low", "high", padding=8)
    point: Spec = {"type": "point", "size": 60, "opacity": 1, "filled": not fitted}
    layers = [rows.layer(point | ({"fill": WHITE, "size": 48} if fitted else {}), x=x)]
    key = [Entry(dot, "ring" if fitted else "dot", rows.ink)]
    if present(rows.frame, "low", "high"):
        rule = {"type": "rule", "strokeWidth": 2, "color": BLUE}
        layers.insert(0, rows.layer(rule, x=at("low"), x2={"field": "high"}))
        key.append(Entry(interval, "line", rows.ink))
    if line_after and line_after < len(rows.labels):
        layers.append(rows.line_above(line_after))
    return rows.chart(layers, key, marked, notes, guides=len(rows.labels) > 5)


def bars(
    frame: pl.DataFrame,
    axis: Axis,
    *,
    bar: str = "",
    interval: str = "",
    notes: str = "",
    looks: Mapping[str, Look] | None = None,
    marked: Sequence[Reference] = (),
    step: int = _ROW,
) -> Spec:
    """A bar from zero to each `value`, with a whisker from `low` to `high`.

    A row is at least `step` pixels high. See `dots` for the rest.
    """
    rows = _Rows(_with_tips(frame), looks, side_by_side=True, least=max(step, _ROW))
    whole = Axis(axis.title, axis.domain, zero=True, percent=axis.percent)
    x = position("x", whole, rows.frame, "value", "low", "high") | {"stack": None}
    ranged = present(rows.frame, "low", "high")
    thickness = {"height": {"band": round(min(max(0.6 * step, 16) / rows.band, 1), 2)}}
    layers = [rows.layer({"type": "bar", "fillOpacity": 0.7 if ranged else 0.9} | thickness, x=x)]
    key = [Entry(bar, "area", rows.ink)]
    if ranged:
        rule = {"type": "rule", "color": INK, "strokeWidth": 1.5}
        layers.append(rows.layer(rule, plain=True, x=at("low"), x2={"field": "high"}))
        key.append(Entry(interval, "line", INK))
    return rows.chart(layers, key, marked, notes)


def strips(
    frame: pl.DataFrame,
    axis: Axis,
    *,
    dot: str = "",
    box: str = "",
    whisker: str = "",
    middle: str = "",
    looks: Mapping[str, Look] | None = None,
    marked: Sequence[Reference] = (),
) -> Spec:
    """Many dots on each row, at `value`, over a box plot.

    A row of the frame is a dot, or a box with `q1`, `median`, `q3` and perhaps `low` and `high`.
    `dot`, `box`, `whisker` and `middle` are what the legend calls these parts.
    """
    rows = _Rows(frame, looks, least=_STRIP)
    fields = [n for n in ("value", "median", "q1", "q3", "low", "high") if present(frame, n)]
    x = position("x", axis, rows.frame, *(fields or ["value"]), padding=8)
    layers, key = [], []
    if present(frame, "low", "high"):
        rule = {"type": "rule", "color": MUTED}
        layers.append(rows.layer(rule, plain=True, x=at("low"), x2={"field": "high"}))
        key.append(Entry(whisker, "line"))
    if present(frame, "q1", "median", "q3"):
        body = {"type": "bar", "color": WASH, "size": 18, "cornerRadius": 2}
        tick = {"type": "tick", "color": INK, "size": 18, "thickness": 2, "opacity": 1}
        layers.append(rows.layer(body, plain=True, x=at("q1"), x2={"field": "q3"}))
        layers.append(rows.layer(tick, plain=True, x=x | {"field": "median"}))
        key += [Entry(box, "area", WASH), Entry(middle, "tick", INK)]
    if present(frame, "value") or not layers:
        # Steps of the golden ratio set neighbours apart, and do so the same way every time.
        place = col("value").rank("ordinal").over("label") - 1
        rows.frame = rows.frame.with_columns(shift=((place * 0.618 + 0.5) % 1 * 14 - 7).round(1))
        size = 50 if rows.frame.height < 200 else 14
        point = {"type": "circle", "size": size, "opacity": 0.8, "yOffset": {"expr": "datum.shift"}}
        layers.append(rows.layer(point, x=x))
        key.insert(0, Entry(dot, "dot", rows.ink))
    return rows.chart(layers, key, marked)


def timeline(
    frame: pl.DataFrame,
    axis: Axis,
    *,
    looks: Mapping[str, Look] | None = None,
    marked: Sequence[Reference] = (),
) -> Spec:
    """A bar from each `start` to its `end`, or a tick for an event that has no end."""
    rows = _Rows(frame, looks)
    x = position("x", axis, rows.frame, "start", "end")
    lasting = rows.frame["end"] > rows.frame["start"]
    layers = []
    if lasting.any():
        spans = rows.layer({"type": "bar", "size": 12}, x=x, x2={"field": "end"})
        layers.append(spans | {"transform": [{"filter": "datum.end>datum.start"}]})
    if not layers or lasting.sum() < len(lasting):
        ticks = rows.layer({"type": "tick", "size": 14, "thickness": 2, "opacity": 1}, x=x)
        layers.append(ticks | {"transform": [{"filter": "!(datum.end>datum.start)"}]})
    return rows.chart(layers, [], marked)


def labelled(frame: pl.DataFrame, column: str) -> pl.DataFrame:
    """Cut a column's names so that no two read the same, and break them into up to three lines."""
    names = ["–" if name is None else name for name in frame[column].cast(pl.String).to_list()]
    short = short_names(dict.fromkeys(names), _LONGEST_LABEL)
    return with_texts(frame, column, map({n: _broken(one) for n, one in short.items()}.get, names))


def _broken(text: str) -> str:
    """Break after a space or a joining mark, if three lines then hold it. No letter is lost.

    >>> _broken("Gaze–hotspot velocity before the touch, along x").splitlines()
    ['Gaze–hotspot velocity ', 'before the touch, ', 'along x']
    """
    lines = re.findall(rf".{{1,{_LETTERS}}}$|.{{1,{_LETTERS}}}[ _/-]|.{{{_LETTERS}}}", text)
    if len(lines) > 3:
        lines = re.findall(f".{{1,{_LETTERS}}}", text)
    return "\n".join(lines)


def row_height(texts: Iterable[str]) -> int:
    """The height of a row that holds any of these texts."""
    return max(_ROW, 7 + _LINE * max((text.count("\n") + 1 for text in texts), default=1))


def label_axis(field: str, labels: Sequence[str]) -> Spec:
    """The encoding of rows with labels from `labelled`, each on one line where there is room."""
    guide: Spec = {"title": None, "labelColor": INK, "labelFontSize": 12, "labelPadding": 8}
    guide |= {"labelLimit": {"expr": f"room*{_LABELS_SHARE}"}, "maxExtent": 1000}
    if any("\n" in label for label in labels):
        narrow = f"room<{_widest(labels) / _LABELS_SHARE:.0f}"
        lines = "split(datum.value,'\\n')"
        guide["labelExpr"] = f"{narrow}?{lines}:join({lines},'')"
        guide["labelOffset"] = {"expr": f"{narrow}?{_LINE / 2}*(1-length({lines})):0"}
        guide["labelLineHeight"] = _LINE
    shown = {"axis": guide if any(labels) else None}
    return {"field": field, "type": "nominal", "scale": {"domain": list(labels)}} | shown


def label_room(labels: Sequence[str]) -> str:
    """An expression for the most room that these labels take."""
    return f"min(room*{_LABELS_SHARE}+16,{_widest(labels) + 16:.0f})"


def _widest(labels: Sequence[str]) -> float:
    return 1.1 * LETTER * max(map(len, labels), default=0)


class _Rows:
    """The frame of a chart of rows, cut to size, and the encodings that its layers share."""

    def __init__(
        self,
        frame: pl.DataFrame,
        looks: Mapping[str, Look] | None,
        *,
        side_by_side: bool = False,
        least: int = _ROW,
    ) -> None:
        frame, self._cut = first_of(frame, "label", MOST_ROWS, "rows")
        frame, self._paint = grouped(labelled(frame, "label"), looks, symbolStrokeWidth=0)
        self.labels = list(dict.fromkeys(frame["label"].to_list()))
        self.ink = MUTED if self._paint else BLUE
        texts = [*self.labels, *(frame["note"].drop_nulls() if "note" in frame.columns else [])]
        self._step = max(least, row_height(texts))
        self._lanes: Spec = {}
        if side_by_side and frame.height > len(self.labels):
            frame = frame.with_columns(lane=pl.int_range(pl.len()).over("label"))
            lanes = list(range(frame["lane"].n_unique()))
            self._lanes = {"field": "lane", "type": "ordinal", "scale": {"domain": lanes}}
            lane = _LANE + 5 * present(frame, "note")
            self._step = max(self._step, lane * len(lanes) + 8)
        self.frame = frame
        self.band = 0.7 * self._step / (len(lanes) if self._lanes else 1)

    def layer(self, mark: Spec, *, plain: bool = False, **encoding: Spec) -> Spec:
        """Marks on the rows. `plain` ones keep their own colour."""
        y = {"field": "label", "type": "nominal"}
        paint = {} if plain else self._paint
        return layer(self.frame, mark, y=y, yOffset=self._lanes, **paint, **encoding)

    def line_above(self, row: int) -> Spec:
        return {
            "data": {"values": [{"label": self.labels[row]}]},
            "mark": {
                "type": "rule",
                "color": INK,
                "strokeDash": DASHED,
                "yOffset": -self._step / 2,
            },
            "encoding": {"y": {"field": "label", "type": "nominal"}},
        }

    def chart(
        self,
        layers: list[Spec],
        key: list[Entry],
        marked: Sequence[Reference],
        notes: str = "",
        *,
        guides: bool = False,
    ) -> Spec:
        """`guides` lead the eye from each label to its marks."""
        y = label_axis("label", self.labels)
        if guides:
            y["axis"] |= {"grid": True, "gridDash": [1, 3], "gridColor": RULE}
        y["scale"] |= {"type": "band", "paddingInner": 0.3, "paddingOuter": 0.15}
        layers[0]["encoding"]["y"] = y
        rules, named = references("x", marked)
        if present(self.frame, "note"):
            style = {"type": "text", "x": "width", "dx": 10, "align": "left"}
            limit = {"limit": {"expr": "room*0.3"}, "lineBreak": "\n", "lineHeight": 13}
            limit |= {"dy": {"expr": "indexof(datum.note,'\\n')>0?-6:0"}}
            layers.append(self.layer(style | limit, plain=True, text={"field": "note"}))
            layers[-1]["transform"] = [{"filter": "datum.note"}]
            if notes:
                heading = style | {"y": -7, "text": notes, "color": MUTED, "fontSize": 11}
                layers.append({"data": {"values": [{}]}, "mark": heading})
        height = self._step * max(len(self.labels), 1)
        return chart(self.frame, [*layers, *rules], height=height, key=key + named, note=self._cut)


def _with_tips(frame: pl.DataFrame) -> pl.DataFrame:
    """Give each row a tooltip with its whole label and its figures, unless it has one."""
    if "tip" in frame.columns:
        return frame
    decimals, tips = decimals_for(frame["value"]), []
    for row in frame.iter_rows(named=True):
        value, low, high = (number(row.get(name), decimals) for name in ("value", "low", "high"))
        tips.append(
            f"{shortened(str(row['label']))}: {value}" + f" ({low} to {high})" * (low != high)
        )
    return frame.with_columns(tip=pl.Series(tips, dtype=pl.String))
