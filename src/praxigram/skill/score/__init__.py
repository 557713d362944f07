"""A skill score for each run and unit, its agreement with trial or grade, and learning curves."""

from praxigram.skill.score.result import Agreement, Scores
from praxigram.skill.score.scoring import score_skill

__all__ = ["Agreement", "Scores", "score_skill"]
