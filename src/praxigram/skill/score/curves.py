"""Each operator's learning curve of the skill score, read from the one model."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from polars import col

from praxigram.estimates import Fitted, fit_measure
from praxigram.estimates.fitting import practised
from praxigram.estimates.trends import families_of, trend_tables
from praxigram.stats.trends import CONFOUNDED, IMPROVED, settling_trial
from praxigram.study import Finding, Measures, Priority
from praxigram.study.measure import SKILL

_KEYS = {"operator": pl.String, "task": pl.String}
_CURVES = pl.Schema(
    _KEYS
    | {"trials": pl.Int64, "status": pl.String}
    | dict.fromkeys(("first", "last", "plateau", "plateau_trial"), pl.Float64)
)
_POINTS = pl.Schema({"operator": pl.String} | dict.fromkeys(("trial", "skill", "fitted"), float))


def learning_curves(measures: Measures) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give `Scores.curves` and `Scores.curve_points`."""
    fitted = fit_measure(measures, SKILL.name, dated=True)
    if fitted is None:
        return _CURVES.to_frame(), _POINTS.to_frame()
    whole = trend_tables(fitted, SKILL, families_of(SKILL, [SKILL])).operators
    points = _points(fitted, whole)
    levelled = col("status") == IMPROVED[0]
    settled = {
        operator: settling_trial(np.array(trials), np.array(curve))
        for operator, trials, curve in points.join(whole.filter(levelled), "operator", "semi")
        .group_by("operator")
        .agg(col("trial", "fitted").sort_by("trial"))
        .rows()
    }
    whole = whole.with_columns(
        plateau=pl.when(levelled).then("last"),
        plateau_trial=col("operator").replace_strict(
            settled, default=None, return_dtype=pl.Float64
        ),
    )
    curves = pl.concat([_CURVES.to_frame(), whole, _by_task(measures)], how="diagonal_relaxed")
    return curves.select(_CURVES.names()).sort("operator", "task"), points


def curve_findings(curves: pl.DataFrame) -> Iterator[Finding]:
    """How many operators have each status, unless trial and task are confounded."""
    judged = curves.filter(col("status") != CONFOUNDED)
    if judged.height and not (curves["status"] == CONFOUNDED).any():
        counts = judged.group_by("status").len("count").sort("count", "status", descending=True)
        trial = judged["plateau_trial"].quantile(0.5, "higher")
        values = {"curves": judged.height, "statuses": counts, "plateau_trial": trial}
        yield Finding("skill.curves", values, priority=Priority.ANSWER)


def _points(fitted: Fitted, whole: pl.DataFrame) -> pl.DataFrame:
    """The scores without their tasks' effects, and the class's shape between each one's ends."""
    model, shape = fitted.model, col("shape")
    runs = {"operator": fitted.operators[model.design.operator], "trial": model.design.trial}
    along = ((shape - shape.min()) / (shape.max() - shape.min())).over("operator").fill_nan(None)
    return (
        pl.DataFrame(runs | {"skill": model.adjusted, "shape": model.shape})
        .group_by("operator", "trial", maintain_order=True)
        .agg(col("skill").mean(), shape.first())
        .join(whole, on="operator", maintain_order="left")
        .select(*runs, "skill", fitted=col("first") + (col("last") - col("first")) * along)
    )


def _by_task(measures: Measures) -> pl.DataFrame:
    """The mean scores at the first and last trial of each repeated task. Nothing is tested."""
    runs = practised(measures).with_columns(measures.runs[SKILL.name])
    runs, trial = runs.drop_nulls(["operator", "trial", SKILL.name]), col("trial")
    ends = {
        name: col(SKILL.name).filter(trial == end).sort().mean().round(6)
        for name, end in (("first", trial.min()), ("last", trial.max()))
    }
    table = runs.drop_nulls("task").group_by(*_KEYS).agg(trials=trial.n_unique(), **ends)
    return table.filter(col("trials") > 1, runs["task"].n_unique() > 1)
