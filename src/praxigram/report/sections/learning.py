"""Whether the class and each operator improve with practice."""

from collections.abc import Iterator

from praxigram.analyze import Analysis
from praxigram.learning import LearningResult
from praxigram.report.blocks import Bullets, Place, Section


def sections(result: LearningResult, analysis: Analysis) -> Iterator[Section]:
    """The section on learning."""
    yield Section("learning", "Do they improve?", Place.RESULTS, [Bullets(result.findings)])
