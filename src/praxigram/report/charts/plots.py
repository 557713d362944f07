"""Charts on two axes: lines with bands, scatter plots, paired points and small multiples.

Their frames may have the optional columns of `rows`: `group` or `colour`, `tip`, and the ids.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from polars import col

from praxigram.report.blocks import Spec
from praxigram.report.charts.base import (
    Axis,
    Entry,
    Reference,
    at,
    chart,
    column_axis,
    extent,
    first_of,
    grouped,
    layer,
    position,
    present,
    references,
    short_names,
    values,
)
from praxigram.report.charts.theme import BLUE, INK, LOOKS, MUTED, PALETTE, WASH, WHITE, Look
from praxigram.report.formatting import decimals_for, number, shortened

MOST_POINTS = 2000
"""The points that `points` and `paired_points` draw. If there are more, they say so."""

_MOST_LEVELS = 12
_MOST_DOTS = 24  # On a line. More would run together on a phone.
_TIPS_ON_A_LINE = 12
_SERIES = ("group", "colour", "operator", "task", "panel", "order")
_ALONG = ("x", "y", "low", "high", "observed", "run")


def lines(
    frame: pl.DataFrame,
    x: Axis,
    y: Axis,
    *,
    line: str = "",
    band: str = "",
    dot: str = "",
    fitted: bool = False,
    looks: Mapping[str, Look] | None = None,
    marked: Sequence[Reference] = (),
    shaded: Sequence[tuple[float, float]] = (),
    shade: str = "",
    tips: bool = True,
    height: int = 190,
    width: int | None = None,
) -> Spec:
    """A line through `x` and `y` for each group, over a band from `low` to `high`.

    A missing `y` breaks the line. Dots stand at any `observed` values, or else on a short line.

    Parameters
    ----------
    line, band, dot, shade
        What the legend calls these parts.
    fitted
        Whether the lines come from a model. They then have no dots of their own.
    marked
        Levels of `y`.
    shaded
        Stretches of `x`.
    tips
        Whether a long line has places to point at. A still picture is quicker without.
    """
    frame, cut = first_of(frame, "group", LOOKS, "lines") if "group" in frame else (frame, "")
    series = [name for name in _SERIES if name in frame.columns]
    longest = max((rows.height for rows in _parted(frame, series)), default=0)
    if "observed" not in frame.columns and not fitted:
        short = pl.len().over(series or pl.lit(0)) <= (_MOST_DOTS if longest <= _MOST_DOTS else 1)
        frame = frame.with_columns(observed=pl.when(short).then("y"))
    frame, paint = grouped(frame, looks, "strokeDash", symbolType="stroke", symbolSize=300)
    colour = {"color": paint["color"]} if paint else {}
    ink = MUTED if paint else BLUE
    padding = 8 * present(frame, "observed")
    across = position("x", x, frame, "x", padding=padding)
    across["scale"]["nice"] = False
    up = position("y", y, frame, "y", "low", "high", "observed", padding=6 * (not y.zero))
    layers, key = [], [Entry(line * present(frame, "y"), "line", ink)]
    if shaded:
        stretches = pl.DataFrame(shaded, ["x", "x2"], orient="row")
        rects = layer(stretches, {"type": "rect", "color": WASH}, x=at("x"), x2={"field": "x2"})
        layers.append(rects | {"data": values(stretches)})
        key.append(Entry(shade, "area", WASH))
    if present(frame, "low", "high") and (frame["low"] < frame["high"]).any():
        # The rasteriser takes several times as long over an `opacity` as over a `fillOpacity`.
        opacity = 0.15 if len(_parted(frame, series)) <= len(PALETTE) else 0.05
        area = {"type": "area", "opacity": 1, "fillOpacity": opacity, "orient": "vertical"}
        layers.append(layer(frame, area, x=at("x"), y=at("low"), y2={"field": "high"}, **colour))
        key.append(Entry(band, "area", "#d9eaf3" if ink == BLUE else WASH))
    rules, named = references("y", marked)
    stroke = {"type": "line", "strokeWidth": 2 if longest < 200 else 1.4}
    layers += [*rules, layer(frame, stroke, x=across, y=up, **paint)]
    if present(frame, "observed"):
        size = (
            40
            if max(one["observed"].count() for one in _parted(frame, series)) <= _MOST_DOTS
            else 12
        )
        disc = {"type": "circle", "size": size, "opacity": 0.75 if fitted else 1}
        dots = layer(frame, disc, x=at("x"), y=at("observed"), tooltip={"field": "tip"}, **colour)
        layers.append(dots | {"transform": [_tip("observed", y)]})
        key.insert(0, Entry(dot, "dot", ink))
    if tips and longest > _MOST_DOTS and not fitted:
        spot = {"type": "circle", "size": 300, "opacity": 0}
        spots = layer(frame, spot, x=at("x"), y=at("y"), tooltip={"field": "tip"})
        count = {"window": [{"op": "row_number", "as": "n"}], "groupby": series}
        some = {"filter": f"datum.n%{-(-longest // _TIPS_ON_A_LINE)}==0"}
        layers.append(spots | {"transform": [count, some, _tip("y", y)]})
    spec = chart(frame.head(0), layers, height=height, width=width, key=key + named, note=cut)
    # A row for each line, and not for each point, takes a quarter of the bytes.
    along = [name for name in _ALONG if present(frame, name)] or ["x"]
    packed = values(frame.select(*series, *along), packing=along)
    return spec | {"data": packed, "transform": [{"flatten": along}]}


def _parted(frame: pl.DataFrame, series: Sequence[str]) -> list[pl.DataFrame]:
    return frame.partition_by(series) if series else [frame]


def _tip(field: str, axis: Axis) -> Spec:
    value = f"format(datum.{field},'{'.1~%' if axis.percent else ',.4~r'}')"
    where = "format(datum.x,',.6~r')"
    return {"calculate": f"(datum.group?datum.group+': ':'')+{value}+' at '+{where}", "as": "tip"}


def points(
    frame: pl.DataFrame,
    x: Axis,
    y: Axis,
    *,
    looks: Mapping[str, Look] | None = None,
    size: int | None = None,
    equal: bool = False,
    under: Sequence[Spec] = (),
    over: Sequence[Spec] = (),
    key: Sequence[Entry] = (),
    height: int = 260,
) -> Spec:
    """A symbol at each `x` and `y`, on lines from `left` to `right` and from `low` to `high`.

    A `strength` from 0 to 1 makes a symbol paler or fuller.

    Parameters
    ----------
    equal
        Whether a unit is as long on both axes. They then hold their domains and more, and the
        chart is no higher than it needs to be.
    under, over
        Further layers on the same axes, from `overlay`.
    """
    note = ""
    if frame.height > MOST_POINTS:
        note = f"A random {MOST_POINTS:,} of {frame.height:,} points."
        frame = frame[np.sort(np.random.default_rng(0).permutation(frame.height)[:MOST_POINTS])]
    frame, paint = grouped(frame, looks, "shape", symbolSize=70)
    colour = {"color": paint["color"]} if paint else {}
    across = position("x", x, frame, "x", "left", "right", padding=10)
    up = position("y", y, frame, "y", "low", "high", padding=10)
    if equal:
        ends = x.domain or extent(frame["x"]), y.domain or extent(frame["y"])
        across["scale"], up["scale"], height = _equal_scales(*ends, height)
    layers, rule = [*under], {"type": "rule", "strokeWidth": 1.5, "opacity": 0.6}
    if present(frame, "left", "right"):
        layers.append(layer(frame, rule, x=at("left"), x2={"field": "right"}, y=at("y"), **colour))
    if present(frame, "low", "high"):
        layers.append(layer(frame, rule, x=at("x"), y=at("low"), y2={"field": "high"}, **colour))
    size = size or (90 if frame.height <= 40 else 36 if frame.height <= 500 else 14)
    mark = {"type": "point", "filled": True, "size": size, "opacity": 0.85}
    pale = at("strength") | {"scale": {"domain": [0, 1], "range": [0.2, 0.9]}, "legend": None}
    strength = {"opacity": pale} if present(frame, "strength") else {}
    layers += [layer(frame, mark, x=across, y=up, **paint, **strength), *over]
    return chart(frame, layers, height=height, key=key, note=note)


def _equal_scales(
    x: tuple[float, float], y: tuple[float, float], tallest: int
) -> tuple[Spec, Spec, int]:
    wide, high = x[1] - x[0] or y[1] - y[0] or 1, y[1] - y[0]
    height = round(min(max(1.5 * tallest * high / wide, 130), tallest))
    unit = f"max({wide}/max(width-40,40),{high}/{height - 40})"

    def scale(ends: tuple[float, float], length: str) -> Spec:
        domain = [{"expr": f"{sum(ends) / 2}{sign}{unit}*{length}/2"} for sign in "-+"]
        return {"domain": domain, "nice": False, "zero": False, "clamp": True}

    return scale(x, "width"), scale(y, "height"), height


def overlay(frame: pl.DataFrame, mark: str, **style: object) -> Spec:
    """A layer for `points` with data of its own: `x`, `y`, and any `text` or `path`.

    A line runs through the rows of each `path` in their order.
    """
    encoding: Spec = {"x": at("x"), "y": at("y")}
    if mark == "text":
        encoding["text"] = {"field": "text"}
    if mark != "line":
        return layer(frame, {"type": mark, **style}, **encoding) | {"data": values(frame)}
    encoding |= {"detail": {"field": "path", "type": "nominal"}, "order": at("n")}
    steps = [{"flatten": ["x", "y"]}, {"window": [{"op": "row_number", "as": "n"}]}]
    packed = {"data": values(frame, packing=("x", "y")), "transform": steps}
    return layer(frame, {"type": mark, **style}, **encoding) | packed


def paired_points(
    frame: pl.DataFrame,
    means: pl.DataFrame,
    axis: Axis,
    *,
    levels: str = "",
    dot: str = "One person",
    mean: str = "Mean",
    interval: str = "95% interval",
    fitted: bool = False,
    looks: Mapping[str, Look] | None = None,
    marked: Sequence[Reference] = (),
    height: int = 240,
) -> Spec:
    """Every person's points, joined where paired, beside each level's mean and its interval.

    Parameters
    ----------
    frame
        `operator`, `level` and `value`, and `group` for a second factor, which gets colours. A
        line joins an operator's levels within a group, and passes through the mean where they
        have several points at one.
    means
        `level`, `value`, any `low` and `high`, and `group` if `frame` has it. Levels and groups
        stand in the order of these rows.
    axis, levels
        The upright axis, and the title of the other.
    dot, mean, interval
        What the legend calls these parts.
    fitted
        Whether the means come from a model. They are then hollow.
    """
    frame, sampled = _some_operators(frame.drop_nulls(["level", "value"]))
    parts = (means.with_columns(mean=True), frame.with_columns(mean=False))
    both = pl.concat(
        [
            one.with_columns(
                pl.selectors.by_name("level", "group", require_all=False).cast(pl.String)
            )
            for one in parts
        ],
        how="diagonal_relaxed",
    )
    both, cut = first_of(both, "level", _MOST_LEVELS, "levels")
    both, paint = grouped(_paired_tips(both), looks, symbolStrokeWidth=0)
    both, x = column_axis(both, "level", levels)
    x["scale"] |= {"type": "band", "paddingInner": 0, "paddingOuter": 0}
    series = ["group"] if "group" in both.columns else []
    groups = both["group"].unique(maintain_order=True).to_list() if series else [None]
    lane = col("group").replace_strict(groups, range(len(groups))) if series else pl.lit(0)
    # Each group has a lane. Its people keep their places at its left, and the mean is at its right.
    jitter = (col("operator").rank("dense") * 0.618 % 1 - 0.5) * 0.36
    within = pl.when("mean").then(0.8).otherwise(0.34 + jitter.fill_null(0))
    both = both.with_columns(shift=((lane + within) / len(groups)).round(3))
    reach = 0.12 if series else 0.5  # The margins of a level, which keep its lanes together.
    shift = at("shift") | {"scale": {"domain": [-reach, 1 + reach]}}
    y = position("y", axis, both, "value", "low", "high", padding=10)
    shared: Spec = {"x": x, "xOffset": shift, **paint}

    def some(test: str, mark: Spec, **encoding: Spec) -> Spec:
        return layer(both, mark, **shared | encoding) | {"transform": [{"filter": test}]}

    few = frame.height <= 150
    thread = {"type": "line", "strokeWidth": 1, "opacity": 0.3 if few else 0.12}
    joined = some("!datum.mean", thread, y=at("level_mean"), detail={"field": "operator"})
    middle = {"op": "mean", "field": "value", "as": "level_mean"}
    joined["transform"].append(
        {"joinaggregate": [middle], "groupby": ["operator", "level", *series]}
    )
    disc = {"type": "circle", "size": 34 if few else 14, "opacity": 0.6 if few else 0.4}
    rules, named = references("y", marked)
    paired = both.filter(~col("mean")).select(col("level").n_unique().over("operator", *series) > 1)
    layers = [*rules, *[joined] * paired.to_series().any(), some("!datum.mean", disc, y=y)]
    ink = MUTED if paint else INK
    key = [Entry(dot, "dot", MUTED if paint else BLUE)]
    key.append(Entry(mean, "hollow diamond" if fitted else "diamond", ink))
    if present(both, "low", "high"):
        rule = {"type": "rule", "strokeWidth": 2.5, "color": INK}
        layers.append(some("datum.mean", rule, y=at("low"), y2={"field": "high"}))
        key.append(Entry(interval, "tick", ink))
    diamond = {"type": "point", "shape": "diamond", "size": 130, "opacity": 1, "color": INK}
    diamond |= {"fill": WHITE} if fitted else {"filled": True}
    layers.append(some("datum.mean", diamond, y=at("value")))
    return chart(both, layers, height=height, key=key + named, note=f"{cut} {sampled}".strip())


def _some_operators(frame: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    """The points of as many operators as fit, picked at random, and a note if those are not all."""
    if frame.height <= MOST_POINTS:
        return frame, ""
    names = frame["operator"].unique(maintain_order=True)
    random = np.random.default_rng(0)
    order = names[random.permutation(len(names))].to_frame()
    mixed = frame[random.permutation(frame.height)]
    kept = order.join(mixed, on="operator", nulls_equal=True, maintain_order="left_right")
    return kept.head(MOST_POINTS), f"A random {MOST_POINTS:,} of {frame.height:,} points."


def _paired_tips(both: pl.DataFrame) -> pl.DataFrame:
    decimals, tips = decimals_for(both["value"]), []
    for row in both.iter_rows(named=True):
        value, low, high = (number(row.get(name), decimals) for name in ("value", "low", "high"))
        names = (shortened(str(row[n]), 60) for n in ("operator", "group", "level") if row.get(n))
        told = f"{', '.join(names)}: {value}" + f" ({low} to {high})" * (low != high)
        tips.append(row.get("tip") or told)
    return both.with_columns(tip=pl.Series(tips, dtype=pl.String))


def in_panels(frame: pl.DataFrame, letters: int) -> pl.DataFrame:
    """Prepare a frame for `panels`: cut the names in its column `panel`, and keep their order."""
    names = short_names(frame["panel"].unique(maintain_order=True), letters)
    order = col("panel").replace_strict(list(names), range(len(names)), return_dtype=pl.Int64)
    return frame.with_columns(col("panel").replace(names), order=order)


def panels(spec: Spec, columns: int) -> Spec:
    """Repeat a chart of a fixed width and without a key for each `panel` of its data."""
    inner = {name: spec[name] for name in ("width", "height", "layer")}
    header = {"title": None, "labelLimit": spec["width"] + 6}
    by = {"field": "panel", "type": "nominal", "header": header}
    room = {"name": "room", "value": columns * (spec["width"] + 14) + 30}
    return {name: part for name, part in spec.items() if name not in inner} | {
        "params": [room if one["name"] == "room" else one for one in spec["params"]],
        "facet": by | {"sort": {"field": "order", "op": "min"}},
        "columns": columns,
        "spacing": 12,
        "spec": inner,
    }
