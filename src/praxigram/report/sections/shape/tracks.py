"""A group's tracks with a time slider, its measures over time, and who leads it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from praxigram.report.blocks import (
    Block,
    Bullets,
    Column,
    Details,
    Note,
    Paragraph,
    Place,
    Section,
    Table,
    Terms,
    Widget,
)
from praxigram.report.formatting import (
    cap_note,
    decimals_for,
    number_column,
    p_column,
    sentences,
    shortened,
    text_column,
)
from praxigram.shapes import GroupResult, ShapeResult
from praxigram.shapes.collective import GroupMotion
from praxigram.shapes.collective.replay import Replay
from praxigram.study import Measure

_MOST_ROWS = 500
# Places are stored as whole numbers up to this, which is finer than a pixel of a close view.
_GRID = 20_000
_SHARES = ("polarisation", "rotation")


def sections(result: ShapeResult | GroupResult) -> Iterator[Section]:
    """The sections on a tracked group, if that is what was modelled."""
    if (group := result.group) is not None:
        yield Section("tracks", "How the group moves", Place.RESULTS, list(_tracks(group)))
        yield Section("leaders", "Who leads", Place.RESULTS, list(_leaders(group)))


def _title(measure: Measure) -> str:
    return measure.title + f" ({measure.unit})" * bool(measure.unit)


def _decimals(measure: Measure, group: GroupMotion) -> int:
    """By size alone, since runs that differ only by rounding error need not be told apart."""
    largest = group.by_run[measure.name].top_k(1).round(9)
    return 2 if measure.name in _SHARES else decimals_for(largest)


def _tracks(group: GroupMotion) -> Iterator[Block]:
    frames, replays = group.frames, group.replays
    yield Paragraph(
        "Move the slider, or press Play, to see where everyone was and how the measures changed. "
        "The grey line is the whole path of the group."
    )
    measures = [
        {
            "name": one.name,
            "title": _title(one),
            "share": one.name in _SHARES,
            "decimals": _decimals(one, group),
        }
        for one in group.described
    ]
    data = {
        "runs": [_packed(replay) for replay in replays],
        "measures": measures,
        "timeUnit": frames.time_unit,
        "lengthUnit": frames.length_unit or "",
    }
    yield Widget(
        "tracks", data, "The tracks at a moment that you choose, and the measures over time"
    )
    yield Note(
        sentences(
            "Each blue dot is a member, and its tail shows where it has just been.",
            "The driver is orange." * (frames.driver is not None),
            "A member that leads in this run is green." * bool(group.individuals["leads"].any()),
            "Long runs are thinned, and the lines then show means over the frames between.",
            f"{len(replays)} of the {frames.runs.height:,} runs are shown."
            * (len(replays) < frames.runs.height),
            "Only the individuals seen longest are drawn."
            * any(len(one.ids) < one.individuals for one in replays),
            "group_motion.csv has every frame.",
        )
    )
    runs = group.by_run.head(_MOST_ROWS)
    yield Table(
        "The means of each run",
        [text_column("Run", runs["run"])]
        + [
            number_column(_title(one), runs[one.name], _decimals(one, group))
            for one in group.described
        ],
        cap_note(runs.height, group.by_run.height, "run", "group_runs.csv"),
        sortable=runs.height > 1,
        page=10,
    )
    meanings = [(one.title, one.meaning[0].lower() + one.meaning[1:]) for one in group.described]
    yield Details("What the measures mean", [Terms(meanings)])


def _packed(replay: Replay) -> dict[str, Any]:
    """Each coordinate is a whole number of `cell` from the corner, and -1 is out of view."""
    places = replay.places - np.nanmin(replay.places, axis=(0, 1))
    cell = float(np.nanmax(places)) / _GRID or 1.0
    grid = np.nan_to_num(places / cell, nan=-1).round().astype(int)
    rounded = pl.exclude("time", "stretch").round_sig_figs(3)
    return {
        "name": shortened(replay.run, 60),
        "ids": [shortened(name, 40) for name in replay.ids],
        "drivers": replay.drivers,
        "leads": replay.leads,
        "cell": cell,
        "places": grid.reshape(len(grid), -1).tolist(),
        "series": replay.measures.with_columns(rounded, pl.col("time").round(4)).to_dict(
            as_series=False
        ),
    }


def _leaders(group: GroupMotion) -> Iterator[Block]:
    yield Paragraph(
        "An individual leads if the others take up its heading a little later. The delay is the "
        "time by which they match it best, and is negative for one that follows. The correlation "
        "says how well they then match, where 1 is exactly."
    )
    yield Bullets([str(group.facts[-1])])
    several = group.frames.runs.height > 1
    if group.leaders.height:
        rows = _ranked(group.leaders)
        yield Table(
            "Across the runs",
            [*_names(rows), number_column("Runs", rows["runs"], 0), *_lead_columns(rows, group)],
            sentences(
                "The delay and the correlation are medians. One id is taken to be one individual.",
                cap_note(rows.height, group.leaders.height, "individual", "leaders.csv"),
            ),
            sortable=True,
            page=15,
        )
    rows = _ranked(group.individuals)
    own = [one for one in group.described if one.name in rows.columns]
    yield Table(
        "Each individual" + " in each run" * several,
        [
            *[text_column("Run", rows["run"])] * several,
            *_names(rows),
            *_lead_columns(rows, group),
            *(number_column(_title(one), rows[one.name], _decimals(one, group)) for one in own),
        ],
        sentences(
            "Turning first is not proof of being followed: all may answer one cue, some sooner "
            "than others. A logger whose clock is behind also seems to lead.",
            cap_note(rows.height, group.individuals.height, "row", "individuals.csv"),
        ),
        sortable=True,
        page=10,
    )


def _ranked(table: pl.DataFrame) -> pl.DataFrame:
    order = table.sort("leads", "asymmetry", descending=True, nulls_last=True, maintain_order=True)
    return order.head(_MOST_ROWS)


def _names(rows: pl.DataFrame) -> list[Column]:
    roles = [text_column("Role", rows["role"])] * (rows["role"].n_unique() > 1)
    return [text_column("Individual", rows["id"]), *roles]


def _lead_columns(rows: pl.DataFrame, group: GroupMotion) -> list[Column]:
    unit = "s" if group.frames.time_unit == "s" else "frames"
    return [
        Column("Leads", ["Yes" * leads for leads in rows["leads"]]),
        number_column(f"Delay ({unit})", rows["delay"].round(3)),
        number_column("Correlation", rows["correlation"], 2),
        p_column("Adjusted p", rows["p_adjusted"]),
    ]
