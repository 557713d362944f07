"""The profiles: a card for each, and all of them side by side."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from praxigram.analyze import Analysis
from praxigram.metrics import MetricsResult
from praxigram.numerics.arrays import Floats
from praxigram.profiles import ProfilesResult
from praxigram.report.blocks import (
    Block,
    Card,
    Cards,
    Chart,
    Column,
    Details,
    Paragraph,
    Place,
    Section,
    Table,
)
from praxigram.report.charts.radar import FEWEST_AXES, Series, radar
from praxigram.report.charts.theme import profile_badge
from praxigram.report.formatting import cap_note, number, percent, sentences, shortened
from praxigram.report.roster import Measure, measures_of
from praxigram.report.sections import metrics, selection
from praxigram.wording import counted

_MOST_AXES = 8
_MOST_ROWS = 200
_REACH = 2.5
"""Standard deviations from a radar's dashed ring to its rim, and to its centre."""


def sections(result: ProfilesResult, analysis: Analysis) -> Iterator[Section]:
    """The profiles and how they were chosen, and their measures if no metrics describe those."""
    yield Section("profiles", "The profiles", Place.RESULTS, list(_portraits(result)))
    yield from selection.sections(result)
    if not any(isinstance(other, MetricsResult) for other in analysis.results):
        yield from metrics.sections(result, analysis)


def _portraits(result: ProfilesResult) -> Iterator[Block]:
    measures = measures_of(result)
    centres = np.column_stack([result.centres[measure.trait.name] for measure in measures])
    gaps = (centres - [m.mean for m in measures]) / [m.sd or 1.0 for m in measures]
    axes = _telling(gaps, result.profiles["share"].to_numpy())
    yield Paragraph(_introduction(gaps[:, axes], len(measures)))
    shown = [measures[axis] for axis in axes]
    yield Cards(
        [
            _card(profile, shown, centres[row, axes], gaps[row, axes])
            for row, profile in enumerate(result.profiles.iter_rows(named=True))
        ]
    )
    table = _side_by_side(result, measures, centres)
    yield Details("The profiles side by side", [table]) if len(axes) >= FEWEST_AXES else table


def _telling(gaps: Floats, shares: Floats) -> list[int]:
    """The measures on which the profiles differ most, in their own order."""
    return sorted(np.argsort(-(shares @ gaps**2), kind="stable")[:_MOST_AXES].tolist())


def _introduction(gaps: Floats, measures: int) -> str:
    axes = gaps.shape[1]
    profile = (
        "A profile is a group of runs that resemble each other. It describes runs, not people."
    )
    if axes < FEWEST_AXES:
        return profile
    return sentences(
        profile,
        "In each chart the dashed ring is the average run: a corner outside it is higher than "
        "average, and a corner inside it lower. The numbers are the profile’s own means.",
        "A corner that would pass the rim or the centre stops there."
        if np.abs(gaps).max() > _REACH
        else "",
        f"The charts show the {axes} of the {measures:,} measures that set the profiles most apart."
        if axes < measures
        else "",
    )


def _card(profile: dict[str, Any], measures: list[Measure], centre: Floats, gaps: Floats) -> Card:
    badge = profile_badge(profile["profile"], shortened(profile["name"]))
    size = f"{counted(profile['size'], 'run')} ({percent(profile['share'])})"
    if profile["operators"]:
        size += f" by {counted(profile['operators'], 'operator')}"
    blocks: list[Block] = [Paragraph(profile["description"])]
    if len(measures) >= FEWEST_AXES:
        series = [
            Series("Average run", [0.5] * len(measures), reference=True),
            Series(badge.text, (0.5 + gaps / (2 * _REACH)).tolist(), badge.colour),
        ]
        means = [number(mean, m.decimals) for mean, m in zip(centre, measures, strict=True)]
        spec = radar([measure.title for measure in measures], series, notes=means)
        blocks.insert(0, Chart(spec, f"Profile {badge.mark} against the average run."))
    return Card(badge, size, blocks)


def _side_by_side(result: ProfilesResult, measures: list[Measure], centres: Floats) -> Table:
    shown = measures[:_MOST_ROWS]

    def written(means: list[float]) -> list[str]:
        return [number(mean, m.decimals) for mean, m in zip(means, shown, strict=False)]

    columns = [
        Column("Measure", [measure.title for measure in shown]),
        Column("All runs", written([measure.mean for measure in shown]), numeric=True),
        *(
            Column(profile_badge(profile), written(centre.tolist()), numeric=True)
            for profile, centre in zip(result.profiles["profile"], centres, strict=True)
        ),
    ]
    note = cap_note(len(shown), len(measures), "measure", "profiles.csv")
    return Table("The mean of each measure in each profile", columns, note)
