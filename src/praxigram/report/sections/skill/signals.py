"""Recordings without steps: how good they are, what they show, and how to mark steps in them."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from praxigram.analyze import Analysis
from praxigram.report.blocks import (
    Block,
    Card,
    Cards,
    Chart,
    Heading,
    Note,
    Paragraph,
    Picker,
    Place,
    Section,
    Table,
)
from praxigram.report.charts.presets.skill import trace_plot
from praxigram.report.formatting import cap_note, sentences, shortened
from praxigram.report.sections.skill.columns import (
    MOVEMENT_NOTE,
    known_columns,
    movement_columns,
    quality_table,
)
from praxigram.skill import SignalsResult
from praxigram.skill.features.recordings import MOST_TRACED
from praxigram.study import RUN_KEYS
from praxigram.study.result import run_names

_MOST_ROWS = 500
_PLACES = ("Across (x)", "Up and down (y)")
_CHANNELS = {
    "gaze": ("Where the gaze is", _PLACES),
    "hand": ("Where the hand is", _PLACES),
    "left": ("Where the left hand is", _PLACES),
    "right": ("Where the right hand is", _PLACES),
    "head": ("How fast the head turns", ("Left and right", "Up and down")),
}
_SPACES = {
    "scene": "in the scene camera’s picture",
    "screen": "on the screen",
    "surface": "on the surface",
}


def sections(result: SignalsResult, analysis: Analysis) -> Iterator[Section]:
    """Each recording's quality and movement, and its course over time."""
    yield Section("recordings", "The recordings", Place.RESULTS, list(_tables(result.runs)))
    yield Section("marking-steps", "Marking the steps", Place.RESULTS, list(_marking(result)))


def _tables(runs: pl.DataFrame) -> Iterator[Block]:
    shown, several = runs.head(_MOST_ROWS), runs.height > 1
    names = known_columns(shown, *RUN_KEYS)
    cut = cap_note(shown.height, runs.height, "run", "recordings.csv")
    yield quality_table(runs, "recordings.csv")
    if movement := movement_columns(shown):
        note = sentences(
            MOVEMENT_NOTE, "Compare only runs recorded in the same way." * several, cut
        )
        yield Table("Movement over the whole run", [*names, *movement], note, sortable=several)


def _marking(result: SignalsResult) -> Iterator[Block]:
    yield Paragraph(
        "Steps show where the time goes, and which are hard. "
        "To mark them, open steps_template.csv and give each "
        "one a row: its run, a name, and its start and end in seconds. Save it as steps.csv "
        "beside the recordings, and run the same command again."
    )
    runs = result.runs.head(MOST_TRACED)
    panels = [
        (shortened(name, 70), _course(run, result.traces.filter(row=row)))
        for row, (name, run) in enumerate(zip(run_names(runs), runs.to_dicts(), strict=True))
    ]
    yield Heading("Over time")
    yield from [Picker("recording", "Run", panels)] if len(panels) > 1 else panels[0][1]
    if runs.height < result.runs.height:
        yield Note(f"The first {runs.height} runs are drawn; recordings.csv has the times of all.")


def _course(run: dict[str, Any], traces: pl.DataFrame) -> list[Block]:
    cards = []
    for channel, (title, titles) in _CHANNELS.items():
        trace = traces.filter(channel=channel)
        if trace["x"].count() > 1:
            spec = trace_plot(trace, start=run["start"], end=run["end"], titles=titles)
            where = _SPACES.get(run["gaze_space"], "") if channel == "gaze" else ""
            cards.append(Card(title, where.capitalize(), [Chart(spec, f"{title}, over time.")]))
    clock = Paragraph(
        f"This run’s clock goes from {run['start']:z,.1f} to {run['end']:z,.1f} s. Give its steps "
        "on that clock."
    )
    if not cards:
        return [clock, Note("It has too few usable samples to draw.")]
    return [clock, Cards(cards), Note("Nothing usable was recorded in the shaded stretches.")]
