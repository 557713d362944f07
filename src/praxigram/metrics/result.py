"""The result of computing metrics."""

from dataclasses import dataclass

import polars as pl

from praxigram.study import Measures, Result


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MetricsResult(Result):
    """The metrics of each run that passed the filter.

    Attributes
    ----------
    table
        run, operator, task, the seven metrics, any further measures, then trial (if known),
        duration, interactions, alerts and alerts_answered (a share). What a run's source cannot
        supply is missing, never 0.
    excluded
        run, operator, task, reason.
    operators
        operator, runs, excluded, and the mean of each measure. Empty if no run has an operator.
    distributions, correlations
        As in `praxigram.study.overview.Overview`.
    measures
        Those that at least one run has, for other analyses.
    """

    name = "metrics"
    title = "Metrics"

    table: pl.DataFrame
    excluded: pl.DataFrame
    operators: pl.DataFrame
    distributions: pl.DataFrame
    correlations: pl.DataFrame
    measures: Measures

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        return {
            "metrics": self.table,
            "excluded": self.excluded,
            "operator_metrics": self.operators,
            "distributions": self.distributions,
            "correlations": self.correlations,
        }
