"""From the measures of runs to their learning curves."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.estimates import fit_measure
from praxigram.estimates.trends import families_of, trend_tables
from praxigram.learning.findings import learning_findings
from praxigram.stats.arrays import without_rounding_error
from praxigram.stats.inference import LEVEL
from praxigram.study import Measure, Measures, Omission, Result
from praxigram.study.ordering import natural_order
from praxigram.study.result import run_names

MOST_MEASURES = 500


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LearningResult(Result):
    """How each measure changes over trials, for the class and for each operator.

    Attributes
    ----------
    measures
        The class: measure, operators, runs, first_trial, last_trial, first, last, change, low,
        high, p, p_adjusted, status, levelled, levelled_trial, better, slope and slope_error.
        `first` and `last` are the ends of the curve, for a task of average difficulty. The
        intervals of the changes, `low` to `high`, hold all together with 95% confidence. `slope` is
        the change a trial along a straight line.
    operators
        operator, measure, runs, trials, and the same figures. Here each 95% interval stands alone,
        and only `status` and `p_adjusted` allow for the number of operators and measures.
    curves
        The class at each trial: measure, trial, operators, runs, mean (as it was), adjusted (for
        who took part and on which task), fitted, low, high.
    followed
        The runs and the measures that the curves rest on.
    """

    name = "learning"
    title = "Learning"

    measures: pl.DataFrame
    operators: pl.DataFrame
    curves: pl.DataFrame
    followed: Measures

    @property
    def false_starts(self) -> int:
        """How many runs were too short to count as a trial."""
        void = self.followed.false_starts
        return 0 if void is None else void["operator"].count()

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


def learn_curves(measures: Measures) -> LearningResult:
    """Follow measures over trials. `praxigram.fit_learning` gathers these from a study."""
    dated = measures.practice.is_not_null()
    flat = [one for one in measures if not _varies(measures.runs[one.name].filter(dated))]
    varying = [one for one in measures if one not in flat]
    fixed = [one for one in varying if _describes_operators(measures.runs, one.name)]
    fixed *= len(fixed) < len(varying)
    omissions = (*measures.omissions, *_left_out(measures, flat, fixed))
    followed = measures.choose(one.name for one in varying if one not in fixed)
    _require_within_limits(followed)

    fit = partial(fit_measure, followed, dated=True)
    tables = [
        trend_tables(fitted, one, families_of(one, followed.described))
        for one in followed
        if (fitted := fit(one.name))
    ]
    whole = pl.concat(table.whole for table in tables)
    operators = pl.concat(table.operators for table in tables)
    operators = operators.sort(
        natural_order(operators["operator"]), "operator", maintain_order=True
    )
    curves = pl.concat(table.curve for table in tables)
    return LearningResult(
        measures=whole,
        operators=operators,
        curves=curves,
        followed=followed,
        settings={"columns": {one.name: one.better for one in followed}, "level": LEVEL},
        facts=tuple(learning_findings(whole, operators, curves, followed)),
        omissions=omissions,
    )


def _varies(values: pl.Series) -> bool:
    ends = np.array([values.min(), values.max()], float)
    return bool(np.ptp(without_rounding_error(ends)) > 0)


def _describes_operators(runs: pl.DataFrame, name: str) -> bool:
    """Whether a column repeats one value through each operator's runs, as an age or a diet does."""
    known = runs.select("operator", value=runs[name]).drop_nulls()
    return known.n_unique() == known["operator"].n_unique() <= known.height / 2


def _left_out(measures: Measures, flat: list[Measure], fixed: list[Measure]) -> Iterator[Omission]:
    unplaced = measures.study.runs.filter(col("operator").is_null() | col("trial").is_null())
    if unplaced.height:
        reason = "no operator or trial, so on no learning curve"
        yield Omission("run", reason, run_names(unplaced), "no_operator_or_trial")
    if flat:
        yield Omission("column", "it never varies", tuple(one.title for one in flat), "constant")
    if fixed:
        reason = "the same in all runs of an operator"
        yield Omission("column", reason, tuple(one.title for one in fixed), "constant")


def _require_within_limits(measures: Measures) -> None:
    if not len(measures):
        raise InputError(
            "No measure differs between runs, so there is no learning curve to fit. Give logs, "
            "scores, timed steps, or a runs table with a column of numbers."
        )
    if len(measures) > MOST_MEASURES:
        raise InputError(
            f"There are {len(measures):,} measures, and learning curves can follow at most "
            f"{MOST_MEASURES}. Choose some with --columns."
        )
