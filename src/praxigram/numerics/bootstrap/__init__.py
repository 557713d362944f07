"""Statistics of scores on several tasks, with 95% intervals.

The statistics are those of Agarwal et al. (2021, arXiv 2108.13264). Every task has the same weight
in each, however many runs it has, and the tasks are fixed: only the runs are a sample. `Draws`
chooses between small-sample intervals and that paper's percentile bootstrap.
"""

from praxigram.numerics.bootstrap.estimates import (
    DRAWS,
    Interval,
    aggregates,
    curve_iqm,
    equal_weights,
    percentile_differences,
    performance_profile,
    probability_of_improvement,
    task_averages,
)
from praxigram.numerics.bootstrap.resampling import Draws, Method
from praxigram.numerics.bootstrap.statistics import AGGREGATES, Strata

__all__ = [
    "AGGREGATES",
    "DRAWS",
    "Draws",
    "Interval",
    "Method",
    "Strata",
    "aggregates",
    "curve_iqm",
    "equal_weights",
    "percentile_differences",
    "performance_profile",
    "probability_of_improvement",
    "task_averages",
]
