"""Guidance that follows an operator through a task, and adapts to them."""

from praxigram.tasks.guidance.guide import Guide
from praxigram.tasks.guidance.recordings import Performed, performed_steps, recorded_runs
from praxigram.tasks.guidance.session import Session
from praxigram.tasks.guidance.view import Advice, Level, Mistake, Skill, View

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
