"""What was found, in plain words."""

from collections.abc import Iterator

from praxigram.analyze import Analysis
from praxigram.profiles import AssignResult, ProfilesResult
from praxigram.profiles.findings import VERDICTS
from praxigram.report.blocks import Banner, Block, Bullets, Note, Place, Section, Verdict
from praxigram.report.formatting import shortened
from praxigram.shapes import ShapeResult
from praxigram.study import Result

_WORDS = "An operator is a person or an agent. A run is one attempt by one operator at a task."


def sections(analysis: Analysis) -> Iterator[Section]:
    """The opening of the report."""
    blocks: list[Block] = []
    asides = [result for result in analysis.results if is_aside(result, analysis)]
    findings = [f for f in analysis.findings if not any(f in aside.findings for aside in asides)]
    for result in analysis.results:
        if isinstance(result, ProfilesResult | AssignResult):
            level = result.model.verdict
            text = "These profiles passed every test when they were found."
            # Placing runs in clear profiles is the one case that opens with no word on the verdict.
            if isinstance(result, ProfilesResult) or level != "clear":
                findings.remove(result.findings[0])
                text = result.findings[0].removeprefix(VERDICTS[level]).lstrip()
            blocks.append(Verdict(level, VERDICTS[level], text))
    if analysis.simulated:
        blocks.append(
            Banner("Simulated data.", "A program made these runs. They describe no real person.")
        )
    missing = [
        f"There are no {name}. {shortened(omission.reason, 600)}"
        for omission in analysis.skipped
        for name in omission.items
    ]
    blocks.append(Bullets([*findings, *missing]))
    if analysis.study.runs["operator"].count():
        blocks.append(Note(_WORDS))
    yield Section("findings", "Findings", Place.FINDINGS, blocks)
    for aside in asides:
        title = "The shape of the fleet or group"
        yield Section("shape-findings", title, Place.ASIDE, [Bullets(aside.findings)])


def is_aside(result: Result, analysis: Analysis) -> bool:
    """Whether a result stands at the back, as the shape of a fleet does beside its operators."""
    return isinstance(result, ShapeResult) and len(analysis.results) > 1
