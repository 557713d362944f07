"""Learning curves of any measure over trials, for the class and for each operator."""

from praxigram.learning.curves import LearningResult, learn_curves

__all__ = ["LearningResult", "learn_curves"]
