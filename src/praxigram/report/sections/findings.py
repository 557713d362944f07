"""What was found, in plain words."""

from collections.abc import Iterator

from praxigram.analyze import Analysis
from praxigram.report.blocks import Banner, Block, Bullets, Note, Place, Section
from praxigram.report.formatting import shortened


def sections(analysis: Analysis) -> Iterator[Section]:
    """The opening of the report."""
    blocks: list[Block] = []
    if analysis.simulated:
        blocks.append(
            Banner("Simulated data.", "A program made these runs. They describe no real person.")
        )
    missing = [
        f"There are no {name}. {shortened(omission.reason, 600)}"
        for omission in analysis.skipped
        for name in omission.items
    ]
    blocks += [
        Bullets([*analysis.findings, *missing]),
        Note(
            "An operator is a person or an agent. A run is one attempt by one operator at a task."
        ),
    ]
    yield Section("findings", "Findings", Place.FINDINGS, blocks)
