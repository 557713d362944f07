"""Runs as timelines of their units, and where the gaze rests around each hotspot."""

from collections.abc import Iterable, Iterator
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
    Table,
)
from praxigram.report.charts.presets.skill import gaze_maps, unit_timeline
from praxigram.report.formatting import cap_note, number_column, sentences, shortened
from praxigram.report.sections.skill.columns import (
    MOVEMENT_NOTE,
    known_columns,
    movement_columns,
    said,
)
from praxigram.skill.heat import GazeHeat
from praxigram.skill.measured import Measured
from praxigram.study import RUN_KEYS, Finding
from praxigram.study.ordering import natural_order
from praxigram.wording import counted, figure

_MOST_LISTED = 200
_MOST_RUNS = 400
_MOST_UNITS = 4000
_MOST_UNITS_OF_A_RUN = 60
_OPEN_MAPS = 6
_STAGES = {"early": "Early, ", "late": "Late, ", "all": ""}
_FEWEST_TOUCHES = 5


def sections(measured: Measured, heat: GazeHeat | None) -> Iterator[Section]:
    """The heat maps, if there is gaze on the surface, and the timelines."""
    if heat is not None:
        yield Section("gaze-heat", "Where the gaze rests", Place.MEASURES, _heat_blocks(heat))
    yield Section("units", "Each run, step by step", Place.RUNS, _timeline_blocks(measured))


def measured_section(measured: Measured, facts: Iterable[Finding]) -> Section:
    """The steps with their plainest figures, for a study in which no run has a score."""
    shown = measured.units.head(_MOST_LISTED)
    several = measured.runs.height > 1
    movement = movement_columns(shown, "_operating")
    columns = [
        *known_columns(shown, *(RUN_KEYS if several else ()), "step"),
        *(
            number_column(f"{n.title()} (s)", shown[n], 1)
            for n in ("start", "end")
            if shown[n].count()
        ),
        *movement,
    ]
    note = sentences(
        f"Movement is measured from start to end. {MOVEMENT_NOTE}" * bool(movement),
        cap_note(shown.height, measured.units.height, "step", "units.csv"),
    )
    blocks: list[Block] = [
        Paragraph(said(facts, "skill.measured", "skill.fastest_movement")),
        Table("The steps", columns, note, sortable=True),
    ]
    return Section("skill-measured", "What was measured", Place.RESULTS, blocks)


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
        "the end of the next. A touch is the step itself, from its start to its end.",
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
    pooled, *own = maps
    drawn = [pooled, *(rows for rows in own if rows["units"].sum() >= _FEWEST_TOUCHES)]
    cards = [_heat_card(heat, rows) for rows in drawn]
    if heat.maps["stage"][0] == "all":
        stages = "There are no early and late trials to compare."
    elif heat.same_task:
        stages = "Early and late are the first and second half of each operator’s trials of a task."
    else:
        stages = (
            "Early and late are the first and second half of each operator’s trials. These are "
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
        f"A map is {figure(2 * heat.reach)} wide, in the steps’ unit of length, with x to the "
        "right and y downwards. Maps side by side share a colour scale.",
        f"A map needs {_FEWEST_TOUCHES} touches, so early and late are joined where one has fewer."
        if heat.maps["stage"][0] != "all"
        else f"A hotspot’s own map needs {_FEWEST_TOUCHES} touches.",
        f"Of {counted(heat.hotspots, 'hotspot')}, the {len(cards) - 1} with most gaze are drawn."
        if heat.hotspots > len(cards) - 1 > 0
        else "",
    )
    return [*blocks, Note(note)]


def _heat_card(heat: GazeHeat, rows: pl.DataFrame) -> Card:
    task, step = rows["task"][0], rows["step"][0]
    found = [(_STAGES[s], n, heat.shares[m]) for m, s, n in rows["map", "stage", "units"].rows()]
    if len(found) < 2 or any(units < _FEWEST_TOUCHES for _, units, _ in found):
        found = [("", rows["units"].sum(), heat.joined(rows["map"]))]
    maps = [(stage + counted(units, "touch", "touches"), shares) for stage, units, shares in found]
    title = "All hotspots together" if step is None else shortened(step, 40)
    chart = Chart(gaze_maps(maps), f"Heat maps of the gaze: {title}.")
    return Card(title, "every task" if step is None else shortened(task or "", 40), [chart])
