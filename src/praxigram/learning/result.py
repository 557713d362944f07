"""The result of fitting learning curves."""

from dataclasses import dataclass

import polars as pl

from praxigram.study import Result


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LearningResult(Result):
    """How each measure changes over trials.

    Attributes
    ----------
    operators
        operator, measure, runs, first, last, change, status, better.
    """

    name = "learning"
    title = "Learning"

    operators: pl.DataFrame

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        return {"operator_learning": self.operators}
