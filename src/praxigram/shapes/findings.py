"""What a shape model found, in plain words."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from praxigram.shapes.examples import Examples
from praxigram.shapes.meanings import Meaning
from praxigram.shapes.model import ShapeModel
from praxigram.wording import counted, figure, listed, percent

_MOST_LINKS = 4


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


def tie_findings(meanings: Sequence[Meaning], links: pl.DataFrame) -> Iterator[str]:
    """Each tie that a mode shows, once, with its evidence."""
    told: list[set[str]] = []
    for meaning in sorted(meanings, key=lambda one: (-len(one.tied), -one.strength)):
        names = set(meaning.tied)
        if names and not any(names <= earlier for earlier in told):
            told.append(names)
            own = links.filter(pl.col("first").is_in(names), pl.col("second").is_in(names))
            yield (
                f"Mode {meaning.mode} ties together {meaning.tie}, and the data bears that out. "
                f"Correlations, with 95% intervals: {_evidence(own)}."
            )
    rest = [
        not any({first, second} <= names for names in told)
        for first, second, *_ in links.iter_rows()
    ]
    other = links.filter(pl.Series(rest, dtype=pl.Boolean), "supported")
    if other.height:
        strongest = other.sort(-pl.col("correlation").abs(), maintain_order=True)
        yield f"Links outside the leading modes, with 95% intervals: {_evidence(strongest)}."


def doubt_findings(links: pl.DataFrame, examples: Examples) -> Iterator[str]:
    """The links that a reader may expect, or see in a mode, and that the data does not show."""
    tested = links.drop_nulls("low")
    expected = tested.filter(
        ~pl.col("supported"),
        pl.col("first") == "distance",
        pl.col("second").is_in(["speed", "area"]),
    )
    if expected.height and examples.reference is None:
        yield (
            "The data shows no link between the driver's distance and the group's "
            f"{listed(expected['second'], last='or')}. "
            f"Correlations, with 95% intervals: {_evidence(expected)}."
        )
    elif tested.height and not tested["supported"].any():
        yield "No link is shown between the quantities: each correlation could be chance."
    if untested := links.height - tested.height:
        yield (
            f"{counted(untested, 'possible link')} could not be tested, because the data holds too "
            "few independent examples."
        )


def scale_finding(scales: pl.DataFrame, scale: str, entropy: float, unscaled: float) -> str:
    """How the extras were weighted."""
    parts = listed(
        f"{name} by {factor:.4g} ({percent(share)} of the variation)"
        for name, factor, share in scales.head(-1).iter_rows()
    )
    if scale == "none":
        return (
            f"The extras were not scaled, so their units set their weight (entropy {entropy:.3f})."
        )
    return (
        f"{'Entropy' if scale == 'entropy' else f'The {scale}'} scaling multiplies {parts}. The "
        f"eigen-entropy, which is higher when the modes are more even, goes from {unscaled:.3f} to "
        f"{entropy:.3f} nats. A share says nothing about how much a parameter matters."
    )


def _evidence(links: pl.DataFrame) -> str:
    parts = [
        f"{first} with {second} {figure(value, like=1)} "
        f"({figure(low, like=1)} to {figure(high, like=1)})"
        for first, second, value, low, high, _ in links.iter_rows()
    ]
    return listed(parts, most=_MOST_LINKS)
