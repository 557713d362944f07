"""The sections on a shape model."""

from collections.abc import Iterator

from praxigram.analyze import Analysis
from praxigram.report.blocks import Section
from praxigram.report.sections import simulator
from praxigram.report.sections.shape import (
    links,
    modes,
    outliers,
    response,
    scaling,
    specimens,
    tracks,
)
from praxigram.shapes import GroupResult, ShapeResult


def group_sections(result: GroupResult, analysis: Analysis) -> Iterator[Section]:
    """What tracks show without a model."""
    yield from tracks.sections(result)
    yield from outliers.sections(result)


def sections(result: ShapeResult, analysis: Analysis) -> Iterator[Section]:
    """The answers, the mean shape and its modes, the links, the simulator and the scaling."""
    yield from response.sections(result)
    yield from tracks.sections(result)
    yield from specimens.sections(result)
    yield from outliers.sections(result)
    yield from modes.sections(result)
    yield from links.sections(result)
    if result.motion:
        yield from simulator.sections(result.motion)
    yield from scaling.sections(result)
