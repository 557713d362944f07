"""How the hands move in each run, and how much of each recording is usable."""

from collections.abc import Iterator, Sequence

import polars as pl

from praxigram.report.blocks import Block, Details, Paragraph, Place, Section, Table
from praxigram.report.formatting import cap_note, number_column, sentences, text_column
from praxigram.report.sections.skill.columns import (
    known_columns,
    quality_table,
    said,
    share_column,
)
from praxigram.skill.measured import Measured
from praxigram.study import RUN_KEYS, Finding

_MOST_ROWS, _MOST_OPEN = 500, 12
_MEANINGS = {
    "path": "Path, speed and tremor are in the recording’s own unit of length.",
    "idle_share": "Idle is the share of the time that the hand is at rest.",
    "sparc": "Smoothness is the spectral arc length of the speed: nearer 0 is smoother.",
    "tremor": "Tremor is the size of the movement at 4 to 12 Hz.",
    "coordination": "Coordination is 1 if the hands speed up together, and below 0 if in turn.",
}


def sections(measured: Measured, facts: Sequence[Finding]) -> Iterator[Section]:
    """Each operator's hands, and each run's."""
    motion = measured.motion
    if not motion.height or not motion["path"].count():
        return
    blocks: list[Block] = [Paragraph(text) for text in [said(facts, "skill.motion")] if text]
    keys = [key for key in ("operator", "task") if motion[key].n_unique() > 1]
    means = motion.group_by(*keys, "hand").agg(pl.col(pl.Float64).sort().mean()).sort(*keys, "hand")
    every = _table("Each hand in each run", motion, RUN_KEYS)
    if "operator" in keys and means.height < motion.height:
        blocks.append(_opened(_table("Each operator’s mean over their runs", means, keys)))
        blocks.append(Details("Every run’s hands", [every]))
    else:
        blocks.append(_opened(every))
    place = Place.MEASURES if measured.units.height else Place.RESULTS
    yield Section("skill-motion", "How the hands move", place, blocks)


def _opened(table: Table) -> Block:
    return table if len(table.rows) <= 2 * _MOST_OPEN else Details(table.title, [table])


def _table(title: str, motion: pl.DataFrame, keys: Sequence[str]) -> Table:
    shown = motion.head(_MOST_ROWS)
    columns = {
        "path": number_column("Path", shown["path"]),
        "speed": number_column("Speed", shown["speed"]),
        "idle_share": share_column("Idle", shown["idle_share"]),
        "sparc": number_column("Smoothness", shown["sparc"], 2),
        "tremor": number_column("Tremor", shown["tremor"]),
        "coordination": number_column("Coordination", shown["coordination"], 2),
    }
    known = [name for name in columns if shown[name].count()]
    note = sentences(
        *(_MEANINGS.get(name, "") for name in known),
        cap_note(shown.height, motion.height, "row", "motion.csv"),
    )
    names = [*known_columns(shown, *keys), text_column("Hand", shown["hand"])]
    return Table(title, [*names, *map(columns.__getitem__, known)], note, sortable=True)


def quality_sections(measured: Measured, facts: Sequence[Finding]) -> Iterator[Section]:
    """What was lost in each run, the worst first, and what is withheld for it."""
    quality = measured.quality
    if not quality.height or not quality["rate"].count():
        return
    lost = pl.max_horizontal("gaze_lost", "hand_lost")
    worst = quality.sort(lost, descending=True, nulls_last=True, maintain_order=True)
    words = sentences(
        "Each run is judged from its first step to its last." * bool(measured.units.height),
        said(facts, "skill.much_lost", "skill.off_surface", "skill.withheld"),
    )
    blocks: list[Block] = [Paragraph(words)] if words else []
    blocks.append(_opened(quality_table(worst, "quality.csv")))
    yield Section("skill-quality", "How good the recordings are", Place.METHOD, blocks)
