"""A skill score for each run and unit, its agreement with trial or grade, and learning curves."""

from praxigram.skill.score.agreement import Agreement
from praxigram.skill.score.scoring import Scores, score_skill

__all__ = ["Agreement", "Scores", "score_skill"]
