"""Who is ahead: the one table that every ranking of a class is read from."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from praxigram.estimates.fitting import Fitted, fit_measure
from praxigram.stats.arrays import group_means
from praxigram.stats.inference import LEVEL, adjust
from praxigram.study import Finding, Measures, Priority
from praxigram.study.ordering import natural_order

OVERALL = "__overall__"
STANDING = pl.Schema(
    {"operator": pl.String, "rank": pl.Int64}
    | dict.fromkeys(("level", "low", "high"), pl.Float64)
    | {"runs": pl.Int64, "tasks_run": pl.Int64, "unadjusted": pl.Float64, "group": pl.Int64}
    | {"lead": pl.Float64, "p_corrected": pl.Float64, "versus_class": pl.String}
)
"""The columns of `standing_of`, for a study in which nobody has a level."""


@dataclass(frozen=True, eq=False)
class Overall:
    """The one figure for each run by which a class is ranked. Higher is better.

    Attributes
    ----------
    measures
        The runs, with that figure as the measure `OVERALL`.
    weights
        The measures that it rests on. A weight is negative where lower is better.
    outsiders
        The operators, such as agents, who are no part of the class.
    """

    measures: Measures
    weights: Mapping[str, float]
    outsiders: tuple[str, ...] = ()

    @property
    def fitted(self) -> Fitted | None:
        """Its model, unless no operator has such a run."""
        return fit_measure(self.measures, OVERALL, outsiders=self.outsiders)


def standing_of(fitted: Fitted, *, families: float = 1) -> pl.DataFrame:
    """Each operator's level in a measure whose higher end is better, the best first.

    Returns
    -------
    operator; rank, by the level drawn towards the class's mean, so that no lucky run leads; level,
    with its 95% interval low to high; runs and tasks_run; unadjusted, the plain mean of the tasks'
    means; group, within which alone operators are tested; lead, over the mean of the group's class;
    p_corrected; and versus_class, which is "above", "below" or "unclear".
    """
    model, design = fitted.model, fitted.model.design
    leads = model.leads(fitted.peers)
    table = pl.DataFrame(
        {
            "operator": fitted.operators,
            "rank": ((fitted.ranking.shrunken() - model.centre) / model.unit).round(9),
            **model.levels().columns("level"),
            "runs": design.runs,
            "tasks_run": np.bincount(design.cell_operator),
            "unadjusted": group_means(group_means(model.values, design.cell), design.cell_operator),
            "group": design.component + 1,
            "lead": leads.value,
            "p_corrected": adjust(leads.p, families=families),
        }
    ).fill_nan(None)
    side = pl.when(col("lead") > 0).then(pl.lit("above")).otherwise(pl.lit("below"))
    return table.with_columns(
        col("rank").rank("min", descending=True).cast(pl.Int64),
        versus_class=pl.when(col("p_corrected") < LEVEL)
        .then(side)
        .when(col("lead").is_not_null())
        .then(pl.lit("unclear")),
    ).sort("rank", natural_order(table["operator"]), "operator")


def who_is_ahead(standing: pl.DataFrame, by: str) -> Finding:
    """Who leads a class of two or more, and who clearly differs from its mean.

    `standing` has rows of `standing_of`, and `by` is the code of what they are ranked by.
    """
    values = {
        "by": by,
        "operators": standing.height,
        "first": standing.filter(col("rank") == col("rank").min())["operator"],
        "above": standing.filter(versus_class="above")["operator"],
        "below": standing.filter(versus_class="below")["operator"].reverse(),
        "tested": standing["p_corrected"].count() > 0,
    }
    return Finding("standing.ahead", values, priority=Priority.ANSWER)
