"""What was found, in plain words, and what more data would add."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from praxigram.analyze import Analysis
from praxigram.profiles import AssignResult, ProfilesResult
from praxigram.report.blocks import (
    Banner,
    Block,
    Bullets,
    Details,
    Note,
    Place,
    Section,
    Topic,
    Verdict,
)
from praxigram.report.formatting import sentences, shortened
from praxigram.report.sections import glossary
from praxigram.study import Finding, Result
from praxigram.wording import counted

_WORDS = "An operator is a person or an agent. A run is one attempt by one operator at a task."
_VERDICTS = ("profiles.verdict", "profiles.kinds", "assignments.verdict")
_MORE_WORDS = "The section “Terms” explains the technical words."


def opening(analysis: Analysis, homes: Sequence[tuple[Result, str]]) -> Section:
    """The first section of the report.

    `homes` has the id of each result's first section, in the order of the page.
    """
    blocks: list[Block] = []
    if analysis.simulated:
        blocks.append(
            Banner("Simulated data.", "A program made these runs. They describe no real person.")
        )
    places = {id(result): (place, home) for place, (result, home) in enumerate(homes)}
    nowhere = (len(homes), "")
    leads = sorted(analysis.leads, key=lambda lead: places.get(id(lead[0]), nowhere))
    for result, most in leads:
        _, home = places.get(id(result), nowhere)
        blocks.append(Topic(result.heading, list(_findings(result, most)), home))
    if missing := [
        f"There are no {name}. {shortened(omission.reason, 600)}"
        for omission in analysis.skipped
        for name in omission.items
    ]:
        blocks.append(Topic("What could not be done", [Bullets(missing)]))
    if analysis.suggestions:
        more = Bullets(analysis.suggestions)
        blocks.append(Topic("What one more column or table would add", [more]))
    section = Section("findings", "Findings", Place.FINDINGS, blocks)
    words = sentences(
        _WORDS * bool(analysis.study.runs["operator"].count()),
        _MORE_WORDS * any(glossary.sections([section])),
    )
    return replace(section, blocks=[*blocks, Note(words)]) if words else section


def _findings(result: Result, most: int) -> Iterator[Block]:
    """A result's findings, folded away after the first few unless that would hide only one."""
    facts = list(result.facts)
    if isinstance(result, ProfilesResult | AssignResult):
        level = result.model.verdict
        judged = Finding("assignments.verdict", {"verdict": level})
        # Placing runs in clear profiles is the one case that has no finding on the verdict.
        if place := [at for at, fact in enumerate(facts) if fact.code in _VERDICTS]:
            judged, most = facts.pop(place[0]), most - 1
        title = str(Finding("profiles.title", {"verdict": level}))
        yield Verdict(
            level, title, str(replace(judged, values={**judged.values, "untitled": True}))
        )
    findings = list(map(str, facts))
    if shown := findings[:most] if len(findings) > most + 1 else findings:
        yield Bullets(shown)
    if rest := findings[len(shown) :]:
        yield Details(counted(len(rest), "more finding"), [Bullets(rest)])
