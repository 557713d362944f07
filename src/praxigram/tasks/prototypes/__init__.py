"""The runs that show best how a task is done, and how near they come to its manual."""

from praxigram.tasks.prototypes.choice import PrototypeOptions, choose_prototypes
from praxigram.tasks.prototypes.scoring import ManualScore, score_against_manual

__all__ = ["ManualScore", "PrototypeOptions", "choose_prototypes", "score_against_manual"]
