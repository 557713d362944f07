"""What was found, in plain words, and what more data would add."""

from collections.abc import Iterator

from praxigram.analyze import Analysis
from praxigram.profiles import AssignResult, ProfilesResult
from praxigram.profiles.findings import VERDICTS
from praxigram.report.blocks import (
    Banner,
    Block,
    Bullets,
    Details,
    Heading,
    Note,
    Place,
    Section,
    Verdict,
)
from praxigram.report.formatting import shortened
from praxigram.study import Result
from praxigram.wording import counted

_WORDS = "An operator is a person or an agent. A run is one attempt by one operator at a task."


def opening(analysis: Analysis) -> Section:
    """The first section of the report."""
    blocks: list[Block] = []
    if analysis.simulated:
        blocks.append(
            Banner("Simulated data.", "A program made these runs. They describe no real person.")
        )
    leads = analysis.leads
    for result, most in leads:
        if len(leads) > 1:
            blocks.append(Heading(result.heading))
        blocks += _findings(result, most)
    if missing := [
        f"There are no {name}. {shortened(omission.reason, 600)}"
        for omission in analysis.skipped
        for name in omission.items
    ]:
        blocks += [Heading("What could not be done"), Bullets(missing)]
    if analysis.suggestions:
        blocks += [
            Heading("What one more column or table would add"),
            Bullets(analysis.suggestions),
        ]
    if analysis.study.runs["operator"].count():
        blocks.append(Note(_WORDS))
    return Section("findings", "Findings", Place.FINDINGS, blocks)


def _findings(result: Result, most: int) -> Iterator[Block]:
    """A result's findings, folded away after the first few."""
    findings = list(result.findings)
    if isinstance(result, ProfilesResult | AssignResult):
        level = result.model.verdict
        text = "These profiles passed every test when they were found."
        # Placing runs in clear profiles is the one case that opens with no word on the verdict.
        if isinstance(result, ProfilesResult) or level != "clear":
            text, findings = findings[0].removeprefix(VERDICTS[level]).lstrip(), findings[1:]
            most -= 1
        yield Verdict(level, VERDICTS[level], text)
    if shown := findings[:most]:
        yield Bullets(shown)
    if rest := findings[len(shown) :]:
        yield Details(counted(len(rest), "more finding"), [Bullets(rest)])
