"""The profiles: a card for each, and all of them side by side."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from praxigram.analyze import Analysis
from praxigram.metrics import MetricsResult
from praxigram.numerics.arrays import Floats
from praxigram.profiles import ProfilesResult
from praxigram.profiles.evidence import CLEAR_GAP, STABLE
from praxigram.profiles.features import is_ratio
from praxigram.report.blocks import (
    Banner,
    Block,
    Card,
    Cards,
    Chart,
    Column,
    Details,
    Note,
    Paragraph,
    Place,
    Section,
    Table,
    Terms,
)
from praxigram.report.charts.base import Axis
from praxigram.report.charts.radar import FEWEST_AXES, radar
from praxigram.report.charts.rows import bars
from praxigram.report.charts.theme import MUTED, profile_badge
from praxigram.report.formatting import MISSING, cap_note, number, sentences, shortened
from praxigram.report.roster import Spread, measures_of
from praxigram.report.sections import evidence, metrics, run_map, selection
from praxigram.report.sentences import AT_TERMINAL
from praxigram.study.measure import Measure
from praxigram.wording import counted, percent

NOT_KINDS = (
    "The runs form no distinct profiles, so these groups only divide one crowd, as “short” and "
    "“tall” divide heights. Other groups would do as well."
)

_MOST_AXES = 8
_MOST_DEFINED = 12
_MOST_ROWS = 200
_REACH = 2.5
"""Standard deviations from a radar's dashed ring to its rim, and to its centre."""


def sections(result: ProfilesResult, analysis: Analysis) -> Iterator[Section]:
    """The profiles and how they were chosen, and their measures if no metrics describe those."""
    if result.profiles.height == 1:
        yield Section("profiles", "How the runs differ", Place.RESULTS, list(_dimensions(result)))
    else:
        title = "Groups of runs" if result.evidence.verdict == "none" else "The profiles"
        yield Section("profiles", title, Place.RESULTS, list(_portraits(result)))
    yield from evidence.sections(result)
    yield from selection.sections(result)
    if not result.basis and not any(isinstance(other, MetricsResult) for other in analysis.results):
        yield from metrics.sections(result, analysis)


def _dimensions(result: ProfilesResult) -> Iterator[Block]:
    """What stands in for profiles when the runs are one group."""
    dimensions, measures = result.dimensions, result.measures
    yield Paragraph(
        sentences(
            "The runs form one crowd, and differ by degree. A dimension is a set of measures that "
            "rise and fall together, as height and weight do.",
            "Each run is compared only with other runs of its task." if result.basis else "",
        )
    )
    facts = dimensions.facts(measures)
    if not len(dimensions.shares):
        yield from (Paragraph(str(fact)) for fact in facts)
    else:
        yield Cards([_dimension(result, place, str(fact)) for place, fact in enumerate(facts)])
        yield Note(
            "A loading is the correlation of a measure with the dimension, from −1 to 1. The "
            "dimensions are principal components, and only those that exceed chance are shown. "
            "run_dimensions.csv has the place of each run on each."
        )
    yield from run_map.blocks(result)
    if meanings := _meanings(measures_of(result)):
        yield Terms(meanings)


def _dimension(result: ProfilesResult, place: int, said: str) -> Card:
    loadings = result.dimensions.loadings[place]
    rows = pl.DataFrame(
        {"label": result.measures[at].title, "value": value, "note": number(value, 2)}
        for at in np.argsort(-np.abs(loadings), kind="stable")[:_MOST_AXES]
        for value in [float(loadings[at])]
    )
    spec = bars(rows, Axis("Loading", (-1, 1)))
    caption = cap_note(len(rows), len(loadings), "measure", "dimensions.csv")
    chart = Chart(spec, f"The loadings of dimension {place + 1}.", caption)
    share = f"{percent(result.dimensions.shares[place])} of the variation"
    return Card(f"Dimension {place + 1}", share, [chart, Paragraph(shortened(said, 600))])


def _portraits(result: ProfilesResult) -> Iterator[Block]:
    measures = measures_of(result)
    centres, contrasts = result.centres.to_numpy(), result.contrasts
    gaps, profiles = contrasts.gaps, result.profiles.to_dicts()
    if result.evidence.verdict == "none":
        yield Banner("Not kinds of operator.", NOT_KINDS)
    if introduction := _introduction(result, gaps):
        yield Paragraph(introduction)
    cards = []
    for row, profile in enumerate(profiles):
        axes = sorted(
            list(dict.fromkeys(contrasts.named_after[row] + contrasts.order))[:_MOST_AXES]
        )
        shown = [measures[axis] for axis in axes]
        cards.append(_card(profile, shown, centres[row, axes], gaps[row, axes], result.noun))
    yield Cards(cards)
    yield Note(
        f"Stability is how well a {result.noun} recurs when the data is resampled, and separation "
        "its distance from the nearest other, in standard deviations (SD)."
    )
    if meanings := _meanings(measures):
        yield Terms(meanings)
    table = _side_by_side(result, measures, centres, contrasts.average)
    charted = len(measures) >= FEWEST_AXES
    yield Details(f"The {result.noun}s side by side", [table]) if charted else table
    if AT_TERMINAL.get():
        yield Note(
            f"To place later runs in these {result.noun}s, run “praxigram assign profiles.json "
            "NEW-DATA -o NEW-FOLDER” with the profiles.json that was saved with this report."
        )


