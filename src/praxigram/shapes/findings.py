"""What a shape model found."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from polars import col

from praxigram.numerics.arrays import Floats
from praxigram.shapes.examples import Examples
from praxigram.shapes.groups import Response
from praxigram.shapes.meanings import Meaning
from praxigram.shapes.model import ShapeModel
from praxigram.shapes.tracking.frames import Frames
from praxigram.study import Finding, Priority

_ANSWER = Priority.ANSWER
_RESPONSES = ["speed", "area"]
_WITH_DISTANCE = (col("first") == "distance") & col("second").is_in(_RESPONSES)
_LINK = ("first", "second", "correlation", "low", "high")


def summary(examples: Examples, model: ShapeModel) -> Finding:
    """What was modelled, and in how many modes."""
    values = {
        "examples": len(examples.points),
        "landmarks": len(model.labels) if model.alignment else None,
        "mirrored": examples.mirror is not None,
        "extras": model.names,
        "modes": np.searchsorted(np.cumsum(model.fractions), 0.95) + 1,
        "first_fraction": model.fractions[0],
    }
    return Finding("shape.model", values)


def difference_findings(differences: pl.DataFrame) -> Iterator[Finding]:
    """Whether the groups of each column differ, the clearest first."""
    ordered = differences.sort("differs", "share", descending=True, maintain_order=True)
    for row in ordered.iter_rows(named=True):
        values = row | {"tests": differences.height}
        yield Finding("shape.groups", values, subject=row["column"], priority=_ANSWER)


def size_findings(shares: pl.DataFrame) -> Iterator[Finding]:
    """How much of the variation in shape goes with size."""
    for row in shares.filter(kind="size").iter_rows(named=True):
        yield Finding("shape.allometry", row, subject=row["term"])


def pace_finding(speed: Floats, area: Floats, frames: Frames) -> Finding:
    """The median, 10th and 90th percentiles of the speed and area of a group without a driver."""
    levels = [0.5, 0.1, 0.9]
    values = {"speed": np.quantile(speed, levels), "area": np.quantile(area, levels)}
    units = {"time_unit": frames.time_unit, "length_unit": frames.length_unit}
    return Finding("shape.pace", values | units, priority=_ANSWER)


def response_findings(response: Response, links: pl.DataFrame, frames: Frames) -> Iterator[Finding]:
    """Whether the group leaves its driver, and how its speed and area go with the distance."""
    near, far = (response.bands.row(row, named=True) for row in (0, -1))
    values = {
        "direction": response.direction,
        "interval": response.interval,
        "near": near,
        "far": far if response.bands.height > 1 else None,
        "time_unit": frames.time_unit,
        "length_unit": frames.length_unit,
    }
    yield Finding("shape.response", values, subject=frames.driver_role, priority=_ANSWER)
    own = links.filter(_WITH_DISTANCE)
    for link in own.iter_rows(named=True):
        name = link["second"]
        if link["negligible"]:
            yield Finding("shape.distance_negligible", link, subject=name, priority=_ANSWER)
        elif link["supported"]:
            means = {"rises_when_near": link["high"] < 0, "near": near[name], "far": far[name]}
            yield Finding("shape.distance_matters", link | means, subject=name, priority=_ANSWER)
    if len(unclear := own.filter(~col("negligible"), ~col("supported"))["second"]):
        yield Finding("shape.distance_unclear", {"measures": unclear}, priority=_ANSWER)


def link_findings(
    meanings: Sequence[Meaning], links: pl.DataFrame, *, driven: bool
) -> Iterator[Finding]:
    """Each tie that a mode shows, once, then the other links, and what could not be told."""
    told: list[set[str]] = []
    rest = links.filter(~_WITH_DISTANCE) if driven else links
    other = rest.filter("supported")
    for meaning in sorted(meanings, key=lambda one: (-len(one.tied), -one.strength)):
        names = {one.name for one in meaning.tied}
        if names and not any(names <= earlier for earlier in told):
            told.append(names)
            among = col("first").is_in(names) & col("second").is_in(names)
            other = other.filter(~among)
            values = {
                "mode": meaning.mode,
                "tied": [one._asdict() for one in meaning.tied],
                "links": links.filter(among).select(_LINK),
            }
            yield Finding("shape.tie", values)
    if other.height:
        strongest = other.sort(-col("correlation").abs(), maintain_order=True)
        yield Finding("shape.other_links", {"links": strongest.select(_LINK)})
    tested, untested = rest.drop_nulls("low"), rest.filter(col("low").is_null())
    if tested.height and not (driven or rest["supported"].any()):
        yield Finding("shape.links_unclear", {"links": tested.select(_LINK)})
    if untested.height:
        yield Finding("shape.links_untested", {"links": untested.select(_LINK)})
