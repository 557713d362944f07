"""Runs as timelines of their units, and where the gaze rests around each hotspot."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from praxigram.report.blocks import (
    Block,
    Card,
    Cards,
    Chart,
    Details,
    Note,
    Paragraph,
    Picker,
    Place,
    Section,
)
from praxigram.report.charts.gaze_maps import gaze_maps
from praxigram.report.charts.timeline import unit_timeline
from praxigram.report.formatting import cap_note, sentences, shortened
from praxigram.skill.heat import GazeHeat
from praxigram.skill.measured import Measured
from praxigram.study.ordering import natural_order
from praxigram.wording import counted, figure

_MOST_RUNS = 400
_MOST_UNITS = 4000
_MOST_UNITS_OF_A_RUN = 60
_OPEN_MAPS = 6
_STAGES = {"early": "Early", "late": "Late", "all": "All runs"}


def sections(measured: Measured, heat: GazeHeat | None) -> Iterator[Section]:
    """The heat maps, if there is gaze on the surface, and the timelines."""
    if heat is not None:
        yield Section("gaze-heat", "Where the gaze rests", Place.MEASURES, _heat_blocks(heat))
    yield Section("units", "Each run, step by step", Place.RUNS, _timeline_blocks(measured))


def _timeline_blocks(measured: Measured) -> list[Block]:
    units = measured.units.select(
        "run_row", "unit", "step", "begin", "approach", "start", "end", "duration"
    )
    runs = measured.runs.select("run", "operator", "task", "trial").with_row_index("row")
    runs = runs.with_columns(size=units["run_row"].rle().struct.field("len"))
    by_operator = natural_order(runs["operator"]) if runs["operator"].count() else "operator"
    shown = (
        runs.sort(by_operator, "trial", "row")
        .filter(pl.col("size").clip(upper_bound=_MOST_UNITS_OF_A_RUN).cum_sum() <= _MOST_UNITS)
        .head(_MOST_RUNS)
    )
    of_run = units.filter(pl.col("run_row").is_in(shown["row"].to_list())).partition_by(
        "run_row", as_dict=True
    )
    panels = [(_run_label(run), _timeline(of_run[run["row"],])) for run in shown.to_dicts()]
    introduction = sentences(
        "A unit is one step with all that leads up to it: it lasts from the end of one touch to "
        "the end of the next.",
        "The operator first only looks (gazing), then moves the hand to the place (approach), "
        "then works there (operating)."
        if units["approach"].count()
        else "Without a hand track, looking and reaching count as one period, before the touch.",
    )
    blocks: list[Block] = [Paragraph(introduction), Picker("timeline", "Run", panels)]
    if note := cap_note(shown.height, runs.height, "run", "units.csv"):
        blocks.append(Note(note))
    return blocks


def _run_label(run: dict[str, Any]) -> str:
    trial = None if run["trial"] is None else f"trial {run['trial']:g}"
    about = ", ".join(shortened(part, 24) for part in (run["operator"], run["task"], trial) if part)
    name = shortened(run["run"], 24)
    return f"{about} ({name})" if about else name


def _timeline(units: pl.DataFrame) -> list[Block]:
    shown = units.head(_MOST_UNITS_OF_A_RUN)
    spec = unit_timeline(shown)
    if not spec["data"]["values"]:
        return [Note("This run has too few times to draw.")]
    caption = cap_note(shown.height, units.height, "unit", "units.csv")
    return [Chart(spec, "The periods of each unit of the run, in time order.", caption, large=True)]


def _heat_blocks(heat: GazeHeat) -> list[Block]:
    maps = heat.maps.with_row_index("map").partition_by("task", "step", maintain_order=True)
    cards = [_heat_card(heat, rows) for rows in maps]
    if heat.maps["stage"][0] == "all":
        stages = "There are no early and late trials to compare."
    elif heat.same_task:
        stages = "Early and late are the first and second half of each operator's trials of a task."
    else:
        stages = (
            "Early and late are the first and second half of each operator's trials. These are "
            "different tasks, so a difference need not come from practice."
        )
    introduction = sentences(
        "A hotspot is the place that a step touches. Each map shows where people looked while "
        "they worked there: the cross is the hotspot, and darker cells held more of the gaze.",
        stages,
    )
    blocks: list[Block] = [Paragraph(introduction), Cards(cards[:_OPEN_MAPS])]
    if rest := cards[_OPEN_MAPS:]:
        blocks.append(Details(counted(len(rest), "more hotspot"), [Cards(rest)]))
    note = sentences(
        f"A map is {figure(2 * heat.reach)} wide, in the steps' unit of length, with x to the "
        "right and y downwards. Maps side by side share a colour scale.",
        f"Of {counted(heat.hotspots, 'hotspot')}, the {len(cards) - 1} with most gaze are drawn."
        if heat.hotspots > len(cards) - 1
        else "",
    )
    return [*blocks, Note(note)]


def _heat_card(heat: GazeHeat, rows: pl.DataFrame) -> Card:
    task, step = rows["task"][0], rows["step"][0]
    maps = [
        (f"{_STAGES[stage]}, {counted(units, 'touch', 'touches')}", heat.shares[number])
        for number, stage, units in rows.select("map", "stage", "units").iter_rows()
    ]
    title = "All hotspots together" if step is None else shortened(step, 40)
    chart = Chart(gaze_maps(maps), f"Heat maps of the gaze: {title}.")
    return Card(title, "every task" if step is None else shortened(task or "", 40), [chart])
