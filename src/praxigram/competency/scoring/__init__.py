"""Behavioural competency scores, and the statistics of a benchmark, with intervals."""

from praxigram.competency.scoring.result import CompetencyResult
from praxigram.competency.scoring.score import score_competency

__all__ = ["CompetencyResult", "score_competency"]
