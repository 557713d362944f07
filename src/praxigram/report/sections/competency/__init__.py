"""The sections and pictures of the competency scores."""

from collections.abc import Iterator

from praxigram.analyze import Analysis
from praxigram.competency.scoring import CompetencyResult
from praxigram.report.blocks import Place, Section, Spec
from praxigram.report.sections.competency import behaviours, comparisons, overall


def sections(result: CompetencyResult, analysis: Analysis) -> Iterator[Section]:
    """The behaviours, the overall standing, and the comparisons in pairs."""
    if standing := result.standing:
        blocks = behaviours.blocks(standing, result.operators)
        yield Section("competency", "Competencies", Place.RESULTS, list(blocks))
        blocks = overall.blocks(standing, result.operators)
        yield Section("aggregates", "Across tasks", Place.RESULTS, list(blocks))
    if result.improvement.height:
        blocks = comparisons.blocks(result)
        yield Section("comparisons", "Who beats whom", Place.RESULTS, list(blocks))


def pictures(result: CompetencyResult) -> dict[str, Spec]:
    """The charts to save, by file name."""
    if result.standing is None:
        return {}
    return {"bcs_radar.png": behaviours.picture(result.standing, result.operators)}
