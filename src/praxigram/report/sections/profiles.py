"""The profiles: a card for each, and all of them side by side."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from praxigram.analyze import Analysis
from praxigram.metrics import MetricsResult
from praxigram.numerics.arrays import Floats
from praxigram.profiles import ProfilesResult
from praxigram.profiles.evidence import STABLE
from praxigram.profiles.robust_rule import CLEAR_GAP
from praxigram.report.blocks import (
    Banner,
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
    Terms,
)
from praxigram.report.charts.radar import FEWEST_AXES, Series, radar
from praxigram.report.charts.theme import MUTED, profile_badge
from praxigram.report.formatting import cap_note, floored, number, sentences, shortened
from praxigram.report.roster import Measure, measures_of
from praxigram.report.sections import evidence, metrics, selection
from praxigram.wording import counted, percent

NOT_KINDS = (
    "The runs form no distinct groups, so these are only slices of one crowd, as “short” and "
    "“tall” are of heights. Other cuts would do as well."
)

_MOST_AXES = 8
_MOST_ROWS = 200
_REACH = 2.5
"""Standard deviations from a radar's dashed ring to its rim, and to its centre."""


def sections(result: ProfilesResult, analysis: Analysis) -> Iterator[Section]:
    """The profiles and how they were chosen, and their measures if no metrics describe those."""
    title = "Slices of the runs" if result.evidence.verdict == "none" else "The profiles"
    yield Section("profiles", title, Place.RESULTS, list(_portraits(result)))
    yield from evidence.sections(result)
    yield from selection.sections(result)
    if not any(isinstance(other, MetricsResult) for other in analysis.results):
        yield from metrics.sections(result, analysis)


def _portraits(result: ProfilesResult) -> Iterator[Block]:
    measures = measures_of(result)
    centres = np.column_stack([result.centres[measure.trait.name] for measure in measures])
    # A stray's wild value would shift the average, and shrink every outline onto its ring.
    members = result.values.filter(result.assignments["profile"].is_not_null())
    average, spread = np.array([_mean_and_sd(members[m.trait.name]) for m in measures]).T
    gaps = (centres - average) / spread
    axes = _telling(gaps, result.profiles["share"].to_numpy())
    slices = result.evidence.verdict == "none"
    if slices:
        yield Banner("Not kinds of people.", NOT_KINDS)
    yield Paragraph(_introduction(gaps[:, axes], len(measures), slices=slices))
    shown = [measures[axis] for axis in axes]
    yield Cards(
        [
            _card(profile, shown, centres[row, axes], gaps[row, axes], slices=slices)
            for row, profile in enumerate(result.profiles.iter_rows(named=True))
        ]
    )
    table = _side_by_side(result, measures, centres, average)
    yield Details("The profiles side by side", [table]) if len(axes) >= FEWEST_AXES else table


def _mean_and_sd(values: pl.Series) -> tuple[float, float]:
    numbers = values.to_numpy()
    return float(numbers.mean()), float(numbers.std()) if np.ptp(numbers) else np.inf


def _telling(gaps: Floats, shares: Floats) -> list[int]:
    """The measures on which the profiles differ most, in their own order."""
    return sorted(np.argsort(-(shares @ gaps**2), kind="stable")[:_MOST_AXES].tolist())


def _introduction(gaps: Floats, measures: int, *, slices: bool) -> str:
    axes = gaps.shape[1]
    meaning = (
        "A profile is a group of runs that resemble each other. It describes runs, not people."
    )
    profile = sentences(
        "" if slices else meaning,
        "Stability is how well a group recurs in resampling, and separation its distance from the "
        "nearest other, in standard deviations (SD).",
    )
    if axes < FEWEST_AXES:
        return profile
    return sentences(
        profile,
        "In each chart the dashed ring is the average run: a corner outside it is higher than "
        "average, and a corner inside it lower. The numbers are the group’s own means.",
        "A corner that would pass the rim or the centre stops there."
        if np.abs(gaps).max() > _REACH
        else "",
        f"The charts show the {axes} of the {measures:,} measures that set the profiles most apart."
        if axes < measures
        else "",
    )


def _card(
    profile: dict[str, Any], measures: list[Measure], centre: Floats, gaps: Floats, *, slices: bool
) -> Card:
    name = ("Slice: " if slices else "") + shortened(profile["name"])
    badge = profile_badge(profile["profile"], name)
    size = f"{counted(profile['size'], 'run')} ({percent(profile['share'])})"
    if profile["operators"]:
        size += f" by {counted(profile['operators'], 'operator')}"
    blocks: list[Block] = [_trust(profile, slices=slices), Paragraph(profile["description"])]
    if len(measures) >= FEWEST_AXES:
        series = [
            Series("Average run", [0.5] * len(measures), reference=True),
            Series(
                badge.text, (0.5 + gaps / (2 * _REACH)).tolist(), MUTED if slices else badge.colour
            ),
        ]
        means = [number(mean, m.decimals) for mean, m in zip(centre, measures, strict=True)]
        spec = radar([measure.title for measure in measures], series, notes=means)
        blocks.insert(0, Chart(spec, f"Profile {badge.mark} against the average run."))
    return Card(badge, size, blocks)


def _trust(profile: dict[str, Any], *, slices: bool) -> Terms:
    """A profile's stability and separation, in words and figures."""
    stability, gap = floored(profile["stability"], 2), floored(profile["separation"], 1)
    recurs = "stable" if stability >= STABLE else "unstable"
    lies = "well clear of" if gap >= CLEAR_GAP else "shades into"
    if slices:
        recurs = "the cut recurs" if stability >= STABLE else "the cut shifts"
        lies = "next to" if gap >= CLEAR_GAP else lies
    return Terms(
        [
            ("Stability", f"{recurs} ({number(stability, 2)} out of 1)"),
            ("Separation", f"{lies} no. {profile['neighbour']} ({number(gap, 1)} SD)"),
        ]
    )


def _side_by_side(
    result: ProfilesResult, measures: list[Measure], centres: Floats, average: Floats
) -> Table:
    shown = measures[:_MOST_ROWS]

    def written(means: list[float]) -> list[str]:
        return [number(mean, m.decimals) for mean, m in zip(means, shown, strict=False)]

    columns = [
        Column("Measure", [measure.title for measure in shown]),
        Column("Average run", written(average.tolist()), numeric=True),
        *(
            Column(profile_badge(profile), written(centre.tolist()), numeric=True)
            for profile, centre in zip(result.profiles["profile"], centres, strict=True)
        ),
    ]
    note = cap_note(len(shown), len(measures), "measure", "profiles.csv")
    return Table("The mean of each measure in each profile", columns, note)
