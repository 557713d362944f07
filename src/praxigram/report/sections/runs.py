"""The table of runs."""

from collections.abc import Iterator

from praxigram.report.blocks import Block, Paragraph, Place, Section, Table
from praxigram.report.formatting import cap_note, name_columns, sentences
from praxigram.report.roster import Roster

MOST_RUNS = 1000


def sections(roster: Roster) -> Iterator[Section]:
    """Each run that was measured, up to a limit."""
    if roster.runs.is_empty():
        return
    shown = roster.runs.head(MOST_RUNS)
    columns = [
        *name_columns(shown, "operator", "task", "trial"),
        *roster.profile_columns(shown),
        *roster.measure_columns(shown),
    ]
    # A run's id is seldom what a reader knows it by, unless it has no other name.
    place = len(columns) if shown["operator"].count() else 0
    columns[place:place] = name_columns(shown, "run")
    note = sentences(
        cap_note(shown.height, roster.runs.height, "run", roster.file),
        roster.columns_note,
        roster.sureness_note,
    )
    introduction = "One row for each run that was measured. A dash marks what is not known."
    blocks: tuple[Block, ...] = (
        Paragraph(introduction),
        *roster.key(),
        Table("Runs", columns, note, sortable=True),
    )
    yield Section("runs", "The runs", Place.RUNS, blocks)
