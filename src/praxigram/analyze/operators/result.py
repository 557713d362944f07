"""The result of joining what is known of each operator."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from praxigram.study import Result


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class OperatorsResult(Result):
    """What all the analyses say of each operator, and what each should practise next.

    Attributes
    ----------
    operators
        operator, runs, excluded (if any run was), benchmarked (an agent, or known only by
        scores), weakness and strength (the clearest), weaknesses (their rows in `practice`),
        strengths (how many are clear), and what the results allow of trend, profile, skill, habits,
        iqm, overall, competency_CODE and mean_MEASURE.
    practice
        operator, rank (1 to 3), what, why, evidence ("strong" or "moderate"), kind, own, others,
        runs and p_adjusted. An operator in whom nothing stands out has no row.
    comparisons
        All that was compared with the others on the same tasks: operator, kind, name, title, runs,
        own, others, lead (in standard deviations of runs; positive is better) with its 95% interval
        low to high, p (of being behind), p_behind and p_ahead (adjusted), and verdict: "behind",
        "caught up", "ahead", "unclear" or "untested". For the kind "mistake", the name is a row
        number of `mistakes`.
    mistakes
        operator, task, step, what, reason, runs, of_runs, and the same counts for everyone else,
        others and of_others.
    trends
        operator, measure, first, last, status: the learning curves that could be judged.
    progress
        operator, trial, own, others: the means of the `main` measure.
    main
        The title of the measure that `progress` follows, or "".
    order
        A sentence on the order of `operators`.
    """

    name = "operators"
    title = "Operators"

    operators: pl.DataFrame
    practice: pl.DataFrame
    comparisons: pl.DataFrame
    mistakes: pl.DataFrame
    trends: pl.DataFrame
    progress: pl.DataFrame
    main: str
    order: str

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        return {"operators": self.operators, "practice": self.practice}

    def figures(self) -> dict[str, Any]:
        """How many operators there are, and how many have a clear weakness."""
        return {
            "operators": self.operators.height,
            "with_weakness": self.operators["weakness"].count(),
        }
