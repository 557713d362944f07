"""The result of computing metrics."""

from dataclasses import dataclass, field, replace

import polars as pl

from praxigram.study import RUN_KEYS, Measures, Result
from praxigram.study.result import run_names


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MetricsResult(Result):
    """The metrics of each run that passed the filter.

    Attributes
    ----------
    table
        run, operator, task, the seven metrics, any further measures, then trial (if known),
        duration, interactions, alerts, alerts_answered (a share), and the mission measures that any
        run has. What a run's source cannot supply is missing, never 0.
    excluded
        run, operator, task, reason.
    ended_early
        The metrics and mission measures of the runs that were excluded as too short, but had lost
        a vehicle or found every target. They are no false starts, so the default ranking has them.
    operators
        operator, runs, excluded, and the mean of each measure. Empty if no run has an operator.
    distributions, correlations
        As in `praxigram.study.overview.Overview`.
    measures
        Those that at least one run has, for other analyses. A mission measure must be chosen.
    """

    name = "metrics"
    title = "Metrics"

    table: pl.DataFrame
    excluded: pl.DataFrame
    ended_early: pl.DataFrame = field(default_factory=pl.DataFrame)
    operators: pl.DataFrame
    distributions: pl.DataFrame
    correlations: pl.DataFrame
    measures: Measures

    def with_early_ends(self) -> "MetricsResult":
        """For a ranking: the runs that `ended_early` are in the table, and no longer left out.

        Otherwise whoever lost the fleet fastest would escape it. The summaries stay as they are.
        """
        if (early := self.ended_early).is_empty():
            return self

        def others(runs: pl.DataFrame) -> pl.DataFrame:
            return runs.join(early, RUN_KEYS, "anti", nulls_equal=True, maintain_order="left")

        names, void = set(run_names(early)), self.measures.false_starts
        omissions = (
            replace(one, items=tuple(item for item in one.items if item not in names))
            for one in self.omissions
        )
        return replace(
            self,
            table=pl.concat([self.table, early], how="diagonal_relaxed"),
            excluded=others(self.excluded),
            ended_early=early.clear(),
            measures=replace(self.measures, false_starts=None if void is None else others(void)),
            omissions=tuple(one for one in omissions if one.items),
        )

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        return {
            "metrics": self.table,
            "excluded": self.excluded,
            "operator_metrics": self.operators,
            "distributions": self.distributions,
            "correlations": self.correlations,
        }
