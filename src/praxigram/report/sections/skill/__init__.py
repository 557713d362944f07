"""The sections on skill."""

from collections.abc import Iterator

from praxigram.analyze import Analysis
from praxigram.report.blocks import Section
from praxigram.report.sections.skill import clues, difficulty, habits, motion, scores, units
from praxigram.skill import SignalsResult, SkillResult


def sections(result: SkillResult, analysis: Analysis) -> Iterator[Section]:
    """Who is skilled, the hard steps, the hands, what shows skill, habits, units and quality."""
    measured = result.measured
    stepped = not measured.units.is_empty()
    if stepped and result.scores.weights.is_empty():
        yield units.measured_section(measured, result.facts)
    yield from scores.sections(measured, result.scores)
    if stepped:
        yield from difficulty.sections(measured, result.difficulty)
    yield from motion.sections(measured, result.facts)
    if stepped or result.clues.features["skill_correlation"].count():
        yield from clues.sections(measured, result.clues)
    if stepped:
        yield from habits.sections(measured, result.habits)
        yield from units.sections(measured, result.heat)
    if not analysis.first(SignalsResult):
        yield from motion.quality_sections(measured, result.facts)
