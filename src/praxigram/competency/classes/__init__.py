"""Competencies of operators who ran few runs of unlike tasks, as a class does."""

from praxigram.competency.classes.joint import (
    Entrants,
    score_as_benchmark,
    score_together,
    why_apart,
)
from praxigram.competency.classes.measures import ScoredRuns, score_measures, score_runs
from praxigram.competency.classes.standing import ClassStanding

__all__ = [
    "ClassStanding",
    "Entrants",
    "ScoredRuns",
    "score_as_benchmark",
    "score_measures",
    "score_runs",
    "score_together",
    "why_apart",
]
