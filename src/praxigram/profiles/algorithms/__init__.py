"""Clustering algorithms. Each is a module whose `fit` is an `Algorithm`, named in the registry."""

from praxigram.profiles.algorithms.registry import ALGORITHMS, cluster

__all__ = ["ALGORITHMS", "cluster"]
