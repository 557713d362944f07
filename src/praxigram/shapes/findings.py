"""What a shape model found, in plain words."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from praxigram.shapes.examples import Examples
from praxigram.shapes.groups import Response
from praxigram.shapes.meanings import WEAKEST_TIE, Meaning
from praxigram.shapes.model import ShapeModel
from praxigram.shapes.tracking.frames import Frames
from praxigram.wording import counted, figure, listed, named, percent

_MOST_LINKS = 4
_SLIGHT_SPEED = 0.1
_ANSWERS = {"speed": ("moves faster", "moves more slowly"), "area": ("spreads out", "bunches up")}


def summary(examples: Examples, model: ShapeModel) -> str:
    """What was modelled, and in how many modes."""
    fractions = model.eigenvalues / model.eigenvalues.sum()
    enough = int(np.searchsorted(np.cumsum(fractions), 0.95)) + 1
    count = len(examples.points)
    what = (
        f"{counted(count, 'specimen')} with {len(model.labels):,} landmarks"
        if model.alignment
        else f"the group's outline in {counted(count, 'frame')}"
    )
    return (
        f"The model covers {what}{', mirrored too' if examples.mirror else ''}"
        + (f", together with {listed(model.names)}" if model.extras else "")
        + f". It takes {counted(enough, 'mode')} (ways of varying) to hold 95% of the variation; "
        f"the first holds {percent(fractions[0])}."
    )


def difference_findings(differences: pl.DataFrame) -> Iterator[str]:
    """Whether the groups of each column differ, the clearest first."""
    ordered = differences.sort("differs", "share", descending=True, maintain_order=True)
    for row in ordered.iter_rows(named=True):
        by = f"by {named(row['column'])}"
        evidence = (
            f"Its {row['groups']:,} groups account for {percent(row['share'])} of the variation in "
            f"shape, which {'is more than' if row['differs'] else 'could be'} chance "
            f"(p = {row['p']:.2g})."
        )
        if not row["differs"]:
            answer = f"The data cannot tell whether shape differs {by}."
        elif other := row["confounded_with"]:
            answer = f"Shape differs {by}, but that cannot be told apart from {named(other)}."
        else:
            answer = f"Shape differs {by}."
        yield f"{answer} {evidence}"


def pace_finding(examples: Examples, frames: Frames) -> str:
    """How a group without a driver moves."""
    speed, area = (np.quantile(examples.values(one), [0.5, 0.1, 0.9]) for one in _ANSWERS)
    return (
        "The group's centre typically moves at {} a {unit} (mostly {} to {}), and the group covers "
        "an area of {} ({} to {}). Lengths are in the tracks' own unit."
    ).format(*map(figure, [*speed, *area]), unit=frames.time_noun)


def response_findings(response: Response, links: pl.DataFrame, frames: Frames) -> Iterator[str]:
    """Whether the group leaves its driver, and how its speed and area go with the distance."""
    near, far = (response.bands.row(row, named=True) for row in (0, -1))
    driver, per = f"the driver {named(frames.driver_role)}", f"a {frames.time_noun}"
    low, high = response.interval or (-np.inf, np.inf)
    if max(-low, high) <= _SLIGHT_SPEED * near["speed"]:
        answer = f"The group hardly moves away from {driver}, or towards it."
    elif low > 0 or high < 0:
        answer = f"The group moves {'away from' if low > 0 else 'towards'} {driver}."
    else:
        answer = f"These tracks cannot tell whether the group moves away from {driver}."
    yield (
        f"{answer} With the driver within {figure(near['distance_to'])} of its centre, it moves at "
        f"{figure(near['speed'])} {per}, of which {figure(abs(near['speed_away']))} is straight "
        f"{'away' if near['speed_away'] >= 0 else 'towards it'}."
        + (
            f" Beyond {figure(far['distance_from'])}, it moves at {figure(far['speed'])} {per}."
            * (response.bands.height > 1)
        )
        + " Lengths are in the tracks' own unit."
    )
    unknown = []
    for _, name, _, low, high, supported in links.filter(_with_distance()).iter_rows():
        if low is not None and max(-low, high) < WEAKEST_TIE:
            yield f"The driver's distance makes little or no difference to the group's {name}."
        elif supported:
            yield (
                f"The group {_ANSWERS[name][low > 0]} as the driver "
                f"nears. Its mean {name} is {figure(near[name])} with the driver near, and "
                f"{figure(far[name])} with it far."
            )
        else:
            unknown.append(name)
    if unknown:
        yield (
            f"These tracks cannot tell whether the group's {listed(unknown, last='or')} depends on "
            "how near the driver is. That does not rule it out; more runs would help to settle it."
        )


def _with_distance() -> pl.Expr:
    return (pl.col("first") == "distance") & pl.col("second").is_in(list(_ANSWERS))


def link_findings(
    meanings: Sequence[Meaning], links: pl.DataFrame, *, driven: bool
) -> Iterator[str]:
    """Each tie that a mode shows, once, then the other links, and what could not be told."""
    told: list[set[str]] = []
    for meaning in sorted(meanings, key=lambda one: (-len(one.tied), -one.strength)):
        names = set(meaning.tied)
        if names and not any(names <= earlier for earlier in told):
            told.append(names)
            own = links.filter(pl.col("first").is_in(names), pl.col("second").is_in(names))
            yield (
                f"{meaning.tie[0].upper()}{meaning.tie[1:]} go together, as mode {meaning.mode} "
                "shows. "
                f"Correlations, with 95% intervals: {_evidence(own)}."
            )
    if driven:
        links = links.filter(~_with_distance())
    rest = [
        not any({first, second} <= names for names in told)
        for first, second, *_ in links.iter_rows()
    ]
    other = links.filter(pl.Series(rest, dtype=pl.Boolean), "supported")
    if other.height:
        strongest = other.sort(-pl.col("correlation").abs(), maintain_order=True)
        yield (
            "Some quantities go together, though no leading mode shows it. "
            f"Correlations, with 95% intervals: {_evidence(strongest)}."
        )
    untested = links.filter(pl.col("low").is_null())
    if untested.height < links.height and not (driven or links["supported"].any()):
        yield f"The data cannot tell whether {_pairs(links.drop_nulls('low'))}."
    if untested.height:
        yield f"There are too few independent examples to test whether {_pairs(untested)}."


def _pairs(links: pl.DataFrame) -> str:
    pairs = (f"{first} goes with {second}" for first, second, *_ in links.iter_rows())
    return listed(pairs, most=_MOST_LINKS, last="or")


def _evidence(links: pl.DataFrame) -> str:
    parts = [
        f"{first} with {second} {figure(value, like=1)} "
        f"({figure(low, like=1)} to {figure(high, like=1)})"
        for first, second, value, low, high, _ in links.iter_rows()
    ]
    return listed(parts, most=_MOST_LINKS)
