"""Gaze: areas of interest, heat maps, scan paths, each run's measures, and the data's quality."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl
from polars import col

from praxigram.analyze import Analysis
from praxigram.gaze import GazeResult
from praxigram.gaze.measures import MEASURES
from praxigram.gaze.result import HeatMap
from praxigram.report.blocks import (
    Block,
    Card,
    Cards,
    Chart,
    Note,
    Picker,
    Place,
    Section,
    Table,
    Terms,
)
from praxigram.report.charts import Axis
from praxigram.report.charts.grids import Shading, heatmap
from praxigram.report.charts.presets.gaze import Outlines, event_timeline, heat_map, scan_path
from praxigram.report.charts.rows import bars
from praxigram.report.charts.theme import HEAT
from praxigram.report.formatting import (
    cap_note,
    name_columns,
    number_column,
    sentences,
    shortened,
    text_column,
)
from praxigram.report.sections.skill.columns import share_column
from praxigram.study import RUN_KEYS
from praxigram.study.result import run_names
from praxigram.wording import counted

_MOST_ROWS = 500
_MOST_AREAS = 12
_MOST_PATHS = 24
_MOST_LOOKS = 60  # On a scan path. More would be a tangle.
_SPACES = {"scene": "In the head camera’s picture", "screen": "On the screen"}


def sections(result: GazeResult, analysis: Analysis) -> Iterator[Section]:
    """Those that the recordings have something for."""
    for name, title, blocks in (
        ("areas-of-interest", "Areas of interest", _areas(result)),
        ("heat-maps", "Where the gaze lay", _heat_maps(result)),
        ("scan-paths", "Scan paths", _scan_paths(result)),
        ("gaze-measures", "Each run’s gaze", _measures(result)),
        ("gaze-quality", "Quality of the gaze data", _quality(result)),
    ):
        if shown := list(blocks):
            yield Section(name, title, Place.RESULTS, shown)


def glance(result: GazeResult, analysis: Analysis) -> Iterator[Chart]:
    """The areas' shares, or else the first heat map."""
    if result.areas.height:
        yield _shares(result.area_summary)
    yield from (_heat_chart(result, heat) for heat in result.heat_maps[:1])


def _shares(summary: pl.DataFrame) -> Chart:
    frame = summary.head(_MOST_AREAS).select(label="aoi", value="share")
    spec = bars(frame, Axis("Share of the gaze seen", zero=True, percent=True))
    return Chart(spec, "Each area’s share of the gaze.")


def _areas(result: GazeResult) -> Iterator[Block]:
    if (summary := result.area_summary).is_empty():
        return
    yield _shares(summary)
    shown, several = summary.head(_MOST_ROWS), result.quality.height > 1
    columns = [
        text_column("Area", shown["aoi"]),
        share_column("Share", shown["share"]),
        number_column("Dwell (s)", shown["dwell"], 2),
        number_column("Visits", shown["visits"], int(several)),
        number_column("First look (s)", shown["first_look"], 2),
        *[number_column("Runs that looked", shown["looked"])] * several,
    ]
    note = sentences(
        "Figures are means over the runs, and the first look is their median." * several,
        "Dwell and visits count only what was seen, so compare runs by their shares.",
        cap_note(shown.height, summary.height, "area", "aoi.csv"),
    )
    yield Table("Time in each area", columns, note, sortable=shown.height > 2)
    names = summary["aoi"].head(_MOST_AREAS).to_list()
    moves = result.transition_summary.filter(col("from").is_in(names), col("to").is_in(names))
    if moves.height > 1:
        frame = moves.sort(col("from").replace_strict(names, range(len(names)))).select(
            label="from", column="to", value="probability", text=col("count").cast(pl.String)
        )
        shading = Shading("Share of the moves from the row’s area", (0, 1), HEAT[:2], format=".0%")
        reached = [name for name in names if name in frame["column"]]
        spec = heatmap(frame, shading, columns=reached, title="To")
        caption = "The number of times that gaze went from the row’s area to the column’s."
        yield Chart(spec, "Moves between areas.", caption)


def _outlines(result: GazeResult, task: str | None, surface: str | None) -> Outlines:
    return [
        (name, shape.outline)
        for name, shapes in result.shapes.items()
        for shape in shapes
        if (not shape.task or task in shape.task) and shape.surface in (None, surface)
    ]


def _heat_chart(result: GazeResult, heat: HeatMap) -> Chart:
    where = " and ".join(shortened(name, 40) for name in (heat.task, heat.surface) if name)
    spec = heat_map(heat, _outlines(result, heat.task, heat.surface))
    return Chart(spec, f"Heat map of the gaze{f' in {where}' if where else ''}.")


