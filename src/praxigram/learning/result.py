"""The result of fitting learning curves."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from praxigram.study import Result
from praxigram.study.traits import Trait


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LearningResult(Result):
    """How each measure changes over trials, for the class and for each operator.

    Attributes
    ----------
    measures
        The class: measure, operators, runs, first_trial, last_trial, first, last, change, low,
        high, p, p_adjusted, status, levelled, levelled_trial, better. `first` and `last` are the
        ends of the curve, for a task of average difficulty. The intervals of the changes, `low`
        to `high`, hold all together with 95% confidence.
    operators
        operator, measure, runs, trials, first, last, change, low, high, p, p_adjusted, status,
        levelled, better. Here each 95% interval stands alone, and only `status` and `p_adjusted`
        allow for the number of operators and measures.
    curves
        The class at each trial: measure, trial, operators, runs, mean (as it was), adjusted (for
        who took part and on which task), fitted, low, high.
    traits
        The measures that were followed.
    false_starts
        How many runs were too short to count as a trial.
    """

    name = "learning"
    title = "Learning"

    measures: pl.DataFrame
    operators: pl.DataFrame
    curves: pl.DataFrame
    traits: tuple[Trait, ...]
    false_starts: int

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        return {
            "learning": self.measures,
            "operator_learning": self.operators,
            "learning_by_trial": self.curves,
        }

    def figures(self) -> dict[str, Any]:
        """The class's status on each measure."""
        return {"status": dict(self.measures.select("measure", "status").iter_rows())}