def _meanings(measures: list[Spread]) -> list[tuple[str, str]]:
    known = [measure.described for measure in measures if measure.described.meaning][:_MOST_DEFINED]
    return [
        (shortened(described.title, 40), described.meaning + _unit(described))
        for described in known
    ]


def _unit(described: Measure) -> str:
    if is_ratio(described):
        return " Given as a multiple of what is typical of the task."
    return " Given in SD from the task’s mean." if described.relative else ""


def _introduction(result: ProfilesResult, gaps: Floats) -> str:
    measures, noun = gaps.shape[1], result.noun
    meaning = (
        "A profile is a group of runs that resemble each other. It describes runs, not operators."
    )
    opening = sentences(
        meaning if noun == "profile" else "",
        "Each run is compared only with other runs of its task." if result.basis else "",
    )
    if measures < FEWEST_AXES:
        return opening
    return sentences(
        opening,
        "In each chart the dashed ring is the average run: a corner outside it is higher than "
        f"average, and a corner inside it lower. The numbers are the {noun}’s own means.",
        "A corner that would pass the rim or the centre stops there."
        if np.abs(gaps).max() > _REACH
        else "",
        f"Each chart shows {_MOST_AXES} of the {measures:,} measures: those in its name, and those "
        f"that set the {noun}s most apart."
        if measures > _MOST_AXES
        else "",
    )


def _card(
    profile: dict[str, Any], measures: list[Spread], centre: Floats, gaps: Floats, noun: str
) -> Card:
    badge = profile_badge(profile["profile"], shortened(profile["name"]))
    size = f"{counted(profile['size'], 'run')} ({percent(profile['share'])})"
    if profile["operators"]:
        size += f" by {counted(profile['operators'], 'operator')}"
    blocks: list[Block] = [Paragraph(profile["description"]), _trust(profile, noun)]
    if len(measures) >= FEWEST_AXES:
        reaches = (0.5 + gaps / (2 * _REACH)).tolist()
        colour = MUTED if noun == "group" else badge.colour
        means = [_written(mean, m) for mean, m in zip(centre, measures, strict=True)]
        spec = radar([measure.title for measure in measures], reaches, means, colour)
        blocks.insert(0, Chart(spec, f"{noun.capitalize()} {badge.mark} against the average run."))
    return Card(badge, size, blocks)


def _written(mean: float, measure: Spread) -> str:
    """A profile has no mean if none of its runs has the measure."""
    return MISSING if np.isnan(mean) else number(mean, measure.decimals)


def _trust(profile: dict[str, Any], noun: str) -> Terms:
    """A profile's stability and separation, in words and figures."""
    stability = evidence.rounded(profile["stability"], 2, mark=STABLE)
    gap = evidence.rounded(profile["separation"], 1, mark=CLEAR_GAP)
    recurs = "stable" if stability >= STABLE else "unstable"
    lies = "well clear of" if gap >= CLEAR_GAP else "shades into"
    if noun == "group":
        recurs = "recurs" if stability >= STABLE else "shifts"
        lies = "next to" if gap >= CLEAR_GAP else lies
    return Terms(
        [
            ("Stability", f"{recurs} ({number(stability, 2)} out of 1)"),
            (
                "Separation",
                f"{lies} {noun} {profile['neighbour']} ({number(gap, 1)}\N{NO-BREAK SPACE}SD)",
            ),
        ]
    )


def _side_by_side(
    result: ProfilesResult, measures: list[Spread], centres: Floats, average: Floats
) -> Table:
    shown = measures[:_MOST_ROWS]

    def written(means: list[float]) -> list[str]:
        return [_written(mean, m) for mean, m in zip(means, shown, strict=False)]

    columns = [
        Column("Measure", [measure.title for measure in shown]),
        Column("Average run", written(average.tolist()), numeric=True),
        *(
            Column(profile_badge(profile), written(centre.tolist()), numeric=True)
            for profile, centre in zip(result.profiles["profile"], centres, strict=True)
        ),
    ]
    note = cap_note(len(shown), len(measures), "measure", "profiles.csv")
    return Table(f"The mean of each measure in each {result.noun}", columns, note)