def _heat_maps(result: GazeResult) -> Iterator[Block]:
    cards = [
        Card(
            ", ".join(shortened(name, 40) for name in (heat.task, heat.surface) if name)
            or "All gaze",
            ", ".join(filter(None, [_SPACES.get(heat.space), counted(heat.runs, "run")])),
            [_heat_chart(result, heat)],
        )
        for heat in result.heat_maps
    ]
    if cards:
        yield Cards(cards)
        yield Note(
            "Darker places were watched longer, and each run weighs the same. Positions are in the "
            "recording’s own unit, with y downwards."
        )


def _scan_paths(result: GazeResult) -> Iterator[Block]:
    steady = result.events.drop_nulls("x")
    every = steady.select(RUN_KEYS).unique(maintain_order=True)
    if (runs := every.head(_MOST_PATHS)).is_empty():
        return
    events = result.events.join(runs, on=RUN_KEYS, how="semi", nulls_equal=True)
    parts = events.partition_by(RUN_KEYS, as_dict=True)
    panels = [
        (shortened(name, 70), _scan_path(result, key, parts[key].sort("start")))
        for name, key in zip(run_names(runs), runs.rows(), strict=True)
    ]
    yield from [Picker("scan-path", "Run", panels)] if len(panels) > 1 else panels[0][1]
    if cut := cap_note(runs.height, every.height, "run", "gaze_events.csv"):
        yield Note(cut)


def _scan_path(result: GazeResult, key: Sequence[Any], events: pl.DataFrame) -> list[Block]:
    steady = events.drop_nulls("x")
    looks, blocks = steady.head(_MOST_LOOKS), list[Block]()
    if "surface" not in looks.columns:
        looks = looks.with_columns(surface=None)
    for (surface,), own in looks.group_by("surface", maintain_order=True):
        caption = sentences(
            f"On {shortened(surface, 40)}." if surface else "",
            "A larger dot lasted longer.",
            f"These are the first {looks.height} of {steady.height:,}."
            * (len(looks) < len(steady)),
        )
        spec = scan_path(own, _outlines(result, key[-1], surface))
        blocks.append(Chart(spec, "The path from each fixation to the next.", caption))
    early = events.filter(col("start") <= looks["end"][-1]).head(4 * _MOST_LOOKS)
    return [*blocks, Chart(event_timeline(early), "The same eye movements over time.")]


def _measures(result: GazeResult) -> Iterator[Block]:
    general = {measure.name for measure in MEASURES}
    if not (measures := [measure for measure in result.measures if measure.name in general]):
        return
    runs = result.measures.runs.filter(
        pl.any_horizontal(col(m.name).is_not_null() for m in measures)
    )
    shown, blank = runs.head(_MOST_ROWS), result.measures.runs.height - runs.height
    columns = [
        number_column(m.title + f" ({m.unit})" * bool(m.unit), shown[m.name]) for m in measures
    ]
    note = sentences(
        "A dash is a value that the run’s data cannot support."
        * any(shown[measure.name].null_count() for measure in measures),
        f"This leaves out {counted(blank, 'run')} whose data support none of these." * bool(blank),
        cap_note(shown.height, runs.height, "run", "gaze_measures.csv"),
    )
    columns = [*name_columns(shown, *RUN_KEYS), *columns]
    yield Table("Measures of gaze", columns, note, sortable=runs.height > 1)
    yield Terms([(measure.title, measure.meaning) for measure in measures])


def _quality(result: GazeResult) -> Iterator[Block]:
    shown = result.quality.sort("gaze_lost", descending=True, maintain_order=True).head(_MOST_ROWS)
    columns = [
        *name_columns(shown, *RUN_KEYS),
        number_column("Length (s)", shown["length"], 1),
        number_column("Rate (Hz)", shown["rate"], 0),
        share_column("Gaze lost", shown["gaze_lost"]),
        number_column("Longest gap (s)", shown["longest_gap"], 2),
        number_column("Smallest saccade (°)", shown["resolution"], 1),
        number_column("Blinks", shown["blinks"]),
    ]
    note = sentences(
        "Gaze lost is the share of the time without a usable sample. The smallest saccade is the "
        "least that stands out from the noise.",
        "Its degrees are rough where the scale is not known." * ("assumed" in shown["scale"]),
        cap_note(shown.height, result.quality.height, "run", "gaze_quality.csv"),
    )
    yield Table("How well the gaze was recorded", columns, note, sortable=shown.height > 1)
