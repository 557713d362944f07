"""The model of operators and tasks, read out as one table of estimates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from praxigram.analyze.measuring import measure_runs
from praxigram.errors import InputError
from praxigram.estimates import Fitted, fit_measure
from praxigram.metrics import MetricsResult
from praxigram.stats.inference import Estimate, adjust
from praxigram.stats.trends import operator_trends
from praxigram.study import Finding, Measure, Priority, Result, Study


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ModelResult(Result):
    """All that the model estimates of each measure.

    Attributes
    ----------
    estimates
        measure, quantity, subject (an operator or a task), estimate, error, df, low, high, p and
        p_adjusted. docs/methods/model.md lists the quantities.
    """

    name = "model"
    title = "Model"

    estimates: pl.DataFrame

    def tables(self) -> dict[str, pl.DataFrame]:
        """The table to save."""
        return {"estimates": self.estimates}


def fit_model(
    study: Study,
    *,
    metrics: MetricsResult | None = None,
    columns: Sequence[str] | None = None,
    seed: int = 0,
) -> ModelResult:
    """Fit the linear mixed model behind every ranking and learning curve, and give its estimates.

    Parameters
    ----------
    study
        Its runs need an operator. A task and a trial are allowed for if they have them.
    metrics, columns
        As for `fit_learning`.
    seed
        For the chances of being the best.

    Examples
    --------
    >>> runs = pl.DataFrame({"run": range(6), "operator": [*"aabbcc"], "x": [1, 2, 5, 6, 9, 10]})
    >>> found = fit_model(Study(runs=runs)).estimates
    >>> found.filter(quantity="sd_operator")["estimate"].round(2).item()
    3.97
    """
    measures = measure_runs(study, metrics=metrics, columns=columns)
    fits = [(one, fitted) for one in measures if (fitted := fit_measure(measures, one.name))]
    if not fits:
        raise InputError(
            "No run has both an operator and a measure. Add an operator column, or say which it is "
            "with --column operator=NAME."
        )
    tables = (
        table.with_columns(measure=pl.lit(measure.name))
        for measure, fitted in fits
        for table in _estimates(fitted, measure, len(fits), seed)
    )
    estimates = pl.concat(tables).select("measure", pl.exclude("measure")).fill_nan(None)
    estimates = estimates.drop_nulls("estimate")
    return ModelResult(
        estimates=estimates,
        settings={"columns": measures.names, "seed": seed},
        facts=tuple(_spread(estimates.filter(measure=one.name), one) for one, _ in fits),
        omissions=measures.omissions,
    )


def _estimates(
    fitted: Fitted, measure: Measure, families: int, seed: int
) -> Iterator[pl.DataFrame]:
    model, nobody = fitted.model, pl.Series([None], dtype=pl.String)

    def rows(quantity: str, subjects: pl.Series, found: Estimate, *, test: bool) -> pl.DataFrame:
        found = Estimate.of(np.atleast_1d(found.value), found.error, found.df)
        ends, p = found.columns(), found.p if test else np.full(len(subjects), np.nan)
        return pl.DataFrame(
            {"quantity": quantity, "subject": subjects, "estimate": found.value}
            | {"error": found.error, "df": found.df, "low": ends["low"], "high": ends["high"]}
            | {"p": p, "p_adjusted": adjust(p, families=families)}
        )

    for name, deviation in model.components().items():
        yield rows(f"sd_{name}", nobody, Estimate.of(deviation, np.nan, np.nan), test=False)
    yield rows("slope", nobody, model.slope(), test=True)
    if model.design.task_df:
        yield rows("task", fitted.tasks, model.tasks(), test=False)
    yield rows("level", fitted.operators, model.levels(), test=False)
    yield rows("lead", fitted.operators, model.leads(), test=True)
    yield rows("operator_slope", fitted.operators, operator_trends(model).slope, test=False)
    if measure.direction:
        everyone = np.ones(len(fitted.operators), bool)
        chances = fitted.ranking.towards(measure.direction).chances(everyone, 1, seed=seed)
        yield rows(
            "chance_best", fitted.operators, Estimate.of(chances, np.nan, np.nan), test=False
        )


def _spread(estimates: pl.DataFrame, measure: Measure) -> Finding:
    own = estimates.filter(col("quantity").str.starts_with("sd_"))
    known = dict(own.select("quantity", "estimate").iter_rows())
    values = {name: known.get(f"sd_{name}") for name in ("operator", "interaction", "residual")}
    return Finding("model.spread", values, subject=measure.title, priority=Priority.ANSWER)
