"""The chart and the table of runs, which the page's script fills from the store of runs."""

from praxigram.report.blocks import Block, Note, Place, Section, Widget
from praxigram.report.run_store import RunStore


def section(store: RunStore) -> Section:
    """Each run of the study, up to a limit."""
    blocks: list[Block] = [
        Widget("run_plot", {}, "A chart of the runs"),
        Widget("run_table", {}, "The runs"),
    ]
    if store.runs < store.total:
        cut = f"This shows {store.runs:,} of the {store.total:,} runs."
        blocks.append(Note(f"{cut} The tables in the folder have them all."))
    return Section("runs", "All runs", Place.RUNS, blocks)
