"""The saved profiles, with the new runs that each received."""

from collections.abc import Iterator

from praxigram.analyze import Analysis
from praxigram.profiles import AssignResult
from praxigram.profiles.model import ModelProfile
from praxigram.report.blocks import Block, Card, Cards, Paragraph, Place, Section, Terms
from praxigram.report.charts.theme import profile_badge
from praxigram.report.formatting import sentences, shortened
from praxigram.report.sections.profiles import NOT_KINDS
from praxigram.wording import counted, percent


def sections(result: AssignResult, analysis: Analysis) -> Iterator[Section]:
    """A card for each saved profile."""
    introduction = sentences(
        NOT_KINDS if result.model.verdict == "none" and len(result.model.profiles) > 1 else "",
        "These were found in earlier runs, and the new runs do not change them. Each new run goes "
        "to the one that it most likely comes from, unless it lies far from them all. The "
        "descriptions are those of the earlier runs.",
        "A new run is compared with the earlier runs of its task." if result.model.basis else "",
    )
    cards = Cards([_card(profile, result) for profile in result.model.profiles])
    title = f"The saved {result.noun}s"
    yield Section("profiles", title, Place.RESULTS, [Paragraph(introduction), cards])


def _card(profile: ModelProfile, result: AssignResult) -> Card:
    runs = result.assignments.filter(profile=profile.profile)
    received = "No new run"
    if runs.height:
        share = percent(runs.height / result.assignments.height)
        received = f"{counted(runs.height, 'new run')} ({share})"
    if operators := runs["operator"].drop_nulls().n_unique():
        received += f" by {counted(operators, 'operator')}"
    blocks: list[Block] = [
        Paragraph(shortened(profile.description, 1000)),
        Terms([("Found in", counted(profile.size, "earlier run"))]),
    ]
    return Card(profile_badge(profile.profile, shortened(profile.name)), received, blocks)
