"""The sections and pictures of the competency scores."""

from collections.abc import Iterator

from praxigram.analyze import Analysis
from praxigram.competency.classes import ClassStanding
from praxigram.competency.scoring import CompetencyResult
from praxigram.competency.scoring.result import TITLES, RateStanding
from praxigram.report.blocks import Place, Section, Spec
from praxigram.report.sections.competency import benchmark, classwide, comparisons, rates


def sections(result: CompetencyResult, analysis: Analysis) -> Iterator[Section]:
    """The behaviours, the overall standing, and the comparisons in pairs."""
    if isinstance(standing := result.standing, ClassStanding):
        blocks = classwide.blocks(result, standing)
        yield Section("competency", "Competencies", Place.RESULTS, list(blocks))
    elif isinstance(standing, RateStanding):
        blocks = rates.overall(result, standing)
        yield Section("aggregates", TITLES[standing.statistic], Place.RESULTS, list(blocks))
        if len(standing.behaviours) > 1:
            blocks = benchmark.by_behaviour(result, standing)
            yield Section("competency", "Competencies", Place.RESULTS, list(blocks))
    elif standing:
        blocks = benchmark.by_behaviour(result, standing)
        yield Section("competency", "Competencies", Place.RESULTS, list(blocks))
        blocks = benchmark.across_tasks(result, standing)
        yield Section("aggregates", "Across tasks", Place.RESULTS, list(blocks))
    if result.improvement.height:
        blocks = comparisons.blocks(result)
        yield Section("comparisons", "Who beats whom", Place.RESULTS, list(blocks))
    if result.errors.height:
        yield Section("errors", "Errors and timeouts", Place.RESULTS, list(rates.errors(result)))
    if result.costs.height:
        yield Section("costs", "Score against cost", Place.RESULTS, list(rates.costs(result)))
    if isinstance(standing, RateStanding) and result.task_difficulty.height > 1:
        yield Section("hard-tasks", "Hard and easy tasks", Place.RESULTS, list(rates.tasks(result)))


def pictures(result: CompetencyResult) -> dict[str, Spec]:
    """The charts to save, by file name."""
    if result.standing is None or isinstance(result.standing, ClassStanding):
        return {}
    return {"bcs_radar.png": benchmark.picture(result, result.standing)}
