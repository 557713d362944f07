"""The sections on skill."""

from collections.abc import Iterator

from praxigram.analyze import Analysis
from praxigram.report.blocks import Section
from praxigram.report.sections.skill import clues, difficulty, habits, scores, units
from praxigram.skill import SkillResult


def sections(result: SkillResult, analysis: Analysis) -> Iterator[Section]:
    """Who is skilled, the hard steps, what shows skill, people's habits, and the units."""
    measured = result.measured
    if result.scores.weights.is_empty():
        yield units.measured_section(measured, result.facts)
    yield from scores.sections(measured, result.scores)
    yield from difficulty.sections(measured, result.difficulty)
    yield from clues.sections(measured, result.clues)
    yield from habits.sections(measured, result.habits)
    yield from units.sections(measured, result.heat)
