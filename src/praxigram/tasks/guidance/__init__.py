"""Guidance that follows an operator through a task, and adapts to them."""

from praxigram.tasks.guidance.advice import Advice, Level, Mistake, Skill, View
from praxigram.tasks.guidance.guide import Guide, Performed, performed_steps, recorded_runs
from praxigram.tasks.guidance.session import Session

__all__ = [
    "Advice",
    "Guide",
    "Level",
    "Mistake",
    "Performed",
    "Session",
    "Skill",
    "View",
    "performed_steps",
    "recorded_runs",
]
