"""Benchmarks of agents or people: how their runs went, and what each is good at."""

from praxigram.competency.performance import PerformanceResult, summarize_performance
from praxigram.competency.scoring import CompetencyResult, score_competency

__all__ = ["CompetencyResult", "PerformanceResult", "score_competency", "summarize_performance"]
