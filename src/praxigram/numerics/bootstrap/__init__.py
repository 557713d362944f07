"""A seeded stratified bootstrap for scores on several tasks.

Runs are resampled with replacement within each task, and intervals are the central 95% of the
resampled statistic (Agarwal et al. 2021, arXiv 2108.13264). Every task has the same weight in
every statistic, however many runs it has.

All functions take `resamples` (at most `MOST_RESAMPLES`), `seed` and `jobs`. The results do not
depend on `jobs`.
"""

from praxigram.numerics.bootstrap.estimates import (
    aggregates,
    curve_iqm,
    differences,
    performance_profile,
    probability_of_improvement,
    task_averages,
)
from praxigram.numerics.bootstrap.resampling import MOST_RESAMPLES, RESAMPLES, Estimate
from praxigram.numerics.bootstrap.statistics import AGGREGATES
from praxigram.numerics.bootstrap.strata import Strata

__all__ = [
    "AGGREGATES",
    "MOST_RESAMPLES",
    "RESAMPLES",
    "Estimate",
    "Strata",
    "aggregates",
    "curve_iqm",
    "differences",
    "performance_profile",
    "probability_of_improvement",
    "task_averages",
]
