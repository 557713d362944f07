"""Learning curves of any measure over trials, for the class and for each operator."""

from praxigram.learning.fit import learn_curves
from praxigram.learning.result import LearningResult

__all__ = ["LearningResult", "learn_curves"]
