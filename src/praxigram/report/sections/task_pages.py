"""The sections of a report on tasks or on checked runs, in their order."""

from collections.abc import Iterable

from praxigram.analyze import Analysis
from praxigram.report.blocks import Chart, Section
from praxigram.report.sections import checks, glances, outcomes, task
from praxigram.tasks import CheckResult, TaskResult


def learned(result: TaskResult, analysis: Analysis) -> Iterable[Section]:
    """Why runs fail, and how each task is done."""
    return [*outcomes.failure_sections(result), *task.sections(result, analysis)]


def glance(result: TaskResult, analysis: Analysis) -> Iterable[Chart]:
    """The overview's charts of failures, and of the tasks' lengths."""
    return [*outcomes.glance(result), *glances.tasks(result, analysis)]


def checked(result: CheckResult, analysis: Analysis) -> Iterable[Section]:
    """The runs' risks of failure, and their mistakes."""
    return [*outcomes.risk_sections(result), *checks.sections(result, analysis)]
