"""What a result found, in plain words, at the head of its view."""

from collections.abc import Iterator
from dataclasses import replace

from praxigram.analyze import kinds
from praxigram.report.blocks import Block, Bullets, Details, Verdict
from praxigram.study import Finding, Priority, Result
from praxigram.wording import counted

_VERDICTS = ("profiles.verdict", "profiles.kinds", "assignments.verdict")
_FEWEST_SHOWN, _MOST_SHOWN = 2, 4


def opening(result: Result) -> Iterator[Block]:
    """A result's answers, with its other findings folded away unless that would hide only one."""
    facts = list(result.facts)
    if kinds.PLACED.holds(result):
        level = result.model.verdict
        judged = Finding("assignments.verdict", {"verdict": level})
        # Placing runs in clear profiles is the one case that has no finding on the verdict.
        if place := [at for at, fact in enumerate(facts) if fact.code in _VERDICTS]:
            judged = facts.pop(place[0])
        title = str(Finding("profiles.title", {"verdict": level}))
        yield Verdict(
            level, title, str(replace(judged, values={**judged.values, "untitled": True}))
        )
    answers = sum(fact.priority <= Priority.ANSWER for fact in facts)
    most, findings = min(max(answers, _FEWEST_SHOWN), _MOST_SHOWN), list(map(str, facts))
    if shown := findings[:most] if len(findings) > most + 1 else findings:
        yield Bullets(shown)
    if rest := findings[len(shown) :]:
        yield Details(counted(len(rest), "more finding"), [Bullets(rest)])
