"""Eigen-entropy scaling (Sumpter, Boyle and Tillett, BMVC 1997); see docs/methods/entropy.md."""

from praxigram.numerics.entropy.curves import eigen_entropy, entropy_grid
from praxigram.numerics.entropy.scales import WEIGHTINGS, EntropyScales, entropy_scales, weighting
from praxigram.numerics.entropy.transformer import EntropyScaler

__all__ = [
    "WEIGHTINGS",
    "EntropyScaler",
    "EntropyScales",
    "eigen_entropy",
    "entropy_grid",
    "entropy_scales",
    "weighting",
]
