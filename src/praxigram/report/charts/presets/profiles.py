"""Charts of profiles: the map of the runs, the paths through them, and the evidence for them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Floats
from praxigram.report.blocks import Badge, Spec
from praxigram.report.charts.base import Axis, Reference
from praxigram.report.charts.grids import Shading, heatmap, stacks
from praxigram.report.charts.plots import overlay, points
from praxigram.report.charts.rows import bars
from praxigram.report.charts.theme import DIVERGING, INK, WHITE, Look, look_at
from praxigram.report.formatting import number, shortened

_MARGIN = 0.35
"""How far the frame may reach beyond the bulk of the profiles, as a share of their extent."""
_FEWEST_TO_FRAME = 3
_CROSS = "M-1,-.7L-.7,-1 0,-.3 .7,-1 1,-.7 .3,0 1,.7 .7,1 0,.3-.7,1-1,.7-.3,0Z"


@dataclass(frozen=True)
class Dots:
    """The runs of one profile, or the strays: places (n, 2), firmness (n,) and n tooltips.

    `ids` has their run, operator and task.
    """

    badge: Badge
    places: Floats
    firmness: Floats
    tooltips: Sequence[str]
    strays: bool = False
    ids: pl.DataFrame | None = None


@dataclass(frozen=True)
class Frame:
    """The corners of the part of the plane that must be shown."""

    low: Floats
    high: Floats

    def outside(self, places: Floats) -> int:
        """How many places lie beyond it."""
        return int(((places < self.low) | (places > self.high)).any(axis=1).sum())


def frame_of(groups: Sequence[Dots]) -> Frame:
    """Hold every run, except those so far from all profiles that they would squash the rest."""
    every = np.vstack([group.places for group in groups])
    solid = [g.places for g in groups if not g.strays and len(g.places) >= _FEWEST_TO_FRAME]
    bulk = np.vstack(
        [np.quantile(places, [0.05, 0.95], axis=0, method="nearest") for places in solid or [every]]
    )
    margin = _MARGIN * np.ptp(bulk, axis=0).max()
    return Frame(
        np.maximum(every.min(axis=0), bulk.min(axis=0) - margin),
        np.minimum(every.max(axis=0), bulk.max(axis=0) + margin),
    )


def run_map(groups: Sequence[Dots], frame: Frame, *, across: str, up: str) -> Spec:
    """Draw both axes to one scale. A run that does not fit is drawn at the map's edge."""
    runs = pl.concat(
        pl.DataFrame(group.places, ["x", "y"], orient="row")
        .with_columns(
            group=pl.lit(_named(group.badge)),
            strength=1.0 if group.strays else pl.Series(group.firmness).round(2).fill_nan(1),
            tip=pl.Series(list(group.tooltips)),
        )
        .hstack(group.ids.get_columns() if group.ids is not None else [])
        for group in groups
    )
    looks = {
        _named(group.badge): Look(INK, shape=_CROSS)
        if group.strays
        else Look(group.badge.colour, shape=look_at(place).shape)
        for place, group in enumerate(groups)
    }
    solid = [group for group in groups if not group.strays]
    centres = pl.DataFrame(
        [
            (*np.median(group.places, axis=0).tolist(), group.badge.mark)
            for group in solid
            if len(group.places) >= _FEWEST_TO_FRAME
        ],
        ["x", "y", "text"],
        orient="row",
    )
    # Of two numbers that would lie on each other, the legend must do for the second.
    near = 0.05 * float((frame.high - frame.low).max())
    places = centres.select("x", "y").to_numpy().astype(float)
    clear = [all(np.hypot(*(places[:at] - place).T) > near) for at, place in enumerate(places)]
    centres = centres.filter(pl.Series(clear, dtype=pl.Boolean))
    numbers = [
        overlay(centres, "point", size=230, opacity=0.9, fill=WHITE, stroke=INK, strokeWidth=1),
        overlay(centres, "text", fontSize=11, fontWeight="bold", dy=1),
    ]
    x, y = (
        Axis(title, (float(low), float(high)), numbered=False)
        for title, low, high in zip((across, up), frame.low, frame.high, strict=True)
    )
    runs = runs if len(groups) > 1 else runs.drop("group")
    return points(runs, x, y, looks=looks, equal=True, over=numbers * (len(solid) > 1), height=320)


