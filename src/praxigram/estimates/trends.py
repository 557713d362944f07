"""Who is improving: the tables that every learning curve is read from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from praxigram.estimates.fitting import Fitted
from praxigram.stats import trends
from praxigram.stats.arrays import Floats, group_means
from praxigram.stats.inference import LEVEL
from praxigram.stats.operators import OperatorModel
from praxigram.study import Measure
from praxigram.study.ordering import by_name

_CHANGE = dict.fromkeys(("first", "last", "change", "low", "high", "p", "p_adjusted"), pl.Float64)
_VERDICT = dict.fromkeys(("status", "levelled"), pl.String)
_SLOPE = dict.fromkeys(("slope", "slope_error"), pl.Float64)
CLASS = pl.Schema(
    {"measure": pl.String, "operators": pl.Int64, "runs": pl.Int64}
    | {"first_trial": pl.Int64, "last_trial": pl.Int64, **_CHANGE, **_VERDICT}
    | {"levelled_trial": pl.Int64, "better": pl.String, **_SLOPE}
)
OPERATORS = pl.Schema(
    {"operator": pl.String, "measure": pl.String, "runs": pl.Int64, "trials": pl.Int64}
    | {**_CHANGE, **_VERDICT, "better": pl.String, **_SLOPE}
)
CURVE = pl.Schema(
    {"measure": pl.String, "trial": pl.Int64, "operators": pl.Int64, "runs": pl.Int64}
    | dict.fromkeys(("mean", "adjusted", "fitted", "low", "high"), pl.Float64)
)

# A trial is drawn only if the tasks leave this share of the evidence on its own level.
_LEAST_FREEDOM = 0.25


@dataclass(frozen=True)
class TrendTables:
    """One measure's row of `CLASS`, its rows of `OPERATORS`, and its `CURVE` for the class."""

    whole: pl.DataFrame
    operators: pl.DataFrame
    curve: pl.DataFrame


def families_of(measure: Measure, among: Sequence[Measure]) -> int:
    """Into how many parts the level of the tests is cut, for one of the measures followed.

    An overall measure always gets half, so its verdicts are the same whatever stands beside it.
    """
    others = sum(not one.overall for one in among)
    if measure.overall:
        return 2
    return others if others == len(among) else 2 * others


def trend_tables(fitted: Fitted, measure: Measure, families: int) -> TrendTables:
    """The change of the class and of each operator, in a model of runs that have trials."""
    model, own = fitted.model, trends.operator_trends(fitted.model)
    operators = pl.DataFrame(
        {"operator": fitted.operators, "runs": model.design.runs, "trials": model.design.trials}
        | _change_columns(own, model, measure, families, level=LEVEL)
    )
    whole, curve = _of_the_class(trends.class_model(model), measure, families)
    named = {"measure": pl.lit(measure.name), "better": pl.lit(measure.better)}
    return TrendTables(
        *(
            _laid_out(table.with_columns(**named) if table.height else table, schema)
            for table, schema in (
                (whole, CLASS),
                (by_name(operators, "operator"), OPERATORS),
                (curve, CURVE),
            )
        )
    )


def _change_columns(
    found: trends.Trends, model: OperatorModel, measure: Measure, families: int, level: float
) -> dict[str, object]:
    adjusted, status = found.judged(measure.direction, families)
    change, margin = found.change.value, found.change.margin(level)
    # A line through a few noisy runs can leave the measure's range, as no run did.
    lowest, highest = model.values.min(), model.values.max()
    gain = change.clip(lowest - highest, highest - lowest)
    first = found.first.clip(lowest - np.minimum(gain, 0), highest - np.maximum(gain, 0))
    # The error also allows for the curve's shape, which cannot turn a clear change round.
    low, high, clear = change - margin, change + margin, np.isin(status, trends.CHANGED)
    low = np.where(clear & (change > 0), low.clip(min=0), low)
    high = np.where(clear & (change < 0), high.clip(max=0), high)
    return {
        "first": first,
        "last": first + gain,
        "change": _rounded(gain, model),
        "low": np.minimum(low, gain),
        "high": np.maximum(high, gain),
        "p": found.p,
        "p_adjusted": adjusted,
        "status": status,
        "levelled": pl.Series(found.levelled).set(pl.Series(~clear), None),
        "slope": _rounded(found.slope.value, model),
        "slope_error": found.slope.error,
    }


def _of_the_class(
    model: OperatorModel | None, measure: Measure, families: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    if model is None or model.design.trial is None:
        return pl.DataFrame(
            {"operators": 0, "runs": 0, "status": trends.FEW_TRIALS}
        ), pl.DataFrame()
    design, found = model.design, trends.class_trend(model)
    trials, place = np.unique(model.design.trial), design.occasion
    row = pl.DataFrame(
        {"operators": len(design.runs), "runs": len(place)}
        | {"first_trial": trials[0], "last_trial": trials[-1]}
        | _change_columns(found, model, measure, families, level=LEVEL / families)
    )
    if not design.shows_trend:
        return row, pl.DataFrame()
    fitted = found.first + model.path
    band = found.change.margin(LEVEL / families) * np.abs(model.rise)
    off_curve = design.centred(model.adjusted - model.path[place])
    # A trial that has a task to itself would lie on the curve, whatever happened in it.
    shown = design.trial_freedom() >= _LEAST_FREEDOM
    levels = {
        "mean": group_means(model.values, place),
        "adjusted": np.where(shown, fitted + group_means(off_curve, place), np.nan),
        "fitted": fitted,
        "low": fitted - band,
        "high": fitted + band,
    }
    curve = pl.DataFrame(
        {"trial": trials, "operators": np.bincount(place[design.new_trial])}
        | {"runs": np.bincount(place)}
        | {name: one.clip(model.values.min(), model.values.max()) for name, one in levels.items()}
    )
    settled = pl.when(col("levelled") == "yes").then(trends.settling_trial(trials, model.rise))
    return row.with_columns(levelled_trial=settled), curve


def _rounded(changes: Floats, model: OperatorModel) -> Floats:
    return (changes / model.unit).round(12) * model.unit + 0.0


def _laid_out(table: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """The schema's columns, empty where the table lacks them, without the digits of rounding."""
    table = pl.concat([pl.DataFrame(schema=schema), table], how="diagonal_relaxed")
    table = table.select(schema.names()).cast(schema)
    return table.with_columns(col(pl.Float64).fill_nan(None).round_sig_figs(10))
