"""Competencies of operators who ran few runs of unlike tasks, as a class does."""

from praxigram.competency.classes.joint import Entrants, score_together, why_apart
from praxigram.competency.classes.measures import score_measures
from praxigram.competency.classes.standing import ClassStanding

__all__ = ["ClassStanding", "Entrants", "score_measures", "score_together", "why_apart"]
