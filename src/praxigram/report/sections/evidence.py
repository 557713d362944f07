"""How far the profiles can be trusted."""

import math
from collections.abc import Iterator

from praxigram.numerics.mixture.search import DECISIVE
from praxigram.profiles import ProfilesResult
from praxigram.profiles.evidence import CLEAR_GAP, RESAMPLES, STABLE, Evidence
from praxigram.report.blocks import (
    Badge,
    Block,
    Card,
    Cards,
    Chart,
    Column,
    Note,
    Paragraph,
    Place,
    Section,
    Table,
)
from praxigram.report.charts.base import Reference
from praxigram.report.charts.presets.profiles import bars_to_mark
from praxigram.report.charts.theme import profile_badge
from praxigram.report.formatting import floored, number
from praxigram.report.sections import run_map
from praxigram.wording import listed

_RIVALS = (
    "Bell-shaped, or with long tails",
    "Driven by skewed causes",
    "Of any shape with one peak",
)
_LONGEST_BAR = 5 * CLEAR_GAP


def sections(result: ProfilesResult) -> Iterator[Section]:
    """The three tests behind the verdict, and the map of the runs."""
    evidence = result.evidence
    if result.profiles.height == 1:
        cards = Cards([_against_one_group(evidence, "")])
        yield Section("evidence", "Why there are no profiles", Place.METHOD, [cards])
        return
    badges = [profile_badge(profile) for profile in result.profiles["profile"]]
    blocks: list[Block] = [
        Paragraph(
            "Any set of runs can be divided into groups, so the groups are put to three tests. If "
            "they fail the first, there are no distinct profiles. If they pass all three they "
            "are clear, and otherwise weak."
        ),
        Cards(
            [
                _against_one_group(evidence, "1. "),
                _stability(evidence, badges, result.noun),
                _separation(evidence, badges, result.noun),
            ]
        ),
        *run_map.blocks(result),
    ]
    yield Section("evidence", f"How far to trust the {result.noun}s", Place.METHOD, blocks)


def rounded(value: float, decimals: int, *, mark: float) -> float:
    """Round, but never up to a `mark` that the value falls short of.

    >>> rounded(0.9388, 2, mark=0.75), rounded(0.7499, 2, mark=0.75)
    (0.94, 0.74)
    """
    nearest = round(float(value), decimals)
    return floored(value, decimals) if value < mark <= nearest else nearest


def _against_one_group(evidence: Evidence, prefix: str) -> Card:
    title, answer = f"{prefix}Better than one group?", "No" if evidence.verdict == "none" else "Yes"
    if evidence.margins is None:
        return Card(title, answer, [Paragraph("No two groups have 3 runs or more.")])
    leads = {
        rival: number(rounded(margin, 1, mark=DECISIVE), 1)
        for rival, margin in zip(_RIVALS, evidence.margins, strict=True)
        if math.isfinite(margin)
    }
    columns = [Column("One group", list(leads)), Column("Lead", list(leads.values()), numeric=True)]
    note = (
        "The lead is how much better the best division describes the runs than one group does, "
        "after a penalty for being complicated. It is a log Bayes factor. Each must reach 5, which "
        "means odds of about 150 to 1. Below 0, one group does better."
    )
    blocks: list[Block] = [Table("", columns), Note(note)]
    if evidence.verdict == "none" and evidence.margins.decisive:
        blocks.append(Paragraph("But its parts lie no further apart than the halves of one peak."))
    return Card(title, answer, blocks)


def _stability(evidence: Evidence, badges: list[Badge], noun: str) -> Card:
    bars = [
        (b, rounded(value, 2, mark=STABLE))
        for b, value in zip(badges, evidence.stability, strict=True)
    ]
    mark = Reference(STABLE, f"Stable from {STABLE}")
    spec = bars_to_mark(bars, axis="Stability", noun=noun, mark=mark, most=1, decimals=2)
    blocks: list[Block] = [
        Chart(spec, f"The stability of each {noun}, against {STABLE}."),
        Paragraph(
            f"The {evidence.resampled} were resampled {RESAMPLES} times"
            + (", each with all their runs," if evidence.resampled != "runs" else ",")
            + " and the groups fitted again."
        ),
        Note(
            f"A bar is the mean overlap between a {noun} and its closest match (the Jaccard "
            "similarity). At 1 the same runs come together every time."
        ),
    ]
    return Card("2. Do they recur?", _answer(bars, STABLE, noun), blocks)


def _separation(evidence: Evidence, badges: list[Badge], noun: str) -> Card:
    gaps = evidence.separation.gaps
    bars = [
        (badge, rounded(gap, 1, mark=CLEAR_GAP)) for badge, gap in zip(badges, gaps, strict=True)
    ]
    most = min(max(float(gaps.max()), 1.25 * CLEAR_GAP), _LONGEST_BAR)
    mark = Reference(CLEAR_GAP, f"Apart from {CLEAR_GAP:g}")
    spec = bars_to_mark(bars, axis="Separation", noun=noun, mark=mark, most=most, decimals=1)
    blocks: list[Block] = [
        Chart(spec, f"The separation of each {noun}, against {CLEAR_GAP:g}."),
        Paragraph(f"A bar is the distance to the nearest other {noun}, in standard deviations."),
        Note(
            f"At {CLEAR_GAP:g}, about 2% of runs fall on the wrong side. One bell-shaped crowd "
            "split in half already gives 2.7."
            + (f" The bars stop at {most:g}." if gaps.max() > most else "")
        ),
    ]
    return Card("3. Do they lie apart?", _answer(bars, CLEAR_GAP, noun), blocks)


def _answer(bars: list[tuple[Badge, float]], mark: float, noun: str) -> str:
    short = [badge.mark for badge, value in bars if value < mark]
    passed = [badge.mark for badge, value in bars if value >= mark]
    if not short or not passed:
        return "Yes, all of them" if passed else "No, none of them"
    lead, marks = ("Only", passed) if len(passed) < len(short) else ("All but", short)
    return f"{lead} {noun}{'s' * (len(marks) > 1)} {listed(marks)}"