def bars_to_mark(
    figures: Sequence[tuple[Badge, float]],
    *,
    axis: str,
    noun: str,
    mark: Reference,
    most: float,
    decimals: int,
) -> Spec:
    """A bar from 0 for each badge, cut off at `most`, and a dashed line at `mark`."""
    frame = pl.DataFrame(
        {
            "label": f"{noun.capitalize()} {badge.mark}",
            "value": float(min(value, most)),
            "colour": badge.colour,
            "note": number(value, decimals),
            "tip": number(value, decimals),
        }
        for badge, value in figures
    )
    return bars(frame, Axis(axis, (0, most)), marked=[mark])


def badge_grid(
    rows: Mapping[str, Sequence[tuple[int, Badge, str]]], columns: Sequence[str], *, axis: str
) -> Spec:
    """A row for each operator, with each of its runs' column number, badge and id."""
    frame = pl.DataFrame(
        {"label": name, "operator": name, "run": run, "column": columns[column], **_painted(badge)}
        | {"tip": f"{shortened(name, 60)}, {columns[column]}: {badge.text}"}
        for name, cells in rows.items()
        for column, badge, run in cells
    )
    looks = _looks(badge for cells in rows.values() for _, badge, _ in cells)
    return heatmap(frame, columns=columns, title=axis.capitalize(), looks=looks)


def stacked_shares(
    counts: Sequence[Sequence[tuple[Badge, int]]], columns: Sequence[str], *, axis: str
) -> Spec:
    """For each column a bar of full height, split by its counts."""
    frame = pl.DataFrame(
        {"column": column, "value": count / total, **_painted(badge)}
        | {"tip": f"{badge.text}: {count:,} of {total:,} runs"}
        for column, stack in zip(columns, counts, strict=True)
        for total in [sum(count for _, count in stack)]
        for badge, count in reversed(stack)
    )
    looks = _looks(badge for stack in counts for badge, _ in stack)
    shares = Axis("Share of runs", (0, 1), percent=True)
    return stacks(frame, shares, title=axis.capitalize(), looks=looks)


def share_grid(rows: Mapping[str, Sequence[int]], badges: Sequence[Badge], noun: str) -> Spec:
    """Counts, with a column for each badge, each shaded by its share of the column."""
    totals = [sum(column) for column in zip(*rows.values(), strict=True)]
    frame = pl.DataFrame(
        {
            "label": name,
            "column": badge.mark,
            "value": count / max(total, 1),
            "text": f"{count:,}" if count < 10_000 else f"{count // 1000}k",
            "tip": f"{count:,} of {total:,} runs",
        }
        for name, row in rows.items()
        for count, total, badge in zip(row, totals, badges, strict=True)
    )
    stops = (0, max(frame["value"]) or 1)
    shading = Shading(f"Share of the {noun}’s runs", stops, DIVERGING[1:], format=".0%")
    return heatmap(frame, shading, title=noun.capitalize())


def _named(badge: Badge) -> str:
    return f"{badge.mark}. {badge.text}" if badge.mark.isdigit() else badge.text


def _painted(badge: Badge) -> dict[str, str]:
    return {"group": _named(badge), "text": badge.mark, "ink": badge.ink}


def _looks(badges: Iterable[Badge]) -> dict[str, Look]:
    ordered = sorted(set(badges), key=lambda one: (not one.mark.isdigit(), one.mark.zfill(4)))
    return {_named(badge): Look(badge.colour) for badge in ordered}
