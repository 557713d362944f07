"""The one model of operators and tasks, fitted to runs and read out as tables with names.

Every analysis that says who is ahead or who is improving gets its answer here.
"""

from praxigram.estimates.fitting import Fitted, fit_measure, fit_runs
from praxigram.estimates.standing import Overall, standing_of

__all__ = ["Fitted", "Overall", "fit_measure", "fit_runs", "standing_of"]
